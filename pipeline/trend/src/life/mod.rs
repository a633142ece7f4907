//! The life states of packages over a series of releases: alive, ailing, dead or resurrected.
//!
//! Each release is one cycle. [`LivesBuilder`] follows each package across its versions, and the [`Rubric`] judges the
//! runs. The doc comments of the types here are published, in the site's schema of `life.json`.

mod rubric;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    path::PathBuf,
    sync::Arc,
};

use census_contract::diff::{Change, diff};
use census_kinds::{
    AnyKind, Outcome,
    packages::{Package, PackageRow, Packages, Reason, State},
};
use census_model::{Digest, files, record::ReleaseId, schema_tag};
use census_release::{
    verified::{ChangedLists, ComparedWith, Keep, Progress, Served, Trust, VerifiedRelease},
    verify::Step,
};
use census_toolset::Tool;
use rubric::Cycle;
pub use rubric::{Axes, Axis, Life, RUBRIC, Rubric};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{Error, open_series};

/// A score that rests mostly on axes that every package shares would only look like information.
const MAX_CONSTANT_WEIGHT: u32 = 50;

schema_tag!(LifeSchema = "mcp-census.life/1");

#[derive(Serialize, JsonSchema)]
pub struct Lives {
    pub schema: LifeSchema,
    pub rubric: &'static Rubric,
    pub lab_data: bool,
    /// Oldest first. Each is one cycle.
    pub releases: Vec<Cited>,
    /// The axes on which no two living packages differ, and which so tell nothing about any of them.
    pub constant_axes: Vec<Axis>,
    /// Their weight, out of 100. While it is over half, no score is shown.
    pub constant_weight: u32,
    /// Those of the newest release, by name.
    pub packages: Vec<Verdict>,
}

#[derive(Serialize, JsonSchema)]
pub struct Cited {
    pub id: ReleaseId,
    pub record_sha256: Digest,
    /// The steps that `verify` could not check.
    #[schemars(with = "Vec<String>")]
    pub not_checked: Vec<Step>,
}

#[derive(Serialize, JsonSchema)]
pub struct Verdict {
    /// With its version only if the publisher pinned that.
    pub package: String,
    /// Null if its last run could not be judged.
    pub life: Option<Life>,
    pub why: String,
    pub score: Option<u32>,
    pub self_described_hostile: bool,
    /// Oldest first.
    pub runs: Vec<Run>,
}

#[derive(Serialize, JsonSchema)]
pub struct Run {
    pub release: ReleaseId,
    /// What names its row in that release.
    pub endpoint: String,
    pub version: Option<String>,
    pub state: State,
    pub reason: Option<Reason>,
    /// After this run.
    pub life: Option<Life>,
    pub axes: Axes,
    pub contract_sha256: Option<Digest>,
    /// How its tools differ from the last that were read whole. Null if none were, or if evidence is lacking.
    pub changes: Option<Vec<Change>>,
    #[serde(skip)]
    is_hostile: bool,
    // Kept only for a package whose contract changes, and only until `changes` is filled in.
    #[serde(skip)]
    tools: Option<Arc<[Tool]>>,
}

impl Run {
    /// Lower is better: a run that works, then one that neither works nor counts towards death, and then one that does.
    fn severity(&self) -> u8 {
        if self.state == State::Runs {
            0
        } else if RUBRIC.failed_states.contains(&self.state) {
            2
        } else {
            1
        }
    }

    fn cycle(&self) -> Cycle {
        Cycle { state: self.state, score: RUBRIC.score(&self.axes).unwrap_or(0) }
    }
}

/// Verifies these releases, in whatever order they are given, and judges the packages of the newest.
pub fn lives(folders: &[PathBuf], trust: &Trust, progress: Progress<'_>) -> Result<Lives, Error> {
    let keep = Keep { changed: Some(LivesBuilder::LISTS), ..Keep::default() };
    let mut builder = LivesBuilder::default();
    for release in open_series(folders, AnyKind::of(&Packages))?.verify(trust, keep, progress) {
        builder.add(&release?)?;
    }
    Ok(builder.finish())
}

