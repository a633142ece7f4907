//! Stages refuse what they cannot use, and lose nothing when they do.

use crate::harness::{Scratch, assert_fleet_rows};

#[test]
fn stages_refuse_to_run_out_of_order_or_on_stale_inputs() {
    let (scratch, fleet) = Scratch::with_fleet(&[4], 0);
    scratch.run("plan new").exits(2).stderr_has("run `mcp-census frame new` first");
    scratch.ok("frame new --from urls.txt");
    scratch.run("probe new").exits(2).stderr_has("run `mcp-census plan new` first");

    scratch.ok("probe run");
    let probed = scratch.files("run");
    scratch.ok("frame run --from urls.txt");
    scratch.ok("plan run");
    scratch.ok("probe run");
    assert!(scratch.files("run") == probed, "the same inputs change no byte");

    scratch.write("fewer.txt", &fleet.urls()[0]);
    scratch.ok("frame run --from fewer.txt");
    scratch.run("probe run").exits(2).stderr_has("the plan in run is stale");
    scratch.ok("plan run");
    scratch.run("probe run").exits(0).stderr_has("superseded/");
    assert_eq!(scratch.outcomes("run").len(), 1);
    assert_fleet_rows(&scratch, "run/superseded/probe-1", &fleet);

    scratch.write("run/plan/plan.jsonl.gz", "altered");
    scratch.run("probe run").exits(2).stderr_has("plan.jsonl.gz: it has changed since it was written");
    scratch.ok("plan run");
    scratch.ok("probe run");
}

#[test]
fn a_failed_frame_leaves_the_last_one_whole() {
    let (scratch, _fleet) = Scratch::with_fleet(&[1], 0);
    let before = scratch.files("run");
    scratch.write("prose.txt", "Dear reader,\n");
    scratch.write("large.txt", (0..5000).map(|n| format!("https://h{n}.example/mcp\n")).collect::<String>());
    scratch.run("frame run --from prose.txt").exits(2).stderr_has("prose.txt: nothing in it can be probed; line 1");
    scratch.run("frame run --from absent.txt").exits(2).stderr_has("absent.txt: No such file");
    scratch
        .run_after("trap '' XFSZ; ulimit -f 16", "frame run --from large.txt")
        .exits(2)
        .stderr_has("free some space");
    assert!(scratch.files("run") == before);
}

#[test]
fn a_plan_says_what_it_left_out_and_how_long_the_probe_must_take() {
    let scratch = Scratch::new();
    let gateway = (0..30).map(|n| format!("https://gateway.example/{n}\n"));
    scratch.write("urls.txt", gateway.collect::<String>() + "https://{tenant}.example/mcp\n");
    scratch.ok("frame run --from urls.txt");
    scratch.run("plan run").exits(0).stdout_has("about 1m to 2m 30s: gateway.example has 30 endpoints");
    let plan = scratch.ok("plan run --top 10% --seed 7 --json").json();
    assert_eq!(plan["plan"]["excluded"], serde_json::json!({"beyond_top": 27, "url_template": 1}));
    assert_eq!(scratch.rows("run/plan/plan.jsonl.gz").len(), 3);
}

#[test]
fn a_closed_pipe_is_no_error() {
    let (scratch, _fleet) = Scratch::with_fleet(&[1], 0);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert!(scratch.command("plan run").stdout(writer).output().unwrap().status.success());
}
