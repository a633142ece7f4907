//! An earlier cohort is probed again beside a fresh draw, and no figure merges the two.

use census_lab::Fleet;
use serde_json::{Value, json};

use crate::{
    forgery::{KEY, RESULTS, steps},
    generated::assert_fits_the_schemas,
    harness::{Scratch, count_rpc},
};

const PLAN: &str = "plan/plan.jsonl.gz";

/// `earlier` is a release of a fleet's first 8 endpoints. The frame of `run` has all but the first 2 of its 16.
fn after_a_release() -> (Scratch, Fleet) {
    let (scratch, fleet) = Scratch::with_fleet(&[1, 7, 8], 0);
    scratch.configure(fleet.dns_server(), "[publisher]\nlab_data = true\nown_domains = ['h0.test', 'h2.test']\n");
    scratch.write("old.txt", fleet.urls()[..8].join("\n"));
    scratch.write("new.txt", fleet.urls()[2..].join("\n"));
    scratch.ok("keygen keys");
    scratch.ok(&format!("run old --from old.txt --out earlier --with-evidence {KEY}"));
    scratch.ok("frame run --from new.txt");
    (scratch, fleet)
}

fn publish(scratch: &Scratch, run: &str, release: &str, more: &str) -> Value {
    scratch.ok(&format!("run {run} --from new.txt --sample 7 --seed s --out {release} --with-evidence {KEY} {more}"));
    scratch.json(&format!("{release}/record.json"))
}

#[test]
fn each_cohort_has_the_figures_that_it_would_have_alone() {
    let (scratch, fleet) = after_a_release();
    let alone = publish(&scratch, "alone", "plain", "");
    let asked = count_rpc(&fleet, "server/discover");
    let beside = publish(&scratch, "run", "release", "--control earlier");
    let earlier = scratch.json("earlier/record.json");
    let plan = scratch.rows(&format!("release/{PLAN}"));
    assert_eq!(count_rpc(&fleet, "server/discover") - asked, plan.len(), "one in both is probed once");
    for (field, word) in
        [("cohort", "both"), ("cohort", "current"), ("ranked_by", "earlier_plan"), ("ranked_by", "earlier_frame")]
    {
        assert!(plan.iter().any(|row| row[field] == word), "{word}");
    }
    let measured = ["/probe/planned", "/probe/states", "/probe/reasons", "/tools/tools", "/protocol", "/anomalies"];
    let of_draw = ["/estimates", "/own_entries", "/plan/planned", "/plan/candidates", "/plan/hosts", "/plan/mix"];
    for figure in measured.iter().chain(&of_draw) {
        assert_eq!(beside.pointer(figure).unwrap(), alone.pointer(figure).unwrap(), "{figure}");
    }
    for figure in measured {
        assert_eq!(beside["control"].pointer(figure), earlier.pointer(figure), "{figure}");
    }
    let pinned = census_model::Digest::of(scratch.read("earlier/record.json"));
    assert_eq!(beside["plan"]["rule"]["control"]["record_sha256"], json!(pinned));
    assert_eq!(steps(&scratch.verify("release")), "ppppppp-");
    assert_fits_the_schemas(&scratch, "release");

    scratch
        .run("show release")
        .exits(0)
        .stdout_has("Probe EXHAUSTED: 7 of 7")
        .stdout_has("Control cohort, probe EXHAUSTED: 8 of 8");
    scratch
        .run(&format!("show release {}", fleet.urls()[0]))
        .exits(0)
        .stdout_has("control: planned by an earlier release");
    assert!(String::from_utf8(scratch.read("release/README.md")).unwrap().contains("| planned | 7 | 8 |"));

    let next = scratch.ok("plan alone --control release --json").json();
    assert_eq!(next["plan"]["rule"]["control"]["endpoints"], 7, "a control's own control is not carried on");
}

