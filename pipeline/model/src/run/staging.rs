//! A stage writes its files under `.staging/`. They move into the run folder only when all are whole, so a stage
//! that is killed leaves the earlier result as it was.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde::Serialize;

use super::{Run, SUMMARY_FILE, Stage};
use crate::{
    Digest,
    files::{self, At, FileEntry, Manifest, RelativePath, Result},
};

/// What to do with the files that a stage wrote before.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Previous {
    /// Move them under `superseded/`, since they may be the only copy of what was observed.
    Keep,
    /// Delete them, since the new files hold all that they did.
    Discard,
}

/// The next files of one stage.
pub struct Staging<'a> {
    run: &'a Run,
    stage: Stage,
    root: PathBuf,
    manifest: Manifest,
}

impl Run {
    /// Starts to write a stage, and clears what a killed process left half written.
    pub fn stage(&self, stage: Stage) -> Result<Staging<'_>> {
        let root = self.path(".staging");
        if root.exists() {
            fs::remove_dir_all(&root).at(&root)?;
        }
        Ok(Staging { run: self, stage, root, manifest: Manifest::new() })
    }

    /// Moves a stage's folder, its evidence and the paths in `also` into a new folder under `superseded/`.
    pub fn supersede(&self, stage: Stage, also: &[&str]) -> Result<()> {
        let target = self.unused_superseded_folder(stage);
        move_stage_out(stage, &self.root, &target)?;
        for name in also {
            move_if_present(name, &self.root, &target)?;
        }
        Ok(())
    }

    /// Moves one file, if it is there, into a new folder under `superseded/`. The stage itself stays.
    pub fn supersede_file(&self, stage: Stage, name: &str) -> Result<()> {
        move_if_present(name, &self.root, &self.unused_superseded_folder(stage))
    }

    fn unused_superseded_folder(&self, stage: Stage) -> PathBuf {
        let mut number = 1;
        loop {
            let folder = self.path(&format!("superseded/{stage}-{number}"));
            if !folder.exists() {
                return folder;
            }
            number += 1;
        }
    }
}

impl Staging<'_> {
    /// Lets `write` make the file `name`, and lists what it wrote.
    pub fn add(&mut self, name: &str, write: impl FnOnce(&Path) -> Result<FileEntry>) -> Result<()> {
        let path = self.path(name);
        files::make_parent(&path)?;
        let entry = write(&path)?;
        self.manifest.insert(RelativePath::known(name), entry);
        Ok(())
    }

    pub fn add_rows<T: Serialize>(&mut self, name: &str, rows: impl IntoIterator<Item = T>) -> Result<()> {
        self.add(name, |path| files::write_rows(path, rows))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    pub fn manifest(&self) -> Manifest {
        self.manifest.clone()
    }

    /// Puts the files in place. The summary's folder goes out first and comes in last, so that a stage
    /// which is killed here is absent and never mixed.
    pub fn commit(self, summary: &impl Serialize, previous: Previous) -> Result<Digest> {
        let run_root = self.run.root();
        let summary_path = self.path(self.stage.as_str()).join(SUMMARY_FILE);
        let written = files::replace(&summary_path, &files::pretty_json(summary))?;

        let earlier = FileEntry::of_stored(&self.run.summary_path(self.stage));
        if earlier.is_ok_and(|earlier| earlier == written) {
            // There is nothing to supersede. The files still move, which mends any that were damaged.
            for name in self.manifest.keys() {
                move_if_present(name.as_str(), &self.root, run_root)?;
            }
            return Ok(written.sha256);
        }

        match previous {
            Previous::Keep => self.run.supersede(self.stage, &[])?,
            // They are deleted with the staging folder.
            Previous::Discard => move_stage_out(self.stage, run_root, &self.path("old"))?,
        }
        move_if_present(&evidence_folder(self.stage), &self.root, run_root)?;
        move_if_present(self.stage.as_str(), &self.root, run_root)?;
        Ok(written.sha256)
    }
}

impl Drop for Staging<'_> {
    fn drop(&mut self) {
        // Whatever is left here is removed by the next stage in any case.
        let _ = fs::remove_dir_all(&self.root);
    }
}

fn evidence_folder(stage: Stage) -> String {
    format!("evidence/{stage}")
}

/// The summary's folder goes first, so that the stage never counts as finished without its evidence.
fn move_stage_out(stage: Stage, from: &Path, to: &Path) -> Result<()> {
    move_if_present(stage.as_str(), from, to)?;
    move_if_present(&evidence_folder(stage), from, to)
}

fn move_if_present(name: &str, from: &Path, to: &Path) -> Result<()> {
    let source = from.join(name);
    if !source.exists() {
        return Ok(());
    }
    let target = to.join(name);
    files::make_parent(&target)?;
    fs::rename(source, &target).at(&target)
}
