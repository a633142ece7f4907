//! The engine's side of the sentinel: holding doubtful attempts, checking our network, and pausing while it is down.

use std::time::Duration;

use census_model::{
    Timestamp,
    evidence::{Interruption, ProbeEvent},
};
use census_net::Fault;

use super::{End, Engine};
use crate::{
    Error,
    probe::{
        attempt::Draft,
        control::{self, Checked},
        sentinel::Check,
    },
};

pub(super) struct Outage {
    cause: String,
    check: Check,
    check_at: Timestamp,
    give_up_at: Timestamp,
}

impl Engine<'_> {
    pub(super) fn after_attempt(&mut self, mut draft: Draft) {
        draft
            .cited
            .iter()
            .for_each(|rules| self.sentinel.witnesses.hear(&rules.read.observations, &self.context.policy));
        self.sentinel.witnesses.hear(&draft.attempt.observations, &self.context.policy);
        match draft.doubt(self.ledger.kind) {
            None => self.grader.submit(draft),
            Some(_) if self.outage.is_some() || draft.attempt.started < self.trusted_from => {
                self.set_aside(
                    draft,
                    Interruption::ProberFault("it overlapped an outage of the prober's network".to_owned()),
                );
            }
            Some(doubt) => {
                draft.lease.iter_mut().for_each(census_net::Lease::end_overdraft);
                let host = &self.context.plan[draft.attempt.rank as usize - 1].host;
                self.sentinel.hold(draft, host, doubt, self.clock.now());
            }
        }
        self.sentinel.release_dispelled().into_iter().for_each(|draft| self.grader.submit(draft));
    }

    /// The attempt is kept as evidence, says nothing of its endpoint, and does not count against it.
    pub(super) fn set_aside(&mut self, mut draft: Draft, why: Interruption) {
        (draft.attempt.set_aside, draft.fault) = (Some(why), None);
        self.grader.submit(draft);
    }

    /// Starts a check of our own network, or says when one will be due.
    pub(super) fn start_check_if_due(&mut self, now: Timestamp) -> Option<Timestamp> {
        let due = match &self.outage {
            _ if !self.checks.is_empty() => return None,
            Some(outage) => outage.check_at,
            None => self
                .sentinel
                .check_due(self.attempts.len() + self.rounds.len() + self.grader.backlog() > 0, self.check_pause())?,
        };
        if due > now {
            return Some(due);
        }
        let check = self.outage.as_ref().map_or_else(|| self.sentinel.check(), |outage| outage.check.clone());
        let context = self.context.clone();
        self.checks.spawn(async move { (check.clone(), control::check(context, check).await) });
        None
    }

    pub(super) fn check_pause(&self) -> Duration {
        (self.context.timing.interval * 5).max(Duration::from_millis(100))
    }

    pub(super) fn after_check(&mut self, (check, checked): (Check, Checked)) -> Result<Option<End>, Error> {
        let now = self.clock.now();
        if let Some(proof) = checked.proof {
            self.ledger.general.push(self.context.journal.append(&ProbeEvent::Control(Box::new(proof)))?);
        }
        let Some(cause) = checked.outage else {
            if self.outage.take().is_some() {
                (self.outages, self.trusted_from) = (self.outages + 1, now);
                self.progress.notice("the network is back; going on");
            }
            for (mut draft, doubt) in self.sentinel.release_held_by(checked.started) {
                if doubt.is_about_dns && checked.is_resolver_down {
                    let fault = draft.fault.insert(Fault::Offline("its DNS resolver does not answer".to_owned()));
                    draft.attempt.set_aside = Some(Interruption::ProberFault(fault.to_string()));
                }
                self.grader.submit(draft);
            }
            return Ok(None);
        };
        for (draft, _) in self.sentinel.release_held_by(now) {
            self.set_aside(draft, Interruption::ProberFault(cause.clone()));
        }
        // A network that never worked will not start to by itself.
        let give_up_at = self
            .outage
            .as_ref()
            .map_or(now.plus(self.outage_wait * u32::from(!check.hosts.is_empty())), |outage| outage.give_up_at);
        if now >= give_up_at {
            return Ok(Some(End::OurFault(self.outage.take().map_or(cause, |outage| outage.cause))));
        }
        if self.outage.is_none() {
            self.progress.notice(&format!("{cause}; pausing for up to {:?}", self.outage_wait));
        }
        self.outage = Some(Outage { cause, check, check_at: now.plus(self.check_pause()).min(give_up_at), give_up_at });
        Ok(None)
    }
}
