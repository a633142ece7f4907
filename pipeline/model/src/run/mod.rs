//! A run folder: where the stages of one census keep their files until it is published.
//!
//! One process writes to it at a time. Each stage's summary lists its files by hash and names the summary of the
//! stage before it, so a stage refuses input that is damaged or stale.

mod copy;
mod sealed;
mod staging;

use std::{
    fs::{self, File, TryLockError},
    path::{Path, PathBuf},
};

pub use sealed::{JournalComparison, SealedEvidence};
use serde::de::DeserializeOwned;
pub use staging::{Previous, Staging};

use crate::{
    Digest,
    figures::ProbeSummary,
    files::{self, At, FileEntry, FileError, Manifest},
    frame::FrameSummary,
    plan::PlanSummary,
    vocabulary,
};

/// In each stage's folder. A stage is finished once it is there.
const SUMMARY_FILE: &str = "summary.json";

vocabulary! {
    /// A step of a census. Each has a folder, and a command, of this name.
    Stage {
        Frame = "frame": "reads the catalogues",
        Plan = "plan": "chooses and orders the endpoints",
        Probe = "probe": "asks each endpoint",
    }
}

#[derive(Debug, thiserror::Error)]
pub enum RunError {
    #[error("{0} is in use by another mcp-census process; wait for it to end, or use another folder")]
    Busy(PathBuf),
    #[error("{run} has no {stage} yet; run `mcp-census {stage} {run}` first")]
    Missing { run: PathBuf, stage: Stage },
    #[error("the {stage} in {run} is stale: its input has changed since; run `mcp-census {stage} {run}` again")]
    Stale { run: PathBuf, stage: Stage },
    #[error(
        "{cause}. The {stage} is damaged, or from a newer mcp-census; restore it, or run `mcp-census {stage}` again"
    )]
    Damaged { stage: Stage, cause: FileError },
    #[error("{0} is a signed release, which is never rewritten; name a run folder, or a new one")]
    IsRelease(PathBuf),
    #[error("{run} already follows another plan than {planned}; name a new folder")]
    OtherPlan { run: PathBuf, planned: PathBuf },
    #[error(transparent)]
    File(#[from] FileError),
}

/// A stage's summary, and the hash by which the next stage names it.
#[derive(Debug, Clone)]
pub struct Finished<T> {
    pub summary: T,
    pub sha256: Digest,
}

/// Makes this process the only writer of a folder. The system releases the lock when the process ends, however it
/// ends. Locking the folder itself leaves no file behind, and works on one that is read-only.
pub fn lock(folder: &Path) -> Result<File, RunError> {
    lock_with(folder, File::try_lock)
}

/// [`File::try_lock`] or [`File::try_lock_shared`].
type TryLock = fn(&File) -> Result<(), TryLockError>;

fn lock_with(folder: &Path, try_lock: TryLock) -> Result<File, RunError> {
    let lock = File::open(folder).at(folder)?;
    match try_lock(&lock) {
        Ok(()) => Ok(lock),
        Err(TryLockError::WouldBlock) => Err(RunError::Busy(folder.to_owned())),
        Err(TryLockError::Error(cause)) => Err(FileError { path: folder.to_owned(), cause }.into()),
    }
}

/// A run folder that this process holds.
#[derive(Debug)]
pub struct Run {
    root: PathBuf,
    _lock: File,
}

impl Run {
    pub fn create(root: &Path) -> Result<Self, RunError> {
        fs::create_dir_all(root).at(root)?;
        Self::open_to_change(root)
    }

    /// A release has the same layout, and a stage that ran in it would destroy what was signed.
    pub fn open_to_change(root: &Path) -> Result<Self, RunError> {
        if root.join(crate::layout::RECORD).exists() {
            return Err(RunError::IsRelease(root.to_owned()));
        }
        Self::open(root)
    }

    pub fn open(root: &Path) -> Result<Self, RunError> {
        Self::open_with(root, File::try_lock)
    }

    fn open_with(root: &Path, try_lock: TryLock) -> Result<Self, RunError> {
        if !root.is_dir() {
            return Err(RunError::Missing { run: root.to_owned(), stage: Stage::Frame });
        }
        let lock = lock_with(root, try_lock)?;
        Ok(Self { root: root.to_owned(), _lock: lock })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    pub fn has(&self, stage: Stage) -> bool {
        self.summary_path(stage).exists()
    }

    /// The frame, with its files unchanged.
    pub fn frame(&self) -> Result<Finished<FrameSummary>, RunError> {
        self.finished(Stage::Frame, |frame: &FrameSummary| &frame.files)
    }

    /// The plan, if it was drawn from the present frame.
    pub fn plan(&self) -> Result<Finished<PlanSummary>, RunError> {
        let frame = self.frame()?;
        let plan = self.finished(Stage::Plan, |plan: &PlanSummary| &plan.files)?;
        if plan.summary.frame_sha256 != frame.sha256 {
            return Err(self.stale(Stage::Plan));
        }
        Ok(plan)
    }

    /// The probe, if it followed the present plan.
    pub fn probe(&self) -> Result<Finished<ProbeSummary>, RunError> {
        let plan = self.plan()?;
        let probe = self.finished(Stage::Probe, |probe: &ProbeSummary| &probe.files)?;
        if probe.summary.plan_sha256 != plan.sha256 {
            return Err(self.stale(Stage::Probe));
        }
        Ok(probe)
    }

    fn stale(&self, stage: Stage) -> RunError {
        RunError::Stale { run: self.root.clone(), stage }
    }

    fn summary_path(&self, stage: Stage) -> PathBuf {
        self.root.join(stage.as_str()).join(SUMMARY_FILE)
    }

    /// Reads a stage's summary, and checks each file in its manifest.
    fn finished<T: DeserializeOwned>(
        &self,
        stage: Stage,
        manifest_of: fn(&T) -> &Manifest,
    ) -> Result<Finished<T>, RunError> {
        if !self.has(stage) {
            return Err(RunError::Missing { run: self.root.clone(), stage });
        }
        let damaged = |cause| RunError::Damaged { stage, cause };
        let (summary, sha256) = files::read_json(&self.summary_path(stage)).map_err(damaged)?;
        for (name, stated) in manifest_of(&summary) {
            let path = name.under(&self.root);
            let stored = FileEntry::of_stored(&path).map_err(damaged)?;
            if !stored.same_bytes(stated) {
                return Err(damaged(FileError::invalid(&path, "it has changed since it was written")));
            }
        }
        Ok(Finished { summary, sha256 })
    }
}
