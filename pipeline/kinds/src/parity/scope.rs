//! Which parts of an origin's document speak of one endpoint. An origin can have many servers, and one document.

use census_model::json::Json;
use url::Url;

const ENDPOINT_KEYS: [&str; 6] = ["endpoint", "mcpEndpoint", "mcp_endpoint", "serverUrl", "mcpUrl", "mcp_url"];
const TRANSPORT_KEYS: [&str; 4] = ["transport", "transports", "remotes", "endpoints"];
const SERVER_KEYS: [&str; 4] = ["servers", "mcpServers", "services", "endpoints"];

/// Whether `text` is the endpoint's URL, whatever its query and its final slash.
pub(super) fn is_endpoint(text: &str, endpoint: &Url) -> bool {
    endpoint.join(text).is_ok_and(|url| {
        !text.is_empty()
            && url.origin() == endpoint.origin()
            && url.path().trim_end_matches('/') == endpoint.path().trim_end_matches('/')
    })
}

/// The items of a list or the members of a map, each with its step in a path.
fn entries(parent: Json<'_>) -> impl Iterator<Item = (String, Json<'_>)> {
    let items = parent.items().enumerate().map(|(index, item)| (index.to_string(), item));
    items.chain(parent.members().map(|(key, member)| (key.into_owned(), member)))
}

/// The URLs that a part gives as MCP endpoints. At the top of a document a bare `url` is as often a home page.
fn named(part: Json<'_>, trusts_url: bool) -> Vec<String> {
    let mut urls = urls_in(part, trusts_url);
    for transport in part.pick(TRANSPORT_KEYS).into_iter().flatten() {
        urls.extend(urls_in(transport, true));
        for (key, entry) in entries(transport) {
            let is_for_mcp = ["mcp", "sse", "http"].iter().any(|word| key.to_ascii_lowercase().contains(word));
            if is_for_mcp && let Some(url) = entry.as_str() {
                urls.push(url.into_owned());
            }
            urls.extend(urls_in(entry, true));
        }
    }
    urls.retain(|url| url.starts_with('/') || url.starts_with("http"));
    urls
}

fn urls_in(part: Json<'_>, trusts_url: bool) -> Vec<String> {
    let mut keys = ENDPOINT_KEYS.to_vec();
    if trusts_url {
        keys.push("url");
    }
    keys.into_iter().filter_map(|key| part.string(key)).map(String::from).collect()
}

/// The objects in a document that may each describe a server, with their paths.
fn children(document: Json<'_>) -> Vec<(String, Json<'_>)> {
    let mut children = Vec::new();
    for key in SERVER_KEYS {
        let Some(list) = document.get(key) else { continue };
        children.extend(entries(list).map(|(step, part)| (format!("/{key}/{step}"), part)));
    }
    for key in ["server", "mcp"] {
        if let Some(part) = document.get(key) {
            children.push((format!("/{key}"), part));
        }
    }
    children.retain(|(_, part)| part.is_object());
    children
}

/// Each part with its path. `is_alone` says that the origin has no other server in the frame.
pub(super) fn parts<'a>(document: Json<'a>, endpoint: &Url, is_alone: bool) -> Vec<(String, Json<'a>)> {
    let names_us = |part| named(part, true).iter().any(|url| is_endpoint(url, endpoint));
    let mut children = children(document);
    // Where several servers are described, what stands above them may be the sum of all.
    let is_server = |(path, part): &&(String, Json<'_>)| match path.split('/').nth(1) {
        Some("server" | "mcp") => false,
        Some("endpoints") => part.pick(["tools", "toolCount", "serverInfo"]).iter().any(Option::is_some),
        _ => true,
    };
    let servers = children.iter().filter(is_server).count();
    let names_another = !named(document, false).is_empty()
        || children.iter().any(|(_, part)| !named(*part, true).is_empty() && !names_us(*part));
    let is_named = names_us(document) || children.iter().any(|(_, part)| names_us(*part));
    let is_ours = document.is_object() && servers <= 1 && (is_named || (is_alone && !names_another));
    children.retain(|(path, part)| {
        names_us(*part) || (is_ours && !path.starts_with("/endpoints") && named(*part, true).is_empty())
    });
    if is_ours {
        children.insert(0, (String::new(), document));
    }
    children
}
