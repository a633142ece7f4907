//! a2aregistry: agents, paged by offset.

use serde_json::json;

use super::ask::Ask;
use crate::wire::reply::Reply;

const MAX_PAGE: usize = 100;

pub(super) fn answer(ask: &Ask<'_>) -> Reply {
    if ask.seen.path() != "/api/agents" {
        let id = ask.seen.path().strip_prefix("/api/agents/");
        return match ask.holdings.agents.iter().find(|row| id.is_some_and(|id| row["id"] == id)) {
            Some(row) => Reply::json(200, &ask.row(row.clone())),
            None => Reply::json(404, &json!({"detail": "Not Found"})),
        };
    }
    let Some(limit) = ask.number("limit", 50) else { return not_a_number("limit") };
    let Some(offset) = ask.number("offset", 0) else { return not_a_number("offset") };
    let limit = limit.min(MAX_PAGE);
    let mut rows: Vec<_> = ask.holdings.agents.iter().collect();
    if let Some(search) = ask.get("search").map(|search| search.to_lowercase()) {
        let holds = |text: Option<&str>| text.is_some_and(|text| text.to_lowercase().contains(&search));
        rows.retain(|row| ["name", "description", "author"].iter().any(|field| holds(row[field].as_str())));
    }
    let agents = ask.page(&rows, offset, limit);
    Reply::json(200, &json!({"agents": agents, "total": ask.total(rows.len()), "limit": limit, "offset": offset}))
}

fn not_a_number(name: &str) -> Reply {
    Reply::json(422, &json!({"detail": [{"type": "int_parsing", "loc": ["query", name], "msg": "not a whole number"}]}))
}
