//! `snapshot` and `diff`, as a team's CI would use them.

use census_lab::{Corpus, SECRET};
use serde_json::{Value, json};

use crate::harness::{Ran, Scratch, serve, wait_until};

fn tools(required: &[&str], description: &str) -> Value {
    let schema = json!({
        "type": "object", "properties": {"q": {"type": "string"}, "n": {"type": "integer"}}, "required": required
    });
    json!({"tools": [{"name": "find", "description": description, "inputSchema": schema}]})
}

/// A legacy server over stdio. `at_discovery` is the shell that it runs for `server/discover`.
fn script(at_discovery: &str) -> String {
    let listed = tools(&["q"], "KEY").to_string().replace("KEY", "'\"$KEY\"'");
    format!(
        r#"echo 'a banner'; while read -r line; do
  id=${{line#*\"id\":}}; id=${{id%%,*}}
  case $line in
    *server/discover*) {at_discovery} ;;
    *'"initialize"'*) echo '{{"jsonrpc":"2.0","id":'$id',"result":{{"protocolVersion":"2025-06-18"}}}}' ;;
    *tools/list*) echo '{{"jsonrpc":"2.0","method":"notifications/message"}}'; echo '{{"jsonrpc":"2.0","id":'$id',"result":{listed}}}' ;;
  esac
done"#
    )
}

#[test]
fn a_server_over_stdio_is_read_however_it_meets_discovery_and_leaves_nothing_running() {
    let scratch = Scratch::new();
    let refuse = r#"echo '{"jsonrpc":"2.0","id":1,"error":{"code":-32601,"message":"no"}}'"#;
    let late = r#"/bin/sleep 2.2; echo '{"jsonrpc":"2.0","id":1,"result":{"supportedVersions":[]}}'"#;
    for at_discovery in [refuse, ":", "exit 1", late] {
        scratch
            .write("server.sh", format!("/bin/sleep 600 >/dev/null 2>&1 & echo $! >child\n{}", script(at_discovery)));
        let pinned = scratch.ok("snapshot -- /bin/sh server.sh").json();
        assert_eq!(
            pinned["servers"],
            json!([{"target": "sh", "instructions": "", "prompts": [], "tools": tools(&["q"], "")["tools"]}]),
            "{at_discovery}"
        );
        let status = format!("/proc/{}/status", String::from_utf8(scratch.read("child")).unwrap().trim());
        wait_until(|| std::fs::read_to_string(&status).map_or(true, |status| status.contains("zombie")));
    }
    scratch.write("server.sh", "echo 'no such module' >&2; exit 3");
    scratch
        .run("snapshot -- /bin/sh server.sh")
        .exits(2)
        .stderr_has("it exited before it answered\n    no such module");
    scratch.run("snapshot --timeout 50ms -- /bin/sleep 600").exits(2).stderr_has("did not answer within 50ms");
}

#[test]
fn a_server_over_stdio_gets_its_ping_answered() {
    let scratch = Scratch::new();
    let ping = r#"echo '{"jsonrpc":"2.0","id":"p","method":"ping"}'; read -r pong; echo "$pong" >pong;"#;
    scratch.write("server.sh", script("exit 1").replace("*tools/list*)", &format!("*tools/list*) {ping}")));
    scratch.ok("snapshot -- /bin/sh server.sh");
    assert_eq!(scratch.json("pong"), json!({"jsonrpc": "2.0", "id": "p", "result": {}}));
}

#[test]
fn a_configs_secrets_are_sent_and_never_written_and_one_unread_server_writes_nothing() {
    let scratch = Scratch::new();
    let corpus = serve(Corpus::start_only(|specimen| !specimen.heavy));
    let having = |text: &str| {
        corpus
            .servers()
            .iter()
            .find(|server| server.direct_url.is_some() && server.specimen.expected.contains(text))
            .unwrap()
    };
    let open = having("tools_complete");
    let locked = having("AUTH_REQUIRED").direct_url.clone().unwrap();
    let remote = json!({
        "url": format!("{}?key=${{KEY}}", open.direct_url.as_ref().unwrap()), "headers": {"X-Key": "${env:KEY}"}
    });
    let local = json!({"command": "/bin/sh", "args": ["server.sh", SECRET], "env": {"KEY": "${KEY}"}});
    scratch.write("server.sh", script("exit"));
    scratch.write(
        "mcp.json",
        json!({"mcpServers": {"remote": remote, "local": local, "off": {"disabled": true}}}).to_string(),
    );
    let snapshot = |arguments| Ran::from(scratch.command(arguments).env("KEY", SECRET).output().unwrap());
    snapshot("snapshot mcp.json -o out/a.lock.json").exits(0).stderr_has("of 2 servers");
    snapshot("snapshot mcp.json -o out/b.lock.json").exits(0);
    assert!(scratch.read("out/a.lock.json") == scratch.read("out/b.lock.json"));
    assert_eq!(scratch.holding("out", SECRET), [""; 0]);
    crate::generated::assert_fits_the_schemas(&scratch, "out");
    let asked = open.requests().remove(0);
    assert!(asked.target.ends_with(SECRET) && asked.headers.contains(&("x-key".into(), SECRET.into())));

    scratch.ok("diff out/a.lock.json out/b.lock.json").stdout_has("No change");
    scratch
        .ok(&format!("diff out/a.lock.json {} --server remote", open.direct_url.as_ref().unwrap()))
        .exits(0)
        .stdout_has("No change");
    scratch.run(&format!("diff out/a.lock.json {locked} --server remote")).exits(2).stderr_has("--header");
    scratch.run("snapshot mcp.json -o c.json").exits(2).stderr_has("remote: it needs the environment variable KEY");
    assert!(!scratch.path("c.json").exists());
    snapshot("snapshot mcp.json --server local -o c.json").exits(0);
    scratch.run("diff out/a.lock.json c.json").exits(1).stdout_has("breaking  remote: ");
}

