//! Releases of a lab that changes, and their trend.

use census_lab::{Changing, Corpus};
use census_model::Digest;
use serde_json::{Value, json};

use crate::{
    forgery::{KEY, RESULTS, REWORD},
    harness::{Scratch, serve},
};

pub struct Lab {
    pub scratch: Scratch,
    pub changing: Changing,
    _names: Corpus,
}

impl Lab {
    pub fn start() -> Self {
        let scratch = Scratch::new();
        let names = serve(Corpus::start_only(|_| false));
        let changing = serve(Changing::start());
        let more = format!("registry_url = '{}'\n[publisher]\nlab_data = true\n", changing.registry().url());
        scratch.configure(names.dns_server(), &more);
        scratch.ok("keygen keys");
        Self { scratch, changing, _names: names }
    }

    /// Publishes a round as `name`, and returns its record.
    pub fn publish(&self, round: usize, name: &str, more: &str) -> Value {
        self.changing.set_round(round);
        self.scratch.ok(&format!("run run-{name} --out {name} --id {name} {KEY} {more}"));
        self.scratch.json(&format!("{name}/record.json"))
    }

    pub fn trend(&self, releases: &str) -> Value {
        self.scratch.ok(&format!("trend --json {releases}")).json()
    }
}

/// The URL counts that are not zero.
pub fn counts(shares: &Value) -> Value {
    let counts =
        shares.as_object().unwrap().iter().map(|(key, share)| (key.clone(), share["per_url"]["count"].clone()));
    counts.filter(|(_, count)| *count != 0).collect()
}

fn standings(period: &Value) -> Value {
    let entries = period["new_versions"].as_array().unwrap().iter();
    entries.map(|entry| (entry["name"].as_str().unwrap(), entry["standing"].clone())).collect()
}

#[test]
fn each_change_of_the_lab_is_told_apart() {
    let lab = Lab::start();
    lab.publish(1, "a", "--with-evidence");
    lab.publish(2, "b", "--with-evidence");
    lab.publish(3, "c", "--with-evidence");
    let trend = lab.trend("c a b --out one");
    assert_eq!(trend["releases"][0]["record_sha256"], json!(Digest::of(lab.scratch.read("a/record.json"))));
    let declared = &trend["releases"][1]["cohorts"][0];
    let per_tool = |part: &str| [&declared[part]["per_tool"]["count"], &declared[part]["per_tool"]["of"]];
    assert_eq!([per_tool("output_schemas"), per_tool("annotations")], [[1, 29], [1, 29]]);

    let first = &trend["periods"][0];
    let second = &trend["periods"][1];
    let drift = &first["drift"][0];
    assert_eq!((&first["from"], &drift["compared"], &drift["reverted"]), (&json!("a"), &json!(7), &Value::Null));
    assert_eq!(drift["left_out"], json!({"not_planned_before": 2, "not_planned_after": 1, "not_attempted": 1}));
    assert_eq!(counts(&drift["surfaces"]), json!({"tool": 1, "inputSchema": 1, "annotations": 1}));
    assert_eq!(counts(&drift["classes"]), json!({"breaking": 1, "approval_risk": 1, "selection_risk": 1}));
    let broken = &first["changed"][0]["changes"][0];
    assert!(broken["rule"] == "required-added" && broken["witness"]["station"].is_string(), "{broken}");
    assert_eq!(counts(&first["turnover"]["shares"]), json!({"kept": 8, "superseded": 1, "successor": 1, "new": 1}));
    assert_eq!((counts(&first["successors"]["table"]), &first["successors"]["not_probed"]), (json!({}), &json!(1)));
    assert_eq!(counts(&first["successors"]["identity"]), json!({"same_contract": 1}));
    assert_eq!(standings(first), json!({"test.breaking/mcp": "other_contract", "test.moving/mcp": "not_comparable"}));

    assert_eq!(counts(&second["drift"][0]["classes"]), json!({"wording": 2, "selection_risk": 1}));
    assert_eq!(["count", "of"].map(|key| &second["drift"][0]["reverted"]["per_url"][key]), [1, 6]);
    assert_eq!(counts(&second["turnover"]["shares"]), json!({"kept": 8, "deprecated": 1, "removed": 1}));
    assert_eq!(standings(second), json!({"test.private/mcp": "held", "test.steady/mcp": "same_contract"}));
    assert_eq!(trend["concentration"][0]["changes"], 6);
    assert_eq!(trend["concentration"][0]["repeaters"], json!({"endpoints": 2, "changes": 4}));

    lab.scratch.run("trend a b c --out two").exits(0).stdout_has("1 not probed").stdout_has("required-added");
    let files = lab.scratch.files("one");
    assert!(files.len() == 13 && files == lab.scratch.files("two"), "the same releases give the same bytes");
    assert_eq!(lab.scratch.json("one/trend.json"), trend);
}

