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
    let own = |part: Json<'_>, trusts_url: bool| {
        let keys = ENDPOINT_KEYS.into_iter().chain(trusts_url.then_some("url"));
        keys.filter_map(|key| part.string(key)).map(String::from).collect::<Vec<_>>()
    };
    let mut urls = own(part, trusts_url);
    for transport in part.pick(TRANSPORT_KEYS).into_iter().flatten() {
        urls.extend(own(transport, true));
        for (key, entry) in entries(transport) {
            let is_for_mcp = ["mcp", "sse", "http"].iter().any(|word| key.to_ascii_lowercase().contains(word));
            urls.extend(entry.as_str().filter(|_| is_for_mcp).map(String::from));
            urls.extend(own(entry, true));
        }
    }
    urls.retain(|url| url.starts_with('/') || url.starts_with("http"));
    urls
}

/// Each part with its path. `is_alone` says that the origin has no other server in the frame.
pub(super) fn parts<'a>(document: Json<'a>, endpoint: &Url, is_alone: bool) -> Vec<(String, Json<'a>)> {
    let names_us = |part| named(part, true).iter().any(|url| is_endpoint(url, endpoint));
    let lists = SERVER_KEYS.into_iter().filter_map(|key| Some((key, document.get(key)?)));
    let listed = lists.flat_map(|(key, list)| entries(list).map(move |(step, part)| (format!("/{key}/{step}"), part)));
    let single = ["server", "mcp"].into_iter().filter_map(|key| Some((format!("/{key}"), document.get(key)?)));
    let mut children: Vec<_> = listed.chain(single).filter(|(_, part)| part.is_object()).collect();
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
    children.splice(..0, is_ours.then_some((String::new(), document)));
    children
}
