//! Plain requests to services: catalogues, calendars, explorers and the data hub.

use std::{collections::HashMap, sync::Arc, time::Duration};

use bytes::Bytes;
use census_model::{
    endpoint::host_of,
    evidence::{Ending, Exchange, Headers, HttpMethod, Request, Resolution},
    mask::Masker,
    text::one_line,
};
use census_protocol::guard;
use tokio::time::{Instant, timeout_at};
use url::Url;

use crate::{
    Fault, HostClient, Network, Timing,
    body::BodyReader,
    failure::Failure,
    host_client::{Sent, Wire},
    record::{kept_headers, peer, received},
};

const MAX_REDIRECTS: usize = 5;
/// By these a service names its next page and its limits.
const SERVICE_HEADERS: [&str; 4] = ["link", "ratelimit", "x-ratelimit-remaining", "x-ratelimit-reset"];

/// A request to a service.
#[derive(Clone)]
pub struct Outgoing {
    method: HttpMethod,
    url: Url,
    headers: Headers,
    body: Option<Bytes>,
    limit: usize,
}

impl Outgoing {
    /// The answer may have `limit` bytes.
    pub fn new(method: HttpMethod, url: Url, limit: usize) -> Self {
        Self { method, url, headers: Headers::new(), body: None, limit }
    }

    pub fn url(&self) -> &Url {
        &self.url
    }

    /// Headers are dropped at a redirect to another origin, so a token goes only where it was meant to.
    pub fn header(mut self, name: &str, value: impl Into<String>) -> Self {
        self.headers.insert(name.to_ascii_lowercase(), value.into());
        self
    }

    pub fn body(mut self, body: Vec<u8>) -> Self {
        self.body = Some(body.into());
        self
    }
}

/// What came of a request that was sent.
pub struct Answer {
    /// As evidence, under the URL that was first asked for, with no request headers and no body.
    pub exchange: Exchange,
    pub body: Vec<u8>,
    pub etag: Option<String>,
}

impl Answer {
    /// The status of an answer that arrived whole.
    pub fn status(&self) -> Result<u16, FetchError> {
        let ending = self.exchange.received.ending;
        self.exchange.status.filter(|_| ending == Ending::Complete).ok_or_else(|| {
            let detail = self.exchange.received.detail.as_ref().map(|detail| format!(" ({})", one_line(detail, 200)));
            let what = if ending == Ending::TooLarge { "the answer is larger than expected" } else { ending.meaning() };
            FetchError::Failed(format!("{what}{}", detail.unwrap_or_default()))
        })
    }

    /// The body of a 2xx. Any other status is an error that quotes the start of the body.
    pub fn success(self) -> Result<Vec<u8>, FetchError> {
        let status =
            self.exchange.status.filter(|status| !(200..300).contains(status)).map_or_else(|| self.status(), Ok)?;
        if (200..300).contains(&status) {
            return Ok(self.body);
        }
        Err(FetchError::Status { status, text: one_line(String::from_utf8_lossy(&self.body).trim(), 160) })
    }
}

#[derive(Debug, thiserror::Error)]
pub enum FetchError {
    #[error("{0} is not a public address; to reach it on purpose, pass --allow-net with its range")]
    Forbidden(String),
    #[error("{0} does not resolve; check the URL, the network and DNS")]
    Unresolved(String),
    #[error("{0}")]
    Failed(String),
    #[error("HTTP {status}: {text}")]
    Status { status: u16, text: String },
    #[error(transparent)]
    Fault(#[from] Fault),
}

/// Sends one request at a time, paced for each host, and follows a GET through guarded redirects.
pub struct Fetcher {
    network: Arc<Network>,
    timing: Timing,
    lines: HashMap<String, HostClient>,
}

impl Fetcher {
    pub fn new(network: Arc<Network>, interval: Duration, timeout: Duration) -> Self {
        let timing = Timing { interval, connect: timeout.min(Duration::from_secs(10)), read: timeout };
        Self { network, timing, lines: HashMap::new() }
    }

