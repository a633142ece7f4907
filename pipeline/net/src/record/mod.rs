//! Makes the requests of one attempt and records them as evidence.
//!
//! The machines see only placeholders for session ids, cookies, queries and the user's headers. The [`Recorder`] puts the real
//! values in as a request goes out, and masks those that come back. Real secrets never leave this module.

mod cookies;
mod echoes;
mod headers;
mod secrets;

use std::time::Duration;

use census_model::{
    Method, TOOL_VERSION,
    evidence::{Ending, Exchange, Headers, Lookup, Received, Request},
    method::FixedLimits,
};
use census_protocol::{
    Awaited, BodyScanner, CookieUse, ProbeRequest, is_served, quota, retry_after,
    service_limit::{LONGEST_WAIT, Throttle, wait_if_used_up},
};
use cookies::CookieJar;
use headers::quota_headers;
pub(crate) use headers::{kept_headers, peer};
use reqwest::StatusCode;
use secrets::Secrets;
use tokio::time::{Instant, timeout, timeout_at};
use tracing::{debug, info};
use url::{Origin, Url};

use crate::{
    Fault, HostClient, Lease, Network, Timing,
    body::BodyReader,
    failure::Failure,
    fetch::service_headers,
    host_client::{Sent, Wire},
};

/// This much of a service's quota is left to others behind the same address.
const QUOTA_RESERVE: u64 = 25;
/// The Hub's.
const LONGEST_QUOTA_WINDOW: Duration = Duration::from_secs(300);
/// How long to wait for a stream to end after its answer. If it does, the connection can be used again.
const LINGER: Duration = Duration::from_millis(10);

/// A body that is being read.
struct OpenBody {
    reader: BodyReader,
    /// Of its request, masked.
    url: Url,
    is_labelled_stream: bool,
    /// What has arrived past the point where reading last stopped.
    unread: Vec<u8>,
    /// Set if reading stopped at a request of the server's, to the time that the answer still has.
    time_left: Option<Duration>,
}

impl OpenBody {
    async fn drain(&mut self, max_bytes: usize) {
        while self.unread.len() < max_bytes && matches!(self.reader.read_into(&mut self.unread).await, Ok(true)) {}
    }
}

/// The user's own headers, and the only origin that gets them.
struct Credentials {
    origin: Origin,
    headers: Headers,
}

pub struct Recorder<'a> {
    network: &'a Network,
    method: &'static Method,
    limits: &'static FixedLimits,
    timing: Timing,
    secrets: Secrets,
    lease: Lease,
    /// The size of all the bodies recorded so far.
    kept_bytes: usize,
    /// The event stream of the old HTTP+SSE transport, or one on which an answer is still to come.
    stream: Option<OpenBody>,
    credentials: Option<Credentials>,
    returns_cookies: bool,
    cookies: CookieJar,
}

impl<'a> Recorder<'a> {
    pub fn new(network: &'a Network, method: &'static Method, timing: Timing, lease: Lease) -> Self {
        Self {
            network,
            method,
            limits: &method.limits,
            timing,
            secrets: Secrets::default(),
            lease,
            kept_bytes: 0,
            stream: None,
            credentials: None,
            returns_cookies: method.conversation.returns_cookies,
            cookies: CookieJar::default(),
        }
    }

    /// Sends the query of `url`, and these headers to its origin, and records neither. Gives the URL to ask.
    pub fn attach_credentials(&mut self, mut url: Url, headers: Headers) -> Url {
        self.secrets.mask_own_query(&mut url);
        self.credentials = Some(Credentials { origin: url.origin(), headers });
        url
    }

    pub fn lease(&mut self) -> &mut Lease {
        &mut self.lease
    }

    /// Closes any open stream. The lease must live as long as the recorded bodies do.
    pub fn finish(self) -> Lease {
        self.lease
    }

    /// Sends `request` to the addresses of `lookup`, at the pace of `client`.
    pub async fn exchange(
        &mut self,
        client: &mut HostClient,
        lookup: &Lookup,
        request: &ProbeRequest,
    ) -> Result<Exchange, Fault> {
        let mut recorded = request.request(TOOL_VERSION);
        if let Some(cookie) = self.cookie_for(request) {
            recorded.headers.insert("cookie".to_owned(), self.secrets.placeholder(&cookie));
        }
        let url = self.secrets.real_url(request.url());
        let headers = self.real_headers(request, &recorded);
        let body = recorded.body.as_ref().map(|body| self.secrets.real_text(body, request.url()).into());
        let wire = Wire { method: recorded.method, url: &url, headers: &headers, body };
        client.back_off(request.delay());
        let sent = client.send(self.network, self.timing, lookup, wire).await?;
        let exchange = self.record(request, recorded, sent).await;
        debug!(
            host = lookup.host,
            method = %exchange.request.method,
            status = exchange.status,
            ending = %exchange.received.ending,
            ms = exchange.received.ms,
            "request"
        );
        if let Some(wait) = self.requested_wait(request, &exchange) {
            info!(host = lookup.host, status = exchange.status, ?wait, "the host asks for a wait");
            client.back_off(wait);
        }
        Ok(exchange)
    }

