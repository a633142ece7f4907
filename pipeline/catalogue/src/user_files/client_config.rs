//! An MCP client's configuration. A frame never takes its `env`, its `args` or the values of its `headers`.

use census_model::{evidence::Item, frame::SourceFormat, json::Json, text::line_at};

use super::Contents;

/// Where clients keep a server's URL.
pub const URL_KEYS: [&str; 3] = ["url", "serverUrl", "httpUrl"];

pub(super) fn read(text: &str) -> Option<Contents<'static>> {
    let strict = without_comments_and_trailing_commas(text);
    let items: Vec<_> = groups(Json::parse(&strict).ok()?)?
        .into_iter()
        .flat_map(Json::members)
        .map(|(name, server)| item(&name, server))
        .collect();
    Some(Contents { format: SourceFormat::ClientConfig, is_cut_short: false, items: Box::new(items.into_iter()) })
}

/// Each server's name and its JSON, secrets and all, for one who is about to connect. Fails if it is no config.
pub fn configured_servers(text: &str) -> Result<Vec<(String, String)>, String> {
    let strict = without_comments_and_trailing_commas(text);
    let config = Json::parse(&strict).map_err(|at| format!("it stops being JSON on line {}", line_at(&strict, at)))?;
    let servers = groups(config).ok_or("it has no mcpServers or servers")?.into_iter().flat_map(Json::members);
    Ok(servers.map(|(name, server)| (name.into_owned(), server.text().to_owned())).collect())
}

/// The objects of servers by name, if there are any. Editors nest theirs under `mcp`.
pub(super) fn groups(config: Json<'_>) -> Option<Vec<Json<'_>>> {
    let [named, plain, nested] = config.pick(["mcpServers", "servers", "mcp"]);
    let found = [named, plain, nested.and_then(|mcp| mcp.get("servers"))].into_iter().flatten();
    Some(found.filter(|servers| servers.is_object()).collect()).filter(|groups: &Vec<_>| !groups.is_empty())
}

fn item(name: &str, server: Json<'_>) -> Item {
    let first = |keys: &[&str]| keys.iter().find_map(|key| Some(server.string(key)?.trim().to_owned()));
    Item {
        place: format!("server {name}"),
        name: Some(name.to_owned()),
        transport: first(&["type", "transport"]),
        headers: server.get("headers").into_iter().flat_map(Json::members).map(|(name, _)| name.into_owned()).collect(),
        text: first(&URL_KEYS),
    }
}

/// Editors' settings files allow both. Lines keep their numbers.
fn without_comments_and_trailing_commas(mut rest: &str) -> String {
    let mut strict = String::new();
    while let Some(next) = rest.chars().next() {
        let length = if rest.starts_with("//") {
            rest.find('\n').unwrap_or(rest.len())
        } else if rest.starts_with("/*") {
            let length = rest.find("*/").map_or(rest.len(), |end| end + 2);
            strict.extend(rest[..length].matches('\n'));
            length
        } else {
            let string = (next == '"').then(|| Json::parse_prefix(rest).ok()).flatten();
            let length = string.map_or(next.len_utf8(), |(string, _)| string.text().len());
            if matches!(next, '}' | ']') && strict.trim_end().ends_with(',') {
                strict.remove(strict.trim_end().len() - 1);
            }
            strict.push_str(&rest[..length]);
            length
        };
        rest = &rest[length..];
    }
    strict
}
