//! The one reader of MCP clients' configs, for every command that takes one.
//!
//! `syntax` turns JSON with comments, TOML and YAML into JSON. This module finds the servers in that, `server` puts
//! each client's spelling of a server into one shape, and `command_line` sees what a command starts. A config holds
//! secrets, so `items` gives a frame only a small part of it.

mod command_line;
mod items;
mod server;
mod syntax;
#[cfg(test)]
mod tests;

use census_model::json::Json;

pub use self::{
    command_line::ConfiguredPackage,
    server::{ConfiguredCommand, ConfiguredRemote, ConfiguredServer, Connection},
};
pub(super) use self::{items::read, syntax::Syntax};

/// Where clients keep their servers, as paths of keys.
const SERVER_PATHS: [&[&str]; 9] = [
    // Claude, Cursor, Windsurf, Gemini and Continue
    &["mcpServers"],
    &["experimental", "modelContextProtocolServers"],
    &["amp.mcpServers"],
    // VS Code, in mcp.json, in its settings and in a dev container
    &["servers"],
    &["mcp", "servers"],
    &["mcp.servers"],
    &["customizations", "vscode", "mcp", "servers"],
    // Zed
    &["context_servers"],
    // Codex
    &["mcp_servers"],
];

/// Why a text is not a client's config. None quotes the text, which may hold a secret.
#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    #[error("it stops being {syntax} on line {line}")]
    Syntax { syntax: &'static str, line: usize },
    #[error("it is sound {syntax}, but has no MCP servers under a key that we know, such as mcpServers")]
    NoServers { syntax: &'static str },
}

/// Every server in the config, the disabled ones too. No two that are enabled have the same name.
pub fn configured_servers(text: &str) -> Result<Vec<ConfiguredServer>, ConfigError> {
    let syntax = Syntax::of(text);
    let json = syntax.to_json(text)?;
    let config = Json::parse(&json).map_err(|offset| syntax.error_at(&json, offset))?;
    if !is_config(config) {
        return Err(ConfigError::NoServers { syntax: syntax.name() });
    }
    let mut servers = servers_in(config);
    for (folder, project) in projects(config) {
        for server in servers_in(project) {
            servers.push(ConfiguredServer { project: Some(folder.clone()), ..server });
        }
    }
    Ok(with_distinct_names(servers))
}

pub(super) fn is_config(config: Json<'_>) -> bool {
    !server_lists(config).is_empty() || projects(config).any(|(_, project)| !server_lists(project).is_empty())
}

/// Claude Code keeps the settings of each project under its folder.
fn projects(config: Json<'_>) -> impl Iterator<Item = (String, Json<'_>)> {
    let projects = config.get("projects").into_iter().flat_map(Json::members);
    projects.map(|(folder, project)| (folder.into_owned(), project))
}

fn member_at<'a>(config: Json<'a>, path: &[&str]) -> Option<Json<'a>> {
    path.iter().try_fold(config, |parent, key| parent.get(key))
}

/// The objects that map names to servers, and the arrays of servers that have their names in them.
fn server_lists(config: Json<'_>) -> Vec<Json<'_>> {
    let mut lists = Vec::new();
    for path in SERVER_PATHS {
        let Some(list) = member_at(config, path) else { continue };
        // An array under `servers` is a page of a registry.
        if list.is_object() || (list.is_array() && path != ["servers"]) {
            lists.push(list);
        }
    }
    // opencode has its servers right under `mcp`, where other clients have settings.
    lists.extend(config.get("mcp").filter(|mcp| is_bare_map(*mcp)));
    // A plugin's file is the map alone.
    if lists.is_empty() && is_bare_map(config) {
        lists.push(config);
    }
    lists
}

fn is_bare_map(map: Json<'_>) -> bool {
    let values = || named_members(map).map(|(_, value)| value);
    values().all(Json::is_object) && values().any(server::has_url_or_command)
}

fn named_members(map: Json<'_>) -> impl Iterator<Item = (String, Json<'_>)> {
    map.members().filter(|(name, _)| name != "$schema").map(|(name, value)| (name.into_owned(), value))
}

fn servers_in(config: Json<'_>) -> Vec<ConfiguredServer> {
    let mut servers = Vec::new();
    for list in server_lists(config) {
        for (name, settings) in named_members(list) {
            servers.push(ConfiguredServer::read(name, settings));
        }
        for (settings, number) in list.items().zip(1..) {
            let name = settings.string("name").map_or_else(|| format!("server {number}"), Into::into);
            servers.push(ConfiguredServer::read(name, settings));
        }
    }
    for server in &mut servers {
        server.is_disabled |= is_switched_off(config, &server.name);
    }
    servers
}

/// Claude Code and Gemini switch servers off in lists of names.
fn is_switched_off(config: Json<'_>, name: &str) -> bool {
    let has_name = |list: Json<'_>| list.items().any(|item| item.as_str().as_deref() == Some(name));
    let excluded = [config.get("disabledMcpServers"), member_at(config, &["mcp", "excluded"])];
    let allowed = member_at(config, &["mcp", "allowed"]).filter(|list| list.items().next().is_some());
    excluded.into_iter().flatten().any(has_name) || allowed.is_some_and(|list| !has_name(list))
}

/// Projects often repeat a server, which then counts once. Another server of the same name becomes `NAME (2)`.
fn with_distinct_names(servers: Vec<ConfiguredServer>) -> Vec<ConfiguredServer> {
    let mut distinct: Vec<ConfiguredServer> = Vec::new();
    for mut server in servers {
        let written_name = server.name.clone();
        for number in 2.. {
            let holder = distinct.iter().find(|known| !known.is_disabled && known.name == server.name);
            match holder {
                Some(known) if known.is_same_as(&server) => break,
                Some(_) => server.name = format!("{written_name} ({number})"),
                None => {
                    distinct.push(server);
                    break;
                }
            }
        }
    }
    distinct
}
