//! Whom the site names, and when it calls a server dead.

use serde_json::{Value, json};

use crate::{
    forgery::KEY,
    harness::{Scratch, repository},
    trend::Lab,
};

/// The files of the site that hold `text`, but for its copies of the signed releases.
fn views_holding(scratch: &Scratch, text: &str) -> Vec<String> {
    scratch.holding("site", text).into_iter().filter(|name| !name.starts_with("releases/")).collect()
}

#[test]
fn a_server_is_down_until_it_has_failed_three_times_in_a_row() {
    let lab = Lab::start();
    let scratch = &lab.scratch;
    let url = lab.changing.url("arriving");
    scratch.write("quiet.txt", &url);
    // It answers in round 2, and fails in round 3.
    for (round, name) in [(3, "a"), (2, "b"), (3, "c"), (3, "d")] {
        lab.publish(round, name, "");
    }
    lab.publish(3, "unasked", "--exclusions quiet.txt");
    lab.publish(3, "e", "");
    let standing = |releases: &str| {
        scratch.ok(&format!("site {releases} --out site"));
        let list = scratch.json("site/api/v1/remote/list.json");
        let server = list["servers"].as_array().unwrap().iter().find(|server| server["endpoint"] == url).unwrap();
        let is_among_the_dead = !scratch.holding("site/dead", "arriving").is_empty();
        assert_eq!(is_among_the_dead, server["standing"] == "dead");
        server["standing"].clone()
    };
    assert_eq!(standing("a"), "down");
    assert_eq!(standing("a b c d"), "down");
    assert_eq!(standing("b c d e"), "dead");
    assert_eq!(standing("c d unasked e"), "down");
}

#[test]
fn a_server_that_opts_out_leaves_every_view_with_its_past() {
    let lab = Lab::start();
    let scratch = &lab.scratch;
    scratch.write("quiet.txt", "breaking.test\nnew-home.test");
    lab.publish(1, "a", "--with-evidence");
    lab.publish(2, "b", "--with-evidence");
    scratch.ok("site a b --out site");
    assert!(views_holding(scratch, "breaking.test").contains(&"api/v1/remote/trend.json".to_owned()));

    lab.publish(3, "c", "--with-evidence --exclusions quiet.txt");
    // This one draws a single endpoint, so no row of its own shows an opt-out.
    scratch.ok("frame draw");
    let draws_steady = |seed: &u32| {
        scratch.ok(&format!("plan draw --top 1 --seed {seed}"));
        scratch.rows("draw/plan/plan.jsonl.gz")[0]["endpoint"] == lab.changing.url("steady")
    };
    let seed = (0..500).find(draws_steady).unwrap();
    lab.publish(3, "d", &format!("--previous c --top 1 --seed {seed}"));
    for releases in ["a b c", "a b c d"] {
        let index = scratch.ok(&format!("site {releases} --out site --json")).json();
        assert_eq!(index["populations"][0]["opted_out"], 3);
        // `private` has opted out by its robots.txt.
        for text in ["breaking.test", "test.breaking", "new-home.test", "private.test", "test.private"] {
            assert_eq!(views_holding(scratch, text), [""; 0], "{text}");
        }
        assert!(!views_holding(scratch, "steady.test").is_empty());
    }
}

#[test]
fn an_opt_out_covers_templates_and_the_other_kinds() {
    let lab = Lab::start();
    let scratch = &lab.scratch;
    let url = |name: &str| lab.changing.url(name);
    let listings = [
        ("by-domain", vec!["https://{tenant}.quiet.test/mcp".to_owned()]),
        ("by-robots", vec![url("private")]),
        ("by-origin", vec![url("private") + "/{key}"]),
        ("by-url", vec![url("growing"), "https://{tenant}.growing.test/mcp".to_owned()]),
        ("stays", vec![url("steady"), url("steady") + "/{key}"]),
    ];
    let rows = listings.map(
        |(name, urls)| json!({"name": name, "remotes": urls.iter().map(|url| json!({"url": url})).collect::<Value>()}),
    );
    scratch.write("dump.json", json!(rows).to_string());
    scratch.write("quiet.txt", format!("quiet.test\n{}", url("growing")));
    scratch.ok(&format!("run one --kind parity --from dump.json --out parity {KEY}"));
    scratch.ok(&format!("run two --from dump.json --exclusions quiet.txt --out remote {KEY}"));
    scratch.ok("site parity remote --out site");
    for text in ["quiet.test", "private.test", "growing.test", "by-domain", "by-robots", "by-origin", "by-url"] {
        assert_eq!(views_holding(scratch, text), [""; 0], "{text}");
    }
    assert_eq!(scratch.json("site/api/v1/remote/list.json")["servers"].as_array().unwrap().len(), 2);
    assert_eq!(scratch.json("site/api/v1/parity/list.json")["servers"].as_array().unwrap().len(), 1);
}

#[test]
fn a_row_that_says_robots_disallowed_is_an_opt_out_too() {
    let scratch = Scratch::new();
    let mut disallowed = Vec::new();
    for kind in ["agent-cards", "spaces"] {
        let frozen = repository().join(format!("pipeline/cli/tests/stored/method-1/{kind}/release"));
        scratch.copy(frozen.to_str().unwrap(), kind);
        disallowed.extend(scratch.outcomes(kind).into_iter().filter(|(_, row)| row["state"] == "ROBOTS_DISALLOWED"));
    }
    scratch.ok("site agent-cards spaces --out site");
    assert!(!disallowed.is_empty());
    for (endpoint, _) in disallowed {
        assert_eq!(views_holding(&scratch, &endpoint), [""; 0], "{endpoint}");
    }
}
