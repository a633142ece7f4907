//! Drives the conversation from evidence in place of the network.

use std::{
    collections::HashMap,
    sync::{Arc, OnceLock},
    time::Duration,
};

use census_model::{
    Method,
    endpoint::host_of,
    evidence::{Attempt, Exchange, Interruption, Invocation, Observation, RobotsKey, RobotsRead},
    plan::Planned,
    row::{Outcome, Skip},
};
use census_protocol::{
    AccessPolicy, Conclusion, Input, Machine, Need, Robots, RobotsFetch, Step, Visit, conformance::Audit, retry_after,
};
use census_toolset::Tool;

use crate::{remote::grade, sibling};

/// The evidence does not hold together.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ReplayError(pub(super) String);

impl From<&str> for ReplayError {
    fn from(why: &str) -> Self {
        Self(why.to_owned())
    }
}

/// How closely the evidence must follow the conversation of this version.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fidelity {
    /// Request for request, with nothing missing and nothing over.
    Exact,
    /// As far as it goes. For a regrade, in which the method may ask for what was never sent.
    AsFarAsItGoes,
}

/// The invocations of a probe, each with its policy.
#[derive(Clone)]
pub struct Invocations {
    pub method: &'static Method,
    by_id: HashMap<String, (Invocation, AccessPolicy)>,
}

impl Invocations {
    pub fn new(method: &'static Method) -> Self {
        Self { method, by_id: HashMap::new() }
    }

    pub fn add(&mut self, invocation: Invocation) {
        let policy = AccessPolicy::of(&invocation, self.method);
        self.by_id.insert(invocation.id.clone(), (invocation, policy));
    }

    /// Oldest first.
    pub fn all(&self) -> Vec<&Invocation> {
        let mut all: Vec<_> = self.by_id.values().map(|(invocation, _)| invocation).collect();
        all.sort_by_key(|invocation| (invocation.started, &invocation.id));
        all
    }

    pub fn get(&self, id: &str) -> Result<&(Invocation, AccessPolicy), ReplayError> {
        self.by_id.get(id).ok_or_else(|| "it names an invocation that the evidence lacks".into())
    }
}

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
    fidelity: Fidelity,
    reads: HashMap<RobotsKey, (Arc<RobotsRead>, OnceLock<Robots>)>,
    pub watcher: Option<ListWatcher<'a>>,
}

impl<'a> Replayer<'a> {
    pub fn new(invocations: &'a Invocations, fidelity: Fidelity) -> Self {
        Self { invocations, fidelity, reads: HashMap::new(), watcher: None }
    }

    pub fn learn(&mut self, read: Arc<RobotsRead>) {
        self.reads.entry(read.key.clone()).or_insert((read, OnceLock::new()));
    }

    pub fn forget_robots(&mut self) {
        self.reads.clear();
    }

    pub fn grade(&self, planned: &Planned, attempt: &Attempt) -> Result<Graded, ReplayError> {
        let (invocation, policy) = self.invocations.get(&attempt.invocation)?;
        let mut rulings = None;
        if attempt.endpoint != planned.endpoint {
            return Err("the plan has another endpoint at its rank".into());
        }
        let (conclusion, second_try) = match attempt.set_aside {
            Some(Interruption::BudgetSpent) => (Conclusion::Skipped(Skip::BudgetSpent), None),
            Some(Interruption::ProberFault(_)) => (Conclusion::Skipped(Skip::ProberFault), None),
            None if let Some(script) = sibling::script(planned, invocation, policy) => {
                let ended = self.drive(script, &attempt.observations, &attempt.invocation)?;
                match ended.result {
                    Err(skip) => (Conclusion::Skipped(skip), ended.second_try),
                    Ok(observed) => {
                        self.watcher.inspect(|watcher| watcher(planned, observed.whole_list()));
                        let second_try = ended.second_try.filter(|_| !observed.is_settled());
                        return Ok(Graded {
                            outcome: Outcome::Sibling(observed.row(planned, attempt).into()),
                            second_try,
                        });
                    }
                }
            }
            None => {
                let visit = Visit::new(planned, policy).map_err(|_| "its endpoint is not a URL")?;
                let verdict = if invocation.conformance {
                    let audited = self.drive(Audit::after(visit), &attempt.observations, &attempt.invocation)?;
                    rulings = Some(audited.rulings());
                    audited.verdict
                } else {
                    self.drive(visit, &attempt.observations, &attempt.invocation)?
                };
                (verdict.conclusion, verdict.second_try)
            }
        };
        if let Some(watcher) = self.watcher {
            watcher(planned, whole_list(&conclusion));
        }
        Ok(Graded { outcome: grade::outcome(planned, attempt, conclusion, rulings.as_deref()), second_try })
    }

