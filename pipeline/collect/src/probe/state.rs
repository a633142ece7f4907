//! Where a probe stands: an index of its journal by endpoint, and which attempts are due.
//!
//! It is rebuilt from the journal, so the journal is all that a resume needs.

use std::{collections::HashMap, path::Path, sync::Arc};

use census_kinds::{FirstAnswers, Graded, Invocations, Rules, Standing};
use census_model::{
    Digest, Progress,
    evidence::{Attempt, Cause, Invocation, ProbeEvent, RobotsRead, Shard},
    files::{self, FileError},
    layout,
    plan::{PlanSummary, Planned},
    run::{Finished, Run, Stage},
};
use census_protocol::OptOuts;

use super::{
    grades::Grades,
    journal_reader::JournalReader,
    outage::Witnesses,
    restore::{Seal, restore_journal},
    shared_documents::SharedDocuments,
};
use crate::{
    Error,
    journal::{EventRef, Journal},
    rules,
};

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
    pub grades: Arc<Grades>,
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
            Grades::beside(&run.path(layout::PROBE_JOURNAL)).remove();
        }
    }

    /// `None` if the journal follows another plan.
    pub fn read(path: &Path, plan: &ProbePlan, progress: &dyn Progress) -> Result<Option<Self>, FileError> {
        let mut reader = JournalReader::new(plan, Grades::beside(path), progress);
        let journal = Journal::open_with(path, &mut reader)?;
        reader.finish(journal)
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
