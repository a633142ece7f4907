//! `check`, and the same rules over a census.

use std::collections::{BTreeMap, BTreeSet};

use census_lab::{Corpus, Flawed, SECRET, SESSION_ID};
use census_model::Method;
use census_protocol::conformance;
use serde_json::{Value, json};

use crate::{
    forgery::{KEY, steps},
    harness::{Ran, Scratch, serve},
};

const QUICK: &str = "--host-interval 0s --timeout 2s";

fn with_status<'a>(report: &'a Value, status: &str) -> BTreeSet<&'a str> {
    let rules = report["rules"].as_array().unwrap().iter().filter(|rule| rule["status"] == status);
    rules.map(|rule| rule["id"].as_str().unwrap()).collect()
}

fn url(servers: &Flawed, name: &str) -> String {
    servers.urls().find(|(other, _)| *other == name).unwrap().1
}

#[test]
fn each_rule_has_a_server_that_fails_it_alone_and_one_that_passes() {
    let scratch = Scratch::new();
    let flawed = serve(Flawed::start());
    let mut passed = BTreeSet::new();
    let mut failed = BTreeSet::new();
    let mut check = |url: &str, more: &str| {
        let report = scratch.run(&format!("check {url} --json {QUICK} {more}")).json();
        for rule in report["rules"].as_array().unwrap().iter().filter(|rule| rule["status"] == "fail") {
            assert!(rule["exchange"]["request"]["url"].is_string() && rule["detail"] != "", "{rule}");
        }
        passed.extend(with_status(&report, "pass").into_iter().map(String::from));
        failed.extend(with_status(&report, "fail").into_iter().map(String::from));
        report
    };
    for (name, url) in flawed.urls().filter(|(name, _)| !name.starts_with("odd")) {
        let expected = match name {
            "sound-modern-only" => vec!["legacy-era"],
            "get-stream-modern" => vec![name, "legacy-era"],
            "notification-refused" | "second-client" | "version-token" => vec![name, "modern-era"],
            "session-kept" => vec![name, "ping"],
            "auth-challenge" => vec![name, "auth-scope"],
            "tool-schema-hollow" => vec![name, "tool-list-result"],
            _ if name.starts_with("sound") => vec![],
            _ => vec![name],
        };
        assert_eq!(with_status(&check(&url, ""), "fail"), expected.into_iter().collect(), "{name}");
        assert!(flawed.requests(name).iter().all(|seen| seen.rpc.as_deref() != Some("tools/call")));
    }
    let corpus = serve(Corpus::start_only(|specimen| {
        !specimen.heavy && (specimen.expected.contains("quirks") || specimen.listed_as == "sse")
    }));
    for server in corpus.servers() {
        let transport = if server.specimen.listed_as == "sse" { "--sse" } else { "" };
        if let Some(url) = &server.direct_url
            && url.starts_with("http:")
        {
            check(url, transport);
        }
    }
    let all: BTreeSet<_> = conformance::rules(Method::LATEST).map(|rule| rule.id.to_owned()).collect();
    assert_eq!((all.difference(&passed).next(), all.difference(&failed).collect::<Vec<_>>()), (None, vec![]));
}

#[test]
fn the_exit_status_follows_the_level_and_every_format_names_the_rule() {
    let scratch = Scratch::new();
    let flawed = serve(Flawed::start());
    let check = |name, more| scratch.run(&format!("check {} {QUICK} {more}", url(&flawed, name)));
    check("sound", "")
        .exits(0)
        .stdout_has("2026-07-28, 2025-11-25, 2025-06-18, 2025-03-26")
        .stdout_has("refuses   2024-11-05");
    let count = |what| {
        flawed.requests("sound").iter().filter(|seen| seen.method == what || seen.rpc.as_deref() == Some(what)).count()
    };
    assert_eq!((count("initialize"), count("DELETE")), (5, 5), "every session is ended");
    check("tool-names", "").exits(0).stdout_has("FAIL SHOULD tool-names: get the forecast");
    check("tool-names", "--fail-on should --format markdown").exits(1).stdout_has("| `fail` | SHOULD | `tool-names` |");
    let results = &check("get-stream", "--format sarif").exits(1).json()["runs"][0]["results"];
    assert_eq!(json!([results[0]["ruleId"], results[0]["level"], results[1]]), json!(["get-stream", "error", null]));
    scratch.run("check http://127.0.0.1:9/mcp").exits(1).stdout_has("connection_refused");
    scratch.ok("check --explain get-stream").stdout_has("(MUST)");
}

