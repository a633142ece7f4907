//! pypistats: recent downloads of one Python package.

use serde_json::{Value, json};

use super::request::ApiRequest;
use crate::wire::{
    reply::{HTML, Reply},
    request::percent_decoded,
};

pub(super) fn answer(request: &ApiRequest<'_>) -> Reply {
    recent(request).unwrap_or_else(|| Reply::new(404, HTML, "<html><h1>Not Found</h1></html>"))
}

fn recent(request: &ApiRequest<'_>) -> Option<Reply> {
    let ["api", "packages", name, "recent"] = request.seen.segments()[..] else { return None };
    // Only half of PEP 503: capitals stay, and so are not found.
    let name = percent_decoded(name).replace(['.', '_'], "-");
    let downloads = *request.holdings.pypi_downloads.get(&name)?;
    let mut periods = vec!["day", "week", "month"];
    if let Some(wanted) = request.parameter("period") {
        periods.retain(|&period| period == wanted);
    }
    if periods.is_empty() {
        return None;
    }
    let data: Value = periods.iter().map(|period| (format!("last_{period}"), downloads)).collect();
    Some(Reply::json(200, &json!({"data": request.row(data), "package": name, "type": "recent_downloads"})))
}
