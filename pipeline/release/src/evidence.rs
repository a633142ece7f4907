//! Finds a record's evidence files, and replays the attempts in them.
//!
//! Evidence is either published inside the release, or withheld and later disclosed in a folder of its own. Verifying,
//! regrading and `show` all reach it through [`EvidenceFiles`].

use std::{
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use census_kinds::{Evidence, History, Invocations, ListWatcher, Outcome, Replayer, Rules};
use census_model::{
    files::{self, FileError, RelativePath},
    layout,
    plan::Planned,
};

use crate::{Record, parallel::map_files};

/// Where a withheld file is. The disclosed folder may be a run folder, or the `evidence` folder of one.
pub(crate) fn locate_withheld(root: &Path, disclosed: Option<&Path>, name: &RelativePath) -> PathBuf {
    match disclosed {
        Some(folder) if folder.join(layout::EVIDENCE).is_dir() => name.under(folder),
        Some(folder) => folder.join(name.as_str().trim_start_matches(layout::EVIDENCE)),
        None => name.under(root),
    }
}

#[derive(Clone, Copy)]
pub(crate) struct EvidenceFiles<'a> {
    /// The release's folder.
    pub root: &'a Path,
    pub disclosed: Option<&'a Path>,
    pub record: &'a Record,
}

impl EvidenceFiles<'_> {
    /// The files that the record lists, published or withheld, whose names start with `prefix`.
    pub fn paths(&self, prefix: &str) -> Vec<PathBuf> {
        let names = self.record.published_files.keys().chain(self.record.withheld_files.keys());
        names.filter(|name| name.as_str().starts_with(prefix)).map(|name| self.locate(name)).collect()
    }

    fn locate(&self, name: &RelativePath) -> PathBuf {
        if self.record.withheld_files.contains_key(name) {
            locate_withheld(self.root, self.disclosed, name)
        } else {
            name.under(self.root)
        }
    }

    pub fn are_all_present(&self) -> bool {
        self.paths(layout::EVIDENCE).iter().all(|path| path.exists())
    }

    pub fn invocations(&self, gathered: Rules) -> files::Result<Invocations> {
        match self.paths(layout::INVOCATIONS).first() {
            Some(path) => Evidence::open(path)?.invocations(gathered),
            None => Err(FileError::invalid(&self.root.join(layout::INVOCATIONS), "the record does not list it")),
        }
    }

    /// Replays every attempt, and gives what `keep` makes of each endpoint's outcome, in rank order.
    pub fn replay<T: Send>(
        &self,
        plan: &[Planned],
        invocations: &Invocations,

        watcher: Option<ListWatcher<'_>>,
        keep: impl Fn(Outcome) -> T + Sync,
    ) -> files::Result<Vec<T>> {
        let empty_slots: Vec<Option<T>> = plan.iter().map(|_| None).collect();
        let slots = Mutex::new(empty_slots);
        // Tells whether the endpoint had no outcome yet.
        let store = |outcome: Outcome| {
            let index = outcome.rank() as usize - 1;
            let kept = keep(outcome);
            let mut slots = slots.lock().unwrap_or_else(PoisonError::into_inner);
            slots[index].replace(kept).is_none()
        };
        let results = map_files(&self.paths(layout::ATTEMPTS), |path| {
            History::new(Replayer::new(invocations).watched_by(watcher)).replay_file(path, plan, store)
        });
        for result in results {
            result?;
        }
        let slots = slots.into_inner().unwrap_or_else(PoisonError::into_inner);
        slots.into_iter().zip(plan).map(|(slot, planned)| slot.ok_or_else(|| self.no_attempt_at(planned))).collect()
    }

    fn no_attempt_at(&self, planned: &Planned) -> FileError {
        FileError::invalid(&self.root.join(layout::EVIDENCE), format!("it has no attempt at {}", planned.endpoint))
    }
}
