//! Step 3: every file that a record lists is there, with the stated hash.
//!
//! This step also serves other publishers' records, so it reads only the members that name files.

use std::{
    collections::{BTreeMap, BTreeSet},
    io::Read as _,
    os::unix::fs::MetadataExt as _,
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use census_model::{
    Digest,
    files::{self, At, FileEntry, FileError, Lines, MAX_EVENT_BYTES, RelativePath},
    layout,
    text::{counted, one_line},
};
use serde::Deserialize;
use serde_json::Value;
use walkdir::{DirEntry, WalkDir};

use super::{Check, Options, signature::SignedFile};
use crate::{evidence::locate_withheld, parallel::map_files};

const MAX_UNCOVERED_LISTED: usize = 1000;
const MAX_FOLDER_DEPTH: usize = 8;
const LFS_POINTER_START: &[u8] = b"version https://git-lfs";

/// What a record says of a file. Other publishers may state only its hash.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
struct Stated {
    sha256: Digest,
    bytes: Option<u64>,
    rows: Option<u64>,
    content_sha256: Option<Digest>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Manifests {
    published_files: BTreeMap<RelativePath, Stated>,
    withheld_files: BTreeMap<RelativePath, Stated>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct ListedFile {
    name: RelativePath,
    path: PathBuf,
    stated: Stated,
    is_withheld: bool,
}

pub(super) struct FileHashes {
    pub check: Check,
    /// Every published file but the evidence and its tables is there and unaltered.
    pub has_rows: bool,
    /// The files in the folder that no signature covers.
    pub uncovered: Vec<String>,
}

/// The usual advice for a missing file, to check the path, does not fit a path that the user never typed.
pub(super) fn name_if_missing(error: FileError) -> FileError {
    if error.is_missing() { FileError::invalid(&error.path, "it is missing") } else { error }
}

pub(super) fn check(root: &Path, signed: &[SignedFile], options: &Options<'_>) -> FileHashes {
    let listed = match listed_files(root, signed, options.evidence.as_deref()) {
        Ok(listed) => listed,
        Err(problem) => return FileHashes { check: Check::failed([problem]), has_rows: false, uncovered: Vec::new() },
    };
    let mut problems = Vec::new();
    let mut missing = 0;
    let mut matched = 0;
    let mut has_rows = true;
    let skip_unpacking = options.skip_unpacking;
    for (file, result) in listed.iter().zip(map_files(&listed, |file| check_file(file, skip_unpacking))) {
        let Err(error) = result else {
            matched += 1;
            continue;
        };
        if !layout::holds_others_text(file.name.as_str()) {
            has_rows = false;
        }
        if !error.is_missing() {
            problems.push(error);
        } else if file.is_withheld && options.evidence.is_none() {
            // Nobody said that it would be here.
        } else if options.allow_missing {
            missing += 1;
        } else if problems.is_empty() {
            problems.push(FileError::invalid(&error.path, "it is missing; --allow-missing checks a partial copy"));
        } else {
            problems.push(name_if_missing(error));
        }
    }
    let matched = counted(matched, "file");
    let check = if missing == 0 {
        Check::passed(format!("{matched} match"))
    } else {
        Check::not_checked(format!("{matched} match, and {missing} are missing"))
    };
    FileHashes { check: check.unless(problems), has_rows, uncovered: uncovered_files(root, signed, &listed) }
}

/// What all the records list. Corrections repeat most of it, and each distinct claim is checked once.
fn listed_files(root: &Path, signed: &[SignedFile], disclosed: Option<&Path>) -> files::Result<Vec<ListedFile>> {
    let mut listed = BTreeSet::new();
    for record_file in signed {
        let is_ours = record_file.envelope.is_ours;
        let record = record_file.to_json()?;
        let manifests = Manifests::deserialize(&record).map_err(|why| record_file.invalid(why))?;
        let mut published: Vec<_> = manifests.published_files.into_iter().collect();
        if is_ours {
            published.extend(cited_sources(&record).map_err(|why| record_file.invalid(why))?);
        }
        let mut files = Vec::new();
        for (name, stated) in published {
            files.push(ListedFile { path: name.under(root), name, stated, is_withheld: false });
        }
        // A withheld table is kept nowhere. Step 6 derives it again.
        for (name, stated) in
            manifests.withheld_files.into_iter().filter(|(name, _)| !layout::is_text_table(name.as_str()))
        {
            files.push(ListedFile { path: locate_withheld(root, disclosed, &name), name, stated, is_withheld: true });
        }
        if is_ours && let Some(file) = files.iter().find(|file| lacks_content(file)) {
            return Err(record_file.invalid(format!("it does not state the content of {}", file.name)));
        }
        listed.extend(files);
    }
    Ok(listed.into_iter().collect())
}

fn cited_sources(record: &Value) -> serde_json::Result<Vec<(RelativePath, Stated)>> {
    let Some(sources) = record["correction"]["sources"].as_array() else { return Ok(Vec::new()) };
    let mut cited = Vec::new();
    for source in sources {
        cited.push((RelativePath::deserialize(&source["path"])?, Stated::deserialize(source)?));
    }
    Ok(cited)
}

fn lacks_content(file: &ListedFile) -> bool {
    file.name.as_str().ends_with(".gz") && (file.stated.rows.is_none() || file.stated.content_sha256.is_none())
}

fn check_file(file: &ListedFile, skip_unpacking: bool) -> files::Result<()> {
    let ListedFile { path, stated, is_withheld, .. } = file;
    let altered = |why: &str| Err(FileError::invalid(path, format!("it is altered: {why}")));
    let opened = files::open(path)?;
    let size = opened.metadata().at(path)?.len();
    let mut start = Vec::new();
    opened.take(LFS_POINTER_START.len() as u64).read_to_end(&mut start).at(path)?;
    if start == LFS_POINTER_START && stated.bytes != Some(size) {
        return Err(FileError::invalid(path, "it is a Git LFS pointer, and not the file; run `git lfs pull`"));
    }
    // Evidence that is disclosed later may have been packed again, so there its content is enough.
    let may_be_repacked = *is_withheld && stated.content_sha256.is_some();
    if let Some(bytes) = stated.bytes
        && bytes != size
        && !may_be_repacked
    {
        return altered(&format!("it has {size} bytes, not {bytes}"));
    }
    let stored = if skip_unpacking && file.name.as_str().starts_with(layout::PACKS) {
        entry_of_pack(path)?
    } else {
        FileEntry::of_stored(path)?
    };
    if stored.sha256 != stated.sha256 && !may_be_repacked {
        return altered("its hash is not the stated one");
    }
    if skip_unpacking && stored.sha256 == stated.sha256 {
        return Ok(());
    }
    if stated.content_sha256.is_some() {
        let unpacked = Lines::open(path, MAX_EVENT_BYTES)?.measure(stored)?;
        let has_other_rows = stated.rows.is_some() && stated.rows != unpacked.rows;
        if unpacked.content_sha256 != stated.content_sha256 || has_other_rows {
            return altered("unpacked, it does not have the stated hash and number of rows");
        }
    }
    Ok(())
}

/// The releases of a series share their packs by hard links, so a view of many hashes each file once.
fn entry_of_pack(path: &Path) -> files::Result<FileEntry> {
    static KNOWN: Mutex<BTreeMap<(u64, u64, i64, i64), FileEntry>> = Mutex::new(BTreeMap::new());
    let known = || KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    let file = path.metadata().at(path)?;
    let identity = (file.dev(), file.ino(), file.ctime(), file.ctime_nsec());
    if let Some(entry) = known().get(&identity) {
        return Ok(entry.clone());
    }
    let entry = FileEntry::of_stored(path)?;
    known().insert(identity, entry.clone());
    Ok(entry)
}

fn uncovered_files(root: &Path, signed: &[SignedFile], listed: &[ListedFile]) -> Vec<String> {
    let mut covered: BTreeSet<&str> = listed.iter().map(|file| file.name.as_str()).collect();
    for file in signed {
        covered.insert(file.name.as_str());
        covered.insert(&file.envelope_name);
    }
    let walk = WalkDir::new(root).sort_by_file_name().max_depth(MAX_FOLDER_DEPTH);
    let mut uncovered = Vec::new();
    for entry in walk.into_iter().filter_entry(|entry| !is_hidden_folder(entry)).flatten() {
        let Ok(relative) = entry.path().strip_prefix(root) else { continue };
        let name = relative.to_string_lossy();
        if entry.path().is_dir() || covered.contains(&*name) {
            continue;
        }
        uncovered.push(one_line(&name, 200));
        if uncovered.len() == MAX_UNCOVERED_LISTED {
            break;
        }
    }
    uncovered
}

/// Such folders belong to tools, as `.git` does. The release's own folder may have any name.
fn is_hidden_folder(entry: &DirEntry) -> bool {
    entry.depth() > 0 && entry.file_type().is_dir() && entry.file_name().as_encoded_bytes().starts_with(b".")
}
