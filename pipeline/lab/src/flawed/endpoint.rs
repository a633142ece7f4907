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
const SUPPORTED_LEGACY_VERSIONS: &[&str] = LEGACY_VERSIONS.split_at(3).0;
const REFUSED_VERSION: &str = LEGACY_VERSIONS[3];

/// A typographic apostrophe in Windows-1252, which is not UTF-8.
const WINDOWS_APOSTROPHE: u8 = 0x92;

impl Server {
    fn is_modern_only(&self) -> bool {
        matches!(self.name, "sound-modern-only" | "legacy-era" | "get-stream-modern")
    }

    fn is_legacy_only(&self) -> bool {
        matches!(self.name, "modern-era" | "second-client" | "notification-refused" | "version-token")
    }

    pub(super) fn endpoint(&self, request: &Request) -> Reply {
        let seen = &request.seen;
        let has_token = seen.bearer_token() == Some(Flawed::TOKEN);
        match seen.method.as_str() {
            "OPTIONS" if self.is("options-preflight") => mcp::wrong_http_method(),
            "OPTIONS" => Reply::empty(204).header("access-control-allow-origin", "*"),
            _ if self.wants_token() && !has_token => self.challenge(),
            "HEAD" if self.is("head-mirrors-get") => Reply::empty(404),
            "GET" | "HEAD" => self.get(seen.header("accept").unwrap_or_default()),
            "DELETE" if !self.is_modern_only() => Reply::empty(200),
            "POST" => match mcp::refuse_media_types(request) {
                Some(refusal) => refusal,
                None => self.garbled(self.post(request)),
            },
            _ => mcp::wrong_http_method(),
        }
    }

