//! The client for one host: it connects only to addresses that passed the guard, and pauses between requests.

use std::{net::IpAddr, time::Duration};

use bytes::Bytes;
use census_model::{
    endpoint::host_of,
    evidence::{Ending, Headers, HttpMethod, Lookup},
};
use census_protocol::guard;
use tokio::time::{Instant, sleep_until};
use url::Url;

use crate::{
    Fault, Network,
    failure::Failure,
    network::transport::{Connection, Link, Transmission},
};

/// Tokio's timers fire up to two milliseconds late.
const TIMER_SLACK: Duration = Duration::from_millis(3);
/// After this many requests to a host, that lateness adds up to something worth a thread.
const LONG_QUEUE_REQUESTS: u32 = 32;

/// The pace and the timeouts of requests to one host.
#[derive(Debug, Clone, Copy)]
pub struct Timing {
    /// Between the starts of requests.
    pub interval: Duration,
    pub connect: Duration,
    /// For the whole answer, from the moment that there is a connection.
    pub read: Duration,
}

/// A request as it goes out, with its real secrets.
pub struct Wire<'a> {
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
    pub is_by_proxy: bool,
    pub response: Result<reqwest::Response, Failure>,
}

struct OpenLink {
    addresses: Vec<IpAddr>,
    link: Box<dyn Link>,
}

/// There is one for each host, so whoever holds it is the only one who talks to that host.
pub struct HostClient {
    next_start: Instant,
    requests: u32,
    /// How many intervals lie between the starts of requests.
    slowdown: u32,
    /// Boxed, since a probe keeps a client for every host and a link for few.
    open: Option<Box<OpenLink>>,
}

impl HostClient {
    pub fn new(first_start: Instant) -> Self {
        Self { next_start: first_start, requests: 0, slowdown: 1, open: None }
    }

    /// The earliest start of the next request.
    pub fn next_start(&self) -> Instant {
        self.next_start
    }

    /// Holds the next request back, as a server has asked.
    pub fn back_off(&mut self, wait: Duration) {
        self.next_start = self.next_start.max(Instant::now() + wait);
    }

    /// From the next request on, leaves this many intervals after each.
    pub fn set_slowdown(&mut self, intervals: u32) {
        self.slowdown = intervals;
    }

    /// Drops a wait that a server asked for, when the caller sees to that wait in another way.
    pub fn cancel_back_off(&mut self, interval: Duration) {
        self.next_start = self.next_start.min(Instant::now() + interval);
    }

    /// Closes idle connections. The pace is kept.
    pub fn disconnect(&mut self) {
        self.open = None;
    }

    pub(crate) async fn send(
        &mut self,
        network: &Network,
        timing: Timing,
        lookup: &Lookup,
        wire: Wire<'_>,
    ) -> Result<Sent, Fault> {
        // Callers judge addresses themselves, to give a reason. This is the check that none can forget.
        let has_passed_guard = host_of(wire.url).is_some_and(|host| host == lookup.host)
            && lookup.addresses.iter().all(|address| guard::passes(*address, network.allowed_networks()));
        if !has_passed_guard {
            return Err(Fault::Bug("a request was about to go to an address that had not passed the guard".to_owned()));
        }
        let mut is_repeat = false;
        loop {
            let open = match self.open.take() {
                Some(open) if open.addresses == lookup.addresses => open,
                _ => {
                    let link = network.transport.link(&lookup.addresses, timing)?;
                    Box::new(OpenLink { addresses: lookup.addresses.clone(), link })
                }
            };
            self.wait_for_next_start().await;
            let Transmission { started, connection, response } = open.link.send(&wire, timing).await?;
            // The host sees a request only once it is connected, so the pause counts from then.
            self.next_start = connection.sent_at(started) + timing.interval * self.slowdown;
            let was_lost = response.as_ref().is_err_and(|failure| failure.ending == Ending::ConnectionLost);
            if was_lost && connection == Connection::Reused {
                // A server may close an idle connection just as we use it. That is no verdict, so connect anew.
                is_repeat = true;
                continue;
            }
            self.open = Some(open);
            let deadline = connection.deadline(started, timing);
            return Ok(Sent { started, deadline, is_repeat, is_by_proxy: lookup.addresses.is_empty(), response });
        }
    }

    /// The busiest host sets the length of a probe, so on a long queue a thread sleeps the last bit, and is on time.
    async fn wait_for_next_start(&mut self) {
        self.requests = self.requests.saturating_add(1);
        let start = self.next_start;
        let margin = if self.requests > LONG_QUEUE_REQUESTS { TIMER_SLACK } else { Duration::ZERO };
        if Instant::now() + margin < start {
            sleep_until(start - margin).await;
        }
        if Instant::now() < start {
            let sleep = move || std::thread::sleep(start.saturating_duration_since(Instant::now()));
            if tokio::task::spawn_blocking(sleep).await.is_err() {
                sleep();
            }
        }
    }
}
