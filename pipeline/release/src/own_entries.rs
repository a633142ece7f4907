//! Counts the publisher's own endpoints, which a record discloses under `own_entries`.

use std::{
    collections::{BTreeMap, HashSet},
    path::Path,
};

use census_kinds::Outcome;
use census_model::{
    Term,
    endpoint::is_within,
    files::{self, read_rows},
    frame::FramedEndpoint,
    layout,
    plan::Cohort,
    record::OwnEntries,
};

/// Finds those endpoints in the frame, and then counts their rows in the current cohort.
pub(crate) struct OwnTally {
    endpoints: HashSet<String>,
    figures: OwnEntries,
    states: BTreeMap<Term, u64>,
}

impl OwnTally {
    pub fn new(root: &Path, domains: &[String], namespaces: &[String]) -> files::Result<Self> {
        let figures = OwnEntries { domains: domains.to_vec(), namespaces: namespaces.to_vec(), ..Default::default() };
        let mut endpoints = HashSet::new();
        if !domains.is_empty() || !namespaces.is_empty() {
            for framed in read_rows::<FramedEndpoint>(&root.join(layout::ENDPOINTS))? {
                let framed = framed?;
                if is_on_domain(&framed, domains) || is_in_namespace(&framed, namespaces) {
                    endpoints.insert(framed.endpoint);
                }
            }
        }
        Ok(Self { endpoints, figures, states: BTreeMap::new() })
    }

    pub fn add(&mut self, outcome: &Outcome) {
        if !Cohort::is_current(outcome.cohort()) || !self.endpoints.contains(outcome.endpoint()) {
            return;
        }
        self.figures.planned += 1;
        if let Some(state) = outcome.state() {
            *self.states.entry(state).or_default() += 1;
        }
    }

    pub fn finish(self) -> OwnEntries {
        let states = self.states.into_iter().map(|(state, count)| (state.word.to_owned(), count)).collect();
        OwnEntries { states, ..self.figures }
    }
}

fn is_on_domain(framed: &FramedEndpoint, domains: &[String]) -> bool {
    let Some(host) = &framed.host else { return false };
    domains.iter().any(|domain| is_within(host, &domain.to_lowercase()))
}

/// A listing is named `NAMESPACE/server`. The namespace `com.example` also covers `com.example.team`.
fn is_in_namespace(framed: &FramedEndpoint, namespaces: &[String]) -> bool {
    for listing in &framed.listings {
        let listed = listing.name.split_once('/').map_or("", |(namespace, _)| namespace).to_lowercase();
        for own in namespaces {
            if let Some(rest) = listed.strip_prefix(&own.to_lowercase())
                && (rest.is_empty() || rest.starts_with('.'))
            {
                return true;
            }
        }
    }
    false
}
