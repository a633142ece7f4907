//! A release's dealings with the outside world: calendars, block explorers, did:web, downloads, the data hub and
//! Zenodo.
//!
//! The `release` crate makes and checks releases offline. This one adds the requests, all through a
//! [`census_net::ServiceClient`] that the caller brings.

pub mod calendar;
pub mod cycle;
mod download;
pub mod hub;
mod lookup;
mod request;
pub mod zenodo;

use std::path::Path;

use census_release::{
    Chain,
    verify::{self, Options},
};
pub use download::{DownloadError, IsWanted, cite, download, fetch_file};
pub use lookup::{DEFAULT_EXPLORERS, Lookups};

/// Each text says what happened, and what to do where there is something.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Release(#[from] census_release::Error),
    #[error(transparent)]
    Run(#[from] census_model::run::RunError),
    #[error(transparent)]
    File(#[from] census_model::files::FileError),
    #[error(transparent)]
    Request(#[from] request::RequestError),
    #[error("the release does not verify: {0}")]
    Unverified(String),
    #[error(transparent)]
    Calendar(#[from] calendar::CalendarError),
    #[error(transparent)]
    Download(#[from] DownloadError),
    #[error(transparent)]
    Hub(#[from] hub::HubError),
    #[error(transparent)]
    Zenodo(#[from] zenodo::ZenodoError),
}

/// The release in `root`, if it is fit to be sent anywhere.
fn verified_chain(root: &Path, options: &Options<'_>) -> Result<Chain, Error> {
    if let Some(problem) = verify::verify(root, options)?.first_damage() {
        return Err(Error::Unverified(problem));
    }
    Ok(Chain::open(root)?)
}
