//! Answers to look-ups that are kept between runs for a week, in a journal for each day.
//!
//! Runs can share the folder: each writes only to a journal that it has locked, and changes none that it reads.

use std::{
    fs::{self, File, TryLockError},
    path::{Path, PathBuf},
    time::Duration,
};

use census_model::{
    Timestamp,
    evidence::ReachAnswer,
    files::{At, FileError, Result},
};
use serde::de::IgnoredAny;

use crate::journal::{self, Journal};

/// Another format gets another folder.
const FOLDER: &str = "signals-v1";
const ENDING: &str = ".jsonl.gz";
const MAX_AGE: Duration = Duration::from_secs(7 * 24 * 3600);

/// The journal to which this run adds.
pub(super) struct Cache {
    journal: Journal,
    _lock: File,
}

impl Cache {
    /// The wanted answers that are fresh enough.
    pub fn read(root: &Path, is_wanted: impl Fn(&ReachAnswer) -> bool) -> Result<Vec<ReachAnswer>> {
        let now = Timestamp::now();
        let mut answers = Vec::new();
        for path in journals(root)? {
            let read = journal::peek(&path, |answer: ReachAnswer| {
                let asked = answer.page.exchange.received.started;
                if asked <= now && now.since(asked) <= MAX_AGE && is_wanted(&answer) {
                    answers.push(answer);
                }
            });
            match read {
                // Another run has just removed it.
                Err(error) if error.is_missing() => {}
                other => other?,
            }
        }
        Ok(answers)
    }

    /// Takes the first of today's journals that no other run holds, and removes those that have expired.
    pub fn open(root: &Path) -> Result<Self> {
        let folder = root.join(FOLDER);
        let today = Timestamp::now().date();
        fs::create_dir_all(&folder).at(&folder)?;
        remove_expired(root)?;
        let mut number = 0;
        loop {
            number += 1;
            let path = folder.join(format!("{today}-{number}{ENDING}"));
            let lock = File::options().append(true).create(true).open(&path).at(&path)?;
            match lock.try_lock() {
                Ok(()) => {
                    let journal = Journal::open(&path, |_, IgnoredAny, _| Ok(()))?;
                    return Ok(Self { journal, _lock: lock });
                }
                Err(TryLockError::WouldBlock) => {}
                Err(TryLockError::Error(cause)) => return Err(FileError { path, cause }),
            }
        }
    }

    pub fn add(&self, answer: &ReachAnswer) -> Result<()> {
        self.journal.append(answer)?;
        Ok(())
    }

    pub fn sync(&self) -> Result<()> {
        self.journal.sync()
    }
}

fn remove_expired(root: &Path) -> Result<()> {
    for path in journals(root)? {
        let Ok(written) = path.metadata().and_then(|file| file.modified()) else { continue };
        if written.elapsed().is_ok_and(|age| age > MAX_AGE)
            && let Err(error) = fs::remove_file(path)
        {
            // One that stays does no harm.
            tracing::debug!(%error, "an expired journal stays in the cache");
        }
    }
    Ok(())
}

fn journals(root: &Path) -> Result<Vec<PathBuf>> {
    let folder = root.join(FOLDER);
    if !folder.exists() {
        return Ok(Vec::new());
    }
    let mut paths = Vec::new();
    for entry in folder.read_dir().at(&folder)? {
        let path = entry.at(&folder)?.path();
        if path.to_string_lossy().ends_with(ENDING) {
            paths.push(path);
        }
    }
    paths.sort();
    Ok(paths)
}
