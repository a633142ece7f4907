//! A gateway with a quota, from the probe to a verified release.

use std::time::Duration;

use census_lab::Quota;

use crate::harness::{Scratch, assert_fleet_rows};

fn assert_verifies(scratch: &Scratch) {
    scratch.ok("keygen keys");
    scratch.ok("publish run --out release --with-evidence --key keys/signing-key.pem");
    assert_eq!(crate::forgery::steps(&scratch.verify("release")), "ppppppp-");
}

#[test]
fn a_quota_is_waited_out_on_whichever_request_it_ends() {
    // The fleet's four kinds of endpoint take 12 requests together, so a quota of 7 ends on ever another one.
    let (scratch, fleet) = Scratch::with_fleet(&[24, 2], 0);
    fleet.set_quota(0, Some(Quota { requests: 7, closed_for: Duration::from_millis(40) }));
    scratch.ok("probe run --host-interval 2ms");
    assert_fleet_rows(&scratch, "run", &fleet);
    let rows = scratch.outcomes("run");
    assert_eq!(rows.values().filter(|row| row["tools_complete"] == true).count(), 14);
    assert_verifies(&scratch);
    let conditions = &scratch.json("release/record.json")["probe"]["conditions"];
    assert_eq!(conditions["fixed_limits"]["quota_wait_intervals"], 900);
}

#[test]
fn what_a_spent_quota_leaves_is_taken_up_by_the_next_probe_with_its_rulings() {
    let (scratch, fleet) = Scratch::with_fleet(&[8], 0);
    fleet.set_quota(0, Some(Quota { requests: 30, closed_for: Duration::MAX }));
    let command = "probe run --conformance --host-interval 1ms --json";
    let first = scratch.ok(command).json()["probe"].take();
    let left = first["not_attempted"]["host_rate_limited"].as_u64().unwrap();
    assert!((1..8).contains(&left), "{first}");
    assert_eq!(first["states"]["UNREACHABLE"], 0);

    let still_closed = scratch.ok(command).json()["probe"].take();
    assert_eq!(still_closed["states"], first["states"]);
    assert_eq!(still_closed["not_attempted"], first["not_attempted"]);

    fleet.set_quota(0, None);
    scratch.ok(command);
    assert_fleet_rows(&scratch, "run", &fleet);
    assert_verifies(&scratch);
}

#[test]
fn the_other_kinds_give_the_same_rows_with_a_quota_as_without() {
    for kind in ["agent-cards", "parity"] {
        let (scratch, fleet) = Scratch::with_fleet(&[4], 0);
        let probe = |folder: &str| {
            scratch.ok(&format!("frame {folder} --kind {kind} --from urls.txt"));
            scratch.ok(&format!("plan {folder}"));
            let requests_before = fleet.requests().len();
            scratch.ok(&format!("probe {folder}"));
            (scratch.verdicts(folder), fleet.requests().len() - requests_before)
        };
        let (free_rows, free_requests) = probe("free");
        fleet.set_quota(0, Some(Quota { requests: 3, closed_for: Duration::from_millis(20) }));
        let (limited_rows, limited_requests) = probe("limited");
        assert_eq!(limited_rows, free_rows, "{kind}");
        assert!(limited_requests > free_requests, "{kind} never met the quota");
    }
}

#[test]
fn a_merged_folder_knows_which_hosts_answered_its_shards() {
    let (scratch, fleet) = Scratch::with_fleet(&[8], 0);
    fleet.set_quota(0, Some(Quota { requests: 7, closed_for: Duration::MAX }));
    for shard in 1..=2 {
        scratch.copy("run", &format!("shard{shard}"));
        scratch.ok(&format!("probe shard{shard} --shard {shard}/2 --host-interval 1ms"));
    }
    let merged = scratch.ok("merge run shard1 shard2 --json").json()["probe"].take();
    assert!(merged["not_attempted"]["host_rate_limited"].as_u64() > Some(0), "{merged}");
    let still_closed = scratch.ok("probe run --host-interval 1ms --json").json()["probe"].take();
    assert_eq!(still_closed["states"], merged["states"]);

    fleet.set_quota(0, None);
    scratch.ok("probe run");
    assert_fleet_rows(&scratch, "run", &fleet);
    assert_verifies(&scratch);
}
