//! The `merge` stage: joins the journals of shards, and seals them as if one machine had made them all.

use std::{
    collections::{BTreeMap, btree_map::Entry},
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use census_model::{
    Digest, Progress,
    evidence::Shard,
    figures::ProbeSummary,
    files::{self, At, FileEntry},
    layout,
    run::{Run, Stage},
};

use super::{
    seal::seal,
    state::{ProbePlan, ProbeState},
};
use crate::Error;

/// Where the journals are joined, until the result is known to be good.
const JOINED_JOURNAL: &str = "journal/merging.jsonl.gz";

/// `run` may be new, or the planned folder that the shards were copied from, or one of the shards.
#[tracing::instrument(skip_all)]
pub fn merge(run: &Run, folders: &[PathBuf], progress: &dyn Progress) -> Result<ProbeSummary, Error> {
    let mut shards = ShardSet::new(run)?;
    for folder in folders {
        shards.add(folder)?;
    }
    let shards = shards.all()?;
    if !run.has(Stage::Plan) {
        run.take_plan_of(shards[0])?;
    }
    let plan = run.plan()?;
    let state = join_journals(run, &shards, &ProbePlan::read(run, &plan)?, progress)?;
    seal(run, &state, &plan, None)
}

/// The plan that all shards must follow, and the folder that showed it first.
struct ExpectedPlan<'a> {
    sha256: Digest,
    folder: &'a Path,
}

struct ShardFolder<'a> {
    as_given: &'a Path,
    canonical: PathBuf,
}

/// The shards that have been named so far.
struct ShardSet<'a> {
    target: &'a Run,
    target_canonical: PathBuf,
    /// By canonical path, without the target. A folder is opened only once, since that locks it.
    opened: BTreeMap<PathBuf, Run>,
    plan: Option<ExpectedPlan<'a>>,
    folders: BTreeMap<Shard, ShardFolder<'a>>,
}

impl<'a> ShardSet<'a> {
    fn new(target: &'a Run) -> Result<Self, Error> {
        let target_canonical = target.root().canonicalize().at(target.root())?;
        let mut plan = None;
        if target.has(Stage::Plan) {
            plan = Some(ExpectedPlan { sha256: target.plan()?.sha256, folder: target.root() });
        }
        Ok(Self { target, target_canonical, opened: BTreeMap::new(), plan, folders: BTreeMap::new() })
    }

    fn run_at(&self, canonical: &Path) -> &Run {
        self.opened.get(canonical).unwrap_or(self.target)
    }

    fn add(&mut self, folder: &'a Path) -> Result<(), Error> {
        let canonical = folder.canonicalize().at(folder)?;
        if canonical != self.target_canonical
            && let Entry::Vacant(entry) = self.opened.entry(canonical.clone())
        {
            entry.insert(Run::open(folder)?);
        }
        let probe = self.run_at(&canonical).probe()?.summary;
        let refuse = |why: String| Err(Error::Input(format!("{} {why}", folder.display())));
        let Some(shard) = probe.shard else {
            return refuse("is not a shard; probe each part with --shard I/N".to_owned());
        };
        let expected = self.plan.get_or_insert(ExpectedPlan { sha256: probe.plan_sha256, folder });
        if probe.plan_sha256 != expected.sha256 {
            let first = expected.folder.display();
            return refuse(format!(
                "is foreign: it follows another plan than {first}; plan once, and copy that folder"
            ));
        }
        if let Some(other) = self.folders.keys().find(|other| other.count != shard.count) {
            return refuse(format!(
                "is foreign: it is shard {shard}, of another split than {other}; use one N for all"
            ));
        }
        if let Some(twin) = self.folders.insert(shard, ShardFolder { as_given: folder, canonical }) {
            return refuse(format!(
                "doubles {}: both are shard {shard}; give each shard once",
                twin.as_given.display()
            ));
        }
        Ok(())
    }

    /// In order, and never none. Fails if one is missing.
    fn all(&self) -> Result<Vec<&Run>, Error> {
        let count = self.folders.keys().next().map_or(1, |shard| shard.count);
        let mut runs = Vec::new();
        let mut missing = Vec::new();
        for shard in (1..=count).map(|index| Shard { index, count }) {
            match self.folders.get(&shard) {
                Some(folder) => runs.push(self.run_at(&folder.canonical)),
                None => missing.push(shard.to_string()),
            }
        }
        if !missing.is_empty() {
            return Err(Error::Input(format!(
                "missing shard {}; probe it, and name its folder too",
                missing.join(", ")
            )));
        }
        Ok(runs)
    }
}

fn join_journals(run: &Run, shards: &[&Run], plan: &ProbePlan, progress: &dyn Progress) -> Result<ProbeState, Error> {
    let joined = run.path(JOINED_JOURNAL);
    let state = match join_and_check(shards, &joined, plan, progress) {
        Ok(state) => state,
        Err(error) => {
            fs::remove_file(&joined).ok();
            return Err(error);
        }
    };
    let journal = run.path(layout::PROBE_JOURNAL);
    if journal.exists() && FileEntry::of_stored(&journal)? != FileEntry::of_stored(&joined)? {
        progress.notice(&format!("the earlier probe in {} moves to superseded/", run.root().display()));
        run.supersede(Stage::Probe, &[layout::PROBE_JOURNAL])?;
    }
    fs::rename(&joined, &journal).at(&journal)?;
    Ok(state)
}

fn join_and_check(
    shards: &[&Run],
    joined: &Path,
    plan: &ProbePlan,
    progress: &dyn Progress,
) -> Result<ProbeState, Error> {
    concatenate(shards, joined)?;
    let Some(state) = ProbeState::read(joined, plan, progress)? else {
        return Err(Error::Input("a shard's journal follows another plan; probe that shard again".to_owned()));
    };
    // A shard that was taken up again and then killed has a summary that is older than its journal.
    for (run, index) in shards.iter().zip(1..) {
        let shard = Shard { index, count: shards.len() as u32 };
        if state.indices(Some(shard)).any(|index| is_unfinished(&state, index)) {
            return Err(Error::Input(format!("{} is unfinished; run its probe command again", run.root().display())));
        }
    }
    Ok(state)
}

fn is_unfinished(state: &ProbeState, index: usize) -> bool {
    match state.standing(index) {
        Some(standing) => standing.second_try_at.is_some() && standing.outcome.skip().is_none(),
        None => true,
    }
}

fn concatenate(shards: &[&Run], joined: &Path) -> files::Result<()> {
    files::make_parent(joined)?;
    let mut file = File::create(joined).at(joined)?;
    for shard in shards {
        io::copy(&mut files::open(&shard.path(layout::PROBE_JOURNAL))?, &mut file).at(joined)?;
    }
    file.sync_all().at(joined)
}
