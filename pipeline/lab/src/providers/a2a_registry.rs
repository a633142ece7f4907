//! a2aregistry: agents, paged by offset.

use serde_json::json;

use super::request::{ApiRequest, mentions};
use crate::wire::reply::Reply;

const MAX_PAGE: usize = 100;

pub(super) fn answer(request: &ApiRequest<'_>) -> Reply {
    let path = request.seen.path();
    if path == "/api/agents" {
        return list(request);
    }
    if let Some(id) = path.strip_prefix("/api/agents/")
        && let Some(row) = request.holdings.agents.iter().find(|row| row["id"] == id)
    {
        return Reply::json(200, &request.row(row.clone()));
    }
    Reply::json(404, &json!({"detail": "Not Found"}))
}

fn list(request: &ApiRequest<'_>) -> Reply {
    let Some(limit) = request.number("limit", 50) else { return not_a_number("limit") };
    let Some(offset) = request.number("offset", 0) else { return not_a_number("offset") };
    let limit = limit.min(MAX_PAGE);
    let mut rows: Vec<_> = request.holdings.agents.iter().collect();
    if let Some(search) = request.parameter("search") {
        rows.retain(|row| mentions(row, &["name", "description", "author"], &search));
    }
    let agents = request.page(&rows, offset, limit);
    let total = request.total(rows.len());
    Reply::json(200, &json!({"agents": agents, "total": total, "limit": limit, "offset": offset}))
}

fn not_a_number(name: &str) -> Reply {
    Reply::json(422, &json!({"detail": [{"type": "int_parsing", "loc": ["query", name], "msg": "not a whole number"}]}))
}
