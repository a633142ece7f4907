//! The life states of packages over a series of releases: alive, ailing, dead or resurrected.
//!
//! Each release is one cycle. [`LivesBuilder`] follows each package across its versions, and the [`Rubric`] judges the
//! runs.

mod history;
mod report;
mod rubric;

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    path::PathBuf,
};

use census_kinds::{
    AnyKind, Outcome,
    packages::{ListedPackage, Package, PackageRow, Packages},
};
use census_model::{files, text::counted};
use census_release::verified::{ChangedLists, ComparedWith, Gap, Keep, Progress, Served, Trust, VerifiedRelease, View};
use history::{History, Slot, judge, take_lists};
pub use report::{Cited, LeftOutRun, LifeSchema, Lives, Run, Verdict};
pub use rubric::{Axes, Axis, Life, RUBRIC, Rubric};

use crate::{Error, notes::on_identity, open_series};

/// A score that rests mostly on axes that every package shares would only look like information.
const MAX_CONSTANT_WEIGHT: u32 = 50;

/// Verifies these releases, in whatever order they are given, and judges the packages of the newest.
pub fn lives(folders: &[PathBuf], trust: &Trust, progress: Progress<'_>) -> Result<Lives, Error> {
    let series = open_series(folders, AnyKind::of(&Packages), trust)?;
    Ok(series.follow(LivesBuilder::default(), trust, progress)?.view.finish())
}

/// Takes the releases of one series of package censuses, oldest first.
#[derive(Default)]
pub struct LivesBuilder {
    releases: Vec<Cited>,
    lab_data: bool,
    notes: Vec<String>,
    /// By package.
    histories: BTreeMap<String, History>,
}

impl View for LivesBuilder {
    fn keep(&self) -> Keep {
        // A package may be absent from the releases between two runs.
        Keep { changed: Some(ChangedLists { served_by, compared_with: ComparedWith::AllReleases }), ..Keep::default() }
    }

    fn add(&mut self, release: &VerifiedRelease) -> files::Result<()> {
        let record = release.record();
        let _span = tracing::info_span!("life", release = %record.id).entered();
        let mut unobserved = HashSet::new();
        for row in release.compared_rows()? {
            let row = row?;
            let endpoint = row.signed.endpoint();
            if row.is_unobserved {
                unobserved.insert(endpoint.to_owned());
            } else if let Some(fields) = row.outcome().fields::<Packages>() {
                self.offer(package_name(endpoint, &fields.details), Slot::Ran(run_of(endpoint, fields, release)));
            }
        }
        if !unobserved.is_empty() {
            self.add_unobserved(release, &unobserved)?;
        }
        self.lab_data = record.lab_data;
        self.notes.extend(release.note_on_method());
        self.notes.extend(release.records().note_on_predecessor());
        self.releases.push(Cited {
            id: record.id.clone(),
            record_sha256: release.records().newest().sha256,
            method_version: record.method_version,
            compared_under: release.compared_under().version,
            left_out: BTreeMap::new(),
            not_checked: release.records().not_checked().to_vec(),
        });
        Ok(())
    }
}

impl LivesBuilder {
    /// Such a row does not name its package, so the frame has to.
    fn add_unobserved(&mut self, release: &VerifiedRelease, endpoints: &HashSet<String>) -> files::Result<()> {
        for framed in release.endpoints()? {
            let framed = framed?;
            if endpoints.contains(&framed.endpoint)
                && let Some(ListedPackage { registry_type, name: Some(name), is_pinned, .. }) = framed.subject_as()
            {
                let package = if is_pinned { framed.endpoint.clone() } else { format!("{registry_type}:{name}") };
                let release = release.record().id.clone();
                self.offer(
                    package,
                    Slot::LeftOut(LeftOutRun { release, endpoint: framed.endpoint, why: Gap::NotObserved }),
                );
            }
        }
        Ok(())
    }

