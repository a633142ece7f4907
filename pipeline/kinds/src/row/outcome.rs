//! What became of a line of the plan: a row of results, or a row that says why it was not attempted.

use census_model::{
    Term, Vocabulary as _,
    columns::Cell,
    plan::{Cohort, Planned},
    row::{NotAttempted, Skip},
};
use schemars::JsonSchema;
use serde::Serialize;

use super::AnyRow;
use crate::{Kind, cards, spaces};

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Outcome {
    Measured(AnyRow),
    NotAttempted(NotAttempted),
}

impl Outcome {
    pub(crate) fn skipped(planned: &Planned, reason: Skip) -> Self {
        Self::NotAttempted(NotAttempted {
            rank: planned.rank,
            endpoint: planned.endpoint.clone(),
            host: planned.host.clone(),
            reason,
            cohort: planned.cohort,
        })
    }

    /// `None` if it was not attempted.
    pub fn row(&self) -> Option<&AnyRow> {
        match self {
            Self::Measured(row) => Some(row),
            Self::NotAttempted(_) => None,
        }
    }

    /// `None` if it was not attempted, or is of another kind.
    pub fn fields<K: Kind>(&self) -> Option<&K::Fields> {
        self.row()?.fields::<K>()
    }

    pub fn rank(&self) -> u32 {
        match self {
            Self::Measured(row) => row.head().rank,
            Self::NotAttempted(row) => row.rank,
        }
    }

    pub fn endpoint(&self) -> &str {
        match self {
            Self::Measured(row) => &row.head().endpoint,
            Self::NotAttempted(row) => &row.endpoint,
        }
    }

    pub fn host(&self) -> &str {
        match self {
            Self::Measured(row) => &row.head().host,
            Self::NotAttempted(row) => &row.host,
        }
    }

    pub fn cohort(&self) -> Option<Cohort> {
        match self {
            Self::Measured(row) => row.status().cohort,
            Self::NotAttempted(row) => row.cohort,
        }
    }

    /// `None` if it was not attempted.
    pub fn state(&self) -> Option<Term> {
        Some(self.row()?.status().state)
    }

    /// The row's `reason`, whether it was attempted or not.
    pub fn reason(&self) -> Option<Term> {
        match self {
            Self::Measured(row) => row.status().reason,
            Self::NotAttempted(row) => Some(row.reason.term()),
        }
    }

    pub fn skip(&self) -> Option<Skip> {
        match self {
            Self::Measured(_) => None,
            Self::NotAttempted(row) => Some(row.reason),
        }
    }

    /// `opted_out` or `robots_disallow`, if its operator has asked to be left alone.
    pub fn refusal(&self) -> Option<Skip> {
        // Two kinds give such a server a row.
        let is_disallowed =
            |state: Term| state.is(cards::State::RobotsDisallowed) || state.is(spaces::State::RobotsDisallowed);
        match self.skip() {
            Some(skip @ (Skip::OptedOut | Skip::RobotsDisallow)) => Some(skip),
            _ if self.state().is_some_and(is_disallowed) => Some(Skip::RobotsDisallow),
            _ => None,
        }
    }

    /// Whether it says anything else than an earlier grading did. A column that only a later method has is no change.
    pub fn differs_from(&self, earlier: &Self) -> bool {
        let (Some(row), Some(earlier_row)) = (self.row(), earlier.row()) else { return self != earlier };
        let mut pairs = row.cells().into_iter().zip(earlier_row.cells());
        pairs.any(|(cell, earlier_cell)| earlier_cell != Cell::Absent && cell != earlier_cell)
    }

    /// Whether the address guard kept it from being asked. A kind may word that as a state of its own.
    pub(crate) fn was_refused_by_guard(&self) -> bool {
        let word = self.state().or(self.reason());
        word.is_some_and(|term| term.word.eq_ignore_ascii_case(Skip::NonPublicAddress.as_str()))
    }

    /// Whether all that it repeats from the plan is as this line has it.
    pub fn follows(&self, planned: &Planned) -> bool {
        if let Self::Measured(row) = self {
            let has_its_place = row.head().ranked_by == planned.ranked_by && row.head().operator == planned.operator;
            let has_its_query = row.status().had_query.is_none_or(|had_query| had_query == planned.had_query);
            if !has_its_place || !has_its_query {
                return false;
            }
        }
        self.rank() == planned.rank
            && self.endpoint() == planned.endpoint
            && self.host() == planned.host
            && self.cohort() == planned.cohort
    }
}
