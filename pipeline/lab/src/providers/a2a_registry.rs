//! a2aregistry: agents, paged by offset.

use serde_json::json;

use super::ask::Ask;
use crate::wire::reply::Reply;

const MAX_PAGE: usize = 100;

pub(super) fn answer(ask: &Ask<'_>) -> Reply {
    if ask.seen.path() != "/api/agents" {
        return Reply::json(404, &json!({"detail": "Not Found"}));
    }
    let Some(limit) = ask.number("limit", 50) else { return not_a_number("limit") };
    let Some(offset) = ask.number("offset", 0) else { return not_a_number("offset") };
    let limit = limit.min(MAX_PAGE);
    let rows: Vec<_> = ask.holdings.agents.iter().collect();
    let agents = ask.page(&rows, offset, limit);
    Reply::json(200, &json!({"agents": agents, "total": ask.total(rows.len()), "limit": limit, "offset": offset}))
}

fn not_a_number(name: &str) -> Reply {
    Reply::json(422, &json!({"detail": [{"type": "int_parsing", "loc": ["query", name], "msg": "not a whole number"}]}))
}