    /// Spoils the bytes of a reply, for the servers whose flaw is there.
    fn garbled(&self, mut reply: Reply) -> Reply {
        if self.is("jsonrpc-member") {
            return reply.reframe(JSON, |text| text.replace(r#""jsonrpc":"2.0","#, ""));
        }
        if self.is("invalid-utf8") {
            for byte in &mut reply.body {
                if *byte == b'\'' {
                    *byte = WINDOWS_APOSTROPHE;
                }
            }
        }
        reply
    }

    fn get(&self, accept: &str) -> Reply {
        let accepts_stream = accept.contains(EVENT_STREAM);
        let prefers_json = accept.starts_with(JSON) && !self.is("get-accept-ranking");
        if accepts_stream && !prefers_json {
            return self.open_stream();
        }
        if self.is("get-json") && !accepts_stream {
            return mcp::wrong_http_method();
        }
        Reply::json(200, &json!({"name": "coastal-weather", "transport": "streamable-http"}))
    }

    fn open_stream(&self) -> Reply {
        match self.name {
            "get-stream" | "get-stream-modern" => Reply::new(404, HTML, "<h1>Not found</h1>"),
            "allow-header" => Reply::empty(405),
            "sound-with-405" => mcp::wrong_http_method(),
            _ if self.is_modern_only() => mcp::wrong_http_method(),
            _ => Reply::new(200, EVENT_STREAM, ": open\n\n"),
        }
    }

    fn post(&self, request: &Request) -> Reply {
        // Only a request of the modern era has its version in `_meta`.
        let params = request.params();
        match params["_meta"]["io.modelcontextprotocol/protocolVersion"].as_str() {
            Some(_) if self.is_legacy_only() => mcp::no_session(),
            Some(version) => self.modern(request, version),
            None if self.is_modern_only() => mcp::unsupported_version(request, &[MODERN]),
            None => self.legacy(request),
        }
    }

    fn modern(&self, request: &Request, version: &str) -> Reply {
        let method = request.seen.rpc.as_deref();
        if method != request.seen.header("mcp-method") && !self.is("header-mismatch") {
            return mcp::error(request, 400, mcp::HEADER_MISMATCH, "The headers differ from the body");
        }
        if version != MODERN && !self.is("version-refusal") {
            return mcp::unsupported_version(request, &[MODERN]);
        }
        match method {
            Some("server/discover") => cacheable_result(request, self.discovery()),
            Some("tools/list") if self.is("tools-listed") => broken_list(request),
            Some("tools/list") => cacheable_result(request, self.tools()),
            Some("prompts/list") => cacheable_result(request, self.prompts()),
            Some("resources/list") => cacheable_result(request, self.resources()),
            _ if self.is("unknown-method") => Reply::new(500, HTML, "<h1>Something went wrong</h1>"),
            _ => mcp::unknown_method(request, 404),
        }
    }

    fn discovery(&self) -> Value {
        let versions = if self.is("version-claims") { json!([MODERN, REFUSED_VERSION]) } else { json!([MODERN]) };
        let instructions = if self.is("opening-result") { json!(7) } else { json!("Ask by station.") };
        json!({
            "supportedVersions": versions,
            "capabilities": self.capabilities(),
            "instructions": instructions,
            "_meta": {"io.modelcontextprotocol/serverInfo": server_info()},
        })
    }

    fn legacy(&self, request: &Request) -> Reply {
        let method = request.seen.rpc.as_deref();
        if method == Some("initialize") {
            return self.initialize(request);
        }
        if request.seen.header("mcp-session-id") != Some(SESSION_ID) {
            return mcp::no_session();
        }
        match method {
            Some("notifications/initialized") => match self.name {
                "notification-status" => Reply::json(200, &json!({})),
                "notification-refused" => Reply::empty(400),
                _ => Reply::empty(202),
            },
            Some("ping") if self.is("session-kept") => Reply::empty(404),
            Some("ping") if !self.is("ping") => mcp::result(request, "{}"),
            Some("prompts/list") => mcp::result(request, &self.prompts().to_string()),
            Some("resources/list") => mcp::result(request, &self.resources().to_string()),
            Some("tools/list") if self.is("tools-listed") => broken_list(request),
            Some("tools/list") => mcp::result(request, &self.tools().to_string()),
            _ if self.is("unknown-method-legacy") => {
                mcp::error(request, 200, mcp::INVALID_PARAMS, "Invalid parameters")
            }
            _ => mcp::unknown_method(request, 200),
        }
    }

    fn initialize(&self, request: &Request) -> Reply {
        let openings = self.log.requests().iter().filter(|seen| seen.rpc.as_deref() == Some("initialize")).count();
        if self.is("second-client") && openings > 1 {
            return mcp::error(request, 400, mcp::INVALID_PARAMS, "Server already initialized");
        }
        let params = request.params();
        let requested = params["protocolVersion"].as_str().unwrap_or_default();
        let version = if self.is("version-token") {
            "the newest one"
        } else if self.is("version-negotiation") || SUPPORTED_LEGACY_VERSIONS.contains(&requested) {
            requested
        } else {
            LEGACY
        };
        let result =
            json!({"protocolVersion": version, "capabilities": self.capabilities(), "serverInfo": server_info()});
        let mut reply = mcp::result(request, &result.to_string()).header("mcp-session-id", SESSION_ID);
        if self.is("session-header") {
            reply.headers.push(("mcp-session-id", SESSION_ID.to_owned()));
        }
        reply
    }

    fn capabilities(&self) -> Value {
        match self.name {
            "tools-declared" => json!({}),
            "sound" | "prompts-listed" | "resources-listed" => json!({"tools": {}, "prompts": {}, "resources": {}}),
            _ => json!({"tools": {}}),
        }
    }

    fn prompts(&self) -> Value {
        let name = if self.is("prompts-listed") { json!(null) } else { json!("plan_a_sail") };
        json!({"prompts": [{"name": name}]})
    }

    fn resources(&self) -> Value {
        let uri = if self.is("resources-listed") { json!(null) } else { json!("weather://stations") };
        json!({"resources": [{"name": "stations", "uri": uri}]})
    }

    fn tools(&self) -> Value {
        let mut tools = mcp::default_tools();
        let first = &mut tools[0];
        match self.name {
            "tool-list-result" => first["annotations"] = json!({"readOnlyHint": "yes"}),
            "tool-names" => first["name"] = json!("get the forecast"),
            "tool-schema-valid" => first["inputSchema"]["properties"]["station"]["type"] = json!("text"),
            "tool-schema-hollow" => {
                first["inputSchema"] = json!({"$schema": "http://json-schema.org/draft-07/schema#"})
            }
            "token-cost" => first["description"] = json!("It may rain. ".repeat(3000)),
            "header-annotations" => first["inputSchema"]["properties"]["station"]["x-mcp-header"] = json!("a station"),
            "client-claude" => first["inputSchema"]["properties"]["filter[coast]"] = json!({"type": "string"}),
            "client-vscode" => first["inputSchema"]["properties"]["days"] = json!({"type": "array"}),
            "client-gemini" => first["inputSchema"]["properties"]["days"] = json!({"enum": [1, 2]}),
            "client-openai" => first["inputSchema"] = json!({"type": "object"}),
            _ => {}
        }
        json!({"tools": tools})
    }
}

fn server_info() -> Value {
    json!({"name": "coastal-weather", "version": "2.0.0"})
}

/// Adds the members that the modern era demands of a result that can be cached.
fn cacheable_result(request: &Request, mut result: Value) -> Reply {
    result["resultType"] = json!("complete");
    result["ttlMs"] = json!(300_000);
    result["cacheScope"] = json!("public");
    mcp::result(request, &result.to_string())
}

fn broken_list(request: &Request) -> Reply {
    mcp::error(request, 200, mcp::INTERNAL_ERROR, "The list is broken")
}
