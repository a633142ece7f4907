//! MCP services whose registry entries and documents agree with their live answers, or do not.

use serde_json::{Value, json};

use crate::{
    mcp,
    registry::OFFICIAL_META,
    wire::{
        reply::{JSON, Reply},
        request::Request,
    },
};

/// Each has a host to itself, at `NAME.services.test`.
const NAMES: &[&str] = &[
    "agrees",
    "silent",
    "stale-version",
    "stale-tools",
    "open-card-locked-guard",
    "locked",
    "paid",
    "garbled",
    "throttles",
    "gone",
    "locked-and-failing",
];
const SERVER_CARD: &str = "/.well-known/mcp/server-card.json";

/// The services' rows in the registry.
pub(super) fn rows(port: u16) -> Vec<Value> {
    let mut rows = Vec::new();
    for &name in NAMES {
        rows.push(row(name, format!("https://{name}.services.test:{port}/mcp")));
    }
    // These two share a host, and so a server card that speaks of only one of them.
    rows.push(row("shared-one", format!("https://shared.services.test:{port}/one/mcp")));
    rows.push(row("shared-two", format!("https://shared.services.test:{port}/two/mcp")));
    rows
}

fn row(name: &str, url: String) -> Value {
    let remote = json!({"type": "streamable-http", "url": url});
    let version = if name == "stale-version" { "0.9.0" } else { "1.0.0" };
    json!({
        "server": {"name": format!("test.services/{name}"), "version": version, "remotes": [remote]},
        "_meta": {OFFICIAL_META: {"status": "active", "isLatest": true}},
    })
}

pub(super) fn answer(name: &str, request: &Request) -> Reply {
    let document = |body| Reply::json(200, &body);
    match (name, request.seen.path()) {
        ("gone", _) => Reply::empty(404),
        ("locked" | "locked-and-failing" | "open-card-locked-guard", "/mcp") => Reply::empty(401),
        ("locked-and-failing", _) => Reply::empty(500),
        ("locked", _) => document(json!({"error": "not found"})),
        (_, path) if path.ends_with("/mcp") => super::answer_mcp(request),
        ("agrees", SERVER_CARD) => document(json!({
            "serverInfo": {"version": "v1.0.0"},
            "tools": mcp::default_tools(),
            "protocolVersion": mcp::LEGACY,
            "authentication": {"required": false},
            "health": "/health",
        })),
        ("agrees", "/health") => document(json!({"status": "ok", "tools": 3})),
        ("stale-tools", SERVER_CARD) => document(json!({"tools": ["get_forecast", "<b>get_wind</b>"]})),
        ("shared", SERVER_CARD) => document(json!({"endpoint": "/one/mcp", "toolCount": 7})),
        ("open-card-locked-guard", SERVER_CARD) => document(json!({"authentication": {"required": false}})),
        ("open-card-locked-guard", "/.well-known/agent-card.json") => document(json!({"name": name, "skills": []})),
        ("paid", "/.well-known/x402.json") => document(json!({"resources": [{"tool": "get_tides"}]})),
        ("garbled", SERVER_CARD) => Reply::new(200, JSON, r#"{"tools": ["#),
        ("throttles", _) => Reply::empty(503).header("retry-after", "3600"),
        _ => Reply::empty(404),
    }
}
