//! What each command prints, word for word, from fixed inputs. The expected text is in `snapshots/`.
//!
//! After a change that is meant, `INSTA_UPDATE=always cargo test` writes them anew; read the diff before committing.

use std::fs;

use census_lab::{Corpus, Flawed, Holdings, Provider, Providers, Registry};
use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::harness::{Ran, Scratch, repository, serve};

const FROZEN: &str = "pipeline/cli/tests/stored/method-1";
const EXAMPLE: &str = "records/lab-example";

/// A folder with copies of these frozen censuses, so that no command can change them.
fn with_frozen(names: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    for name in names {
        scratch.copy(repository().join(FROZEN).join(name).to_str().unwrap(), name);
    }
    scratch
}

/// A command with its exit status and each of its streams.
fn describe(command: &str, ran: &Ran) -> String {
    let mut text = format!("$ mcp-census {command}\n--- exit {}\n", ran.code.unwrap());
    for (stream, printed) in [("stdout", &ran.out), ("stderr", &ran.err)] {
        if !printed.is_empty() {
            text += &format!("--- {stream}\n{printed}");
        }
    }
    text + "\n"
}

fn transcript(scratch: &Scratch, commands: &[impl AsRef<str>]) -> String {
    commands.iter().map(|command| describe(command.as_ref(), &scratch.run(command.as_ref()))).collect()
}

/// Hides what differs from one live run to the next: the ports of `urls`, and how long each answer took.
fn mask_live(text: &str, urls: &[&str]) -> String {
    let mut text = text.to_owned();
    for url in urls {
        let port = url::Url::parse(url).unwrap().port().unwrap();
        text = text.replace(&format!(":{port}"), ":PORT");
    }
    let mut masked = String::new();
    for piece in text.split_inclusive(" ms") {
        match piece.strip_suffix(" ms") {
            Some(before) if before.ends_with(|last: char| last.is_ascii_digit()) => {
                masked += before.trim_end_matches(|last: char| last.is_ascii_digit());
                masked += "N ms";
            }
            _ => masked += piece,
        }
    }
    masked
}

#[test]
fn show_remote_releases() {
    let names = ["remote-files", "remote-cohorts", "remote-conformance", "remote-partial", "remote-withdrawn"];
    let scratch = with_frozen(&names);
    scratch.copy(repository().join(EXAMPLE).to_str().unwrap(), "example");
    let mut commands = vec!["show example".to_owned()];
    commands.extend(names.map(|name| format!("show {name}/release")));
    assert_snapshot!(transcript(&scratch, &commands));
}

#[test]
fn show_other_kinds() {
    let names = ["spaces", "agent-cards", "parity", "packages-run"];
    assert_snapshot!(transcript(&with_frozen(&names), &names.map(|name| format!("show {name}/release"))));
}

#[test]
fn explain_remote_endpoints() {
    let endpoints = [
        "http://mcp.modern.test:28297/mcp",
        "http://mcp.sse-absolute-endpoint.test:21301/sse",
        "http://mcp.unauthorized.test:24089/mcp",
        "http://mcp.trickle.test:23763/mcp",
        "http://mcp.robots-429.test:22727/mcp",
        "https://agent-1.lab.test/a2a",
        "https://never-listed.test/mcp",
    ];
    let commands = endpoints.map(|endpoint| format!("show remote-corpus/release {endpoint}"));
    assert_snapshot!(transcript(&with_frozen(&["remote-corpus"]), &commands));
}

#[test]
fn explain_rows_of_other_kinds() {
    let scratch = with_frozen(&["spaces", "agent-cards", "parity", "packages-run"]);
    let commands = [
        "show spaces/release http://127.0.0.1:24567/api/spaces/lab/sleeping",
        "show agent-cards/release https://garbled.agents.test:27331/.well-known/agent-card.json",
        "show parity/release https://open-card-locked-door.services.test:28195/mcp",
        "show packages-run/release npm:buckles@1.0.0",
        "show packages-run/release npm:fills@1.0.0",
        "show packages-run/release npm:wants-key@1.0.0",
        "show packages-run/release pypi:absent",
    ];
    assert_snapshot!(transcript(&scratch, &commands));
}

#[test]
fn verify_releases() {
    let scratch = with_frozen(&["remote-no-evidence", "remote-withdrawn"]);
    scratch.copy(repository().join(EXAMPLE).to_str().unwrap(), "example");
    scratch.copy("remote-no-evidence/release", "altered");
    fs::remove_file(scratch.path("altered/plan/plan.jsonl.gz")).unwrap();
    scratch.write("altered/frame/rejected.jsonl.gz", "altered");
    scratch.write("altered/extra.txt", "unsigned");
    let commands = [
        "verify example",
        "verify remote-no-evidence/release --strict",
        "verify remote-withdrawn/release",
        "verify altered",
    ];
    assert_snapshot!(transcript(&scratch, &commands));
}

