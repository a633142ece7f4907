//! The engine's side of a web filter: refused attempts pass here on their way to the grader.

use census_model::evidence::Interruption;

use super::{End, Engine};
use crate::probe::{
    attempt::UngradedAttempt,
    outage::{FilterDetector, Sign},
    state::{Job, ProbeState},
};

/// `None` where there is nothing to watch for. Packages are started here, and a responder rules a filter out.
pub(super) fn detector_for(state: &ProbeState, jobs: &[Job]) -> Option<FilterDetector<UngradedAttempt>> {
    let kind = state.rules.kind;
    let mut states = state.endpoints.standings.iter().flatten().filter_map(|standing| standing.outcome.state());
    if kind.supports.packages || states.any(|state| kind.responding_states.contains(&state.word)) {
        return None;
    }
    FilterDetector::among(jobs.iter().map(|job| state.plan[job.index].operator.as_str()))
}

impl Engine<'_> {
    /// Sends an attempt to the grader, unless its refusal could be a filter's.
    pub(super) fn submit(&mut self, mut ended: UngradedAttempt) {
        let Some(filter) = self.filter.as_mut().filter(|_| ended.attempt.set_aside.is_none()) else {
            return self.grader.submit(ended);
        };
        let robots = ended.cited.iter().flat_map(|robots| &robots.read.observations);
        let sign = Sign::of(&ended.attempt.observations, robots);
        if sign == Sign::Served {
            self.end_filter_watch(None);
            return self.grader.submit(ended);
        }
        if matches!(sign, Sign::Refused(_)) {
            // The attempts that will decide may be waiting for memory.
            ended.lease = None;
        }
        let operator = &self.context.planned(&ended.attempt).operator;
        if let Some(ended) = filter.add(ended, operator, sign) {
            self.grader.submit(ended);
        }
    }

    /// Decides once no more can be learned, or if `is_ending`.
    pub(super) fn decide_on_filter(&mut self, is_ending: bool) -> Option<End> {
        let filter = self.filter.as_ref()?;
        if !is_ending && !filter.must_decide(self.remaining) {
            return None;
        }
        let finding = filter.finding();
        self.end_filter_watch(finding.as_deref());
        finding.map(End::OurFault)
    }

    fn end_filter_watch(&mut self, finding: Option<&str>) {
        let Some(filter) = self.filter.take() else { return };
        for mut held in filter.into_held() {
            let Some(cause) = finding else {
                self.grader.submit(held);
                continue;
            };
            // The filter's page is about our network and its users, and is no evidence of any server.
            held.attempt.observations.clear();
            held.cited.clear();
            self.set_aside(held, Interruption::ProberFault(cause.to_owned()));
        }
    }
}
