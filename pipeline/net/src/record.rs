//! Makes the requests of one attempt and records them as evidence. Real secrets never leave this file.

use std::time::Duration;

use census_model::{
    Digest, Method, TOOL_VERSION,
    endpoint::MAX_URL_BYTES,
    evidence::{Ending, Exchange, Headers, Lookup, Peer, Received},
    mask::Masker,
    method::FixedLimits,
};
use census_protocol::{Ask, Awaited, Watch, mask_endpoint_events, quota, retry_after};
use tokio::time::{Instant, timeout, timeout_at};
use url::{Origin, Url};

use crate::{
    Fault, HostClient, Lease, Network, Timing,
    body::BodyReader,
    failure::Failure,
    fetch::service_headers,
    host_client::{Sent, Wire},
};

const KEPT_HEADERS: [&str; 14] = [
    "allow",
    "cf-mitigated",
    "content-encoding",
    "content-type",
    "date",
    "location",
    "mcp-protocol-version",
    "mcp-session-id",
    "retry-after",
    "server",
    "set-cookie",
    "www-authenticate",
    "x-amzn-waf-action",
    "x-vercel-mitigated",
];
/// Of a service's quota, left to others behind the same address.
const QUOTA_KEPT: u64 = 25;
/// The Hub's.
const LONGEST_QUOTA_WINDOW: Duration = Duration::from_secs(300);
/// How long to wait for a stream to end after its answer. If it does, the connection can be used again.
const LINGER: Duration = Duration::from_millis(10);

/// A body that is being read, with what has been read past the last stop.
struct Open {
    reader: BodyReader,
    is_labelled_stream: bool,
    unread: Vec<u8>,
}

pub struct Recorder<'a> {
    network: &'a Network,
    limits: &'static FixedLimits,
    timing: Timing,
    masker: Masker,
    lease: Lease,
    kept_bytes: usize,
    /// The event stream of the old SSE transport.
    stream: Option<Open>,
    /// The user's own headers, and the only origin that gets them.
    credentials: Option<(Origin, Headers)>,
}

impl<'a> Recorder<'a> {
    pub fn new(network: &'a Network, method: &'static Method, timing: Timing, lease: Lease) -> Self {
        Self {
            network,
            limits: &method.limits,
            timing,
            masker: Masker::default(),
            lease,
            kept_bytes: 0,
            stream: None,
            credentials: None,
        }
    }

    /// Sends the query of `url`, and these headers to its origin, and records neither. Gives the URL to ask.
    pub fn attach_credentials(&mut self, mut url: Url, headers: Headers) -> Url {
        let masked = url.query().map(|query| self.masker.url(&format!("?{query}")));
        url.set_query(masked.as_deref().and_then(|masked| masked.strip_prefix('?')));
        self.credentials = Some((url.origin(), headers));
        url
    }

    pub fn lease(&mut self) -> &mut Lease {
        &mut self.lease
    }

    /// Closes any open stream. The lease must live as long as the recorded bodies do.
    pub fn finish(self) -> Lease {
        self.lease
    }

    pub async fn exchange(&mut self, line: &mut HostClient, lookup: &Lookup, ask: &Ask) -> Result<Exchange, Fault> {
        let request = ask.request(TOOL_VERSION);
        let mut url = ask.url().clone();
        url.set_query(ask.url().query().map(|query| self.masker.reveal_query(query)).as_deref());
        let own = self.credentials.as_ref().filter(|(origin, _)| *origin == url.origin() && !ask.is_anonymous());
        let mut headers = own.map(|(_, headers)| headers.clone()).unwrap_or_default();
        headers.extend(request.headers.clone());
        headers.entry("mcp-session-id".into()).and_modify(|session| *session = self.masker.reveal(session).to_owned());
        // Brotli and zstd are read if they come, but their windows are too costly to ask for.
        headers.insert("accept-encoding".into(), "gzip, deflate".into());
        let wire =
            Wire { method: request.method, url: &url, headers: &headers, body: request.body.clone().map(Into::into) };
        let Sent { started, deadline, is_repeat: sent_twice, response } =
            line.send(self.network, self.timing, lookup, wire).await?;
        let response = match response {
            Ok(response) => response,
            Err(failure) => {
                let received = self.received(started, started.elapsed(), Vec::new(), failure);
                return Ok(Exchange {
                    request,
                    sent_twice,
                    peer: None,
                    status: None,
                    headers: Headers::new(),
                    received,
                });
            }
        };
        let status = response.status();
        let peer = peer(&response);
        let mut headers = kept_headers(&response, &mut self.masker);
        headers.extend(service_headers(&response).filter(|(name, _)| name == "ratelimit" && ask.is_for_service()));
        let is_labelled_stream = headers
            .get("content-type")
            .is_some_and(|stated| stated.to_ascii_lowercase().starts_with("text/event-stream"));
        let mut open = Open {
            reader: BodyReader::decoding(response, self.limits.answer_bytes),
            is_labelled_stream,
            unread: Vec::new(),
        };
        let received = if status.is_redirection() {
            // The body of a redirect repeats its Location, unmasked.
            self.received(started, started.elapsed(), Vec::new(), Ending::Enough.into())
        } else {
            self.read(&mut open, ask.awaited(), started, deadline).await
        };
        if ask.awaited() == Awaited::Endpoint && status.is_success() && received.ending.is_whole() {
            self.stream = Some(open);
        } else if received.ending == Ending::Enough {
            let _ = timeout(LINGER, async {
                while open.unread.len() < self.limits.sample_bytes
                    && matches!(open.reader.read_into(&mut open.unread).await, Ok(true))
                {}
            })
            .await;
        }
        let exchange = Exchange { request, sent_twice, peer, status: Some(status.as_u16()), headers, received };
        let asked = retry_after(&exchange).filter(|wait| *wait <= self.limits.longest_wait);
        line.rest(asked.max(quota(&exchange).and_then(rest_for_quota)).unwrap_or_default());
        Ok(exchange)
    }

