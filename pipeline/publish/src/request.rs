//! Requests through the service client, with errors that name the URL.

use std::time::Duration;

use census_model::{
    evidence::{Ending, HttpMethod},
    text::thousands,
};
use census_net::{Answer, FetchError, Outgoing, RetryPolicy, ServiceClient, Verdict};
use url::Url;

/// As the hub's own client does it.
pub(crate) const PAUSES: [Duration; 5] = [
    Duration::from_secs(1),
    Duration::from_secs(2),
    Duration::from_secs(4),
    Duration::from_secs(8),
    Duration::from_secs(8),
];

/// A request that failed, or that was not answered with a 2xx.
#[derive(Debug, thiserror::Error)]
pub enum RequestError {
    #[error("{url}: {cause}")]
    Failed { url: String, cause: FetchError },
    #[error("{url}: it is larger than the limit of {} bytes", thousands(*limit))]
    TooLarge { url: String, limit: u64 },
}

impl RequestError {
    pub(crate) fn new(request: &Outgoing, cause: FetchError) -> Self {
        // A storage URL carries its credential in its query.
        let url = format!("{}{}", request.url().origin().ascii_serialization(), request.url().path());
        match cause {
            FetchError::Incomplete { ending: Ending::TooLarge, .. } => {
                Self::TooLarge { url, limit: request.limit() as u64 }
            }
            cause => Self::Failed { url, cause },
        }
    }

    /// The status, if there was an answer.
    pub(crate) fn status(&self) -> Option<u16> {
        match self {
            Self::Failed { cause: FetchError::Status { status, .. }, .. } => Some(*status),
            _ => None,
        }
    }
}

/// After which failures a request is sent again.
#[derive(Clone, Copy)]
pub(crate) enum Repeat {
    /// For a calendar, since the others will do.
    Never,
    /// For a request that must not take effect twice.
    IfThrottled,
    /// After a throttle, a server's error, a timeout or a broken connection.
    IfItMayPass,
}

impl Repeat {
    fn applies_to(self, answer: &Answer) -> bool {
        let is_throttled = answer.throttle().is_some();
        let is_broken = matches!(
            answer.exchange.received.ending,
            Ending::ConnectionLost | Ending::ConnectTimeout | Ending::ReadTimeout
        );
        match self {
            Self::Never => false,
            Self::IfThrottled => is_throttled,
            Self::IfItMayPass => is_throttled || is_broken || matches!(answer.exchange.status, Some(408 | 500..)),
        }
    }
}

/// The last answer, of any status.
pub(crate) async fn send(
    client: &mut ServiceClient,
    request: &Outgoing,
    repeat: Repeat,
) -> Result<Answer, RequestError> {
    let mut judge = |attempt: Result<Answer, FetchError>| match &attempt {
        Ok(answer) if repeat.applies_to(answer) => Verdict::Failed(attempt),
        _ => Verdict::Done(attempt),
    };
    let attempt = client.send(request.clone(), RetryPolicy::Pauses(&PAUSES), &mut judge).await;
    attempt.map_err(|cause| RequestError::new(request, cause))
}

/// The body of a whole 2xx.
pub(crate) fn body_of(request: &Outgoing, answer: Answer) -> Result<Vec<u8>, RequestError> {
    answer.success().map_err(|cause| RequestError::new(request, cause))
}

/// The body of a 2xx.
pub(crate) async fn call(
    client: &mut ServiceClient,
    request: Outgoing,
    repeat: Repeat,
) -> Result<Vec<u8>, RequestError> {
    let answer = send(client, &request, repeat).await?;
    body_of(&request, answer)
}

/// The body of a 2xx, or `None` for a 404.
pub(crate) async fn find(
    client: &mut ServiceClient,
    request: Outgoing,
    repeat: Repeat,
) -> Result<Option<Vec<u8>>, RequestError> {
    match call(client, request, repeat).await {
        Ok(body) => Ok(Some(body)),
        Err(error) if error.status() == Some(404) => Ok(None),
        Err(error) => Err(error),
    }
}

/// Whether a static host says that it lacks a file that is no web page. Cloudflare Pages gives its home page for
/// one, and S3 a 403.
pub(crate) fn says_absent(answer: &Answer) -> bool {
    match answer.exchange.status {
        Some(404) => true,
        Some(403) => answer.is_refusal(),
        _ => is_web_page(answer),
    }
}

pub(crate) fn is_web_page(answer: &Answer) -> bool {
    let is_labelled = answer.exchange.header("content-type").is_some_and(|media_type| media_type.contains("html"));
    let has_markup = answer.body.iter().find(|byte| byte.is_ascii_graphic()) == Some(&b'<');
    answer.exchange.is_success() && is_labelled && has_markup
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
