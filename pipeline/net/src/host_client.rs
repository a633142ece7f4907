//! The line to one host: connections only to addresses that passed the guard, and a pause between requests.

use std::{
    net::{IpAddr, SocketAddr},
    pin::pin,
    sync::{Arc, Mutex},
    time::Duration,
};

use bytes::Bytes;
use census_model::{
    endpoint::host_of,
    evidence::{Ending, Headers, HttpMethod, Lookup},
};
use census_protocol::guard;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use tokio::time::{Instant, sleep_until, timeout_at};
use url::Url;

use crate::{
    Fault, Network,
    failure::{self, Failure},
    resolve::routable,
};

const TIMER_SLACK: Duration = Duration::from_millis(3);
const LONG_QUEUE_REQUESTS: u32 = 32;

/// The pace of a line, and its patience.
#[derive(Debug, Clone, Copy)]
pub struct Timing {
    /// Between the starts of requests.
    pub interval: Duration,
    pub connect: Duration,
    /// For the whole answer, from the moment that there is a connection.
    pub read: Duration,
}

pub(crate) struct Wire<'a> {
    pub method: HttpMethod,
    pub url: &'a Url,
    pub headers: &'a Headers,
    pub body: Option<Bytes>,
}

/// A request that has gone out, or failed to.
pub(crate) struct Sent {
    pub started: Instant,
    /// When the whole answer is due.
    pub deadline: Instant,
    /// It went out once before, on a reused connection that closed.
    pub is_repeat: bool,
    pub response: Result<reqwest::Response, Failure>,
}

/// Whoever holds a host's line is the only one who talks to that host.
pub struct HostClient {
    next_start: Instant,
    requests: u32,
    link: Option<Box<Link>>,
}

impl HostClient {
    pub fn new(first_start: Instant) -> Self {
        Self { next_start: first_start, requests: 0, link: None }
    }

    /// The earliest start of the next request.
    pub fn next_start(&self) -> Instant {
        self.next_start
    }

    pub(crate) fn rest(&mut self, wait: Duration) {
        self.next_start = self.next_start.max(Instant::now() + wait);
    }

    /// Drops a wait that a server asked for, when the caller sees to that wait in another way.
    pub fn end_rest(&mut self, interval: Duration) {
        self.next_start = self.next_start.min(Instant::now() + interval);
    }

    /// Closes idle connections. The pace is kept.
    pub fn hang_up(&mut self) {
        self.link = None;
    }

    /// Timers fire up to two milliseconds late. On a long queue that adds up, so there a thread sleeps the last bit.
    async fn wait_for_next_start(&mut self) {
        self.requests = self.requests.saturating_add(1);
        let start = self.next_start;
        let margin = if self.requests > LONG_QUEUE_REQUESTS { TIMER_SLACK } else { Duration::ZERO };
        if Instant::now() + margin < start {
            sleep_until(start - margin).await;
        }
        if Instant::now() < start {
            let rest = move || std::thread::sleep(start.saturating_duration_since(Instant::now()));
            tokio::task::spawn_blocking(rest).await.unwrap_or_else(|_| rest());
        }
    }

    pub(crate) async fn send(
        &mut self,
        network: &Network,
        timing: Timing,
        lookup: &Lookup,
        wire: Wire<'_>,
    ) -> Result<Sent, Fault> {
        // Callers judge addresses themselves, to give a reason. This is the check that none can forget.
        let is_cleared = host_of(wire.url).is_some_and(|host| host == lookup.host)
            && lookup.addresses.iter().all(|address| guard::passes(*address, network.allowed_networks()));
        if !is_cleared {
            return Err(Fault::Bug("a request was about to go to an address that had not passed the guard".to_owned()));
        }
        let mut is_repeat = false;
        loop {
            let link = match self.link.take().filter(|link| link.addresses == lookup.addresses) {
                Some(link) => link,
                None => Box::new(Link::new(network, timing.connect, &lookup.addresses)?),
            };
            self.wait_for_next_start().await;
            let (sent, dial) = link.send(timing, &wire).await?;
            // The host sees a request only once it is connected, so the pause counts from then.
            self.next_start = dial.began_at(sent.started) + timing.interval;
            // A server may close an idle connection just as we use it. That is no verdict, so dial again.
            let was_stale = sent.response.as_ref().is_err_and(|failure| failure.ending == Ending::ConnectionLost);
            if !(was_stale && dial == Dial::None) {
                self.link = Some(link);
                return Ok(Sent { is_repeat, ..sent });
            }
            is_repeat = true;
        }
    }
}