    pub async fn fetch(&mut self, mut outgoing: Outgoing) -> Result<Answer, FetchError> {
        let request =
            Request { method: outgoing.method, url: outgoing.url.to_string(), headers: Headers::new(), body: None };
        for _ in 0..=MAX_REDIRECTS {
            let sent = self.send(&outgoing).await?;
            let response = sent.response.as_ref().ok().filter(|response| response.status().is_redirection());
            let location = response
                .and_then(|response| outgoing.url.join(response.headers().get("location")?.to_str().ok()?).ok());
            let Some(to) = location.filter(|_| outgoing.method == HttpMethod::Get) else {
                return Ok(self.read(request, sent, outgoing.limit).await);
            };
            if outgoing.url.scheme() == "https" && to.scheme() != "https" {
                return Err(FetchError::Failed("it redirects from https to plain http".to_owned()));
            }
            if to.origin() != outgoing.url.origin() {
                outgoing.headers.clear();
            }
            outgoing.url = to;
        }
        Err(FetchError::Failed("it redirects more than five times".to_owned()))
    }

    async fn send(&mut self, outgoing: &Outgoing) -> Result<Sent, FetchError> {
        let host = host_of(&outgoing.url).filter(|_| matches!(outgoing.url.scheme(), "http" | "https"));
        let host = host.ok_or_else(|| FetchError::Failed("it is not an http or https URL".to_owned()))?;
        let lookup = self.network.lookup(&host).await?;
        if let Some(address) =
            lookup.addresses.iter().find(|address| !guard::passes(**address, self.network.allowed_networks()))
        {
            return Err(FetchError::Forbidden(address.to_string()));
        }
        match lookup.resolution {
            Resolution::Found => {}
            Resolution::NoRoute => return Err(Fault::no_route().into()),
            Resolution::NoSuchName | Resolution::NoAnswer => return Err(FetchError::Unresolved(host)),
        }
        let line = self.lines.entry(host).or_insert_with(|| HostClient::new(Instant::now()));
        let wire = Wire {
            method: outgoing.method,
            url: &outgoing.url,
            headers: &outgoing.headers,
            body: outgoing.body.clone(),
        };
        Ok(line.send(&self.network, self.timing, &lookup, wire).await?)
    }

    async fn read(&self, request: Request, sent: Sent, limit: usize) -> Answer {
        let head = sent.response.as_ref().ok();
        let status = head.map(|response| response.status().as_u16());
        let peer = head.and_then(peer);
        let mut headers = head.map(|response| kept_headers(response, &mut Masker::default())).unwrap_or_default();
        headers.extend(head.into_iter().flat_map(service_headers));
        let etag = head.and_then(|response| Some(response.headers().get("etag")?.to_str().ok()?.to_owned()));
        let mut body = Vec::new();
        let read_all = async {
            let mut reader = BodyReader::raw(sent.response?);
            while reader.read_into(&mut body).await? {
                if body.len() > limit {
                    return Ok(Ending::TooLarge);
                }
            }
            Ok(Ending::Complete)
        };
        let end = timeout_at(sent.deadline, read_all)
            .await
            .unwrap_or(Ok(Ending::ReadTimeout))
            .map_or_else(|failed| failed, Failure::from);
        let received = received(&self.network, sent.started, sent.started.elapsed(), Vec::new(), end);
        Answer {
            exchange: Exchange { request, sent_twice: sent.is_repeat, peer, status, headers, received },
            body,
            etag,
        }
    }
}

pub(crate) fn service_headers(response: &reqwest::Response) -> impl Iterator<Item = (String, String)> {
    SERVICE_HEADERS.into_iter().filter_map(|name| {
        let values = response.headers().get_all(name).iter().map(|value| String::from_utf8_lossy(value.as_bytes()));
        Some((name.to_owned(), values.collect::<Vec<_>>().join(", "))).filter(|(_, value)| !value.is_empty())
    })
}
