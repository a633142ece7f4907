//! The endpoint of a flawed server, in both eras.

use serde_json::{Value, json};

use super::{Flawed, Server};
use crate::{
    SESSION_ID,
    mcp::{self, LEGACY, LEGACY_VERSIONS, MODERN},
    wire::{
        reply::{EVENT_STREAM, HTML, JSON, Reply},
        request::Request,
    },
};

/// The oldest revision is left out, so that there is one to refuse.
const SPOKEN: &[&str] = LEGACY_VERSIONS.split_at(3).0;

impl Server {
    fn is_modern_only(&self) -> bool {
        matches!(self.name, "sound-modern-only" | "legacy-era" | "get-stream-modern")
    }

    pub(super) fn endpoint(&self, request: &Request) -> Reply {
        let seen = &request.seen;
        let has_token = seen.header("authorization").and_then(|it| it.strip_prefix("Bearer ")) == Some(Flawed::TOKEN);
        match seen.method.as_str() {
            "OPTIONS" if self.is("options-preflight") => mcp::wrong_http_method(),
            "OPTIONS" => Reply::empty(204).header("access-control-allow-origin", "*"),
            _ if self.wants_token() && !has_token => self.challenge(),
            "HEAD" if self.is("head-mirrors-get") => Reply::empty(404),
            "GET" | "HEAD" => self.get(seen.header("accept").unwrap_or_default()),
            "DELETE" if !self.is_modern_only() => Reply::empty(200),
            "POST" => mcp::refuse_media_types(request).unwrap_or_else(|| self.garbled(self.post(request))),
            _ => mcp::wrong_http_method(),
        }
    }

    fn garbled(&self, reply: Reply) -> Reply {
        match self.name {
            "jsonrpc-member" => reply.reframed(JSON, |text| text.replace(r#""jsonrpc":"2.0","#, "")),
            "invalid-utf8" => Reply {
                body: reply.body.iter().map(|byte| if *byte == b'\'' { 0x92 } else { *byte }).collect(),
                ..reply
            },
            _ => reply,
        }
    }

    fn get(&self, accept: &str) -> Reply {
        let names_stream = accept.contains(EVENT_STREAM);
        let wants_stream = names_stream && (!accept.starts_with(JSON) || self.is("get-accept-ranking"));
        match (self.name, wants_stream) {
            ("get-stream" | "get-stream-modern", true) => Reply::new(404, HTML, "<h1>Not found</h1>"),
            ("allow-header", true) => Reply::empty(405),
            ("sound-with-405", true) => mcp::wrong_http_method(),
            (_, true) if self.is_modern_only() => mcp::wrong_http_method(),
            (_, true) => Reply::new(200, EVENT_STREAM, ": open\n\n"),
            ("get-json", false) if !names_stream => mcp::wrong_http_method(),
            _ => Reply::json(200, &json!({"name": "coastal-weather", "transport": "streamable-http"})),
        }
    }

    fn post(&self, request: &Request) -> Reply {
        let version = request.params()["_meta"]["io.modelcontextprotocol/protocolVersion"].clone();
        match version.as_str() {
            Some(_) if matches!(self.name, "modern-era" | "notification-refused" | "version-token") => {
                mcp::no_session()
            }
            Some(version) => self.modern(request, version),
            None if self.is_modern_only() => mcp::unsupported_version(request, &[MODERN]),
            None => self.legacy(request),
        }
    }

    fn modern(&self, request: &Request, version: &str) -> Reply {
        let seen = &request.seen;
        let cacheable = |mut result: Value| {
            (result["resultType"], result["ttlMs"], result["cacheScope"]) =
                (json!("complete"), json!(300_000), json!("public"));
            mcp::result(request, &result.to_string())
        };
        match seen.rpc.as_deref() {
            rpc if rpc != seen.header("mcp-method") && !self.is("header-mismatch") => {
                mcp::error(request, 400, -32020, "The headers differ from the body")
            }
            _ if version != MODERN && !self.is("version-refusal") => mcp::unsupported_version(request, &[MODERN]),
            Some("server/discover") => {
                let listed = if self.is("version-claims") { &[MODERN, LEGACY_VERSIONS[3]][..] } else { &[MODERN] };
                let instructions = if self.is("opening-result") { json!(7) } else { json!("Ask by station.") };
                cacheable(
                    json!({"supportedVersions": listed, "capabilities": self.capabilities(), "instructions": instructions,
                                 "_meta": {"io.modelcontextprotocol/serverInfo": {"name": "coastal-weather", "version": "2.0.0"}}}),
                )
            }
            Some("tools/list") if self.is("tools-listed") => mcp::error(request, 200, -32603, "The list is broken"),
            Some("tools/list") => cacheable(self.tools()),
            _ if self.is("unknown-method") => Reply::new(500, HTML, "<h1>Something went wrong</h1>"),
            _ => mcp::unknown_method(request, 404),
        }
    }

    fn legacy(&self, request: &Request) -> Reply {
        match request.seen.rpc.as_deref() {
            Some("initialize") => {
                let asked = request.params()["protocolVersion"].as_str().unwrap_or_default().to_owned();
                let version =
                    if SPOKEN.contains(&asked.as_str()) || self.is("version-negotiation") { &asked } else { LEGACY };
                let version = if self.is("version-token") { "the newest one" } else { version };
                let info = json!({"name": "coastal-weather", "version": "2.0.0"});
                let result =
                    json!({"protocolVersion": version, "capabilities": self.capabilities(), "serverInfo": info});
                mcp::result(request, &result.to_string()).header("mcp-session-id", SESSION_ID)
            }
            _ if request.seen.header("mcp-session-id") != Some(SESSION_ID) => mcp::no_session(),
            Some("notifications/initialized") if self.is("notification-status") => Reply::json(200, &json!({})),
            Some("notifications/initialized") => Reply::empty(if self.is("notification-refused") { 400 } else { 202 }),
            Some("ping") => mcp::result(request, "{}"),
            Some("tools/list") if self.is("tools-listed") => mcp::error(request, 200, -32603, "The list is broken"),
            Some("tools/list") => mcp::result(request, &self.tools().to_string()),
            _ if self.is("unknown-method-legacy") => mcp::error(request, 200, -32602, "Invalid parameters"),
            _ => mcp::unknown_method(request, 200),
        }
    }

    fn capabilities(&self) -> Value {
        if self.is("tools-declared") { json!({}) } else { json!({"tools": {}}) }
    }

    fn tools(&self) -> Value {
        let mut tools = mcp::usual_tools();
        let first = &mut tools[0];
        match self.name {
            "tool-list-result" => first["annotations"] = json!({"readOnlyHint": "yes"}),
            "tool-names" => first["name"] = json!("get the forecast"),
            "tool-schema-valid" => first["inputSchema"]["properties"]["station"]["type"] = json!("text"),
            "tool-schema-hollow" => {
                first["inputSchema"] = json!({"$schema": "http://json-schema.org/draft-07/schema#"})
            }
            "token-cost" => first["description"] = json!("It may rain. ".repeat(3000)),
            _ => {}
        }
        json!({"tools": tools})
    }
}
