//! Keeps our own outages out of the rows.
//!
//! An attempt in which the network failed is held until something else has answered since. If nothing does,
//! hosts that answered before are asked again, and their silence makes the fault ours.

use std::{collections::VecDeque, time::Duration};

use census_model::{
    Timestamp,
    endpoint::host_of,
    evidence::{Ending, HttpMethod, Observation, Received, Resolution},
};
use census_protocol::AccessPolicy;
use url::Url;

/// This many failures with no answer after them are a burst.
const BURST: usize = 5;
/// No new attempt begins while this many are held.
const MOST_HELD: usize = 1024;
const WITNESSES_KEPT: usize = 16;
const WITNESSES_ASKED: usize = 4;

/// When the network last failed an attempt, and how.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Doubt {
    pub at: Timestamp,
    /// DNS gave no answer, so the resolver must be seen to work as well.
    pub is_about_dns: bool,
    /// Nothing at all came back: no refusal, no reset, no word from DNS.
    pub is_silence: bool,
    /// There was no route.
    pub is_local: bool,
}

impl Doubt {
    pub fn and(self, other: Self) -> Self {
        Self {
            at: self.at.max(other.at),
            is_about_dns: self.is_about_dns || other.is_about_dns,
            is_silence: self.is_silence && other.is_silence,
            is_local: self.is_local || other.is_local,
        }
    }
}

pub(super) fn last_failure(observations: &[Observation]) -> Option<Doubt> {
    let of_reading = |received: &Received| {
        let is_silence = matches!(received.ending, Ending::ConnectTimeout | Ending::HostUnreachable);
        let doubt = Doubt { at: received.finished(), is_about_dns: false, is_silence, is_local: false };
        received.ending.is_network_failure().then_some(doubt)
    };
    let doubts = observations.iter().filter_map(|observation| match observation {
        Observation::Lookup(lookup) if lookup.resolution != Resolution::Found => Some(Doubt {
            at: lookup.at,
            is_about_dns: lookup.resolution == Resolution::NoAnswer,
            is_silence: lookup.resolution != Resolution::NoSuchName,
            is_local: lookup.resolution == Resolution::NoRoute,
        }),
        // No verdict depends on how a session ends.
        Observation::Exchange(exchange) if exchange.request.method != HttpMethod::Delete => {
            of_reading(&exchange.received)
        }
        Observation::Stream(received) => of_reading(received),
        _ => None,
    });
    doubts.reduce(Doubt::and)
}

/// The latest signs that our network works.
#[derive(Debug, Default, Clone)]
pub(super) struct Witnesses {
    /// URLs on distinct hosts that answered, newest first.
    hosts: VecDeque<(String, Url)>,
    /// When the newest request that got an answer was sent.
    answered: Option<Timestamp>,
    resolved: Option<(Timestamp, String)>,
}

impl Witnesses {
    /// A host that the policy refuses, such as a Space that was running a moment ago, cannot be asked again.
    pub fn hear(&mut self, observations: &[Observation], policy: &AccessPolicy) {
        let mut answering = None;
        for observation in observations {
            match observation {
                Observation::Exchange(exchange) if exchange.status.is_some() => {
                    self.answered = self.answered.max(Some(exchange.received.started));
                    answering =
                        exchange.request.url.parse().ok().filter(|url| policy.refuses(url).is_none()).or(answering);
                }
                Observation::Lookup(lookup) if lookup.resolution == Resolution::Found && asks_dns(&lookup.host) => {
                    self.resolved = self.resolved.take().max(Some((lookup.at, lookup.host.clone())));
                }
                _ => {}
            }
        }
        if let Some((host, url)) = answering.and_then(|url| Some((host_of(&url)?, url))) {
            self.hosts.retain(|(known, _)| *known != host);
            self.hosts.push_front((host, url));
            self.hosts.truncate(WITNESSES_KEPT);
        }
    }

    fn dispel(&self, doubt: Doubt) -> bool {
        let has_resolved = self.resolved.as_ref().is_some_and(|(at, _)| *at > doubt.at);
        self.answered.is_some_and(|at| at > doubt.at) && (has_resolved || !doubt.is_about_dns)
    }
}

fn asks_dns(host: &str) -> bool {
    host.contains('.') && !host.ends_with(".localhost") && matches!(url::Host::parse(host), Ok(url::Host::Domain(_)))
}

/// What to try, to learn whether our network works.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Check {
    /// Any one answer from these will do. With none, `presumption` stands.
    pub hosts: Vec<Url>,
    pub presumption: Result<(), &'static str>,
    /// Whether to try the resolver, and with which name that it once knew.
    pub resolver: Option<Option<String>>,
    /// A failing resolver then stops the probe, and not only the attempts that needed it.
    pub needs_resolver: bool,
}

