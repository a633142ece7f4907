//! Every request that the census can make of a server. There is no way to write `tools/call`.
//!
//! Replay compares each request with the one in the evidence, so the bytes that a method sends must never change.

use census_model::{
    evidence::{Headers, HttpMethod, Request},
    json::quoted,
};
use url::Url;

use crate::{
    Awaited, Query,
    versions::{MODERN, NEWEST_LEGACY, UNKNOWN_VERSION},
};

const JSON_OR_STREAM: &str = "application/json, text/event-stream";

/// What a request asks for.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Call {
    Robots,

    // The conversation.
    Discover,
    Initialize {
        version: &'static str,
    },
    Initialized,
    /// The cursor is JSON text, sent back exactly as it came.
    ListTools {
        cursor: Option<String>,
    },
    EndSession,
    /// The GET of the old HTTP+SSE transport.
    OpenStream,

    // The conformance pass.
    /// A JSON-RPC method that no server has.
    UnknownMethod,
    /// A discovery for a version that no server has.
    DiscoverUnknownVersion,
    /// A discovery whose `Mcp-Method` header names another method.
    DiscoverMismatched,
    /// An `initialize` without the user's own headers.
    AnonymousInitialize,
    /// A request with no body to the endpoint itself.
    Plain {
        method: HttpMethod,
        accept: &'static str,
    },
    /// A document under `/.well-known/`, of which only the start is read.
    WellKnown,

    // Scripts.
    /// A JSON document of a server that is being measured.
    Json,
    /// A JSON document from a service.
    Service,
    Query(Query),
}

/// How a request says which revision it follows.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) enum Dialect {
    /// Nothing is agreed yet.
    #[default]
    Opening,
    Modern,
    Legacy {
        version: String,
        session: Option<String>,
    },
}

impl Dialect {
    pub fn has_session(&self) -> bool {
        matches!(self, Self::Legacy { session: Some(_), .. })
    }
}

/// One request that a machine wants sent, with secrets as placeholders.
#[derive(Debug, Clone, PartialEq)]
pub struct ProbeRequest {
    pub(crate) url: Url,
    pub(crate) call: Call,
    /// The JSON-RPC id. Only a call that awaits an answer sends it.
    pub(crate) id: u32,
    pub(crate) dialect: Dialect,
}

impl ProbeRequest {
    /// A request that is no MCP message.
    pub(crate) fn plain(url: Url, call: Call) -> Self {
        Self { url, call, id: 0, dialect: Dialect::Opening }
    }

    /// The request for the robots.txt of `url`'s origin.
    pub fn robots(url: &Url) -> Self {
        let mut url = url.clone();
        url.set_path("/robots.txt");
        url.set_query(None);
        Self::plain(url, Call::Robots)
    }

    pub fn url(&self) -> &Url {
        &self.url
    }

    /// Aims it at the target of a redirect. A session id is a credential of the origin that issued it.
    pub(crate) fn redirect_to(&mut self, target: Url) {
        if target.origin() != self.url.origin()
            && let Dialect::Legacy { session, .. } = &mut self.dialect
        {
            *session = None;
        }
        self.url = target;
    }

    /// What the reader of the answer should wait for.
    pub fn awaited(&self) -> Awaited {
        match self.call {
            Call::Discover
            | Call::Initialize { .. }
            | Call::ListTools { .. }
            | Call::UnknownMethod
            | Call::DiscoverUnknownVersion
            | Call::DiscoverMismatched
            | Call::AnonymousInitialize => Awaited::Answer(self.id),
            Call::Initialized | Call::EndSession | Call::Plain { .. } => Awaited::Nothing,
            Call::OpenStream => Awaited::Endpoint,
            Call::Robots | Call::WellKnown => Awaited::Rules,
            Call::Json | Call::Service | Call::Query(_) => Awaited::Json,
        }
    }

    /// Whether it goes without any headers that the user gave.
    pub fn is_anonymous(&self) -> bool {
        matches!(
            self.call,
            Call::Robots
                | Call::WellKnown
                | Call::Json
                | Call::Service
                | Call::AnonymousInitialize
                | Call::Plain { method: HttpMethod::Options, .. }
        )
    }

    /// Whether it goes to a service that the publisher configured, whose word on its quota is then followed.
    pub fn is_for_service(&self) -> bool {
        matches!(self.call, Call::Service | Call::Query(_))
    }

