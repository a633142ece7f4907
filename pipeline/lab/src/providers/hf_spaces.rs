//! Hugging Face Spaces: a bare array, paged by `Link`.

use base64::{Engine, engine::general_purpose::STANDARD};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{
    ProviderFault,
    request::{ApiRequest, list_contains},
};
use crate::wire::{reply::Reply, request::percent_decoded};

const MAX_PAGE: usize = 1000;
const QUOTA: usize = 500;
const WINDOW_SECONDS: usize = 300;
const CURSOR_PREFIX: &str = "after:";
const SORT_KEYS: [&str; 4] = ["trendingScore", "createdAt", "lastModified", "likes"];
const DEFAULT_FIELDS: &[&str] = &["createdAt", "likes", "private", "sdk", "tags", "trendingScore"];
const FULL_FIELDS: &[&str] = &[
    "author",
    "cardData",
    "createdAt",
    "lastModified",
    "likes",
    "private",
    "sdk",
    "sha",
    "siblings",
    "subdomain",
    "tags",
];
const EXPANDABLE_FIELDS: &[&str] = &[
    "author",
    "cardData",
    "createdAt",
    "datasets",
    "disabled",
    "lastModified",
    "likes",
    "models",
    "private",
    "runtime",
    "sdk",
    "sha",
    "siblings",
    "subdomain",
    "tags",
    "trendingScore",
];

/// Why a request gets a 400.
#[derive(Debug, thiserror::Error)]
enum BadRequest {
    #[error("limit must be positive")]
    Limit,
    #[error("the cursor is malformed")]
    Cursor,
    #[error("no such sort key")]
    SortKey,
    #[error("this key sorts only in descending order")]
    Direction,
    #[error("expand cannot be combined with full")]
    ExpandWithFull,
    #[error("no such field to expand")]
    ExpandedField,
}

pub(super) fn answer(request: &ApiRequest<'_>) -> Reply {
    let answered = match request.seen.segments()[..] {
        ["api", "spaces"] => list(request),
        ["api", "spaces", owner, name] => space(request, &percent_decoded(&format!("{owner}/{name}"))),
        _ => Ok(error(404, "no such path")),
    };
    let reply = answered.unwrap_or_else(|why| error(400, &why.to_string()));
    with_quota(reply, QUOTA - 1, WINDOW_SECONDS)
}

pub(super) fn throttled() -> Reply {
    with_quota(error(429, "too many requests"), 0, 1)
}

struct ListQuery {
    limit: usize,
    start: usize,
    sort_key: String,
    /// 1 for ascending, and -1 for descending.
    direction: i128,
    /// What each row shows beside its ids.
    fields: Vec<String>,
}

impl ListQuery {
    fn parse(request: &ApiRequest<'_>) -> Result<ListQuery, BadRequest> {
        let limit = match request.number("limit", MAX_PAGE) {
            None | Some(0) => return Err(BadRequest::Limit),
            Some(limit) => limit.min(MAX_PAGE),
        };
        let start = match request.parameter("cursor") {
            Some(cursor) => decode_cursor(&cursor).ok_or(BadRequest::Cursor)?,
            None => 0,
        };
        let sort_key = request.parameter("sort").unwrap_or_else(|| SORT_KEYS[0].to_owned());
        if !SORT_KEYS.contains(&sort_key.as_str()) {
            return Err(BadRequest::SortKey);
        }
        let direction = match request.parameter("direction").as_deref() {
            None | Some("-1") => -1,
            Some("1") if sort_key == "createdAt" => 1,
            Some(_) => return Err(BadRequest::Direction),
        };
        let mut fields = expanded_fields(request)?;
        if fields.is_empty() {
            let shown = if request.parameter("full").is_some() { FULL_FIELDS } else { DEFAULT_FIELDS };
            fields = shown.iter().map(|&field| field.to_owned()).collect();
        }
        // The sort key is shown whether or not it was asked for.
        fields.push(sort_key.clone());
        Ok(ListQuery { limit, start, sort_key, direction, fields })
    }
}

