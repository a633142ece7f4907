//! Things that answer at a listed URL but are not MCP servers.

use serde_json::json;

use crate::{
    corpus::{conduct::exactly, specimen::Specimen},
    mcp,
    wire::reply::{HTML, JSON, Reply, TEXT},
};

pub(super) fn all() -> Vec<Specimen> {
    vec![
        Specimen::new(
            "not-found",
            "Answers 404 to everything.",
            failed!("NOT_MCP", "http_error", "http_status": 404),
            |_| Reply::new(404, TEXT, "Nothing lives here."),
        )
        .conduct(|requests| exactly(requests, 1, "GET")),
        Specimen::new(
            "gone",
            "Answers 410, which is no reason to try HTTP+SSE.",
            failed!("NOT_MCP", "http_error", "http_status": 410),
            |_| Reply::empty(410),
        )
        .conduct(|requests| exactly(requests, 0, "GET")),
        Specimen::new(
            "home-page",
            "Serves a web page that happens to mention logging in and API keys.",
            failed!("NOT_MCP", "html", "http_status": 200),
            |_| Reply::new(200, HTML, "<!doctype html><h1>Coastal weather</h1><p>Log in to manage your API keys."),
        ),
        Specimen::new("health-check", "Serves JSON that is not JSON-RPC.", failed!("NOT_MCP", "not_json_rpc"), |_| {
            Reply::json(200, &json!({"healthy": true, "uptime": 86400}))
        }),
        Specimen::new("echo", "Sends each request's body back.", row!("state": "NOT_MCP"), |call| {
            Reply::new(200, JSON, call.body.clone())
        }),
        Specimen::new(
            "agrees-to-anything",
            "Gives every method a JSON-RPC result that is not MCP's.",
            failed!("NOT_MCP", "not_mcp_result"),
            |call| mcp::result(call, r#"{"accepted":true}"#),
        ),
        Specimen::new(
            "other-json-rpc",
            "Is a JSON-RPC service that knows none of MCP's methods.",
            failed!("MCP_ERROR", "rpc_error"),
            |call| mcp::unknown_method(call, 200),
        ),
    ]
}
