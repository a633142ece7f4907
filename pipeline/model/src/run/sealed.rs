//! Holds a probe's journal against its sealed evidence.
//!
//! Sealing copies the journal's lines as they are, so the two can be compared line by line. A journal with more has
//! gone on since the seal. One with less was lost, cut or damaged.

use std::{
    collections::HashSet,
    convert::Infallible,
    path::{Path, PathBuf},
};

use crate::{
    Digest,
    evidence::ProbeEvent,
    figures::ProbeSummary,
    files::{self, FileEntry, FileError, Lines, MAX_EVENT_BYTES, Result},
    layout,
};

/// The evidence files of a sealed probe, unchanged since they were written.
pub struct SealedEvidence {
    /// The invocations first, since attempts cite them.
    paths: Vec<PathBuf>,
}

/// Counts of events.
#[derive(Debug, Default)]
pub struct JournalComparison {
    pub in_both: usize,
    pub only_sealed: usize,
    /// Only invocations and attempts count. A robots.txt that no attempt cites is never sealed.
    pub only_journaled: usize,
}

impl SealedEvidence {
    /// `run` is the folder that `summary` is from.
    pub fn open(run: &Path, summary: &ProbeSummary) -> Result<Self> {
        let mut paths = Vec::new();
        for (name, stated) in summary.files.iter().filter(|(name, _)| name.as_str().starts_with(layout::EVIDENCE)) {
            let path = name.under(run);
            if !FileEntry::of_stored(&path)?.same_bytes(stated) {
                return Err(FileError::invalid(&path, "it has changed since it was written"));
            }
            paths.push(path);
        }
        paths.sort_by_key(|path| !path.ends_with(layout::INVOCATIONS));
        Ok(Self { paths })
    }

    /// Gives `each` the line of every event, once, in an order that a journal may have. Returns their hashes.
    pub fn each_event(&self, mut each: impl FnMut(&[u8]) -> Result<()>) -> Result<HashSet<Digest>> {
        let mut seen = HashSet::new();
        for path in &self.paths {
            let mut lines = Lines::open(path, MAX_EVENT_BYTES)?;
            let mut next_line = || lines.next_with(|line| Ok::<_, Infallible>(line.to_vec()));
            let _format = next_line()?;
            while let Some(line) = next_line()? {
                if seen.insert(Digest::of(&line)) {
                    each(&line)?;
                }
            }
        }
        Ok(seen)
    }

    /// A journal that is missing counts as empty, and a damaged one as far as it can be read.
    pub fn compare(&self, journal: &Path) -> Result<JournalComparison> {
        let sealed = self.each_event(|_| Ok(()))?;
        let mut in_both = HashSet::new();
        let mut only_journaled = 0;
        if journal.exists() {
            files::read_members(journal, |line| {
                let hash = Digest::of(line);
                if sealed.contains(&hash) {
                    in_both.insert(hash);
                } else if let Ok(ProbeEvent::Invocation(_) | ProbeEvent::Attempt(_)) = serde_json::from_slice(line) {
                    only_journaled += 1;
                }
            })?;
        }
        Ok(JournalComparison { in_both: in_both.len(), only_sealed: sealed.len() - in_both.len(), only_journaled })
    }
}