#[test]
fn a_credential_opens_the_other_rules_and_goes_only_to_the_endpoint() {
    let scratch = Scratch::new();
    let flawed = serve(Flawed::start());
    let mut command =
        scratch.command(&format!("check {} {QUICK} --json --header Authorization=KEY", url(&flawed, "sound-oauth")));
    let ran = Ran::from(command.env("KEY", format!("Bearer {SECRET}")).output().unwrap()).exits(0);
    assert!(with_status(&ran.json(), "pass").is_superset(&["auth-pkce", "tool-names", "get-stream"].into()));
    assert!(!ran.out.contains(SECRET) && !ran.out.contains(SESSION_ID));
    let mut elsewhere = flawed.requests("sound-oauth").into_iter().filter(|seen| seen.target != "/mcp");
    assert!(elsewhere.all(|seen| seen.headers.iter().all(|(name, _)| name != "authorization")));
}

#[test]
fn an_unusable_document_has_its_own_outcome_and_stops_nothing_else() {
    let scratch = Scratch::new();
    let flawed = serve(Flawed::start());

    for (name, id, status, detail) in [
        ("odd-garbled-metadata", "auth-resource-metadata", "fail", "no JSON object"),
        ("odd-huge-metadata", "auth-resource-metadata", "not_checked", "512 KiB"),
    ] {
        let report = scratch.run(&format!("check {} {QUICK} --json", url(&flawed, name))).json();
        let rule = report["rules"].as_array().unwrap().iter().find(|rule| rule["id"] == id).unwrap();
        assert!(rule["status"] == status && rule["detail"].as_str().unwrap().contains(detail), "{rule}");
        assert!(with_status(&report, "pass").contains("ownership-file"));
    }
}

#[test]
fn a_census_applies_the_rules_under_its_guard_and_its_release_replays_them() {
    let scratch = Scratch::new();
    let flawed = serve(Flawed::start());
    let names = ["sound", "get-stream", "sound-oauth", "odd-forbidden-issuer"];
    scratch.write("urls.txt", names.map(|name| url(&flawed, name) + "\n").concat() + "http://127.0.0.1:9/mcp");
    scratch.ok("keygen keys");
    let run = format!("run run --from urls.txt --allow-net 127.0.0.1 --host-interval 1ms --with-evidence {KEY}");
    scratch.ok(&format!("{run} --out release --conformance")).stdout_has("1 of 2 pass");
    let record = scratch.json("release/record.json");
    assert_eq!(record["conformance"]["get-stream"], json!({"passed": 1, "failed": 1, "not_checked": 2}));
    assert_eq!(record["conformance"]["auth-server-metadata"], json!({"passed": 1, "failed": 0, "not_checked": 1}));
    assert!(record["wording"]["sent"].to_string().contains("OPTIONS"));
    assert_eq!(steps(&scratch.verify("release")), "ppppppp-");
    crate::generated::assert_fits_the_schemas(&scratch, "release");
    assert_eq!(scratch.holding("run", SESSION_ID), [""; 0]);

    let mut rows: BTreeMap<_, _> = scratch.outcomes("run");
    assert_eq!(rows.remove(&url(&flawed, "get-stream")).unwrap()["rules_failed"], json!(["get-stream"]));
    scratch.edit_rows("release/probe/results.public.jsonl.gz", |rows| {
        for row in rows {
            row["rules_failed"] = json!([]);
        }
    });
    scratch.forge("release", |_| {});
    scratch.verify("release").exits(1).stdout_has("/conformance/get-stream/failed");
    scratch.ok(&format!("{} --out plain", run.replace("run run", "run other")));
    scratch.run("probe other --allow-net 127.0.0.1 --conformance").exits(2).stderr_has("began without --conformance");
}
