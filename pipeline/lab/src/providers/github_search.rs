//! GitHub's search for repositories, which shows only the first thousand results of a query.

use std::ops::RangeInclusive;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{
    ProviderFault,
    ask::{Ask, lists},
    github::error,
};
use crate::wire::reply::Reply;

const MAX_RESULTS: usize = 1000;
const MAX_PAGE: usize = 100;
const MAX_QUERY_CHARS: usize = 256;
const DAY_SECONDS: i64 = 24 * 60 * 60;

/// 2025-01-01. A row with a malformed time counts as made then, so that it falls in exactly one slice of a walk.
const FALLBACK_TIME: i64 = 1_735_689_600;

type Span = RangeInclusive<i64>;
type Test<'a> = Box<dyn Fn(&Value) -> bool + 'a>;

pub(super) fn answer(ask: &Ask<'_>) -> Reply {
    let query = ask.get("q").unwrap_or_default();
    let Some(tests) = tests(&query) else {
        let errors = json!([{"resource": "Search", "field": "q", "code": "invalid"}]);
        return Reply::json(422, &json!({"message": "Validation Failed", "errors": errors, "status": "422"}));
    };
    let positive = |name, default: usize| ask.number(name, default).filter(|&number| number > 0).unwrap_or(default);
    let page = positive("page", 1);
    let size = positive("per_page", 30).min(MAX_PAGE);
    let start = (page - 1).saturating_mul(size);
    if start >= MAX_RESULTS {
        return error(422, "a search shows only its first 1000 results");
    }

    let mut rows: Vec<_> = ask.holdings.repositories.iter().filter(|row| tests.iter().all(|test| test(row))).collect();
    let direction = if ask.get("order").as_deref() == Some("asc") { 1 } else { -1 };
    match ask.get("sort").as_deref() {
        Some("stars") => rows.sort_by_key(|row| direction * count(&row["stargazers_count"])),
        Some("forks") => rows.sort_by_key(|row| direction * count(&row["forks_count"])),
        Some("updated") => rows.sort_by_cached_key(|row| direction * time(&row["updated_at"])),
        // Any other key, even `created`, leaves the order of best match.
        _ => {}
    }
    let total = ask.total(rows.len());
    rows.truncate(MAX_RESULTS);
    let incomplete = ask.suffers(ProviderFault::IncompleteResults);
    let items = ask.page(&rows, start, size);
    let reply = Reply::json(200, &json!({"total_count": total, "incomplete_results": incomplete, "items": items}));

    let last = total.min(MAX_RESULTS).div_ceil(size);
    let url = |page: usize| format!("{}{}", ask.origin, ask.target_with("page", &page.to_string()));
    if page < last {
        reply.header("link", format!(r#"<{}>; rel="next", <{}>; rel="last""#, url(page + 1), url(last)))
    } else {
        reply
    }
}

/// What a row must pass, or `None` if the query is refused.
fn tests(query: &str) -> Option<Vec<Test<'_>>> {
    if query.trim().is_empty() || query.chars().count() > MAX_QUERY_CHARS {
        return None;
    }
    let mut tests = query.split_whitespace().map(test).collect::<Option<Vec<_>>>()?;
    if !query.split_whitespace().any(|term| matches!(term, "fork:true" | "fork:only")) {
        tests.push(Box::new(|row| row["fork"] != true));
    }
    Some(tests)
}

fn test(term: &str) -> Option<Test<'_>> {
    let within = |field: &'static str, read: fn(&Value) -> i64, span: Span| -> Test<'static> {
        Box::new(move |row| span.contains(&read(&row[field])))
    };
    Some(match term.split_once(':') {
        Some(("topic", topic)) => Box::new(move |row| lists(row, "topics", topic)),
        Some(("created", range)) => within("created_at", time, span(range, period)?),
        Some(("pushed", range)) => within("pushed_at", time, span(range, period)?),
        Some(("stars", range)) => within("stargazers_count", count, span(range, number)?),
        Some(("archived", flag @ ("true" | "false"))) => {
            Box::new(move |row| (row["archived"] == true) == (flag == "true"))
        }
        Some(("fork", "only")) => Box::new(|row| row["fork"] == true),
        Some(("fork", "true" | "false") | ("is", "public")) => Box::new(|_| true),
        // Stricter than GitHub, so that a misspelt qualifier fails a test.
        Some(_) => return None,
        None => Box::new(move |row| {
            let texts = [&row["full_name"], &row["description"]];
            texts.iter().filter_map(|text| text.as_str()).any(|text| text.to_lowercase().contains(&term.to_lowercase()))
        }),
    })
}

/// Reads `A..B`, `>A` and their like. An end is itself a span, because a date stands for its whole day.
fn span(text: &str, end: fn(&str) -> Option<Span>) -> Option<Span> {
    let first = |text| if text == "*" { Some(i64::MIN) } else { Some(*end(text)?.start()) };
    let last = |text| if text == "*" { Some(i64::MAX) } else { Some(*end(text)?.end()) };
    if let Some((from, to)) = text.split_once("..") {
        return Some(first(from)?..=last(to)?);
    }
    let operand = text.trim_start_matches(['<', '>', '=']);
    match text.strip_suffix(operand)? {
        "" => end(operand),
        ">=" => Some(first(operand)?..=i64::MAX),
        "<=" => Some(i64::MIN..=last(operand)?),
        ">" => Some(last(operand)?.checked_add(1)?..=i64::MAX),
        "<" => Some(i64::MIN..=first(operand)?.checked_sub(1)?),
        _ => None,
    }
}

fn number(text: &str) -> Option<Span> {
    text.parse().ok().map(|number| number..=number)
}

fn period(text: &str) -> Option<Span> {
    let second = |text: &str| text.parse().ok().map(Timestamp::as_second);
    if text.contains('T') {
        // The syntax has no fractions of a second.
        second(text).filter(|_| !text.contains('.')).map(|second| second..=second)
    } else {
        second(&format!("{text}T00:00:00Z")).map(|midnight| midnight..=midnight + DAY_SECONDS - 1)
    }
}

fn count(value: &Value) -> i64 {
    value.as_i64().unwrap_or_default().max(0)
}

fn time(value: &Value) -> i64 {
    value.as_str().and_then(|text| text.parse().ok()).map_or(FALLBACK_TIME, Timestamp::as_second)
}
