//! A release's dealings with the outside world: calendars, block explorers, did:web and the data hub.

pub mod calendar;
mod client;
mod download;
pub mod hub;
mod lookup;

pub use client::Client;
pub use download::download;
pub use lookup::{DEFAULT_EXPLORERS, Lookups};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Release(#[from] census_release::Error),
    #[error(transparent)]
    Run(#[from] census_model::run::RunError),
    #[error(transparent)]
    File(#[from] census_model::files::FileError),
    #[error("{url}: {cause}")]
    Fetch { url: String, cause: census_net::FetchError },
    #[error("the release does not verify: {0}")]
    Unverified(String),
    /// The text says why, and what to do.
    #[error("{0}")]
    Refused(String),
}
