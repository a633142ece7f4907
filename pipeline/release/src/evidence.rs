//! Finds a record's evidence files, and replays the attempts in them.
//!
//! Evidence is either published inside the release, or withheld and later disclosed in a folder of its own. Verifying,
//! regrading and `show` all reach it through [`EvidenceFiles`].

use std::{
    borrow::Cow,
    collections::HashMap,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
};

use census_catalogue::{Frame, Source};
use census_kinds::{Evidence, History, Invocations, Outcome, Replayer, Rules};
use census_model::{
    Method,
    files::{self, FileError, Lines, Packs, RelativePath},
    layout,
    plan::Planned,
};
use census_protocol::Finding;

use crate::{
    Record,
    parallel::{self, map_files},
};

/// Is told what the conversation behind each row found, in the order of the evidence: by host, and then by rank.
pub type Watcher<'a> = &'a dyn Fn(&Planned, &Finding);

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
    pub packs: &'a Arc<Packs>,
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

    pub fn lines(&self, path: &Path) -> files::Result<Lines> {
        Ok(Lines::of_evidence(path)?.expanded_from(self.packs))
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

    /// The frame that the catalogues' pages and the user's files give under `rules`.
    pub fn frame(&self, rules: Rules) -> files::Result<Frame> {
        let mut sources = Vec::new();
        for path in self.paths(layout::FRAME_EVIDENCE) {
            sources.push(Source::replay(self.lines(&path)?, rules.for_frame())?);
        }
        Ok(Frame::join(rules.for_frame(), sources))
    }

    /// The sources of that frame, one at a time, with what their rows say beyond their entries.
    pub fn sources_with_notes(&self, rules: Rules) -> impl Iterator<Item = files::Result<Source>> + use<> {
        let paths = self.paths(layout::FRAME_EVIDENCE).into_iter();
        let packs = self.packs.clone();
        let sources = paths.map(move |path| {
            Source::replay_with_notes(Lines::of_evidence(&path)?.expanded_from(&packs), rules.for_frame())
        });
        sources.filter(|source| !source.as_ref().is_ok_and(|source| !source.is_framed()))
    }

    /// The same lines, each with the subject that `method` reads from its listing.
    ///
    /// A subject decides what is asked, such as the arguments of a package. With the old one, a trial would pass for
    /// the one that `method` wants, and its failure would be held against the package.
    fn plan_under<'p>(
        &self,
        plan: &'p [Planned],
        gathered: Rules,
        method: &'static Method,
    ) -> files::Result<Cow<'p, [Planned]>> {
        if method == gathered.method || plan.iter().all(|planned| planned.subject.is_none()) {
            return Ok(Cow::Borrowed(plan));
        }
        let framed = self.frame(Rules { method, ..gathered })?.endpoints;
        let mut subjects: HashMap<_, _> = framed.into_iter().map(|line| (line.endpoint, line.subject)).collect();
        let mut plan = plan.to_vec();
        for planned in &mut plan {
            if let Some(subject) = subjects.remove(&planned.endpoint) {
                planned.subject = subject;
            }
        }
        Ok(Cow::Owned(plan))
    }

    /// Replays every attempt under `method`, and gives what `keep` makes of each endpoint's outcome, in rank order.
    /// `gathered` is what [`Self::invocations`] gave.
    pub fn replay<T: Send>(
        &self,
        plan: &[Planned],
        gathered: &Invocations,
        method: &'static Method,
        watcher: Option<Watcher<'_>>,
        keep: impl Fn(Outcome) -> T + Sync,
    ) -> files::Result<Vec<T>> {
        let plan = &*self.plan_under(plan, gathered.rules(), method)?;
        let invocations = &gathered.under(method);
        let empty_slots: Vec<Option<T>> = plan.iter().map(|_| None).collect();
        let slots = Mutex::new(empty_slots);
        // Tells whether the endpoint had no outcome yet.
        let store = |outcome: Outcome| {
            let index = outcome.rank() as usize - 1;
            let kept = keep(outcome);
            let mut slots = slots.lock().unwrap_or_else(PoisonError::into_inner);
            slots[index].replace(kept).is_none()
        };
        let keeps_findings = watcher.is_some();
        let replay_file = |path: &PathBuf| {
            let mut findings = Vec::new();
            History::new(Replayer::new(invocations)).replay_file(
                Evidence::of(self.lines(path)?)?,
                plan,
                |outcome, finding| {
                    if let Some(finding) = finding.filter(|_| keeps_findings) {
                        findings.push((&plan[outcome.rank() as usize - 1], finding));
                    }
                    store(outcome)
                },
            )?;
            files::Result::Ok(findings)
        };
        // Findings hold whole tool lists, so those of only a few files are in memory at once.
        let files_at_once = if keeps_findings { parallel::threads() } else { usize::MAX };
        for paths in self.paths(layout::ATTEMPTS).chunks(files_at_once) {
            for findings in map_files(paths, replay_file) {
                for (planned, finding) in findings? {
                    watcher.inspect(|watch| watch(planned, &finding));
                }
            }
        }
        let slots = slots.into_inner().unwrap_or_else(PoisonError::into_inner);
        slots.into_iter().zip(plan).map(|(slot, planned)| slot.ok_or_else(|| self.no_attempt_at(planned))).collect()
    }

    fn no_attempt_at(&self, planned: &Planned) -> FileError {
        FileError::invalid(&self.root.join(layout::EVIDENCE), format!("it has no attempt at {}", planned.endpoint))
    }
}