/// One package's run in each cycle. It is `None` for a cycle that did not have the package.
type History = Vec<Option<Run>>;
type ListsByHash = HashMap<Digest, Arc<[Tool]>>;

/// Takes the releases of one series of package censuses, oldest first.
#[derive(Default)]
pub struct LivesBuilder {
    releases: Vec<Cited>,
    lab_data: bool,
    /// By package.
    histories: BTreeMap<String, History>,
}

impl LivesBuilder {
    /// The tool lists that the releases must have kept. A package may be absent from the releases between two runs.
    pub const LISTS: ChangedLists = ChangedLists { served_by, compared_with: ComparedWith::AllReleases };

    pub fn add(&mut self, release: &VerifiedRelease) -> files::Result<()> {
        let record = release.record();
        let _span = tracing::info_span!("life", release = %record.id).entered();
        let cycle = self.releases.len();
        for outcome in release.rows()? {
            let outcome = outcome?;
            let Some(row) = outcome.fields::<Packages>() else { continue };
            let run = run_of(outcome.endpoint(), row, release);
            let history = self.histories.entry(package_name(outcome.endpoint(), &row.details)).or_default();
            history.resize_with(cycle + 1, || None);
            // Listings may name several versions, and a package is no worse than the best of them.
            if history[cycle].as_ref().is_none_or(|other| run.severity() < other.severity()) {
                history[cycle] = Some(run);
            }
        }
        self.lab_data = record.lab_data;
        self.releases.push(Cited {
            id: record.id.clone(),
            record_sha256: release.records().newest().sha256,
            not_checked: release.records().not_checked().to_vec(),
        });
        Ok(())
    }

    pub fn finish(mut self) -> Lives {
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
        tools: release.tool_lists().and_then(|lists| lists.tools(endpoint)).cloned(),
    }
}

/// The lists of the packages that have had more than one contract. They go by hash, so that a list from one release
/// also stands for the same contract in a release whose evidence is withheld.
fn take_lists(histories: &mut BTreeMap<String, History>) -> ListsByHash {
    let mut lists = ListsByHash::new();
    for history in histories.values_mut() {
        let contracts: HashSet<_> = history.iter().flatten().filter_map(|run| run.contract_sha256).collect();
        for run in history.iter_mut().flatten() {
            if let Some(tools) = run.tools.take()
                && let Some(hash) = run.contract_sha256
                && contracts.len() > 1
            {
                lists.insert(hash, tools);
            }
        }
    }
    lists
}

fn judge(package: String, history: History, lists: &ListsByHash) -> Option<Verdict> {
    let cycles: Vec<_> = history.iter().map(|run| run.as_ref().map(Run::cycle)).collect();
    let mut judgements = RUBRIC.judge(&cycles);
    let mut runs = Vec::new();
    let mut previous_contract = None;
    for (run, judgement) in history.into_iter().zip(&judgements) {
        let Some(mut run) = run else { continue };
        run.life = judgement.life;
        if let Some(contract) = run.contract_sha256 {
            run.changes = previous_contract.and_then(|previous| changes_between(previous, contract, lists));
            previous_contract = Some(contract);
        }
        runs.push(run);
    }
    let last_run = runs.last()?;
    let judgement = judgements.pop()?;
    Some(Verdict {
        package,
        life: judgement.life,
        why: judgement.why,
        score: if last_run.state == State::Runs { RUBRIC.score(&last_run.axes) } else { None },
        self_described_hostile: last_run.is_hostile,
        runs,
    })
}

/// `None` if the contracts differ and a list is not at hand.
fn changes_between(before: Digest, after: Digest, lists: &ListsByHash) -> Option<Vec<Change>> {
    if before == after {
        return Some(Vec::new());
    }
    Some(diff(lists.get(&before)?, lists.get(&after)?))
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
