//! The search, narrowed until each slice can be trusted.
//!
//! Repositories with equal stars change places between requests, so only a slice of one page cannot shift. A total
//! may also count repositories that no page shows, so the read is judged over the whole topic.

use std::collections::HashSet;

use census_model::{
    Timestamp,
    evidence::{Exchange, Walk},
    json::Json,
    mask::Masker,
    text::thousands,
};
use url::Url;

use super::{
    page::{self, MAX_RESULTS, PAGE_ROWS},
    read_row,
    slice::Slice,
};
use crate::providers::{
    pager::{BadUrl, PageFault, Pager, rows_in},
    passes::{id_of, less_drift, stated_total},
};

#[derive(Debug)]
pub(super) struct Search {
    url: Url,
    /// A stack of what is left to read. The last is being read.
    slices: Vec<Slice>,
    pages_in_slice: u64,
    ids_in_slice: HashSet<String>,
    ids: HashSet<String>,
    /// A slice that states more is halved. It falls to one page once a longer slice has come up short.
    largest_slice: u64,
    first_total: Option<u64>,
    /// The sum of what the finished slices stated.
    total_of_slices: u64,
}

impl Search {
    pub fn open(start: &Walk) -> Result<Box<dyn Pager>, BadUrl> {
        Ok(Box::new(Self {
            url: page::search_url(&start.base_url)?,
            slices: vec![Slice::default()],
            pages_in_slice: 0,
            ids_in_slice: HashSet::new(),
            ids: HashSet::new(),
            largest_slice: MAX_RESULTS,
            first_total: None,
            total_of_slices: 0,
        }))
    }

    /// Whether the present slice could be halved. `now` comes from the evidence, so a replay makes the same slices.
    fn narrow(&mut self, now: Timestamp) -> bool {
        let Some(halves) = self.slices.last().and_then(|slice| slice.halves(now)) else { return false };
        self.leave_slice();
        self.slices.extend(halves);
        true
    }

    fn leave_slice(&mut self) {
        self.slices.pop();
        self.pages_in_slice = 0;
        self.ids_in_slice.clear();
    }

    fn end_slice(&mut self, total: u64, now: Timestamp) {
        let may_have_shifted = total > PAGE_ROWS && (self.ids_in_slice.len() as u64) < total;
        if may_have_shifted && self.narrow(now) {
            self.largest_slice = PAGE_ROWS;
            return;
        }
        self.total_of_slices = self.total_of_slices.saturating_add(total);
        self.leave_slice();
    }
}

impl Pager for Search {
    fn next_page(&self) -> Option<Url> {
        Some(page::url(&self.url, *self.slices.last()?, self.pages_in_slice + 1))
    }

    fn kept(&self, body: &[u8], _: &mut Masker) -> String {
        page::kept(body)
    }

    fn advance<'a>(&mut self, page: Json<'a>, exchange: &Exchange) -> Result<Vec<Json<'a>>, PageFault> {
        let [items, total, is_incomplete] = page.pick(["items", "total_count", "incomplete_results"]);
        let mut rows = rows_in(items, read_row)?;
        let total = stated_total(total, &rows)?;
        let now = exchange.received.started;
        let has_timed_out = is_incomplete.and_then(Json::as_bool) == Some(true);
        self.first_total.get_or_insert(total);
        if (has_timed_out || total > self.largest_slice) && self.narrow(now) {
            return Ok(Vec::new());
        }
        if has_timed_out {
            return Err(PageFault::invalid("the search ran out of time"));
        }

        self.pages_in_slice += 1;
        self.ids_in_slice.extend(rows.iter().map(|row| id_of(*row, read_row)));
        let is_last = rows.is_empty() || self.pages_in_slice * PAGE_ROWS >= total.min(MAX_RESULTS);
        rows.retain(|row| self.ids.insert(id_of(*row, read_row)));
        if is_last {
            self.end_slice(total, now);
        }
        Ok(rows)
    }

    fn shortfall(&self) -> Option<String> {
        // The first total is short too, if that query timed out.
        let total = self.first_total?.max(self.total_of_slices);
        let distinct = self.ids.len() as u64;
        if distinct >= less_drift(total) {
            return None;
        }
        Some(format!("the slices gave {} distinct rows of a stated total of {}", thousands(distinct), thousands(total)))
    }
}
