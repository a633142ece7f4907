//! What `run` and `publish` refuse to sign, and the opt-outs that a series keeps.

use census_lab::Fleet;
use serde_json::json;

use crate::harness::{Ran, Scratch};

const TOKEN: &str = "k7Qe2Lx9Vb4Tn8Rw1Zc6Hy3J";
const KEY: &str = "--key keys/signing-key.pem";

/// `hosts` servers, all listed in `urls.txt`, and a key.
fn publisher(hosts: usize) -> (Scratch, Fleet) {
    let (scratch, fleet) = Scratch::with_fleet(&vec![1; hosts], 0);
    scratch.write("urls.txt", fleet.urls().join("\n"));
    scratch.ok("keygen keys");
    (scratch, fleet)
}

fn night(scratch: &Scratch, name: &str, flags: &str) -> Ran {
    scratch.run(&format!("run run-{name} --from urls.txt --out {name} {KEY} {flags}"))
}

fn requests_to(fleet: &Fleet, url: &str) -> usize {
    fleet.requests().iter().filter(|seen| url.contains(&format!("//{}:", seen.host))).count()
}

#[test]
fn a_token_in_a_path_or_a_clients_config_is_neither_sent_nor_signed_unasked() {
    let (scratch, fleet) = publisher(1);
    let url = &fleet.urls()[0];
    scratch.write("mcp.json", json!({"mcpServers": {"notes": {"url": url}}}).to_string());
    let from_config = format!("run run-a --from mcp.json --out a {KEY}");
    scratch.run(&from_config).exits(2).stderr_has("mcp.json is a client's config");
    scratch.write("urls.txt", format!("{url}/{TOKEN}"));
    let refused = night(&scratch, "b", "").exits(2).stderr_has("looks like a token");
    assert!(!refused.err.contains(TOKEN) && fleet.requests().is_empty());

    scratch.ok("plan run-a");
    scratch.ok("probe run-a");
    scratch.run(&format!("publish run-a --out a {KEY}")).exits(2).stderr_has("--publish-private");
    scratch.ok(&format!("{from_config} --publish-private"));
}

#[test]
fn opt_outs_last_from_night_to_night_without_being_named() {
    let (scratch, fleet) = publisher(3);
    let urls = fleet.urls();
    scratch.write("urls.txt", urls[..2].join("\n"));
    scratch.write("out.txt", format!("{}\n{}\nnever-listed.test", urls[1], urls[2]));
    night(&scratch, "a", "--exclusions out.txt --with-evidence").exits(0);
    assert_eq!(scratch.holding("a", "never-listed"), [""; 0]);

    // The third is listed only now, and the release before has no evidence.
    night(&scratch, "b", "--previous a").exits(0);
    scratch.write("urls.txt", urls.join("\n"));
    scratch.ok("frame planned --from urls.txt");
    scratch.ok("plan planned --previous b");
    scratch.ok("probe shard --plan-from planned");
    scratch.ok(&format!("publish shard --out c {KEY} --previous b"));
    assert_eq!([requests_to(&fleet, &urls[1]), requests_to(&fleet, &urls[2])], [0, 0]);
    assert_eq!(scratch.json("c/record.json")["probe"]["not_attempted"], json!({"opted_out": 2}));

    scratch.write("out.txt", "# nobody");
    night(&scratch, "d", "--previous c --exclusions out.txt").exits(0);
    assert_eq!(scratch.json("d/record.json")["probe"]["attempted"], 3, "a list of the publisher's own lifts them");
}

#[test]
fn a_probe_that_forgot_the_opt_outs_is_not_signed_and_a_resumed_one_keeps_them() {
    let (scratch, fleet) = publisher(2);
    let opted_out = &fleet.urls()[1];
    scratch.write("out.txt", opted_out);
    night(&scratch, "a", "--exclusions out.txt").exits(0);
    scratch.ok("probe run-a");
    assert_eq!(requests_to(&fleet, opted_out), 0);

    for stage in ["frame run-b --from urls.txt", "plan run-b", "probe run-b"] {
        scratch.ok(stage);
    }
    let publish = format!("publish run-b --out b {KEY} --previous a");
    scratch.run(&publish).exits(2).stderr_has("did not honour 1 opt-out");
    scratch.ok("probe run-b --previous a");
    scratch.ok(&publish);
    assert_eq!(scratch.json("b/record.json")["probe"]["not_attempted"], json!({"opted_out": 1}));
}