    /// What a reading of robots.txt came to, under the policy of the invocation that made it.
    pub fn ruling(&self, read: &RobotsRead) -> Result<Robots, ReplayError> {
        let origin = read.key.origin.parse().map_err(|_| "its robots.txt has no origin")?;
        let fetch = RobotsFetch::new(&origin, &self.invocations.get(&read.invocation)?.1);
        self.drive(fetch, &read.observations, &read.invocation)
    }

    fn robots(&self, key: &RobotsKey) -> Result<&Robots, ReplayError> {
        let (read, ruling) = self.reads.get(key).ok_or("it relies on a robots.txt that the evidence lacks")?;
        if let Some(robots) = ruling.get() {
            return Ok(robots);
        }
        let robots = self.ruling(read)?;
        Ok(ruling.get_or_init(|| robots))
    }

    fn drive<M: Machine>(
        &self,
        mut machine: M,
        seen: &[Observation],
        invocation: &str,
    ) -> Result<M::Outcome, ReplayError> {
        let tool_version = &self.invocations.get(invocation)?.0.tool_version;
        let is_exact = self.fidelity == Fidelity::Exact;
        let mut step = machine.start();
        let mut left = seen;
        loop {
            let need = match step {
                Step::Done(_) if is_exact && !left.is_empty() => return Err("it goes on after its verdict".into()),
                Step::Done(outcome) => return Ok(outcome),
                Step::Need(need) => need,
            };
            let mut candidates = left.iter().take(if is_exact { 1 } else { left.len() });
            let Some(index) =
                candidates.position(|observation| answers(observation, &need, tool_version, self.invocations.method))
            else {
                if is_exact {
                    let number = seen.len() - left.len() + 1;
                    return Err(ReplayError(format!(
                        "observation {number} is not what the conversation asks for there"
                    )));
                }
                return Ok(machine.abandon());
            };
            step = machine.advance(match &left[index] {
                Observation::Robots(key) => Input::Robots(self.robots(key)?),
                other => Input::of(other).ok_or("an observation is of no known kind")?,
            });
            left = &left[index + 1..];
        }
    }
}

fn whole_list(conclusion: &Conclusion) -> Option<&[Tool]> {
    let Conclusion::Measured(finding) = conclusion else { return None };
    finding.whole_list()
}

fn answers(observation: &Observation, need: &Need, tool_version: &str, method: &Method) -> bool {
    match (need, observation) {
        (Need::Lookup(url), Observation::Lookup(lookup)) => host_of(url).is_some_and(|host| host == lookup.host),
        (Need::Lookup(url), Observation::HostStopped(cause)) => {
            host_of(url).is_some_and(|host| stops(cause, &host, method))
        }
        (Need::Robots(url), Observation::Robots(key)) => url.origin().ascii_serialization() == key.origin,
        (Need::Send(ask), Observation::Exchange(exchange)) => ask.request(tool_version) == exchange.request,
        (Need::Listen(_), Observation::Stream(_)) => true,
        (Need::Try(order), Observation::Trial(trial)) => *order == trial.order,
        _ => false,
    }
}

/// Whether an exchange is of the kind that ends the turn of `host`.
fn stops(cause: &Exchange, host: &str, method: &Method) -> bool {
    let is_there = cause.request.url.parse().ok().and_then(|url| host_of(&url)).is_some_and(|there| there == host);
    is_there && retry_after(cause).is_some_and(|wait| cause.status == Some(429) || wait > method.limits.longest_wait)
}
