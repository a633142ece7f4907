//! `recheck` and `compare`.

use std::{collections::BTreeSet, fs};

use census_lab::{Hub, Offer, Tailored};
use census_release::recheck::{DEFAULT_SAMPLE, draw};
use serde_json::{Value, json};

use crate::{
    forgery::{KEY, published, steps},
    harness::{Scratch, repository, serve},
};

fn offer(description: &str) -> Offer {
    Offer::of_tools(json!([{"name": "a", "description": description, "inputSchema": {"type": "object"}}]))
}

fn endpoints(comparison: &Value) -> BTreeSet<String> {
    comparison["differences"]
        .as_array()
        .unwrap()
        .iter()
        .map(|difference| difference["endpoint"].as_str().unwrap().to_owned())
        .collect()
}

/// A census as `first`, and then a config with no key, as a stranger has.
fn censused(names: &[&str]) -> (Scratch, Tailored) {
    let (scratch, lab) = Scratch::with_tailored();
    for name in names {
        lab.serve(name, offer("Reads."));
    }
    scratch.list(&lab, names);
    scratch.census("first", "--without-tables");
    (scratch, lab)
}

#[test]
fn a_default_draw_meets_one_false_row_in_a_hundred_95_times_in_100() {
    let all: Vec<_> = (0..3000).map(|number| format!("https://h{number}.example/mcp")).collect();
    let is_false = |endpoint: &String| endpoint.ends_with("07.example/mcp") || endpoint.ends_with("h7.example/mcp");
    assert_eq!(all.iter().filter(|endpoint| is_false(endpoint)).count(), 30);
    let found =
        (0..400).filter(|seed| draw(all.clone(), &seed.to_string(), DEFAULT_SAMPLE).iter().any(is_false)).count();
    // The chance is 95.8%, and 400 draws have a standard deviation of 4.
    assert!((375..=392).contains(&found), "{found}");
}

#[test]
fn a_recheck_finds_just_the_false_rows_of_its_sample_in_a_release_that_verifies() {
    let names: Vec<_> = (0..500).map(|number| format!("s{number}")).collect();
    let names: Vec<_> = names.iter().map(String::as_str).collect();
    // For one in a hundred, the publisher records a server of its own making.
    let (scratch, lab) = censused(&names);
    let false_rows: BTreeSet<_> =
        names.iter().step_by(100).inspect(|name| lab.remove(name)).map(|name| lab.url(name)).collect();
    assert_eq!(steps(&scratch.verify("first")), "ppppppp-");

    scratch.configure(lab.dns_server(), "");
    let comparison = scratch.run("recheck first --out second --seed 1 --json --fail-above 0%").exits(1).json();
    let drawn = BTreeSet::from_iter(draw(names.iter().map(|name| lab.url(name)).collect(), "1", DEFAULT_SAMPLE));
    assert_eq!(endpoints(&comparison), &drawn & &false_rows);
    assert_eq!(
        json!([comparison["compared"], comparison["left_out"], comparison["better_in"][1]]),
        json!([300, {"only_in_a": 200}, 0])
    );
    assert!(comparison["interval_per_million"].is_array());
    let record = scratch.json("second/record.json");
    assert_eq!(record["rechecks"]["record_sha256"], comparison["a"]["record_sha256"]);
    assert!(record["lab_data"] == true && scratch.path("second.keys").exists() && !scratch.path("second.run").exists());
}

