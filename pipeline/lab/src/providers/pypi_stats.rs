//! pypistats: recent downloads of one Python package.

use serde_json::{Value, json};

use super::ask::{Ask, decoded};
use crate::wire::reply::{HTML, Reply};

pub(super) fn answer(ask: &Ask<'_>) -> Reply {
    recent(ask).unwrap_or_else(|| Reply::new(404, HTML, "<html><h1>Not Found</h1></html>"))
}

fn recent(ask: &Ask<'_>) -> Option<Reply> {
    let ["api", "packages", name, "recent"] = ask.segments()[..] else { return None };
    // Only half of PEP 503: capitals stay, and so are not found.
    let name = decoded(name).replace(['.', '_'], "-");
    let downloads = *ask.holdings.pypi_downloads.get(&name)?;
    let mut periods = vec!["day", "week", "month"];
    if let Some(wanted) = ask.get("period") {
        periods = vec![periods.into_iter().find(|&period| period == wanted)?];
    }
    let data: Value = periods.iter().map(|period| (format!("last_{period}"), downloads)).collect();
    Some(Reply::json(200, &json!({"data": ask.row(data), "package": name, "type": "recent_downloads"})))
}
