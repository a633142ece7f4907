//! An endpoint's attempts in order: the last decides, and each one needs its cause.

use std::sync::Arc;

use census_model::{
    Timestamp,
    evidence::{Attempt, Cause, Invocation, QuotaDecision},
    files::FileError,
    plan::Planned,
    row::Skip,
};
use census_protocol::{AccessPolicy, Finding};

use super::{Evidence, Graded, Invocations, ReplayError, Replayer};
use crate::Outcome;

/// How often one invocation sends an endpoint to the back of a queue. The limit on a host's waits comes long before,
/// unless hosts take turns at refusing it.
const MAX_REQUEUES: u8 = 64;

/// Where an endpoint stands after its attempts so far.
#[derive(Debug, Clone)]
pub struct Standing {
    pub outcome: Outcome,
    /// Set while a second try is owed, to the earliest time for it.
    pub second_try_at: Option<Timestamp>,
    /// Its last attempt ended its host's turn.
    pub stopped_host: bool,
    /// How many of its attempts ended because a request of their own met a spent quota.
    pub quota_refusals: u8,
    /// How many times in a row it has gone to the back of the queue.
    requeues: u8,
    /// Its last attempt was a second try, or took one up again.
    was_second_try: bool,
    invocation: Arc<str>,
}

impl Standing {
    /// The standing after `attempt`, which follows `before`.
    pub fn after(before: Option<&Self>, attempt: &Attempt, graded: Graded, invocation: &Invocation) -> Self {
        let taken_up = before.filter(|_| attempt.cause == Cause::Requeued);
        let was_second_try = attempt.cause == Cause::SecondTry || taken_up.is_some_and(|before| before.was_second_try);
        let second_try_at = match graded.second_try {
            // An attempt that was set aside leaves the second try still owed.
            _ if attempt.set_aside.is_some() => before.and_then(|before| before.second_try_at),
            Some(wait) if !was_second_try => {
                Some(attempt.finished.plus(wait.max(invocation.limits.second_try_delay())))
            }
            _ => None,
        };
        let requeues = match graded.quota {
            Some(QuotaDecision::Requeue) => taken_up.map_or(0, |before| before.requeues).saturating_add(1),
            _ => 0,
        };
        let was_refused = matches!(graded.quota, Some(QuotaDecision::Requeue | QuotaDecision::GiveUp));
        Self {
            outcome: graded.outcome,
            second_try_at,
            stopped_host: graded.stops_host,
            quota_refusals: before.map_or(0, |before| before.quota_refusals).saturating_add(was_refused.into()),
            requeues,
            was_second_try,
            invocation: attempt.invocation.as_str().into(),
        }
    }

    /// Why `invocation` may make another attempt, if it may. The scheduler follows this and replay enforces it,
    /// so a publisher cannot probe a server until it gives the answer they like.
    pub fn next_cause(
        &self,
        planned: &Planned,
        invocation: &str,
        invocations: &Invocations,
    ) -> Result<Option<Cause>, ReplayError> {
        let (now, policy) = invocations.get(invocation)?;
        let (_, policy_before) = invocations.get(&self.invocation)?;
        let skip = self.outcome.skip();
        if self.second_try_at.is_some() {
            return Ok(Some(Cause::SecondTry));
        }
        if skip == Some(Skip::ProberFault) {
            return Ok(Some(Cause::Planned));
        }
        let is_same_invocation = invocation == &*self.invocation;
        if is_same_invocation && (1..=MAX_REQUEUES).contains(&self.requeues) {
            return Ok(Some(Cause::Requeued));
        }
        // All other causes need the publisher to have run the probe again.
        if is_same_invocation {
            return Ok(None);
        }
        if skip.is_some_and(Skip::is_pending) {
            return Ok(Some(Cause::Planned));
        }
        if self.outcome.reason().is_some_and(|reason| now.redo.iter().any(|redone| redone == reason.word)) {
            return Ok(Some(Cause::Redo));
        }
        if policy != policy_before && self.depends_on_policy(planned, policy) {
            return Ok(Some(Cause::PolicyChanged));
        }
        Ok(None)
    }

    fn depends_on_policy(&self, planned: &Planned, policy: &AccessPolicy) -> bool {
        let is_opted_out = planned.endpoint.parse().is_ok_and(|url| policy.refuses(&url) == Some(Skip::OptedOut));
        let was_opted_out = self.outcome.skip() == Some(Skip::OptedOut);
        self.outcome.was_refused_by_guard() || is_opted_out != was_opted_out
    }
}