    /// Reads on in the stream that an earlier exchange opened.
    pub async fn listen(&mut self, awaited: Awaited) -> Received {
        let started = Instant::now();
        let Some(mut open) = self.stream.take() else {
            return self.received(started, Duration::ZERO, Vec::new(), Ending::Complete.into());
        };
        let received = self.read(&mut open, awaited, started, started + self.timing.read).await;
        self.stream = Some(open).filter(|_| received.ending == Ending::Enough);
        received
    }

    async fn read(&mut self, open: &mut Open, awaited: Awaited, started: Instant, deadline: Instant) -> Received {
        let limit = self
            .limits
            .answer_bytes
            .min(self.limits.attempt_bytes.saturating_sub(self.kept_bytes).max(self.limits.sample_bytes));
        let mut watch = Watch::new(awaited, open.is_labelled_stream, self.limits);
        let mut body = std::mem::take(&mut open.unread);
        let mut queued = Duration::ZERO;
        let window = open.reader.window_bytes();
        let end: Failure = loop {
            if let Some(enough) = watch.enough(&body).filter(|enough| *enough <= limit) {
                open.unread = body.split_off(enough);
                break Ending::Enough.into();
            }
            if body.len() > limit {
                break Ending::TooLarge.into();
            }
            if !self.lease.covers(self.kept_bytes + window + body.len()) {
                let since = Instant::now();
                self.lease.grow_to(self.kept_bytes + window + body.len()).await;
                queued += since.elapsed();
            }
            // A body that is always ready would otherwise never let the timer, or any other host, have a turn.
            tokio::task::consume_budget().await;
            match timeout_at(deadline + queued, open.reader.read_into(&mut body)).await {
                Ok(Ok(true)) => {}
                Ok(Ok(false)) => break Ending::Complete.into(),
                Ok(Err(failure)) => break failure,
                Err(_) => break Ending::ReadTimeout.into(),
            }
        };
        if !end.ending.is_whole() {
            body.truncate(self.limits.sample_bytes);
        }
        let received = self.received(started, started.elapsed().saturating_sub(queued), body, end);
        Received { unlabelled_gzip: open.reader.is_unlabelled_gzip, ..received }
    }

    fn received(&mut self, started: Instant, took: Duration, body: Vec<u8>, end: Failure) -> Received {
        let mut body = mask_endpoint_events(body, &mut self.masker);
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

pub(crate) fn peer(response: &reqwest::Response) -> Option<Peer> {
    let certificate = response.extensions().get().and_then(reqwest::tls::TlsInfo::peer_certificate);
    Some(Peer { address: response.remote_addr()?.ip(), certificate_sha256: certificate.map(Digest::of) })
}

pub(crate) fn kept_headers(response: &reqwest::Response, masker: &mut Masker) -> Headers {
    let kept = KEPT_HEADERS.into_iter().filter_map(|name| {
        let values = response.headers().get_all(name).iter().map(|value| match name {
            // It must go back byte for byte, so each byte becomes one character.
            "mcp-session-id" => value.as_bytes().iter().copied().map(char::from).collect(),
            _ => String::from_utf8_lossy(value.as_bytes()),
        });
        let mut masked = values.filter(|value| !value.is_empty()).map(|value| match name {
            "location" => masker.url(&value),
            "mcp-session-id" | "set-cookie" => masker.value(&value),
            _ => value.into_owned(),
        });
        let first = masked.next()?;
        let is_list = matches!(name, "allow" | "content-encoding" | "set-cookie" | "www-authenticate");
        let mut value = if is_list { masked.fold(first, |all, next| all + ", " + &next) } else { first };
        // Just past the longest URL that is followed, so that a cut Location is still too long.
        value.truncate(value.floor_char_boundary(MAX_URL_BYTES + 8));
        Some((name.to_owned(), value))
    });
    kept.collect()
}

/// How long to wait if few requests are left.
fn rest_for_quota((left, reset): (u64, Duration)) -> Option<Duration> {
    (left < QUOTA_KEPT).then(|| reset.min(LONGEST_QUOTA_WINDOW) + Duration::from_secs(1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quota_that_is_nearly_spent_is_waited_out_but_not_for_ever() {
        let rests = [(499, 200), (1, 200), (0, u64::MAX)]
            .map(|(left, reset)| rest_for_quota((left, Duration::from_secs(reset))));
        let longest = LONGEST_QUOTA_WINDOW + Duration::from_secs(1);
        assert_eq!(rests, [None, Some(Duration::from_secs(201)), Some(longest)]);
    }
}
