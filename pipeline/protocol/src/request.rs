//! Every request that the census can make of a server. There is no way to write `tools/call`.
//!
//! Replay compares each request with the one in the evidence, so the bytes that a method sends must never change.

use std::time::Duration;

use census_model::{
    evidence::{Headers, HttpMethod, Request},
    json::quoted,
};
use url::Url;

use crate::{
    Awaited, Query,
    authorization::is_shared_document,
    conversation::ItemKind,
    jsonrpc::ServerRequest,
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
    /// A page of prompts, resources or templates.
    ListItems {
        list: ItemKind,
        cursor: Option<String>,
    },
    EndSession,
    /// The GET of the old HTTP+SSE transport.
    OpenStream,
    /// The answer to a request that the server has made.
    Answer(ServerRequest),
    /// The GET that takes up a stream which was cut before its answer.
    Resume {
        last_event_id: String,
        after: Duration,
    },

    // The conformance pass.
    Ping,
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
    /// The answer to `initialize` has begun, and has named a session.
    Initializing {
        session: String,
    },
    Modern,
    Legacy {
        version: String,
        session: Option<String>,
    },
}

impl Dialect {
    pub fn has_session(&self) -> bool {
        matches!(self, Self::Initializing { .. } | Self::Legacy { session: Some(_), .. })
    }
}

/// What a request has to do with the cookies of a conversation.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CookieUse {
    /// It opens a conversation, so the cookies of any earlier one are dropped.
    Starts,
    Continues,
    /// It is no part of a conversation.
    Unrelated,
}

/// One request that a machine wants sent, with secrets as placeholders.
#[derive(Debug, Clone, PartialEq)]
pub struct ProbeRequest {
    pub(crate) url: Url,
    pub(crate) call: Call,
    /// The JSON-RPC id. Only a call that awaits an answer sends it.
    pub(crate) id: u32,
    pub(crate) dialect: Dialect,
    /// Reading stops at a request of the server's, so that it can be answered.
    pub(crate) stops_at_requests: bool,
    /// The name in `clientInfo`, in place of ours. A census never has one.
    pub(crate) client: Option<Box<str>>,
}

impl ProbeRequest {
    /// A request that is no MCP message.
    pub(crate) fn plain(url: Url, call: Call) -> Self {
        Self { url, call, id: 0, dialect: Dialect::Opening, stops_at_requests: false, client: None }
    }

    /// The request for the robots.txt of `url`'s origin.
    pub fn robots(url: &Url) -> Self {
        let mut url = url.clone();
        url.set_path("/robots.txt");
        url.set_query(None);
        Self::plain(url, Call::Robots)
    }

    /// The same request, from a client of another name if one is given.
    pub fn as_client(&self, name: Option<&str>) -> Self {
        Self { client: name.map(Box::from), ..self.clone() }
    }

    pub fn url(&self) -> &Url {
        &self.url
    }

    /// Aims it at the target of a redirect. A session id is a credential of the origin that issued it.
    pub(crate) fn redirect_to(&mut self, target: Url) {
        if target.origin() != self.url.origin() {
            match &mut self.dialect {
                Dialect::Legacy { session, .. } => *session = None,
                Dialect::Initializing { .. } => self.dialect = Dialect::Opening,
                Dialect::Opening | Dialect::Modern => {}
            }
        }
        self.url = target;
    }

    /// What the reader of the answer should wait for.
    pub fn awaited(&self) -> Awaited {
        match self.call {
            Call::Initialize { .. } | Call::ListTools { .. } | Call::ListItems { .. } | Call::Resume { .. }
                if self.stops_at_requests =>
            {
                Awaited::AnswerOrRequest(self.id)
            }
            Call::Discover
            | Call::Initialize { .. }
            | Call::ListItems { .. }
            | Call::ListTools { .. }
            | Call::Resume { .. }
            | Call::Ping
            | Call::UnknownMethod
            | Call::DiscoverUnknownVersion
            | Call::DiscoverMismatched
            | Call::AnonymousInitialize => Awaited::Answer(self.id),
            Call::Initialized | Call::Answer(_) | Call::EndSession | Call::Plain { .. } => Awaited::Nothing,
            Call::OpenStream => Awaited::Endpoint,
            Call::Robots | Call::WellKnown => Awaited::Rules,
            Call::Json | Call::Service | Call::Query(_) => Awaited::Json,
        }
    }

