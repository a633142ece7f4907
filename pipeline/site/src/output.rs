//! Writes a site aside, and then puts it in place. It removes only files that an earlier build listed as its own.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use census_model::{
    files::{self, At as _, RelativePath},
    run,
};
use census_trend::Error;
use serde::Serialize;
use tempfile::TempDir;

/// Has this first line, and then a path on each.
const OWN_FILES: &str = "api/v1/files.txt";
const OWN_FILES_TAG: &str = "mcp-census.site-files/1";
const DRAFT: &str = ".building-site-";

pub(crate) struct Output {
    out: PathBuf,
    draft: TempDir,
    written: Mutex<BTreeSet<String>>,
    _only_writer: fs::File,
}

/// Fails unless the folder is new, holds a site, or has only what a static host puts there.
pub(crate) fn check(out: &Path, releases: &[PathBuf]) -> Result<(), Error> {
    let mut names = out.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name());
    let is_inside = |release: &PathBuf| {
        release.canonicalize().ok().zip(out.canonicalize().ok()).is_some_and(|(release, out)| release.starts_with(out))
    };
    let why = match () {
        () if own_files(out).is_none() && names.any(|it| it != "CNAME" && !it.as_encoded_bytes().starts_with(b".")) => {
            "holds files that are no site"
        }
        () if releases.iter().any(is_inside) => "holds one of the releases, which building could replace",
        () => return Ok(()),
    };
    Err(Error::Refused(format!("{} {why}; name a new folder with --out", out.display())))
}

fn own_files(out: &Path) -> Option<BTreeSet<String>> {
    let text = fs::read_to_string(out.join(OWN_FILES)).ok()?;
    let names = text.strip_prefix(OWN_FILES_TAG)?.lines().filter(|name| name.parse::<RelativePath>().is_ok());
    Some(names.map(String::from).collect())
}

fn list_as_own<'a>(out: &Path, names: impl Iterator<Item = &'a String>) -> files::Result<()> {
    let text = names.fold(format!("{OWN_FILES_TAG}\n"), |text, name| text + name + "\n");
    files::make_parent(&out.join(OWN_FILES))?;
    files::replace(&out.join(OWN_FILES), text.as_bytes()).map(drop)
}

impl Output {
    pub fn begin(out: &Path) -> files::Result<Self> {
        fs::create_dir_all(out).at(out)?;
        let only_writer = run::lock(out).map_err(|why| files::FileError::invalid(out, why))?;
        let entries = out.read_dir().at(out)?.flatten();
        for killed in entries.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(DRAFT.as_bytes())) {
            fs::remove_dir_all(killed.path()).at(&killed.path())?;
        }
        let draft = tempfile::Builder::new().prefix(DRAFT).tempdir_in(out).at(out)?;
        Ok(Self { _only_writer: only_writer, out: out.to_owned(), draft, written: Mutex::default() })
    }

    fn place(&self, name: &str) -> files::Result<PathBuf> {
        self.written.lock().unwrap_or_else(PoisonError::into_inner).insert(name.to_owned());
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

    pub fn copy(&self, name: &str, file: &census_release::verified::ReleaseFile) -> files::Result<()> {
        file.copy_to(&mut fs::File::create(self.place(name)?).at(&self.out.join(name))?)
    }

    /// Gives the number of files.
    pub fn finish(self) -> files::Result<usize> {
        let written = self.written.into_inner().unwrap_or_else(PoisonError::into_inner);
        let earlier = own_files(&self.out).unwrap_or_default();
        // If this is cut short, the next build still knows every file to be its own.
        list_as_own(&self.out, earlier.union(&written))?;
        for name in &written {
            let path = self.out.join(name);
            files::make_parent(&path)?;
            fs::rename(self.draft.path().join(name), &path).at(&path)?;
        }
        for name in earlier.difference(&written) {
            let path = self.out.join(name);
            path.exists().then(|| fs::remove_file(&path)).transpose().at(&path)?;
            // A folder goes with its last file, and refuses to go before.
            let _ = path.ancestors().skip(1).try_for_each(fs::remove_dir);
        }
        list_as_own(&self.out, written.iter()).map(|()| written.len() + 1)
    }
}
