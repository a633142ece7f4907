//! Smithery: a list whose pages end early unless it is given a `seed`, and a second call for each server's URL.

use std::cmp::Reverse;

use serde_json::{Value, json};

use super::ask::{Ask, decoded};
use crate::wire::reply::Reply;

const MAX_PAGE: usize = 100;
const UNSEEDED_ROWS: usize = 500;
const DETAIL_ONLY: [&str; 6] = ["deploymentUrl", "connections", "tools", "prompts", "resources", "security"];

pub(super) fn answer(ask: &Ask<'_>) -> Reply {
    match ask.segments()[..] {
        ["servers"] => list(ask).unwrap_or_else(|refusal| error(400, refusal)),
        ["servers", ref name @ ..] => one(ask, &decoded(&name.join("/"))),
        _ => error(404, "no such path"),
    }
}

fn list(ask: &Ask<'_>) -> Result<Reply, &'static str> {
    let page: usize = ask.number("page", 1).filter(|&page| page > 0).ok_or("page must be 1 or more")?;
    let size = ask.number("pageSize", 10).filter(|size| (1..=MAX_PAGE).contains(size));
    let size = size.ok_or("pageSize must be from 1 to 100")?;
    let seed = ask.get("seed").map(|seed| seed.parse::<i64>()).transpose().map_err(|_| "seed must be an integer")?;

    let mut rows: Vec<_> = ask.holdings.smithery.iter().collect();
    for flag in ["remote", "isDeployed", "verified"] {
        match ask.get(flag).as_deref() {
            None => {}
            Some("1" | "true") => rows.retain(|row| row[flag] == true),
            Some("0" | "false") => rows.retain(|row| row[flag] != true),
            Some(_) => return Err("a flag must be true or false"),
        }
    }
    let total = ask.total(rows.len());
    match seed {
        // Every seed has been seen to give this one order.
        Some(_) => rows.sort_by_key(|row| Reverse(row["useCount"].as_u64())),
        None => rows.truncate(UNSEEDED_ROWS),
    }
    let mut servers = ask.page(&rows, (page - 1).saturating_mul(size), size);
    for server in servers.iter_mut().filter_map(Value::as_object_mut) {
        server.retain(|key, _| !DETAIL_ONLY.contains(&key.as_str()));
    }
    let pages = rows.len().div_ceil(size);
    let pagination = json!({"currentPage": page, "pageSize": size, "totalPages": pages, "totalCount": total});
    Ok(Reply::json(200, &json!({"servers": servers, "pagination": pagination})))
}

fn one(ask: &Ask<'_>, name: &str) -> Reply {
    match ask.holdings.smithery.iter().find(|row| row["qualifiedName"] == name) {
        Some(row) => Reply::json(200, &ask.row(row.clone())),
        None => error(404, "no such server"),
    }
}

fn error(status: u16, message: &str) -> Reply {
    Reply::json(status, &json!({"error": message}))
}