#[test]
fn withheld_evidence_leaves_null_and_a_control_stays_apart() {
    let lab = Lab::start();
    lab.publish(1, "a", "--with-evidence");
    let record = lab.publish(2, "b", "--control a --sample 3 --seed s");
    let trend = lab.trend("a b --out out");
    let cohorts = &trend["releases"][1]["cohorts"];
    for (cohort, stated) in [(&cohorts[0], &record["probe"]), (&cohorts[1], &record["control"]["probe"])] {
        assert_eq!((&cohort["attempted"], &cohort["output_schemas"]), (&stated["attempted"], &Value::Null));
        assert_eq!(cohort["states"]["RESPONDED"]["per_url"]["count"], stated["states"]["RESPONDED"]);
    }
    let current = &trend["periods"][0]["drift"][0];
    let control = &trend["periods"][0]["drift"][1];
    assert!(current["compared"].as_u64().unwrap() <= 3 && control["compared"] == 7);
    assert_eq!(control["left_out"], json!({"not_attempted": 1, "not_read_after": 1}));
    assert!(control["classes"].is_null() && control["surfaces"].is_null());
    assert_eq!(counts(&control["surfaces_by_hash"]), json!({"tool": 1, "inputSchema": 1, "annotations": 1}));
    lab.scratch.run("trend a b").exits(0).stdout_has("b could not be replayed").stdout_has("RESPONDED, control");
}

#[test]
fn a_new_version_is_held_until_a_later_release_measures_it() {
    let lab = Lab::start();
    lab.scratch.write("opted-out.txt", "breaking.test");
    lab.publish(1, "a", "");
    lab.publish(2, "b", "--exclusions opted-out.txt");
    lab.publish(3, "c", "");
    assert_eq!(standings(&lab.trend("a b")["periods"][0])["test.breaking/mcp"], "held");
    let entry = &lab.trend("a b c")["periods"][0]["new_versions"][0];
    assert_eq!([&entry["standing"], &entry["measured_in"]], ["other_contract", "c"]);
}

#[test]
fn only_distinct_releases_of_one_kind_that_stand_are_compared() {
    let lab = Lab::start();
    let scratch = &lab.scratch;
    lab.publish(1, "a", "");
    lab.publish(2, "b", "--with-evidence");
    scratch.ok(&format!("publish run-a --out again {KEY}"));
    scratch.run("trend a b again").exits(2).stderr_has("given twice");
    scratch.run("trend a run-b").exits(2).stderr_has("it has no record.json");
    scratch.run("trend a b --out a").exits(2).stderr_has("never rewritten");
    scratch.run("trend a b --signer did:web:other.example").exits(1).stderr_has("does not verify");

    let altered = |alter: &dyn Fn()| {
        scratch.copy("b", "other");
        alter();
        scratch.run("trend a other")
    };
    let stating =
        |field: &str, value: Value| altered(&|| scratch.forge("other", |record| record[field] = value.clone()));
    altered(&|| scratch.edit_rows(&format!("other/{RESULTS}"), |rows| drop(rows.pop())))
        .exits(1)
        .stderr_has("does not verify");
    altered(&|| scratch.write(&format!("other/{RESULTS}"), "no gzip")).exits(1).stderr_has("does not verify");
    stating("kind", json!("spaces")).exits(2).stderr_has("spaces");
    stating("lab_data", json!(false)).exits(2).stderr_has("lab data and real data");
    stating("method_version", json!(99)).exits(1).stderr_has("does not know");

    scratch.ok(&format!("correct b {REWORD} {KEY}"));
    let cited = &lab.trend("a b")["releases"][1]["record_sha256"];
    assert_eq!(*cited, json!(Digest::of(scratch.read("b/record.v1.0.1.json"))));
    scratch.ok(&format!("correct b --scope withdrawn --wrong Bad~vantage. --right Nothing. {KEY}"));
    scratch.run("trend a b").exits(2).stderr_has("is withdrawn");
}
