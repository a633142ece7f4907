//! Shows whether a cut plan leans towards some namespaces or operators.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet, HashSet},
};

use census_model::{
    frame::FramedEndpoint,
    plan::{Cohort, Mix, Planned, Weight},
};

use super::admit;

const HEAVIEST: usize = 10;

pub(super) fn of(frame: &[FramedEndpoint], planned: &[Planned]) -> Mix {
    let drawn: HashSet<_> =
        planned.iter().filter(|row| Cohort::is_current(row.cohort)).map(|row| &row.endpoint).collect();
    let mut namespaces = Weights::default();
    let mut operators = Weights::default();
    for framed in frame {
        let Ok((_, operator)) = admit(framed) else { continue };
        let is_drawn = drawn.contains(&framed.endpoint);
        // A line with no host stands for its own operator, which would say nothing here.
        if *operator != framed.endpoint {
            operators.add(operator.as_str(), is_drawn);
        }
        let names: BTreeSet<_> = framed.listings.iter().filter_map(|listing| namespace(&listing.name)).collect();
        for name in names {
            namespaces.add(name, is_drawn);
        }
    }
    Mix { namespaces: namespaces.heaviest(), operators: operators.heaviest() }
}

/// `io.github` of `io.github.ann/demo`. Names of other forms have none.
fn namespace(name: &str) -> Option<String> {
    let mut labels = name.split_once('/')?.0.split('.');
    let is_label = |label: &&str| !label.is_empty() && label.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    let first = labels.next().filter(is_label)?;
    let second = labels.next().filter(is_label)?;
    Some(format!("{first}.{second}").to_ascii_lowercase())
}

#[derive(Default, Clone, Copy)]
struct Endpoints {
    planned: u64,
    candidates: u64,
}

#[derive(Default)]
struct Weights<K>(BTreeMap<K, Endpoints>);

impl<K: Ord + ToString> Weights<K> {
    fn add(&mut self, name: K, is_drawn: bool) {
        let endpoints = self.0.entry(name).or_default();
        endpoints.planned += u64::from(is_drawn);
        endpoints.candidates += 1;
    }

    /// The heaviest of the plan and the heaviest of the candidates, with the most candidates first. Ties go by name.
    fn heaviest(&self) -> Vec<Weight> {
        let mut chosen = self.heaviest_by(|endpoints| endpoints.planned);
        chosen.extend(self.heaviest_by(|endpoints| endpoints.candidates));
        let weight = |name: &K| {
            let Endpoints { planned, candidates } = self.0[name];
            Weight { name: name.to_string(), planned, candidates }
        };
        let mut weights: Vec<_> = chosen.into_iter().map(weight).collect();
        weights.sort_by_key(|weight| Reverse(weight.candidates));
        weights
    }

    fn heaviest_by(&self, count: fn(&Endpoints) -> u64) -> BTreeSet<&K> {
        let mut all: Vec<_> = self.0.iter().filter(|(_, endpoints)| count(endpoints) > 0).collect();
        all.sort_by_key(|(_, endpoints)| Reverse(count(endpoints)));
        all.into_iter().take(HEAVIEST).map(|(name, _)| name).collect()
    }
}
