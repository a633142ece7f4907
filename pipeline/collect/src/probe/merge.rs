//! The `merge` stage: joins the journals of shards, and seals them as if one machine had made them all.

use std::{
    collections::{BTreeMap, btree_map::Entry},
    fs::{self, File},
    io::{self, Read as _},
    path::{Path, PathBuf},
};

use census_model::{
    Digest, Progress,
    evidence::Shard,
    figures::ProbeSummary,
    files::{self, At, FileEntry},
    layout,
    run::{Run, SealedEvidence, Stage},
};

use super::{
    grades::Grades,
    restore::{Seal, restore_journal},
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
    let checked = join_and_check(run, shards, &joined, plan, progress);
    Grades::beside(&joined).remove();
    let state = match checked {
        Ok(state) => state,
        Err(error) => {
            fs::remove_file(&joined).ok();
            return Err(error);
        }
    };
    let journal = run.path(layout::PROBE_JOURNAL);
    let is_merged_already = journal.exists() && FileEntry::of_stored(&journal)? == FileEntry::of_stored(&joined)?;
    if !is_merged_already && (journal.exists() || run.has(Stage::Probe)) {
        progress.notice(&format!("the earlier probe in {} moves to superseded/", run.root().display()));
        run.supersede(Stage::Probe, &[layout::PROBE_JOURNAL])?;
    }
    fs::rename(&joined, &journal).at(&journal)?;
    Ok(state)
}

fn join_and_check(
    run: &Run,
    shards: &[&Run],
    joined: &Path,
    plan: &ProbePlan,
    progress: &dyn Progress,
) -> Result<ProbeState, Error> {
    for shard in shards {
        match_journal_to_seal(shard, plan, progress)?;
    }
    concatenate(shards, joined)?;
    let Some(state) = ProbeState::read(joined, plan, progress)? else {
        return Err(Error::Input("a shard's journal follows another plan; probe that shard again".to_owned()));
    };
    for (folder, index) in shards.iter().zip(1..) {
        let shard = Shard { index, count: shards.len() as u32 };
        if state.indices(Some(shard)).any(|index| is_unfinished(&state, index)) {
            return Err(unfinished(folder));
        }
    }
    check_loses_nothing(run, joined, &state, plan)?;
    Ok(state)
}

/// Afterwards the shard's journal has just the attempts that the shard has sealed.
fn match_journal_to_seal(shard: &Run, plan: &ProbePlan, progress: &dyn Progress) -> Result<(), Error> {
    let (summary, _) = files::read_json(&shard.path(layout::PROBE_SUMMARY))?;
    let evidence = SealedEvidence::open(shard.root(), &summary)?;
    let comparison = evidence.compare(&shard.path(layout::PROBE_JOURNAL))?;
    if comparison.only_sealed > 0 {
        restore_journal(shard, &evidence, plan, progress)?;
    } else if comparison.only_journaled > 0 {
        // It was taken up again, and then killed.
        return Err(unfinished(shard));
    }
    Ok(())
}

fn unfinished(shard: &Run) -> Error {
    Error::Input(format!("{} is unfinished; run its probe command again", shard.root().display()))
}

/// The target may have gone on since an earlier merge of these shards, or hold a fuller probe of its own.
fn check_loses_nothing(run: &Run, joined: &Path, state: &ProbeState, plan: &ProbePlan) -> Result<(), Error> {
    let Seal::Whole { summary, evidence } = Seal::of(run, plan.sha256) else { return Ok(()) };
    let comparison = evidence.compare(joined)?;
    let has_gone_on = comparison.shares_events;
    let measured = state.endpoints.standings.iter().flatten().filter(|standing| standing.outcome.skip().is_none());
    let sealed_rows = summary.files.get(layout::RESULTS).and_then(|entry| entry.rows).unwrap_or(0);
    let has_more_rows = sealed_rows > measured.count() as u64;
    if comparison.only_sealed > 0 && (has_gone_on || has_more_rows) {
        let folder = run.root().display();
        return Err(Error::Input(format!("{folder} holds a probe with more than the shards have; name a new folder")));
    }
    Ok(())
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
        let journal = shard.path(layout::PROBE_JOURNAL);
        // A torn last event would hide the next shard's.
        let whole_bytes = files::read_members(&journal, |_| {})?;
        io::copy(&mut files::open(&journal)?.take(whole_bytes), &mut file).at(joined)?;
    }
    file.sync_all().at(joined)
}