fn list(request: &ApiRequest<'_>) -> Result<Reply, BadRequest> {
    let query = ListQuery::parse(request)?;
    let tags = request.parameters("filter");
    let mut rows: Vec<_> = request.holdings.spaces.iter().collect();
    rows.retain(|row| tags.iter().all(|tag| list_contains(row, "tags", tag)));
    rows.sort_by_cached_key(|row| query.direction * rank(&row[&query.sort_key]));

    let mut page = Vec::new();
    if !request.has_fault(ProviderFault::EmptyPage) {
        for row in rows.iter().skip(query.start).take(query.limit) {
            page.push(request.row(with_only(row, &query.fields)));
        }
    }
    let reply = Reply::json(200, &page.into());
    let end = query.start.saturating_add(query.limit);
    match next_url(request, end, rows.len()) {
        Some(url) => Ok(reply.header("link", format!("<{url}>; rel=\"next\""))),
        None => Ok(reply),
    }
}

/// The link from a page that ends before row `end` of `total`, as the fault leaves it.
fn next_url(request: &ApiRequest<'_>, end: usize, total: usize) -> Option<String> {
    let next = request.target_with("cursor", &encode_cursor(end));
    match request.fault {
        Some(ProviderFault::RepeatedPage) => Some(format!("{}{}", request.origin, request.seen.target)),
        Some(ProviderFault::ForeignNextLink) => Some(format!("{}{next}", request.foreign_origin)),
        Some(ProviderFault::EmptyPage) => Some(format!("{}{next}", request.origin)),
        _ if end < total => Some(format!("{}{next}", request.origin)),
        _ => None,
    }
}

fn space(request: &ApiRequest<'_>, id: &str) -> Result<Reply, BadRequest> {
    let fields = expanded_fields(request)?;
    let Some(listed) = request.holdings.spaces.iter().find(|row| row["id"] == id) else {
        // A stranger is not told whether a Space is missing or private.
        let has_token = request.seen.header("authorization").is_some();
        return Ok(if has_token { error(404, "no such Space") } else { error(401, "a token is needed") });
    };
    let current = listed.get("afterwards").unwrap_or(listed);
    if let Some(status) = current.as_u64() {
        return Ok(error(u16::try_from(status).unwrap_or(500), "not now"));
    }
    let row = if fields.is_empty() { current.clone() } else { with_only(current, &fields) };
    Ok(Reply::json(200, &request.row(row)))
}

/// The fields that the request names in `expand`, if any.
fn expanded_fields(request: &ApiRequest<'_>) -> Result<Vec<String>, BadRequest> {
    let mut fields = request.parameters("expand[]");
    fields.extend(request.parameters("expand"));
    if !fields.is_empty() && request.parameter("full").is_some() {
        return Err(BadRequest::ExpandWithFull);
    }
    if !fields.iter().all(|field| EXPANDABLE_FIELDS.contains(&field.as_str())) {
        return Err(BadRequest::ExpandedField);
    }
    Ok(fields)
}

/// The row with its ids and these fields.
fn with_only(row: &Value, fields: &[String]) -> Value {
    let mut row = row.clone();
    if let Some(row) = row.as_object_mut() {
        row.retain(|key, _| key == "id" || key == "_id" || fields.contains(key));
    }
    row
}

/// A count or a time, as a number to sort by.
fn rank(value: &Value) -> i128 {
    match value {
        Value::Number(count) => count.as_i64().map_or(0, i128::from),
        Value::String(time) => time.parse().map_or(0, Timestamp::as_nanosecond),
        _ => 0,
    }
}

fn encode_cursor(position: usize) -> String {
    STANDARD.encode(format!("{CURSOR_PREFIX}{position}"))
}

fn decode_cursor(cursor: &str) -> Option<usize> {
    let bytes = STANDARD.decode(cursor).ok()?;
    let text = String::from_utf8(bytes).ok()?;
    text.strip_prefix(CURSOR_PREFIX)?.parse().ok()
}

fn error(status: u16, message: &str) -> Reply {
    Reply::json(status, &json!({"error": message})).header("x-error-message", message)
}

fn with_quota(reply: Reply, remaining: usize, seconds: usize) -> Reply {
    reply
        .header("ratelimit", format!(r#""api";r={remaining};t={seconds}"#))
        .header("ratelimit-policy", format!(r#""fixed window";"api";q={QUOTA};w={WINDOW_SECONDS}"#))
}