/// Whether the current request needed a new connection.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Dial {
    None,
    Dialling,
    Connected(Instant),
}

impl Dial {
    fn began_at(self, started: Instant) -> Instant {
        if let Self::Connected(at) = self { at } else { started }
    }
}

#[derive(Clone)]
struct DialState(Arc<Mutex<Dial>>);

impl DialState {
    fn set(&self, dial: Dial) {
        *self.0.lock().unwrap_or_else(std::sync::PoisonError::into_inner) = dial;
    }

    fn get(&self) -> Dial {
        *self.0.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }
}

/// A client that can reach only the given addresses, whatever name it is asked for.
struct Link {
    client: reqwest::Client,
    addresses: Vec<IpAddr>,
    dial: DialState,
}

struct Pinned(Vec<IpAddr>);

impl Resolve for Pinned {
    fn resolve(&self, _: Name) -> Resolving {
        let addresses: Addrs = Box::new(self.0.clone().into_iter().map(|address| SocketAddr::new(address, 0)));
        Box::pin(std::future::ready(Ok(addresses)))
    }
}

impl Link {
    fn new(network: &Network, connect_timeout: Duration, addresses: &[IpAddr]) -> Result<Self, Fault> {
        let pinned = Some(routable(addresses)?).filter(|routable| !routable.is_empty()).ok_or_else(Fault::no_route)?;
        let dial = DialState(Arc::new(Mutex::new(Dial::None)));
        let before = dial.clone();
        let after = dial.clone();
        let watch_dials = tower::ServiceBuilder::new()
            .map_request(move |request| {
                before.set(Dial::Dialling);
                request
            })
            .map_response(move |connection| {
                after.set(Dial::Connected(Instant::now()));
                connection
            });
        let client = reqwest::Client::builder()
            .tls_backend_preconfigured(network.tls.clone())
            .tls_info(true)
            .dns_resolver(Pinned(pinned))
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            .retry(reqwest::retry::never())
            .user_agent(network.user_agent())
            .connect_timeout(connect_timeout)
            .connector_layer(watch_dials)
            .pool_max_idle_per_host(1)
            .http1_allow_obsolete_multiline_headers_in_responses(true)
            .http1_ignore_invalid_headers_in_responses(true)
            .http1_max_headers(256)
            .build()
            .map_err(|why| Fault::Bug(why.to_string()))?;
        Ok(Self { client, addresses: addresses.to_vec(), dial })
    }

    async fn send(&self, timing: Timing, wire: &Wire<'_>) -> Result<(Sent, Dial), Fault> {
        let method = wire.method.as_str().parse().unwrap_or_default();
        let request =
            wire.headers.iter().fold(self.client.request(method, wire.url.clone()), |request, (name, value)| {
                request.header(name, value.chars().map(|latin1| latin1 as u8).collect::<Vec<_>>())
            });
        let request = wire.body.iter().cloned().fold(request, reqwest::RequestBuilder::body);
        self.dial.set(Dial::None);
        let started = Instant::now();
        let mut pending = pin!(request.send());
        let deadline = || match self.dial.get() {
            Dial::Dialling => started + timing.connect + timing.read,
            dial => dial.began_at(started) + timing.read,
        };
        let response = loop {
            match timeout_at(deadline(), &mut pending).await {
                Ok(Ok(response)) => break Ok(response),
                Ok(Err(error)) => break Err(failure::classify(&error, wire.url.scheme() == "https", &self.addresses)?),
                Err(_) if deadline() > Instant::now() => {}
                Err(_) => break Err(Ending::ReadTimeout.into()),
            }
        };
        Ok((Sent { started, deadline: deadline(), is_repeat: false, response }, self.dial.get()))
    }
}
