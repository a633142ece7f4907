//! A probe can be stopped in any way, and the same command finishes it.

use std::process::Command;

use crate::harness::{Ran, Scratch, assert_fleet_rows, count_rpc, wait_until};

#[test]
fn after_a_kill_and_a_ctrl_c_only_what_was_in_flight_is_repeated() {
    let (scratch, fleet) = Scratch::with_fleet(&[80; 2], 10);
    let journaled = || std::fs::metadata(scratch.path("run/journal/probe.jsonl.gz")).map_or(0, |file| file.len());
    let mut killed = scratch.command("probe run").spawn().unwrap();
    wait_until(|| journaled() > 20_000);
    killed.kill().and_then(|()| killed.wait()).unwrap();

    let interrupted = scratch.command("probe run").spawn().unwrap();
    let asked = fleet.requests().len();
    wait_until(|| fleet.requests().len() > asked + 10);
    assert!(Command::new("kill").args(["-INT", &interrupted.id().to_string()]).status().unwrap().success());
    Ran::from(interrupted.wait_with_output().unwrap()).exits(130).stderr_has("the same command will go on");

    let finished =
        scratch.rows("run/journal/probe.jsonl.gz").iter().filter(|event| event["event"] == "attempt").count();
    let discovered = count_rpc(&fleet, "server/discover");
    scratch.ok("probe run");
    assert_fleet_rows(&scratch, "run", &fleet);
    assert!(finished > 10);
    assert_eq!(count_rpc(&fleet, "server/discover") - discovered, 160 - finished);
    assert_eq!(fleet.requests().iter().filter(|seen| seen.target == "/robots.txt").count(), 2);
}

#[test]
fn a_spent_budget_is_partial_and_the_next_probe_takes_the_rest() {
    let (scratch, fleet) = Scratch::with_fleet(&[40], 0);
    let probe = &scratch.ok("probe run --json --host-interval 50ms --budget 2s").json()["probe"];
    assert_eq!(probe["read_state"], "PARTIAL");
    assert_eq!(probe["attempted"].as_u64().unwrap() + probe["not_attempted"]["budget_spent"].as_u64().unwrap(), 40);
    scratch.run("probe run").exits(0).stdout_has("Probe EXHAUSTED");
    assert_fleet_rows(&scratch, "run", &fleet);
}

#[test]
fn a_probe_that_goes_on_seals_the_same_rows_with_its_grades_without_them_and_with_false_ones() {
    let (scratch, _fleet) = Scratch::with_fleet(&[20], 0);
    scratch.ok("probe run --host-interval 50ms --budget 1s");
    let grades = String::from_utf8(scratch.read("run/journal/probe.jsonl.grades")).unwrap();
    assert!(grades.contains("RESPONDED"));
    for (copy, grades) in [("without", String::new()), ("false", grades.replace("RESPONDED", "NOT_MCP"))] {
        scratch.copy("run", copy);
        scratch.write(&format!("{copy}/journal/probe.jsonl.grades"), grades);
    }
    for run in ["run", "without", "false"] {
        scratch.ok(&format!("probe {run}"));
        assert_eq!(scratch.verdicts(run), scratch.verdicts("run"));
    }
}

#[test]
fn redo_probes_only_that_reason_and_says_so() {
    let (scratch, fleet) = Scratch::with_fleet(&[8], 0);
    scratch.ok("probe run");
    scratch.run("probe run --redo nonsense").exits(2).stderr_has("unauthorized");
    let probe = &scratch.ok("probe run --json --redo unauthorized").json()["probe"];
    assert_eq!((count_rpc(&fleet, "server/discover"), &probe["conditions"]["redone"][0]), (10, &"unauthorized".into()));
}
