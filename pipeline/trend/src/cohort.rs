//! The shares of one cohort of one release: its states, its failures by platform, and what its tools declare.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashSet},
    sync::Arc,
};

use census_model::{
    figures::{ByWord, Measurements},
    plan::Cohort,
    row::State,
};
use census_release::verified::{Gap, ToolCounts};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    share::{Population, Share, Shares},
    snapshot::{EndpointRow, Liveness, Snapshot},
};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct CohortFigures {
    pub cohort: Cohort,
    pub planned: u64,
    /// Those of the planned that are in no share, because the releases differ in method.
    pub left_out: BTreeMap<Gap, u64>,
    /// Of those that are not left out.
    pub attempted: u64,
    /// Of the attempted.
    pub states: BTreeMap<State, Shares>,
    /// The largest first.
    pub platforms: Vec<Platform>,
    /// Tools that declare an output schema. Null without the evidence.
    pub output_schemas: Option<Declaring>,
    /// Tools that declare annotations. Null without the evidence.
    pub annotations: Option<Declaring>,
    pub signed: SignedFigures,
}

/// The attempted endpoints on one hosting platform.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Platform {
    /// Null for all hosts whose names show none.
    pub domain: Option<String>,
    pub failed: Shares,
    pub inconclusive: Shares,
}

/// Of the tools in lists that were read whole.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Declaring {
    pub per_tool: Share,
    /// An endpoint counts by the share of its tools that do. One with no tools is left out.
    #[serde(flatten)]
    pub shares: Shares,
}

/// What a release's record states of a cohort, under its own method and with no row left out.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct SignedFigures {
    pub attempted: u64,
    #[schemars(with = "BTreeMap<String, u64>")]
    pub states: ByWord<u64>,
}

/// The endpoints that some release of the series has not observed.
///
/// They are left out of the shares of every release. Otherwise a kind of server that only the newer method can read
/// would seem to have come into the world with that method.
#[derive(Default)]
pub(crate) struct Unobserved<'a>(HashSet<&'a str>);

impl<'a> Unobserved<'a> {
    pub fn in_any(snapshots: &'a [Arc<Snapshot>]) -> Self {
        let compared = snapshots.iter().filter(|snapshot| !snapshot.is_left_behind);
        let rows = compared.flat_map(|snapshot| &snapshot.rows);
        Self(rows.filter(|(_, row)| row.is_unobserved()).map(|(endpoint, _)| endpoint.as_str()).collect())
    }

    pub fn count(&self) -> u64 {
        self.0.len() as u64
    }
}

impl CohortFigures {
    pub(crate) fn of_each_cohort(snapshot: &Snapshot, unobserved: &Unobserved<'_>) -> Vec<Self> {
        snapshot.cohorts().into_iter().map(|cohort| Self::of(snapshot, cohort, unobserved)).collect()
    }

    fn of(snapshot: &Snapshot, cohort: Cohort, unobserved: &Unobserved<'_>) -> Self {
        let mut planned = 0;
        let mut left_out = BTreeMap::new();
        let mut attempted = Vec::new();
        for (endpoint, row) in snapshot.rows.iter().filter(|(_, row)| row.is_in(cohort)) {
            planned += 1;
            if snapshot.is_left_behind {
                *left_out.entry(Gap::EvidenceWithheld).or_default() += 1;
            } else if unobserved.0.contains(endpoint.as_str()) {
                *left_out.entry(Gap::NotObserved).or_default() += 1;
            } else if row.was_attempted() {
                attempted.push(row);
            }
        }
        let tool_counts = if snapshot.has_tool_lists { Some(tool_counts(&attempted)) } else { None };
        Self {
            cohort,
            planned,
            left_out,
            attempted: attempted.len() as u64,
            states: states(&attempted),
            platforms: platforms(&attempted),
            output_schemas: tool_counts.as_ref().map(|lists| declaring(lists, |counts| counts.with_output_schema)),
            annotations: tool_counts.as_ref().map(|lists| declaring(lists, |counts| counts.with_annotations)),
            signed: SignedFigures::of(&snapshot.record.measured, cohort),
        }
    }
}

impl SignedFigures {
    fn of(measured: &Measurements, cohort: Cohort) -> Self {
        let of_cohort = if cohort == Cohort::Control { measured.control.as_deref() } else { Some(measured) };
        match of_cohort {
            Some(measured) => Self { attempted: measured.probe.attempted, states: measured.probe.states.clone() },
            // A control that has no endpoints has no figures.
            None => Self { attempted: 0, states: ByWord::new() },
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

/// The whole lists that have any tools.
fn tool_counts(attempted: &[&EndpointRow]) -> Population<ToolCounts> {
    let mut members = Vec::new();
    for row in attempted {
        if row.contract.is_some()
            && let Some(counts) = row.tool_counts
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
