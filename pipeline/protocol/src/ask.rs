//! Every request that the census can make of a server. There is no way to write `tools/call`.

use census_model::evidence::{Headers, HttpMethod, Request};
use url::Url;

use crate::{Awaited, Query};

pub(crate) const MODERN: &str = "2026-07-28";
/// Newest first.
pub(crate) const LEGACY: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

pub(crate) const UNKNOWN_VERSION: &str = "1999-01-01";

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Call {
    Robots,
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
    OpenStream,
    /// The rest serve only the conformance rules. This one is a method that no server has.
    Unknown,
    /// A discovery for a version that no server has.
    DiscoverUnknown,
    /// A discovery whose `Mcp-Method` header names another method.
    DiscoverMismatched,
    /// A request with no body to the endpoint itself.
    Plain {
        method: HttpMethod,
        accept: &'static str,
    },
    /// A well-known document.
    Document,
    /// An `initialize` without the user's own headers.
    Anonymous,
    /// A JSON document that a sibling census reads whole.
    Json,
    /// The same from a service.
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

/// One request, with secrets as placeholders.
#[derive(Debug, Clone, PartialEq)]
pub struct Ask {
    pub(crate) url: Url,
    pub(crate) call: Call,
    pub(crate) id: u32,
    pub(crate) dialect: Dialect,
}

impl Ask {
    /// The request for the robots.txt of `url`'s origin.
    pub fn robots(url: &Url) -> Self {
        let mut url = url.clone();
        url.set_path("/robots.txt");
        url.set_query(None);
        Self { url, call: Call::Robots, id: 0, dialect: Dialect::Opening }
    }

    pub fn url(&self) -> &Url {
        &self.url
    }

    /// What the reader of the answer should wait for.
    pub fn awaited(&self) -> Awaited {
        match self.call {
            Call::Discover | Call::Initialize { .. } | Call::ListTools { .. } => Awaited::Answer(self.id),
            Call::Initialized | Call::EndSession => Awaited::Nothing,
            Call::OpenStream => Awaited::Endpoint,
            Call::Robots | Call::Document => Awaited::Rules,
            Call::Unknown | Call::DiscoverUnknown | Call::DiscoverMismatched | Call::Anonymous => {
                Awaited::Answer(self.id)
            }
            Call::Plain { .. } => Awaited::Nothing,
            Call::Json | Call::Service | Call::Query(_) => Awaited::Json,
        }
    }

    /// Whether it goes without any headers that the user gave.
    pub fn is_anonymous(&self) -> bool {
        matches!(
            self.call,
            Call::Robots
                | Call::Document
                | Call::Json
                | Call::Service
                | Call::Anonymous
                | Call::Plain { method: HttpMethod::Options, .. }
        )
    }

    /// Whether it goes to a service that the publisher configured, whose word on its quota is then followed.
    pub fn is_for_service(&self) -> bool {
        matches!(self.call, Call::Service | Call::Query(_))
    }

    fn modern_version(&self) -> &'static str {
        if self.call == Call::DiscoverUnknown { UNKNOWN_VERSION } else { MODERN }
    }

    /// The request as version `tool_version` of this tool sends it.
    pub fn request(&self, tool_version: &str) -> Request {
        let message = self.message(tool_version);
        let (method, accept) = match self.call {
            Call::Robots => (HttpMethod::Get, "text/plain, */*"),
            Call::OpenStream => (HttpMethod::Get, "text/event-stream"),
            Call::Document | Call::Json | Call::Service => (HttpMethod::Get, "application/json, */*;q=0.1"),
            Call::Query(_) => (HttpMethod::Post, "application/json"),
            Call::Plain { method, accept } => (method, accept),
            Call::EndSession => (HttpMethod::Delete, "application/json, text/event-stream"),
            _ => (HttpMethod::Post, "application/json, text/event-stream"),
        };
        let (version, rpc_method, session) = match &self.dialect {
            Dialect::Opening => (None, None, None),
            Dialect::Modern if self.call == Call::DiscoverMismatched => (Some(MODERN), Some("tools/list"), None),
            Dialect::Modern => (Some(self.modern_version()), message.as_ref().map(|(method, _)| *method), None),
            Dialect::Legacy { version, session } => (Some(version.as_str()), None, session.as_deref()),
        };
        let is_preflight = method == HttpMethod::Options;
        let headers = [
            ("accept", Some(accept)),
            ("content-type", message.as_ref().map(|_| "application/json")),
            ("mcp-protocol-version", version),
            ("mcp-method", rpc_method),
            ("mcp-session-id", session),
            ("origin", is_preflight.then_some("https://client.invalid")),
            ("access-control-request-method", is_preflight.then_some("POST")),
        ];
        let headers: Headers =
            headers.into_iter().filter_map(|(name, value)| Some((name.into(), value?.into()))).collect();
        Request { method, url: self.url.to_string(), headers, body: message.map(|(_, body)| body) }
    }

    fn message(&self, tool_version: &str) -> Option<(&'static str, String)> {
        let client = format!(r#"{{"name":"mcp-census","version":{}}}"#, census_model::json::quoted(tool_version));
        let initialize = |version: &str| {
            ("initialize", Some(format!(r#""protocolVersion":"{version}","capabilities":{{}},"clientInfo":{client}"#)))
        };
        let (method, own) = match &self.call {
            Call::Robots
            | Call::EndSession
            | Call::OpenStream
            | Call::Plain { .. }
            | Call::Document
            | Call::Json
            | Call::Service => return None,
            Call::Query(query) => return Some(("", query.body())),
            Call::Initialized => {
                let method = "notifications/initialized";
                return Some((method, format!(r#"{{"jsonrpc":"2.0","method":"{method}"}}"#)));
            }
            Call::Discover | Call::DiscoverUnknown | Call::DiscoverMismatched => ("server/discover", None),
            Call::Unknown => ("mcp-census/no-such-method", None),
            Call::Initialize { version } => initialize(version),
            Call::Anonymous => initialize(LEGACY[0]),
            Call::ListTools { cursor } => ("tools/list", cursor.as_ref().map(|cursor| format!(r#""cursor":{cursor}"#))),
        };
        let meta = (self.dialect == Dialect::Modern).then(|| {
let key = "io.modelcontextprotocol";
let version = self.modern_version();
            format!(
                r#""_meta":{{"{key}/protocolVersion":"{version}","{key}/clientInfo":{client},"{key}/clientCapabilities":{{}}}}"#
            )
        });
        let params = own.into_iter().chain(meta).collect::<Vec<_>>().join(",");
        Some((method, format!(r#"{{"jsonrpc":"2.0","id":{},"method":"{method}","params":{{{params}}}}}"#, self.id)))
    }
}
