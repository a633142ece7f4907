//! Secrets in the files that a user brings.

use serde_json::json;

use super::{assert_census_keeps_no_secret, publisher};

#[test]
fn a_list_a_table_and_a_config_give_none_away() {
    let (scratch, corpus) = publisher();
    let url = &corpus.servers()[0].url;
    let with_login = url.replace("://", "://me:planted-password@");
    let list =
        format!("API_KEY=planted-line\n{url}?key=planted-query#planted-fragment\n{with_login}\n# planted-comment");
    scratch.write("urls.txt", list);
    scratch.write("table.csv", format!("name,url,token\na,{url}?planted-bare,planted-cell\nb,planted-no-url,"));
    scratch.write("README.md", format!("- [a]({url}?key=planted-link)\n\nexport TOKEN=planted-prose"));

    let remote = json!({
        "url": format!("{url}?key=planted-config-query"),
        "headers": {"Authorization": "Bearer planted-header"},
        "oauth": {"clientSecret": "planted-client-secret"},
    });
    let local = json!({"command": "run-planted", "args": ["--key", "planted-argument"], "env": {"KEY": "planted-env"}});
    let bridged = json!({"command": "npx", "args": ["mcp-remote", url, "--header", "X-Key: planted-bridge"]});
    let projects = json!({"/home/planted-project": {"mcpServers": {"bridged": bridged}}});
    let config =
        json!({"apiKey": "planted-top", "mcpServers": {"remote": remote, "local": local}, "projects": projects});
    scratch.write("claude.json", config.to_string());

    let codex = format!(
        "[mcp_servers.a]\nurl = '{url}'\nbearer_token = 'planted-bearer'\n\
         [mcp_servers.b]\ncommand = 'b'\n[mcp_servers.b.env]\nKEY = 'planted-codex'\n"
    );
    scratch.write("config.toml", codex);

    let files = "--from urls.txt --from table.csv --from README.md --from claude.json --from config.toml";
    assert_census_keeps_no_secret(&scratch, &corpus, &format!("{files} --publish-private"));
    assert_eq!(scratch.outcomes("out/run").into_keys().collect::<Vec<_>>(), [url.as_str()]);
}
