//! Joins the journals of shards, and seals them as if one machine had made them all.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use census_model::{
    Progress,
    evidence::Shard,
    figures::ProbeSummary,
    files::{self, At, FileEntry},
    layout,
    plan::PlanSummary,
    run::{Finished, Run, Stage},
};

use super::{ledger::Ledger, seal::seal};
use crate::Error;

/// `run` may be new, or the planned folder that the shards were copied from, or one of the shards.
pub fn merge(run: &Run, folders: &[PathBuf], progress: &dyn Progress) -> Result<ProbeSummary, Error> {
    let mut opened: BTreeMap<PathBuf, Option<Run>> =
        BTreeMap::from([(run.root().canonicalize().at(run.root())?, None)]);
    let mut shards = BTreeMap::new();
    let mut plan_sha256 = run.has(Stage::Plan).then(|| run.plan()).transpose()?.map(|plan| (plan.sha256, run.root()));
    for folder in folders {
        let identity = folder.canonicalize().at(folder)?;
        if !opened.contains_key(&identity) {
            opened.insert(identity.clone(), Some(Run::open(folder)?));
        }
        let probe = opened[&identity].as_ref().unwrap_or(run).probe()?.summary;
        let refuse = |why: String| Err(Error::Input(format!("{} {why}", folder.display())));
        let Some(shard) = probe.shard else {
            return refuse("is not a shard; probe each part with --shard I/N".to_owned());
        };
        let (expected, first) = *plan_sha256.get_or_insert((probe.plan_sha256, folder));
        if probe.plan_sha256 != expected {
            return refuse(format!(
                "is foreign: it follows another plan than {}; plan once, and copy that folder",
                first.display()
            ));
        }
        if let Some(other) = shards.keys().find(|other: &&Shard| other.count != shard.count) {
            return refuse(format!(
                "is foreign: it is shard {shard}, of another split than {other}; use one N for all"
            ));
        }
        if let Some((twin, _)) = shards.insert(shard, (folder, identity)) {
            return refuse(format!("doubles {}: both are shard {shard}; give each shard once", twin.display()));
        }
    }
    let count = shards.keys().next().map_or(1, |shard| shard.count);
    let missing: Vec<_> = (1..=count)
        .map(|index| Shard { index, count })
        .filter(|shard| !shards.contains_key(shard))
        .map(|shard| shard.to_string())
        .collect();
    if !missing.is_empty() {
        return Err(Error::Input(format!("missing shard {}; probe it, and name its folder too", missing.join(", "))));
    }
    let runs: Vec<_> = shards.values().map(|(_, identity)| opened[identity].as_ref().unwrap_or(run)).collect();
    if !run.has(Stage::Plan) {
        run.take_plan_of(runs[0])?;
    }
    let plan = run.plan()?;
    let ledger = join_journals(run, &runs, &plan, progress)?;
    seal(run, &ledger, &plan, None)
}

fn join_journals(
    run: &Run,
    shards: &[&Run],
    plan: &Finished<PlanSummary>,
    progress: &dyn Progress,
) -> Result<Ledger, Error> {
    let joined = run.path("journal/merging.jsonl.gz");
    let journal = run.path(layout::PROBE_JOURNAL);
    let ledger =
        concatenate(shards, &joined).map_err(Error::from).and_then(|()| Ledger::read(&joined, run, plan, progress));
    let ledger = ledger.and_then(|ledger| finished(ledger, shards)).inspect_err(|_| drop(fs::remove_file(&joined)))?;
    if journal.exists() && FileEntry::of_stored(&journal)? != FileEntry::of_stored(&joined)? {
        progress.notice(&format!("the earlier probe in {} moves to superseded/", run.root().display()));
        run.supersede(Stage::Probe, &[layout::PROBE_JOURNAL])?;
    }
    fs::rename(&joined, &journal).at(&journal)?;
    Ok(ledger)
}

fn concatenate(shards: &[&Run], joined: &Path) -> files::Result<()> {
    files::make_parent(joined)?;
    let mut out = File::create(joined).at(joined)?;
    for shard in shards {
        io::copy(&mut files::open(&shard.path(layout::PROBE_JOURNAL))?, &mut out).at(joined)?;
    }
    out.sync_all().at(joined)
}

/// A shard that was taken up again and then killed has a summary that is older than its journal.
fn finished(ledger: Option<Ledger>, shards: &[&Run]) -> Result<Ledger, Error> {
    let ledger = ledger
        .ok_or_else(|| Error::Input("a shard's journal follows another plan; probe that shard again".to_owned()))?;
    for (run, index) in shards.iter().zip(1..) {
        let is_open = |index: usize| {
            ledger.standings[index].as_ref().is_none_or(|s| s.second_try_at.is_some() && s.outcome.skip().is_none())
        };
        if ledger.indices(Some(Shard { index, count: shards.len() as u32 })).any(is_open) {
            return Err(Error::Input(format!("{} is unfinished; run its probe command again", run.root().display())));
        }
    }
    Ok(ledger)
}
