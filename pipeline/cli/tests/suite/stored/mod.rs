//! What users stored with an earlier version opens whole in this one.
//!
//! The files under `tests/stored/` and `records/` were made by released binaries and are never made again. A change
//! that fails a test here has moved a published row, and needs a new method.

#![allow(clippy::print_stdout, reason = "a failed test shows its output, which then names the folder")]

mod frozen;
mod lab;
mod regrades;
mod releases;
mod runs;

use crate::{
    forgery::{KEY, steps},
    harness::{Scratch, repository},
};

const EXAMPLE: &str = "records/lab-example";
const EXAMPLE_SIGNER: &str = "did:key:z6MkhpPHV2HokPZ1EZeoePp9W9kLMsuEnF55d7PTxxbBPPC6";
const EXAMPLE_RECORD: &str = "0cd1522e8ec31008dc93fbaa4d985b4f8b1c78fe0c14e8c6b12a3f1fc43d8893";

/// Every step of `verify` passed but the timestamps, which need Bitcoin's block headers.
const REPLAYED: &str = "ppppppp-";

#[test]
fn the_example_release_verifies_for_ever() {
    let scratch = Scratch::new();
    scratch.copy(repository().join(EXAMPLE).to_str().unwrap(), "example");
    let report =
        scratch.run(&format!("verify example --json --signer {EXAMPLE_SIGNER}")).exits(0).stdout_has(EXAMPLE_RECORD);
    assert_eq!(steps(&report), REPLAYED);
    scratch.run("show example").exits(0).stdout_has("LAB DATA").stdout_has("Corrected (wording)");
    for (name, content) in scratch.files("example/evidence/sources") {
        assert!(std::fs::read(repository().join("evidence").join(name)).unwrap() == content);
    }
}

#[test]
fn the_suffix_list_and_the_tokenizer_are_the_stated_versions() {
    let locked = std::fs::read_to_string(repository().join("Cargo.lock")).unwrap();
    let methods = census_kinds::ALL.iter().flat_map(|kind| kind.methods);
    let libraries =
        methods.flat_map(|method| [method.suffix_list.name(), method.tokenizer.name().rsplit(", ").next().unwrap()]);
    for stated in libraries {
        let (name, version) = stated.split_once(' ').unwrap();
        assert!(
            locked.contains(&format!("name = \"{name}\"\nversion = \"{version}\"")),
            "{name} {version} is gone, and a released method needs it"
        );
    }
}

#[test]
fn a_run_folder_and_a_config_of_format_1_open() {
    let scratch = Scratch::new();
    scratch.copy(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/stored/format-1"), "stored");
    let before = scratch.files("stored");
    scratch.run("--config stored/census.toml probe stored/run").exits(0).stdout_has("8 of 8 attempted");
    assert!(before.iter().all(|(name, content)| scratch.read(&format!("stored/{name}")) == *content));
    scratch.ok("keygen keys");
    scratch.ok(&format!("--config stored/census.toml publish stored/run --out release {KEY}"));
    assert_eq!(steps(&scratch.verify("release")), REPLAYED);
}

/// These decide endpoints, robots.txt, events, tokens and valid schemas, in more cases than any frozen release holds.
#[test]
fn no_library_that_shapes_rows_is_updated_unnoticed() {
    let locked = std::fs::read_to_string(repository().join("Cargo.lock")).unwrap();
    for (name, version) in [
        ("fancy-regex", "0.19.2"),
        ("icu_normalizer_data", "2.4.0"),
        ("icu_properties_data", "2.4.0"),
        ("idna", "1.1.0"),
        ("jsonschema", "0.66.0"),
        ("regex-syntax", "0.8.12"),
        ("sse-core", "0.2.3"),
        ("texting_robots", "0.2.2"),
        ("url", "2.5.9"),
    ] {
        assert!(
            locked.contains(&format!("name = \"{name}\"\nversion = \"{version}\"")),
            "{name} is no longer {version}; read its changes, and list the new version here only if no old row can move"
        );
    }
}
