//! npm's download counts, for one package or a batch.

use jiff::{Timestamp, ToSpan, civil::Date, tz::Offset};
use serde_json::{Value, json};

use super::request::{ApiRequest, firewall};
use crate::wire::{reply::Reply, request::percent_decoded};

const MAX_BATCH_NAMES: usize = 128;
const MAX_BATCH_DAYS: i64 = 365;

/// The days that are counted, both ends included.
struct Period {
    start: Date,
    end: Date,
}

impl Period {
    fn parse(text: &str) -> Option<Period> {
        match text {
            "last-day" => Period::until_yesterday(1),
            "last-week" => Period::until_yesterday(7),
            "last-month" => Period::until_yesterday(30),
            "last-year" => Period::until_yesterday(365),
            _ => Period::parse_dates(text),
        }
    }

    /// `START:END`, or one date.
    fn parse_dates(text: &str) -> Option<Period> {
        let (start, end) = text.split_once(':').unwrap_or((text, text));
        let period = Period { start: start.parse().ok()?, end: end.parse().ok()? };
        if period.start <= period.end { Some(period) } else { None }
    }

    fn until_yesterday(days: i32) -> Option<Period> {
        let today = Offset::UTC.to_datetime(Timestamp::now()).date();
        Some(Period { start: today.checked_sub(days.days()).ok()?, end: today.yesterday().ok()? })
    }

    fn days(&self) -> i64 {
        self.start.duration_until(self.end).as_hours() / 24 + 1
    }
}

pub(super) fn answer(request: &ApiRequest<'_>) -> Reply {
    let rest = request.seen.path().strip_prefix("/downloads/point/");
    let Some((period, names)) = rest.and_then(|rest| rest.split_once('/')) else { return error(404, "no such path") };
    let Some(period) = Period::parse(&percent_decoded(period)) else { return error(400, "the period is malformed") };
    // Split first: an encoded comma is part of a name.
    let names: Vec<_> = names.split(',').map(percent_decoded).collect();
    if names.iter().any(|name| request.holdings.blocked.contains(name)) {
        return firewall();
    }
    let [name] = &names[..] else { return batch(request, &names, &period) };
    match downloads(request, name, &period) {
        Some(row) => Reply::json(200, &row),
        None => error(404, &format!("package {name} not found")),
    }
}

/// An object with a row for each name, or null where there is no such package.
fn batch(request: &ApiRequest<'_>, names: &[String], period: &Period) -> Reply {
    if names.len() > MAX_BATCH_NAMES {
        return error(400, "a batch holds at most 128 packages");
    }
    if names.iter().any(|name| name.starts_with('@')) {
        return error(400, "a batch cannot hold scoped packages");
    }
    if period.days() > MAX_BATCH_DAYS {
        return error(400, "a batch covers at most 365 days");
    }
    let rows: Value = names.iter().map(|name| (name.as_str(), downloads(request, name, period))).collect();
    Reply::json(200, &rows)
}

fn downloads(request: &ApiRequest<'_>, name: &str, period: &Period) -> Option<Value> {
    let downloads = request.holdings.npm_downloads.get(name)?;
    Some(request.row(json!({"downloads": downloads, "start": period.start, "end": period.end, "package": name})))
}

fn error(status: u16, message: &str) -> Reply {
    Reply::json(status, &json!({"error": message}))
}
