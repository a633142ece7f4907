//! What a release's frame, signals and registry rows say of each endpoint and entry, indexed for look-up.

use std::collections::HashMap;

use census_catalogue::{Catalogue, reach::subjects_of};
use census_kinds::Outcome;
use census_model::{
    Timestamp, files,
    frame::{Entry, FramedEndpoint},
    plan::{Cohort, Excluded, Exclusion},
    reach::{Finding, Signal, SignalReading},
};
use census_release::verified::{Descriptions, VerifiedRelease};

use crate::score::{Measure, Observations};

const SECONDS_PER_DAY: u64 = 86_400;

pub(super) struct FrameIndex {
    pub endpoints: HashMap<String, FramedEndpoint>,
    /// By source and name.
    pub entries: HashMap<(String, String), Entry>,
    /// The endpoints that the plan left out, but for those whose listings are all deleted.
    pub excluded: Vec<Excluded>,
    descriptions: Descriptions,
    /// By signal and subject.
    readings: HashMap<(Signal, String), SignalReading>,
    /// The names of the sources that are MCP registries.
    registries: Vec<String>,
}

/// A candidate that the plan did not draw.
pub(super) struct Undrawn<'a> {
    pub endpoint: &'a str,
    pub why: String,
}

impl<'a> Undrawn<'a> {
    fn because(endpoint: &'a str, cause: &str) -> Self {
        Self { endpoint, why: format!("it is not judged, because {cause}") }
    }
}

impl FrameIndex {
    pub fn of(release: &VerifiedRelease) -> files::Result<Self> {
        let mut index = Self {
            endpoints: HashMap::new(),
            entries: HashMap::new(),
            excluded: Vec::new(),
            descriptions: release.descriptions()?,
            readings: HashMap::new(),
            registries: Vec::new(),
        };
        for source in &release.record().frame.sources {
            if Catalogue::of_format(source.format) == Some(Catalogue::McpRegistry) {
                index.registries.push(source.name.clone());
            }
        }
        for reading in release.signals()? {
            index.readings.insert((reading.signal, reading.subject.clone()), reading);
        }
        for framed in release.endpoints()? {
            let mut framed = framed?;
            // A list starts with room for four, which adds up over a large frame.
            framed.listings.shrink_to_fit();
            index.endpoints.insert(framed.endpoint.clone(), framed);
        }
        for entry in release.entries()? {
            let mut entry = entry?;
            entry.remotes.shrink_to_fit();
            entry.packages.shrink_to_fit();
            index.entries.insert((entry.source.clone(), entry.name.clone()), entry);
        }
        for row in release.excluded()? {
            let row = row?;
            if index.is_listed(&row.endpoint) {
                index.excluded.push(row);
            }
        }
        Ok(index)
    }

    fn is_listed(&self, endpoint: &str) -> bool {
        self.entries_of(endpoint).iter().any(|entry| !entry.is_deleted())
    }

    pub fn undrawn<'a>(&'a self, outcomes: &'a [Outcome]) -> Vec<Undrawn<'a>> {
        let mut undrawn = Vec::new();
        for row in &self.excluded {
            if matches!(row.reason, Exclusion::BeyondTop | Exclusion::NotSampled) {
                undrawn.push(Undrawn::because(&row.endpoint, row.reason.meaning()));
            }
        }
        for outcome in outcomes {
            if outcome.cohort() == Some(Cohort::Control) && self.is_listed(outcome.endpoint()) {
                undrawn.push(Undrawn::because(outcome.endpoint(), "only the control cohort has it"));
            }
        }
        undrawn
    }

    pub fn is_in_registry(&self, entry: &Entry) -> bool {
        self.registries.contains(&entry.source)
    }

    /// The entries that list an endpoint. Deleted ones come last, and otherwise those of a registry come first.
    pub fn entries_of(&self, endpoint: &str) -> Vec<&Entry> {
        let Some(framed) = self.endpoints.get(endpoint) else { return Vec::new() };
        let keys = framed.listings.iter().map(|listing| (listing.source.clone(), listing.name.clone()));
        let mut entries: Vec<_> = keys.filter_map(|key| self.entries.get(&key)).collect();
        entries.sort_by_key(|entry| (entry.is_deleted(), !self.is_in_registry(entry)));
        entries
    }

    pub fn description(&self, entry: &Entry) -> Option<&str> {
        self.descriptions.of(entry)
    }

    fn readings_of(&self, entry: &Entry, signal: Signal) -> impl Iterator<Item = &SignalReading> {
        subjects_of(entry, signal).into_iter().filter_map(move |subject| self.readings.get(&(signal, subject)))
    }

    /// What the catalogues show of an entry, for its score. `census_time` is when the probe began.
    pub fn observations(&self, entry: &Entry, census_time: Timestamp) -> Observations {
        let mut observed = Observations::new();
        let has_package = self.readings_of(entry, Signal::PackageExists).any(|row| row.finding == Finding::Found);
        observed.insert(Measure::PackageExists, has_package.into());
        observed.insert(Measure::Description, self.description(entry).is_some().into());

        let repository = entry.repository_state.as_deref();
        let listed_stars = repository.and_then(|repository| repository.stars);
        let looked_up_stars = || self.readings_of(entry, Signal::GithubStars).find_map(|row| row.value);
        if let Some(stars) = listed_stars.or_else(looked_up_stars) {
            observed.insert(Measure::Stars, stars);
        }

        let Some(repository) = repository else { return observed };
        observed.insert(Measure::Licence, repository.licence.is_some().into());
        if let Some(is_archived) = repository.archived {
            let is_open = !is_archived && repository.exists != Some(false);
            observed.insert(Measure::Archived, is_archived.into());
            observed.insert(Measure::OpenRepository, is_open.into());
        }
        if let Some(pushed_at) = repository.pushed_at {
            observed.insert(Measure::DaysSincePush, census_time.since(pushed_at).as_secs() / SECONDS_PER_DAY);
        }
        observed
    }
}
