//! The registries of GitHub, Anthropic and PulseMCP: the official one's rows, each with a way of its own.

use serde_json::{Value, json};

use super::{Providers, request::ApiRequest};
use crate::wire::reply::Reply;

const PAGE_ROWS: usize = 30;

/// Thirty rows to a page whatever `limit` says, by number and with no cursor.
pub(super) fn github(request: &ApiRequest<'_>) -> Reply {
    let ("/v0.1/servers", Some(page @ 1..)) = (request.seen.path(), request.number::<usize>("page", 1)) else {
        return error(404, "not_found");
    };
    let rows = rows(request, |name, url| json!({"server": server(name, Some(url))}));
    let servers = request.page(&Vec::from_iter(&rows), (page - 1).saturating_mul(PAGE_ROWS), PAGE_ROWS);
    let total = request.total(rows.len());
    let metadata = json!({"count": servers.len(), "total": total, "total_pages": rows.len().div_ceil(PAGE_ROWS)});
    Reply::json(200, &json!({"servers": servers, "metadata": metadata}))
}

/// Only under `/v0`, and with each URL in its own `_meta`.
pub(super) fn anthropic(request: &ApiRequest<'_>) -> Reply {
    if request.seen.path() != "/v0/servers" || request.parameter("visibility").as_deref() != Some("commercial") {
        return error(404, "not_found");
    }
    let row = |name: &str, url: &str| {
        let own = json!({"url": url, "worksWith": ["claude"]});
        json!({"server": server(name, None), "_meta": {"com.anthropic.api/mcp-registry": own}})
    };
    by_cursor(request, &rows(request, row))
}

/// With the status under its own key.
pub(super) fn pulse_mcp(request: &ApiRequest<'_>) -> Reply {
    if request.seen.path() != "/v0.1/servers" {
        return error(404, "not_found");
    }
    if request.seen.header("x-api-key") != Some(Providers::KEY) {
        return error(401, "unauthorized");
    }
    let row = |name: &str, url: &str| {
        let own = json!({"status": "active", "isLatest": true});
        json!({"server": server(name, Some(url)), "_meta": {"com.pulsemcp/server-version": own}})
    };
    by_cursor(request, &rows(request, row))
}

fn rows(request: &ApiRequest<'_>, row: impl Fn(&str, &str) -> Value) -> Vec<Value> {
    request.holdings.listed_elsewhere.iter().map(|(name, url)| row(name, url)).collect()
}

fn server(name: &str, url: Option<&str>) -> Value {
    let remotes = Value::from_iter(url.map(|url| json!({"type": "streamable-http", "url": url})));
    json!({"name": format!("test.lab/{name}"), "version": "1.0.0", "remotes": remotes})
}

fn by_cursor(request: &ApiRequest<'_>, rows: &[Value]) -> Reply {
    let (Some(start), Some(size @ 1..=100)) =
        (request.number::<usize>("cursor", 0), request.number("limit", PAGE_ROWS))
    else {
        return error(400, "bad_request");
    };
    let end = start.saturating_add(size);
    let metadata = if end < rows.len() { json!({"nextCursor": end.to_string()}) } else { json!({}) };
    Reply::json(200, &json!({"servers": request.page(&Vec::from_iter(rows), start, size), "metadata": metadata}))
}

fn error(status: u16, code: &str) -> Reply {
    Reply::json(status, &json!({"error": code, "code": code, "details": {}}))
}
