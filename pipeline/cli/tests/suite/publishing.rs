//! From a run to a release that a stranger can check.

use crate::{
    forgery::{ATTEMPTS, KEY, RESULTS, published, steps},
    harness::Scratch,
};

#[test]
fn the_demo_tells_what_became_of_each_server_and_catches_a_forged_row() {
    let scratch = Scratch::new();
    let demo = scratch.run_with_env(&[("PATH", &std::env::var("PATH").unwrap())], "demo").exits(0);
    assert!(demo.out.lines().count() <= 60, "{}", demo.out);
    let demo = demo
        .stdout_has("test.ferries/mcp: Stopped working")
        .stdout_has("test.tides/mcp: Moved")
        .stdout_has("test.invoices/mcp: Broke its callers")
        .stdout_has("read ~/.ssh/id_rsa")
        .stdout_has("was corrected on")
        .stdout_has("FAILED: ");
    if crate::packages::can_sandbox(&["npm"], "the demo's packages") {
        assert_eq!(scratch.json("census-demo/other-kinds/packages/record.json")["probe"]["states"]["RUNS"], 2);
    }
    let record = scratch.json("census-demo/release/record.json");
    assert_eq!(record["lab_data"], true);
    crate::generated::assert_fits_the_schemas(&scratch, "census-demo/release");
    let trend = scratch.json("census-demo/trend/trend.json");
    assert_eq!(trend["releases"][4]["id"], record["id"]);
    assert_eq!(trend["periods"][0]["seconds"].as_u64().unwrap() / 86_400, 7);
    scratch.run("verify census-demo/forged --did census-demo/did.json").exits(1);

    let suggested: Vec<_> = demo.out.lines().filter_map(|line| line.strip_prefix("  mcp-census ")).collect();
    scratch.run(suggested[1]).exits(1).stdout_has("ferries   FAILING").stdout_has("id_rsa");
    scratch.ok(suggested[2]).stdout_has("server/discover\n    < 404").stdout_has("Cite as: The mcp-census lab");
    scratch.run("show census-demo/release ferries.test/other").exits(2).stderr_has("on that host it has");
    scratch.run("demo census-demo").exits(2).stderr_has("is not empty");
}

#[test]
fn the_same_run_gives_the_same_bytes_and_nothing_is_overwritten() {
    let (scratch, _fleet) = published();
    for (out, zone) in [("a", "UTC"), ("b", "Asia/Tokyo")] {
        let mut command = scratch.command(&format!("publish run --out {out} {KEY}"));
        assert!(command.env("SOURCE_DATE_EPOCH", "1800000000").env("TZ", zone).output().unwrap().status.success());
    }
    assert!(scratch.files("a") == scratch.files("b"));
    assert_eq!(scratch.json("a/record.signed.json")["payload"]["signed_at"], "2027-01-15T08:00:00Z");
    scratch.run(&format!("publish run --out a {KEY}")).exits(2).stderr_has("holds a release");
    scratch
        .run_after("trap '' XFSZ; ulimit -f 8", &format!("publish run --out full {KEY}"))
        .exits(2)
        .stderr_has("free some space");
    assert!(scratch.files("a") == scratch.files("b") && !scratch.path("full").exists());
    assert!(!scratch.files(".").keys().any(|path| path.contains(".mcp-census-")));
}

#[test]
fn withheld_evidence_leaks_no_server_text_and_can_be_disclosed_later() {
    let (scratch, _fleet) = published();
    scratch.ok(&format!("publish run --out bare {KEY}"));
    assert_eq!((scratch.holding("release", "inputSchema").len(), scratch.holding("bare", "inputSchema").len()), (1, 0));
    assert_eq!(steps(&scratch.verify("bare").exits(0).stdout_has("withheld")), "ppppp-p-");
    scratch.verify("bare --strict").exits(1).stdout_has("withheld");
    for disclosed in ["run", "run/evidence"] {
        assert_eq!(steps(&scratch.verify(&format!("bare --evidence {disclosed}"))), "ppppppp-");
    }
    scratch.edit_rows(&format!("run/{ATTEMPTS}"), |events| drop(events.pop()));
    assert_eq!(steps(&scratch.verify("bare --evidence run").exits(1).stdout_has(ATTEMPTS)), "ppF---p-");
}