#[test]
fn a_recheck_keeps_its_sample_when_it_goes_on_and_asks_nothing_once_it_is_signed() {
    let (scratch, fleet) = published();
    scratch.run("recheck release --out again --sample 5 --host-interval 200ms --budget 300ms").exits(2);
    let seed = scratch.json("again.run/recheck.json")["seed"].clone();
    scratch.run("recheck release --out again --sample 4").exits(2).stderr_has("another release, seed or size");
    scratch.ok("recheck release --out again").stdout_has("They agree on 5 of the 5 endpoints");
    assert_eq!(scratch.json("again/record.json")["rechecks"]["seed"], seed);
    assert_eq!(steps(&scratch.run("verify again --json")), "p-ppppp-");
    crate::generated::assert_fits_the_schemas(&scratch, "again");
    let asked = fleet.requests().len();
    scratch.ok("recheck release --out again").stdout_has("They agree on 5");
    assert_eq!(fleet.requests().len(), asked);

    scratch.ok("recheck release --out other");
    assert_ne!(scratch.json("other/record.json")["rechecks"]["seed"], seed);
    scratch.run("trend release again --did keys/did.json").exits(2).stderr_has("is a recheck");
    scratch.write("release/plan/summary.json", "{}");
    scratch.run("recheck release --out third").exits(1).stderr_has("does not verify");
}

#[test]
fn a_recheck_asks_no_server_that_opted_out_and_no_address_that_only_the_publisher_allowed() {
    let (scratch, lab) = censused(&["a", "b", "c"]);
    scratch.write("out.txt", lab.url("a"));
    scratch.census("second", "--exclusions out.txt");
    scratch.write("mine.txt", lab.url("b"));
    let before = lab.requests().len();
    scratch.ok("recheck second --out again --exclusions mine.txt").stdout_has("1 of the 1 endpoint");
    assert!(lab.requests()[before..].iter().all(|seen| seen.host == "c.test"));

    scratch.write("census.toml", format!("[network]\ndns_server = '{}'", lab.dns_server()));
    let before = lab.requests().len();
    scratch.run("recheck second --out guarded").exits(2).stderr_has("not public");
    assert_eq!(lab.requests().len(), before);
}

#[test]
fn each_difference_between_honest_observers_is_under_its_cause() {
    let (scratch, lab) = censused(&["same", "walled", "down", "changed", "gone", "late"]);
    lab.answer("walled", "/mcp", 403, Some(("cf-mitigated", "challenge")), "Just a moment...");
    lab.answer("down", "/mcp", 502, None, "Bad gateway");
    lab.serve("changed", offer("Writes."));
    lab.remove("gone");
    lab.answer("late", "/robots.txt", 200, None, "User-agent: *\nDisallow: /\n");
    scratch.ok("keygen other");
    scratch.ok("run run-b --from urls.txt --out second --id first --key other/signing-key.pem");

    let comparison = scratch.ok("compare first second --json").json();
    let causes: Vec<_> =
        comparison["differences"].as_array().unwrap().iter().map(|it| json!([it["endpoint"], it["cause"]])).collect();
    let expected = [("changed", "tools_changed"), ("down", "down"), ("gone", "unknown"), ("walled", "blocked")];
    assert_eq!(causes, expected.map(|(name, cause)| json!([lab.url(name), cause])));
    assert_eq!(comparison["differences"][0]["changes"][0]["class"], "wording");
    let figures = ["compared", "agree", "left_out", "better_in", "interval_per_million"].map(|name| &comparison[name]);
    assert_eq!(json!(figures), json!([5, 1, {"not_attempted": 1}, [3, 0], null]));
    assert_eq!(json!([comparison["states"]["agree"], comparison["tool_lists"]["compared"]]), json!([2, 2]));

    scratch.ok("compare second first --fail-above 80%").stdout_has("for A in 0 of the differences, and for B in 3");
    scratch.run("compare first second --fail-above 79.9%").exits(1);
    scratch.run("compare first second --did keys/did.json").exits(1).stderr_has("second does not verify");
    scratch.ok("compare first first --fail-above 0%").stdout_has("6 of the 6");

    scratch.list(&lab, &["other"]);
    scratch.census("apart", "");
    scratch.run("compare first apart").exits(2).stderr_has("no endpoint in common");
    let cards = repository().join("pipeline/cli/tests/stored/method-1/agent-cards/release");
    scratch.run(&format!("compare first {}", cards.display())).exits(2).stderr_has("different kinds");
}

