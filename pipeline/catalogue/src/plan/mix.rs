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
    let mut namespaces = Scales::default();
    let mut operators = Scales::default();
    for framed in frame {
        let Ok((_, operator)) = admit(framed) else { continue };
        let is_drawn = drawn.contains(&framed.endpoint);
        if *operator != framed.endpoint {
            operators.add(operator.as_str(), is_drawn);
        }
        let names: BTreeSet<_> = framed.listings.iter().filter_map(|listing| namespace(&listing.name)).collect();
        names.into_iter().for_each(|name| namespaces.add(name, is_drawn));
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

/// For each name, its planned endpoints and its candidates.
#[derive(Default)]
struct Scales<K>(BTreeMap<K, [u64; 2]>);

impl<K: Ord + ToString> Scales<K> {
    fn add(&mut self, name: K, is_drawn: bool) {
        let [planned, candidates] = self.0.entry(name).or_default();
        *planned += u64::from(is_drawn);
        *candidates += 1;
    }

    /// Those with the most candidates come first. Ties go by name.
    fn heaviest(self) -> Vec<Weight> {
        let mut chosen = BTreeSet::new();
        for side in [0, 1] {
            let mut all: Vec<_> = self.0.iter().filter(|(_, counts)| counts[side] > 0).collect();
            all.sort_by_key(|(_, counts)| Reverse(counts[side]));
            chosen.extend(all.into_iter().take(HEAVIEST).map(|(name, counts)| (Reverse(counts[1]), name, counts[0])));
        }
        let weights = chosen.into_iter();
        weights
            .map(|(Reverse(candidates), name, planned)| Weight { name: name.to_string(), planned, candidates })
            .collect()
    }
}
