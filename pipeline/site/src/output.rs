//! Writes a site into a hidden folder, and then puts all its files in place at once.
//!
//! The output folder may also hold a static host's own files. So each build lists what it wrote, and the next one
//! removes only what is on that list.

use std::{
    collections::BTreeSet,
    fs,
    io::{self, Read as _},
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use census_model::{
    files::{self, At as _, Draft, FileError, RelativePath, Swap},
    run,
};
use census_release::{
    pieces::{PIECE_BYTES, pieces_of},
    verified::ReleaseFile,
};
use serde::Serialize;

use crate::Error;

/// The list of the site's files. Its first line is the tag, and each other line a path.
const FILE_LIST: &str = "api/v1/files.txt";
const FILE_LIST_TAG: &str = "mcp-census.site-files/1";

/// Fails unless the folder is new, holds a site, or has only what a static host puts there.
pub(crate) fn check(out: &Path, releases: &[PathBuf]) -> Result<(), Error> {
    if read_file_list(out).is_none() && has_other_files(out) {
        return Err(Error::OutIsNoSite(out.to_owned()));
    }
    if releases.iter().any(|release| is_inside(release, out)) {
        return Err(Error::OutHoldsRelease(out.to_owned()));
    }
    Ok(())
}

/// A `CNAME`, empty folders and hidden files, such as `.git`, do not count.
fn has_other_files(folder: &Path) -> bool {
    let Ok(entries) = folder.read_dir() else { return false };
    entries.flatten().any(|entry| {
        let name = entry.file_name();
        if name == "CNAME" || name.as_encoded_bytes().starts_with(b".") {
            return false;
        }
        let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
        !is_folder || has_other_files(&entry.path())
    })
}

fn is_inside(path: &Path, folder: &Path) -> bool {
    match (path.canonicalize(), folder.canonicalize()) {
        (Ok(path), Ok(folder)) => path.starts_with(folder),
        _ => false,
    }
}

/// `None` if the folder holds no site. A line that could lead out of the folder is passed over.
fn read_file_list(out: &Path) -> Option<BTreeSet<String>> {
    let text = fs::read_to_string(out.join(FILE_LIST)).ok()?;
    let names = text.strip_prefix(FILE_LIST_TAG)?.lines().filter(|name| name.parse::<RelativePath>().is_ok());
    Some(names.map(String::from).collect())
}

fn write_file_list<'a>(out: &Path, names: impl IntoIterator<Item = &'a String>) -> files::Result<()> {
    let mut text = format!("{FILE_LIST_TAG}\n");
    for name in names {
        text.push_str(name);
        text.push('\n');
    }
    files::replace(&out.join(FILE_LIST), text.as_bytes())?;
    Ok(())
}

pub(crate) struct Output {
    out: PathBuf,
    draft: Draft,
    written: Mutex<BTreeSet<String>>,
    _lock: fs::File,
}

impl Output {
    pub fn begin(out: &Path) -> files::Result<Self> {
        fs::create_dir_all(out).at(out)?;
        let lock = run::lock(out).map_err(|why| FileError::invalid(out, why))?;
        let draft = Draft::begin(out, "site")?;
        Ok(Self { out: out.to_owned(), draft, written: Mutex::default(), _lock: lock })
    }

    /// Counts the file as written, and gives its path in the draft.
    fn register(&self, name: &str) -> files::Result<PathBuf> {
        self.written.lock().unwrap_or_else(PoisonError::into_inner).insert(name.to_owned());
        let path = self.draft.path().join(name);
        files::make_parent(&path)?;
        Ok(path)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> files::Result<()> {
        fs::write(self.register(name)?, content).at(&self.out.join(name))
    }

    pub fn json(&self, name: &str, value: &impl Serialize) -> files::Result<()> {
        let bytes = serde_json::to_vec(value).map_err(|why| FileError::invalid(Path::new(name), why))?;
        self.write(name, bytes)
    }

    /// A large file is copied as its pieces.
    pub fn copy(&self, name: &str, file: &ReleaseFile) -> files::Result<()> {
        let mut names: Vec<_> = pieces_of(name, file.size()?).collect();
        if names.is_empty() {
            names.push(name.to_owned());
        }
        let source = file.open()?;
        for name in names {
            let mut copy = fs::File::create(self.register(&name)?).at(&self.out.join(&name))?;
            io::copy(&mut (&source).take(PIECE_BYTES), &mut copy).at(&self.out.join(&name))?;
        }
        Ok(())
    }

    /// Gives the number of files, the list of them included.
    pub fn finish(self) -> files::Result<usize> {
        let written = self.written.into_inner().unwrap_or_else(PoisonError::into_inner);
        self.draft.commit(|swap| replace_site(swap, &written))?;
        Ok(written.len() + 1)
    }
}

fn replace_site(swap: &Swap, written: &BTreeSet<String>) -> files::Result<()> {
    let out = &swap.folder;
    let earlier = read_file_list(out).unwrap_or_default();
    // If this is cut short, the next build still knows every file to be its own.
    write_file_list(out, earlier.union(written))?;
    for name in written {
        swap.move_in(name)?;
    }
    for name in earlier.difference(written) {
        remove_with_empty_folders(&out.join(name))?;
    }
    write_file_list(out, written)
}

fn remove_with_empty_folders(file: &Path) -> files::Result<()> {
    if file.exists() {
        fs::remove_file(file).at(file)?;
    }
    for folder in file.ancestors().skip(1) {
        // This fails at the first folder that still holds anything.
        if fs::remove_dir(folder).is_err() {
            break;
        }
    }
    Ok(())
}
