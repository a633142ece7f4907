//! Glama's lists of connectors and of servers, which need a key.

use serde_json::{Value, json};

use super::{Providers, request::ApiRequest};
use crate::{
    projects::{OWNER, repository_url},
    wire::reply::Reply,
};

pub(super) fn answer(request: &ApiRequest<'_>) -> Reply {
    let ["v1", list @ ("connectors" | "servers")] = request.seen.segments()[..] else { return error(404, "not_found") };
    if request.seen.bearer_token() != Some(Providers::KEY) {
        return error(401, "unauthorized");
    }
    let (Some(start), Some(size @ 1..=100)) = (request.number::<usize>("after", 0), request.number("first", 10)) else {
        return error(400, "bad_request");
    };
    let rows: Vec<_> = request.holdings.listed_elsewhere.iter().map(|(name, url)| row(list, name, url)).collect();
    let end = start.saturating_add(size);
    // The last page names a cursor too.
    let page_info = json!({"endCursor": end.to_string(), "hasNextPage": end < rows.len()});
    Reply::json(200, &json!({list: request.page(&Vec::from_iter(&rows), start, size), "pageInfo": page_info}))
}

fn row(list: &str, slug: &str, endpoint: &str) -> Value {
    let page = format!("https://glama.ai/mcp/{list}/{OWNER}/{slug}");
    let mut row = json!({"id": slug, "namespace": OWNER, "slug": slug, "url": page, "repository": null});
    if list == "connectors" {
        row["connection"] = json!({"authType": "none", "transport": "streamable_http", "url": endpoint});
    } else {
        row["repository"] = json!({"url": repository_url(slug)});
    }
    row
}

fn error(status: u16, code: &str) -> Reply {
    Reply::json(status, &json!({"error": {"code": code, "message": code}}))
}
