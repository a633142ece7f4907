//! Where a probe stands: an index of its journal by endpoint, and which attempts are due.
//!
//! It is rebuilt by replaying the journal, so the journal is all that a resume needs.

use std::{collections::HashMap, fmt::Display, path::Path, sync::Arc, time::Duration};

use census_kinds::{FirstAnswers, Graded, Invocations, Replayer, Rules, Standing};
use census_model::{
    Digest, Progress, Timestamp,
    evidence::{Attempt, Cause, Invocation, ProbeEvent, RobotsKey, RobotsRead, Shard},
    files::{self, FileError},
    layout,
    plan::{PlanSummary, Planned},
    run::{Finished, Run, Stage},
};

use census_protocol::OptOuts;

use super::{
    outage::{SuspectFailure, Witnesses},
    restore::{Seal, restore_journal},
    shared_documents::SharedDocuments,
};
use crate::{
    Error,
    journal::{EventRef, Journal},
    rules,
};

/// RFC 9309 lets a robots.txt be kept for a day.
const ROBOTS_LIFETIME: Duration = Duration::from_secs(24 * 3600);

/// An attempt that is due.
#[derive(Debug, Clone, Copy)]
pub(super) struct Job {
    /// The endpoint's place in the plan, from 0.
    pub index: usize,
    pub cause: Cause,
}

/// What a probe is of.
pub(super) struct ProbePlan {
    pub rules: Rules,
    pub sha256: Digest,
    /// In rank order.
    pub rows: Arc<[Planned]>,
}

impl ProbePlan {
    pub fn read(run: &Run, plan: &Finished<PlanSummary>) -> Result<Self, Error> {
        let rows = files::all_rows(&run.path(layout::PLAN))?.into();
        Ok(Self { rules: rules::of_run(run)?, sha256: plan.sha256, rows })
    }
}

/// One event of an endpoint's evidence.
#[derive(Clone, Copy)]
pub(super) struct EndpointEvent {
    pub index: u32,
    pub event: EventRef,
}

/// The attempts so far.
pub(super) struct Endpoints {
    /// In the order of the plan. `None` until an endpoint's first attempt.
    pub standings: Vec<Option<Standing>>,
    /// Attempts, each after the readings of robots.txt that it cites.
    pub events: Vec<EndpointEvent>,
}

impl Endpoints {
    /// Takes an attempt that is in the journal. `events` ends with its own.
    pub fn record(&mut self, attempt: &Attempt, graded: Graded, invocation: &Invocation, events: Vec<EventRef>) {
        let index = attempt.rank - 1;
        let standing = &mut self.standings[index as usize];
        *standing = Some(Standing::after(standing.as_ref(), attempt, graded, invocation));
        self.events.extend(events.into_iter().map(|event| EndpointEvent { index, event }));
    }
}

pub(super) struct ProbeState {
    pub rules: Rules,
    pub journal: Arc<Journal>,
    pub plan: Arc<[Planned]>,
    pub invocations: Arc<Invocations>,
    pub endpoints: Endpoints,
    /// Invocations, and checks of our own network.
    pub general_events: Vec<EventRef>,
    /// For each origin, a robots.txt that an earlier invocation read and that still serves.
    pub earlier_robots: HashMap<String, EventRef>,
    /// What hosts answered in earlier invocations.
    pub earlier_answers: FirstAnswers,
    pub shared_documents: Arc<SharedDocuments>,
    pub witnesses: Witnesses,
}

impl ProbeState {
    /// The state holds at least all that the folder has sealed under this plan.
    pub fn open(run: &Run, plan: &Finished<PlanSummary>, progress: &dyn Progress) -> Result<Self, Error> {
        let plan = ProbePlan::read(run, plan)?;
        let journal = run.path(layout::PROBE_JOURNAL);
        let seal = Seal::of(run, plan.sha256);
        if let Seal::Whole { evidence, .. } = &seal
            && evidence.compare(&journal)?.only_sealed > 0
        {
            restore_journal(run, evidence, &plan, progress)?;
        }
        let state = Self::read_or_begin(run, &plan, progress)?;
        if let Seal::Damaged(damaged) = seal {
            damaged.check_mended_by(&state)?;
        }
        Ok(state)
    }

