//! Gathers a probe's state from its journal, event by event.

use std::{
    collections::{HashMap, VecDeque},
    fmt::Display,
    sync::Arc,
    time::Duration,
};

use census_kinds::{FirstAnswers, Graded, Invocations, Replayer};
use census_model::{
    Progress, Timestamp,
    evidence::{Attempt, ProbeEvent, RobotsKey, RobotsRead},
    files::FileError,
};

use super::{
    grades::{Grade, Grades, KnownGrades},
    outage::{SuspectFailure, Witnesses},
    shared_documents::SharedDocuments,
    state::{Endpoints, ProbePlan, ProbeState, load_robots},
};
use crate::journal::{EventRef, Journal, Reader};

/// RFC 9309 lets a robots.txt be kept for a day.
const ROBOTS_LIFETIME: Duration = Duration::from_secs(24 * 3600);
/// The hosts that can show our network to work are taken from this many of the last attempts that got an answer.
const WITNESSING_ATTEMPTS: usize = 64;

pub(super) struct JournalReader<'a> {
    plan: &'a ProbePlan,
    progress: &'a dyn Progress,
    follows_plan: bool,
    attempts: u64,
    grades: Grades,
    known_grades: KnownGrades,
    invocations: Invocations,
    endpoints: Endpoints,
    general_events: Vec<EventRef>,
    all_robots: HashMap<RobotsKey, EventRef>,
    good_robots: HashMap<String, EventRef>,
    first_answers: FirstAnswers,
    shared_documents: SharedDocuments,
    last_answered: VecDeque<EventRef>,
}

impl Reader<ProbeEvent> for JournalReader<'_> {
    fn take(&mut self, journal: &Journal, event: ProbeEvent, place: EventRef) -> Result<(), FileError> {
        match event {
            ProbeEvent::Invocation(invocation) if invocation.plan_sha256 != self.plan.sha256 => {
                self.follows_plan = false
            }
            _ if !self.follows_plan => {}
            ProbeEvent::Format(_) => {}
            ProbeEvent::Control(_) => self.general_events.push(place),
            ProbeEvent::Invocation(invocation) => {
                self.general_events.push(place);
                self.invocations.add(invocation).map_err(|why| journal.fault(why))?;
            }
            ProbeEvent::Robots(read) => self.add_robots(journal, &read, place)?,
            ProbeEvent::Attempt(attempt) => {
                let graded = self.grade(journal, &attempt)?;
                let grade = Grade::of(place, attempt, &graded);
                self.grades.append(&grade, journal);
                self.add_attempt(journal, grade, graded)?;
            }
        }
        Ok(())
    }

    fn take_known(&mut self, journal: &Journal, offset: u64) -> Result<Option<EventRef>, FileError> {
        let Some((grade, graded)) = self.known_grades.take(offset, journal, self.plan.rules.kind) else {
            return Ok(None);
        };
        let place = grade.event;
        if self.follows_plan {
            self.add_attempt(journal, grade, graded)?;
        }
        Ok(Some(place))
    }
}

impl<'a> JournalReader<'a> {
    pub fn new(plan: &'a ProbePlan, grades: Grades, progress: &'a dyn Progress) -> Self {
        Self {
            plan,
            progress,
            follows_plan: true,
            attempts: 0,
            known_grades: grades.read(),
            grades,
            invocations: Invocations::new(plan.rules),
            endpoints: Endpoints { standings: vec![None; plan.rows.len()], events: Vec::new() },
            general_events: Vec::new(),
            all_robots: HashMap::new(),
            good_robots: HashMap::new(),
            first_answers: FirstAnswers::default(),
            shared_documents: SharedDocuments::default(),
            last_answered: VecDeque::new(),
        }
    }

    /// `None` if the journal follows another plan.
    pub fn finish(self, journal: Journal) -> Result<Option<ProbeState>, FileError> {
        if !self.follows_plan {
            return Ok(None);
        }
        let mut witnesses = Witnesses::default();
        for place in self.last_answered {
            let attempt = load_attempt(&journal, place)?;
            let (_, policy) = self.invocations.get(&attempt.invocation).map_err(|why| journal.fault(why))?;
            witnesses.observe(&attempt.observations, policy);
        }
        Ok(Some(ProbeState {
            rules: self.plan.rules,
            journal: Arc::new(journal),
            grades: Arc::new(self.grades),
            plan: self.plan.rows.clone(),
            invocations: Arc::new(self.invocations),
            endpoints: self.endpoints,
            general_events: self.general_events,
            earlier_robots: self.good_robots,
            earlier_answers: self.first_answers,
            shared_documents: Arc::new(self.shared_documents),
            witnesses,
        }))
    }

    fn add_robots(&mut self, journal: &Journal, read: &RobotsRead, place: EventRef) -> Result<(), FileError> {
        let robots = Replayer::new(&self.invocations).ruling(read).map_err(|why| journal.fault(why))?;
        let is_fresh = Timestamp::now().since(read.key.read_at) < ROBOTS_LIFETIME;
        if is_fresh && robots.is_settled() && SuspectFailure::among(&read.observations).is_none() {
            self.good_robots.insert(read.key.origin.clone(), place);
        }
        self.all_robots.insert(read.key.clone(), place);
        Ok(())
    }

    fn grade(&self, journal: &Journal, attempt: &Attempt) -> Result<Graded, FileError> {
        let index = (attempt.rank as usize).checked_sub(1);
        let planned = index.and_then(|index| self.plan.rows.get(index));
        let planned = planned.ok_or_else(|| unfinishable(journal, attempt, &"it is not in the plan"))?;
        let mut replayer = Replayer::new(&self.invocations);
        for cited in attempt.cited_robots().filter_map(|key| self.all_robots.get(key)) {
            replayer.learn(load_robots(journal, *cited)?);
        }
        replayer.grade(planned, attempt).map_err(|why| unfinishable(journal, attempt, &why))
    }

    fn add_attempt(&mut self, journal: &Journal, grade: Grade, graded: Graded) -> Result<(), FileError> {
        let attempt = &grade.attempt;
        let (invocation, _) =
            self.invocations.get(&attempt.invocation).map_err(|why| unfinishable(journal, attempt, &why))?;
        let cited = grade.cited_robots.iter().filter_map(|key| self.all_robots.get(key).copied());
        self.endpoints.record(attempt, graded, invocation, cited.chain([grade.event]).collect());
        if grade.has_shared_document {
            self.shared_documents.observe(&load_attempt(journal, grade.event)?);
        }
        if !grade.first_answers.is_empty() {
            self.last_answered.push_back(grade.event);
        }
        if self.last_answered.len() > WITNESSING_ATTEMPTS {
            self.last_answered.pop_front();
        }
        self.first_answers.add(grade.first_answers);
        self.attempts += 1;
        self.progress.advance("attempts read from the journal", self.attempts, None);
        Ok(())
    }
}

fn load_attempt(journal: &Journal, place: EventRef) -> Result<Attempt, FileError> {
    match journal.load(place)? {
        ProbeEvent::Attempt(attempt) => Ok(attempt),
        _ => Err(journal.fault("it has changed while it was in use")),
    }
}

fn unfinishable(journal: &Journal, attempt: &Attempt, why: &dyn Display) -> FileError {
    journal.fault(format!("{}: {why}; finish this probe with the mcp-census that began it", attempt.endpoint))
}
