//! What a release's frame, signals and catalogue pages say of each entry.

use std::collections::HashMap;

use census_catalogue::Source;
use census_model::{
    Kind, Timestamp,
    files::{self, all_rows},
    frame::{Entry, FramedEndpoint, Listing, SourceFormat},
    layout,
    plan::{Cohort, Excluded, Exclusion},
    reach::{Finding, Signal, SignalReading},
    row::Outcome,
    sibling::Particulars,
};
use census_release::Chain;

use crate::score::{Measure, Observations};

/// By source and name.
type ByEntry<T> = HashMap<(String, String), T>;

pub(super) struct Framed {
    pub endpoints: HashMap<String, FramedEndpoint>,
    pub entries: ByEntry<Entry>,
    /// Those that the plan left out, and that some listing still stands by.
    pub excluded: Vec<Excluded>,
    /// Only published evidence has them.
    descriptions: ByEntry<Option<String>>,
    readings: HashMap<(Signal, String), SignalReading>,
    registries: Vec<String>,
}

fn id_of(entry: &Entry) -> (String, String) {
    (entry.source.clone(), entry.name.clone())
}

impl Framed {
    pub fn read(chain: &Chain) -> files::Result<Self> {
        let root = &chain.root;
        let record = &chain.newest().record;
        let is_registry = |format| matches!(format, SourceFormat::RegistryApi | SourceFormat::RegistryDump);
        let registries: Vec<_> =
            record.frame.sources.iter().filter(|it| is_registry(it.format)).map(|it| it.name.clone()).collect();
        let mut descriptions = ByEntry::new();
        let pages = record.published_files.keys().filter(|name| name.as_str().starts_with(layout::FRAME_EVIDENCE));
        for name in pages.filter(|_| !registries.is_empty()) {
            for entry in Source::replay_as(&name.under(root), Some(Kind::Packages))?.entries {
                if let Some(Particulars::Packages { description, .. }) = entry.particulars.as_deref() {
                    descriptions.insert(id_of(&entry), description.clone());
                }
            }
        }
        let readings: Vec<SignalReading> =
            if record.plan.rule.signals.is_empty() { Vec::new() } else { all_rows(&root.join(layout::SIGNALS))? };
        let endpoints = all_rows::<FramedEndpoint>(&root.join(layout::ENDPOINTS))?.into_iter();
        let mut framed = Self {
            excluded: Vec::new(),
            endpoints: endpoints.map(|framed| (framed.endpoint.clone(), framed)).collect(),
            entries: all_rows(&root.join(layout::ENTRIES))?.into_iter().map(|entry| (id_of(&entry), entry)).collect(),
            descriptions,
            readings: readings.into_iter().map(|it| ((it.signal, it.subject.clone()), it)).collect(),
            registries,
        };
        let excluded = all_rows::<Excluded>(&root.join(layout::EXCLUDED))?.into_iter();
        framed.excluded = excluded.filter(|row| framed.stands(&row.endpoint)).collect();
        Ok(framed)
    }

    fn stands(&self, endpoint: &str) -> bool {
        self.listers(endpoint).first().is_some_and(|entry| !entry.is_deleted())
    }

    /// Each candidate that the plan did not draw, with why it was not asked.
    pub fn undrawn(&self, outcomes: &[Outcome]) -> impl Iterator<Item = (&str, String)> {
        let in_control_only = outcomes.iter().filter(|it| it.cohort() == Some(Cohort::Control));
        let in_control_only = in_control_only.filter(|it| self.stands(it.endpoint()));
        let in_control_only = in_control_only.filter_map(|it| self.endpoints.get_key_value(it.endpoint()));
        let in_control_only: Vec<_> =
            in_control_only.map(|(endpoint, _)| (endpoint.as_str(), "only the control cohort has it")).collect();
        let cut = self.excluded.iter().filter(|it| matches!(it.reason, Exclusion::BeyondTop | Exclusion::NotSampled));
        let all = cut.map(|it| (it.endpoint.as_str(), it.reason.meaning())).chain(in_control_only);
        all.map(|(endpoint, why)| (endpoint, format!("it is not judged, because {why}")))
    }

    pub fn is_in_registry(&self, entry: &Entry) -> bool {
        self.registries.contains(&entry.source)
    }

    /// The entries that list an endpoint, with those that stand in a registry first.
    pub fn listers(&self, endpoint: &str) -> Vec<&Entry> {
        let listings = self.endpoints.get(endpoint).into_iter().flat_map(|framed| &framed.listings);
        let entry_of = |Listing { source, name, .. }: &Listing| self.entries.get(&(source.clone(), name.clone()));
        let mut entries: Vec<_> = listings.filter_map(entry_of).collect();
        entries.sort_by_key(|entry| (entry.is_deleted(), !self.is_in_registry(entry)));
        entries
    }

    pub fn description(&self, entry: &Entry) -> Option<&str> {
        self.descriptions.get(&id_of(entry))?.as_deref()
    }

    pub fn observations(&self, entry: &Entry, at: Timestamp) -> Observations {
        let state = entry.repository_state.as_deref();
        let read = |signal| {
            let subjects = census_catalogue::reach::subjects_of(entry, signal).into_iter();
            subjects.filter_map(move |subject| self.readings.get(&(signal, subject)))
        };
        let facts = [
            (Measure::Licence, state.map(|it| it.licence.is_some())),
            (Measure::Archived, state.and_then(|it| it.archived)),
            (
                Measure::OpenRepository,
                state.and_then(|it| it.archived.map(|archived| !archived && it.exists != Some(false))),
            ),
            (Measure::PackageExists, Some(read(Signal::PackageExists).any(|it| it.finding == Finding::Found))),
            (Measure::Description, Some(self.description(entry).is_some())),
        ];
        let counts = [
            (
                Measure::Stars,
                state.and_then(|it| it.stars).or_else(|| read(Signal::GithubStars).find_map(|it| it.value)),
            ),
            (
                Measure::DaysSincePush,
                state.and_then(|it| it.pushed_at).map(|pushed| at.since(pushed).as_secs() / 86_400),
            ),
        ];
        let all = facts.map(|(measure, holds)| (measure, holds.map(u64::from))).into_iter().chain(counts);
        all.filter_map(|(measure, value)| Some((measure, value?))).collect()
    }
}
