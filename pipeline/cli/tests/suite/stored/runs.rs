//! Frozen run folders seal, finish and publish as they did under the binary that made them.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{
    REPLAYED,
    frozen::{Frozen, folders_with},
    lab::Lab,
};
use crate::forgery::{KEY, steps};

const JOURNAL: &str = "journal/probe.jsonl.gz";

/// Members of a record that tell who published it and when, or that pin its files. All others are compared.
const NOT_FIGURES: [&str; 12] = [
    "correction",
    "did",
    "previous",
    "published_files",
    "record_version",
    "rows_under",
    "schema",
    "tables",
    "tool_version",
    "tree",
    "withheld_files",
    "wording",
];

fn figures(mut record: Value) -> Value {
    record.as_object_mut().unwrap().retain(|name, _| !NOT_FIGURES.contains(&name.as_str()));
    record
}

/// Publishes a run folder as `published`, and asserts that it replays.
fn publish(frozen: &Frozen, run: &str) {
    frozen.scratch.ok("keygen keys");
    frozen
        .scratch
        .ok(&format!("publish {run} --out published --with-evidence --allow-partial --publish-private {KEY}"));
    assert_eq!(steps(&frozen.scratch.verify("published")), REPLAYED);
}

/// The Parquet files then have the same content too, since `verify` holds each release's against its rows.
#[test]
fn a_finished_run_publishes_the_frozen_rows_and_figures() {
    for folder in folders_with("run") {
        let frozen = Frozen::open(&folder);
        publish(&frozen, "run");
        for stage in ["frame", "plan", "probe"] {
            frozen.assert_same_texts(&format!("published/{stage}"), &format!("release/{stage}"));
        }
        assert_eq!(figures(frozen.scratch.json("published/record.json")), figures(frozen.newest_record()));
    }
}

#[test]
fn a_journal_seals_into_the_frozen_rows_and_summary() {
    let lab = Lab::start();
    for folder in folders_with("run") {
        let frozen = Frozen::open(&folder);
        if !lab.can_probe(&frozen) {
            continue;
        }
        frozen.scratch.copy("run", "sealed");
        for written_by_sealing in ["sealed/probe", "sealed/evidence/probe"] {
            std::fs::remove_dir_all(frozen.scratch.path(written_by_sealing)).unwrap();
        }
        // Nothing is left to probe. If a bug finds something, the budget keeps it from asking the old ports.
        lab.run(&frozen, "probe sealed --budget 1ms").exits(0);
        frozen.assert_same_texts("sealed/probe", "run/probe");
        frozen.assert_same_texts("sealed/evidence", "run/evidence");
    }
}

#[test]
fn the_frozen_files_of_a_user_give_the_frozen_frame() {
    let mut compared = 0;
    for folder in folders_with("inputs") {
        let frozen = Frozen::open(&folder);
        frozen.scratch.ok("frame framed");
        // A new frame takes the latest method, which may read the files otherwise.
        let method = |run: &str| frozen.scratch.json(&format!("{run}/frame/summary.json"))["method_version"].take();
        if method("framed") == method("run") {
            frozen.assert_same_texts("framed/frame", "run/frame");
            compared += 1;
        }
    }
    assert!(compared > 0, "freeze a run of the present method, with its inputs");
}

#[test]
fn an_unfinished_run_finishes_and_keeps_what_it_had() {
    let lab = Lab::start();
    for folder in folders_with("unfinished") {
        let frozen = Frozen::open(&folder);
        if !lab.can_probe(&frozen) {
            continue;
        }
        let _old_ports = lab.listen_on_old_ports(&frozen);
        frozen.scratch.copy("unfinished", "finished");
        if frozen.has("unfinished/plan") {
            finish_probe(&lab, &frozen);
        } else {
            finish_walk(&lab, &frozen);
        }
        publish(&frozen, "finished");
    }
}

fn finish_probe(lab: &Lab, frozen: &Frozen) {
    let scratch = &frozen.scratch;
    lab.run(frozen, "probe finished").exits(0);

    // The frozen `run` went on from the same journal, so its later events name what was left to do.
    let journaled = scratch.rows(&format!("unfinished/{JOURNAL}")).len();
    let later_events = scratch.rows(&format!("run/{JOURNAL}")).split_off(journaled);
    let left: BTreeSet<_> = later_events.iter().filter_map(|event| event["endpoint"].as_str()).collect();

    let rows = scratch.outcomes("finished");
    let expected = scratch.outcomes("run");
    assert_eq!(Vec::from_iter(rows.keys()), Vec::from_iter(expected.keys()));
    assert!(left.len() < rows.len(), "it had no row to keep");
    for (endpoint, row) in &rows {
        if left.contains(endpoint.as_str()) {
            assert!(row["state"].is_string(), "not measured: {row}");
        } else {
            assert_eq!(row, &expected[endpoint]);
        }
    }
    // The lab may have changed since, so the new rows need not all be as they were.
    assert!(left.iter().any(|&endpoint| rows[endpoint]["state"] == expected[endpoint]["state"]));
}

fn finish_walk(lab: &Lab, frozen: &Frozen) {
    let scratch = &frozen.scratch;
    assert_eq!(scratch.ok("frame finished --json").json()["frame"]["read_state"], json!("EXHAUSTED"));
    let evidence = frozen.texts("finished/evidence/frame");
    for (name, pages) in frozen.texts("unfinished/journal") {
        assert!(evidence.values().any(|text| text.starts_with(&pages)), "the pages of {name} were not kept");
    }
    scratch.ok("plan finished");
    lab.run(frozen, "probe finished").exits(0);
}
