//! Makes a trend from verified releases, by comparing each with the one before it.

use std::{path::PathBuf, sync::Arc};

use census_kinds::{AnyKind, remote::Remote};
use census_model::{TOOL_VERSION, files, plan::Cohort};
use census_release::verified::{ChangedLists, ComparedWith, Keep, Progress, Trust, VerifiedRelease};

use crate::{
    Error, Period, Release, Trend, TrendSchema,
    cohort::{CohortFigures, Unobserved},
    concentration::Concentration,
    drift::Comparison,
    last_lists::LastLists,
    notes::notes,
    open_series,
    snapshot::{Snapshot, served_by},
    successors::Successors,
    turnover::Turnover,
    versions::new_versions,
};

/// Verifies these releases, in whatever order they are given, and gives their trend.
pub fn trend(folders: &[PathBuf], trust: &Trust, progress: Progress<'_>) -> Result<Trend, Error> {
    let keep = Keep { changed: Some(TrendBuilder::LISTS), ..Keep::default() };
    let mut builder = TrendBuilder::default();
    for release in open_series(folders, AnyKind::of(&Remote), trust)?.verify(trust, keep, progress) {
        builder.add(&release?)?;
    }
    Ok(builder.finish())
}

/// Takes the releases of one series of remote censuses, oldest first.
#[derive(Default)]
pub struct TrendBuilder {
    snapshots: Vec<Snapshot>,
    releases: Vec<Release>,
    periods: Vec<Period>,
    notes_on_releases: Vec<String>,
    last_lists: LastLists,
}

impl TrendBuilder {
    /// The tool lists that the releases must have kept.
    pub const LISTS: ChangedLists = ChangedLists { served_by, compared_with: ComparedWith::Neighbours };

    pub fn add(&mut self, release: &VerifiedRelease) -> files::Result<()> {
        let _span = tracing::info_span!("trend", release = %release.record().id).entered();
        let lists = release.compared_lists().map(Arc::as_ref);
        let mut snapshot = Snapshot::of(release)?;
        if let Some(before) = self.snapshots.last() {
            snapshot.keep_names_of(before);
            self.periods.push(period(&Comparison {
                earlier: &self.snapshots,
                before,
                after: &snapshot,
                earlier_lists: &self.last_lists,
                lists,
            }));
        }
        self.releases.push(describe(release, &snapshot));
        self.notes_on_releases.extend(release.note_on_method());
        self.notes_on_releases.extend(release.note_on_predecessor());
        self.last_lists.update(&snapshot, lists);
        self.snapshots.push(snapshot);
        Ok(())
    }

    /// At least one release must have been added.
    pub fn finish(mut self) -> Trend {
        // A new version may be measured in any later release, so this waits until all are known.
        for (index, period) in self.periods.iter_mut().enumerate() {
            period.new_versions = new_versions(&self.snapshots[index], &self.snapshots[index + 1..]);
        }
        // So do the shares, since what one release has not observed is left out of them all.
        let unobserved = Unobserved::in_any(&self.snapshots);
        for (release, snapshot) in self.releases.iter_mut().zip(&self.snapshots) {
            let cohorts = snapshot.cohorts().into_iter();
            release.cohorts = cohorts.map(|cohort| CohortFigures::of(snapshot, cohort, &unobserved)).collect();
        }
        let cohorts = [Cohort::Current, Cohort::Control].into_iter();
        let concentration = cohorts.filter_map(|cohort| Concentration::of(&self.periods, cohort)).collect();
        let first = &self.snapshots[0].record;
        Trend {
            schema: TrendSchema::V1,
            tool_version: TOOL_VERSION,
            kind: first.kind,
            lab_data: first.lab_data,
            notes: notes(self.notes_on_releases, &unobserved, &self.snapshots, &self.releases),
            releases: self.releases,
            periods: self.periods,
            concentration,
        }
    }
}

/// All but its shares.
fn describe(release: &VerifiedRelease, snapshot: &Snapshot) -> Release {
    let record = release.record();
    Release {
        id: record.id.clone(),
        record_version: record.record_version,
        record_sha256: release.records().newest().sha256,
        did: record.did.clone(),
        method_version: record.method_version,
        compared_under: snapshot.method.version,
        window: snapshot.window,
        frame_read_state: record.frame.read_state,
        not_checked: release.records().not_checked().to_vec(),
        cohorts: Vec::new(),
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