    fn cookie_for(&mut self, request: &ProbeRequest) -> Option<String> {
        match request.cookie_use() {
            CookieUse::Continues => self.cookies.header_for(&request.url().origin()),
            CookieUse::Starts => {
                self.cookies = CookieJar::default();
                None
            }
            CookieUse::Unrelated => None,
        }
    }

    fn real_headers(&mut self, request: &ProbeRequest, recorded: &Request) -> Headers {
        let mut headers = match &self.credentials {
            Some(own) if own.origin == request.url().origin() && !request.is_anonymous() => own.headers.clone(),
            _ => Headers::new(),
        };
        let own_cookie = headers.get("cookie").cloned();
        headers.extend(recorded.headers.clone());
        if let Some(session) = headers.get_mut("mcp-session-id") {
            *session = self.secrets.real_value(session, request.url());
        }
        if let Some(event_id) = headers.get_mut("last-event-id") {
            *event_id = self.secrets.real_text(event_id, request.url());
        }
        if let Some(placeholder) = recorded.headers.get("cookie") {
            let returned = self.secrets.real_value(placeholder, request.url());
            let cookie = match own_cookie {
                Some(own) => format!("{own}; {returned}"),
                None => returned,
            };
            headers.insert("cookie".to_owned(), cookie);
        }
        // Brotli and zstd are read if they come, but their windows are too costly to ask for.
        headers.insert("accept-encoding".into(), "gzip, deflate".into());
        headers
    }

    async fn record(&mut self, request: &ProbeRequest, recorded: Request, sent: Sent) -> Exchange {
        let Sent { started, deadline, is_repeat: sent_twice, response, .. } = sent;
        let response = match response {
            Ok(response) => response,
            Err(failure) => {
                let received = self.keep(request.url(), started, started.elapsed(), Vec::new(), failure);
                let headers = Headers::new();
                return Exchange { request: recorded, sent_twice, peer: None, status: None, headers, received };
            }
        };
        let status = response.status();
        let peer = peer(&response);
        let mut rate_limits = Headers::new();
        if request.is_for_service() {
            rate_limits.extend(service_headers(&response).filter(|(name, _)| name == "ratelimit"));
        }
        let cookies = cookies::set_by(&response);
        let may_be_quota = status == StatusCode::TOO_MANY_REQUESTS && self.method.waits_out_quotas;
        if may_be_quota || self.heeds_limits_of(request) {
            rate_limits.extend(quota_headers(&response));
        }
        let headers = self.secrets.mask_headers(&response, rate_limits, request.url());
        let content_type = headers.get("content-type").map(|stated| stated.to_ascii_lowercase());
        let mut open = OpenBody {
            reader: BodyReader::decoding(response, self.limits.answer_bytes),
            url: request.url().clone(),
            is_labelled_stream: content_type.is_some_and(|stated| stated.starts_with("text/event-stream")),
            unread: Vec::new(),
            time_left: None,
        };
        let received = if status.is_redirection() {
            // The body of a redirect repeats its Location, unmasked.
            self.keep(request.url(), started, started.elapsed(), Vec::new(), Ending::Enough.into())
        } else {
            self.read(&mut open, request.awaited(), started, deadline).await
        };
        let is_old_stream = request.awaited() == Awaited::Endpoint && status.is_success() && received.ending.is_whole();
        if is_old_stream || open.time_left.is_some() {
            self.stream = Some(open);
        } else if received.ending == Ending::Enough {
            timeout(LINGER, open.drain(self.limits.sample_bytes)).await.ok();
        }
        let exchange =
            Exchange { request: recorded, sent_twice, peer, status: Some(status.as_u16()), headers, received };
        if self.returns_cookies && !cookies.is_empty() && is_served(&exchange, request.awaited()) {
            self.cookies.add(request.url().origin(), cookies);
        }
        exchange
    }

    /// A `Retry-After` past the method's limit is not waited out: the caller leaves the host alone instead.
    fn requested_wait(&self, request: &ProbeRequest, exchange: &Exchange) -> Option<Duration> {
        let retry_wait = retry_after(exchange, self.method).filter(|wait| *wait <= self.limits.longest_wait);
        let service_quota = quota(exchange).filter(|_| request.is_for_service());
        let quota_wait = service_quota.and_then(|(remaining, reset)| wait_for_quota(remaining, reset));
        let limit_wait = if self.heeds_limits_of(request) { wait_for_limit(exchange) } else { None };
        retry_wait.max(quota_wait).max(limit_wait).filter(|wait| !wait.is_zero())
    }