#[test]
fn a_collapse_since_the_previous_release_is_signed_only_as_an_anomaly() {
    let (scratch, fleet) = publisher(40);
    let urls = fleet.urls();
    night(&scratch, "a", "").exits(0);
    scratch.write("urls.txt", urls[..33].join("\n"));
    night(&scratch, "b", "--previous a").exits(0);
    assert_eq!(
        scratch.json("b/record.json")["previous"],
        scratch.json("a/record.signed.json")["payload"]["artifact"]["sha256"]
    );

    scratch.write("urls.txt", urls[..32].join("\n"));
    let requests = fleet.requests().len();
    night(&scratch, "c", "--previous a").exits(2).stderr_has("urls.txt has lost 8 of the 40 rows");
    assert_eq!(fleet.requests().len(), requests, "it is refused before the probe");

    let dead: Vec<_> = (0..20).map(|number| format!("http://127.0.0.1:1/{number}")).collect();
    scratch.write("urls.txt", [&urls[..20], &dead].concat().join("\n"));
    night(&scratch, "d", "--previous a").exits(2).stderr_has("10 of 40 endpoints responded, against 20 of 40 before");
    night(&scratch, "d", "--previous a --allow-partial --with-evidence").exits(0);
    let halved = json!({"rule": "responders_halved", "subject": "20 of 40 before", "endpoints": 10, "of": 40});
    assert_eq!(scratch.json("d/record.json")["anomalies"].as_array().unwrap().last(), Some(&halved));
    scratch.ok("verify d");
}

#[test]
fn no_flag_lifts_a_wrong_predecessor_or_a_clock_that_is_behind() {
    let (scratch, _fleet) = publisher(1);
    night(&scratch, "a", "").exits(0);
    night(&scratch, "b", "").exits(0);
    let publish = |run: &str, previous: &str| {
        scratch.run(&format!("publish {run} --out new {KEY} --allow-partial --previous {previous}")).exits(2)
    };
    publish("run-a", "a").stderr_has("this very probe");
    publish("run-a", "b").stderr_has("is not older");
    scratch.ok("keygen other");
    scratch.ok("publish run-a --out theirs --key other/signing-key.pem");
    publish("run-b", "theirs").stderr_has("a series has one signer");
    night(&scratch, "cards", "--kind agent-cards --previous a").exits(2).stderr_has("of the kind remote");
    scratch.write("a/frame/summary.json", "{}");
    publish("run-b", "a").stderr_has("does not verify");

    let in_2001 = [("SOURCE_DATE_EPOCH", "1000000000")];
    let late = scratch.run_with_env(&in_2001, &format!("publish run-b --out new {KEY} --allow-partial"));
    late.exits(2).stderr_has("is before the end of the probe");
    assert!(!scratch.path("new").exists());
}

#[test]
fn init_takes_the_publisher_and_run_says_what_is_missing() {
    let (scratch, _fleet) = publisher(1);
    night(&scratch, "a", "").exits(0).stderr_has("no name and no contact");
    let name = r#"The "Tide" Lab \ Zoë"#;
    let output = scratch.command("init own --contact ops@census.example --name").arg(name).output().unwrap();
    Ran::from(output).exits(0).stdout_has("set vantage_point under");
    let config: toml::Table = String::from_utf8(scratch.read("own/census.toml")).unwrap().parse().unwrap();
    assert_eq!(config["publisher"]["name"].as_str(), Some(name));
    assert_eq!(config["publisher"]["contact"].as_str(), Some("ops@census.example"));
    scratch.run("init other --contact Zoë").exits(2).stderr_has("plain ASCII");
    assert!(!scratch.path("other").exists());
}