#[test]
fn verify_catches_a_row_in_the_wrong_cohort() {
    let (scratch, _fleet) = after_a_release();
    publish(&scratch, "run", "release", "--control earlier");
    let forged = |files: &[&str], (field, from, to): (&str, &str, &str)| {
        scratch.copy("release", "forged");
        for file in files {
            scratch.edit_rows(&format!("forged/{file}"), |rows| {
                rows.iter_mut().find(|row| row[field] == from).unwrap()[field] = json!(to);
            });
        }
        scratch.forge("forged", |_| {});
        scratch.verify("forged")
    };
    forged(&[RESULTS], ("cohort", "both", "current")).exits(1).stdout_has("does not hold the plan's rank");
    forged(&[PLAN, RESULTS], ("cohort", "both", "current")).exits(1).stdout_has("not the one that the rule names");
    forged(&[PLAN, RESULTS], ("cohort", "control", "both")).exits(1).stdout_has("but the rule gives");
    forged(&[PLAN, RESULTS], ("ranked_by", "earlier_frame", "earlier_plan")).exits(1).stdout_has("but the rule gives");
    forged(&[PLAN, RESULTS], ("operator", "h0.test", "other.test")).exits(1).stdout_has("but the rule gives");

    scratch.copy("release", "forged");
    scratch.forge("forged", |record| record["control"]["probe"]["states"]["RESPONDED"] = json!(8));
    scratch.verify("forged").exits(1).stdout_has("/control/probe/states/RESPONDED is 8");
}

#[test]
fn a_regrade_derives_both_cohorts_again() {
    let (scratch, _fleet) = after_a_release();
    let true_record = publish(&scratch, "run", "release", "--control earlier");
    scratch.forge("release", |record| record["control"]["tools"]["complete_lists"] = json!(99));
    scratch.ok(&format!("correct release --scope regrade --wrong A~miscount. --right Counted~again. {KEY}"));
    assert_eq!(steps(&scratch.verify("release")), "ppppppp-");
    let corrected = scratch.json("release/record.v1.0.1.json");
    for part in ["control", "probe", "own_entries", "estimates"] {
        assert_eq!(corrected[part], true_record[part]);
    }
}

#[test]
fn a_control_that_was_not_attempted_shows_apart() {
    let (scratch, _fleet) = after_a_release();
    scratch.write("opted-out.txt", "h0.test");
    let record = publish(&scratch, "run", "release", "--control earlier --exclusions opted-out.txt");
    assert_eq!(record["probe"]["read_state"], "EXHAUSTED");
    assert_eq!(record["control"]["probe"]["not_attempted"], json!({"opted_out": 1}));
    assert!(scratch.holding("release", "data/not_attempted.parquet").contains(&"README.md".to_owned()));
}

#[test]
fn a_run_is_cut_short_if_only_its_control_is() {
    let (scratch, fleet) = after_a_release();
    scratch.write("one.txt", &fleet.urls()[8]);
    let slowly = "--host-interval 300ms --budget 3s";
    let command = format!("run run --from one.txt --control earlier --out release {slowly} {KEY}");
    scratch.run(&command).exits(2).stderr_has("the probe was cut short");
    assert_eq!(scratch.json("run/probe/summary.json")["probe"]["read_state"], "EXHAUSTED");
}

#[test]
fn only_a_release_that_stands_can_be_a_control() {
    let (scratch, _fleet) = after_a_release();
    scratch.run("plan run --control old").exits(2).stderr_has("it has no record.json");
    scratch.copy("earlier", "altered");
    scratch.edit_rows(&format!("altered/{PLAN}"), |rows| drop(rows.pop()));
    scratch.run("plan run --control altered").exits(2).stderr_has("cannot be a control: it does not verify");

    scratch.write("settings/census.toml", "[plan]\ncontrol = '../earlier'");
    scratch.run("--config settings/census.toml plan run").exits(0).stdout_has("Control: 8 endpoints");
    scratch.ok(&format!("correct earlier --scope withdrawn --wrong Bad~vantage. --right Nothing. {KEY}"));
    scratch.run("plan run --control earlier").exits(2).stderr_has("it is withdrawn");
}