    fn heeds_limits_of(&self, request: &ProbeRequest) -> bool {
        self.method.heeds_service_limits && request.is_query()
    }

    /// Reads on in the stream that an earlier exchange opened.
    pub async fn listen(&mut self, awaited: Awaited) -> Received {
        let started = Instant::now();
        let Some(mut open) = self.stream.take() else {
            return received(self.network, started, Duration::ZERO, Vec::new(), Ending::Complete.into());
        };
        // A server cannot gain time by making requests.
        let time_left = open.time_left.take().unwrap_or(self.timing.read);
        let received = self.read(&mut open, awaited, started, started + time_left).await;
        if received.ending == Ending::Enough {
            self.stream = Some(open);
        }
        debug!(ending = %received.ending, ms = received.ms, "read from the event stream");
        received
    }

    /// Reads until the body ends, holds what is awaited, or passes a limit.
    async fn read(&mut self, open: &mut OpenBody, awaited: Awaited, started: Instant, deadline: Instant) -> Received {
        let limits = self.limits;
        let left_for_attempt = limits.attempt_bytes.saturating_sub(self.kept_bytes).max(limits.sample_bytes);
        let max_bytes = limits.answer_bytes.min(left_for_attempt);
        let mut scanner = BodyScanner::new(awaited, open.is_labelled_stream, limits);
        let mut body = std::mem::take(&mut open.unread);
        let other_bytes = self.kept_bytes + open.reader.window_bytes();
        // Our own waiting counts neither against the server's deadline nor in its time.
        let mut waited_for_memory = Duration::ZERO;
        let end: Failure = loop {
            if let Some(enough) = scanner.enough(&body)
                && enough <= max_bytes
            {
                open.unread = body.split_off(enough);
                if scanner.has_met_request() {
                    open.time_left = Some((deadline + waited_for_memory).saturating_duration_since(Instant::now()));
                }
                break Ending::Enough.into();
            }
            if body.len() > max_bytes {
                break Ending::TooLarge.into();
            }
            if !self.lease.covers(other_bytes + body.len()) {
                let since = Instant::now();
                self.lease.grow_to(other_bytes + body.len()).await;
                waited_for_memory += since.elapsed();
            }
            // A body that is always ready would otherwise never let the timer, or any other host, run.
            tokio::task::consume_budget().await;
            match timeout_at(deadline + waited_for_memory, open.reader.read_into(&mut body)).await {
                Ok(Ok(true)) => {}
                Ok(Ok(false)) => break Ending::Complete.into(),
                Ok(Err(failure)) => break failure,
                Err(_) => break Ending::ReadTimeout.into(),
            }
        };
        if !end.ending.is_whole() {
            body.truncate(limits.sample_bytes);
        }
        let received = self.keep(&open.url, started, started.elapsed().saturating_sub(waited_for_memory), body, end);
        Received { unlabelled_gzip: open.reader.is_unlabelled_gzip, ..received }
    }

    /// Masks what came from `url`, and counts it against the attempt's limit.
    fn keep(&mut self, url: &Url, started: Instant, took: Duration, body: Vec<u8>, mut end: Failure) -> Received {
        let mut body = self.secrets.mask_body(body, url);
        if let Some(detail) = &mut end.detail {
            self.secrets.mask_text(detail, url);
        }
        body.shrink_to_fit();
        self.kept_bytes += body.len();
        received(self.network, started, took, body, end)
    }
}

pub(crate) fn received(network: &Network, started: Instant, took: Duration, body: Vec<u8>, end: Failure) -> Received {
    let started = network.clock().timestamp(started);
    let ms = took.as_millis().try_into().unwrap_or(u32::MAX);
    Received { started, ms, body: body.into(), ending: end.ending, unlabelled_gzip: false, detail: end.detail }
}

/// How long to wait if few requests remain.
fn wait_for_quota(remaining: u64, reset: Duration) -> Option<Duration> {
    if remaining >= QUOTA_RESERVE {
        return None;
    }
    Some(reset.min(LONGEST_QUOTA_WINDOW) + Duration::from_secs(1))
}

fn wait_for_limit(exchange: &Exchange) -> Option<Duration> {
    let throttle = Throttle::of(exchange, &exchange.received.body.text());
    let wait = throttle.map(Throttle::least_wait).or_else(|| wait_if_used_up(exchange))?;
    Some(wait.min(LONGEST_WAIT))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quota_that_is_nearly_spent_is_waited_out_but_not_for_ever() {
        let seconds = Duration::from_secs;
        assert_eq!(wait_for_quota(499, seconds(200)), None);
        assert_eq!(wait_for_quota(1, seconds(200)), Some(seconds(201)));
        assert_eq!(wait_for_quota(0, seconds(u64::MAX)), Some(LONGEST_QUOTA_WINDOW + seconds(1)));
    }
}
