//! The life states of packages over a series of releases. Like a trend, it is a view that cites its records.

mod rubric;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use census_contract::diff::{Change, diff};
use census_kinds::ListWatcher;
use census_model::{
    Digest, Kind,
    plan::Planned,
    record::ReleaseId,
    row::{Outcome, Reason, State},
    schema_tag,
    sibling::Detail,
};
use census_release::{Chain, verify::Step};
use census_toolset::Tool;
pub use rubric::{Axes, Axis, Life, RUBRIC, Rubric};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{Error, Trust, series::in_order};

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
}

type Lists = HashMap<Digest, Vec<Tool>>;
/// For each package, its run in each cycle.
type Runs = BTreeMap<String, Vec<Option<Run>>>;

/// `progress` is told of each release before it is verified, and `newest` sees the tool lists of the last.
pub fn lives(
    releases: &[PathBuf],
    trust: &Trust,
    progress: &dyn Fn(&Path),
    newest: ListWatcher<'_>,
) -> Result<Lives, Error> {
    let chains: Vec<_> = in_order(releases, Kind::Packages)?.into_iter().map(|(_, chain)| chain).collect();
    let mut runs = Runs::new();
    for (cycle, chain) in chains.iter().enumerate() {
        gather(chain, cycle, chains.len(), &mut runs)
            .or_else(|unreadable| trust.verify_rows(chain, None).and(Err(unreadable)))?;
    }
    let mut lists = HashMap::new();
    let mut cited = Vec::new();
    for (cycle, chain) in chains.iter().enumerate() {
        progress(&chain.root);
        let (not_checked, changed) =
            verified_lists(chain, cycle, &runs, trust, (cycle + 1 == chains.len()).then_some(newest))?;
        lists.extend(changed);
        cited.push(Cited { id: chain.newest().record.id.clone(), record_sha256: chain.newest().sha256, not_checked });
    }
    let mut packages: Vec<_> = runs.into_iter().filter_map(|(package, runs)| verdict(package, runs, &lists)).collect();
    let living = packages.iter().filter(|it| matches!(it.life, Some(Life::Alive | Life::Resurrected)));
    let living: Vec<_> = living.filter_map(|verdict| verdict.runs.last()).collect();
    let is_constant = |axis: &Axis| living.iter().filter_map(|run| run.axes[axis]).collect::<BTreeSet<_>>().len() < 2;
    let constant_axes: Vec<_> = Axis::ALL.iter().copied().filter(is_constant).collect();
    let constant_weight = constant_axes.iter().map(|axis| RUBRIC.weights[axis]).sum();
    packages.iter_mut().for_each(|verdict| verdict.score = verdict.score.filter(|_| constant_weight <= 50));
    Ok(Lives {
        schema: LifeSchema::V1,
        rubric: &RUBRIC,
        lab_data: chains.iter().any(|chain| chain.newest().record.lab_data),
        releases: cited,
        constant_axes,
        constant_weight,
        packages,
    })
}

fn gather(chain: &Chain, cycle: usize, cycles: usize, runs: &mut Runs) -> Result<(), Error> {
    for outcome in chain.outcomes()? {
        let Outcome::Sibling(row) = outcome? else { continue };
        let Detail::Packages(package) = &row.detail else { continue };
        let name =
            if package.pinned { row.endpoint.clone() } else { format!("{}:{}", package.ecosystem, package.name) };
        let run = Run {
            release: chain.newest().record.id.clone(),
            endpoint: row.endpoint.clone(),
            version: package.version.clone().or(package.listed_version.clone()),
            state: row.state,
            reason: row.reason,
            life: None,
            axes: RUBRIC.axes(package, row.started),
            contract_sha256: package.served.contract.contract_sha256,
            changes: None,
            is_hostile: package.self_described_hostile == Some(true),
        };
        // Listings may name several versions, and a package is no worse than the best of them.
        let badness = |run: &Run| (run.state != State::Runs, RUBRIC.failed_states.contains(&run.state));
        let slot = &mut runs.entry(name).or_insert_with(|| (0..cycles).map(|_| None).collect())[cycle];
        if slot.as_ref().is_none_or(|known| badness(&run) < badness(known)) {
            *slot = Some(run);
        }
    }
    Ok(())
}

/// Verifies a release, and gives the lists of the packages that have had another, by their hashes.
fn verified_lists(
    chain: &Chain,
    cycle: usize,
    runs: &Runs,
    trust: &Trust,
    also: Option<ListWatcher<'_>>,
) -> Result<(Vec<Step>, Lists), Error> {
    let wanted = runs.values().filter_map(|runs| {
        let own = runs[cycle].as_ref()?;
        let hash = own.contract_sha256?;
        runs.iter()
            .flatten()
            .any(|other| other.contract_sha256.is_some_and(|it| it != hash))
            .then_some((own.endpoint.as_str(), hash))
    });
    let (wanted, lists): (HashMap<_, _>, _) = (wanted.collect(), Mutex::new(HashMap::new()));
    let watcher = |planned: &Planned, tools: Option<&[Tool]>| {
        also.inspect(|watcher| watcher(planned, tools));
        let found = wanted.get(planned.endpoint.as_str()).copied().zip(tools.map(<[Tool]>::to_vec));
        lists.lock().unwrap_or_else(PoisonError::into_inner).extend(found);
    };
    let not_checked = trust.verify_rows(chain, Some(&watcher))?;
    Ok((not_checked, lists.into_inner().unwrap_or_else(PoisonError::into_inner)))
}

fn verdict(package: String, mut runs: Vec<Option<Run>>, lists: &Lists) -> Option<Verdict> {
    let cycles: Vec<_> =
        runs.iter().map(|run| run.as_ref().map(|run| (run.state, RUBRIC.score(&run.axes).unwrap_or(0)))).collect();
    let mut lives = RUBRIC.lives(&cycles);
    let mut before = None;
    for (run, (life, _)) in runs.iter_mut().zip(&lives).filter_map(|(run, life)| Some((run.as_mut()?, life))) {
        run.life = *life;
        run.changes = before.zip(run.contract_sha256).and_then(|(was, now): (Digest, _)| {
            if was == now { Some(Vec::new()) } else { Some(diff(lists.get(&was)?, lists.get(&now)?)) }
        });
        before = run.contract_sha256.or(before);
    }
    let last = runs.last()?.as_ref()?;
    let (life, why) = lives.pop()?;
    let score = RUBRIC.score(&last.axes).filter(|_| last.state == State::Runs);
    let self_described_hostile = last.is_hostile;
    Some(Verdict { package, life, why, score, self_described_hostile, runs: runs.into_iter().flatten().collect() })
}
