//! The properties in which the conversations of two methods differ.

use std::time::Duration;

/// How a method talks to an MCP server.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ConversationRules {
    /// A discovery result that lists no modern version of ours leads to `initialize`.
    pub initializes_after_legacy_discovery: bool,
    /// So does error -32020, since a proxy may have dropped a header.
    pub initializes_after_header_mismatch: bool,
    /// An `initialize` that is refused with a list of modern versions leads back to discovery, once.
    pub rediscovers_after_refused_initialize: bool,
    /// An `initialize` that is refused for its version has a reason of its own.
    pub names_refused_versions: bool,
    /// A server that declares no tools, and has no `tools/list`, has a list of none.
    pub recognizes_servers_without_tools: bool,
    /// A bare 403 for the GET of the old transport decides nothing, since file stores give it for any missing file.
    pub doubts_bare_forbidden_stream: bool,
    /// A redirect from https to http is not followed.
    pub refuses_downgrades: bool,
    /// A cookie that came with an MCP result goes back to that origin.
    pub returns_cookies: bool,
    /// How many of a server's requests are answered while one answer is awaited.
    pub server_requests: u8,
    /// How many times the stream of one answer is resumed.
    pub resumptions: u8,
    /// The most that the waits before those resumptions may add up to.
    pub resumption_waits: Duration,
    /// How many sessions are opened in place of one that the server has lost.
    pub new_sessions: u8,
    /// How many pages of prompts, of resources and of templates an inventory reads. With none, there is no inventory.
    pub inventory_pages: u8,
}

impl ConversationRules {
    pub(super) const FIRST: Self = Self {
        initializes_after_legacy_discovery: false,
        initializes_after_header_mismatch: false,
        rediscovers_after_refused_initialize: false,
        names_refused_versions: false,
        recognizes_servers_without_tools: false,
        doubts_bare_forbidden_stream: false,
        refuses_downgrades: false,
        returns_cookies: false,
        server_requests: 0,
        resumptions: 0,
        resumption_waits: Duration::ZERO,
        new_sessions: 0,
        inventory_pages: 0,
    };

    pub(super) const SECOND: Self = Self {
        initializes_after_legacy_discovery: true,
        initializes_after_header_mismatch: true,
        rediscovers_after_refused_initialize: true,
        names_refused_versions: true,
        recognizes_servers_without_tools: true,
        doubts_bare_forbidden_stream: true,
        refuses_downgrades: true,
        returns_cookies: true,
        server_requests: 5,
        resumptions: 5,
        resumption_waits: Duration::from_secs(15),
        new_sessions: 2,
        inventory_pages: 10,
    };
}