/// Replays attempts one after another, and checks the scheduler's decisions against their causes.
pub struct History<'a> {
    replayer: Replayer<'a>,
}

impl<'a> History<'a> {
    pub fn new(replayer: Replayer<'a>) -> Self {
        Self { replayer }
    }

    /// Gives `found` the outcome of each endpoint in one file of attempts, with any finding that its row rests on.
    /// `plan` is in rank order.
    /// `found` tells whether the endpoint is new to it, since an endpoint's attempts must stand together.
    pub fn replay_file(
        &mut self,
        mut file: Evidence,
        plan: &[Planned],
        mut found: impl FnMut(Outcome, Option<Finding>) -> bool,
    ) -> Result<(), FileError> {
        let mut current: Option<Standing> = None;
        let mut last_finding = None;
        let mut host = "";
        loop {
            let next = file.next_attempt()?;
            let rank = next.as_ref().map(|(attempt, _)| attempt.rank);
            if let Some(last) = current.take_if(|standing| Some(standing.outcome.rank()) != rank) {
                let planned = &plan[last.outcome.rank() as usize - 1];
                let outcome =
                    self.settle(planned, last).map_err(|why| file.fault(format!("{}: {why}", planned.endpoint)))?;
                let finding = last_finding.take().filter(|_| outcome.row().is_some());
                if !found(outcome, finding) {
                    return Err(file.fault("the endpoint before it has attempts elsewhere too"));
                }
            }
            let Some((attempt, reads)) = next else { return Ok(()) };
            let Some(planned) = plan.get((attempt.rank as usize).wrapping_sub(1)) else {
                return Err(file.fault(format!("the plan has no rank {}", attempt.rank)));
            };
            // A file is sorted by host, and repeats each robots.txt for every host that needs it.
            if planned.host != host {
                host = &planned.host;
                self.replayer.forget_host();
            }
            for read in reads {
                self.replayer.learn(read);
            }
            let followed = self.follow(current.as_ref(), planned, &attempt);
            let (standing, finding) = followed.map_err(|why| file.fault(format!("{}: {why}", planned.endpoint)))?;
            current = Some(standing);
            last_finding = finding;
            self.replayer.remember_answers(&attempt);
        }
    }

    /// The outcome of one endpoint's attempts, which are oldest first. `None` if there are none.
    pub fn replay_endpoint(&self, planned: &Planned, attempts: &[Attempt]) -> Result<Option<Outcome>, ReplayError> {
        let mut standing = None;
        for attempt in attempts {
            standing = Some(self.follow(standing.as_ref(), planned, attempt)?.0);
        }
        standing.map(|last| self.settle(planned, last)).transpose()
    }

    fn follow(
        &self,
        before: Option<&Standing>,
        planned: &Planned,
        attempt: &Attempt,
    ) -> Result<(Standing, Option<Finding>), ReplayError> {
        // The scheduler went by the verdicts of its own method, so only that method can judge its decisions.
        if self.replayer.invocations.is_exact() {
            self.check_cause(before, planned, attempt)?;
        }
        let (graded, finding) = self.replayer.examine(planned, attempt)?;
        let (invocation, _) = self.replayer.invocations.get(&attempt.invocation)?;
        Ok((Standing::after(before, attempt, graded, invocation), finding))
    }

    fn check_cause(&self, before: Option<&Standing>, planned: &Planned, attempt: &Attempt) -> Result<(), ReplayError> {
        let due = match before {
            Some(before) => before.next_cause(planned, &attempt.invocation, self.replayer.invocations)?,
            None => Some(Cause::Planned),
        };
        if due != Some(attempt.cause) {
            return Err(ReplayError::UnfoundedCause(attempt.cause));
        }
        let is_early = before.and_then(|before| before.second_try_at).is_some_and(|at| attempt.started < at);
        if is_early && attempt.set_aside.is_none() {
            return Err(ReplayError::EarlySecondTry);
        }
        Ok(())
    }

    /// What an endpoint comes to after its last attempt.
    fn settle(&self, planned: &Planned, last: Standing) -> Result<Outcome, ReplayError> {
        let is_owed_a_second_try = last.second_try_at.is_some() && last.outcome.skip().is_none();
        if !is_owed_a_second_try {
            return Ok(last.outcome);
        }
        if self.replayer.invocations.is_exact() {
            return Err(ReplayError::MissingSecondTry);
        }
        // The method of the regrade would have come back, and the second try would have decided.
        Ok(Outcome::skipped(planned, Skip::NotObserved))
    }
}
