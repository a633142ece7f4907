//! Every request that the census can make of a server. There is no way to write `tools/call`.

use census_model::evidence::{Headers, Method, Request};
use url::Url;

use crate::Awaited;

pub(crate) const MODERN: &str = "2026-07-28";
/// Newest first.
pub(crate) const LEGACY: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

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
            Call::Robots => Awaited::Rules,
        }
    }

    /// The request as version `tool_version` of this tool sends it.
    pub fn request(&self, tool_version: &str) -> Request {
        let message = self.message(tool_version);
        let (method, accept) = match self.call {
            Call::Robots => (Method::Get, "text/plain, */*"),
            Call::OpenStream => (Method::Get, "text/event-stream"),
            Call::EndSession => (Method::Delete, "application/json, text/event-stream"),
            _ => (Method::Post, "application/json, text/event-stream"),
        };
        let (version, rpc_method, session) = match &self.dialect {
            Dialect::Opening => (None, None, None),
            Dialect::Modern => (Some(MODERN), message.as_ref().map(|(method, _)| *method), None),
            Dialect::Legacy { version, session } => (Some(version.as_str()), None, session.as_deref()),
        };
        let headers = [
            ("accept", Some(accept)),
            ("content-type", message.as_ref().map(|_| "application/json")),
            ("mcp-protocol-version", version),
            ("mcp-method", rpc_method),
            ("mcp-session-id", session),
        ];
        let headers: Headers =
            headers.into_iter().filter_map(|(name, value)| Some((name.into(), value?.into()))).collect();
        Request { method, url: self.url.to_string(), headers, body: message.map(|(_, body)| body) }
    }

    fn message(&self, tool_version: &str) -> Option<(&'static str, String)> {
        let client = format!(r#"{{"name":"mcp-census","version":{}}}"#, census_model::json::quoted(tool_version));
        let (method, own) = match &self.call {
            Call::Robots | Call::EndSession | Call::OpenStream => return None,
            Call::Initialized => {
                let method = "notifications/initialized";
                return Some((method, format!(r#"{{"jsonrpc":"2.0","method":"{method}"}}"#)));
            }
            Call::Discover => ("server/discover", None),
            Call::Initialize { version } => (
                "initialize",
                Some(format!(r#""protocolVersion":"{version}","capabilities":{{}},"clientInfo":{client}"#)),
            ),
            Call::ListTools { cursor } => ("tools/list", cursor.as_ref().map(|cursor| format!(r#""cursor":{cursor}"#))),
        };
        let meta = (self.dialect == Dialect::Modern).then(|| {
            let key = "io.modelcontextprotocol";
            format!(
                r#""_meta":{{"{key}/protocolVersion":"{MODERN}","{key}/clientInfo":{client},"{key}/clientCapabilities":{{}}}}"#
            )
        });
        let params = own.into_iter().chain(meta).collect::<Vec<_>>().join(",");
        Some((method, format!(r#"{{"jsonrpc":"2.0","id":{},"method":"{method}","params":{{{params}}}}}"#, self.id)))
    }
}