    /// A journal of another plan is moved under `superseded/`.
    fn read_or_begin(run: &Run, plan: &ProbePlan, progress: &dyn Progress) -> Result<Self, Error> {
        loop {
            if let Some(state) = Self::read(&run.path(layout::PROBE_JOURNAL), plan, progress)? {
                return Ok(state);
            }
            progress.notice("the plan has changed, so the earlier probe moves to superseded/ and a new one begins");
            run.supersede(Stage::Probe, &[layout::PROBE_JOURNAL])?;
        }
    }

    /// `None` if the journal follows another plan.
    pub fn read(path: &Path, plan: &ProbePlan, progress: &dyn Progress) -> Result<Option<Self>, FileError> {
        let mut reader = JournalReader::new(plan);
        let mut follows_plan = true;
        let mut attempts = 0;
        let journal = Journal::open(path, |journal, event, event_ref| {
            match &event {
                ProbeEvent::Invocation(invocation) if invocation.plan_sha256 != plan.sha256 => follows_plan = false,
                ProbeEvent::Attempt(_) => {
                    attempts += 1;
                    progress.advance("attempts read from the journal", attempts, None);
                }
                _ => {}
            }
            if follows_plan { reader.add(journal, event, event_ref) } else { Ok(()) }
        })?;
        if !follows_plan {
            return Ok(None);
        }
        Ok(Some(Self {
            rules: plan.rules,
            journal: Arc::new(journal),
            plan: plan.rows.clone(),
            invocations: Arc::new(reader.invocations),
            endpoints: reader.endpoints,
            general_events: reader.general_events,
            earlier_robots: reader.good_robots,
            earlier_answers: reader.first_answers,
            shared_documents: Arc::new(reader.shared_documents),
            witnesses: reader.witnesses,
        }))
    }

    /// The attempts that `invocation` is to make. Unless it is the first, it is journaled only if there are any,
    /// or if its opt-outs are new: the release must carry those on, even if they match nothing.
    pub fn begin(&mut self, invocation: &Invocation) -> Result<Vec<Job>, FileError> {
        let earlier = self.invocations.clone();
        Arc::make_mut(&mut self.invocations).add(invocation.clone()).map_err(|why| self.journal.fault(why))?;
        let mut jobs: Vec<_> =
            self.indices(invocation.shard).filter_map(|index| self.due(index, &invocation.id)).collect();
        // An endpoint that always says 429 would otherwise close its host to the same others in every invocation.
        jobs.sort_by_key(|job| self.standing(job.index).map_or(0, |standing| standing.quota_refusals));
        let keeps_opt_outs = earlier.all().last().is_some_and(|last| OptOuts::of(last) == OptOuts::of(invocation));
        if jobs.is_empty() && keeps_opt_outs {
            self.invocations = earlier;
            return Ok(jobs);
        }
        if self.journal.is_empty() {
            self.journal.append(&ProbeEvent::Format(self.rules.evidence_format()))?;
        }
        self.append_general(&ProbeEvent::Invocation(invocation.clone()))?;
        Ok(jobs)
    }

    /// Journals an event that belongs to no endpoint.
    pub fn append_general(&mut self, event: &ProbeEvent) -> Result<(), FileError> {
        self.general_events.push(self.journal.append(event)?);
        Ok(())
    }

    /// The places in the plan that a shard covers.
    pub fn indices(&self, shard: Option<Shard>) -> impl Iterator<Item = usize> {
        (0..self.plan.len()).filter(move |index| shard.is_none_or(|shard| shard.holds(&self.plan[*index].operator)))
    }

    pub fn standing(&self, index: usize) -> Option<&Standing> {
        self.endpoints.standings[index].as_ref()
    }

