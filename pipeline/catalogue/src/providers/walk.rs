//! The walk over a catalogue's pages. Its read state follows from the pages, and is never asserted.

use census_model::{
    ReadState,
    evidence::{Ending, Exchange, Walk},
    json::Json,
    mask::Masker,
};
use url::Url;

use super::{Pager, pager};
use crate::registry::RegistryPages;

/// The largest page that is read. Real ones have up to 1 MB.
pub const PAGE_BYTES: usize = 32 << 20;
/// The official registry had 359 pages in September 2026.
const MAX_PAGES: u64 = 50_000;

/// Which page comes next, given the answers so far.
#[derive(Debug)]
pub struct PageWalk {
    pager: Box<dyn Pager>,
    next_page: Option<Url>,
    pages: u64,
    has_rows: bool,
    /// What was wrong with the last answer.
    fault: Option<String>,
}

impl PageWalk {
    /// A walk over the registry at this URL.
    pub fn new(base_url: &str) -> Result<Self, String> {
        Ok(Self::with(Box::new(RegistryPages::new(base_url)?)))
    }

    pub fn of(start: &Walk) -> Result<Self, String> {
        pager(start).map(Self::with)
    }

    pub(super) fn with(pager: Box<dyn Pager>) -> Self {
        Self { next_page: pager.next_page(), pager, pages: 0, has_rows: false, fault: None }
    }

    /// `None` when there is nothing more to ask.
    pub fn next_page(&self) -> Option<&Url> {
        self.next_page.as_ref().filter(|_| self.pages < MAX_PAGES)
    }

    /// What evidence keeps of the answer to [`Self::next_page`].
    pub fn kept(&self, body: &[u8], masker: &mut Masker) -> String {
        self.pager.kept(body, masker)
    }

    /// Valid pages so far.
    pub fn pages(&self) -> u64 {
        self.pages
    }

    /// What was wrong with the last answer, if anything.
    pub fn fault(&self) -> Option<&str> {
        self.fault.as_deref()
    }

    /// With why it is not `EXHAUSTED`.
    pub fn read_state(&self) -> (ReadState, Option<String>) {
        let why = match self.next_page {
            Some(_) => Some(format!("page {}: {}", self.pages + 1, self.fault().unwrap_or("it was not asked for"))),
            None => self.pager.shortfall(),
        };
        let short = if self.has_rows { ReadState::Partial } else { ReadState::Failed };
        (if why.is_some() { short } else { ReadState::Exhausted }, why)
    }

    pub(crate) fn could_not_ask(&mut self, cause: &str) -> Result<(), String> {
        self.next_page().ok_or("there was no page left to ask for")?;
        self.fault = Some(cause.to_owned());
        Ok(())
    }

    /// Takes the answer to [`Self::next_page`], and gives its rows if it is a valid page.
    pub fn take<'a>(&mut self, exchange: &Exchange, body: &'a str) -> Result<Vec<Json<'a>>, String> {
        if self.next_page().is_none_or(|expected| expected.as_str() != exchange.request.url) {
            return Err("a page was requested out of turn".to_owned());
        }
        match whole_page(exchange, body).and_then(|page| self.pager.turn(page, exchange)) {
            Ok(rows) => {
                (self.next_page, self.pages, self.fault) = (self.pager.next_page(), self.pages + 1, None);
                self.has_rows |= !rows.is_empty();
                Ok(rows)
            }
            Err(fault) => {
                self.fault = Some(fault);
                Ok(Vec::new())
            }
        }
    }
}

fn whole_page<'a>(exchange: &Exchange, body: &'a str) -> Result<Json<'a>, String> {
    match (exchange.status, exchange.received.ending) {
        (Some(200), Ending::Complete) => {}
        (Some(status), _) if status != 200 => return Err(format!("HTTP {status}")),
        (_, ending) => return Err(ending.meaning().to_owned()),
    }
    Json::parse(body.trim_start_matches('\u{feff}')).map_err(|_| "the body is not whole JSON".to_owned())
}
