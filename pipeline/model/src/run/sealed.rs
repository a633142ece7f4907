//! Holds a probe's journal against its sealed evidence.
//!
//! Sealing copies the journal's lines as they are, so the two can be compared line by line. A journal with more has
//! gone on since the seal. One with less was lost, cut or damaged.

use std::{
    collections::HashSet,
    convert::Infallible,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use crate::{
    Digest, Hasher,
    evidence::ProbeEvent,
    figures::ProbeSummary,
    files::{self, FileEntry, FileError, Lines, MAX_EVENT_BYTES, Result},
    layout,
};

/// The evidence files of a sealed probe, unchanged since they were written.
pub struct SealedEvidence {
    /// The invocations first, since attempts cite them.
    paths: Vec<PathBuf>,
    /// Over the hashes of those files.
    sha256: Digest,
}

#[derive(Serialize, Deserialize)]
struct SealMark {
    evidence_sha256: Digest,
    journal: FileEntry,
}

impl SealMark {
    fn path(journal: &Path) -> PathBuf {
        journal.with_extension("sealed")
    }
}

/// Counts of events.
#[derive(Debug, Default)]
pub struct JournalComparison {
    pub shares_events: bool,
    pub only_sealed: usize,
    /// Only invocations and attempts count. A robots.txt that no attempt cites is never sealed.
    pub only_journaled: usize,
}

impl SealedEvidence {
    /// `run` is the folder that `summary` is from.
    pub fn open(run: &Path, summary: &ProbeSummary) -> Result<Self> {
        let mut paths = Vec::new();
        let mut hasher = Hasher::default();
        for (name, stated) in summary.files.iter().filter(|(name, _)| name.as_str().starts_with(layout::EVIDENCE)) {
            let path = name.under(run);
            if !FileEntry::of_stored(&path)?.same_bytes(stated) {
                return Err(FileError::invalid(&path, "it has changed since it was written"));
            }
            paths.push(path);
            hasher.update(stated.sha256.0);
        }
        paths.sort_by_key(|path| !path.ends_with(layout::INVOCATIONS));
        Ok(Self { paths, sha256: hasher.finish() })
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

    /// Notes beside the journal that all of it has been sealed into this evidence, which spares most comparisons.
    pub fn mark(&self, journal: &Path) -> Result<()> {
        let mark = SealMark { evidence_sha256: self.sha256, journal: FileEntry::of_stored(journal)? };
        files::replace(&SealMark::path(journal), &files::pretty_json(&mark))?;
        Ok(())
    }

    /// `None` unless the journal is still as it was when it was sealed.
    fn compare_by_mark(&self, journal: &Path) -> Option<JournalComparison> {
        let (mark, _) = files::read_json::<SealMark>(&SealMark::path(journal)).ok()?;
        let is_unchanged = mark.evidence_sha256 == self.sha256 && FileEntry::of_stored(journal).ok()? == mark.journal;
        if is_unchanged {
            Some(JournalComparison { shares_events: true, ..JournalComparison::default() })
        } else {
            None
        }
    }

    /// A journal that is missing counts as empty, and a damaged one as far as it can be read.
    pub fn compare(&self, journal: &Path) -> Result<JournalComparison> {
        if let Some(comparison) = self.compare_by_mark(journal) {
            return Ok(comparison);
        }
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
        Ok(JournalComparison {
            shares_events: !in_both.is_empty(),
            only_sealed: sealed.len() - in_both.len(),
            only_journaled,
        })
    }
}