#[test]
fn another_observers_digests_are_read_in_each_of_their_forms() {
    let (scratch, lab) = censused(&["a", "b", "c"]);
    let ours = scratch.outcomes("first")[&lab.url("a")].clone();
    let other = json!(format!("sha256:{}", "0".repeat(64)));
    let row = |name, digest: &Value, read_at: &Value| json!({"endpoint": lab.url(name), "digest": digest, "read_at": read_at});
    let now = &ours["finished"];
    let rows = [
        row("a", &other, &json!("2020-01-01T00:00:00Z")),
        row("a", &ours["shared_digest"], now),
        row("b", &other, now),
        row("c", &json!(null), now),
        row("d", &json!("md5"), now),
    ];
    let cell = |row: &Value, column: &str| row[column].as_str().unwrap_or_default().to_owned();
    let csv: String = rows
        .iter()
        .map(|row| ["read_at", "endpoint", "digest"].map(|column| cell(row, column)).join(";") + "\r\n")
        .collect();
    let lines: String = rows.iter().map(|row| format!("{row}\n")).collect();
    for text in [
        lines,
        json!(rows).to_string(),
        json!({"rows": rows}).to_string(),
        format!("\u{feff}Read_at;Endpoint;Digest\r\n{csv}"),
    ] {
        scratch.write("theirs", &text);
        let comparison = scratch.ok("compare theirs first --json").json();
        let figures = json!([
            comparison["compared"],
            comparison["agree"],
            comparison["left_out"],
            comparison["a"]["unusable_rows"]
        ]);
        assert_eq!(figures, json!([2, 1, {"no_digest": 1}, 1]), "{text}");
        assert_eq!(endpoints(&comparison), BTreeSet::from([lab.url("b")]));
    }
    scratch.run("compare first urls.txt").exits(2).stderr_has("has no row with an `endpoint`");
}

#[test]
fn a_listed_recheck_is_checked_and_stands_in_the_index_the_card_and_the_site() {
    let (scratch, lab) = censused(&["a", "b", "c"]);
    scratch.ok("recheck first --out own");
    scratch.census("second", "");
    lab.remove("c");
    scratch.configure(lab.dns_server(), "[publisher]\nname = '*Sceptic*'");
    scratch.ok("recheck first --out again");

    let hub = serve(Hub::start());
    let series = format!("--repo lab/census --hub-url {} {KEY}", hub.url());
    let on_hub = |command: &str| scratch.run_with_env(&[("HF_TOKEN", Hub::TOKEN)], &format!("{command} {series}"));
    on_hub("upload second --recheck again").exits(2).stderr_has("does not pin that release");
    on_hub("upload first --recheck own").exits(2).stderr_has("the publisher signed it");
    on_hub("upload first --recheck again").exits(0);
    on_hub("upload first --recheck again").exits(0).stdout_has("read back 0 files");
    let files = hub.files("lab/census");
    let index: Value = serde_json::from_slice(&files["index.json"]).unwrap();
    let listed = &index["releases"][0]["rechecks"];
    assert_eq!(json!([listed[0]["agree"], listed[0]["compared"]]), json!([2, 3]));
    assert!(String::from_utf8_lossy(&files["README.md"]).contains(r"\*Sceptic\*"));

    let built = on_hub("cycle site work --out site --json").exits(0).json();
    assert_eq!(built["releases"][0]["rechecks"], *listed);
    assert!(scratch.holding("site", "*Sceptic*").contains(&"downloads.html".to_owned()));
    scratch.ok(&format!("verify site/rechecks/{}", listed[0]["record_sha256"].as_str().unwrap()));
    scratch.run("site second again --out lone").exits(2).stderr_has("name that too");
    fs::remove_file(scratch.path("again/plan/plan.jsonl.gz")).unwrap();
    scratch.run("site first again --out spoilt").exits(1);
}
