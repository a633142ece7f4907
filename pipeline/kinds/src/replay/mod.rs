//! Drives a kind's conversation from evidence, in place of the network.
//!
//! This is the only way in which a row comes to be. The prober grades its own journal with it, and resuming, verifying
//! and regrading all do the same later.

mod error;
mod evidence;
mod history;
mod invocations;
mod quota;
#[cfg(test)]
pub(crate) mod tests;

use std::{
    collections::HashMap,
    sync::{Arc, OnceLock},
    time::Duration,
};

use census_model::{
    endpoint::host_of,
    evidence::{Attempt, Exchange, Interruption, Invocation, Observation, QuotaDecision, RobotsKey, RobotsRead},
    figures::Window,
    plan::Planned,
    row::Skip,
};
use census_protocol::{Finding, Input, Machine, Need, Robots, RobotsFetch, Scripted, Step, retry_after};
pub use error::ReplayError;
pub use evidence::Evidence;
pub use history::{History, Standing};
pub use invocations::Invocations;
pub use quota::FirstAnswers;

use crate::{Job, Observed, Outcome};

/// What one attempt comes to.
#[derive(Debug, Clone)]
pub struct Graded {
    pub outcome: Outcome,
    /// Set if it deserves a second try, to the wait that the server asked for.
    pub second_try: Option<Duration>,
    /// The answer that ended it ended its host's turn too.
    pub stops_host: bool,
    /// Set if a spent quota ended it.
    pub quota: Option<QuotaDecision>,
}

/// Grades attempts against the readings of robots.txt that it has been given.
pub struct Replayer<'a> {
    invocations: &'a Invocations,
    reads: HashMap<RobotsKey, (Arc<RobotsRead>, OnceLock<Robots>)>,
    /// Of the attempts at one host so far, if they were gathered with no regard to quotas.
    first_answers: FirstAnswers,
}

impl<'a> Replayer<'a> {
    pub fn new(invocations: &'a Invocations) -> Self {
        Self { invocations, reads: HashMap::new(), first_answers: FirstAnswers::default() }
    }

    pub fn learn(&mut self, read: Arc<RobotsRead>) {
        self.reads.entry(read.key.clone()).or_insert((read, OnceLock::new()));
    }

    fn forget_host(&mut self) {
        self.reads.clear();
        self.first_answers = FirstAnswers::default();
    }

    /// A regrade can tell a spent quota only by what its host answered for other endpoints.
    fn remember_answers(&mut self, attempt: &Attempt) {
        if !self.invocations.is_exact() {
            self.first_answers.observe(attempt);
        }
    }

    pub fn grade(&self, planned: &Planned, attempt: &Attempt) -> Result<Graded, ReplayError> {
        let (graded, _) = self.examine(planned, attempt)?;
        Ok(graded)
    }

    /// Also gives what its conversation found, if it held one.
    pub fn examine(&self, planned: &Planned, attempt: &Attempt) -> Result<(Graded, Option<Finding>), ReplayError> {
        let (invocation, policy) = self.invocations.get(&attempt.invocation)?;
        if attempt.endpoint != planned.endpoint {
            return Err(ReplayError::OtherEndpoint);
        }
        let job = Job { planned, invocation, policy };
        let ended = self.replay(job, attempt)?;
        let Scripted { mut second_try, stops_host, .. } = ended;
        let observed = match ended.result {
            Ok(observed) => observed,
            Err(skip) => {
                let outcome = Outcome::skipped(planned, skip);
                return Ok((Graded { outcome, second_try, stops_host, quota: quota::final_decision(attempt) }, None));
            }
        };
        let window = Window { started: attempt.started, finished: attempt.finished };
        let outcome = Outcome::Measured(observed.row(job, window));
        let is_settled = observed.is_settled();
        let finding = observed.into_finding();
        if is_settled {
            second_try = None;
        } else if finding.as_ref().and_then(Finding::whole_list).is_none() && quota::waited_in_session(attempt) {
            second_try = second_try.or(Some(Duration::ZERO));
        }
        Ok((Graded { outcome, second_try, stops_host, quota: None }, finding))
    }

