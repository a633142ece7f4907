//! The engine's side of outages: it holds suspect attempts, checks our own network, and pauses while that is down.

use std::time::Duration;

use census_model::{
    Timestamp,
    evidence::{Interruption, ProbeEvent},
};
use census_net::Fault;
use tracing::{Instrument as _, info, info_span};

use super::{End, Engine};
use crate::{
    Error,
    probe::{
        attempt::UngradedAttempt,
        outage::{CheckResult, NetworkCheck},
    },
};

const RETRY_PAUSE_INTERVALS: u32 = 5;
const MIN_RETRY_PAUSE: Duration = Duration::from_millis(100);

/// An outage that is being waited out.
pub(super) struct Outage {
    cause: String,
    /// The check that found it, which is repeated until it passes.
    check: NetworkCheck,
    next_check: Timestamp,
    give_up_at: Timestamp,
}

impl Engine<'_> {
    /// Whether new attempts must wait until it is known that our network works.
    pub(super) fn is_paused(&self) -> bool {
        self.outage.is_some() || self.detector.is_full()
    }

    /// Between checks of our network, and before an attempt that met a fault of ours is made again.
    pub(super) fn retry_pause(&self) -> Duration {
        (self.context.timing.interval * RETRY_PAUSE_INTERVALS).max(MIN_RETRY_PAUSE)
    }

    pub(super) fn after_attempt(&mut self, mut ended: UngradedAttempt) {
        for robots in &ended.cited {
            self.detector.witnesses.observe(&robots.read.observations, &self.context.policy);
        }
        self.detector.witnesses.observe(&ended.attempt.observations, &self.context.policy);
        let overlaps_outage = self.outage.is_some() || ended.attempt.started < self.last_outage_end;
        match ended.suspect_failure(self.state.rules.kind) {
            None => self.submit(ended),
            Some(_) if overlaps_outage => {
                let why = "it overlapped an outage of the prober's network";
                self.set_aside(ended, Interruption::ProberFault(why.to_owned()));
            }
            Some(failure) => {
                // The attempt that would clear it may be waiting for memory.
                if let Some(lease) = &mut ended.lease {
                    lease.end_overdraft();
                }
                let host = &self.context.planned(&ended.attempt).host;
                self.detector.hold(ended, host, failure, self.clock.now());
            }
        }
        for cleared in self.detector.release_cleared() {
            self.submit(cleared);
        }
    }

    /// The attempt is kept as evidence, says nothing of its endpoint, and does not count against it.
    pub(super) fn set_aside(&mut self, mut ended: UngradedAttempt, why: Interruption) {
        ended.attempt.set_aside = Some(why);
        ended.fault = None;
        self.grader.submit(ended);
    }

    /// Starts a check of our own network, or says when one will be due.
    pub(super) fn start_check_if_due(&mut self, now: Timestamp) -> Option<Timestamp> {
        if !self.checks.is_empty() {
            return None;
        }
        let due = match &self.outage {
            Some(outage) => outage.next_check,
            None => {
                let is_busy =
                    !self.attempts.is_empty() || !self.run_queue_marker.is_empty() || self.grader.backlog() > 0;
                self.detector.check_due(is_busy, self.retry_pause())?
            }
        };
        if due > now {
            return Some(due);
        }
        let check = match &self.outage {
            Some(outage) => outage.check.clone(),
            None => {
                info!(failures = self.detector.held_count(), "checking whether our own network works");
                self.detector.plan_check()
            }
        };
        let context = self.context.clone();
        self.checks.spawn(async move { check.run(&context).await }.instrument(info_span!("network_check")));
        None
    }

    pub(super) fn after_check(&mut self, mut result: CheckResult) -> Result<Option<End>, Error> {
        if let Some(proof) = result.proof.take() {
            self.state.append_general(&ProbeEvent::Control(Box::new(proof)))?;
        }
        match result.outage {
            Some(cause) => Ok(self.after_failed_check(cause, result.check)),
            None => {
                self.after_passed_check(&result);
                Ok(None)
            }
        }
    }

    /// The failures from before the check were the servers' own.
    fn after_passed_check(&mut self, result: &CheckResult) {
        if self.outage.take().is_some() {
            self.outages_ended += 1;
            self.last_outage_end = self.clock.now();
            info!("the outage is over");
            self.progress.notice("the network is back; going on");
        }
        for mut suspect in self.detector.release_held_by(result.started) {
            if suspect.failure.is_about_dns && result.is_resolver_down {
                suspect.attempt.set_aside_for(Fault::Offline("its DNS resolver does not answer".to_owned()));
            }
            self.submit(suspect.attempt);
        }
    }

    fn after_failed_check(&mut self, cause: String, check: NetworkCheck) -> Option<End> {
        let now = self.clock.now();
        for suspect in self.detector.release_held_by(now) {
            self.set_aside(suspect.attempt, Interruption::ProberFault(cause.clone()));
        }
        let give_up_at = match self.outage.take() {
            Some(outage) if now >= outage.give_up_at => return Some(End::OurFault(outage.cause)),
            Some(outage) => outage.give_up_at,
            None => {
                let give_up_at = now.plus(self.outage_wait);
                // A network that never worked will not start to by itself.
                if check.urls.is_empty() || now >= give_up_at {
                    return Some(End::OurFault(cause));
                }
                self.progress.notice(&format!("{cause}; pausing for up to {:?}", self.outage_wait));
                give_up_at
            }
        };
        info!(time_left = ?give_up_at.since(now), "paused, because {cause}");
        let next_check = now.plus(self.retry_pause()).min(give_up_at);
        self.outage = Some(Outage { cause, check, next_check, give_up_at });
        None
    }
}
