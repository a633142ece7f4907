//! Servers for the conformance rules. Each differs from a sound one in the one way that its name says.

mod documents;
mod endpoint;

use std::{io, sync::Arc};

use tokio::task::JoinSet;

use crate::wire::{
    reply::Reply,
    request::{Request, RequestLog, Seen},
    server::{self, Handler},
};

/// Most are named after the rule that they fail. Those that start with `sound` fail no MUST or SHOULD, and those
/// that start with `odd` serve a document that cannot be used.
const NAMES: &[&str] = &[
    "sound",
    "sound-oauth",
    "sound-modern-only",
    "sound-with-405",
    "get-json",
    "get-accept-ranking",
    "get-stream",
    "get-stream-modern",
    "head-mirrors-get",
    "options-preflight",
    "allow-header",
    "ownership-file",
    "modern-era",
    "legacy-era",
    "version-negotiation",
    "version-refusal",
    "version-claims",
    "unknown-method",
    "unknown-method-legacy",
    "header-mismatch",
    "notification-status",
    "second-client",
    "session-header",
    "session-kept",
    "ping",
    "opening-result",
    "tool-list-result",
    "prompts-listed",
    "resources-listed",
    "tools-listed",
    "tools-declared",
    "tool-names",
    "tool-schema-valid",
    "tool-schema-hollow",
    "token-cost",
    "header-annotations",
    "client-claude",
    "client-vscode",
    "client-gemini",
    "client-openai",
    "auth-challenge",
    "auth-discovery",
    "auth-resource-metadata",
    "auth-metadata-inserted",
    "auth-metadata-appended",
    "auth-scope",
    "auth-server-metadata",
    "auth-pkce",
    "invalid-utf8",
    "jsonrpc-member",
    "notification-refused",
    "version-token",
    "odd-garbled-metadata",
    "odd-huge-metadata",
    "odd-forbidden-issuer",
];

/// Runs until dropped.
pub struct Flawed {
    servers: Vec<Arc<Server>>,
    _tasks: JoinSet<()>,
}

impl Flawed {
    /// What the servers that want a credential take as a bearer token.
    pub const TOKEN: &str = crate::SECRET;

    /// Starts every server, each on a port of 127.0.0.1.
    pub async fn start() -> io::Result<Flawed> {
        let mut servers = Vec::new();
        let mut tasks = JoinSet::new();
        for &name in NAMES {
            let (listener, port) = server::listen()?;
            let handler = Arc::new(Server { name, origin: server::origin(port), log: RequestLog::default() });
            tasks.spawn(server::serve(listener, None, handler.clone()));
            servers.push(handler);
        }
        Ok(Flawed { servers, _tasks: tasks })
    }

    /// Each name with its endpoint.
    pub fn urls(&self) -> impl Iterator<Item = (&'static str, String)> {
        self.servers.iter().map(|server| (server.name, format!("{}/mcp", server.origin)))
    }

    /// Every request that the server of this name has received, oldest first.
    pub fn requests(&self, name: &str) -> Vec<Seen> {
        match self.servers.iter().find(|server| server.is(name)) {
            Some(server) => server.log.requests(),
            None => Vec::new(),
        }
    }
}

/// Every server runs the same code, which asks for the server's name wherever one of them differs.
struct Server {
    name: &'static str,
    origin: String,
    log: RequestLog,
}

impl Server {
    fn is(&self, name: &str) -> bool {
        self.name == name
    }

    fn wants_token(&self) -> bool {
        self.is("sound-oauth") || self.name.starts_with("auth-") || self.name.starts_with("odd-")
    }
}

impl Handler for Server {
    fn answer(&self, request: &Request) -> Reply {
        let seen = &request.seen;
        self.log.record(seen);
        let reply = if seen.path() == "/mcp" { self.endpoint(request) } else { self.document(seen.path()) };
        reply.for_method(&seen.method)
    }
}
