//! One plain request to a service, through the address guard and any redirects. [`crate::ServiceClient`] builds on it.

use std::{
    collections::HashMap,
    fs::File,
    io::Write as _,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use bytes::Bytes;
use census_model::{
    endpoint::host_of,
    evidence::{Ending, Exchange, Headers, HttpMethod, Request, Resolution},
    files::{At as _, FileError},
    mask::Masker,
    text::one_line,
};
use census_protocol::{guard, service_limit::Throttle};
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
const LONGEST_CONNECT: Duration = Duration::from_secs(10);
/// By these a service names its next page and its limits.
const SERVICE_HEADERS: [&str; 6] =
    ["link", "ratelimit", "ratelimit-remaining", "ratelimit-reset", "x-ratelimit-remaining", "x-ratelimit-reset"];
/// Of a body that goes to a file, this much is held at a time, and each such part has the whole timeout.
const PART_BYTES: usize = 1 << 20;

/// A request to a service.
#[derive(Clone)]
pub struct Outgoing {
    method: HttpMethod,
    url: Url,
    headers: Headers,
    body: Option<Bytes>,
    limit: usize,
    file: Option<PathBuf>,
}

impl Outgoing {
    /// The answer may have `limit` bytes.
    pub fn new(method: HttpMethod, url: Url, limit: usize) -> Self {
        Self { method, url, headers: Headers::new(), body: None, limit, file: None }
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

    /// The body of a 2xx goes into this file as it arrives, and [`Answer::body`] has only its start.
    pub fn save_to(mut self, file: PathBuf) -> Self {
        self.file = Some(file);
        self
    }

    pub fn limit(&self) -> usize {
        self.limit
    }
}

/// What came of a request that was sent, whether or not a whole answer arrived.
pub struct Answer {
    /// As evidence, under the URL that was first asked for, with no request headers and no body.
    pub exchange: Exchange,
    pub body: Vec<u8>,
    pub etag: Option<String>,
}

impl Answer {
    /// The status of an answer that arrived whole.
    pub fn status(&self) -> Result<u16, FetchError> {
        let received = &self.exchange.received;
        match self.exchange.status {
            Some(status) if received.ending == Ending::Complete => Ok(status),
            _ => Err(FetchError::Incomplete { ending: received.ending, detail: received.detail.clone() }),
        }
    }

    /// `None` unless the service turned the request away for its pace.
    pub fn throttle(&self) -> Option<Throttle> {
        if self.exchange.is_success() {
            return None;
        }
        Throttle::of(&self.exchange, &String::from_utf8_lossy(&self.body))
    }

    /// Whether the service will not give what was asked, so that asking again would not help.
    pub fn is_refusal(&self) -> bool {
        let is_timeout = self.exchange.status == Some(408);
        matches!(self.exchange.status, Some(300..500)) && !is_timeout && self.throttle().is_none()
    }

    /// The body of a whole 2xx. Any other status is an error that quotes the start of the body.
    pub fn success(self) -> Result<Vec<u8>, FetchError> {
        if let Some(status) = self.exchange.status
            && !self.exchange.is_success()
        {
            return Err(FetchError::Status { status, text: one_line(String::from_utf8_lossy(&self.body).trim(), 160) });
        }
        self.status()?;
        Ok(self.body)
    }
}

/// Why a request gave nothing usable. A walk keeps the text as evidence of a page that it could not ask for.
#[derive(Debug, thiserror::Error)]
pub enum FetchError {
    #[error("it is not an http or https URL")]
    NotHttp,
    #[error("{0} is not a public address; to reach it on purpose, pass --allow-net with its range")]
    Forbidden(String),
    #[error("{0} does not resolve; check the URL, the network and DNS")]
    Unresolved(String),
    #[error("it redirects from https to plain http")]
    InsecureRedirect,
    #[error("it redirects more than five times")]
    TooManyRedirects,
    #[error("its rate limit is used up; try again in {}s", .0.as_secs())]
    QuotaUsedUp(Duration),
    #[error("{}", describe_incomplete(*ending, detail.as_deref()))]
    Incomplete { ending: Ending, detail: Option<String> },
    #[error("HTTP {status}: {text}")]
    Status { status: u16, text: String },
    #[error(transparent)]
    Fault(#[from] Fault),
    #[error(transparent)]
    File(#[from] FileError),
}

fn describe_incomplete(ending: Ending, detail: Option<&str>) -> String {
    let what = if ending == Ending::TooLarge { "the answer is larger than expected" } else { ending.meaning() };
    match detail {
        Some(detail) => format!("{what} ({})", one_line(detail, 200)),
        None => what.to_owned(),
    }
}

/// Sends one request at a time, paced for each host, and follows a GET through guarded redirects.
pub(crate) struct Fetcher {
    network: Arc<Network>,
    timing: Timing,
    hosts: HashMap<String, HostClient>,
}

impl Fetcher {
    pub fn new(network: Arc<Network>, interval: Duration, timeout: Duration) -> Self {
        let timing = Timing { interval, connect: timeout.min(LONGEST_CONNECT), read: timeout };
        Self { network, timing, hosts: HashMap::new() }
    }

    pub fn set_interval(&mut self, interval: Duration) {
        self.timing.interval = interval;
    }

    pub async fn fetch(&mut self, mut outgoing: Outgoing) -> Result<Answer, FetchError> {
        let request =
            Request { method: outgoing.method, url: outgoing.url.to_string(), headers: Headers::new(), body: None };
        for _ in 0..=MAX_REDIRECTS {
            let sent = self.send(&outgoing).await?;
            let Some(target) = redirect_target(&outgoing, &sent) else {
                return self.read(request, sent, &outgoing).await;
            };
            if outgoing.url.scheme() == "https" && target.scheme() != "https" {
                return Err(FetchError::InsecureRedirect);
            }
            if target.origin() != outgoing.url.origin() {
                outgoing.headers.clear();
            }
            outgoing.url = target;
        }
        Err(FetchError::TooManyRedirects)
    }

    async fn send(&mut self, outgoing: &Outgoing) -> Result<Sent, FetchError> {
        if !matches!(outgoing.url.scheme(), "http" | "https") {
            return Err(FetchError::NotHttp);
        }
        let host = host_of(&outgoing.url).ok_or(FetchError::NotHttp)?;
        let lookup = self.network.lookup_for(&outgoing.url).await?;
        for address in &lookup.addresses {
            if !guard::passes(*address, self.network.allowed_networks()) {
                return Err(FetchError::Forbidden(address.to_string()));
            }
        }
        match lookup.resolution {
            Resolution::Found => {}
            Resolution::NoRoute => return Err(Fault::no_route().into()),
            Resolution::NoSuchName | Resolution::NoAnswer => return Err(FetchError::Unresolved(host)),
        }
        let client = self.hosts.entry(host).or_insert_with(|| HostClient::new(Instant::now()));
        let wire = Wire {
            method: outgoing.method,
            url: &outgoing.url,
            headers: &outgoing.headers,
            body: outgoing.body.clone(),
        };
        Ok(client.send(&self.network, self.timing, &lookup, wire).await?)
    }

    async fn read(&self, request: Request, sent: Sent, outgoing: &Outgoing) -> Result<Answer, FetchError> {
        let head = sent.response.as_ref().ok();
        let status = head.map(|response| response.status().as_u16());
        // A proxy's address is the user's own affair.
        let peer = if sent.is_by_proxy { None } else { head.and_then(peer) };
        let etag = head.and_then(|response| header(response, "etag")).map(String::from);
        let mut headers = Headers::new();
        if let Some(response) = head {
            headers = kept_headers(response, &mut Masker::default());
            headers.extend(service_headers(response));
        }
        let mut body = Vec::new();
        let end = match (sent.response, &outgoing.file) {
            (Err(failure), _) => failure,
            (Ok(response), Some(file)) if response.status().is_success() => {
                self.save(BodyReader::raw(response), file, outgoing.limit, &mut body).await?
            }
            (Ok(response), file) => {
                let limit = if file.is_some() { PART_BYTES } else { outgoing.limit };
                read_until(&mut BodyReader::raw(response), &mut body, limit, sent.deadline).await
            }
        };
        let received = received(&self.network, sent.started, sent.started.elapsed(), Vec::new(), end);
        let exchange = Exchange { request, sent_twice: sent.is_repeat, peer, status, headers, received };
        Ok(Answer { exchange, body, etag })
    }

    /// Gives how the body ended. `start` gets its first part.
    async fn save(
        &self,
        mut reader: BodyReader,
        path: &Path,
        limit: usize,
        start: &mut Vec<u8>,
    ) -> Result<Failure, FileError> {
        let mut file = File::create(path).at(path)?;
        let mut saved = 0;
        loop {
            let mut part = Vec::new();
            let end = read_until(&mut reader, &mut part, PART_BYTES, Instant::now() + self.timing.read).await;
            saved += part.len();
            if saved > limit {
                return Ok(Ending::TooLarge.into());
            }
            file.write_all(&part).at(path)?;
            if start.is_empty() {
                *start = part;
            }
            if end.ending != Ending::TooLarge {
                return Ok(end);
            }
        }
    }
}

/// Only a GET is followed, so that no body is sent twice.
fn redirect_target(outgoing: &Outgoing, sent: &Sent) -> Option<Url> {
    let response = sent.response.as_ref().ok()?;
    if outgoing.method != HttpMethod::Get || !response.status().is_redirection() {
        return None;
    }
    outgoing.url.join(header(response, "location")?).ok()
}

/// Reads to the end, or until `body` has more than `limit` bytes.
async fn read_until(reader: &mut BodyReader, body: &mut Vec<u8>, limit: usize, deadline: Instant) -> Failure {
    while body.len() <= limit {
        match timeout_at(deadline, reader.read_into(body)).await {
            Ok(Ok(true)) => {}
            Ok(Ok(false)) => return Ending::Complete.into(),
            Ok(Err(failure)) => return failure,
            Err(_) => return Ending::ReadTimeout.into(),
        }
    }
    Ending::TooLarge.into()
}

fn header<'a>(response: &'a reqwest::Response, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

/// Those of [`SERVICE_HEADERS`] that the response has, with repeated ones joined.
pub(crate) fn service_headers(response: &reqwest::Response) -> impl Iterator<Item = (String, String)> {
    SERVICE_HEADERS.into_iter().filter_map(|name| {
        let values = response.headers().get_all(name).iter().map(|value| String::from_utf8_lossy(value.as_bytes()));
        let joined = values.collect::<Vec<_>>().join(", ");
        if joined.is_empty() { None } else { Some((name.to_owned(), joined)) }
    })
}
