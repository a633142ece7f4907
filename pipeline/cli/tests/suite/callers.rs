//! The report on an access log.

use std::fs::File;

use census_lab::Logged;
use serde_json::json;

use crate::harness::{Scratch, serve};

pub const LOG: &str = "time,address,user_agent,method,path,status,accept,rpc_method,own
2026-09-25T07:00:00Z,192.0.2.1,probe/1 (at 192.0.2.1; https://p.example/?k=hush),POST,/mcp?key=hush,200,,initialize,
2026-09-25T07:00:01Z,192.0.2.2:4000,node\u{1b}[2J,GET,https://u:hush@a.example/mcp?key=hush,405,text/event-stream,,0
2026-09-25T07:00:02Z,192.0.2.2,node\u{1b}[2J,GET,/mcp/.well-known/oauth-protected-resource?hush,404,,,
2026-09-25T07:00:03Z,192.0.2.9,/mcp?key=hush
2026-09-25T07:00:04Z,198.51.100.7,curl,GET,/robots.txt,200,,,
2026-09-25T07:00:05Z,192.0.2.3,Our-Check/1,GET,/robots.txt,200,,,
2026-09-25T07:00:06Z,192.0.2.4,curl,GET,/robots.txt,200,,,1
";

#[test]
fn no_address_query_or_escape_reaches_the_output() {
    let scratch = Scratch::new();
    scratch.write("log", LOG);
    let command = "callers log --own-address 198.51.100.0/24 --own-agent our-check";
    let text = scratch
        .ok(command)
        .stdout_has("1 unreadable line, the first being line 5")
        .stdout_has("3 requests of your own");
    let as_json = scratch.ok(&format!("{command} --json"));
    for out in [&text.out, &as_json.out] {
        assert!(!out.contains("192.0.2") && !out.contains("hush") && !out.contains('\u{1b}'), "{out}");
    }
    let report = as_json.json();
    assert_eq!((&report["schema"], &report["addresses"]), (&json!("mcp-census.callers/1"), &json!(2)));
    assert_eq!(report["probes"], json!({"clients": 1, "requests": 1, "handshakes": 1}));
    assert_eq!((&report["refused_streams"][0]["path"], &report["stream_opens"]), (&json!("/mcp"), &json!(1)));
    assert_eq!(
        (&report["documents"][0]["spelling"], &report["documents"][0]["missing"]),
        (&json!("appended"), &json!(1))
    );
}

#[test]
fn hashes_can_be_compared_only_under_one_key() {
    let scratch = Scratch::new();
    scratch.write("log", LOG);
    let run = |key: &str| scratch.run_with_env(&[("MCP_CENSUS_CALLERS_KEY", key)], "callers log --json");
    let hashes = |key| run(key).json()["clients"][0]["address_hashes"].clone();
    assert_eq!(hashes("a key of some length"), hashes("a key of some length"));
    assert_ne!(hashes("a key of some length"), hashes("another key, as long"));
    assert_ne!(hashes(""), hashes(""));
    run("short").exits(2).stderr_has("16 characters");
}

#[test]
fn what_a_log_cannot_show_is_not_taken_for_nothing() {
    let scratch = Scratch::new();
    scratch.write("thin", "path,status\n/mcp,200\n");
    scratch.ok("callers thin").stdout_has("unknown: the log has no rpc_method");
    scratch.run("callers thin --own-address 192.0.2.1").exits(2).stderr_has("--column address=NAME");
    scratch.write("other", "a,b\n1,2\n");
    scratch.run("callers other").exits(2).stderr_has("--column");
    scratch.ok("callers other thin").stdout_has("other: 2 unreadable lines");
}

#[test]
fn the_log_of_a_probe_shows_what_it_sent() {
    let scratch = Scratch::new();
    let server = serve(Logged::start(File::create(scratch.path("log")).unwrap()));
    scratch.write("urls.txt", server.urls()[..2].join("\n"));
    scratch.ok("frame run --from urls.txt");
    scratch.ok("plan run");
    scratch.ok("probe run --allow-net 127.0.0.1 --host-interval 2ms");
    let report = scratch.ok("callers log --json").json();
    let methods = json!({
        "GET": 1, "server/discover": 2, "initialize": 1, "notifications/initialized": 1, "tools/list": 2, "DELETE": 1
    });
    assert_eq!(report["clients"][0]["methods"], methods);
    assert_eq!(report["handshakes"], json!({"modern": {"fell_back": 1, "listed": 1}, "legacy": {"listed": 1}}));
    assert_eq!(report["probes"], json!({"clients": 1, "requests": 8, "handshakes": 2}));
}
