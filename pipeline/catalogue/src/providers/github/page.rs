//! One page of a search: its URL, and what evidence keeps of it.

use census_model::json::Json;
use url::Url;

use super::slice::Slice;
use crate::providers::pager::{BadUrl, route, with_parameter};

pub(super) const MAX_RESULTS: u64 = 1000;
pub(super) const PAGE_ROWS: u64 = 100;
/// The rest of an item includes what the token's holder may do there.
const KEPT_MEMBERS: [&str; 7] = ["id", "full_name", "html_url", "stargazers_count", "license", "archived", "pushed_at"];

pub(super) fn search_url(base_url: &str) -> Result<Url, BadUrl> {
    route(base_url, "/search/repositories", &format!("sort=stars&order=desc&per_page={PAGE_ROWS}"))
}

pub(super) fn url(search: &Url, slice: Slice, number: u64) -> Url {
    with_parameter(&with_parameter(search, "q", slice.query()), "page", number)
}

pub(super) fn kept(body: &[u8]) -> String {
    let body = String::from_utf8_lossy(body);
    let Ok(page) = Json::parse(body.trim_start_matches('\u{feff}')) else { return String::new() };
    let items = match page.get("items") {
        Some(items) if items.is_array() => {
            format!("[{}]", items.items().map(kept_item).collect::<Vec<_>>().join(","))
        }
        _ => "null".to_owned(),
    };
    let mut members = vec![format!("\"items\":{items}")];
    members.extend(members_named(page, &["total_count", "incomplete_results"]));
    format!("{{{}}}", members.join(","))
}

fn kept_item(item: Json<'_>) -> String {
    if !item.is_object() {
        return item.text().to_owned();
    }
    format!("{{{}}}", members_named(item, &KEPT_MEMBERS).join(","))
}

/// Each as `"key":value`, in the object's own order.
fn members_named(object: Json<'_>, keys: &[&str]) -> Vec<String> {
    let named = object.members().filter(|(key, _)| keys.contains(&&**key));
    named.map(|(key, value)| format!("\"{key}\":{}", value.text())).collect()
}
