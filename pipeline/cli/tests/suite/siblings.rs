//! The censuses of Spaces, agent cards and parity, from the catalogue to a verified release.

use std::collections::BTreeMap;

use census_lab::{SECRET, Siblings};
use serde_json::{Value, json};

use crate::{
    forgery::{RESULTS, steps},
    generated::assert_fits_the_schemas,
    harness::{Scratch, serve},
};

pub fn lab() -> (Scratch, Siblings) {
    let scratch = Scratch::new();
    let lab = serve(Siblings::start());
    scratch.write("ca.pem", lab.ca_pem());
    let services: String = lab.services().iter().map(|(name, url)| format!("{name} = '{url}'\n")).collect();
    scratch.configure(lab.dns_server(), &format!("[services]\n{services}[publish]\nkey = 'keys/signing-key.pem'"));
    let config = String::from_utf8(scratch.read("census.toml")).unwrap();
    scratch.write("census.toml", config.replace("[network]", "[network]\nca_cert = ['ca.pem']"));
    scratch.ok("keygen keys");
    (scratch, lab)
}

/// Publishes a census in a folder named after its kind, checks all that every kind must have, and gives its rows.
fn census(scratch: &Scratch, kind: &str, name_of: fn(&Value) -> &str) -> BTreeMap<String, Value> {
    scratch.ok(&format!("run run-{kind} --kind {kind} --out {kind} --with-evidence"));
    released(scratch, kind, name_of)
}

/// The same for one that is published already.
pub fn released(scratch: &Scratch, kind: &str, name_of: fn(&Value) -> &str) -> BTreeMap<String, Value> {
    assert_eq!(steps(&scratch.verify(kind)), "ppppppp-");
    assert_fits_the_schemas(scratch, kind);
    let card = String::from_utf8(scratch.read(&format!("{kind}/README.md"))).unwrap();
    assert!(card.contains(&format!("config_name: \"{kind}\"")) && card.contains("## Findings"), "{card}");

    assert_eq!(scratch.holding(kind, SECRET), [""; 0]);
    let rows = scratch.rows(&format!("{kind}/probe/results.public.jsonl.gz"));
    rows.into_iter().map(|row| (name_of(&row).to_owned(), row)).collect()
}

/// Each line of `expected` has a name, and then the values of `fields`, with `-` for null.
#[track_caller]
pub fn assert_rows(rows: &BTreeMap<String, Value>, fields: &str, expected: &str) {
    let word = |value: &Value| match value.get(0).unwrap_or(value) {
        Value::String(word) => word.clone(),
        Value::Null | Value::Array(_) => "-".to_owned(),
        other => other.to_string(),
    };
    let line = |(name, row): (&String, &Value)| {
        fields.split(' ').fold(name.clone(), |line, field| line + " " + &word(&row[field]))
    };
    let mut expected: Vec<_> = expected.lines().map(str::trim).collect();
    expected.sort_unstable();
    let found: Vec<_> = rows.iter().map(line).collect();
    assert!(found == expected, "{}", found.join("\n"));
}

#[test]
fn only_a_gradio_space_that_has_just_been_seen_running_is_asked() {
    let (scratch, lab) = lab();
    let rows = census(&scratch, "spaces", |row| &row["id"].as_str().unwrap()[4..]);
    assert_rows(
        &rows,
        "state reason stage_source contacted n_tools",
        "running RESPONDED - fresh_read true 3
         long-reply RESPONDED - fresh_read true 3
         no-mcp NOT_MCP http_error fresh_read true -
         locked AUTH_REQUIRED unauthorized fresh_read true -
         redirects UNREACHABLE redirect_refused fresh_read true -
         robots ROBOTS_DISALLOWED - fresh_read true -
         docker RUNNING_NOT_GRADIO - fresh_read false -
         fell-asleep SLEEPING - fresh_read false -
         removed SPACE_NOT_FOUND - fresh_read false -
         private STAGE_UNREADABLE unauthorized fresh_read false -
         sleeping SLEEPING - listing false -
         paused PAUSED - listing false -
         build-error BUILD_ERROR - listing false -
         runtime-error RUNTIME_ERROR - listing false -
         hibernating OTHER_STAGE - listing false -",
    );
    for (name, row) in &rows {
        let host = format!("{name}.spaces.test");
        assert_eq!(row["contacted"], lab.names_asked().contains(&host), "{name}");
        let requests = lab
            .requests()
            .iter()
            .filter(|request| {
                request.host.starts_with(&host) && !["/robots.txt", "/rules"].contains(&request.target.as_str())
            })
            .count();
        assert_eq!(row["requests_to_space"], requests, "{name}");
    }
    assert!(rows["no-mcp"]["mcp_endpoint"].as_str().unwrap().ends_with("/gradio_api/mcp/sse"));
    let ranks = ["docker", "locked", "no-mcp", "paused"].map(|name| json!([rows[name]["rank"], rows[name]["tier"]]));
    assert_eq!(json!(ranks), json!([[1, "top20"], [2, "top20"], [3, "top20"], [4, "beyond"]]));
    scratch.ok("show spaces lab/fell-asleep").stdout_has("a request would wake it");
    assert_eq!(scratch.json("spaces/record.json")["probe"]["read_state"], "PARTIAL", "robots.txt kept one unread");
}

