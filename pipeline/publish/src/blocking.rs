//! The service client with a runtime of its own, for callers that are not async.

use std::{cell::RefCell, io, path::Path, sync::Arc, time::Duration};

use census_net::{Network, ServiceClient};
use census_release::correct::Citation;
use tokio::runtime::Runtime;
use url::Url;

use crate::{Error, calendar::Stamped};

pub struct Client {
    client: RefCell<ServiceClient>,
    runtime: Runtime,
}

impl Client {
    /// `timeout` bounds each whole request.
    pub fn new(network: Arc<Network>, timeout: Duration) -> io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        Ok(Self { client: RefCell::new(ServiceClient::new("release", network, Duration::ZERO, timeout)), runtime })
    }

    pub fn block_on<T>(&self, work: impl AsyncFnOnce(&mut ServiceClient) -> T) -> T {
        self.runtime.block_on(work(&mut self.client.borrow_mut()))
    }

    pub fn cite(&self, url: &Url, quotes: Vec<String>) -> Result<Citation, Error> {
        self.block_on(async |client| crate::cite(url, quotes, client).await)
    }
}

pub fn stamp(root: &Path, calendars: &[Url], needed: usize, client: &Client) -> Result<Vec<Stamped>, Error> {
    client.block_on(async |client| crate::calendar::stamp::stamp(root, calendars, needed, client).await)
}
