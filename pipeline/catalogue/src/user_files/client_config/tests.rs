//! Configs as each client writes them.

use super::*;

/// Each enabled server on a line: its name, and its URL and headers or its command line.
fn enabled(config: &str) -> Vec<String> {
    let describe = |server: ConfiguredServer| match server.connection.unwrap() {
        Connection::Remote(remote) => {
            let headers: String = remote.headers.iter().map(|(name, value)| format!(" {name}={value}")).collect();
            format!("{}: {}{headers}", server.name, remote.url)
        }
        Connection::Command(command) => format!("{}: {} {}", server.name, command.program, command.arguments.join(" ")),
    };
    configured_servers(config).unwrap().into_iter().filter(|server| !server.is_disabled).map(describe).collect()
}

#[test]
fn every_client_gives_the_same_servers() {
    let usual = r#"{"a": {"url": "https://a.example", "headers": {"K": "${KEY}"}},
                    "b": {"command": "x", "args": [1]}, "off": {"command": "x", "disabled": true}}"#;
    for config in [
        usual.to_owned(),
        format!(r#"{{"mcpServers": {usual}}}"#),
        format!(r#""mcpServers": {usual},"#),
        format!(r#"{{"history": "\ud83d", "projects": {{"/p": {{"mcpServers": {usual}}}, "/q": {{"mcpServers": {usual}}}}}}}"#),
        format!(r#"/* é */ {{"mcp": {{"servers": {usual},}},}}"#),
        r#"{"mcp": {"excluded": ["off"]}, "mcpServers": {"a": {"httpUrl": "https://a.example", "headers": {"K": "$KEY"}},
            "b": {"command": "x", "args": ["1"]}, "off": {"command": "x"}}}"#.to_owned(),
        r#"{"context_servers": {"a": {"command": "cmd", "args": ["/c", "npx", "mcp-remote@1", "https://a.example",
            "--header", "K: ${env:KEY}"]}, "b": {"command": {"path": "x", "args": ["1"]}}}}"#.to_owned(),
        r#"{"mcp": {"a": {"type": "remote", "url": "https://a.example", "headers": {"K": "{env:KEY}"}},
            "b": {"type": "local", "command": ["x", "1"]}, "off": {"enabled": false}}}"#.to_owned(),
        "[mcp_servers.a]\nurl = 'https://a.example'\nenv_http_headers = { K = 'KEY' }\n\
         [mcp_servers.b]\ncommand = 'x'\nargs = ['1']\n[mcp_servers.off]\ncommand = 'x'\nenabled = false".to_owned(),
        "name: Ours\nmcpServers:\n- name: a\n  url: https://a.example\n  requestOptions:\n    headers:\n      \
         K: ${{ secrets.KEY }}\n- name: b\n  command: x\n  args: [1]".to_owned(),
    ] {
        assert_eq!(enabled(&config), ["a: https://a.example K=${KEY}", "b: x 1"], "{config}");
    }
}

#[test]
fn two_servers_of_one_name_are_both_kept() {
    let config = r#"{"mcpServers": {"a": {"url": "1"}}, "projects": {"/p": {"disabledMcpServers": ["b"],
                     "mcpServers": {"a": {"url": "2/*,}"}, "b": {"url": "3"}}}}}"#;
    assert_eq!(enabled(config), ["a: 1", "a (2): 2/*,}"]);
}

#[test]
fn a_package_is_seen_only_where_it_is_certain() {
    for (line, expected) in [
        ("npx -y @a/b@1.2.0 --key k", Some("@a/b 1.2.0")),
        ("/usr/bin/npx --package=a@latest b", Some("a ")),
        ("uvx --python 3.12 --from a[cli]==2 b", Some("a 2")),
        ("uv tool run a>=1", Some("a ")),
        ("npx --registry https://own.example a", None),
        ("npx owner/repository", None),
        ("npx a@npm:b", None),
        ("uvx --from git+https://a.example/a a", None),
        ("npx ./a", None),
        ("node a", None),
    ] {
        let package = ConfiguredCommand { program: line.to_owned(), arguments: Vec::new(), folder: None }.package();
        let found = package.map(|package| format!("{} {}", package.name, package.version.unwrap_or_default()));
        assert_eq!(found.as_deref(), expected, "{line}");
    }
}

#[test]
fn a_mistake_is_placed_and_not_quoted() {
    for (config, message) in [
        ("/* one\ntwo */ {\"servers\": {},\n'single': 1}", "it stops being JSON on line 3"),
        ("[mcp_servers.a]\ntoken = SECRET", "it stops being TOML on line 2"),
        ("mcpServers:\n- name: a: SECRET", "it stops being YAML on line 2"),
    ] {
        assert_eq!(configured_servers(config).err().unwrap().to_string(), message);
    }
}
