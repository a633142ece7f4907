//! A release's dealings with the outside world: calendars, block explorers, did:web, downloads and the data hub.
//!
//! The `release` crate makes and checks releases offline. This one adds the requests, all through a
//! [`census_net::ServiceClient`] that the caller brings.

pub mod calendar;
mod download;
pub mod hub;
mod lookup;
mod request;

pub use download::{DownloadError, cite, download};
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
}