#[test]
fn a_failed_replay_names_the_first_rows_that_differ() {
    let (scratch, fleet) = published();
    let text = String::from_utf8(crate::harness::unpack(&scratch.read(&format!("release/{ATTEMPTS}")))).unwrap();
    scratch.write(
        &format!("release/{ATTEMPTS}"),
        crate::forgery::pack(text.replace(r#""status":401"#, r#""status":403"#).as_bytes()),
    );
    scratch.forge("release", |_| {});
    let refused = fleet.urls().into_iter().find(|url| url.contains("/auth/")).unwrap();
    scratch
        .run("verify release")
        .exits(1)
        .stdout_has(&format!("{refused}: http_status is 403, not 401"))
        .stdout_has(RESULTS);
}

#[test]
fn replay_refuses_an_attempt_that_nothing_called_for() {
    let (scratch, _fleet) = published();
    for (cause, complaint) in [
        ("planned", "claims the cause planned"),
        ("second_try", "claims the cause second_try"),
        ("redo", "claims the cause redo"),
    ] {
        scratch.copy("release", "x");
        scratch.edit_rows(&format!("x/{ATTEMPTS}"), |events| {
            let mut again = events.last().unwrap().clone();
            again["cause"] = cause.into();
            events.push(again);
        });
        scratch.forge("x", |_| {});
        assert_eq!(steps(&scratch.verify("x").exits(1).stdout_has(complaint)), "pppppFp-");
        scratch
            .run(&format!("correct x --scope regrade --wrong No. --right Yes. {KEY}"))
            .exits(2)
            .stderr_has(complaint);
    }
}

#[test]
fn an_unknown_method_fails_and_names_the_tool_to_install() {
    let (scratch, _fleet) = published();
    scratch.forge("release", |record| (record["method_version"], record["tool_version"]) = (99.into(), "7.0.0".into()));
    assert_eq!(steps(&scratch.verify("release").exits(1).stdout_has("Install mcp-census 7.0.0")), "ppp--Fp-");
}

#[test]
fn run_goes_on_where_it_stopped_and_signs_a_part_only_when_told_to() {
    let (scratch, fleet) = Scratch::with_fleet(&[30], 0);
    scratch.run("run whole --from urls.txt --out release").exits(2).stderr_has("there is no signing key");
    scratch.ok("init keys");
    let slowly = format!("run whole --from urls.txt --host-interval 50ms --budget 1500ms {KEY}");
    scratch.run(&format!("{slowly} --out release")).exits(2).stderr_has("--allow-partial");
    scratch.run(&format!("{slowly} --out part --allow-partial")).exits(0).stdout_has("Probe PARTIAL");
    scratch.run(&format!("run whole --out release --with-evidence {KEY}")).exits(0).stdout_has("Probe EXHAUSTED");
    assert!(crate::harness::count_rpc(&fleet, "server/discover") <= 32);

    assert_eq!(steps(&scratch.verify("release")), "ppppppp-");
}

#[test]
fn a_stale_probe_and_a_lone_shard_are_not_signed() {
    let (scratch, _fleet) = published();
    scratch.ok("plan run --top 5");
    scratch.run(&format!("publish run --out other {KEY}")).exits(2).stderr_has("the probe in run is stale");
    scratch.ok("probe run --shard 1/1");
    scratch.run(&format!("publish run --out other {KEY}")).exits(2).stderr_has("merge");
    scratch.ok("merge whole run");
    scratch.ok(&format!("publish whole --out other {KEY}"));
}

#[test]
fn a_publishers_words_stay_text_in_the_card_and_on_the_terminal() {
    let (scratch, fleet) = published();
    scratch.configure(fleet.dns_server(), "[publisher]\nname = \"<script>[x](javascript:a)\\n---\\u001b[2J\"\n");
    scratch.ok(&format!("publish run --out odd {KEY}"));
    let card = String::from_utf8(scratch.read("odd/README.md")).unwrap();
    assert!(!card.contains("<script") && !card.contains("[x](") && card.matches("\n---").count() == 1);
    assert!(!scratch.run("show odd").exits(0).stdout_has(r"\u{1b}[2J").out.contains('\u{1b}'));
}

#[test]
fn a_sample_is_the_lowest_hashes_and_its_intervals_are_counted_again() {
    let (scratch, fleet) = Scratch::with_fleet(&[1; 40], 0);
    scratch.ok("keygen keys");
    scratch.run("plan run --sample 10").exits(2).stderr_has("needs --seed");
    scratch.ok(&format!("run run --sample 10 --seed s --with-evidence --out release {KEY}"));
    let mut lowest = fleet.urls();
    lowest.sort_by_key(|url| census_model::Digest::of(format!("s\n{url}")));
    assert!(
        scratch
            .rows("release/plan/plan.jsonl.gz")
            .iter()
            .map(|row| row["endpoint"].as_str().unwrap())
            .eq(&lowest[..10])
    );
    scratch.run("show release").exits(0).stdout_has("95% intervals for the 40 candidates");
    crate::generated::assert_fits_the_schemas(&scratch, "release");
    scratch.forge("release", |record| record["estimates"]["states"]["RESPONDED"]["low_per_million"] = 999_999.into());
    scratch.verify("release").exits(1).stdout_has("/estimates/states/RESPONDED/low_per_million");
}
