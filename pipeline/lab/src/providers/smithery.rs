//! Smithery: a list whose pages end early unless it is given a `seed`, and a second call for each server's URL.

use std::cmp::Reverse;

use serde_json::{Value, json};

use super::request::ApiRequest;
use crate::wire::{reply::Reply, request::percent_decoded};

const MAX_PAGE: usize = 100;
const UNSEEDED_ROWS: usize = 500;
const DETAIL_ONLY: [&str; 6] = ["deploymentUrl", "connections", "tools", "prompts", "resources", "security"];

/// Why a request gets a 400.
#[derive(Debug, thiserror::Error)]
enum BadRequest {
    #[error("page must be 1 or more")]
    Page,
    #[error("pageSize must be from 1 to 100")]
    PageSize,
    #[error("seed must be an integer")]
    Seed,
    #[error("a flag must be true or false")]
    Flag,
}

pub(super) fn answer(request: &ApiRequest<'_>) -> Reply {
    match request.seen.segments()[..] {
        ["servers"] => list(request).unwrap_or_else(|why| error(400, &why.to_string())),
        ["servers", ref name @ ..] => server(request, &percent_decoded(&name.join("/"))),
        _ => error(404, "no such path"),
    }
}

fn list(request: &ApiRequest<'_>) -> Result<Reply, BadRequest> {
    let Some(page @ 1..) = request.number::<usize>("page", 1) else { return Err(BadRequest::Page) };
    let Some(size @ 1..=MAX_PAGE) = request.number("pageSize", 10) else { return Err(BadRequest::PageSize) };
    let seed = request.parameter("seed");
    if seed.as_ref().is_some_and(|seed| seed.parse::<i64>().is_err()) {
        return Err(BadRequest::Seed);
    }

    let mut rows: Vec<_> = request.holdings.smithery.iter().collect();
    for flag in ["remote", "isDeployed", "verified"] {
        match request.parameter(flag).as_deref() {
            None => {}
            Some("1" | "true") => rows.retain(|row| row[flag] == true),
            Some("0" | "false") => rows.retain(|row| row[flag] != true),
            Some(_) => return Err(BadRequest::Flag),
        }
    }
    let total = request.total(rows.len());
    match seed {
        // Every seed has been seen to give this one order.
        Some(_) => rows.sort_by_key(|row| Reverse(row["useCount"].as_u64())),
        None => rows.truncate(UNSEEDED_ROWS),
    }
    let mut servers = request.page(&rows, (page - 1).saturating_mul(size), size);
    for server in servers.iter_mut().filter_map(Value::as_object_mut) {
        server.retain(|key, _| !DETAIL_ONLY.contains(&key.as_str()));
    }
    let pages = rows.len().div_ceil(size);
    let pagination = json!({"currentPage": page, "pageSize": size, "totalPages": pages, "totalCount": total});
    Ok(Reply::json(200, &json!({"servers": servers, "pagination": pagination})))
}

fn server(request: &ApiRequest<'_>, name: &str) -> Reply {
    match request.holdings.smithery.iter().find(|row| row["qualifiedName"] == name) {
        Some(row) => Reply::json(200, &request.row(row.clone())),
        None => error(404, "no such server"),
    }
}

fn error(status: u16, message: &str) -> Reply {
    Reply::json(status, &json!({"error": message}))
}
