//! Shards split by operator, and merge into what one machine would have found.

use std::collections::BTreeSet;

use crate::harness::{Ran, Scratch};

#[test]
fn merged_shards_give_the_rows_of_one_machine() {
    let (scratch, _fleet) = Scratch::with_fleet(&[3; 12], 0);
    for (folder, shard) in [("a", "1/3"), ("b", "2/3"), ("c", "0/3"), ("half", "1/2")] {
        scratch.copy("run", folder);
        scratch.ok(&format!("probe {folder} --shard {shard}"));
    }
    let hosts = |run| scratch.outcomes(run).values().map(|row| row["host"].to_string()).collect::<BTreeSet<_>>().len();
    assert_eq!(["a", "b", "c"].map(hosts).iter().sum::<usize>(), 12);
    scratch.copy("b", "b2");
    scratch.copy("run", "other");
    scratch.ok("plan other --seed other");
    scratch.ok("probe other --shard 3/3");

    scratch.run("probe a --shard 2/3").exits(2).stderr_has("holds a probe of shard 1/3");
    scratch.run("merge all a c").exits(2).stderr_has("missing shard 2/3");
    scratch.run("merge all a b b2 c").exits(2).stderr_has("b2 doubles b");
    scratch.run("merge all a b b c").exits(2).stderr_has("b doubles b");
    scratch.run("merge all a b other").exits(2).stderr_has("other is foreign");
    scratch.run("merge all a b half").exits(2).stderr_has("half is foreign");
    assert!(scratch.files("all").is_empty());

    scratch.run("merge all c a b").exits(0).stdout_has("Probe EXHAUSTED: 36 of 36");
    scratch.ok("probe run");
    assert_eq!(scratch.verdicts("all"), scratch.verdicts("run"));
    scratch.run("merge again run").exits(2).stderr_has("is not a shard");
    scratch.ok("merge a a b c");
    assert_eq!(scratch.outcomes("a"), scratch.outcomes("all"));
}

#[test]
fn shards_take_the_plan_from_one_folder_at_once_and_never_change_plans() {
    let (scratch, _fleet) = Scratch::with_fleet(&[2; 6], 0);
    let task =
        |index| scratch.command(&format!("probe parts/{index} --plan-from run --shard {index}/3")).spawn().unwrap();
    for task in [0, 1, 2].map(task) {
        Ran::from(task.wait_with_output().unwrap()).exits(0);
    }
    let first = scratch.outcomes("parts/1");
    scratch.ok("probe parts/1 --plan-from run --shard 1/3");
    assert_eq!(scratch.outcomes("parts/1"), first);
    scratch.run("probe run --plan-from ./run").exits(2).stderr_has("the run folder itself");
    scratch.run("merge run parts/0 parts/1 parts/2").exits(0).stdout_has("Probe EXHAUSTED: 12 of 12");
    scratch.ok("plan run --seed other");
    scratch.run("probe parts/1 --plan-from run --shard 1/3").exits(2).stderr_has("already follows another plan");
}
