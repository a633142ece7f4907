//! The Merkle paths of all rows at once, with which a browser can check one row and need no other file but the record.

use census_model::{
    Digest,
    files::{self, Lines, MAX_ROW_BYTES},
};
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Ranked, contents,
    merkle::{self, Levels},
    row_files,
};
use crate::evidence::EvidenceFiles;

/// A row, and what leads from it to its record's root.
#[derive(Serialize, JsonSchema)]
pub struct RowPath<'a> {
    /// The hash of its line of the plan.
    pub planned: Digest,
    /// Its line, as it was signed.
    pub row: &'a str,
    /// The hashes of the lines of evidence that it rests on.
    pub evidence: &'a [Digest],
    pub path: Vec<Digest>,
}

/// All three are in the order of the plan.
pub struct RowPaths {
    contents: Vec<Vec<Digest>>,
    rows: Vec<String>,
    levels: Levels,
}

impl RowPaths {
    pub(crate) fn of(evidence: EvidenceFiles<'_>) -> files::Result<Self> {
        let contents: Vec<_> = contents(evidence)?.into_iter().map(|(hashes, _)| hashes).collect();
        let mut rows = vec![String::new(); contents.len()];
        for path in row_files(evidence.root, evidence.record)? {
            let mut lines = Lines::open(&path, MAX_ROW_BYTES)?;
            while let Some(Ranked { rank }) = lines.next_row()? {
                if let Some(row) = rows.get_mut((rank as usize).wrapping_sub(1)) {
                    *row = String::from_utf8_lossy(lines.line().trim_ascii_end()).into_owned();
                }
            }
        }
        let leaves = contents.iter().map(|hashes| merkle::leaf(hashes.iter().copied())).collect();
        Ok(Self { contents, rows, levels: Levels::of(leaves) })
    }

    pub fn of_rank(&self, rank: u32) -> Option<RowPath<'_>> {
        let index = (rank as usize).checked_sub(1)?;
        let [planned, _row, evidence @ ..] = self.contents.get(index)?.as_slice() else { return None };
        Some(RowPath { planned: *planned, row: &self.rows[index], evidence, path: self.levels.path(index) })
    }
}
