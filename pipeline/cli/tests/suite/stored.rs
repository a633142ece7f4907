//! What users stored with an earlier version opens whole in this one. These files are never made anew.

use census_model::{METHOD_VERSION, endpoint::SUFFIX_LIST};

use crate::{
    forgery::{KEY, steps},
    harness::{Scratch, repository},
};

const EXAMPLE: &str = "records/lab-example";
const EXAMPLE_SIGNER: &str = "did:key:z6MkhpPHV2HokPZ1EZeoePp9W9kLMsuEnF55d7PTxxbBPPC6";
const EXAMPLE_RECORD: &str = "0cd1522e8ec31008dc93fbaa4d985b4f8b1c78fe0c14e8c6b12a3f1fc43d8893";

#[test]
fn the_example_release_verifies_for_ever() {
    let scratch = Scratch::new();
    scratch.copy(repository().join(EXAMPLE).to_str().unwrap(), "example");
    let report = scratch.run(&format!("verify example --json --signer {EXAMPLE_SIGNER}")).ends(0, EXAMPLE_RECORD);
    let is_our_method = scratch.json("example/record.json")["method_version"] == METHOD_VERSION;
    assert_eq!(steps(&report), if is_our_method { "ppppppp-" } else { "ppppp-p-" });
    scratch.run("show example").ends(0, "LAB DATA").ends(0, "Corrected (wording)");
    for (name, content) in scratch.files("example/evidence/sources") {
        assert!(std::fs::read(repository().join("evidence").join(name)).unwrap() == content);
    }
}

/// A change that moves a row fails the replay of a stored release. Raising the method version cures that, and
/// then this test asks for a release by the new method.
#[test]
fn a_stored_release_pins_the_present_method() {
    let scratch = Scratch::new();
    let records = repository().join("records");
    let releases =
        records.read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.join("record.json").exists());
    let replays: Vec<_> =
        releases.map(|path| steps(&scratch.command("verify --json").arg(path).output().unwrap().into())).collect();
    assert!(
        replays.iter().any(|steps| &steps[5..6] == "p"),
        "add a demo release by method {METHOD_VERSION} to records/"
    );

    let locked = std::fs::read_to_string(repository().join("Cargo.lock")).unwrap();
    for stated in [SUFFIX_LIST, census_toolset::TOKENIZER.rsplit(", ").next().unwrap()] {
        let (name, version) = stated.split_once(' ').unwrap();
        assert!(
            locked.contains(&format!("name = \"{name}\"\nversion = \"{version}\"")),
            "{name} has moved; so must the method version"
        );
    }
}

#[test]
fn a_run_folder_and_a_config_of_format_1_open() {
    let scratch = Scratch::new();
    scratch.copy(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/stored/format-1"), "stored");
    let before = scratch.files("stored");
    scratch.run("--config stored/census.toml probe stored/run").ends(0, "8 of 8 attempted");
    assert!(scratch.files("stored") == before);
    scratch.ok("keygen keys");
    scratch.ok(&format!("--config stored/census.toml publish stored/run --out release {KEY}"));
    assert_eq!(steps(&scratch.verify("release")), "ppppppp-");
}
