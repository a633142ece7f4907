//! What the journal holds, by endpoint. It is rebuilt by replay, so the journal is all that a resume needs.

use std::{collections::HashMap, path::Path, sync::Arc, time::Duration};

use census_kinds::{Fidelity, Graded, Invocations, Replayer, Standing};
use census_model::{
    Kind, Method, Progress, Timestamp,
    evidence::{Attempt, Cause, Format, Invocation, ProbeEvent, RobotsKey, RobotsRead, Shard},
    files::{self, FileError},
    layout,
    plan::{PlanSummary, Planned},
    run::{Finished, Run, Stage},
};

use super::sentinel::{self, Witnesses};
use crate::{
    Error,
    journal::{Journal, Place},
};

/// RFC 9309 lets a robots.txt be kept for a day.
const ROBOTS_LIFETIME: Duration = Duration::from_secs(24 * 3600);

/// An attempt that is due. `index` is the endpoint's place in the plan, from 0.
#[derive(Debug, Clone, Copy)]
pub(super) struct Job {
    pub index: usize,
    pub cause: Cause,
}

/// One event of an endpoint's evidence.
#[derive(Clone, Copy)]
pub(super) struct Filed {
    pub index: u32,
    pub place: Place,
}

pub(super) struct Ledger {
    pub kind: Kind,
    pub method: &'static Method,
    pub journal: Arc<Journal>,
    pub plan: Arc<[Planned]>,
    pub invocations: Arc<Invocations>,
    pub standings: Vec<Option<Standing>>,
    /// Attempts, each after the readings of robots.txt that it cites.
    pub filed: Vec<Filed>,
    /// Invocations and controls.
    pub general: Vec<Place>,
    /// For each origin, a robots.txt that an earlier invocation read and that still serves.
    pub good_robots: HashMap<String, Place>,
    pub witnesses: Witnesses,
}

/// The parts of a ledger that are gathered while its journal is being read.
struct Gathered {
    invocations: Invocations,
    standings: Vec<Option<Standing>>,
    filed: Vec<Filed>,
    general: Vec<Place>,
    robots: HashMap<RobotsKey, Place>,
    good_robots: HashMap<String, Place>,
    witnesses: Witnesses,
    is_foreign: bool,
}

impl Ledger {
    /// A journal of another plan is moved under `superseded/`.
    pub fn open(run: &Run, plan: &Finished<PlanSummary>, progress: &dyn Progress) -> Result<Self, Error> {
        if let Some(ledger) = Self::read(&run.path(layout::PROBE_JOURNAL), run, plan, progress)? {
            return Ok(ledger);
        }
        progress.notice("the plan has changed, so the earlier probe moves to superseded/ and a new one begins");
        run.supersede(Stage::Probe, &[layout::PROBE_JOURNAL])?;
        Self::open(run, plan, progress)
    }

    /// `None` if the journal follows another plan.
    pub fn read(
        path: &Path,
        run: &Run,
        finished: &Finished<PlanSummary>,
        progress: &dyn Progress,
    ) -> Result<Option<Self>, Error> {
        let plan: Arc<[Planned]> = files::all_rows(&run.path(layout::PLAN))?.into();
        let method = Method::V1;
        let mut found = Gathered {
            invocations: Invocations::new(method),
            standings: vec![None; plan.len()],
            filed: Vec::new(),
            general: Vec::new(),
            robots: HashMap::new(),
            good_robots: HashMap::new(),
            witnesses: Witnesses::default(),
            is_foreign: false,
        };
        let mut attempts = 0;
        let journal = Journal::open(path, |journal, event, place| {
            found.is_foreign |=
                matches!(&event, ProbeEvent::Invocation(invocation) if invocation.plan_sha256 != finished.sha256);
            if matches!(event, ProbeEvent::Attempt(_)) {
                attempts += 1;
                progress.advance("attempts read from the journal", attempts, None);
            }
            if found.is_foreign { Ok(()) } else { found.take(journal, &plan, event, place) }
        })?;
        let Gathered { invocations, standings, filed, general, good_robots, witnesses, is_foreign, .. } = found;
        let journal = Arc::new(journal);
        let invocations = Arc::new(invocations);
        Ok((!is_foreign).then_some(Self {
            kind: finished.summary.kind,
            method,
            journal,
            plan,
            invocations,
            standings,
            filed,
            general,
            good_robots,
            witnesses,
        }))
    }

