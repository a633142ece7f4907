//! Walking a registry that misbehaves.

use census_lab::{PageFault, Registry};
use serde_json::{Value, json};

use crate::harness::{Scratch, serve};

fn registry(servers: usize) -> (Scratch, Registry, String) {
    let rows = (0..servers).map(|n| {
        let remotes = [json!({"type": "streamable-http", "url": format!("https://s{n}.example/mcp?key=secret-{n}")})];
        json!({"server": {"name": format!("example.s{n}/mcp"), "version": "1.0.0+build", "remotes": remotes},
               "_meta": {"io.modelcontextprotocol.registry/official": {"status": "active", "isLatest": true}}})
    });
    let registry = serve(Registry::start(rows.collect()));
    let command =
        format!("frame run --json --allow-net 127.0.0.1 --page-interval 1ms --registry-url {}", registry.url());
    (Scratch::new(), registry, command)
}

fn state(frame: &Value) -> Value {
    let source = &frame["frame"]["sources"][0];
    json!([
        source["read_state"],
        source["pages"],
        source["servers"],
        source["total"],
        frame["frame"]["total_endpoints"]
    ])
}

#[test]
fn an_empty_last_page_is_a_clean_end_and_queries_are_masked() {
    let (scratch, _registry, frame) = registry(200);
    assert_eq!(state(&scratch.ok(&frame).json()), json!(["EXHAUSTED", 3, 200, 200, 200]));
    assert_eq!(scratch.holding("run", "secret-"), [""; 0]);
    assert_eq!(scratch.holding("run/evidence", "example.s199/mcp").len(), 1);
}

#[test]
fn no_fault_reads_as_the_end_and_the_walk_goes_on_from_it() {
    use PageFault::*;
    for fault in [Status500, RateLimited, HtmlWith200, ErrorObjectWith200, CutBody, RepeatedCursor, EmptyPageWithCursor]
    {
        let (scratch, registry, frame) = registry(250);
        registry.fail(2, 11, fault);
        assert_eq!(
            state(&scratch.run(&frame).exits(0).stderr_has("gave up on page 2").json()),
            json!(["PARTIAL", 1, 100, null, null])
        );
        let asked = registry.requests().len();
        assert_eq!(
            state(&scratch.run(&frame).exits(0).stderr_has("after page 1").json()),
            json!(["EXHAUSTED", 3, 250, 250, 250])
        );
        assert!(registry.requests()[asked..].iter().all(|seen| seen.target.contains("cursor=")));
    }
}

#[test]
fn a_killed_walk_goes_on_from_its_last_page() {
    let (scratch, registry, frame) = registry(250);
    registry.fail(3, 1, PageFault::Silence);
    let mut walking = scratch.command(&frame).spawn().unwrap();
    crate::harness::wait_until(|| registry.requests().len() == 3);
    scratch.run(&frame).exits(2).stderr_has("in use by another mcp-census process");
    walking.kill().and_then(|()| walking.wait()).unwrap();
    assert_eq!(state(&scratch.ok(&frame).json()), json!(["EXHAUSTED", 3, 250, 250, 250]));
    assert_eq!(registry.requests().len(), 4);
}

#[test]
fn a_registry_that_gives_nothing_is_an_error_and_the_guard_covers_it() {
    let (scratch, registry, frame) = registry(1);
    scratch.run(&frame.replace("--allow-net 127.0.0.1", "")).exits(2).stderr_has("--allow-net");
    assert!(registry.requests().is_empty());
    registry.fail(1, 9, PageFault::ErrorObjectWith200);
    scratch.run(&frame).exits(2).stderr_has("page 1: the body has no list of servers");
    assert!(!scratch.path("run/frame").exists());
}
