//! Makes a trend from verified releases, by comparing each with the one before it.

use std::{path::PathBuf, sync::Arc};

use census_kinds::{AnyKind, remote::Remote};
use census_model::{TOOL_VERSION, files, plan::Cohort};
use census_release::verified::{
    CachedView, ChangedLists, ComparedWith, Keep, Progress, Trust, VerifiedRecords, VerifiedRelease, View,
};
use serde::{Deserialize, Serialize};

use crate::{
    Error, Period, Release, Trend, TrendSchema,
    cohort::{CohortFigures, Unobserved},
    concentration::Concentration,
    drift::Comparison,
    last_reads::LastReads,
    lifetimes::Lifetimes,
    notes::notes,
    open_series,
    snapshot::{Snapshot, served_by},
    successors::Successors,
    turnover::Turnover,
    versions::HeldVersions,
};

/// Verifies these releases, in whatever order they are given, and gives their trend.
pub fn trend(folders: &[PathBuf], trust: &Trust, progress: Progress<'_>) -> Result<Trend, Error> {
    let series = open_series(folders, AnyKind::of(&Remote), trust)?;
    let mut followed = series.follow_cached(TrendBuilder::default(), trust, progress)?;
    Ok(std::mem::take(&mut followed.view).finish(&followed.records()))
}

/// Takes the releases of one series of remote censuses.
#[derive(Default, Serialize, Deserialize)]
pub struct TrendBuilder {
    before: Option<Arc<Snapshot>>,
    last_reads: LastReads,
    held_versions: HeldVersions,
    lifetimes: Lifetimes,
    /// For each release, the method under which it is compared, and its figures.
    releases: Vec<(u32, Vec<CohortFigures>)>,
    periods: Vec<Period>,
    notes_on_methods: Vec<String>,
    /// All of them, but only in a series of several methods. What one has not observed is left out of the shares of all.
    #[serde(skip)]
    snapshots: Vec<Arc<Snapshot>>,
}

impl CachedView for TrendBuilder {
    const NAME: &str = "trend";
}

impl View for TrendBuilder {
    fn keep(&self) -> Keep {
        Keep { changed: Some(ChangedLists { served_by, compared_with: ComparedWith::LastRead }), ..Keep::default() }
    }

    fn add(&mut self, release: &VerifiedRelease) -> files::Result<()> {
        let _span = tracing::info_span!("trend", release = %release.record().id).entered();
        let lists = release.compared_lists().map(Arc::as_ref);
        let mut snapshot = Snapshot::of(release)?;
        if let Some(before) = self.before.take() {
            snapshot.keep_names_of(&before);
            let mut period =
                period(&Comparison { last_reads: &self.last_reads, before: &before, after: &snapshot, lists });
            period.new_versions = self.held_versions.add(self.periods.len(), &before, &snapshot);
            self.periods.push(period);
            self.held_versions.settle(&snapshot, &mut self.periods);
        }
        self.lifetimes.add(&snapshot, self.periods.last().map_or(&[], |period| &period.changed));
        self.last_reads.update(&snapshot, lists);
        self.releases.push((snapshot.method_version, CohortFigures::of_each_cohort(&snapshot, &Unobserved::default())));
        self.notes_on_methods.extend(release.note_on_method());

        let snapshot = Arc::new(snapshot);
        if release.is_in_mixed_series() {
            self.snapshots.push(snapshot.clone());
        }
        self.before = Some(snapshot);
        Ok(())
    }
}

impl TrendBuilder {
    /// `records` are those of the releases that it has taken.
    pub fn finish(mut self, records: &[&VerifiedRecords]) -> Trend {
        let unobserved = Unobserved::in_any(&self.snapshots);
        for ((_, cohorts), snapshot) in self.releases.iter_mut().zip(&self.snapshots) {
            *cohorts = CohortFigures::of_each_cohort(snapshot, &unobserved);
        }
        let cohorts = [Cohort::Current, Cohort::Control].into_iter();
        let concentration = cohorts.filter_map(|cohort| Concentration::of(&self.periods, cohort)).collect();
        let first = &records[0].newest().record;
        Trend {
            schema: TrendSchema::V1,
            tool_version: TOOL_VERSION,
            kind: first.kind,
            lab_data: first.lab_data,
            notes: notes(self.notes_on_methods, &unobserved, records),
            releases: records.iter().zip(self.releases).map(|(records, figures)| describe(records, figures)).collect(),
            periods: self.periods,
            concentration,
            endpoints: self.lifetimes.finish(),
        }
    }
}

fn describe(records: &VerifiedRecords, (compared_under, cohorts): (u32, Vec<CohortFigures>)) -> Release {
    let record = &records.newest().record;
    Release {
        id: record.id.clone(),
        record_version: record.record_version,
        record_sha256: records.newest().sha256,
        did: record.did.clone(),
        method_version: record.method_version,
        compared_under,
        window: records.window().expect("a series has no release that measured nothing"),
        frame_read_state: record.frame.read_state,
        not_checked: records.not_checked().to_vec(),
        cohorts,
    }
}

/// All but its new versions.
fn period(comparison: &Comparison<'_>) -> Period {
    let Comparison { before, after, .. } = comparison;
    let changed = comparison.changed_endpoints();
    let drift = after.cohorts().into_iter().map(|cohort| comparison.drift(cohort, &changed)).collect();
    let turnover = Turnover::between(&before.listings, &after.listings);
    Period {
        from: before.record.id.clone(),
        to: after.record.id.clone(),
        seconds: after.window.started.since(before.window.started).as_secs(),
        same_method: before.record.method_version == after.record.method_version,
        drift,
        changed,
        successors: Successors::of(&turnover, before, after),
        turnover,
        new_versions: Vec::new(),
    }
}