    /// The attempt that `invocation` may make at an endpoint, if any.
    pub fn due(&self, index: usize, invocation: &str) -> Option<Job> {
        let cause = match self.standing(index) {
            None => Cause::Planned,
            Some(standing) => standing.next_cause(&self.plan[index], invocation, &self.invocations).ok()??,
        };
        Some(Job { index, cause })
    }
}

pub(super) fn load_robots(journal: &Journal, event: EventRef) -> Result<Arc<RobotsRead>, FileError> {
    match journal.load(event)? {
        ProbeEvent::Robots(read) => Ok(read),
        _ => Err(journal.fault("it has changed while it was in use")),
    }
}

/// Gathers a state, event by event.
struct JournalReader<'a> {
    plan: &'a [Planned],
    invocations: Invocations,
    endpoints: Endpoints,
    general_events: Vec<EventRef>,
    all_robots: HashMap<RobotsKey, EventRef>,
    good_robots: HashMap<String, EventRef>,
    first_answers: FirstAnswers,
    shared_documents: SharedDocuments,
    witnesses: Witnesses,
}

impl<'a> JournalReader<'a> {
    fn new(plan: &'a ProbePlan) -> Self {
        Self {
            plan: &plan.rows,
            invocations: Invocations::new(plan.rules),
            endpoints: Endpoints { standings: vec![None; plan.rows.len()], events: Vec::new() },
            general_events: Vec::new(),
            all_robots: HashMap::new(),
            good_robots: HashMap::new(),
            first_answers: FirstAnswers::default(),
            shared_documents: SharedDocuments::default(),
            witnesses: Witnesses::default(),
        }
    }

    fn add(&mut self, journal: &Journal, event: ProbeEvent, event_ref: EventRef) -> Result<(), FileError> {
        match event {
            ProbeEvent::Format(_) => {}
            ProbeEvent::Control(_) => self.general_events.push(event_ref),
            ProbeEvent::Invocation(invocation) => {
                self.general_events.push(event_ref);
                self.invocations.add(invocation).map_err(|why| journal.fault(why))?;
            }
            ProbeEvent::Robots(read) => self.add_robots(journal, &read, event_ref)?,
            ProbeEvent::Attempt(attempt) => self.add_attempt(journal, &attempt, event_ref)?,
        }
        Ok(())
    }

    fn add_robots(&mut self, journal: &Journal, read: &RobotsRead, event: EventRef) -> Result<(), FileError> {
        let replayer = Replayer::new(&self.invocations);
        let robots = replayer.ruling(read).map_err(|why| journal.fault(why))?;
        let is_fresh = Timestamp::now().since(read.key.read_at) < ROBOTS_LIFETIME;
        if is_fresh && robots.is_settled() && SuspectFailure::among(&read.observations).is_none() {
            self.good_robots.insert(read.key.origin.clone(), event);
        }
        self.all_robots.insert(read.key.clone(), event);
        Ok(())
    }

    fn add_attempt(&mut self, journal: &Journal, attempt: &Attempt, event: EventRef) -> Result<(), FileError> {
        let fault = |why: &dyn Display| {
            journal.fault(format!("{}: {why}; finish this probe with the mcp-census that began it", attempt.endpoint))
        };
        let index = (attempt.rank as usize).checked_sub(1);
        let planned = index.and_then(|index| self.plan.get(index)).ok_or_else(|| fault(&"it is not in the plan"))?;
        let mut events: Vec<_> = attempt.cited_robots().filter_map(|key| self.all_robots.get(key).copied()).collect();
        let mut replayer = Replayer::new(&self.invocations);
        for cited in &events {
            replayer.learn(load_robots(journal, *cited)?);
        }
        let graded = replayer.grade(planned, attempt).map_err(|why| fault(&why))?;
        let (invocation, policy) = self.invocations.get(&attempt.invocation).map_err(|why| fault(&why))?;
        events.push(event);
        self.endpoints.record(attempt, graded, invocation, events);
        self.first_answers.observe(attempt);
        self.shared_documents.observe(attempt);
        self.witnesses.observe(&attempt.observations, policy);
        Ok(())
    }
}
