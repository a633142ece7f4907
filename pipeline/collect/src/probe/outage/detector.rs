//! Holds the attempts in which the network failed, and decides when and how to check our own network.

use std::time::Duration;

use census_model::Timestamp;

use super::{NetworkCheck, SuspectFailure, Witnesses, check::ResolverCheck};

/// This many failures with no answer after them are a burst.
const BURST: usize = 5;
/// No new attempt begins while this many are held.
const MAX_HELD: usize = 1024;
const WITNESSES_ASKED: usize = 4;

/// An attempt that is held.
pub struct Suspect<T> {
    pub attempt: T,
    pub failure: SuspectFailure,
    host: String,
    held_at: Timestamp,
}

pub struct OutageDetector<T> {
    pub witnesses: Witnesses,
    /// Oldest first.
    held: Vec<Suspect<T>>,
}

impl<T> OutageDetector<T> {
    pub fn new(witnesses: Witnesses) -> Self {
        Self { witnesses, held: Vec::new() }
    }

    pub fn hold(&mut self, attempt: T, host: &str, failure: SuspectFailure, now: Timestamp) {
        self.held.push(Suspect { attempt, failure, host: host.to_owned(), held_at: now });
    }

    pub fn held_count(&self) -> usize {
        self.held.len()
    }

    pub fn is_full(&self) -> bool {
        self.held.len() >= MAX_HELD
    }

    /// The attempts after whose failure our network was seen to work.
    pub fn release_cleared(&mut self) -> Vec<T> {
        let cleared = self.held.extract_if(.., |suspect| self.witnesses.clear(suspect.failure));
        cleared.map(|suspect| suspect.attempt).collect()
    }

    /// The attempts that were held by `moment`.
    pub fn release_held_by(&mut self, moment: Timestamp) -> Vec<Suspect<T>> {
        self.held.extract_if(.., |suspect| suspect.held_at <= moment).collect()
    }

    /// When a check is due. While other attempts are under way, one of them may yet make it needless.
    pub fn check_due(&self, others_are_under_way: bool, delay: Duration) -> Option<Timestamp> {
        let oldest = self.held.first()?.held_at;
        if !others_are_under_way || self.is_full() {
            return Some(oldest);
        }
        if self.held.len() >= BURST {
            return Some(oldest.plus(delay));
        }
        None
    }

    pub fn plan_check(&self) -> NetworkCheck {
        let is_suspect = |host: &str| self.held.iter().any(|suspect| suspect.host == host);
        let (suspects, mut witnesses): (Vec<_>, Vec<_>) =
            self.witnesses.hosts.iter().partition(|witness| is_suspect(&witness.host));
        // One host that answered and then failed may simply have died. Several at once are a pattern.
        if self.witnesses.hosts.len() > 1 {
            witnesses.extend(suspects);
        }
        NetworkCheck {
            urls: witnesses.into_iter().take(WITNESSES_ASKED).map(|witness| witness.url.clone()).collect(),
            presumed_outage: self.presumed_outage(),
            resolver: self.resolver_check(),
        }
    }

    /// What the failures alone suggest. A single refusal or reset shows that there is a network.
    fn presumed_outage(&self) -> Option<&'static str> {
        if !self.held.iter().all(|suspect| suspect.failure.is_silence) {
            return None;
        }
        if self.held.iter().any(|suspect| suspect.failure.has_no_route) {
            return Some("this machine has no route to any of them");
        }
        if self.witnesses.last_answer.is_none() && self.held.len() >= BURST {
            return Some("nothing has answered at all");
        }
        None
    }

    fn resolver_check(&self) -> Option<ResolverCheck> {
        let dns_failures = self.held.iter().filter(|suspect| suspect.failure.is_about_dns).count();
        if dns_failures == 0 {
            return None;
        }
        let known_name = self.witnesses.last_lookup.as_ref().map(|lookup| lookup.name.clone());
        // A probe that gets its answers from literal addresses can do without a resolver.
        let is_essential = dns_failures >= BURST || known_name.is_some() || self.witnesses.last_answer.is_none();
        Some(ResolverCheck { known_name, is_essential })
    }
}

#[cfg(test)]
mod tests {
    use super::{super::witnesses::GoodLookup, *};

    fn at(millis: i64) -> Timestamp {
        Timestamp::from_millis(millis)
    }

    fn silence(is_about_dns: bool) -> SuspectFailure {
        SuspectFailure { at: at(100), is_about_dns, is_silence: true, has_no_route: false }
    }

    #[test]
    fn only_a_later_answer_of_the_right_kind_clears_a_failure() {
        let mut detector = OutageDetector::new(Witnesses::default());
        detector.witnesses.last_answer = Some(at(100));
        detector.hold("timed out", "a.test", silence(false), at(100));
        detector.hold("no DNS", "b.test", silence(true), at(100));
        assert!(detector.release_cleared().is_empty());
        detector.witnesses.last_answer = Some(at(101));
        assert_eq!(detector.release_cleared(), ["timed out"]);
        detector.witnesses.last_lookup = Some(GoodLookup { at: at(101), name: "c.test".into() });
        assert_eq!(detector.release_cleared(), ["no DNS"]);
    }

    #[test]
    fn a_burst_of_silence_with_no_answer_ever_is_ours() {
        let mut detector = OutageDetector::new(Witnesses::default());
        for held in 1..=BURST {
            assert_eq!(detector.check_due(true, Duration::ZERO), None);
            detector.hold((), "a.test", silence(false), at(100));
            assert_eq!(detector.plan_check().presumed_outage.is_some(), held == BURST);
        }
        assert_eq!(detector.check_due(true, Duration::from_millis(7)), Some(at(107)));
        detector.hold((), "b.test", SuspectFailure { is_silence: false, ..silence(false) }, at(100));
        assert_eq!(detector.plan_check().presumed_outage, None, "a refusal came back, so there is a network");
    }
}
