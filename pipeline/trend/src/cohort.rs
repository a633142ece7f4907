//! The shares of one cohort of one release: its states, its failures by platform, and what its tools declare.

use std::{cmp::Reverse, collections::BTreeMap};

use census_model::{plan::Cohort, row::State};
use census_release::verified::{ToolCounts, ToolLists};
use serde::Serialize;

use crate::{
    share::{Population, Share, Shares},
    snapshot::{EndpointRow, Liveness, Snapshot},
};

#[derive(Debug, Serialize)]
pub struct CohortFigures {
    pub cohort: Cohort,
    pub planned: u64,
    pub attempted: u64,
    /// Of the attempted.
    pub states: BTreeMap<State, Shares>,
    /// The largest first.
    pub platforms: Vec<Platform>,
    /// Tools that declare an output schema. Null without the evidence.
    pub output_schemas: Option<Declaring>,
    /// Tools that declare annotations. Null without the evidence.
    pub annotations: Option<Declaring>,
}

/// The attempted endpoints on one hosting platform.
#[derive(Debug, Serialize)]
pub struct Platform {
    /// Null for all hosts whose names show none.
    pub domain: Option<String>,
    pub failed: Shares,
    pub inconclusive: Shares,
}

/// Of the tools in lists that were read whole.
#[derive(Debug, Serialize)]
pub struct Declaring {
    pub per_tool: Share,
    /// An endpoint counts by the share of its tools that do. One with no tools is left out.
    #[serde(flatten)]
    pub shares: Shares,
}

impl CohortFigures {
    pub(crate) fn of(snapshot: &Snapshot, lists: Option<&ToolLists>, cohort: Cohort) -> Self {
        let planned: Vec<_> = snapshot.rows.values().filter(|row| row.is_in(cohort)).collect();
        let attempted: Vec<_> = planned.iter().copied().filter(|row| row.was_attempted()).collect();
        let tool_counts = lists.map(|lists| tool_counts(snapshot, lists, cohort));
        Self {
            cohort,
            planned: planned.len() as u64,
            attempted: attempted.len() as u64,
            states: states(&attempted),
            platforms: platforms(&attempted),
            output_schemas: tool_counts.as_ref().map(|lists| declaring(lists, |counts| counts.with_output_schema)),
            annotations: tool_counts.as_ref().map(|lists| declaring(lists, |counts| counts.with_annotations)),
        }
    }
}

fn states(attempted: &[&EndpointRow]) -> BTreeMap<State, Shares> {
    let states = attempted.iter().filter_map(|row| Some((&row.owner, row.state?)));
    Population::of(states).shares_of_each(State::ALL)
}

fn platforms(attempted: &[&EndpointRow]) -> Vec<Platform> {
    let mut by_domain: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for row in attempted {
        by_domain.entry(&row.platform).or_default().push((&row.owner, row.liveness));
    }
    let mut platforms = Vec::new();
    for (domain, rows) in by_domain {
        let hosted = Population::of(rows);
        platforms.push(Platform {
            domain: domain.clone(),
            failed: hosted.shares(|liveness| *liveness == Liveness::Failed),
            inconclusive: hosted.shares(|liveness| *liveness == Liveness::Inconclusive),
        });
    }
    platforms.sort_by_key(|platform| Reverse(platform.failed.per_url.of));
    platforms
}

/// The cohort's whole lists that have any tools.
fn tool_counts(snapshot: &Snapshot, lists: &ToolLists, cohort: Cohort) -> Population<ToolCounts> {
    let mut members = Vec::new();
    for (endpoint, row) in &snapshot.rows {
        if row.is_in(cohort)
            && row.contract.is_some()
            && let Some(counts) = lists.counts(endpoint)
            && counts.tools > 0
        {
            members.push((&row.owner, counts));
        }
    }
    Population::of(members)
}

fn declaring(lists: &Population<ToolCounts>, declared: fn(&ToolCounts) -> u32) -> Declaring {
    Declaring {
        per_tool: lists.pooled(declared, |counts| counts.tools),
        shares: lists.means(|counts| f64::from(declared(counts)) / f64::from(counts.tools)),
    }
}
