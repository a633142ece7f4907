//! The latest signs that our own network works: hosts that answered, and a name that resolved.

use std::collections::VecDeque;

use census_model::{
    Timestamp,
    endpoint::host_of,
    evidence::{Observation, Resolution},
};
use census_protocol::AccessPolicy;
use url::{Host, Url};

use super::SuspectFailure;

const WITNESSES_KEPT: usize = 16;

/// A host that answered, and can be asked again.
#[derive(Debug, Clone)]
pub(super) struct Witness {
    pub host: String,
    pub url: Url,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct GoodLookup {
    pub at: Timestamp,
    pub name: String,
}

#[derive(Debug, Default, Clone)]
pub struct Witnesses {
    /// On distinct hosts, newest first.
    pub(super) hosts: VecDeque<Witness>,
    /// When the newest request that got an answer was sent.
    pub(super) last_answer: Option<Timestamp>,
    pub(super) last_lookup: Option<GoodLookup>,
}

impl Witnesses {
    pub fn observe(&mut self, observations: &[Observation], policy: &AccessPolicy) {
        let mut last_answering_url = None;
        for observation in observations {
            match observation {
                Observation::Exchange(exchange) if exchange.status.is_some() => {
                    self.last_answer = self.last_answer.max(Some(exchange.received.started));
                    // A host that the policy refuses, such as a Space that ran a moment ago, cannot be asked again.
                    if let Ok(url) = Url::parse(&exchange.request.url)
                        && policy.refuses(&url).is_none()
                    {
                        last_answering_url = Some(url);
                    }
                }
                Observation::Lookup(lookup) if lookup.resolution == Resolution::Found && needs_dns(&lookup.host) => {
                    let good = GoodLookup { at: lookup.at, name: lookup.host.clone() };
                    self.last_lookup = self.last_lookup.take().max(Some(good));
                }
                _ => {}
            }
        }
        if let Some(url) = last_answering_url
            && let Some(host) = host_of(&url)
        {
            self.hosts.retain(|witness| witness.host != host);
            self.hosts.push_front(Witness { host, url });
            self.hosts.truncate(WITNESSES_KEPT);
        }
    }

    /// Whether the part of our network that `failure` casts doubt on has worked since.
    pub(super) fn clear(&self, failure: SuspectFailure) -> bool {
        let has_answered = self.last_answer.is_some_and(|at| at > failure.at);
        let has_resolved = self.last_lookup.as_ref().is_some_and(|lookup| lookup.at > failure.at);
        has_answered && (has_resolved || !failure.is_about_dns)
    }
}

/// Addresses, bare names and names under `localhost` can resolve with the resolver down.
fn needs_dns(host: &str) -> bool {
    host.contains('.') && !host.ends_with(".localhost") && matches!(Host::parse(host), Ok(Host::Domain(_)))
}
