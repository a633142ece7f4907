//! Smithery's list of servers.

/// The qualified name in the URL of a server that Smithery hosts, in lower case.
pub fn name_in(endpoint: &str) -> Option<String> {
    let path = endpoint.strip_prefix("https://server.smithery.ai/")?.trim_end_matches('/');
    let name = ["/mcp", "/sse"].iter().find_map(|route| path.strip_suffix(route)).unwrap_or(path);
    Some(plain_name(name)).filter(|name| !name.is_empty())
}

/// A qualified name as [`name_in`] gives it.
pub fn plain_name(qualified: &str) -> String {
    qualified.trim_start_matches('@').to_lowercase()
}
