//! What is stored of the files that users bring, and what `snapshot` makes of a config's `envFile`.

use serde_json::{Value, json};

use crate::harness::Scratch;

const SECRET: &str = "hunter-two";
const URL: &str = "https://a.example/mcp";

fn column(scratch: &Scratch, file: &str, key: &str) -> Vec<Value> {
    scratch.rows(&format!("run/frame/{file}.jsonl.gz")).into_iter().map(|row| row[key].clone()).collect()
}

#[test]
fn an_unusable_line_is_shown_and_counted_but_not_stored() {
    let row = json!({"name": "a", "remotes": [{"url": URL}]});
    for (flags, content) in [
        ("", format!("{URL}\nPASSWORD={SECRET}")),
        ("", format!("{URL}\n{{{SECRET}}}")),
        ("", format!("{URL}\nhttps://a.example/{{x}} {SECRET}")),
        ("", format!("{URL}\n{URL}\n{URL},{SECRET}")),
        ("", format!("name,type,url\na,{SECRET},{URL}\n{SECRET},,{SECRET}")),
        ("", format!("{row}\n{}", json!({"remark": SECRET}))),
        ("", json!({"mcpServers": {"a": {"url": URL}, SECRET: {"url": URL, "disabled": true}}}).to_string()),
        ("--kind packages", format!("npm:a\nPASSWORD={SECRET}")),
        ("--kind packages", format!("npm:a\nnpm:b --password {SECRET}")),
        ("--from urls.txt", format!("repo,stars\na/b,1\na/c,{SECRET}")),
    ] {
        let scratch = Scratch::new();
        scratch.write("urls.txt", URL);
        scratch.write("file", &content);
        scratch.ok(&format!("frame run --from file {flags}")).stderr_has(SECRET);
        assert_eq!(column(&scratch, "rejected", "text"), [""], "{content}");
        assert_eq!(scratch.holding("run", SECRET), [""; 0], "{content}");
    }
}

#[test]
fn a_config_gives_urls_templates_and_packages_and_nothing_else() {
    let config = format!(
        "model = '{SECRET}'\n\
         [mcp_servers.bridged]\ncommand = 'npx'\nargs = ['mcp-remote', '{URL}', '--header', 'K: {SECRET}']\n\
         [mcp_servers.variable]\nurl = '${{BASE:-https://b.example/{SECRET}}}/mcp'\n\
         [mcp_servers.placeholder]\nurl = 'https://c.example/[YOUR_TOKEN]'\n\
         [mcp_servers.local]\ncommand = 'uvx'\nargs = ['notes==1.0', '{SECRET}']\nenv = {{ K = '{SECRET}' }}"
    );
    for (kind, endpoints) in [
        ("remote", json!([URL, "https://c.example/{YOUR_TOKEN}", "{BASE}/mcp"])),
        ("packages", json!(["pypi:notes@1.0"])),
    ] {
        let scratch = Scratch::new();
        scratch.write("config.toml", &config);
        scratch.ok(&format!("frame run --kind {kind} --from config.toml"));
        assert_eq!(json!(column(&scratch, "endpoints", "endpoint")), endpoints);
        assert_eq!(scratch.holding("run", SECRET), [""; 0]);
    }
}

#[test]
fn a_packages_arguments_are_not_signed_unasked() {
    let scratch = Scratch::new();
    scratch.ok("keygen keys");
    scratch.write("list.txt", "npm:a /home/ann/merger");
    let run = "run run --kind packages --from list.txt --out release --key keys/signing-key.pem";
    scratch.run(run).exits(2).stderr_has("gives arguments to npm:a");
    assert!(!scratch.path("release").exists());
}

#[test]
fn a_command_gets_its_env_file_and_its_env_goes_first() {
    let scratch = Scratch::new();
    let server = json!({"command": "/bin/sh", "args": ["-c", "echo \"got $A $B $C\" >&2"], "envFile": ".env", "env": {"C": "3"}});
    scratch.write("editor/mcp.json", json!({"servers": {"a": server}}).to_string());
    scratch.run("snapshot editor/mcp.json").exits(2).stderr_has("its envFile cannot be read");
    scratch.write("editor/.env", "# Ours\nexport A=\"1 # $x\"\nB=2 # two\nC=0");
    scratch.run("snapshot editor/mcp.json").exits(2).stderr_has("got 1 # $x 2 3");
}