#[test]
fn each_card_and_each_signature_gets_its_own_outcome_and_no_url_escapes_the_guard() {
    let (scratch, lab) = lab();
    let rows = census(&scratch, "agent-cards", |row| row["id"].as_str().unwrap());
    assert_rows(
        &rows,
        "state reason card_source sig_state verify_results integrity_only",
        "unsigned CARD_SERVED - listed NO_SIGNATURES - -
         old-path CARD_SERVED - agent.json NO_SIGNATURES - -
         moved CARD_SERVED - listed NO_SIGNATURES - -
         jwks CARD_SERVED - listed VERIFIED verified false
         did-web CARD_SERVED - listed VERIFIED verified false
         embedded CARD_SERVED - listed VERIFIED verified true
         altered CARD_SERVED - listed FAILED failed -
         sdk-both-versions CARD_SERVED - listed VERIFIED verified false
         sdk-no-version CARD_SERVED - listed VERIFIED verified false
         sdk-no-scopes CARD_SERVED - listed VERIFIED verified false
         sdk-altered-url CARD_SERVED - listed FAILED failed -
         alg-none CARD_SERVED - listed UNCHECKABLE alg_none -
         key-missing CARD_SERVED - listed UNCHECKABLE key_unavailable -
         key-on-intranet CARD_SERVED - listed UNCHECKABLE key_refused -
         key-on-a-space CARD_SERVED - listed UNCHECKABLE key_refused -
         garbled CARD_INVALID garbled_json - - - -
         huge CARD_INVALID too_large - - - -
         not-a-card CARD_INVALID not_a_card - - - -
         page CARD_INVALID html - - - -
         locked AUTH_REQUIRED unauthorized - - - -
         absent NOT_FOUND http_error - - - -
         robots ROBOTS_DISALLOWED - - - - -
         intranet NON_PUBLIC_ADDRESS - - - - -
         no-such-name UNREACHABLE dns - - - -
         leaves-its-host UNREACHABLE redirect_refused - - - -
         no-url INVALID_URL - - - - -
         on-a-space HF_SPACE_NOT_CONTACTED - - - - -",
    );
    let coverage = |name: &str| json!([rows[name]["verified_forms"], rows[name]["uncovered_fields"]]);
    assert_eq!(
        coverage("sdk-both-versions"),
        json!([["python_sdk"], ["preferredTransport", "protocolVersion", "url"]])
    );
    assert_eq!(coverage("sdk-no-scopes"), json!([["python_sdk"], ["securityRequirements"]]));
    assert_eq!(coverage("jwks"), json!([["without_defaults"], ["securityRequirements"]]));
    assert_eq!([coverage("sdk-altered-url"), coverage("absent")], [json!([[], []]), json!([[], []])]);
    let croissant = String::from_utf8(scratch.read("agent-cards/croissant.json")).unwrap();
    assert!(croissant.contains("uncovered_fields"));
    assert!(lab.names_asked().iter().all(|name| !name.ends_with("hf.space") && name != "elsewhere.test"));
    assert!(lab.requests().iter().all(|seen| seen.method == "GET"));

    scratch.write("cards.txt", rows["jwks"]["endpoint"].as_str().unwrap());
    scratch.ok("run listed --kind agent-cards --from cards.txt --out from-list").stdout_has("1 verified, 0 failed");
    scratch.run("trend agent-cards").exits(2).stderr_has("are of the kind agent-cards");
    scratch.run("run listed --kind spaces --out other").exits(2).stderr_has("holds a census of the kind agent-cards");
    scratch.run("frame new --kind agent-cards --source docker").exits(2).stderr_has("reads only a2aregistry");
}

