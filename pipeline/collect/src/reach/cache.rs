//! Answers that are kept between runs, in a journal for each day.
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
const OLDEST: Duration = Duration::from_secs(7 * 24 * 3600);

pub(super) struct Cache {
    journal: Journal,
    _lock: File,
}

impl Cache {
    /// The wanted answers that are fresh enough.
    pub fn recall(root: &Path, is_wanted: impl Fn(&ReachAnswer) -> bool) -> Result<Vec<ReachAnswer>> {
        let now = Timestamp::now();
        let mut answers = Vec::new();
        for path in journals(root)? {
            let read = journal::peek(&path, |answer: ReachAnswer| {
                let asked = answer.page.exchange.received.started;
                if asked <= now && now.since(asked) <= OLDEST && is_wanted(&answer) {
                    answers.push(answer);
                }
            });
            // Another run may just have removed it.
            read.or_else(|failed| if failed.is_missing() { Ok(()) } else { Err(failed) })?;
        }
        Ok(answers)
    }

    /// Takes the first of today's journals that no other run holds, and removes those that have expired.
    pub fn open(root: &Path) -> Result<Self> {
        let folder = root.join(FOLDER);
        let today = Timestamp::now().date();
        fs::create_dir_all(&folder).at(&folder)?;
        for path in journals(root)? {
            let age = path.metadata().and_then(|file| file.modified()).ok().and_then(|written| written.elapsed().ok());
            if age.is_some_and(|age| age > OLDEST) {
                // One that stays does no harm.
                let _ = fs::remove_file(path);
            }
        }
        let mut number = 0;
        loop {
            number += 1;
            let path = folder.join(format!("{today}-{number}{ENDING}"));
            let lock = File::options().append(true).create(true).open(&path).at(&path)?;
            match lock.try_lock() {
                Ok(()) => return Ok(Self { journal: Journal::open(&path, |_, IgnoredAny, _| Ok(()))?, _lock: lock }),
                Err(TryLockError::WouldBlock) => {}
                Err(TryLockError::Error(cause)) => return Err(FileError { path, cause }),
            }
        }
    }

    pub fn add(&self, answer: &ReachAnswer) -> Result<()> {
        self.journal.append(answer).map(drop)
    }

    pub fn sync(&self) -> Result<()> {
        self.journal.sync()
    }
}

fn journals(root: &Path) -> Result<Vec<PathBuf>> {
    let folder = root.join(FOLDER);
    if !folder.exists() {
        return Ok(Vec::new());
    }
    let mut paths: Vec<_> =
        folder.read_dir().at(&folder)?.map(|entry| Ok(entry.at(&folder)?.path())).collect::<Result<_>>()?;
    paths.retain(|path| path.to_string_lossy().ends_with(ENDING));
    paths.sort();
    Ok(paths)
}
