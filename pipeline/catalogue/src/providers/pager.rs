//! The trait by which a catalogue says which page comes next, and helpers for those who implement it.

use std::{collections::HashSet, fmt::Debug};

use census_model::{
    evidence::{Ending, Exchange},
    json::Json,
    mask::Masker,
};
use url::{Url, form_urlencoded};

use crate::row::ReadRow;

/// One catalogue's way through its pages, and its rule for a clean end. [`super::PageWalk`] drives it.
pub(crate) trait Pager: Debug + Send {
    /// `None` at the end.
    fn next_page(&self) -> Option<Url>;

    /// What evidence keeps of the answer to [`Self::next_page`]. Only that is ever read.
    fn kept(&self, body: &[u8], masker: &mut Masker) -> String;

    /// Moves on and gives the page's rows. On a fault it stays where it is, so that the page can be asked for again.
    fn advance<'a>(&mut self, page: Json<'a>, exchange: &Exchange) -> Result<Vec<Json<'a>>, PageFault>;

    /// Why the end that was reached is not a clean one.
    fn shortfall(&self) -> Option<String> {
        None
    }
}

#[derive(Debug, Clone, Copy, thiserror::Error)]
#[error("a catalogue's URL is http or https, with no user name and no query")]
pub struct BadUrl;

/// Why a page cannot be used. The text is published as the shortfall of a source that stops there.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum PageFault {
    /// No request went out, for the reason that the evidence gives.
    #[error("{0}")]
    Unasked(String),
    #[error("HTTP {0}")]
    Status(u16),
    #[error("{}", .0.meaning())]
    Incomplete(Ending),
    #[error("the body is not whole JSON")]
    NotJson,
    #[error("the body has no list of rows")]
    NoRows,
    #[error("its rows have an unknown shape")]
    UnknownRows,
    #[error("the body states no total")]
    NoTotal,
    #[error("it has more rows than its stated total")]
    MoreRowsThanTotal,
    #[error("it is empty, yet names a next page")]
    EmptyWithNextPage,
    /// It breaks a rule of its own catalogue.
    #[error("{0}")]
    Invalid(String),
}

impl PageFault {
    pub(super) fn invalid(why: impl ToString) -> Self {
        Self::Invalid(why.to_string())
    }
}

/// The cursors that a walk has followed, to notice one that leads round in a circle.
#[derive(Debug, Default)]
pub(super) struct Cursors(HashSet<String>);

impl Cursors {
    /// The cursor that a page with these rows names, if it can be followed.
    pub fn check(&self, cursor: Json<'_>, rows: Json<'_>) -> Result<String, PageFault> {
        let cursor = cursor.as_str().ok_or_else(|| PageFault::invalid("its cursor is not a string"))?;
        if rows.items().next().is_none() {
            return Err(PageFault::EmptyWithNextPage);
        }
        if self.0.contains(&*cursor) {
            return Err(PageFault::invalid("its cursor came before"));
        }
        Ok(cursor.into_owned())
    }

    /// The page that the cursor leads to.
    pub fn follow(&mut self, first_page: &Url, parameter: &str, cursor: String) -> Url {
        let page = with_parameter(first_page, parameter, &cursor);
        self.0.insert(cursor);
        page
    }
}

/// `path` under `base_url`, with `query` unless that is empty.
pub(super) fn route(base_url: &str, path: &str, query: &str) -> Result<Url, BadUrl> {
    let mut url = Url::parse(&format!("{}{path}", base_url.trim_end_matches('/'))).map_err(|_| BadUrl)?;
    // A query or a fragment in the base would have swallowed the path.
    if !matches!(url.scheme(), "http" | "https") || !url.username().is_empty() || !url.path().ends_with(path) {
        return Err(BadUrl);
    }
    url.set_query(if query.is_empty() { None } else { Some(query) });
    Ok(url)
}

/// `url` with one more parameter.
pub(super) fn with_parameter(url: &Url, name: &str, value: impl ToString) -> Url {
    let mut url = url.clone();
    url.query_pairs_mut().append_pair(name, &value.to_string());
    url
}

/// `search=TEXT`, encoded for a query.
pub(super) fn search_parameter(text: &str) -> String {
    form_urlencoded::Serializer::new(String::new()).append_pair("search", text).finish()
}

/// The rows of a page. One unusable row is that row's fault. Several with no usable one among them are the page's.
pub(super) fn rows_in(list: Option<Json<'_>>, read_row: ReadRow) -> Result<Vec<Json<'_>>, PageFault> {
    let rows: Vec<_> = match list {
        Some(list) if list.is_array() => list.items().collect(),
        _ => return Err(PageFault::NoRows),
    };
    if rows.len() > 1 && rows.iter().all(|row| read_row(*row).is_err()) {
        return Err(PageFault::UnknownRows);
    }
    Ok(rows)
}