    /// The attempts that `invocation` is to make. It is journaled only if there are any.
    pub fn begin(&mut self, invocation: &Invocation) -> Result<Vec<Job>, FileError> {
        let mut invocations = Invocations::clone(&self.invocations);
        invocations.add(invocation.clone());
        let before = std::mem::replace(&mut self.invocations, Arc::new(invocations));
        let jobs: Vec<_> = self.indices(invocation.shard).filter_map(|index| self.due(index, &invocation.id)).collect();
        if jobs.is_empty() && !before.all().is_empty() {
            self.invocations = before;
            return Ok(jobs);
        }
        if self.journal.is_empty() {
            self.journal.append(&ProbeEvent::Format(Format::of(self.kind)))?;
        }
        self.general.push(self.journal.append(&ProbeEvent::Invocation(invocation.clone()))?);
        Ok(jobs)
    }

    /// The places in the plan that a shard covers.
    pub fn indices(&self, shard: Option<Shard>) -> impl Iterator<Item = usize> {
        (0..self.plan.len()).filter(move |index| shard.is_none_or(|shard| shard.holds(&self.plan[*index].operator)))
    }

    pub fn due(&self, index: usize, invocation: &str) -> Option<Job> {
        let cause = match &self.standings[index] {
            None => Cause::Planned,
            Some(standing) => standing.next_cause(&self.plan[index], invocation, &self.invocations).ok()??,
        };
        Some(Job { index, cause })
    }

    pub fn second_try_at(&self, index: usize) -> Option<Timestamp> {
        self.standings[index].as_ref()?.second_try_at
    }

    /// Enters an attempt that is in the journal. `places` ends with its own.
    pub fn enter(&mut self, attempt: &Attempt, graded: Graded, invocation: &Invocation, places: Vec<Place>) {
        enter(&mut self.standings, &mut self.filed, attempt, graded, invocation, places);
    }
}

fn enter(
    standings: &mut [Option<Standing>],
    filed: &mut Vec<Filed>,
    attempt: &Attempt,
    graded: Graded,
    invocation: &Invocation,
    places: Vec<Place>,
) {
    let index = attempt.rank - 1;
    let standing = &mut standings[index as usize];
    *standing = Some(Standing::after(standing.as_ref(), attempt, graded, invocation));
    filed.extend(places.into_iter().map(|place| Filed { index, place }));
}

pub(super) fn load_robots(journal: &Journal, place: Place) -> Result<Arc<RobotsRead>, FileError> {
    match journal.load(place)? {
        ProbeEvent::Robots(read) => Ok(read),
        _ => Err(journal.fault("it has changed while it was in use")),
    }
}

impl Gathered {
    fn take(&mut self, journal: &Journal, plan: &[Planned], event: ProbeEvent, place: Place) -> Result<(), FileError> {
        match event {
            ProbeEvent::Format(_) => {}
            ProbeEvent::Control(_) => self.general.push(place),
            ProbeEvent::Invocation(invocation) => {
                self.general.push(place);
                self.invocations.add(invocation);
            }
            ProbeEvent::Robots(read) => {
                let ruling = Replayer::new(&self.invocations, Fidelity::AsFarAsItGoes)
                    .ruling(&read)
                    .map_err(|why| journal.fault(why))?;
                let is_fresh = Timestamp::now().since(read.key.read_at) < ROBOTS_LIFETIME;
                if is_fresh && ruling.is_settled() && sentinel::last_failure(&read.observations).is_none() {
                    self.good_robots.insert(read.key.origin.clone(), place);
                }
                self.robots.insert(read.key.clone(), place);
            }
            ProbeEvent::Attempt(attempt) => self.take_attempt(journal, plan, &attempt, place)?,
        }
        Ok(())
    }

    fn take_attempt(
        &mut self,
        journal: &Journal,
        plan: &[Planned],
        attempt: &Attempt,
        place: Place,
    ) -> Result<(), FileError> {
        let fault = |why: &dyn std::fmt::Display| {
            journal.fault(format!("{}: {why}; finish this probe with the mcp-census that began it", attempt.endpoint))
        };
        let planned =
            plan.get((attempt.rank as usize).wrapping_sub(1)).ok_or_else(|| fault(&"it is not in the plan"))?;
        let mut replayer = Replayer::new(&self.invocations, Fidelity::Exact);
        let mut places: Vec<_> = attempt.cited_robots().filter_map(|key| self.robots.get(key).copied()).collect();
        for cited in &places {
            replayer.learn(load_robots(journal, *cited)?);
        }
        let graded = replayer.grade(planned, attempt).map_err(|why| fault(&why))?;
        let (invocation, policy) = self.invocations.get(&attempt.invocation).map_err(|why| fault(&why))?;
        places.push(place);
        enter(&mut self.standings, &mut self.filed, attempt, graded, invocation, places);
        self.witnesses.hear(&attempt.observations, policy);
        Ok(())
    }
}
