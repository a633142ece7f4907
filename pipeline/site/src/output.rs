//! Writes a site aside, and then puts it in place. Other files in its folder, such as a `CNAME`, stay.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::atomic::{AtomicUsize, Ordering},
};

use census_model::{
    Kind,
    files::{self, At as _},
};
use census_trend::Error;
use serde::Serialize;
use tempfile::TempDir;

use crate::api;

pub(crate) struct Output {
    out: PathBuf,
    draft: TempDir,
    files: AtomicUsize,
}

/// Fails unless the folder is new, holds a site, or has only what a static host puts there.
pub(crate) fn check(out: &Path) -> Result<(), Error> {
    let mut names = out.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name());
    if !out.join(api::INDEX).exists() && names.any(|name| name != "CNAME" && !name.as_encoded_bytes().starts_with(b"."))
    {
        return Err(Error::Refused(format!(
            "{} holds files that are no site; name a new folder with --out",
            out.display()
        )));
    }
    Ok(())
}

impl Output {
    pub fn begin(out: &Path) -> files::Result<Self> {
        fs::create_dir_all(out).at(out)?;
        let draft = tempfile::Builder::new().prefix(".building-").tempdir_in(out).at(out)?;
        Ok(Self { out: out.to_owned(), draft, files: 0.into() })
    }

    fn place(&self, name: &str) -> files::Result<PathBuf> {
        self.files.fetch_add(1, Ordering::Relaxed);
        let path = self.draft.path().join(name);
        files::make_parent(&path)?;
        Ok(path)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> files::Result<()> {
        fs::write(self.place(name)?, content).at(&self.out.join(name))
    }

    pub fn json(&self, name: &str, value: &impl Serialize) -> files::Result<()> {
        self.write(name, serde_json::to_vec(value).map_err(|why| files::FileError::invalid(Path::new(name), why))?)
    }

    pub fn copy(&self, name: &str, from: &Path) -> files::Result<()> {
        let mut copy = fs::File::create(self.place(name)?).at(&self.out.join(name))?;
        std::io::copy(&mut files::open(from)?, &mut copy).map(drop).at(from)
    }

    /// Gives the number of files.
    pub fn finish(self) -> files::Result<usize> {
        let old = tempfile::Builder::new().prefix(".replaced-").tempdir_in(&self.out).at(&self.out)?;
        let written: Vec<_> = self.draft.path().read_dir().at(&self.out)?.flatten().map(|it| it.file_name()).collect();
        let may_be_gone = Kind::ALL.iter().map(|kind| kind.as_str()).chain(["servers"]).map(Into::into);
        for name in may_be_gone.chain(written.clone()).filter(|name| self.out.join(name).exists()) {
            fs::rename(self.out.join(&name), old.path().join(&name)).at(&self.out)?;
        }
        written
            .iter()
            .try_for_each(|name| fs::rename(self.draft.path().join(name), self.out.join(name)))
            .at(&self.out)?;
        Ok(self.files.into_inner())
    }
}
