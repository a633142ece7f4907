//! GitHub's repositories with the topic `mcp-server`.
//!
//! A search shows only 1,000 results, so the topic is read in slices of creation time. A slice that states more is
//! halved until each fits.

use std::time::Duration;

use census_model::{
    Timestamp,
    evidence::{Exchange, Walk},
    frame::{Entry, RepositoryState, SourceFormat},
    json::Json,
    mask::Masker,
    text::thousands,
};
use url::Url;

use super::{
    Contents, Description,
    lookup::{Defect, Details, Lookup, ReadBack, lacks_mcp_tag},
    pager::{BadUrl, PageFault, Pager, route, rows_in, with_parameter},
    passes::{Passes, less_drift, stated_total},
};
use crate::{
    row::{UnusableRow, Version, flag, text},
    service::{Pace, Service},
};

pub(super) const DESCRIPTION: Description = Description {
    name: "github",
    about: "pages of GitHub's search for the topic mcp-server",
    format: SourceFormat::pages("github_search"),
    file_format: None,
    contents: Contents::Repositories,
    service: API,
    archive_service: None,
    hosting_service: None,
    // GitHub allows 10 searches a minute, or 30 with a token.
    page_pace: Pace { without_token: Duration::from_millis(6_500), with_token: Duration::from_millis(2_100) },
    pager: Search::open,
    read_row,
    read_back: ReadBack { inspect, ..ReadBack::new(60, Lookup::Repository { route: &["repos"] }) },
};

/// GitHub's REST API. It allows 60 requests an hour, or 5,000 with a token.
pub const API: Service = Service {
    name: "github",
    default_url: "https://api.github.com",
    token_variables: &["GITHUB_TOKEN", "GH_TOKEN"],
    accept: "application/vnd.github+json",
    pace: Pace { without_token: Duration::from_secs(60), with_token: Duration::from_millis(750) },
};

/// Forks are left out unless asked for, and a token would let private repositories in.
const QUERY: &str = "topic:mcp-server fork:true is:public";
/// The rest of an item includes what the token's holder may do there.
const KEPT_MEMBERS: [&str; 7] = ["id", "full_name", "html_url", "stargazers_count", "license", "archived", "pushed_at"];
const MAX_RESULTS: u64 = 1000;
const PAGE_ROWS: u64 = 100;
/// October 2007, when GitHub began.
const FIRST_SECOND: i64 = 1_191_196_800;

/// Seconds of creation, both ends included. The outermost slices are open, so that nothing lies outside.
#[derive(Debug, Clone, Copy, Default)]
struct Slice {
    from: Option<i64>,
    to: Option<i64>,
}

impl Slice {
    fn query(self) -> String {
        let written = |second: i64| Timestamp::from_millis(second * 1000).to_the_second();
        match (self.from, self.to) {
            (None, None) => QUERY.to_owned(),
            (Some(from), None) => format!("{QUERY} created:>={}", written(from)),
            (None, Some(to)) => format!("{QUERY} created:<={}", written(to)),
            (Some(from), Some(to)) => format!("{QUERY} created:{}..{}", written(from), written(to)),
        }
    }

    /// The later half first. `None` for a single second.
    fn halves(self, now: Timestamp) -> Option<[Self; 2]> {
        let from = self.from.unwrap_or(FIRST_SECOND);
        let to = self.to.unwrap_or(now.millis() / 1000);
        if from >= to {
            return None;
        }
        let middle = from.midpoint(to);
        Some([Self { from: Some(middle + 1), ..self }, Self { to: Some(middle), ..self }])
    }
}

#[derive(Debug)]
struct Search {
    list: Url,
    /// A stack of what is left to read. The last is being read.
    slices: Vec<Slice>,
    /// Over the slice that is being read.
    passes: Passes,
    /// What the first page stated for the whole topic.
    topic_total: Option<u64>,
    /// In the slices that are finished.
    distinct_rows: u64,
    /// Why a slice could not be read whole.
    slice_shortfall: Option<String>,
}

