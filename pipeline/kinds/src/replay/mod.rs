//! Drives a kind's conversation from evidence, in place of the network.
//!
//! This is the only way in which a row comes to be. The prober grades its own journal with it, and resuming, verifying
//! and regrading all do the same later.

mod error;
mod evidence;
mod history;
mod invocations;
#[cfg(test)]
pub(crate) mod tests;

use std::{
    collections::HashMap,
    sync::{Arc, OnceLock},
    time::Duration,
};

use census_model::{
    endpoint::host_of,
    evidence::{Attempt, Exchange, Interruption, Observation, RobotsKey, RobotsRead},
    figures::Window,
    plan::Planned,
    row::Skip,
};
use census_protocol::{Input, Machine, Need, Robots, RobotsFetch, Scripted, Step, retry_after};
use census_toolset::Tool;
pub use error::ReplayError;
pub use evidence::Evidence;
pub use history::{History, Standing};
pub use invocations::Invocations;

use crate::{Job, Observed, Outcome};

/// What one attempt comes to.
#[derive(Debug, Clone)]
pub struct Graded {
    pub outcome: Outcome,
    /// Set if it deserves a second try, to the wait that the server asked for.
    pub second_try: Option<Duration>,
}

/// Is told of each attempt in turn, with its tool list if that was read whole. An endpoint's last attempt decides.
pub type ListWatcher<'a> = &'a (dyn Fn(&Planned, Option<&[Tool]>) + Sync);

/// Grades attempts against the readings of robots.txt that it has been given.
pub struct Replayer<'a> {
    invocations: &'a Invocations,
    reads: HashMap<RobotsKey, (Arc<RobotsRead>, OnceLock<Robots>)>,
    watcher: Option<ListWatcher<'a>>,
}

impl<'a> Replayer<'a> {
    pub fn new(invocations: &'a Invocations) -> Self {
        Self { invocations, reads: HashMap::new(), watcher: None }
    }

    pub fn watched_by(self, watcher: Option<ListWatcher<'a>>) -> Self {
        Self { watcher, ..self }
    }

    pub fn learn(&mut self, read: Arc<RobotsRead>) {
        self.reads.entry(read.key.clone()).or_insert((read, OnceLock::new()));
    }

    fn forget_robots(&mut self) {
        self.reads.clear();
    }

    pub fn grade(&self, planned: &Planned, attempt: &Attempt) -> Result<Graded, ReplayError> {
        let (invocation, policy) = self.invocations.get(&attempt.invocation)?;
        if attempt.endpoint != planned.endpoint {
            return Err(ReplayError::OtherEndpoint);
        }
        let job = Job { planned, invocation, policy };
        let ended = self.replay(job, attempt)?;
        if let Some(watcher) = self.watcher {
            watcher(planned, ended.result.as_ref().ok().and_then(|observed| observed.tools()));
        }
        Ok(match ended.result {
            Err(skip) => Graded { outcome: Outcome::skipped(planned, skip), second_try: ended.second_try },
            Ok(observed) => {
                let window = Window { started: attempt.started, finished: attempt.finished };
                let second_try = if observed.is_settled() { None } else { ended.second_try };
                Graded { outcome: Outcome::Measured(observed.row(job, window)), second_try }
            }
        })
    }

    fn replay(&self, job: Job<'_>, attempt: &Attempt) -> Result<Scripted<Box<dyn Observed>>, ReplayError> {
        let skip = match attempt.set_aside {
            Some(Interruption::BudgetSpent) => Skip::BudgetSpent,
            Some(Interruption::ProberFault(_)) => Skip::ProberFault,
            None => {
                let mut conversation = self.invocations.rules().kind.conversation(job)?;
                return self.drive(&mut *conversation, &attempt.observations, &job.invocation.tool_version);
            }
        };
        Ok(Scripted { result: Err(skip), second_try: None, stops_host: false })
    }

    /// What a reading of robots.txt came to, under the policy of the invocation that made it.
    pub fn ruling(&self, read: &RobotsRead) -> Result<Robots, ReplayError> {
        let origin = read.key.origin.parse().map_err(|_| ReplayError::RobotsWithoutOrigin)?;
        let (invocation, policy) = self.invocations.get(&read.invocation)?;
        let mut fetch = RobotsFetch::new(&origin, policy);
        self.drive(&mut fetch, &read.observations, &invocation.tool_version)
    }

    fn robots(&self, key: &RobotsKey) -> Result<&Robots, ReplayError> {
        let (read, ruling) = self.reads.get(key).ok_or(ReplayError::MissingRobots)?;
        if let Some(robots) = ruling.get() {
            return Ok(robots);
        }
        let robots = self.ruling(read)?;
        Ok(ruling.get_or_init(|| robots))
    }

    /// Answers each need of the machine with the next observation that fits it.
    fn drive<T>(
        &self,
        machine: &mut dyn Machine<Outcome = T>,
        observations: &[Observation],
        tool_version: &str,
    ) -> Result<T, ReplayError> {
        let is_exact = self.invocations.is_exact();
        let mut left = observations;
        let mut step = machine.start();
        loop {
            let need = match step {
                Step::Done(_) if is_exact && !left.is_empty() => return Err(ReplayError::ObservationAfterVerdict),
                Step::Done(outcome) => return Ok(outcome),
                Step::Need(need) => need,
            };
            let fitting = left.iter().position(|observation| self.answers(observation, &need, tool_version));
            let index = match fitting {
                Some(index) if index == 0 || !is_exact => index,
                _ if is_exact => return Err(ReplayError::UnexpectedObservation(observations.len() - left.len() + 1)),
                _ => return Ok(machine.abandon()),
            };
            let input = match &left[index] {
                Observation::Robots(key) => Input::Robots(self.robots(key)?),
                other => Input::of(other).ok_or(ReplayError::UnknownObservation)?,
            };
            step = machine.advance(input);
            left = &left[index + 1..];
        }
    }

    fn answers(&self, observation: &Observation, need: &Need, tool_version: &str) -> bool {
        match (need, observation) {
            (Need::Lookup(url), Observation::Lookup(lookup)) => host_of(url).is_some_and(|host| host == lookup.host),
            (Need::Lookup(url), Observation::HostStopped(cause)) => {
                host_of(url).is_some_and(|host| self.stops(cause, &host))
            }
            (Need::Robots(url), Observation::Robots(key)) => url.origin().ascii_serialization() == key.origin,
            (Need::Send(request), Observation::Exchange(exchange)) => {
                request.is_recorded_as(&exchange.request, tool_version)
            }
            (Need::Listen(_), Observation::Stream(_)) => true,
            (Need::Try(order), Observation::Trial(trial)) => *order == trial.order,
            _ => false,
        }
    }

    /// Whether an exchange is of the kind that ends the turn of `host`.
    fn stops(&self, cause: &Exchange, host: &str) -> bool {
        let Ok(url) = cause.request.url.parse() else { return false };
        let Some(wait) = retry_after(cause, self.invocations.rules().method) else { return false };
        let is_refusal = cause.status == Some(429) || wait > self.invocations.rules().method.limits.longest_wait;
        is_refusal && host_of(&url).as_deref() == Some(host)
    }
}