    /// How long the server has asked a client to wait before this request.
    pub fn delay(&self) -> Duration {
        match self.call {
            Call::Resume { after, .. } => after,
            _ => Duration::ZERO,
        }
    }

    pub fn cookie_use(&self) -> CookieUse {
        match self.call {
            Call::Discover | Call::OpenStream | Call::AnonymousInitialize => CookieUse::Starts,
            Call::Initialize { .. }
            | Call::Initialized
            | Call::ListItems { .. }
            | Call::ListTools { .. }
            | Call::EndSession
            | Call::Answer(_)
            | Call::Resume { .. }
            | Call::Ping
            | Call::UnknownMethod => CookieUse::Continues,
            Call::Plain { .. } if self.dialect.has_session() => CookieUse::Continues,
            _ => CookieUse::Unrelated,
        }
    }

    /// Whether `recorded` is this request. A cookie is not compared, since only the live prober knows its value.
    pub fn is_recorded_as(&self, recorded: &Request, tool_version: &str) -> bool {
        let mut request = self.request(tool_version);
        if let Some(cookie) = recorded.headers.get("cookie")
            && self.cookie_use() == CookieUse::Continues
        {
            request.headers.insert("cookie".to_owned(), cookie.clone());
        }
        request == *recorded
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

    /// Whether its answer can serve every endpoint that leads to it.
    pub fn is_for_shared_document(&self) -> bool {
        self.call == Call::WellKnown && is_shared_document(self.url.as_str())
    }

    /// Whether it posts a question to a service.
    pub fn is_query(&self) -> bool {
        matches!(self.call, Call::Query(_))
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
            Dialect::Initializing { session } => {
                set("mcp-session-id", session);
            }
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
        if let Call::Resume { last_event_id, .. } = &self.call {
            set("last-event-id", last_event_id);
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
            Call::OpenStream | Call::Resume { .. } => (HttpMethod::Get, "text/event-stream"),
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

    /// `None` unless it is a JSON-RPC request or notification.
    fn rpc_method(&self) -> Option<&'static str> {
        match self.call {
            Call::Discover | Call::DiscoverUnknownVersion | Call::DiscoverMismatched => Some("server/discover"),
            Call::Initialize { .. } | Call::AnonymousInitialize => Some("initialize"),
            Call::Initialized => Some("notifications/initialized"),
            Call::ListTools { .. } => Some("tools/list"),
            Call::ListItems { list, .. } => Some(list.method()),
            Call::Ping => Some("ping"),
            Call::UnknownMethod => Some("mcp-census/no-such-method"),
            Call::Robots
            | Call::EndSession
            | Call::OpenStream
            | Call::Answer(_)
            | Call::Resume { .. }
            | Call::Plain { .. }
            | Call::WellKnown
            | Call::Json
            | Call::Service
            | Call::Query(_) => None,
        }
    }

    fn body(&self, tool_version: &str) -> Option<String> {
        match &self.call {
            Call::Query(query) => return Some(query.body()),
            Call::Answer(request) => return Some(request.answer()),
            _ => {}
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
        let client = format!(
            r#"{{"name":{},"version":{}}}"#,
            quoted(self.client.as_deref().unwrap_or("mcp-census")),
            quoted(tool_version)
        );
        let initialize =
            |version| format!(r#""protocolVersion":"{version}","capabilities":{{}},"clientInfo":{client}"#);
        let mut params = match &self.call {
            Call::Initialize { version } => vec![initialize(*version)],
            Call::AnonymousInitialize => vec![initialize(NEWEST_LEGACY)],
            Call::ListTools { cursor: Some(cursor) } | Call::ListItems { cursor: Some(cursor), .. } => {
                vec![format!(r#""cursor":{cursor}"#)]
            }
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