    /// The HTTP request, as version `tool_version` of this tool sends it and as evidence records it.
    pub fn request(&self, tool_version: &str) -> Request {
        let (method, accept) = self.http_method_and_accept();
        let body = self.body(tool_version);
        let mut headers = Headers::new();
        let mut set = |name: &str, value: &str| headers.insert(name.to_owned(), value.to_owned());
        set("accept", accept);
        if body.is_some() {
            set("content-type", "application/json");
        }
        match &self.dialect {
            Dialect::Opening => {}
            Dialect::Modern => {
                set("mcp-protocol-version", self.modern_version());
                if self.call == Call::DiscoverMismatched {
                    set("mcp-method", "tools/list");
                } else if let Some(rpc_method) = self.rpc_method() {
                    set("mcp-method", rpc_method);
                }
            }
            Dialect::Legacy { version, session } => {
                set("mcp-protocol-version", version);
                if let Some(session) = session {
                    set("mcp-session-id", session);
                }
            }
        }
        if method == HttpMethod::Options {
            set("origin", "https://client.invalid");
            set("access-control-request-method", "POST");
        }
        Request { method, url: self.url.to_string(), headers, body }
    }

    fn http_method_and_accept(&self) -> (HttpMethod, &'static str) {
        match self.call {
            Call::Robots => (HttpMethod::Get, "text/plain, */*"),
            Call::OpenStream => (HttpMethod::Get, "text/event-stream"),
            Call::WellKnown | Call::Json | Call::Service => (HttpMethod::Get, "application/json, */*;q=0.1"),
            Call::Query(_) => (HttpMethod::Post, "application/json"),
            Call::Plain { method, accept } => (method, accept),
            Call::EndSession => (HttpMethod::Delete, JSON_OR_STREAM),
            _ => (HttpMethod::Post, JSON_OR_STREAM),
        }
    }

    fn modern_version(&self) -> &'static str {
        if self.call == Call::DiscoverUnknownVersion { UNKNOWN_VERSION } else { MODERN }
    }

    /// `None` if the request is no JSON-RPC message.
    fn rpc_method(&self) -> Option<&'static str> {
        match self.call {
            Call::Discover | Call::DiscoverUnknownVersion | Call::DiscoverMismatched => Some("server/discover"),
            Call::Initialize { .. } | Call::AnonymousInitialize => Some("initialize"),
            Call::Initialized => Some("notifications/initialized"),
            Call::ListTools { .. } => Some("tools/list"),
            Call::UnknownMethod => Some("mcp-census/no-such-method"),
            Call::Robots
            | Call::EndSession
            | Call::OpenStream
            | Call::Plain { .. }
            | Call::WellKnown
            | Call::Json
            | Call::Service
            | Call::Query(_) => None,
        }
    }

    fn body(&self, tool_version: &str) -> Option<String> {
        if let Call::Query(query) = &self.call {
            return Some(query.body());
        }
        let method = self.rpc_method()?;
        if self.call == Call::Initialized {
            return Some(format!(r#"{{"jsonrpc":"2.0","method":"{method}"}}"#));
        }
        let id = self.id;
        let params = self.params(tool_version).join(",");
        Some(format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"{method}","params":{{{params}}}}}"#))
    }

    /// The members of `params`, as JSON text.
    fn params(&self, tool_version: &str) -> Vec<String> {
        let client = format!(r#"{{"name":"mcp-census","version":{}}}"#, quoted(tool_version));
        let initialize =
            |version| format!(r#""protocolVersion":"{version}","capabilities":{{}},"clientInfo":{client}"#);
        let mut params = match &self.call {
            Call::Initialize { version } => vec![initialize(*version)],
            Call::AnonymousInitialize => vec![initialize(NEWEST_LEGACY)],
            Call::ListTools { cursor: Some(cursor) } => vec![format!(r#""cursor":{cursor}"#)],
            _ => Vec::new(),
        };
        if self.dialect == Dialect::Modern {
            let prefix = "io.modelcontextprotocol";
            let version = format!(r#""{prefix}/protocolVersion":"{}""#, self.modern_version());
            let info = format!(r#""{prefix}/clientInfo":{client}"#);
            let capabilities = format!(r#""{prefix}/clientCapabilities":{{}}"#);
            params.push(format!(r#""_meta":{{{version},{info},{capabilities}}}"#));
        }
        params
    }
}
