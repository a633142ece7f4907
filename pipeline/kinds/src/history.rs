//! An endpoint's attempts in order: the last decides, and each one needs its cause.

use std::{path::Path, sync::Arc};

use census_model::{
    Method, Timestamp,
    evidence::{Attempt, Cause, Invocation, ProbeEvent, RobotsRead},
    files::{FileError, Lines, MAX_EVENT_BYTES},
    plan::Planned,
    row::{Outcome, Skip, State},
};
use census_protocol::AccessPolicy;

use super::{Fidelity, Graded, Invocations, ListWatcher, ReplayError, Replayer};

/// Where an endpoint stands after its attempts so far.
#[derive(Debug, Clone)]
pub struct Standing {
    pub outcome: Outcome,
    /// Set while a second try is owed, to the earliest time for it.
    pub second_try_at: Option<Timestamp>,
    invocation: Arc<str>,
}

impl Standing {
    /// The standing after `attempt`, which follows `before`.
    pub fn after(before: Option<&Self>, attempt: &Attempt, graded: Graded, invocation: &Invocation) -> Self {
        let second_try_at = match graded.second_try {
            // An attempt that was set aside leaves the second try still owed.
            _ if attempt.set_aside.is_some() => before.and_then(|before| before.second_try_at),
            Some(wait) if attempt.cause != Cause::SecondTry => {
                Some(attempt.finished.plus(wait.max(invocation.limits.second_try_delay())))
            }
            _ => None,
        };
        Self { outcome: graded.outcome, second_try_at, invocation: attempt.invocation.as_str().into() }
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
        let is_new_invocation = invocation != &*self.invocation;
        Ok(match self.outcome.skip() {
            _ if self.second_try_at.is_some() => Some(Cause::SecondTry),
            Some(Skip::ProberFault) => Some(Cause::Planned),
            _ if !is_new_invocation => None,
            Some(skip) if skip.is_pending() => Some(Cause::Planned),
            _ if now.redo.iter().any(|reason| Some(reason.as_str()) == self.outcome.reason()) => Some(Cause::Redo),
            _ if policy != policy_before && self.depends_on_policy(planned, policy) => Some(Cause::PolicyChanged),
            _ => None,
        })
    }

    fn depends_on_policy(&self, planned: &Planned, policy: &AccessPolicy) -> bool {
        let is_opted_out = planned.endpoint.parse().is_ok_and(|url| policy.refuses(&url) == Some(Skip::OptedOut));
        let skip = self.outcome.skip();
        skip == Some(Skip::NonPublicAddress)
            || self.outcome.state() == Some(State::NonPublicAddress)
            || is_opted_out != (skip == Some(Skip::OptedOut))
    }
}

/// Replays attempts one after another, and checks the scheduler's decisions against their causes.
pub struct History<'a> {
    replayer: Replayer<'a>,
    invocations: &'a Invocations,
    fidelity: Fidelity,
}

impl<'a> History<'a> {
    pub fn new(invocations: &'a Invocations, fidelity: Fidelity) -> Self {
        Self { replayer: Replayer::new(invocations, fidelity), invocations, fidelity }
    }

    pub fn watched_by(mut self, watcher: Option<ListWatcher<'a>>) -> Self {
        self.replayer.watcher = watcher;
        self
    }

    fn follow(&self, before: Option<&Standing>, planned: &Planned, attempt: &Attempt) -> Result<Standing, ReplayError> {
        if self.fidelity == Fidelity::Exact {
            let due = before
                .map_or(Ok(Some(Cause::Planned)), |b| b.next_cause(planned, &attempt.invocation, self.invocations))?;
            if due != Some(attempt.cause) {
                return Err(ReplayError(format!(
                    "an attempt claims the cause {}, which the one before does not give",
                    attempt.cause
                )));
            }
            let is_early = before.and_then(|before| before.second_try_at).is_some_and(|at| attempt.started < at);
            if is_early && attempt.set_aside.is_none() {
                return Err("its second try came too soon".into());
            }
        }
        let graded = self.replayer.grade(planned, attempt)?;
        Ok(Standing::after(before, attempt, graded, &self.invocations.get(&attempt.invocation)?.0))
    }

    /// Gives `found` the outcome of each endpoint in one file of attempts. `plan` is in rank order.
    /// `found` tells whether the endpoint is new to it, since an endpoint's attempts must stand together.
    pub fn replay_file(
        &mut self,
        path: &Path,
        plan: &[Planned],
        mut found: impl FnMut(Outcome) -> bool,
    ) -> Result<(), FileError> {
        let mut file = Evidence::open(path)?;
        let (mut current, mut host): (Option<Standing>, &str) = (None, "");
        loop {
            let next = file.next_attempt()?;
            let rank = next.as_ref().map(|(attempt, _)| attempt.rank);
            if let Some(last) = current.take_if(|standing| Some(standing.outcome.rank()) != rank) {
                if last.second_try_at.is_some() && last.outcome.skip().is_none() && self.fidelity == Fidelity::Exact {
                    return Err(file.0.fault(format!("{}: it never got its second try", last.outcome.endpoint())));
                }
                if !found(last.outcome) {
                    return Err(file.0.fault("the endpoint before it has attempts elsewhere too"));
                }
            }
            let Some((attempt, reads)) = next else { return Ok(()) };
            let planned = plan.get((attempt.rank as usize).wrapping_sub(1));
            let planned = planned.ok_or_else(|| file.0.fault(format!("the plan has no rank {}", attempt.rank)))?;
            if planned.host != host {
                host = &planned.host;
                self.replayer.forget_robots();
            }
            reads.into_iter().for_each(|read| self.replayer.learn(read));
            let followed = self.follow(current.as_ref(), planned, &attempt);
            current = Some(followed.map_err(|why| file.0.fault(format!("{}: {why}", planned.endpoint)))?);
        }
    }
}

type Reads = Vec<Arc<RobotsRead>>;

/// A file of probe evidence, read as a stream.
pub struct Evidence(Lines);

impl Evidence {
    /// More than an attempt can cite, so that a file of nothing else cannot fill memory.
    const MAX_READS_PER_ATTEMPT: usize = 64;
    const MAX_INVOCATIONS: usize = 100_000;

    pub fn open(path: &Path) -> Result<Self, FileError> {
        let mut lines = Lines::open(path, MAX_EVENT_BYTES)?;
        match lines.next_row()? {
            Some(ProbeEvent::Format(_)) => Ok(Self(lines)),
            _ => Err(lines.fault("the file does not start by naming its format")),
        }
    }

    /// The next attempt, with the readings of robots.txt that stand before it.
    pub fn next_attempt(&mut self) -> Result<Option<(Attempt, Reads)>, FileError> {
        let mut reads = Vec::new();
        loop {
            match self.0.next_row()? {
                Some(ProbeEvent::Attempt(attempt)) => return Ok(Some((attempt, reads))),
                Some(ProbeEvent::Robots(read)) if reads.len() < Self::MAX_READS_PER_ATTEMPT => reads.push(read),
                Some(_) => return Err(self.0.fault("this event does not belong here")),
                None => return Ok(None),
            }
        }
    }

    pub fn invocations(mut self) -> Result<Invocations, FileError> {
        let mut invocations = Invocations::new(Method::V1);
        let mut count = 0..Self::MAX_INVOCATIONS;
        while let Some(event) = self.0.next_row()? {
            match event {
                ProbeEvent::Invocation(invocation) if count.next().is_some() => invocations.add(invocation),
                ProbeEvent::Control(_) => {}
                _ => return Err(self.0.fault("this event does not belong here")),
            }
        }
        Ok(invocations)
    }
}
