//! GitHub's search for repositories, which shows only the first thousand results of a query.

use std::ops::RangeInclusive;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{
    ProviderFault,
    github::error,
    request::{ApiRequest, list_contains, mentions},
};
use crate::wire::reply::Reply;

const MAX_RESULTS: usize = 1000;
const MAX_PAGE: usize = 100;
const MAX_QUERY_CHARS: usize = 256;
const DAY_SECONDS: i64 = 24 * 60 * 60;

/// 2025-01-01. A row with a malformed time counts as made then, so that it falls in exactly one slice of a walk.
const FALLBACK_TIME: i64 = 1_735_689_600;

/// Counts, or times in seconds since 1970.
type Range = RangeInclusive<i64>;

/// One term of a query.
enum Filter<'a> {
    Word(&'a str),
    Topic(&'a str),
    Created(Range),
    Pushed(Range),
    Stars(Range),
    Archived(bool),
    Fork(bool),
    /// A term that is understood, and rules nothing out.
    Any,
}

impl Filter<'_> {
    fn matches(&self, row: &Value) -> bool {
        match self {
            Filter::Word(word) => mentions(row, &["full_name", "description"], word),
            Filter::Topic(topic) => list_contains(row, "topics", topic),
            Filter::Created(range) => range.contains(&time(&row["created_at"])),
            Filter::Pushed(range) => range.contains(&time(&row["pushed_at"])),
            Filter::Stars(range) => range.contains(&count(&row["stargazers_count"])),
            Filter::Archived(wanted) => flag(&row["archived"]) == *wanted,
            Filter::Fork(wanted) => flag(&row["fork"]) == *wanted,
            Filter::Any => true,
        }
    }
}

pub(super) fn answer(request: &ApiRequest<'_>) -> Reply {
    let query = request.parameter("q").unwrap_or_default();
    let Some(filters) = parse_query(&query) else {
        let errors = json!([{"resource": "Search", "field": "q", "code": "invalid"}]);
        return Reply::json(422, &json!({"message": "Validation Failed", "errors": errors, "status": "422"}));
    };
    let page = positive_or(request, "page", 1);
    let size = positive_or(request, "per_page", 30).min(MAX_PAGE);
    let start = (page - 1).saturating_mul(size);
    if start >= MAX_RESULTS {
        return error(422, "a search shows only its first 1000 results");
    }

    let mut rows: Vec<_> = request.holdings.repositories.iter().collect();
    rows.retain(|row| filters.iter().all(|filter| filter.matches(row)));
    if request.has_fault(ProviderFault::ShuffledTies) && page.is_multiple_of(2) {
        rows.reverse();
    }
    sort(request, &mut rows);
    let total = request.total(rows.len());
    rows.truncate(MAX_RESULTS);
    let incomplete = request.has_fault(ProviderFault::IncompleteResults);
    let items = request.page(&rows, start, size);
    let reply = Reply::json(200, &json!({"total_count": total, "incomplete_results": incomplete, "items": items}));

    let last_page = total.min(MAX_RESULTS).div_ceil(size);
    if page >= last_page {
        return reply;
    }
    let url = |page: usize| format!("{}{}", request.origin, request.target_with("page", &page.to_string()));
    reply.header("link", format!(r#"<{}>; rel="next", <{}>; rel="last""#, url(page + 1), url(last_page)))
}

/// A bad number is not refused, but gives way to the default.
fn positive_or(request: &ApiRequest<'_>, name: &str, default: usize) -> usize {
    match request.number(name, default) {
        None | Some(0) => default,
        Some(number) => number,
    }
}

fn sort(request: &ApiRequest<'_>, rows: &mut [&Value]) {
    let direction = if request.parameter("order").as_deref() == Some("asc") { 1 } else { -1 };
    match request.parameter("sort").as_deref() {
        Some("stars") => rows.sort_by_key(|row| direction * count(&row["stargazers_count"])),
        Some("forks") => rows.sort_by_key(|row| direction * count(&row["forks_count"])),
        Some("updated") => rows.sort_by_cached_key(|row| direction * time(&row["updated_at"])),
        // Any other key, even `created`, leaves the order of best match.
        _ => {}
    }
}

/// What a row must match, or `None` if the query is refused.
fn parse_query(query: &str) -> Option<Vec<Filter<'_>>> {
    if query.trim().is_empty() || query.chars().count() > MAX_QUERY_CHARS {
        return None;
    }
    let mut filters = Vec::new();
    for term in query.split_whitespace() {
        filters.push(parse_term(term)?);
    }
    let asks_for_forks = query.split_whitespace().any(|term| matches!(term, "fork:true" | "fork:only"));
    if !asks_for_forks {
        filters.push(Filter::Fork(false));
    }
    Some(filters)
}

fn parse_term(term: &str) -> Option<Filter<'_>> {
    let Some(qualified) = term.split_once(':') else { return Some(Filter::Word(term)) };
    match qualified {
        ("topic", topic) => Some(Filter::Topic(topic)),
        ("created", range) => parse_range(range, parse_time).map(Filter::Created),
        ("pushed", range) => parse_range(range, parse_time).map(Filter::Pushed),
        ("stars", range) => parse_range(range, parse_number).map(Filter::Stars),
        ("archived", wanted) => wanted.parse().ok().map(Filter::Archived),
        ("fork", "only") => Some(Filter::Fork(true)),
        ("fork", "true" | "false") | ("is", "public") => Some(Filter::Any),
        // Stricter than GitHub, so that a misspelt qualifier fails a test.
        _ => None,
    }
}

/// Reads `A..B`, `>A` and their like. A bound is itself a range, because a date stands for its whole day.
fn parse_range(text: &str, parse_bound: fn(&str) -> Option<Range>) -> Option<Range> {
    let first = |bound| if bound == "*" { Some(i64::MIN) } else { Some(*parse_bound(bound)?.start()) };
    let last = |bound| if bound == "*" { Some(i64::MAX) } else { Some(*parse_bound(bound)?.end()) };
    if let Some((from, to)) = text.split_once("..") {
        return Some(first(from)?..=last(to)?);
    }
    let bound = text.trim_start_matches(['<', '>', '=']);
    let operator = text.strip_suffix(bound)?;
    match operator {
        "" => parse_bound(bound),
        ">=" => Some(first(bound)?..=i64::MAX),
        "<=" => Some(i64::MIN..=last(bound)?),
        ">" => Some(last(bound)?.checked_add(1)?..=i64::MAX),
        "<" => Some(i64::MIN..=first(bound)?.checked_sub(1)?),
        _ => None,
    }
}

fn parse_number(text: &str) -> Option<Range> {
    let number = text.parse().ok()?;
    Some(number..=number)
}

/// One second, or all the seconds of a date in UTC.
fn parse_time(text: &str) -> Option<Range> {
    if !text.contains('T') {
        let midnight = epoch_second(&format!("{text}T00:00:00Z"))?;
        return Some(midnight..=midnight + DAY_SECONDS - 1);
    }
    // The syntax has no fractions of a second.
    if text.contains('.') {
        return None;
    }
    let second = epoch_second(text)?;
    Some(second..=second)
}

fn epoch_second(text: &str) -> Option<i64> {
    text.parse().ok().map(Timestamp::as_second)
}

fn flag(value: &Value) -> bool {
    value.as_bool().unwrap_or(false)
}

fn count(value: &Value) -> i64 {
    value.as_i64().unwrap_or_default().max(0)
}

fn time(value: &Value) -> i64 {
    value.as_str().and_then(epoch_second).unwrap_or(FALLBACK_TIME)
}
