//! The MCP messages that the lab's servers share, and the smallest servers that a client can talk to.
//!
//! Messages are built as text, so that a server can also send what no JSON library would write.

use std::fmt::Display;

use serde_json::{Value, json};

use crate::{
    SESSION_ID,
    wire::{
        reply::{EVENT_STREAM, JSON, Reply, event},
        request::Request,
    },
};

/// The revision with no handshake, in which every request describes itself.
pub(crate) const MODERN: &str = "2026-07-28";
/// The newest revision with the `initialize` handshake.
pub(crate) const LEGACY: &str = "2025-11-25";
/// Newest first.
pub(crate) const LEGACY_VERSIONS: [&str; 4] = [LEGACY, "2025-06-18", "2025-03-26", "2024-11-05"];

/// The members that a cacheable result must have in the modern era, ready to splice into an object.
const MODERN_MEMBERS: &str = r#""resultType":"complete","ttlMs":300000,"cacheScope":"public""#;

// JSON-RPC error codes, and those that MCP adds.
pub(crate) const INVALID_REQUEST: i32 = -32600;
const METHOD_NOT_FOUND: i32 = -32601;
pub(crate) const INVALID_PARAMS: i32 = -32602;
pub(crate) const INTERNAL_ERROR: i32 = -32603;
pub(crate) const SERVER_ERROR: i32 = -32000;
pub(crate) const HEADER_MISMATCH: i32 = -32020;
pub(crate) const MISSING_CAPABILITY: i32 = -32021;
const UNSUPPORTED_VERSION: i32 = -32022;

pub(crate) fn tool(name: &str, description: &str) -> Value {
    let schema = json!({"type": "object", "properties": {"station": {"type": "string"}}, "required": ["station"]});
    json!({"name": name, "description": description, "inputSchema": schema})
}

/// The three tools of a server that is not about its tool list.
pub(crate) fn default_tools() -> Vec<Value> {
    vec![
        tool("get_forecast", "Gives tomorrow's weather at a station."),
        tool("get_tides", "Gives the next high and low water at a station."),
        tool("describe_station", "Gives a station's position and instruments."),
    ]
}

/// A 200 around `result`, which is JSON text so that it can be spliced, or be what no `Value` can hold.
pub(crate) fn result(request: &Request, result: &str) -> Reply {
    Reply::new(200, JSON, format!(r#"{{"jsonrpc":"2.0","id":{},"result":{result}}}"#, request.id))
}

pub(crate) fn error(request: &Request, status: u16, code: i32, message: &str) -> Reply {
    error_object(request, status, &json!({"code": code, "message": message}))
}

pub(crate) fn error_object(request: &Request, status: u16, error: &Value) -> Reply {
    Reply::new(status, JSON, format!(r#"{{"jsonrpc":"2.0","id":{},"error":{error}}}"#, request.id))
}

pub(crate) fn unknown_method(request: &Request, status: u16) -> Reply {
    error(request, status, METHOD_NOT_FOUND, "No such method")
}

pub(crate) fn unsupported_version(request: &Request, supported: &[&str]) -> Reply {
    let data = json!({"supported": supported, "requested": request.seen.header("mcp-protocol-version")});
    error_object(
        request,
        400,
        &json!({"code": UNSUPPORTED_VERSION, "message": "That version is not spoken here", "data": data}),
    )
}

/// How a server from before the modern era turns away anything outside a session, discovery included.
pub(crate) fn no_session() -> Reply {
    Reply::new(400, JSON, r#"{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":"Initialize first"}}"#)
}

pub(crate) fn wrong_http_method() -> Reply {
    Reply::empty(405).header("allow", "POST, DELETE")
}

/// The result of `initialize`.
pub(crate) fn initialized(request: &Request, version: &str) -> Reply {
    let rest = r#""capabilities":{"tools":{}},"serverInfo":{"name":"coastal-weather","version":"1.0.0"}"#;
    result(request, &format!(r#"{{"protocolVersion":"{version}",{rest}}}"#))
}

/// The result of `server/discover`.
pub(crate) fn discovered(request: &Request) -> Reply {
    let meta = r#""_meta":{"io.modelcontextprotocol/serverInfo":{"name":"coastal-weather","version":"2.0.0"}}"#;
    let offer = format!(r#""supportedVersions":["{MODERN}"],"capabilities":{{"tools":{{}}}}"#);
    result(request, &format!("{{{MODERN_MEMBERS},{offer},{meta}}}"))
}

/// The result of `tools/list` in the legacy era. `tools` is a JSON array.
pub(crate) fn legacy_tool_list(request: &Request, tools: impl Display) -> Reply {
    result(request, &format!(r#"{{"tools":{tools}}}"#))
}

/// The same in the modern era.
pub(crate) fn modern_tool_list(request: &Request, tools: impl Display) -> Reply {
    result(request, &format!(r#"{{{MODERN_MEMBERS},"tools":{tools}}}"#))
}

/// The refusal of a POST whose media types are not those that Streamable HTTP demands.
pub(crate) fn refuse_media_types(request: &Request) -> Option<Reply> {
    let seen = &request.seen;
    if !seen.header_contains("accept", JSON) || !seen.header_contains("accept", EVENT_STREAM) {
        return Some(error(request, 406, SERVER_ERROR, "Accept must name JSON and event streams"));
    }
    if !seen.header_contains("content-type", JSON) {
        return Some(error(request, 415, SERVER_ERROR, "The body must be JSON"));
    }
    None
}

/// A legacy server that keeps no state and answers in event streams. `tools` gives a JSON array.
pub(crate) fn stateless_legacy(request: &Request, tools: impl FnOnce() -> String) -> Reply {
    if let Some(reply) = answer_unless_rpc_request(request) {
        return reply;
    }
    let reply = if request.seen.is("initialize") {
        let params = request.params();
        let version = LEGACY_VERSIONS.into_iter().find(|&version| params["protocolVersion"] == version);
        initialized(request, version.unwrap_or(LEGACY)).header("mcp-session-id", SESSION_ID)
    } else if request.seen.header("mcp-session-id") != Some(SESSION_ID) {
        no_session()
    } else if request.seen.is("tools/list") {
        legacy_tool_list(request, tools())
    } else {
        unknown_method(request, 200)
    };
    reply.reframe(EVENT_STREAM, event)
}

/// A modern server that checks only the version header. `tools` gives a JSON array.
pub(crate) fn stateless_modern(request: &Request, tools: impl FnOnce() -> String) -> Reply {
    if let Some(reply) = answer_unless_rpc_request(request) {
        return reply;
    }
    if request.seen.header("mcp-protocol-version") != Some(MODERN) {
        unsupported_version(request, &[MODERN])
    } else if request.seen.is("server/discover") {
        discovered(request)
    } else if request.seen.is("tools/list") {
        modern_tool_list(request, tools())
    } else {
        unknown_method(request, 404)
    }
}

/// What both eras answer alike. `None` for a JSON-RPC request that came with the right media types.
fn answer_unless_rpc_request(request: &Request) -> Option<Reply> {
    match request.seen.method.as_str() {
        "DELETE" => Some(Reply::empty(200)),
        "POST" if request.id.is_null() => Some(Reply::empty(202)),
        "POST" => refuse_media_types(request),
        _ => Some(wrong_http_method()),
    }
}
