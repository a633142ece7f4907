//! The guarded client, for callers that make one request after another.

use std::{cell::RefCell, io, sync::Arc, time::Duration};

use census_model::{Timestamp, evidence::HttpMethod, mask::Masker};
use census_net::{Answer, FetchError, Fetcher, Network, Outgoing};
use census_release::correct::{Citation, MAX_SOURCE_BYTES};
use tokio::runtime::Runtime;
use url::Url;

use crate::Error;

/// The largest file that is sent or fetched. Files are held in memory.
pub(crate) const MAX_FILE_BYTES: u64 = 512 << 20;

pub struct Client {
    fetcher: RefCell<Fetcher>,
    runtime: Runtime,
}

impl Client {
    /// `timeout` bounds each whole request.
    pub fn new(network: Arc<Network>, timeout: Duration) -> io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        Ok(Self { fetcher: RefCell::new(Fetcher::new(network, Duration::ZERO, timeout)), runtime })
    }

    pub(crate) fn send(&self, request: Outgoing) -> Result<Answer, Error> {
        let url = request.url().clone();
        self.runtime.block_on(self.fetcher.borrow_mut().fetch(request)).map_err(blame(&url))
    }

    /// The body of a 2xx.
    pub(crate) fn call(&self, request: Outgoing) -> Result<Vec<u8>, Error> {
        let url = request.url().clone();
        self.send(request)?.success().map_err(blame(&url))
    }

    /// The same, or `None` for a 404.
    pub(crate) fn find(&self, request: Outgoing) -> Result<Option<Vec<u8>>, Error> {
        match self.call(request) {
            Err(Error::Fetch { cause: FetchError::Status { status: 404, .. }, .. }) => Ok(None),
            other => other.map(Some),
        }
    }

    pub(crate) fn get(&self, url: &Url, limit: u64) -> Result<Option<Vec<u8>>, Error> {
        self.find(Outgoing::new(HttpMethod::Get, url.clone(), limit as usize))
    }

    /// Fetches a primary source for a correction.
    pub fn cite(&self, url: &Url, quotes: Vec<String>) -> Result<Citation, Error> {
        let bytes = self.call(Outgoing::new(HttpMethod::Get, url.clone(), MAX_SOURCE_BYTES as usize))?;
        Ok(Citation { url: Masker::default().url(url.as_str()), fetched_at: Timestamp::now(), bytes, quotes })
    }
}

/// A storage URL carries its credential in its query, so messages leave the query out.
pub(crate) fn blame(url: &Url) -> impl FnOnce(FetchError) -> Error + use<> {
    let url = format!("{}{}", url.origin().ascii_serialization(), url.path());
    |cause| Error::Fetch { url, cause }
}

/// `path` under `base`, whether or not that ends in a slash.
pub(crate) fn under(base: &Url, path: &str) -> Url {
    let mut url = base.clone();
    url.set_path(&format!("{}/{path}", base.path().trim_end_matches('/')));
    url
}
