//! Every frozen release replays, and every view opens it.

use std::path::PathBuf;

use super::{
    REPLAYED,
    frozen::{Frozen, folders_with},
};
use crate::{forgery::steps, harness::Scratch};

const VERIFY: &str = "verify release --json --did release/did.json";

#[test]
fn every_frozen_release_replays() {
    for folder in folders_with("release") {
        let frozen = Frozen::open(&folder);
        let scratch = &frozen.scratch;
        if frozen.is_withdrawn() {
            // A withdrawal claims no figures, so replay needs the release as it stood before.
            assert_eq!(steps(&scratch.run(VERIFY).exits(1)), "ppp---p-");
            let version = frozen.newest_record()["record_version"].as_str().unwrap().to_owned();
            for ending in ["json", "signed.json"] {
                std::fs::remove_file(scratch.path(&format!("release/record.v{version}.{ending}"))).unwrap();
            }
        }
        if frozen.has("release/evidence/probe") {
            assert_eq!(steps(&scratch.ok(VERIFY)), REPLAYED);
        } else {
            assert_eq!(steps(&scratch.ok(VERIFY)), "ppppp-p-");
            assert_eq!(steps(&scratch.ok(&format!("{VERIFY} --evidence run"))), REPLAYED);
        }
    }
}

#[test]
fn a_frozen_release_pins_the_present_method() {
    let scratch = Scratch::new();
    scratch.write("urls.txt", "https://mcp.lab.test/mcp");
    scratch.ok("frame run --from urls.txt");
    let method = &scratch.json("run/frame/summary.json")["method_version"];
    let records = folders_with("release").into_iter().map(|folder| folder.join("release/record.json"));
    let methods: Vec<_> = records.map(|path| scratch.json(path.to_str().unwrap())["method_version"].clone()).collect();
    assert!(methods.contains(method), "freeze releases of method {method} under tests/stored/");
}

#[test]
fn show_gives_each_frozen_release_and_explains_a_row_of_it() {
    for folder in folders_with("release") {
        let frozen = Frozen::open(&folder);
        let scratch = &frozen.scratch;
        scratch
            .run("show release")
            .exits(frozen.is_withdrawn().into())
            .stdout_has(frozen.newest_record()["id"].as_str().unwrap());
        if frozen.is_withdrawn() {
            continue;
        }
        let row = &scratch.rows("release/probe/results.public.jsonl.gz")[0];
        let endpoint = row["endpoint"].as_str().unwrap();
        scratch.run(&format!("show release {endpoint}")).exits(0).stdout_has(row["state"].as_str().unwrap());
    }
}

#[test]
fn site_trend_and_life_read_the_frozen_releases() {
    assert_views_read(folders_with("release"));
}

/// Newest first, so that a regraded release takes the place of its original.
#[test]
fn site_trend_and_life_read_the_frozen_regrades() {
    assert_views_read(folders_with("release").into_iter().rev());
}

/// A regraded release has the id of its original, and a series holds only the first of the two.
fn assert_views_read(folders: impl IntoIterator<Item = PathBuf>) {
    let scratch = Scratch::new();
    let mut all = Vec::new();
    let mut remote = Vec::new();
    let mut packages = Vec::new();
    for folder in folders {
        let frozen = Frozen::open(&folder);
        if frozen.is_withdrawn() {
            continue;
        }
        let record = frozen.newest_record();
        let id = record["id"].as_str().unwrap().to_owned();
        if all.contains(&id) {
            continue;
        }
        scratch.copy(folder.join("release").to_str().unwrap(), &id);
        match record["kind"].as_str().unwrap() {
            "remote" => remote.push(id.clone()),
            "packages" => packages.push(id.clone()),
            _ => {}
        }
        all.push(id);
    }

    let signer = |id| scratch.json(&format!("{id}/record.json"))["did"].as_str().unwrap().to_owned();
    let signers: String = all.iter().map(|id| format!(" --signer {}", signer(id))).collect();
    scratch.ok(&format!("site --out site {}{signers}", all.join(" ")));
    for id in &all {
        assert!(!scratch.holding("site/api", id).is_empty(), "the site's API does not name {id}");
    }
    for (view, ids) in [("trend", remote), ("life", packages)] {
        let report = scratch.ok(&format!("{view} --json {}{signers}", ids.join(" "))).json();
        assert_eq!(report["releases"].as_array().unwrap().len(), ids.len(), "{view}");
    }
}
