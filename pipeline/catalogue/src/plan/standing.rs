//! Each candidate's standing within a signal. Counts of different signals are never added or converted.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet, HashMap},
};

use census_model::{
    estimate::MILLION,
    files,
    frame::{Entry, FramedEndpoint},
    plan::{RankedBy, Reach},
    reach::{Signal, SignalReading},
};

use super::admit;
use crate::{
    Framing, OwnSignals,
    reach::{Subjects, subject},
    smithery,
};

/// What the entries say of the candidates, each of which goes by its index in the frame.
#[derive(Default)]
pub(super) struct Mentions {
    /// Counts that the frame holds.
    held: Vec<(usize, RankedBy, u64)>,
    /// Counts that have to be looked up.
    named: Vec<(usize, Signal, String)>,
    pub subjects: Subjects,
}

impl Mentions {
    pub fn gather(
        frame: &[FramedEndpoint],
        entries: impl Iterator<Item = files::Result<Entry>>,
        signals: &BTreeSet<Signal>,
        kind: &dyn Framing,
    ) -> files::Result<Self> {
        let mut mentions = Self::default();
        let mut candidates = HashMap::new();
        // Smithery lists no URLs, so its servers are matched by the name in a URL that it hosts.
        let mut hosted_by_smithery: HashMap<_, Vec<_>> = HashMap::new();
        for (index, framed) in frame.iter().enumerate().filter(|(_, framed)| admit(framed).is_ok()) {
            candidates.insert(framed.endpoint.as_str(), index);
            if let Some(name) = smithery::name_in(&framed.endpoint) {
                hosted_by_smithery.entry(name).or_default().push(index);
            }
            mentions.add_own(index, kind.own_signals(framed), signals);
        }
        for entry in entries {
            let entry = entry?;
            let endpoints = entry.remotes.iter().filter_map(|remote| candidates.get(remote.endpoint.as_deref()?));
            let listed: Vec<_> = endpoints.copied().collect();
            if let Some(uses) = entry.use_count {
                let by_name = hosted_by_smithery.get(&smithery::plain_name(&entry.name)).into_iter().flatten();
                mentions.held.extend(listed.iter().chain(by_name).map(|index| (*index, RankedBy::SmitheryUses, uses)));
            }
            if let Some(stars) = entry.repository_state.as_ref().and_then(|state| state.stars) {
                mentions.held.extend(listed.iter().map(|index| (*index, RankedBy::GithubStars, stars)));
            }
            for signal in signals {
                mentions.name(&entry, *signal, &listed);
            }
        }
        Ok(mentions)
    }

    fn add_own(&mut self, index: usize, own: OwnSignals, signals: &BTreeSet<Signal>) {
        if let Some(stars) = own.stars {
            self.held.push((index, RankedBy::GithubStars, stars));
        }
        for (signal, subject) in own.subjects.into_iter().filter(|(signal, _)| signals.contains(signal)) {
            self.named.push((index, signal, subject.clone()));
            self.subjects.entry(signal).or_default().insert(subject);
        }
    }

    /// A count is needed only where it can rank a candidate. Whether a package exists is asked of every entry.
    fn name(&mut self, entry: &Entry, signal: Signal, listed: &[usize]) {
        if tier(signal).is_some() && listed.is_empty() {
            return;
        }
        for subject in subject::of(entry, signal) {
            self.named.extend(listed.iter().map(|index| (*index, signal, subject.clone())));
            self.subjects.entry(signal).or_default().insert(subject);
        }
    }

    /// The best standing of each candidate that has any signal.
    pub fn standings(self, readings: &[SignalReading]) -> HashMap<usize, (RankedBy, Reach)> {
        let counts: HashMap<_, _> =
            readings.iter().filter_map(|row| Some(((row.signal, row.subject.as_str()), row.value?))).collect();
        let looked_up = self.named.iter().filter_map(|(index, signal, subject)| {
            Some((*index, tier(*signal)?, *counts.get(&(*signal, subject.as_str()))?))
        });
        let mut largest: BTreeMap<RankedBy, HashMap<usize, u64>> = BTreeMap::new();
        for (index, tier, value) in self.held.into_iter().chain(looked_up) {
            let so_far = largest.entry(tier).or_default().entry(index).or_default();
            *so_far = value.max(*so_far);
        }
        let mut best = HashMap::new();
        for (tier, values) in largest {
            let mut descending: Vec<_> = values.values().copied().collect();
            descending.sort_unstable_by_key(|value| Reverse(*value));
            for (index, value) in values {
                let reach = reach_of(value, &descending);
                let so_far = best.entry(index).or_insert((tier, reach));
                if order(tier, reach) < order(so_far.0, so_far.1) {
                    *so_far = (tier, reach);
                }
            }
        }
        best
    }
}

/// `descending` has the value of every candidate that has this signal.
fn reach_of(value: u64, descending: &[u64]) -> Reach {
    let larger = descending.partition_point(|other| *other > value) as u64;
    let no_smaller = descending.partition_point(|other| *other >= value) as u64;
    // The middle of a tie, or else a signal that is the same for all would put them all first.
    let standing_per_million = (larger + no_smaller) * MILLION / (2 * descending.len() as u64);
    Reach { value, standing_per_million }
}

/// Lowest first. Values are compared only within one signal.
pub(super) fn order(tier: RankedBy, reach: Reach) -> (u64, RankedBy, Reverse<u64>) {
    (reach.standing_per_million, tier, Reverse(reach.value))
}

fn tier(signal: Signal) -> Option<RankedBy> {
    match signal {
        Signal::Npm => Some(RankedBy::NpmDownloads),
        Signal::Pypi => Some(RankedBy::PypiDownloads),
        Signal::DockerHub => Some(RankedBy::DockerHubPulls),
        Signal::GithubStars => Some(RankedBy::GithubStars),
        Signal::PackageExists => None,
    }
}
