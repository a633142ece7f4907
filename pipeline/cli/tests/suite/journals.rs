//! A sealed probe is never replaced by less, and is not signed while its journal has more.

use std::fs;

use crate::{
    forgery::{ATTEMPTS, KEY},
    harness::{Scratch, assert_fleet_rows, count_rpc, unpack},
};

const JOURNAL: &str = "journal/probe.jsonl.gz";

/// Leaves `run` as a kill just before its seal would: with the journal of `more`, and its earlier seal.
fn go_on_without_sealing(scratch: &Scratch, run: &str, more: &str) {
    scratch.copy(run, "ahead");
    scratch.ok(&format!("probe ahead {more}"));
    scratch.write(&format!("{run}/{JOURNAL}"), scratch.read(&format!("ahead/{JOURNAL}")));
}

#[test]
fn a_journal_that_is_lost_cut_or_damaged_is_made_anew_and_nobody_is_asked_again() {
    let (scratch, fleet) = Scratch::with_fleet(&[4, 4], 0);
    scratch.ok("probe run");
    let asked = fleet.requests().len();
    let whole = scratch.read(&format!("run/{JOURNAL}"));
    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 0xff;
    let cut = whole[..whole.len() / 3].to_vec();
    for damaged in [None, Some(Vec::new()), Some(cut), Some(flipped), Some(unpack(&whole))] {
        scratch.copy("run", "hurt");
        match &damaged {
            Some(bytes) => scratch.write(&format!("hurt/{JOURNAL}"), bytes),
            None => fs::remove_dir_all(scratch.path("hurt/journal")).unwrap(),
        }
        scratch.ok("probe hurt").stderr_has("made anew from the sealed evidence");
        assert!(scratch.files("hurt/probe") == scratch.files("run/probe"));
        assert!(scratch.files("hurt/evidence") == scratch.files("run/evidence"));
        assert_eq!(fs::read(scratch.path(&format!("hurt/superseded/probe-1/{JOURNAL}"))).ok(), damaged);
    }
    assert_eq!(fleet.requests().len(), asked);

    scratch.ok("probe hurt --redo unauthorized");
    assert_eq!(count_rpc(&fleet, "server/discover"), 10);
    scratch.ok("keygen keys");
    scratch.ok(&format!("publish hurt --out release --with-evidence {KEY}"));
}

#[test]
fn a_damaged_seal_is_mended_from_a_whole_journal_and_otherwise_left_alone() {
    let (scratch, fleet) = Scratch::with_fleet(&[4], 0);
    scratch.ok("probe run");
    for name in [ATTEMPTS, "probe/summary.json"] {
        scratch.copy("run", "hurt");
        scratch.write(&format!("hurt/{name}"), "damaged");
        scratch.copy("hurt", "worse");
        scratch.ok("probe hurt");
        assert!(scratch.files("hurt/evidence") == scratch.files("run/evidence"));

        fs::remove_dir_all(scratch.path("worse/journal")).unwrap();
        scratch.run("probe worse").exits(2).stderr_has("the journal does not hold all that it had");
        assert_fleet_rows(&scratch, "worse", &fleet);
    }
    assert_eq!(count_rpc(&fleet, "server/discover"), 4);
}

#[test]
fn the_seal_of_an_earlier_plan_is_kept_although_its_journal_is_lost() {
    let (scratch, _fleet) = Scratch::with_fleet(&[4], 0);
    scratch.ok("probe run");
    let sealed = scratch.files("run/probe");
    fs::remove_dir_all(scratch.path("run/journal")).unwrap();
    scratch.ok("plan run --sample 1 --seed other");
    scratch.ok("probe run");
    assert!(scratch.files("run/superseded/probe-1/probe") == sealed);
}

#[test]
fn a_journal_that_is_ahead_is_not_signed_until_the_probe_is_finished() {
    let (scratch, _fleet) = Scratch::with_fleet(&[4], 0);
    scratch.ok("probe run");
    scratch.ok("keygen keys");
    go_on_without_sealing(&scratch, "run", "--redo unauthorized");
    let publish = format!("publish run --out release --allow-partial --publish-private {KEY}");
    scratch.run(&publish).exits(2).stderr_has("the journal is ahead of the sealed probe");
    assert!(!scratch.path("release").exists());

    scratch.ok(&format!("run run --out release {KEY}"));
    assert_eq!(scratch.outcomes("release"), scratch.outcomes("ahead"));
    fs::remove_dir_all(scratch.path("run/journal")).unwrap();
    scratch.ok(&format!("publish run --out without-journal {KEY}"));
}

#[test]
fn a_merge_takes_all_that_the_shards_sealed_and_replaces_nothing_by_less() {
    let (scratch, fleet) = Scratch::with_fleet(&[2; 12], 0);
    for index in 1..=3 {
        scratch.ok(&format!("probe part-{index} --plan-from run --shard {index}/3"));
    }
    let merge = "merge run part-1 part-2 part-3";
    let first = scratch.read(&format!("part-1/{JOURNAL}"));
    scratch.write("opt-outs.txt", "nobody.example");
    go_on_without_sealing(&scratch, "part-1", "--shard 1/3 --exclusions opt-outs.txt");
    scratch.run(merge).exits(2).stderr_has("part-1 is unfinished");

    let torn = [&first[..], &first[..15]].concat();
    scratch.write(&format!("part-1/{JOURNAL}"), torn);
    fs::remove_dir_all(scratch.path("part-2/journal")).unwrap();
    scratch.write(&format!("part-3/{JOURNAL}"), &scratch.read(&format!("part-3/{JOURNAL}"))[..200]);
    scratch.ok(merge);
    assert_fleet_rows(&scratch, "run", &fleet);
    scratch.ok(merge);
    assert!(!scratch.path("run/superseded").exists());

    scratch.ok("probe run --redo unauthorized");
    let redone = scratch.files("run");
    scratch.run(merge).exits(2).stderr_has("more than the shards have");
    assert!(scratch.files("run") == redone);
}
