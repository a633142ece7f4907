//! Single tries through the service client, with errors that name the URL.

use census_model::evidence::HttpMethod;
use census_net::{Answer, FetchError, Outgoing, ServiceClient};
use url::Url;

/// The largest file that is sent or fetched. Files are held in memory.
pub(crate) const MAX_FILE_BYTES: u64 = 512 << 20;

/// A request that failed, or that was not answered with a 2xx.
#[derive(Debug, thiserror::Error)]
#[error("{url}: {cause}")]
pub struct RequestError {
    url: String,
    pub(crate) cause: FetchError,
}

impl RequestError {
    /// A storage URL carries its credential in its query, so the message leaves the query out.
    pub(crate) fn new(url: &Url, cause: FetchError) -> Self {
        Self { url: format!("{}{}", url.origin().ascii_serialization(), url.path()), cause }
    }

    /// The status, if there was an answer.
    pub(crate) fn status(&self) -> Option<u16> {
        match self.cause {
            FetchError::Status { status, .. } => Some(status),
            _ => None,
        }
    }
}

/// The body of a 2xx.
pub(crate) async fn call(client: &mut ServiceClient, request: Outgoing) -> Result<Vec<u8>, RequestError> {
    let url = request.url().clone();
    client.send_once(request).await.and_then(Answer::success).map_err(|cause| RequestError::new(&url, cause))
}

/// The body of a 2xx, or `None` for a 404.
pub(crate) async fn find(client: &mut ServiceClient, request: Outgoing) -> Result<Option<Vec<u8>>, RequestError> {
    match call(client, request).await {
        Ok(body) => Ok(Some(body)),
        Err(error) if error.status() == Some(404) => Ok(None),
        Err(error) => Err(error),
    }
}

/// A GET whose answer may have `limit` bytes.
pub(crate) fn get(url: Url, limit: u64) -> Outgoing {
    Outgoing::new(HttpMethod::Get, url, limit as usize)
}

/// `path` under `base`, whether or not that ends in a slash.
pub(crate) fn under(base: &Url, path: &str) -> Url {
    let mut url = base.clone();
    url.set_path(&format!("{}/{path}", base.path().trim_end_matches('/')));
    url
}
