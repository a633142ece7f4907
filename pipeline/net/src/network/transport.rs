//! The seam between the census and the operating system's network.
//!
//! Below it are DNS and sockets. Above it are the address guard, pacing, limits and recording. So a transport of
//! scripted hosts runs the whole prober with no socket, on virtual time.

use std::net::IpAddr;

use census_model::evidence::Resolution;
use futures_util::future::BoxFuture;
use tokio::time::Instant;

use crate::{Fault, Timing};
pub use crate::{failure::Failure, host_client::Wire};

/// Resolves names, and opens links to their addresses.
pub trait Transport: Send + Sync {
    fn resolve<'a>(&'a self, host: &'a str) -> BoxFuture<'a, Result<Resolved, Fault>>;

    /// Whether DNS answers at all: for a name that resolved before, or else for the root.
    fn resolver_answers<'a>(&'a self, known_name: Option<&'a str>) -> BoxFuture<'a, bool>;

    /// Connects to nothing yet. With no address, the link goes through the proxy.
    fn link(&self, addresses: &[IpAddr], timing: Timing) -> Result<Box<dyn Link>, Fault>;
}

/// An HTTP client that can reach only the addresses that it was made for. Dropping it closes its connections.
pub trait Link: Send + Sync {
    /// Sends one request, once, and waits for the head of the answer.
    fn send<'a>(&'a self, wire: &'a Wire<'a>, timing: Timing) -> BoxFuture<'a, Result<Transmission, Fault>>;
}

pub struct Resolved {
    pub resolution: Resolution,
    pub addresses: Vec<IpAddr>,
}

/// One request on a link.
pub struct Transmission {
    pub started: Instant,
    pub connection: Connection,
    pub response: Result<reqwest::Response, Failure>,
}

/// The connection that a request used.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Connection {
    Reused,
    /// A new one was needed, and has not come about.
    Connecting,
    ConnectedAt(Instant),
}

impl Connection {
    /// When the host could first see a request that was `started` then.
    pub(crate) fn sent_at(self, started: Instant) -> Instant {
        match self {
            Self::ConnectedAt(connected) => connected,
            Self::Reused | Self::Connecting => started,
        }
    }

    /// When the whole answer is due.
    pub(crate) fn deadline(self, started: Instant, timing: Timing) -> Instant {
        match self {
            Self::Connecting => started + timing.connect + timing.read,
            Self::Reused | Self::ConnectedAt(_) => self.sent_at(started) + timing.read,
        }
    }
}
