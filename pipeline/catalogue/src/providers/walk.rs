//! The walk over any catalogue's pages, live and in replay.
//!
//! It takes each answer and says which page comes next. Its read state follows from the pages, so a publisher
//! cannot claim a clean end that the evidence does not show.

use census_model::{
    Method, ReadState,
    evidence::{Ending, Exchange, Walk},
    frame::SourceFormat,
    json::Json,
    mask::Masker,
};
use url::Url;

use super::{
    Catalogue,
    pager::{BadUrl, PageFault, Pager},
};

/// The largest page that is read. Real ones have up to 1 MB.
pub const PAGE_BYTES: usize = 32 << 20;
/// The official registry had 359 pages in September 2026.
const MAX_PAGES: u64 = 50_000;

/// Why a walk cannot begin, or cannot take what it was given.
#[derive(Debug, thiserror::Error)]
pub enum WalkError {
    #[error("{0} has no pages")]
    NoPages(SourceFormat),
    #[error(transparent)]
    BadUrl(#[from] BadUrl),
    #[error("there was no page left to ask for")]
    NoPageLeft,
    #[error("a page was requested out of turn")]
    OutOfTurn,
}

/// Which page comes next, given the answers so far.
#[derive(Debug)]
pub struct PageWalk {
    pager: Box<dyn Pager>,
    next_page: Option<Url>,
    pages: u64,
    has_rows: bool,
    fault: Option<PageFault>,
}

impl PageWalk {
    /// The walk that begins with this event.
    pub fn of(start: &Walk, method: &Method) -> Result<Self, WalkError> {
        let format = start.format();
        match Catalogue::of_format(format) {
            Some(catalogue) if catalogue.format() == format => {
                Ok(Self::new((catalogue.description().pager)(start, method)?))
            }
            _ => Err(WalkError::NoPages(format)),
        }
    }

    pub(super) fn new(pager: Box<dyn Pager>) -> Self {
        Self { next_page: pager.next_page(), pager, pages: 0, has_rows: false, fault: None }
    }

    /// `None` when there is nothing more to ask.
    pub fn next_page(&self) -> Option<&Url> {
        if self.pages < MAX_PAGES { self.next_page.as_ref() } else { None }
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
    pub fn fault(&self) -> Option<&PageFault> {
        self.fault.as_ref()
    }

    /// Why the pages so far are not the whole list.
    pub fn shortfall(&self) -> Option<String> {
        if self.next_page.is_none() {
            return self.pager.shortfall();
        }
        let number = self.pages + 1;
        Some(match &self.fault {
            Some(fault) => format!("page {number}: {fault}"),
            None => format!("page {number}: it was not asked for"),
        })
    }

    pub fn read_state(&self) -> ReadState {
        match self.shortfall() {
            None => ReadState::Exhausted,
            Some(_) if self.has_rows => ReadState::Partial,
            Some(_) => ReadState::Failed,
        }
    }

    /// Notes that no request for [`Self::next_page`] went out.
    pub(crate) fn could_not_ask(&mut self, cause: &str) -> Result<(), WalkError> {
        if self.next_page().is_none() {
            return Err(WalkError::NoPageLeft);
        }
        self.fault = Some(PageFault::Unasked(cause.to_owned()));
        Ok(())
    }

    /// Takes the answer to [`Self::next_page`] and gives its rows. A bad page gives none, and sets [`Self::fault`].
    pub fn take<'a>(&mut self, exchange: &Exchange, body: &'a str) -> Result<Vec<Json<'a>>, WalkError> {
        if self.next_page().is_none_or(|expected| expected.as_str() != exchange.request.url) {
            return Err(WalkError::OutOfTurn);
        }
        match whole_page(exchange, body).and_then(|page| self.pager.advance(page, exchange)) {
            Ok(rows) => {
                self.next_page = self.pager.next_page();
                self.pages += 1;
                self.has_rows |= !rows.is_empty();
                self.fault = None;
                Ok(rows)
            }
            Err(fault) => {
                self.fault = Some(fault);
                Ok(Vec::new())
            }
        }
    }
}

fn whole_page<'a>(exchange: &Exchange, body: &'a str) -> Result<Json<'a>, PageFault> {
    match (exchange.status, exchange.received.ending) {
        (Some(200), Ending::Complete) => {
            Json::parse(body.trim_start_matches('\u{feff}')).map_err(|_| PageFault::NotJson)
        }
        (Some(200) | None, ending) => Err(PageFault::Incomplete(ending)),
        (Some(status), _) => Err(PageFault::Status(status)),
    }
}
