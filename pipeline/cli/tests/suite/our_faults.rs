//! A fault on our side never becomes a row about a server.

use census_lab::Network;

use crate::harness::{Ran, Scratch, assert_fleet_rows, count_rpc, wait_until};

const PROBE: &str = "probe run --connect-timeout 1s --read-timeout 1s --concurrency 6";

fn assert_no_server_is_blamed(scratch: &Scratch) {
    for row in scratch.outcomes("run").values() {
        let is_blamed = ["UNREACHABLE", "TIMEOUT"].iter().any(|state| row["state"] == *state);
        assert!(!is_blamed && (row["state"] != "RESPONDED" || row["tools_complete"] == true), "{row}");
    }
}

#[test]
fn a_census_cut_midway_stops_and_then_finishes_as_if_undisturbed() {
    for outage in [Network::Silent, Network::Resetting, Network::ResolverFailing] {
        let (scratch, fleet) = Scratch::with_fleet(&[3; 40], 5);
        scratch.copy("run", "undisturbed");
        let probing = scratch.command(PROBE).spawn().unwrap();
        wait_until(|| count_rpc(&fleet, "tools/list") > 10);
        fleet.set_network(outage);
        Ran::from(probing.wait_with_output().unwrap()).exits(2).stderr_has("network");
        assert_no_server_is_blamed(&scratch);

        fleet.set_network(Network::Up);
        scratch.ok("probe run");
        scratch.ok("probe undisturbed");
        assert_eq!(scratch.verdicts("run"), scratch.verdicts("undisturbed"));
    }
}

#[test]
fn a_probe_pauses_through_an_outage_that_ends_in_time() {
    let (scratch, fleet) = Scratch::with_fleet(&[3; 40], 5);
    let notes = std::fs::File::create(scratch.path("notes")).unwrap();
    let mut probing = scratch.command(&format!("{PROBE} --outage-wait 1m")).stderr(notes).spawn().unwrap();
    wait_until(|| count_rpc(&fleet, "tools/list") > 10);
    fleet.set_network(Network::Resetting);
    wait_until(|| String::from_utf8_lossy(&scratch.read("notes")).contains("pausing"));
    fleet.set_network(Network::Up);
    assert!(probing.wait().unwrap().success());
    assert_fleet_rows(&scratch, "run", &fleet);
}

#[test]
fn with_no_resolver_from_the_start_nothing_is_unreachable() {
    let (scratch, fleet) = Scratch::with_fleet(&[1, 1], 0);
    fleet.set_network(Network::Silent);
    scratch.run(PROBE).exits(2).stderr_has("network or DNS resolver is down");
    assert!(scratch.outcomes("run").values().all(|row| row["reason"] == "prober_fault"));
}

#[test]
fn few_file_descriptors_slow_the_probe_and_change_no_row() {
    let (scratch, fleet) = Scratch::with_fleet(&[1; 100], 5);
    scratch.run_after("ulimit -n 48", "probe run").exits(0).stderr_has("48 open files");
    assert_fleet_rows(&scratch, "run", &fleet);
}

#[test]
fn a_full_disk_stops_the_probe_and_loses_nothing() {
    let (scratch, fleet) = Scratch::with_fleet(&[2; 40], 0);
    scratch.run_after("trap '' XFSZ; ulimit -f 40", "probe run").exits(2).stderr_has("free some space");
    scratch.ok("probe run");
    assert_fleet_rows(&scratch, "run", &fleet);
}