struct Suspect<T> {
    host: String,
    doubt: Doubt,
    held_at: Timestamp,
    attempt: T,
}

pub(super) struct Sentinel<T> {
    pub witnesses: Witnesses,
    held: Vec<Suspect<T>>,
}

impl<T> Sentinel<T> {
    pub fn new(witnesses: Witnesses) -> Self {
        Self { witnesses, held: Vec::new() }
    }

    pub fn hold(&mut self, attempt: T, host: &str, doubt: Doubt, now: Timestamp) {
        self.held.push(Suspect { host: host.to_owned(), doubt, held_at: now, attempt });
    }

    pub fn is_full(&self) -> bool {
        self.held.len() >= MOST_HELD
    }

    /// The attempts whose failure something else has outlived.
    pub fn release_dispelled(&mut self) -> Vec<T> {
        self.held
            .extract_if(.., |suspect| self.witnesses.dispel(suspect.doubt))
            .map(|suspect| suspect.attempt)
            .collect()
    }

    /// The attempts that were held by `moment`, each with its doubt.
    pub fn release_held_by(&mut self, moment: Timestamp) -> Vec<(T, Doubt)> {
        self.held
            .extract_if(.., |suspect| suspect.held_at <= moment)
            .map(|suspect| (suspect.attempt, suspect.doubt))
            .collect()
    }

    /// When a check is due. While other attempts are under way, one of them may yet spare it.
    pub fn check_due(&self, others_are_under_way: bool, patience: Duration) -> Option<Timestamp> {
        let oldest = self.held.first()?.held_at;
        if !others_are_under_way || self.is_full() {
            return Some(oldest);
        }
        (self.held.len() >= BURST).then(|| oldest.plus(patience))
    }

    pub fn check(&self) -> Check {
        let is_suspect = |host: &String| self.held.iter().any(|suspect| suspect.host == *host);
        let (suspects, mut hosts): (Vec<_>, Vec<_>) =
            self.witnesses.hosts.iter().partition(|(host, _)| is_suspect(host));
        // One host that answered and then failed may simply have died. Several at once are a pattern.
        if self.witnesses.hosts.len() > 1 {
            hosts.extend(suspects);
        }
        let count = |has: fn(&Doubt) -> bool| self.held.iter().filter(|suspect| has(&suspect.doubt)).count();
        let is_all_silence = count(|doubt| doubt.is_silence) == self.held.len();
        let presumption = match self.witnesses.answered {
            _ if count(|doubt| doubt.is_local) > 0 && is_all_silence => Err("this machine has no route to any of them"),
            None if is_all_silence && self.held.len() >= BURST => Err("nothing has answered at all"),
            _ => Ok(()),
        };
        let about_dns = count(|doubt| doubt.is_about_dns);
        Check {
            hosts: hosts.into_iter().take(WITNESSES_ASKED).map(|(_, url)| url.clone()).collect(),
            presumption,
            resolver: (about_dns > 0).then(|| self.witnesses.resolved.as_ref().map(|(_, name)| name.clone())),
            needs_resolver: about_dns >= BURST
                || self.witnesses.resolved.is_some()
                || self.witnesses.answered.is_none(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(millis: i64) -> Timestamp {
        Timestamp::from_millis(millis)
    }

    fn silence(is_about_dns: bool) -> Doubt {
        Doubt { at: at(100), is_about_dns, is_silence: true, is_local: false }
    }

    #[test]
    fn only_a_later_answer_of_the_right_kind_dispels_a_doubt() {
        let mut sentinel = Sentinel::new(Witnesses { answered: Some(at(100)), ..Witnesses::default() });
        sentinel.hold("timed out", "a.test", silence(false), at(100));
        sentinel.hold("no DNS", "b.test", silence(true), at(100));
        assert!(sentinel.release_dispelled().is_empty());
        sentinel.witnesses.answered = Some(at(101));
        assert_eq!(sentinel.release_dispelled(), ["timed out"]);
        sentinel.witnesses.resolved = Some((at(101), "c.test".into()));
        assert_eq!(sentinel.release_dispelled(), ["no DNS"]);
    }

    #[test]
    fn a_burst_of_silence_with_no_answer_ever_is_ours() {
        let mut sentinel = Sentinel::new(Witnesses::default());
        for held in 1..=BURST {
            assert_eq!(sentinel.check_due(true, Duration::ZERO), None);
            sentinel.hold((), "a.test", silence(false), at(100));
            assert_eq!(sentinel.check().presumption.is_err(), held == BURST);
        }
        assert_eq!(sentinel.check_due(true, Duration::from_millis(7)), Some(at(107)));
        sentinel.hold((), "b.test", Doubt { is_silence: false, ..silence(false) }, at(100));
        assert_eq!(sentinel.check().presumption, Ok(()), "a refusal came back, so there is a network");
    }
}