#[test]
fn surfaces_are_compared_and_one_that_was_not_read_keeps_the_census_partial() {
    let (scratch, _lab) = lab();
    let rows = census(&scratch, "parity", |row| {
        let endpoint = row["endpoint"].as_str().unwrap();
        ["one", "two"]
            .into_iter()
            .find(|name| endpoint.ends_with(&format!("/{name}/mcp")))
            .unwrap_or(endpoint[8..].split('.').next().unwrap())
    });
    assert_rows(
        &rows,
        "state complete server_card version tools auth payment protocol",
        "agrees CONSISTENT true PRESENT CONSISTENT CONSISTENT CONSISTENT UNCHECKABLE CONSISTENT
         silent CONSISTENT true ABSENT CONSISTENT SINGLE_SURFACE SINGLE_SURFACE UNCHECKABLE SINGLE_SURFACE
         stale-version INCONSISTENT true ABSENT INCONSISTENT SINGLE_SURFACE SINGLE_SURFACE UNCHECKABLE SINGLE_SURFACE
         stale-tools INCONSISTENT true PRESENT CONSISTENT INCONSISTENT SINGLE_SURFACE UNCHECKABLE SINGLE_SURFACE
         open-card-locked-guard INCONSISTENT false PRESENT UNCHECKABLE UNCHECKABLE INCONSISTENT UNCHECKABLE UNCHECKABLE
         locked NOT_IN_POPULATION true NOT_FETCHED - - - - -
         locked-and-failing NOT_IN_POPULATION false NOT_FETCHED - - - - -
         gone NOT_IN_POPULATION true NOT_FETCHED - - - - -
         paid CONSISTENT true ABSENT CONSISTENT SINGLE_SURFACE SINGLE_SURFACE CONSISTENT SINGLE_SURFACE
         garbled CONSISTENT false GARBLED CONSISTENT UNCHECKABLE UNCHECKABLE UNCHECKABLE UNCHECKABLE
         throttles CONSISTENT false RATE_LIMITED CONSISTENT UNCHECKABLE UNCHECKABLE UNCHECKABLE UNCHECKABLE
         one INCONSISTENT true PRESENT CONSISTENT INCONSISTENT SINGLE_SURFACE UNCHECKABLE SINGLE_SURFACE
         two CONSISTENT true PRESENT CONSISTENT SINGLE_SURFACE SINGLE_SURFACE UNCHECKABLE SINGLE_SURFACE",
    );
    let quote =
        |surface, path, value| json!({"dimension": "version", "surface": surface, "path": path, "value": value});
    assert_eq!(
        rows["stale-version"]["quotes"],
        json!([
            quote("registry", "test.services/stale-version: version", "0.9.0"),
            quote("live", "serverInfo/version", "1.0.0")
        ])
    );
    assert_eq!(rows["agrees"]["credited"], json!(["server_card", "health"]));
    let probe = &scratch.json("parity/record.json")["probe"];
    assert!(probe["read_state"] == "PARTIAL" && probe["attempted"] == probe["planned"]);

    scratch.write("watch.txt", rows["locked"]["endpoint"].as_str().unwrap());
    scratch.ok("run watched --kind parity --from watch.txt --out from-list").stdout_has("0 of 1 compared");
}

#[test]
fn shards_of_another_kind_merge_into_the_same_rows() {
    let (scratch, _lab) = lab();
    scratch.ok("frame whole --kind parity");
    scratch.ok("plan whole");
    for shard in 1..=2 {
        scratch.copy("whole", &format!("shard-{shard}"));
        scratch.ok(&format!("probe shard-{shard} --shard {shard}/2"));
    }
    scratch.ok("merge merged shard-1 shard-2");
    scratch.run("probe whole --conformance").exits(2).stderr_has("only a remote census");
    scratch.ok("probe whole");
    assert_eq!(scratch.verdicts("merged"), scratch.verdicts("whole"));
}

#[test]
fn a_recheck_of_another_kind_asks_what_its_release_did() {
    let (scratch, _lab) = lab();
    for kind in ["spaces", "agent-cards", "parity"] {
        scratch.ok(&format!("run run-{kind} --kind {kind} --out {kind}"));
        let comparison = scratch.ok(&format!("recheck {kind} --out {kind}-again --json")).json();
        assert!(comparison["compared"].as_u64() > Some(5) && comparison["differences"] == json!([]), "{comparison}");
    }
}

#[test]
fn a_regrade_of_another_kind_derives_its_rows_and_findings_again() {
    let (scratch, _lab) = lab();
    let mistakes = [
        ("spaces", "n_tools", json!(99)),
        ("agent-cards", "n_signatures", json!(99)),
        ("parity", "version", json!("INCONSISTENT")),
    ];
    for (kind, field, wrong) in mistakes {
        scratch.ok(&format!("run run-{kind} --kind {kind} --out {kind} --with-evidence"));
        let rows = scratch.rows(&format!("{kind}/{RESULTS}"));
        let record = scratch.json(&format!("{kind}/record.json"));
        scratch.edit_rows(&format!("{kind}/{RESULTS}"), |rows| {
            let row = rows.iter_mut().find(|row| !row[field].is_null() && row[field] != wrong).unwrap();
            row[field] = wrong;
        });
        scratch.forge(kind, |_| {});
        scratch.ok(&format!("correct {kind} --scope regrade --wrong A~miscount. --right Counted~again."));
        assert_eq!(steps(&scratch.verify(kind)), "ppppppp-");
        let corrected = scratch.json(&format!("{kind}/record.v1.0.1.json"));
        assert_eq!((scratch.rows(&format!("{kind}/v1.0.1/{RESULTS}")), &corrected["probe"]), (rows, &record["probe"]));
        let changed = corrected["correction"]["changed_rows"].as_array().unwrap();
        assert_eq!(changed.iter().map(|row| &row["fields"]).collect::<Vec<_>>(), [&json!([field])]);
    }
}
