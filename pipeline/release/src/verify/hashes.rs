//! Step 3: every file that a record lists is there, with the stated hash.

use std::{
    collections::{BTreeMap, BTreeSet},
    io::Read as _,
    path::{Path, PathBuf},
};

use census_model::{
    Digest,
    files::{self, At, FileEntry, FileError, Lines, MAX_EVENT_BYTES, RelativePath},
    layout,
    text::{counted, one_line},
};
use serde::Deserialize;

use super::{Check, Options, signature::Signed};
use crate::derive::{in_parallel, locate_disclosed};

const MOST_UNCOVERED_LISTED: usize = 1000;

/// What a record says of a file. Other publishers may state only its hash.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
struct Stated {
    sha256: Digest,
    bytes: Option<u64>,
    rows: Option<u64>,
    content_sha256: Option<Digest>,
}

/// The parts of any publisher's record that name files.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Listing {
    published_files: BTreeMap<RelativePath, Stated>,
    withheld_files: BTreeMap<RelativePath, Stated>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Listed {
    name: RelativePath,
    path: PathBuf,
    stated: Stated,
    is_withheld: bool,
}

pub(super) struct Hashes {
    pub check: Check,
    /// Every published file outside `evidence/` is there and unaltered.
    pub has_rows: bool,
}

pub(super) fn say_missing(error: FileError) -> FileError {
    if error.is_missing() { FileError::invalid(&error.path, "it is missing") } else { error }
}

pub(super) fn check(root: &Path, signed: &[Signed], options: &Options<'_>, uncovered: &mut Vec<String>) -> Hashes {
    let listed = match list(root, signed, options) {
        Ok(listed) => listed,
        Err(problem) => return Hashes { check: Check::failed([problem]), has_rows: false },
    };
    let mut problems = Vec::new();
    let mut missing = 0;
    let mut matched = 0;
    let mut has_rows = true;
    for (file, result) in listed.iter().zip(in_parallel(&listed, check_file)) {
        has_rows &= result.is_ok() || file.name.as_str().starts_with(layout::EVIDENCE);
        match result {
            Ok(()) => matched += 1,
            Err(error) if error.is_missing() && file.is_withheld && options.evidence.is_none() => {}
            Err(error) if error.is_missing() && options.allow_missing => missing += 1,
            Err(error) if error.is_missing() && problems.is_empty() => {
                problems.push(FileError::invalid(&error.path, "it is missing; --allow-missing checks a partial copy"))
            }
            Err(error) => problems.push(say_missing(error)),
        }
    }
    let covered = listed
        .iter()
        .map(|file| file.name.as_str())
        .chain(signed.iter().flat_map(|one| [one.name.as_str(), &one.envelope_name]));
    *uncovered = files_under(root, &covered.collect());
    let matched = format!("{} match", counted(matched, "file"));
    let check = if missing == 0 {
        Check::passed(matched)
    } else {
        Check::not_checked(format!("{matched}, and {missing} are missing"))
    };
    Hashes { check: check.unless(problems), has_rows }
}

fn list(root: &Path, signed: &[Signed], options: &Options<'_>) -> Result<Vec<Listed>, FileError> {
    let mut listed = BTreeSet::new();
    for one in signed {
        let record = one.value()?;
        let Listing { published_files, withheld_files } =
            Listing::deserialize(&record).map_err(|why| one.fault(why))?;
        let cited = record["correction"]["sources"].as_array().filter(|_| one.envelope.is_ours);
        let entry = |source: &serde_json::Value| {
            Ok((RelativePath::deserialize(&source["path"])?, Stated::deserialize(source)?))
        };
        let cited: serde_json::Result<Vec<_>> = cited.into_iter().flatten().map(entry).collect();
        let published: Vec<_> = published_files.into_iter().chain(cited.map_err(|why| one.fault(why))?).collect();
        for (is_withheld, files) in [(false, published), (true, withheld_files.into_iter().collect())] {
            for (name, stated) in files {
                if one.envelope.is_ours
                    && name.as_str().ends_with(".gz")
                    && stated.rows.zip(stated.content_sha256).is_none()
                {
                    return Err(one.fault(format!("it does not state the content of {name}")));
                }
                let path = locate_disclosed(root, options.evidence.as_deref().filter(|_| is_withheld), &name);
                listed.insert(Listed { name, path, stated, is_withheld });
            }
        }
    }
    Ok(listed.into_iter().collect())
}

fn check_file(Listed { path, stated, is_withheld, .. }: &Listed) -> Result<(), FileError> {
    let altered = |why: &str| Err(FileError::invalid(path, format!("it is altered: {why}")));
    let mut start = Vec::new();
    let file = files::open(path)?;
    let size = file.metadata().at(path)?.len();
    file.take(40).read_to_end(&mut start).at(path)?;
    if start.starts_with(b"version https://git-lfs") && Some(size) != stated.bytes {
        return Err(FileError::invalid(path, "it is a Git LFS pointer, and not the file; run `git lfs pull`"));
    }
    // Evidence that is disclosed later may have been packed again, so there its content is enough.
    let by_content_alone = *is_withheld && stated.content_sha256.is_some();
    if let Some(bytes) = stated.bytes.filter(|bytes| *bytes != size && !by_content_alone) {
        return altered(&format!("it has {size} bytes, not {bytes}"));
    }
    let stored = FileEntry::of_stored(path)?;
    if stored.sha256 != stated.sha256 && !by_content_alone {
        return altered("its hash is not the stated one");
    }
    if stated.content_sha256.is_some() {
        let unpacked = Lines::open(path, MAX_EVENT_BYTES)?.measure(stored)?;
        if (unpacked.content_sha256, unpacked.rows) != (stated.content_sha256, stated.rows.or(unpacked.rows)) {
            return altered("unpacked, it does not have the stated hash and number of rows");
        }
    }
    Ok(())
}

/// Hidden folders are tools' own, such as `.git`.
fn files_under(root: &Path, covered: &BTreeSet<&str>) -> Vec<String> {
    let is_shown = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !(entry.file_type().is_dir() && entry.file_name().as_encoded_bytes().starts_with(b"."))
    };
    let entries =
        walkdir::WalkDir::new(root).sort_by_file_name().max_depth(8).into_iter().filter_entry(is_shown).flatten();
    let names = entries
        .filter(|entry| !entry.path().is_dir())
        .filter_map(|entry| Some(entry.path().strip_prefix(root).ok()?.to_string_lossy().into_owned()));
    names
        .filter(|name| !covered.contains(name.as_str()))
        .take(MOST_UNCOVERED_LISTED)
        .map(|name| one_line(&name, 200))
        .collect()
}
