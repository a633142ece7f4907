//! A regrade takes every frozen census to the latest method. `scripts/checks/vectors.py` gives the same to `verify.py`.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{
    REPLAYED,
    frozen::{Frozen, folders_with},
};
use crate::{
    forgery::{KEY, REGRADE, steps},
    generated::assert_fits_the_schemas,
    harness::repository,
};

/// The frozen releases' private keys were not kept, so the run is published as `old` with a new one.
fn publish(frozen: &Frozen, flags: &str) {
    frozen.scratch.ok("keygen keys");
    frozen.scratch.ok(&format!("publish run --out old --allow-partial --publish-private {KEY} {flags}"));
}

fn of_method_1(name: &str) -> Frozen {
    Frozen::open(&repository().join("pipeline/cli/tests/stored/method-1").join(name))
}

fn endpoints_that_differ(old: &BTreeMap<String, Value>, new: &BTreeMap<String, Value>) -> Vec<String> {
    // A column that the older method lacked is no change.
    let differs = |endpoint: &String| {
        old[endpoint].as_object().unwrap().iter().any(|(name, value)| new[endpoint][name] != *value)
    };
    old.keys().filter(|endpoint| differs(endpoint)).cloned().collect()
}

#[test]
fn a_census_of_any_kind_is_regraded_to_the_latest_method_and_both_records_verify() {
    let mut kinds = Vec::new();
    for folder in folders_with("run") {
        let frozen = Frozen::open(&folder);
        let scratch = &frozen.scratch;
        let old = frozen.newest_record();
        let kind: census_kinds::AnyKind = old["kind"].as_str().unwrap().parse().unwrap();
        let latest = census_kinds::Rules::latest(kind).method.version;
        if old["method_version"] == latest {
            continue;
        }
        publish(&frozen, "--with-evidence");
        let regrade = format!("correct old {REGRADE} {KEY}");
        scratch.ok(&regrade).stdout_has(&format!("from method {} to method {latest}", old["method_version"]));

        let report =
            scratch.verify("old").stdout_has("those of record.json follow").stdout_has("so do those of record.json");
        assert_eq!(steps(&report), REPLAYED);
        assert_fits_the_schemas(scratch, "old");
        frozen.assert_same_texts("old/probe", "release/probe");

        let record = scratch.json("old/record.v1.0.1.json");
        assert_eq!(record["method_version"], latest);
        let changed_rows = record["correction"]["changed_rows"].as_array().unwrap();
        let mut listed: Vec<_> = changed_rows.iter().map(|row| row["endpoint"].as_str().unwrap()).collect();
        listed.sort_unstable();
        assert_eq!(listed, endpoints_that_differ(&scratch.outcomes("old"), &scratch.outcomes("old/v1.0.1")));
        scratch.run(&regrade).exits(2).stderr_has("nothing to regrade");
        kinds.push(kind);
    }
    assert!(census_kinds::ALL.iter().all(|kind| kinds.contains(kind)), "{kinds:?}");
}

#[test]
fn a_row_that_needs_a_request_which_was_never_sent_is_not_observed() {
    let frozen = of_method_1("remote-corpus");
    let scratch = &frozen.scratch;
    publish(&frozen, "");
    scratch.run(&format!("correct old {REGRADE} {KEY}")).exits(2).stderr_has("--evidence");
    scratch.ok(&format!("correct old {REGRADE} {KEY} --evidence run")).stdout_has("so they are not_observed");
    assert_eq!(steps(&scratch.verify("old --evidence run")), REPLAYED);

    // Method 1 stopped at the error for a missing header, where method 2 goes on to `initialize`.
    let endpoint = "http://mcp.header-mismatch.test:21741/mcp";
    assert_eq!(scratch.outcomes("old")[endpoint]["state"], "MCP_ERROR");
    let row = &scratch.outcomes("old/v1.0.1")[endpoint];
    assert_eq!(json!([row["state"], row["reason"]]), json!([null, "not_observed"]));
}

#[test]
fn a_wrong_figure_is_mended_under_its_own_method_first_and_is_checked_for_good() {
    let frozen = of_method_1("remote-no-evidence");
    let scratch = &frozen.scratch;
    publish(&frozen, "--with-evidence");
    scratch.sign_again("old/record.json", "keys", |record| record["tools"]["complete_lists"] = 99.into());
    let regrade = format!("correct old {REGRADE} {KEY}");
    scratch.ok(&regrade).stdout_has("Regraded under method 1").stdout_has("Regrade again");
    scratch.ok(&regrade).stdout_has("from method 1 to method");
    assert_eq!(steps(&scratch.verify("old")), REPLAYED);

    scratch.sign_again("old/record.v1.0.1.json", "keys", |record| record["tools"]["complete_lists"] = 99.into());
    let report = scratch.verify("old").stdout_has("record.v1.0.1.json: /tools/complete_lists");
    assert_eq!(steps(&report), "pppFppF-");
}
