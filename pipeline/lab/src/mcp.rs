//! The MCP messages and checks that the corpus and the fleet share.

use serde_json::{Value, json};

use crate::wire::{
    reply::{EVENT_STREAM, JSON, Reply},
    request::Request,
};

pub(crate) const MODERN: &str = "2026-07-28";
pub(crate) const LEGACY: &str = "2025-11-25";
pub(crate) const LEGACY_VERSIONS: [&str; 4] = [LEGACY, "2025-06-18", "2025-03-26", "2024-11-05"];

/// The members that a cacheable result must have in the modern era, ready to splice into an object.
pub(crate) const MODERN_MEMBERS: &str = r#""resultType":"complete","ttlMs":300000,"cacheScope":"public""#;

pub(crate) fn tool(name: &str, description: &str) -> Value {
    let schema = json!({"type": "object", "properties": {"station": {"type": "string"}}, "required": ["station"]});
    json!({"name": name, "description": description, "inputSchema": schema})
}

/// The three tools of a server that is not about its tool list.
pub(crate) fn usual_tools() -> Vec<Value> {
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
    error(request, status, -32601, "No such method")
}

pub(crate) fn unsupported_version(request: &Request, supported: &[&str]) -> Reply {
    let data = json!({"supported": supported, "requested": request.seen.header("mcp-protocol-version")});
    error_object(request, 400, &json!({"code": -32022, "message": "That version is not spoken here", "data": data}))
}

/// How a server from before the modern era turns away anything outside a session, discovery included.
pub(crate) fn no_session() -> Reply {
    Reply::new(400, JSON, r#"{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":"Initialize first"}}"#)
}

pub(crate) fn wrong_http_method() -> Reply {
    Reply::empty(405).header("allow", "POST, DELETE")
}

pub(crate) fn initialized(request: &Request, version: &str) -> Reply {
    let rest = r#""capabilities":{"tools":{}},"serverInfo":{"name":"coastal-weather","version":"1.0.0"}"#;
    result(request, &format!(r#"{{"protocolVersion":"{version}",{rest}}}"#))
}

pub(crate) fn discovered(request: &Request) -> Reply {
    let meta = r#""_meta":{"io.modelcontextprotocol/serverInfo":{"name":"coastal-weather","version":"2.0.0"}}"#;
    let offer = format!(r#""supportedVersions":["{MODERN}"],"capabilities":{{"tools":{{}}}}"#);
    result(request, &format!("{{{MODERN_MEMBERS},{offer},{meta}}}"))
}

/// The refusal of a POST whose media types are not those that Streamable HTTP demands.
pub(crate) fn refuse_media_types(request: &Request) -> Option<Reply> {
    let names = |header, media_type| request.seen.header(header).is_some_and(|value| value.contains(media_type));
    if !names("accept", JSON) || !names("accept", EVENT_STREAM) {
        Some(error(request, 406, -32000, "Accept must name JSON and event streams"))
    } else if !names("content-type", JSON) {
        Some(error(request, 415, -32000, "The body must be JSON"))
    } else {
        None
    }
}
