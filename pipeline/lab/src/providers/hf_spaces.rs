//! Hugging Face Spaces: a bare array, paged by `Link`.

use base64::{Engine, engine::general_purpose::STANDARD};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{
    ProviderFault,
    ask::{Ask, decoded, lists},
};
use crate::wire::reply::Reply;

const MAX_PAGE: usize = 1000;
const QUOTA: usize = 500;
const WINDOW_SECONDS: usize = 300;
const CURSOR_PREFIX: &str = "after:";
const SORT_KEYS: [&str; 4] = ["trendingScore", "createdAt", "lastModified", "likes"];
const USUAL_FIELDS: &str = "createdAt likes private sdk tags trendingScore";
const FULL_FIELDS: &str = "author cardData createdAt lastModified likes private sdk sha siblings subdomain tags";
const EXPANDABLE: &str = "author cardData createdAt datasets disabled lastModified likes models private runtime sdk \
                          sha siblings subdomain tags trendingScore";

pub(super) fn answer(ask: &Ask<'_>) -> Reply {
    let reply = match ask.segments()[..] {
        ["api", "spaces"] => list(ask),
        ["api", "spaces", owner, name] => one(ask, &decoded(&format!("{owner}/{name}"))),
        _ => Ok(error(404, "no such path")),
    };
    with_quota(reply.unwrap_or_else(|refusal| error(400, refusal)), QUOTA - 1, WINDOW_SECONDS)
}

pub(super) fn throttled() -> Reply {
    with_quota(error(429, "too many requests"), 0, 1)
}

fn list(ask: &Ask<'_>) -> Result<Reply, &'static str> {
    let limit = ask.number("limit", MAX_PAGE).filter(|&limit| limit > 0).ok_or("limit must be positive")?.min(MAX_PAGE);
    let start = ask.get("cursor").map_or(Some(0), |cursor| position(&cursor)).ok_or("the cursor is malformed")?;
    let sort = ask.get("sort").unwrap_or_else(|| SORT_KEYS[0].to_owned());
    if !SORT_KEYS.contains(&sort.as_str()) {
        return Err("no such sort key");
    }
    let direction = match ask.get("direction").as_deref() {
        None | Some("-1") => -1,
        Some("1") if sort == "createdAt" => 1,
        Some(_) => return Err("this key sorts only in descending order"),
    };
    let unexpanded = if ask.get("full").is_some() { FULL_FIELDS } else { USUAL_FIELDS };
    let mut fields = expanded(ask)?.unwrap_or_else(|| unexpanded.split(' ').map(str::to_owned).collect());

    let tags = ask.all("filter");
    let mut rows: Vec<_> = ask.holdings.spaces.iter().collect();
    rows.retain(|row| tags.iter().all(|tag| lists(row, "tags", tag)));
    rows.sort_by_cached_key(|row| direction * rank(&row[&sort]));
    fields.push(sort);
    let shown = |&row: &&Value| ask.row(only(row, &fields));
    let size = if ask.suffers(ProviderFault::EmptyPage) { 0 } else { limit };
    let reply = Reply::json(200, &rows.iter().skip(start).take(size).map(shown).collect());

    let end = start.saturating_add(limit);
    let onward = ask.target_with("cursor", &STANDARD.encode(format!("{CURSOR_PREFIX}{end}")));
    let (origin, target) = match ask.fault {
        Some(ProviderFault::RepeatedPage) => (ask.origin, &ask.seen.target),
        Some(ProviderFault::ForeignNextLink) => (ask.foreign_origin, &onward),
        _ if end < rows.len() || size == 0 => (ask.origin, &onward),
        _ => return Ok(reply),
    };
    Ok(reply.header("link", format!("<{origin}{target}>; rel=\"next\"")))
}

fn one(ask: &Ask<'_>, id: &str) -> Result<Reply, &'static str> {
    let fields = expanded(ask)?;
    let listed = ask.holdings.spaces.iter().find(|row| row["id"] == id);
    Ok(match listed.map(|row| row.get("afterwards").unwrap_or(row)) {
        Some(status) if status.is_u64() => error(serde_json::from_value(status.clone()).unwrap_or(500), "not now"),
        Some(row) => Reply::json(200, &ask.row(fields.map_or_else(|| row.clone(), |fields| only(row, &fields)))),
        None if ask.seen.header("authorization").is_some() => error(404, "no such Space"),
        // A stranger is not told whether a Space is missing or private.
        None => error(401, "a token is needed"),
    })
}

fn expanded(ask: &Ask<'_>) -> Result<Option<Vec<String>>, &'static str> {
    let fields = [ask.all("expand[]"), ask.all("expand")].concat();
    if fields.is_empty() {
        Ok(None)
    } else if ask.get("full").is_some() {
        Err("expand cannot be combined with full")
    } else if fields.iter().all(|field| EXPANDABLE.split(' ').any(|known| known == field)) {
        Ok(Some(fields))
    } else {
        Err("no such field to expand")
    }
}

fn only(row: &Value, fields: &[String]) -> Value {
    let mut row = row.clone();
    if let Some(row) = row.as_object_mut() {
        row.retain(|key, _| key == "id" || key == "_id" || fields.contains(key));
    }
    row
}

/// A count or a time, as a number to sort by.
fn rank(value: &Value) -> i128 {
    let time = || Some(value.as_str()?.parse::<Timestamp>().ok()?.as_nanosecond());
    value.as_i64().map(i128::from).or_else(time).unwrap_or_default()
}

fn position(cursor: &str) -> Option<usize> {
    String::from_utf8(STANDARD.decode(cursor).ok()?).ok()?.strip_prefix(CURSOR_PREFIX)?.parse().ok()
}

fn error(status: u16, message: &str) -> Reply {
    Reply::json(status, &json!({"error": message})).header("x-error-message", message)
}

fn with_quota(reply: Reply, remaining: usize, seconds: usize) -> Reply {
    reply
        .header("ratelimit", format!(r#""api";r={remaining};t={seconds}"#))
        .header("ratelimit-policy", format!(r#""fixed window";"api";q={QUOTA};w={WINDOW_SECONDS}"#))
}