impl Search {
    fn open(start: &Walk) -> Result<Box<dyn Pager>, BadUrl> {
        let query = format!("sort=stars&order=desc&per_page={PAGE_ROWS}");
        Ok(Box::new(Self {
            list: route(&start.base_url, "/search/repositories", &query)?,
            slices: vec![Slice::default()],
            passes: Passes::default(),
            topic_total: None,
            distinct_rows: 0,
            slice_shortfall: None,
        }))
    }

    fn split_slice(&mut self, now: Timestamp) {
        self.passes = Passes::default();
        match self.slices.pop().and_then(|slice| slice.halves(now)) {
            Some(halves) => self.slices.extend(halves),
            None => {
                self.slice_shortfall =
                    Some("one second of creation states more results than a search shows".to_owned());
                self.slices.clear();
            }
        }
    }

    fn finish_slice(&mut self) {
        let passes = std::mem::take(&mut self.passes);
        let slice = self.slices.pop().unwrap_or_default();
        self.distinct_rows += passes.distinct();
        if self.slice_shortfall.is_none() {
            self.slice_shortfall = passes.shortfall().map(|why| format!("{why}, for {}", slice.query()));
        }
    }
}

impl Pager for Search {
    fn next_page(&self) -> Option<Url> {
        let slice = with_parameter(&self.list, "q", self.slices.last()?.query());
        Some(with_parameter(&slice, "page", self.passes.next_page_number()))
    }

    fn kept(&self, body: &[u8], _: &mut Masker) -> String {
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

    fn advance<'a>(&mut self, page: Json<'a>, exchange: &Exchange) -> Result<Vec<Json<'a>>, PageFault> {
        let [items, total, is_incomplete] = page.pick(["items", "total_count", "incomplete_results"]);
        let rows = rows_in(items, read_row)?;
        let total = stated_total(total, &rows)?;
        if is_incomplete.and_then(Json::as_bool) == Some(true) {
            return Err(PageFault::invalid("the search ran out of time"));
        }
        self.topic_total.get_or_insert(total);
        if total > MAX_RESULTS {
            // The time comes from the evidence, so that a replay makes the same slices.
            self.split_slice(exchange.received.started);
            return Ok(Vec::new());
        }
        let is_last = self.passes.next_page_number() * PAGE_ROWS >= total;
        self.passes.add_page(&rows, read_row, total, is_last);
        if self.passes.is_over() {
            self.finish_slice();
        }
        Ok(rows)
    }

    fn shortfall(&self) -> Option<String> {
        if self.slice_shortfall.is_some() {
            return self.slice_shortfall.clone();
        }
        // A walk takes half an hour, in which some repositories go. More than one in a hundred is no such drift.
        let total = self.topic_total?;
        if self.distinct_rows >= less_drift(total) {
            return None;
        }
        let distinct = thousands(self.distinct_rows);
        Some(format!("the slices gave {distinct} distinct rows of a stated total of {}", thousands(total)))
    }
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

fn read_row(row: Json<'_>) -> Result<Version, UnusableRow> {
    let [name, url, stars, licence, archived, pushed_at] =
        row.pick(["full_name", "html_url", "stargazers_count", "license", "archived", "pushed_at"]);
    let name = text(name).ok_or(UnusableRow("the row has no full name"))?;
    let repository = text(url).unwrap_or_else(|| format!("https://github.com/{name}"));
    let state = RepositoryState {
        // The frame fills this in when it joins repositories.
        source: String::new(),
        exists: Some(true),
        stars: stars.and_then(Json::as_count),
        licence: text(licence.and_then(|licence| licence.get("spdx_id"))),
        archived: archived.and_then(Json::as_bool),
        pushed_at: text(pushed_at).and_then(|time| time.parse().ok()),
    };
    Ok(Entry { name, repository: Some(repository), repository_state: Some(Box::new(state)), ..Entry::default() }.into())
}

fn inspect(row: Json<'_>, _: &Entry) -> Details {
    let mut details = Details::default();
    if flag(row, "private") == Some(true) {
        details.add(Defect::Private, "only your token can see the repository");
    }
    if flag(row, "archived") == Some(true) {
        details.add(Defect::RepositoryArchived, "the repository is archived");
    }
    if lacks_mcp_tag(row, "topics") {
        details.add(Defect::Untagged, "it lacks the topic by which MCP servers are found");
    }
    details
}
