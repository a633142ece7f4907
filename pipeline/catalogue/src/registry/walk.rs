//! The walk over the registry's pages. Its read state follows from the pages, and is never asserted.

use std::collections::HashSet;

use census_model::{
    ReadState,
    evidence::{Ending, Exchange},
    json::Json,
};
use url::Url;

use super::{Version, next_cursor};

/// The largest page that is read. Real ones have about 100 kB.
pub const PAGE_BYTES: usize = 32 << 20;
/// The registry had 359 pages in September 2026.
const MAX_PAGES: u64 = 50_000;

/// Which page comes next, given the answers so far.
#[derive(Debug)]
pub struct RegistryWalk {
    first_page: Url,
    /// `None` after a clean end.
    next_page: Option<Url>,
    cursors: HashSet<String>,
    pages: u64,
    /// What was wrong with the last answer.
    fault: Option<String>,
}

impl RegistryWalk {
    pub fn new(base_url: &str) -> Result<Self, String> {
        let first_page = format!("{}/v0.1/servers?limit=100&version=latest", base_url.trim_end_matches('/'));
        let is_plain = |url: &Url| {
            matches!(url.scheme(), "http" | "https") && url.username().is_empty() && url.path().ends_with("/servers")
        };
        let first_page = Url::parse(&first_page).ok().filter(is_plain);
        let first_page = first_page.ok_or("a registry's URL is http or https, with no user name and no query")?;
        Ok(Self { next_page: Some(first_page.clone()), first_page, cursors: HashSet::new(), pages: 0, fault: None })
    }

    /// `None` when there is nothing more to ask.
    pub fn next_page(&self) -> Option<&Url> {
        self.next_page.as_ref().filter(|_| self.pages < MAX_PAGES)
    }

    /// Valid pages so far.
    pub fn pages(&self) -> u64 {
        self.pages
    }

    /// What was wrong with the last answer, if anything.
    pub fn fault(&self) -> Option<&str> {
        self.fault.as_deref()
    }

    pub(crate) fn read_state(&self) -> (ReadState, Option<String>) {
        if self.next_page.is_none() {
            return (ReadState::Exhausted, None);
        }
        let why = format!("page {}: {}", self.pages + 1, self.fault().unwrap_or("it was not asked for"));
        (if self.pages == 0 { ReadState::Failed } else { ReadState::Partial }, Some(why))
    }

    /// Takes the answer to [`Self::next_page`], and gives its rows if it is a valid page.
    pub(crate) fn take<'a>(&mut self, exchange: &Exchange, body: &'a str) -> Result<Vec<Json<'a>>, String> {
        if self.next_page().is_none_or(|expected| expected.as_str() != exchange.request.url) {
            return Err("a page was requested out of turn".to_owned());
        }
        let (rows, cursor) = match self.read_page(exchange, body) {
            Ok(page) => page,
            Err(fault) => {
                self.fault = Some(fault);
                return Ok(Vec::new());
            }
        };
        self.next_page = cursor.as_ref().map(|cursor| {
            let mut url = self.first_page.clone();
            url.query_pairs_mut().append_pair("cursor", cursor);
            url
        });
        self.cursors.extend(cursor);
        (self.pages, self.fault) = (self.pages + 1, None);
        Ok(rows)
    }

    /// An error object has no cursor either, so an end needs a 200, a list and the metadata.
    fn read_page<'a>(&self, exchange: &Exchange, body: &'a str) -> Result<(Vec<Json<'a>>, Option<String>), String> {
        match (exchange.status, exchange.received.ending) {
            (Some(200), Ending::Complete) => {}
            (Some(status), _) if status != 200 => return Err(format!("HTTP {status}")),
            (_, ending) => return Err(ending.meaning().to_owned()),
        }
        let page = Json::parse(body.trim_start_matches('\u{feff}')).map_err(|_| "the body is not whole JSON")?;
        let [rows, metadata] = page.pick(["servers", "metadata"]);
        let rows = rows.filter(|rows| rows.is_array() && metadata.is_some_and(Json::is_object));
        let rows: Vec<_> = rows.ok_or("the body has no list of servers with metadata")?.items().collect();
        let cursor = next_cursor(page).map(|cursor| cursor.as_str().ok_or("its cursor is not a string")).transpose()?;
        match &cursor {
            Some(_) if rows.is_empty() => Err("it is empty, yet names a next page".to_owned()),
            Some(cursor) if self.cursors.contains(&**cursor) => Err("its cursor came before".to_owned()),
            _ if rows.len() > 1 && rows.iter().all(|row| Version::read(*row).is_err()) => {
                Err("its rows have an unknown shape".to_owned())
            }
            _ => Ok((rows, cursor.map(Into::into))),
        }
    }
}
