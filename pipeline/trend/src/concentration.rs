//! How much of the change comes from the same few servers.

use std::{cmp::Reverse, collections::BTreeMap};

use census_model::plan::Cohort;
use serde::Serialize;

use crate::Period;

const HEAVIEST: usize = 10;

/// A change is one endpoint that changed in one period.
#[derive(Debug, Serialize)]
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

#[derive(Debug, Serialize)]
pub struct Repeaters {
    pub endpoints: u64,
    pub changes: u64,
}

#[derive(Debug, Serialize)]
pub struct Weight {
    pub name: String,
    pub changes: u64,
}

impl Concentration {
    /// `None` if no period has the cohort.
    pub(crate) fn of(periods: &[Period], cohort: Cohort) -> Option<Self> {
        let spanned = periods.iter().flat_map(|period| &period.drift).filter(|drift| drift.cohort == cohort).count();
        let changes = || periods.iter().flat_map(|period| &period.changed).filter(|it| it.cohorts.contains(&cohort));
        let endpoints = tally(changes().map(|it| &it.endpoint));
        let names = tally(changes().flat_map(|it| &it.names));
        let operators = tally(changes().map(|it| &it.operator));
        let repeated = || endpoints.values().filter(|changes| **changes > 1);
        (spanned > 0).then(|| Self {
            cohort,
            changes: changes().count() as u64,
            endpoints: endpoints.len() as u64,
            names: names.len() as u64,
            operators: operators.len() as u64,
            repeaters: (spanned > 1)
                .then(|| Repeaters { endpoints: repeated().count() as u64, changes: repeated().sum() }),
            heaviest_names: heaviest(names),
            heaviest_operators: heaviest(operators),
        })
    }
}

fn tally<'a>(keys: impl Iterator<Item = &'a String>) -> BTreeMap<&'a String, u64> {
    let mut counts = BTreeMap::new();
    keys.for_each(|key| *counts.entry(key).or_default() += 1);
    counts
}

fn heaviest(counts: BTreeMap<&String, u64>) -> Vec<Weight> {
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|(_, changes)| Reverse(*changes));
    counts.into_iter().take(HEAVIEST).map(|(name, changes)| Weight { name: name.clone(), changes }).collect()
}
