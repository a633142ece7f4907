//! The search of a method that does not narrow: a slice that comes up short is read again, and must reach its total.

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
    passes::{Passes, less_drift, stated_total},
};

#[derive(Debug)]
pub(super) struct Search {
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
    pub fn open(start: &Walk) -> Result<Box<dyn Pager>, BadUrl> {
        Ok(Box::new(Self {
            list: page::search_url(&start.base_url)?,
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
        Some(page::url(&self.list, *self.slices.last()?, self.passes.next_page_number()))
    }

    fn kept(&self, body: &[u8], _: &mut Masker) -> String {
        page::kept(body)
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
