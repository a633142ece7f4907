//! How much of the drift, over all periods, comes from the same few servers.

use std::{cmp::Reverse, collections::BTreeMap};

use census_model::plan::Cohort;
use schemars::JsonSchema;
use serde::Serialize;

use crate::Period;

const HEAVIEST_LISTED: usize = 10;

/// A change is one endpoint that changed in one period.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Concentration {
    pub cohort: Cohort,
    pub changes: u64,
    /// The distinct endpoints that the changes come from.
    pub endpoints: u64,
    pub names: u64,
    pub operators: u64,
    /// Endpoints that changed in more than one period. Null if there is only one.
    pub repeaters: Option<Repeaters>,
    /// The ten with the most changes. A change counts for each name that lists its endpoint.
    pub heaviest_names: Vec<Weight>,
    pub heaviest_operators: Vec<Weight>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Repeaters {
    pub endpoints: u64,
    pub changes: u64,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Weight {
    pub name: String,
    pub changes: u64,
}

/// The number of changes of each endpoint, name or operator.
type Counts<'a> = BTreeMap<&'a str, u64>;

impl Concentration {
    /// `None` if no period has the cohort.
    pub(crate) fn of(periods: &[Period], cohort: Cohort) -> Option<Self> {
        let has_cohort = |period: &&Period| period.drift.iter().any(|drift| drift.cohort == cohort);
        let period_count = periods.iter().filter(has_cohort).count();
        if period_count == 0 {
            return None;
        }
        let mut endpoints = Counts::new();
        let mut names = Counts::new();
        let mut operators = Counts::new();
        for changed in periods.iter().flat_map(|period| &period.changed) {
            if !changed.cohorts.contains(&cohort) {
                continue;
            }
            *endpoints.entry(&changed.endpoint).or_default() += 1;
            *operators.entry(&changed.operator).or_default() += 1;
            for name in &changed.names {
                *names.entry(name).or_default() += 1;
            }
        }
        Some(Self {
            cohort,
            changes: endpoints.values().sum(),
            endpoints: endpoints.len() as u64,
            names: names.len() as u64,
            operators: operators.len() as u64,
            repeaters: if period_count > 1 { Some(repeaters(&endpoints)) } else { None },
            heaviest_names: heaviest(names),
            heaviest_operators: heaviest(operators),
        })
    }
}

fn repeaters(endpoints: &Counts<'_>) -> Repeaters {
    let repeated: Vec<u64> = endpoints.values().copied().filter(|changes| *changes > 1).collect();
    Repeaters { endpoints: repeated.len() as u64, changes: repeated.iter().sum() }
}

/// Ties go by name.
fn heaviest(counts: Counts<'_>) -> Vec<Weight> {
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|(_, changes)| Reverse(*changes));
    counts.truncate(HEAVIEST_LISTED);
    counts.into_iter().map(|(name, changes)| Weight { name: name.to_owned(), changes }).collect()
}
