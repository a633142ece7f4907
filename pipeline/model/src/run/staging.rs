//! A stage's files are written apart, and take their place only when all are whole.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde::Serialize;

use super::{Run, Stage};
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
    pub fn stage(&self, stage: Stage) -> Result<Staging<'_>> {
        let root = self.path(".staging");
        if root.exists() {
            fs::remove_dir_all(&root).at(&root)?;
        }
        Ok(Staging { run: self, stage, root, manifest: Manifest::new() })
    }

    /// Moves those of the named files and folders that exist into a new folder under `superseded/`.
    pub fn supersede(&self, stage: Stage, also: &[&str]) -> Result<()> {
        let free = (1..).map(|number| self.path(&format!("superseded/{stage}-{number}"))).find(|path| !path.exists());
        let names = [stage.to_string(), format!("evidence/{stage}")];
        move_all(&self.root, &free.unwrap_or_default(), names.iter().map(String::as_str).chain(also.iter().copied()))
    }
}

impl Staging<'_> {
    /// Lets `write` make the file `name`, and lists what it wrote.
    pub fn add(&mut self, name: &str, write: impl FnOnce(&Path) -> Result<FileEntry>) -> Result<()> {
        let path = self.path(name);
        files::make_parent(&path)?;
        self.manifest.insert(RelativePath::known(name), write(&path)?);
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
        let folder = self.stage.to_string();
        let evidence = format!("evidence/{}", self.stage);
        let written = files::replace(&self.path(&folder).join("summary.json"), &files::pretty_json(summary))?;
        let is_unchanged = FileEntry::of_stored(&self.run.summary_path(self.stage)).is_ok_and(|old| old == written);
        if is_unchanged {
            for name in self.manifest.keys() {
                move_all(&self.root, self.run.root(), [name.as_str()])?;
            }
            return Ok(written.sha256);
        }
        match previous {
            Previous::Keep => self.run.supersede(self.stage, &[])?,
            Previous::Discard => move_all(self.run.root(), &self.path("old"), [folder.as_str(), &evidence])?,
        }
        move_all(&self.root, self.run.root(), [evidence.as_str(), &folder])?;
        Ok(written.sha256)
    }
}

impl Drop for Staging<'_> {
    fn drop(&mut self) {
        // Whatever is left here is removed by the next stage in any case.
        let _ = fs::remove_dir_all(&self.root);
    }
}

fn move_all<'a>(from: &Path, to: &Path, names: impl IntoIterator<Item = &'a str>) -> Result<()> {
    for name in names.into_iter().filter(|name| from.join(name).exists()) {
        let target = to.join(name);
        files::make_parent(&target)?;
        fs::rename(from.join(name), &target).at(&target)?;
    }
    Ok(())
}
