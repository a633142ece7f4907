//! GitHub's search shows 1,000 results of a query, so the topic is read in slices of creation time.

use census_model::{
    Timestamp,
    evidence::Exchange,
    frame::{Entry, RepositoryState},
    json::Json,
    mask::Masker,
    text::thousands,
};
use url::Url;

use super::{
    Pager,
    passes::{Passes, less_drift, stated_total},
    route, rows_in, with_pairs,
};
use crate::row::{Version, text};

/// Forks are left out unless asked for, and a token would let private repositories in.
const QUERY: &str = "topic:mcp-server fork:true is:public";
const KEPT: [&str; 7] = ["id", "full_name", "html_url", "stargazers_count", "license", "archived", "pushed_at"];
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
        match [self.from, self.to].map(|end| end.map(|second| Timestamp::from_millis(second * 1000).to_the_second())) {
            [None, None] => QUERY.to_owned(),
            [Some(from), None] => format!("{QUERY} created:>={from}"),
            [None, Some(to)] => format!("{QUERY} created:<={to}"),
            [Some(from), Some(to)] => format!("{QUERY} created:{from}..{to}"),
        }
    }

    /// The later half first.
    fn halves(self, now: Timestamp) -> Option<[Self; 2]> {
        let from = self.from.unwrap_or(FIRST_SECOND);
        let to = self.to.unwrap_or(now.millis() / 1000);
        let middle = from.midpoint(to);
        (from < to).then_some([Self { from: Some(middle + 1), ..self }, Self { to: Some(middle), ..self }])
    }
}

#[derive(Debug)]
pub(super) struct Search {
    list: Url,
    /// The last is being read.
    slices: Vec<Slice>,
    passes: Passes,
    first_total: Option<u64>,
    read: u64,
    shortfall: Option<String>,
}

impl Search {
    pub fn new(base_url: &str) -> Result<Self, String> {
        let list = route(base_url, "/search/repositories", &format!("sort=stars&order=desc&per_page={PAGE_ROWS}"))?;
        let slices = vec![Slice::default()];
        let passes = Passes::default();
        Ok(Self { list, slices, passes, first_total: None, read: 0, shortfall: None })
    }

    fn split(&mut self, now: Timestamp) {
        self.passes = Passes::default();
        match self.slices.pop().and_then(|slice| slice.halves(now)) {
            Some(halves) => self.slices.extend(halves),
            None => {
                self.shortfall = Some("one second of creation states more results than a search shows".to_owned());
                self.slices.clear();
            }
        }
    }
}

impl Pager for Search {
    fn next_page(&self) -> Option<Url> {
        let pairs = [("q", self.slices.last()?.query()), ("page", (self.passes.pages + 1).to_string())];
        Some(with_pairs(&self.list, &pairs))
    }

    /// The rest of an item includes what the token's holder may do there.
    fn kept(&self, body: &[u8], _: &mut Masker) -> String {
        let body = String::from_utf8_lossy(body);
        let Ok(page) = Json::parse(body.trim_start_matches('\u{feff}')) else { return String::new() };
        let items = page.get("items").filter(|items| items.is_array()).map_or("null".to_owned(), |items| {
            let rows = items.items().map(|row| {
                if row.is_object() { format!("{{{}}}", members(row, &KEPT)) } else { row.text().to_owned() }
            });
            format!("[{}]", rows.collect::<Vec<_>>().join(","))
        });
        let counts = members(page, &["total_count", "incomplete_results"]);
        format!("{{\"items\":{items}{}{counts}}}", if counts.is_empty() { "" } else { "," })
    }

    fn turn<'a>(&mut self, page: Json<'a>, exchange: &Exchange) -> Result<Vec<Json<'a>>, String> {
        let [items, total, is_incomplete] = page.pick(["items", "total_count", "incomplete_results"]);
        let rows = rows_in(items, read_row)?;
        let total = stated_total(total, &rows)?;
        if is_incomplete.and_then(Json::as_bool) == Some(true) {
            return Err("the search ran out of time".to_owned());
        }
        self.first_total.get_or_insert(total);
        if total > MAX_RESULTS {
            self.split(exchange.received.started);
            return Ok(Vec::new());
        }
        self.passes.take(&rows, read_row, total, (self.passes.pages + 1) * PAGE_ROWS >= total);
        if self.passes.is_over() {
            let passes = std::mem::take(&mut self.passes);
            let query = self.slices.pop().unwrap_or_default().query();
            self.read += passes.distinct();
            self.shortfall = self.shortfall.take().or(passes.shortfall().map(|why| format!("{why}, for {query}")));
        }
        Ok(rows)
    }

    /// A walk takes half an hour, in which some repositories go. More than one in a hundred is no such drift.
    fn shortfall(&self) -> Option<String> {
        let missed = self.first_total.filter(|total| self.read < less_drift(*total)).map(|total| {
            format!("the slices gave {} distinct rows of a stated total of {}", thousands(self.read), thousands(total))
        });
        self.shortfall.clone().or(missed)
    }
}

fn members(object: Json<'_>, keys: &[&str]) -> String {
    let kept = object.members().filter(|(key, _)| keys.contains(&&**key));
    kept.map(|(key, value)| format!("\"{key}\":{}", value.text())).collect::<Vec<_>>().join(",")
}

pub(super) fn read_row(row: Json<'_>) -> Result<Version, &'static str> {
    let [name, url, stars, licence, archived, pushed_at] =
        row.pick(["full_name", "html_url", "stargazers_count", "license", "archived", "pushed_at"]);
    let state = RepositoryState {
        source: String::new(),
        exists: Some(true),
        stars: stars.and_then(Json::as_count),
        licence: text(licence.and_then(|licence| licence.get("spdx_id"))),
        archived: archived.and_then(Json::as_bool),
        pushed_at: text(pushed_at).and_then(|time| time.parse().ok()),
    };
    let name = text(name).ok_or("the row has no full name")?;
    let repository = text(url).or_else(|| Some(format!("https://github.com/{name}")));
    Ok(Entry { name, repository, repository_state: Some(state.into()), ..Entry::default() }.into())
}
