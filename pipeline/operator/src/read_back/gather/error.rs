//! Why a catalogue was not read, or was read only in part. The text goes into the report as its shortfall.

use census_catalogue::{
    Catalogue, UnusableRow,
    providers::{BadUrl, PageFault, WalkError},
};
use census_net::FetchError;

#[derive(Debug, thiserror::Error)]
pub(super) enum LookupError {
    #[error(transparent)]
    Settings(#[from] census_collect::Error),
    #[error(transparent)]
    UnparsedUrl(#[from] url::ParseError),
    #[error(transparent)]
    BadUrl(#[from] BadUrl),
    #[error("its URL can have no path")]
    UrlWithoutPath,
    #[error(transparent)]
    Fetch(#[from] FetchError),
    #[error(transparent)]
    Walk(#[from] WalkError),
    #[error(transparent)]
    Page(#[from] PageFault),
    #[error("HTTP {status}; a valid token in {variable} may help")]
    NeedsToken { status: u16, variable: &'static str },
    #[error(transparent)]
    Record(#[from] UnusableRow),
    /// The shortfall of a walk that found nothing.
    #[error("{0}")]
    ShortList(String),
    #[error("only a walk could find the URL; drop --no-walk, or give --name-in {0}=NAME")]
    WalkForbidden(Catalogue),
    #[error("the body has no list of servers")]
    NoVersions,
    #[error("its search needs three characters; give the whole name")]
    SearchTooShort,
    #[error("{count} servers are called so; give the whole name, such as {}", examples.join(" or "))]
    Ambiguous { count: usize, examples: Vec<String> },
    #[error("its list has {0}, but its route for versions does not")]
    Inconsistent(String),
    #[error("{count} servers name the URL, and only {read} were read; give a name")]
    TooMany { count: usize, read: usize },
}
