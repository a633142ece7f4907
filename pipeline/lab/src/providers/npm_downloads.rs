//! npm's download counts, for one package or a batch.

use jiff::{Timestamp, ToSpan, civil::Date, tz::Offset};
use serde_json::{Value, json};

use super::ask::{Ask, decoded};
use crate::wire::reply::Reply;

const MAX_BATCH_NAMES: usize = 128;
const MAX_BATCH_DAYS: i64 = 365;

pub(super) fn answer(ask: &Ask<'_>) -> Reply {
    let Some((period, names)) = ask.seen.path().strip_prefix("/downloads/point/").and_then(|rest| rest.split_once('/'))
    else {
        return error(404, "no such path");
    };
    let Some((start, end)) = days(&decoded(period)) else { return error(400, "the period is malformed") };
    let count = |name: &str| {
        let downloads = ask.holdings.npm_downloads.get(name)?;
        Some(ask.row(json!({"downloads": downloads, "start": start, "end": end, "package": name})))
    };
    // Split first: an encoded comma is part of a name.
    let names: Vec<_> = names.split(',').map(decoded).collect();
    if let [name] = &names[..] {
        count(name).map_or_else(|| error(404, &format!("package {name} not found")), |row| Reply::json(200, &row))
    } else if names.len() > MAX_BATCH_NAMES {
        error(400, "a batch holds at most 128 packages")
    } else if names.iter().any(|name| name.starts_with('@')) {
        error(400, "a batch cannot hold scoped packages")
    } else if start.duration_until(end).as_hours() / 24 >= MAX_BATCH_DAYS {
        error(400, "a batch covers at most 365 days")
    } else {
        Reply::json(200, &names.iter().map(|name| (name.as_str(), count(name))).collect::<Value>())
    }
}

/// The first and last day of a period.
fn days(period: &str) -> Option<(Date, Date)> {
    let length = match period {
        "last-day" => 1,
        "last-week" => 7,
        "last-month" => 30,
        "last-year" => 365,
        _ => {
            let (start, end) = period.split_once(':').unwrap_or((period, period));
            return Some((start.parse().ok()?, end.parse().ok()?)).filter(|(start, end)| start <= end);
        }
    };
    let today = Offset::UTC.to_datetime(Timestamp::now()).date();
    Some((today.checked_sub(length.days()).ok()?, today.yesterday().ok()?))
}

fn error(status: u16, message: &str) -> Reply {
    Reply::json(status, &json!({"error": message}))
}