    /// Gives the package this slot in the cycle that is being added, unless it has a better one.
    fn offer(&mut self, package: String, slot: Slot) {
        let cycle = self.releases.len();
        let history = self.histories.entry(package).or_default();
        history.resize_with(cycle + 1, || Slot::Absent);
        if slot.severity() < history[cycle].severity() {
            history[cycle] = slot;
        }
    }

    /// Leaves out the cycles that are under another method than the newest, and counts all that is left out.
    fn leave_out_other_methods(&mut self) {
        let Some(method) = self.releases.last().map(|newest| newest.compared_under) else { return };
        for history in self.histories.values_mut() {
            for (slot, cited) in history.iter_mut().zip(&mut self.releases) {
                if let Some(run) = slot.run()
                    && cited.compared_under != method
                {
                    let endpoint = run.endpoint.clone();
                    *slot =
                        Slot::LeftOut(LeftOutRun { release: cited.id.clone(), endpoint, why: Gap::EvidenceWithheld });
                }
                if let Slot::LeftOut(run) = slot {
                    *cited.left_out.entry(run.why).or_default() += 1;
                }
            }
        }
        for cited in &self.releases {
            for (gap, count) in &cited.left_out {
                let packages = counted(*count, "package");
                self.notes.push(format!("{} is left out for {packages}: {}.", cited.id, gap.meaning()));
            }
        }
    }

    pub fn finish(mut self) -> Lives {
        self.leave_out_other_methods();
        self.notes.extend(on_identity(self.releases.iter().map(|release| release.not_checked.as_slice())));
        let lists = take_lists(&mut self.histories);
        let mut packages = Vec::new();
        for (package, history) in self.histories {
            let is_in_newest_release = history.len() == self.releases.len();
            if is_in_newest_release && let Some(verdict) = judge(package, history, &lists) {
                packages.push(verdict);
            }
        }
        let constant_axes = constant_axes(&packages);
        let constant_weight = constant_axes.iter().map(|axis| RUBRIC.weights[axis]).sum();
        if constant_weight > MAX_CONSTANT_WEIGHT {
            for verdict in &mut packages {
                verdict.score = None;
            }
        }
        Lives {
            schema: LifeSchema::V1,
            rubric: &RUBRIC,
            lab_data: self.lab_data,
            notes: self.notes,
            releases: self.releases,
            constant_axes,
            constant_weight,
            packages,
        }
    }
}

/// The name under which a package is followed. It has the version only if the publisher pinned that.
fn package_name(endpoint: &str, package: &Package) -> String {
    if package.pinned { endpoint.to_owned() } else { format!("{}:{}", package.ecosystem, package.name) }
}

fn served_by(outcome: &Outcome) -> Option<Served> {
    let package = &outcome.fields::<Packages>()?.details;
    Some(Served {
        contract_sha256: package.served.contract.contract_sha256?,
        server: package_name(outcome.endpoint(), package),
    })
}

fn run_of(endpoint: &str, row: &PackageRow, release: &VerifiedRelease) -> Run {
    let package = &row.details;
    Run {
        release: release.record().id.clone(),
        endpoint: endpoint.to_owned(),
        version: package.version.clone().or(package.listed_version.clone()),
        state: row.state,
        reason: row.reason,
        life: None,
        axes: RUBRIC.axes(package, row.started),
        contract_sha256: package.served.contract.contract_sha256,
        changes: None,
        is_hostile: package.self_described_hostile == Some(true),
        tools: release.compared_lists().and_then(|lists| lists.whole(endpoint)?.tools()).map(Into::into),
    }
}

/// The axes on which no two living packages are known to differ.
fn constant_axes(packages: &[Verdict]) -> Vec<Axis> {
    let living = packages.iter().filter(|verdict| matches!(verdict.life, Some(Life::Alive | Life::Resurrected)));
    let last_runs: Vec<_> = living.filter_map(|verdict| verdict.runs.last()).collect();
    let is_constant = |axis: &Axis| {
        let readings: BTreeSet<_> = last_runs.iter().filter_map(|run| run.axes[axis]).collect();
        readings.len() < 2
    };
    Axis::ALL.iter().copied().filter(is_constant).collect()
}
