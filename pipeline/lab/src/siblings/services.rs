//! MCP services whose registry entries and documents agree with their live answers, or do not.

use serde_json::{Value, json};

use crate::{
    mcp,
    wire::{
        reply::{JSON, Reply},
        request::Request,
    },
};

const NAMES: &str = "agrees silent stale-version stale-tools open-card-locked-guard locked paid garbled throttles gone \
    locked-and-failing";
const SERVER_CARD: &str = "/.well-known/mcp/server-card.json";

pub(super) fn rows(port: u16) -> Vec<Value> {
    let row = |name: &str, host: &str, path: &str| {
        let remote = json!({"type": "streamable-http", "url": format!("https://{host}.services.test:{port}{path}")});
        let version = if name == "stale-version" { "0.9.0" } else { "1.0.0" };
        let server = json!({"name": format!("test.services/{name}"), "version": version, "remotes": [remote]});
        json!({
            "server": server,
            "_meta": {"io.modelcontextprotocol.registry/official": {"status": "active", "isLatest": true}}
        })
    };
    let alone = NAMES.split_whitespace().map(|name| row(name, name, "/mcp"));
    alone.chain([row("shared-one", "shared", "/one/mcp"), row("shared-two", "shared", "/two/mcp")]).collect()
}

pub(super) fn answer(name: &str, request: &Request) -> Reply {
    let card = |card| Reply::json(200, &card);
    match (name, request.seen.path()) {
        ("gone", _) => Reply::empty(404),
        ("locked" | "locked-and-failing" | "open-card-locked-guard", "/mcp") => Reply::empty(401),
        ("locked-and-failing", _) => Reply::empty(500),
        ("locked", _) => card(json!({"error": "not found"})),
        (_, path) if path.ends_with("/mcp") => super::converse(request),
        ("agrees", SERVER_CARD) => card(json!({
            "serverInfo": {"version": "v1.0.0"}, "tools": mcp::usual_tools(), "protocolVersion": mcp::LEGACY,
            "authentication": {"required": false}, "health": "/health",
        })),
        ("agrees", "/health") => card(json!({"status": "ok", "tools": 3})),
        ("stale-tools", SERVER_CARD) => card(json!({"tools": ["get_forecast", "<b>get_wind</b>"]})),
        ("shared", SERVER_CARD) => card(json!({"endpoint": "/one/mcp", "toolCount": 7})),
        ("open-card-locked-guard", SERVER_CARD) => card(json!({"authentication": {"required": false}})),
        ("open-card-locked-guard", "/.well-known/agent-card.json") => card(json!({"name": name, "skills": []})),
        ("paid", "/.well-known/x402.json") => card(json!({"resources": [{"tool": "get_tides"}]})),
        ("garbled", SERVER_CARD) => Reply::new(200, JSON, r#"{"tools": ["#),
        ("throttles", _) => Reply::empty(429).header("retry-after", "3600"),
        _ => Reply::empty(404),
    }
}