    fn replay(&self, job: Job<'_>, attempt: &Attempt) -> Result<Scripted<Box<dyn Observed>>, ReplayError> {
        let skip = match attempt.set_aside {
            Some(Interruption::BudgetSpent) => Skip::BudgetSpent,
            Some(Interruption::ProberFault(_)) => Skip::ProberFault,
            None => {
                let mut conversation = self.invocations.rules().kind.conversation(job)?;
                match self.drive(&mut *conversation, &attempt.observations, job.invocation)? {
                    Some(ended) if ended.stops_host && self.missed_a_quota(job, attempt) => Skip::HostRateLimited,
                    Some(ended) => return Ok(ended),
                    None => Skip::HostRateLimited,
                }
            }
        };
        Ok(Scripted { result: Err(skip), second_try: None, stops_host: false })
    }

    /// Whether the method that gathered an attempt stopped at a quota for which the one that grades it would wait.
    fn missed_a_quota(&self, job: Job<'_>, attempt: &Attempt) -> bool {
        let limits = &job.invocation.limits;
        let Some(rules) = self.invocations.rules().quota_rules(limits) else { return false };
        let was_waited_for = self.invocations.gathered().quota_rules(limits).is_some();
        !was_waited_for && self.first_answers.ends_on_spent_quota(attempt, rules)
    }

    /// What a reading of robots.txt came to, under the policy of the invocation that made it.
    pub fn ruling(&self, read: &RobotsRead) -> Result<Robots, ReplayError> {
        let origin = read.key.origin.parse().map_err(|_| ReplayError::RobotsWithoutOrigin)?;
        let (invocation, policy) = self.invocations.get(&read.invocation)?;
        let mut fetch = RobotsFetch::new(&origin, policy);
        let robots = self.drive(&mut fetch, &read.observations, invocation)?;
        robots.ok_or(ReplayError::UnexpectedObservation(read.observations.len()))
    }

    fn robots(&self, key: &RobotsKey) -> Result<&Robots, ReplayError> {
        let (read, ruling) = self.reads.get(key).ok_or(ReplayError::MissingRobots)?;
        if let Some(robots) = ruling.get() {
            return Ok(robots);
        }
        let robots = self.ruling(read)?;
        Ok(ruling.get_or_init(|| robots))
    }

    /// Answers each need of the machine with the next observation that fits it. `None` if a spent quota cost its outcome.
    fn drive<T>(
        &self,
        machine: &mut dyn Machine<Outcome = T>,
        observations: &[Observation],
        invocation: &Invocation,
    ) -> Result<Option<T>, ReplayError> {
        let tool_version = &invocation.tool_version;
        let is_exact = self.invocations.is_exact();
        let mut left = observations;
        let mut step = machine.start();
        loop {
            let need = match step {
                Step::Done(_) if is_exact && !left.is_empty() => return Err(ReplayError::ObservationAfterVerdict),
                Step::Done(outcome) => return Ok(Some(outcome)),
                Step::Need(need) => need,
            };
            let fitting = left.iter().position(|observation| self.answers(observation, &need, tool_version));
            let index = match fitting {
                Some(index) if index == 0 || !is_exact => index,
                _ if is_exact => return Err(ReplayError::UnexpectedObservation(observations.len() - left.len() + 1)),
                _ => return Ok(Some(machine.abandon())),
            };
            let observation = &left[index];
            left = &left[index + 1..];
            step = match observation {
                Observation::QuotaSpent(spent) => {
                    let rules = self.invocations.gathered().quota_rules(&invocation.limits);
                    quota::check(spent, left.first(), rules.ok_or(ReplayError::UnknownObservation)?)?;
                    match spent.decision {
                        QuotaDecision::Repeat => Step::Need(need),
                        _ if left.is_empty() => return Ok(machine.without_rest_of_inventory()),
                        _ => return Err(ReplayError::ObservationAfterVerdict),
                    }
                }
                Observation::Robots(key) => machine.advance(Input::Robots(self.robots(key)?)),
                other => machine.advance(Input::of(other).ok_or(ReplayError::UnknownObservation)?),
            };
        }
    }

    fn answers(&self, observation: &Observation, need: &Need, tool_version: &str) -> bool {
        match (need, observation) {
            (Need::Lookup(url), Observation::Lookup(lookup)) => host_of(url).is_some_and(|host| host == lookup.host),
            (Need::Lookup(url), Observation::HostStopped(cause)) => {
                host_of(url).is_some_and(|host| self.stops(cause, &host))
            }
            (_, Observation::QuotaSpent(spent)) => quota::fits(spent, need, tool_version),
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
