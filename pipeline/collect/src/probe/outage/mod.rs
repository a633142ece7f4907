//! Keeps our own outages out of the rows.
//!
//! An attempt in which the network failed is held until something else has answered since. If nothing does, hosts that
//! answered before are asked again, and their silence makes the fault ours. The engine then pauses (`engine::outage`).
//! `filter` does the same for a web filter that answers in the place of every server.

mod check;
mod detector;
mod filter;
mod witnesses;

use census_model::{
    Timestamp,
    evidence::{Ending, HttpMethod, Observation, Received, Resolution},
};
pub use check::{CheckResult, NetworkCheck};
pub use detector::OutageDetector;
pub use filter::{FilterDetector, Sign};
pub use witnesses::Witnesses;

/// A failure of the network, which could be a server's or ours. Of several in one attempt, this is their sum.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SuspectFailure {
    /// When the last one happened.
    pub at: Timestamp,
    /// DNS gave no answer, so the resolver must be seen to work as well.
    pub is_about_dns: bool,
    /// Nothing at all came back: no refusal, no reset, no word from DNS.
    pub is_silence: bool,
    pub has_no_route: bool,
}

impl SuspectFailure {
    /// `None` if the network never failed.
    pub fn among<'a>(observations: impl IntoIterator<Item = &'a Observation>) -> Option<Self> {
        observations.into_iter().filter_map(Self::of).reduce(Self::merge)
    }

    pub fn no_route(at: Timestamp) -> Self {
        Self { at, is_about_dns: false, is_silence: true, has_no_route: true }
    }

    pub fn merge(self, other: Self) -> Self {
        Self {
            at: self.at.max(other.at),
            is_about_dns: self.is_about_dns || other.is_about_dns,
            is_silence: self.is_silence && other.is_silence,
            has_no_route: self.has_no_route || other.has_no_route,
        }
    }

    fn of(observation: &Observation) -> Option<Self> {
        match observation {
            Observation::Lookup(lookup) if lookup.resolution != Resolution::Found => Some(Self {
                at: lookup.at,
                is_about_dns: lookup.resolution == Resolution::NoAnswer,
                is_silence: lookup.resolution != Resolution::NoSuchName,
                has_no_route: lookup.resolution == Resolution::NoRoute,
            }),
            // No verdict depends on how a session ends.
            Observation::Exchange(exchange) if exchange.request.method != HttpMethod::Delete => {
                Self::of_received(&exchange.received)
            }
            Observation::Stream(received) => Self::of_received(received),
            _ => None,
        }
    }

    fn of_received(received: &Received) -> Option<Self> {
        if !received.ending.is_network_failure() {
            return None;
        }
        let is_silence = matches!(received.ending, Ending::ConnectTimeout | Ending::HostUnreachable);
        Some(Self { at: received.finished(), is_about_dns: false, is_silence, has_no_route: false })
    }
}
