//! What follows a graded attempt: its endpoint is settled, gets a second try, or is tried again after a fault of ours.

use census_model::{
    evidence::{Cause, Interruption},
    row::Skip,
    text::{counted, one_line},
};
use census_net::Fault;
use tracing::info;

use super::{End, Engine};
use crate::{
    Error,
    probe::{
        attempt::UngradedAttempt,
        grader::{GradedAttempt, grade_and_journal},
        state::Job,
    },
};

/// An endpoint that meets a fault of ours this often is left for the next invocation.
const MAX_FAULTS: u8 = 3;

impl Engine<'_> {
    pub(super) fn record(&mut self, graded: GradedAttempt) {
        self.state.endpoints.record(&graded.attempt, graded.graded, &self.context.invocation, graded.events);
    }

    pub(super) fn after_grading(&mut self, mut graded: GradedAttempt) -> Option<End> {
        let index = graded.attempt.rank as usize - 1;
        let fault = graded.fault.take();
        self.record(graded);
        let Some(fault) = fault else {
            self.schedule_next_attempt(index, false);
            return None;
        };
        let planned = &self.state.plan[index];
        info!(host = planned.host, rank = planned.rank, "set aside: {}", one_line(&fault.to_string(), 300));
        let is_exhausted = matches!(fault, Fault::Exhausted(_));
        if is_exhausted && self.scheduler.slots > 1 {
            // Doing less at once may cure it, so it does not count against the endpoint.
            self.scheduler.slots = (self.scheduler.slots * 15 / 16).max(1);
            info!(concurrency = self.scheduler.slots, "taking fewer hosts at once");
        } else {
            let count = self.faults.entry(index).or_default();
            *count += 1;
            if *count >= MAX_FAULTS {
                if is_exhausted {
                    return Some(End::OurFault(format!("{fault} (see `ulimit -n`)")));
                }
                self.progress.notice(&format!("{} is left as prober_fault, because {fault}", planned.endpoint));
                self.remaining -= 1;
                return None;
            }
        }
        self.schedule_next_attempt(index, true);
        None
    }

    fn schedule_next_attempt(&mut self, index: usize, is_after_fault: bool) {
        let Some(job) = self.state.due(index, &self.context.invocation.id) else {
            self.remaining -= 1;
            return;
        };
        if let Some(at) = self.state.standing(index).and_then(|standing| standing.second_try_at) {
            let planned = &self.state.plan[index];
            info!(host = planned.host, rank = planned.rank, wait = ?at.since(self.clock.now()), "a second try is due");
        }
        let not_before = if is_after_fault { Some(self.clock.now().plus(self.retry_pause())) } else { None };
        self.schedule(job, not_before);
    }

    /// Every planned endpoint needs a row, so each that was not reached gets an attempt that says why.
    pub(super) fn record_unreached(&mut self, jobs: &[Job], interruption: &Interruption) -> Result<(), Error> {
        let skip = match interruption {
            Interruption::BudgetSpent => Skip::BudgetSpent,
            Interruption::ProberFault(_) => Skip::ProberFault,
        };
        let mut unreached = 0;
        for index in jobs.iter().map(|job| job.index) {
            let Some(job) = self.state.due(index, &self.context.invocation.id) else { continue };
            // A row that was to be done again stays as it is.
            if job.cause == Cause::Redo {
                continue;
            }
            unreached += 1;
            let says_so_already =
                self.state.standing(index).is_some_and(|standing| standing.outcome.skip() == Some(skip));
            if says_so_already {
                continue;
            }
            let mut attempt = self.context.empty_attempt(job);
            attempt.set_aside = Some(interruption.clone());
            let ungraded = UngradedAttempt { attempt, cited: Vec::new(), fault: None, lease: None };
            self.record(grade_and_journal(&self.context, ungraded)?);
        }
        self.progress.notice(&format!("stopping with {} still to do", counted(unreached, "endpoint")));
        Ok(())
    }
}