#[test]
fn the_gate_fails_until_the_change_is_accepted_and_every_format_says_so() {
    let scratch = Scratch::new();
    scratch.write("old.json", format!("{:#}", json!({"jsonrpc": "2.0", "id": 1, "result": tools(&["q"], "Finds.")})));
    scratch.write("new.json", tools(&["n", "q"], "Finds <b>[all](x)|\u{1b}[2J").to_string());
    let report = scratch.run("diff old.json new.json --json").exits(1).json();
    let first = &report["changes"][0];
    assert_eq!(
        json!([report["verdict"], first["rule"], first["witness"]]),
        json!(["breaking", "required-added", {"q": "a"}])
    );
    let markdown =
        scratch.run("diff old.json new.json --format markdown").exits(1).stdout_has("| **breaking** | find").out;
    assert!(!markdown.contains("<b>") && !markdown.contains("[all]") && !markdown.contains('\u{1b}'));

    scratch.write(
        "ok.txt",
        format!("# reviewed\r\n{}  n is needed now\r\n{}", first["fingerprint"].as_str().unwrap(), "0".repeat(16)),
    );
    scratch.ok("diff old.json new.json --accept ok.txt").stdout_has("matching no change: 0000");
    scratch.run("diff old.json new.json --accept ok.txt --fail-on wording").exits(1);
    let results = &scratch.ok("diff old.json new.json --accept ok.txt --format sarif").json()["runs"][0]["results"];
    let line = results[0].pointer("/locations/0/physicalLocation/region/startLine").unwrap().as_u64().unwrap();
    assert!(
        String::from_utf8(scratch.read("old.json"))
            .unwrap()
            .lines()
            .nth(line as usize - 1)
            .unwrap()
            .contains("\"find\"")
    );
    assert_eq!(json!([results[0]["suppressions"][0]["kind"], results[1]["level"]]), json!(["external", "warning"]));
    scratch.ok("diff --explain required-added").stdout_has("Breaking in an input schema");
}

#[test]
fn recorded_calls_are_checked_in_each_shape_without_repeating_their_values() {
    let scratch = Scratch::new();
    scratch.write("old.json", tools(&[], "").to_string());
    scratch.write("new.json", tools(&["n"], "").to_string());
    let calls = [
        json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "find", "arguments": {"n": 1.0}}}),
        json!({"type": "tool_use", "name": "mcp__docs__find", "input": {"q": SECRET}}),
        json!({"function": {"name": "find", "arguments": json!({"n": SECRET}).to_string()}}),
        json!({"tool": "other"}),
    ];
    scratch.write("calls.jsonl", calls.map(|call| format!("{call}\n")).concat());
    let ran = scratch.run("diff old.json new.json --calls calls.jsonl --json").exits(1);
    let refused = ran.json()["calls"]["refused"]
        .as_array()
        .unwrap()
        .iter()
        .map(|call| json!([call["place"], call["class"]]))
        .collect::<Value>();
    assert_eq!(refused, json!([["line 3", "breaking"], ["line 4", null], ["line 5", null]]));
    assert!(!ran.out.contains(SECRET));
    scratch.write("calls.jsonl", r#"{"tool": "other"}"#);
    scratch.run("diff old.json new.json --calls calls.jsonl").exits(2).stderr_has("no recorded call names a tool");
    scratch.write("calls.jsonl", "{\"name\": \"find\"}\n{\"name\": ");
    scratch
        .run("diff old.json new.json --calls calls.jsonl")
        .exits(2)
        .stderr_has("calls.jsonl: line 2: it is not JSON");
}

#[test]
fn a_side_that_is_no_whole_list_is_an_error_and_never_a_removal() {
    let scratch = Scratch::new();
    scratch.write("old.json", tools(&[], "").to_string());
    for (content, why) in [
        ("", "stops being JSON"),
        ("{}", "no list of tools"),
        (r#"{"jsonrpc": "2.0", "id": 1, "error": {"code": 1}}"#, "holds an error"),
        (r#"{"tools": [], "nextCursor": "2"}"#, "next page"),
        (r#"{"schema": "mcp-census.snapshot/3"}"#, "upgrade"),
    ] {
        scratch.write("new.json", content);
        scratch.run("diff old.json new.json").exits(2).stderr_has(why);
    }
    scratch.run("diff old.json http://127.0.0.1:9/mcp?key=k").exits(2).stderr_has("http://127.0.0.1:9/mcp: ");
}

#[test]
fn a_command_is_checked_and_its_banner_fails_it() {
    let scratch = Scratch::new();
    let pong = r#"*'"ping"'*) echo '{"jsonrpc":"2.0","id":'$id',"result":{}}' ;; *tools/list*)"#;
    let opening = r#""2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"a","version":"1"}"#;
    let server = script("exit 1").replace("*tools/list*)", pong).replace(r#""2025-06-18""#, opening);
    scratch.write("server.sh", &server);
    scratch.run("check -- /bin/sh server.sh").exits(1).stdout_has("stray-output: it wrote: a banner");
    scratch.write("server.sh", server.replace("echo 'a banner';", "echo 'a banner' >&2;"));
    scratch.ok("check -- /bin/sh server.sh");
    scratch.ok("snapshot -o lock.json -- /bin/sh server.sh");
    scratch.ok("diff lock.json -- /bin/sh server.sh").stdout_has("No change");
}