#[test]
fn frame_and_plan() {
    let scratch = with_frozen(&["remote-files"]);
    let commands = [
        "frame new --config remote-files/census.toml",
        "plan new",
        "plan new --top 75%",
        "plan new --sample 3 --seed s",
        "plan new --estimate",
        "plan new --estimate --signal all --cache cache",
    ];
    assert_snapshot!(transcript(&scratch, &commands));
}

/// These runs are finished, so nothing is sent.
#[test]
fn probe_summaries() {
    let names = ["remote-no-evidence", "remote-cohorts"];
    let lab = serve(Corpus::start_only(|_| false));
    let dns = lab.dns_server().to_string();
    let commands = names.map(|name| format!("probe {name}/run --config {name}/census.toml --dns-server {dns}"));
    assert_snapshot!(transcript(&with_frozen(&names), &commands).replace(&dns, "LAB"));
}

#[test]
fn trend_life_and_site() {
    let scratch = with_frozen(&["remote-no-evidence", "remote-cohorts", "remote-files", "packages-run"]);
    let commands = [
        "trend remote-no-evidence/release remote-cohorts/release remote-files/release",
        "trend remote-no-evidence/release remote-cohorts/release remote-files/release \
         --did remote-cohorts/release/did.json --did remote-files/release/did.json",
        "life packages-run/release",
        "site remote-no-evidence/release packages-run/release --out site",
    ];
    assert_snapshot!(transcript(&scratch, &commands));
}

#[test]
fn check_in_each_format() {
    let servers = serve(Flawed::start());
    let mut text = String::new();
    for (name, flags) in [
        ("sound", "--all"),
        ("sound-oauth", ""),
        ("get-stream", ""),
        ("get-stream", "--format markdown"),
        ("get-stream", "--format sarif"),
    ] {
        let (_, url) = servers.urls().find(|(other, _)| *other == name).unwrap();
        let command = format!("check {url} --host-interval 0s {flags}");
        text += &mask_live(&transcript(&Scratch::new(), &[command.trim_end()]), &[&url]);
    }
    text += &transcript(&Scratch::new(), &["check --explain get-stream"]);
    assert_snapshot!(text.replace(env!("CARGO_PKG_VERSION"), "VERSION"));
}

fn tool(name: &str, description: &str, required: &[&str]) -> Value {
    let properties = json!({"q": {"type": "string"}, "n": {"type": "integer"}});
    let schema = json!({"type": "object", "properties": properties, "required": required});
    json!({"name": name, "description": description, "inputSchema": schema})
}

#[test]
fn diff_in_each_format() {
    let scratch = Scratch::new();
    let old = json!({"tools": [tool("find", "Finds 10.", &["q"]), tool("list", "Lists.", &[])]});
    let new = json!({"tools": [tool("find", "Finds 20.", &["n", "q"]), tool("send", "Sends.", &[])]});
    scratch.write("old.json", format!("{old:#}"));
    scratch.write("new.json", format!("{new:#}"));
    scratch.write("calls.jsonl", r#"{"name": "find", "arguments": {"q": "tides"}}"#);
    scratch.write("accepted.txt", "0000000000000000");
    let diff = "diff old.json new.json --calls calls.jsonl --accept accepted.txt";
    let mut commands = vec!["diff old.json old.json".to_owned(), "diff --explain required-added".to_owned()];
    commands.extend(["text", "markdown", "json", "sarif"].map(|format| format!("{diff} --format {format}")));
    assert_snapshot!(transcript(&scratch, &commands).replace(env!("CARGO_PKG_VERSION"), "VERSION"));
}

#[test]
fn callers_of_a_log() {
    let scratch = Scratch::new();
    scratch.write("log", crate::callers::LOG);
    scratch.write("thin", "path,status\n/mcp,200\n");
    let mut text = String::new();
    for command in ["callers log --own-agent our-check", "callers thin"] {
        text +=
            &describe(command, &scratch.run_with_env(&[("MCP_CENSUS_CALLERS_KEY", "a key of some length")], command));
    }
    assert_snapshot!(text);
}

#[test]
fn read_back_of_a_stale_listing() {
    let servers = serve(Flawed::start());
    let (_, url) = servers.urls().find(|(name, _)| *name == "sound").unwrap();
    let registry = serve(Registry::start(vec![json!({
        "server": {"name": "io.github.ann/demo", "version": "0.9.0", "remotes": [{"type": "sse", "url": url}]},
        "_meta": {"io.modelcontextprotocol.registry/official": {"status": "deprecated", "isLatest": true}},
    })]));
    let providers = serve(Providers::start(Holdings::default()));
    let scratch = Scratch::new();
    let services = format!("mcp-registry = '{}'\nsmithery = '{}'", registry.url(), providers.url(Provider::Smithery));
    scratch.write("census.toml", format!("[network]\nallow_net = ['127.0.0.1']\n[services]\n{services}"));
    let command = "read-back io.github.ann/demo --source mcp-registry --source smithery --page-interval 1ms";
    assert_snapshot!(mask_live(&transcript(&scratch, &[command]), &[&url]));
}
