//! The Merkle tree over a record's rows, by which one row can be proved without its release.
//!
//! A leaf covers a line of the plan, its row and, if the release publishes its evidence, the events that the row rests on.

mod events;
pub(crate) mod merkle;
mod paths;

use std::path::Path;

use census_model::{
    Digest,
    files::{self, FileError, Lines, MAX_ROW_BYTES, all_rows},
    layout,
};
pub(crate) use events::Events;
pub use paths::{RowPath, RowPaths};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Record,
    evidence::EvidenceFiles,
    parallel::map_files,
    rows::{record_file, row_file},
};

/// The Merkle tree that has a leaf for each row, in rank order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Tree {
    pub leaves: u32,
    pub root: Digest,
}

impl Tree {
    fn of(leaves: &[Leaf]) -> Self {
        let hashes: Vec<_> = leaves.iter().map(|leaf| leaf.sha256).collect();
        Self { leaves: leaves.len() as u32, root: merkle::root(&hashes) }
    }
}

/// A line of `tree/leaves.jsonl.gz`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Leaf {
    pub sha256: Digest,
    /// Which of the files of attempts has those of its row, from 0 in the order of their names. Null if they are withheld.
    pub file: Option<usize>,
}

#[derive(Deserialize)]
struct Ranked {
    rank: u32,
}

/// The files of the rows that were measured, and of those that were not.
pub(crate) fn row_files(root: &Path, record: &Record) -> files::Result<[std::path::PathBuf; 2]> {
    Ok([row_file(root, record, layout::RESULTS)?, row_file(root, record, layout::NOT_ATTEMPTED)?])
}

fn derive(evidence: EvidenceFiles<'_>) -> files::Result<Vec<Leaf>> {
    Ok(contents(evidence)?.into_iter().map(|(hashes, file)| Leaf { sha256: merkle::leaf(hashes), file }).collect())
}

/// For each leaf, the hashes that it is over, and its file of attempts.
fn contents(evidence: EvidenceFiles<'_>) -> files::Result<Vec<(Vec<Digest>, Option<usize>)>> {
    let EvidenceFiles { root, record, .. } = evidence;
    let mut contents: Vec<(Vec<Digest>, Option<usize>)> = Vec::new();
    let mut plan = Lines::open(&root.join(layout::PLAN), MAX_ROW_BYTES)?;
    while let Some(hash) = plan.next_with(|line| files::Result::Ok(Digest::of(line)))? {
        contents.push((vec![hash], None));
    }
    let mut add = |rank: u32, hashes: &[Digest], file| {
        let unplanned = || FileError::invalid(&root.join(layout::PLAN), format!("it has no rank {rank}"));
        let content = contents.get_mut((rank as usize).wrapping_sub(1)).ok_or_else(unplanned)?;
        content.0.extend(hashes);
        content.1 = file;
        files::Result::Ok(())
    };

    for path in row_files(root, record)? {
        let mut lines = Lines::open(&path, MAX_ROW_BYTES)?;
        while let Some(Ranked { rank }) = lines.next_row()? {
            add(rank, &[Digest::of(lines.line().trim_ascii_end())], None)?;
        }
    }
    if record.publishes_evidence() {
        for (file, rows) in event_hashes(evidence)?.into_iter().enumerate() {
            for (rank, hashes) in rows {
                add(rank, &hashes, Some(file))?;
            }
        }
    }
    Ok(contents)
}

/// By rank, the hashes of the events that a row rests on.
type RowEvents = Vec<(u32, Vec<Digest>)>;

/// For each file of attempts.
fn event_hashes(evidence: EvidenceFiles<'_>) -> files::Result<Vec<RowEvents>> {
    let mut invocations = Events::new();
    invocations.read(evidence.lines(&evidence.root.join(layout::INVOCATIONS))?, |line| Digest::of(line))?;
    let of_files = map_files(&evidence.paths(layout::ATTEMPTS), |path| {
        let mut events = invocations.clone();
        let expansion = evidence.packs.expansion_of(path)?;
        let mut hashes = expansion.lines.iter().copied();
        // A file that has grown meanwhile gives another root.
        events.read(Lines::of_evidence(path)?.without_bodies(evidence.packs), |_| {
            hashes.next().unwrap_or(Digest([0; 32]))
        })?;
        Ok(events.ranks().map(|rank| (rank, events.of_row(rank))).collect())
    });
    of_files.into_iter().collect()
}

/// Writes the leaves of a record whose rows are in place, and pins them and their root in it.
pub(crate) fn plant(root: &Path, record: &mut Record) -> files::Result<()> {
    let leaves = derive(EvidenceFiles { root, disclosed: None, record, packs: &files::Packs::of(root) })?;
    let name = record.row_file(layout::LEAVES).map_err(|why| FileError::invalid(root, why))?;
    let entry = files::write_rows(&name.under(root), &leaves)?;
    record.published_files.insert(name, entry);
    record.tree = Some(Tree::of(&leaves));
    Ok(())
}

/// Fails unless the record's tree, if it has one, is that of its rows and of any evidence that it publishes.
pub(crate) fn check(evidence: EvidenceFiles<'_>) -> files::Result<()> {
    let EvidenceFiles { root, record, .. } = evidence;
    let Some(stated) = record.tree else { return Ok(()) };
    let path = row_file(root, record, layout::LEAVES)?;
    let is_listed = record.row_file(layout::LEAVES).is_ok_and(|name| record.published_files.contains_key(&name));
    let leaves = derive(evidence)?;
    if !is_listed || all_rows::<Leaf>(&path)? != leaves {
        return Err(FileError::invalid(&path, "it does not have the leaves of the rows"));
    }
    if Tree::of(&leaves) != stated {
        return Err(FileError::invalid(&record_file(root, record), "its tree is not that of the rows"));
    }
    Ok(())
}
