//! A release's chain of records: `record.json`, and then each correction. The newest is the one in force.
//!
//! Nothing here checks a signature or a hash; `verify` does that.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use census_kinds::{ForeignWord, Rules, UnknownMethod};
use census_model::{
    Digest, canonical,
    correction::Scope,
    figures::Window,
    files::{self, At, FileError, RelativePath},
    layout,
    record::RecordVersion,
    text::one_line,
};
use serde::Deserialize as _;
use serde_json::Value;

use crate::{Record, documents, rows::to_json, timestamp::proof_paths};

pub const MOST_CORRECTIONS: u16 = 100;

/// Why some bytes are not a record.
#[derive(Debug, thiserror::Error)]
pub enum RecordError {
    #[error(transparent)]
    NotJson(serde_json::Error),
    /// It has a key or a number that other JSON writers would spell differently.
    #[error(transparent)]
    NotPortable(canonical::NotPortable),
    #[error("{}; it is malformed, or needs a newer mcp-census", one_line(&.0.to_string(), 300))]
    Malformed(serde_json::Error),
    #[error("{} is not part of the format, or is missing", one_line(pointer, 100))]
    UnexpectedMember { pointer: String },
    #[error("{0}; it is malformed, or needs a newer mcp-census")]
    ForeignWord(#[from] ForeignWord),
    #[error("it is not canonical JSON")]
    NotCanonical,
    /// Passing over this would let a publisher escape replay.
    #[error("{cause}. Install mcp-census {tool_version} or later, which the record says derived its rows")]
    UnknownMethod { cause: UnknownMethod, tool_version: String },
}

impl RecordError {
    pub(crate) fn unknown_method(cause: UnknownMethod, tool_version: &str) -> Self {
        Self::UnknownMethod { cause, tool_version: one_line(tool_version, 40) }
    }
}

/// One record, with the bytes that were signed.
#[derive(Debug, Clone)]
pub struct Link {
    pub record: Record,
    pub bytes: Vec<u8>,
    pub sha256: Digest,
}

impl Link {
    pub(crate) fn of(record: Record) -> Self {
        let bytes = canonical::to_bytes(&record).expect("a record has only string keys");
        Self { record, sha256: Digest::of(&bytes), bytes }
    }

    /// Accepts only bytes that the record writes back exactly, so that they can hold nothing that goes unchecked.
    pub fn parse(bytes: &[u8]) -> Result<Self, RecordError> {
        let value = canonical::parse(bytes).map_err(RecordError::NotJson)?;
        canonical::check_portable(&value).map_err(RecordError::NotPortable)?;
        let record = read_record(&value).map_err(|error| newer_method_in(&value).unwrap_or(error))?;
        let link = Self::of(record);
        if link.bytes == bytes {
            return Ok(link);
        }
        match canonical::first_difference(&value, &to_json(&link.record)) {
            Some((pointer, ..)) => Err(RecordError::UnexpectedMember { pointer }),
            None => Err(RecordError::NotCanonical),
        }
    }

    pub fn path(&self) -> RelativePath {
        self.record.record_version.record_path()
    }

    pub(crate) fn signature_path(&self) -> RelativePath {
        self.record.record_version.signature_path()
    }

    /// The files of the release that this record names by hash.
    pub fn pinned_files(&self) -> impl Iterator<Item = &RelativePath> {
        let cited = self.record.correction.iter().flat_map(|correction| &correction.sources);
        self.record.published_files.keys().chain(cited.map(|source| &source.path))
    }

    /// `None` for the first record.
    pub fn scope(&self) -> Option<Scope> {
        self.record.correction.as_ref().map(|correction| correction.scope)
    }
}

fn read_record(value: &Value) -> Result<Record, RecordError> {
    let mut record = Record::deserialize(value).map_err(RecordError::Malformed)?;
    record.put_in_order()?;
    Ok(record)
}

/// A later method may have words and figures that this tool cannot read. Its number then says more than they do.
fn newer_method_in(value: &Value) -> Option<RecordError> {
    let kind = value["kind"].as_str()?.parse().ok()?;
    let version = value["method_version"].as_u64()?.try_into().ok()?;
    let cause = Rules::of(kind, version).err()?;
    Some(RecordError::unknown_method(cause, value["tool_version"].as_str()?))
}

/// The records in a release's folder.
#[derive(Debug, Clone)]
pub struct Chain {
    pub root: PathBuf,
    /// Oldest first, and never empty.
    pub links: Vec<Link>,
}

impl Chain {
    pub fn open(root: &Path) -> Result<Self, FileError> {
        if !root.join(layout::RECORD).exists() {
            let why = "it has no record.json; name the folder of a release, as `mcp-census publish` wrote it";
            return Err(FileError::invalid(root, why));
        }
        let mut links = Vec::new();
        for version in versions(root)? {
            let path = version.record_path().under(root);
            let bytes = files::read(&path, files::MAX_DOCUMENT_BYTES)?;
            let link = Link::parse(&bytes).map_err(|why| FileError::invalid(&path, why))?;
            if link.record.record_version != version {
                return Err(FileError::invalid(&path, "it states another version"));
            }
            links.push(link);
        }
        Ok(Self { root: root.to_owned(), links })
    }

    pub(crate) fn first(&self) -> &Link {
        &self.links[0]
    }

    /// The record in force.
    pub fn newest(&self) -> &Link {
        &self.links[self.links.len() - 1]
    }

    /// The rules under which its frame was read, its plan drawn and its evidence gathered. No correction changes them.
    pub(crate) fn gathered_under(&self) -> Result<Rules, UnknownMethod> {
        self.first().record.rules()
    }

    /// When its probe ran. A regrade that leaves no row measured states no time, so an earlier record may have to.
    pub fn window(&self) -> Option<Window> {
        self.links.iter().rev().find_map(|link| link.record.measured.probe.window)
    }

    /// What the folder has of the release: no stray file, and no evidence that is meant to be withheld.
    pub fn file_names(&self) -> BTreeSet<String> {
        let mut names = BTreeSet::from_iter(documents::names(self));
        for link in &self.links {
            names.insert(link.path().to_string());
            names.extend(companion_files(link.record.record_version).iter().map(ToString::to_string));
            names.extend(link.pinned_files().map(ToString::to_string));
        }
        names.retain(|name| self.root.join(name).exists());
        names
    }

    pub fn is_withdrawn(&self) -> bool {
        self.newest().scope() == Some(Scope::Withdrawn)
    }
}

/// The versions of which the folder has a record or a signature, in order. A gap or a fork is an error.
pub(crate) fn versions(root: &Path) -> Result<Vec<RecordVersion>, FileError> {
    let mut found = BTreeSet::from([RecordVersion::default()]);
    for entry in root.read_dir().at(root)? {
        let name = entry.at(root)?.file_name().to_string_lossy().into_owned();
        let Some(stem) = name.strip_prefix("record.v").and_then(|rest| rest.strip_suffix(".json")) else { continue };
        let Some(version) = correction_version(stem) else {
            let why = "it forks the chain, which runs 1.0.1, 1.0.2 and so on, to 1.0.100";
            return Err(FileError::invalid(&root.join(&name), why));
        };
        found.insert(version);
    }
    let mut expected = RecordVersion::default();
    for version in &found {
        if *version != expected {
            let why = "it is missing, and leaves a gap in the chain";
            return Err(FileError::invalid(&expected.record_path().under(root), why));
        }
        expected = expected.next();
    }
    Ok(found.into_iter().collect())
}

/// The version in `1.0.2`, `1.0.2.signed` or `1.0.2.ots`, if a correction can have it.
fn correction_version(stem: &str) -> Option<RecordVersion> {
    let version: RecordVersion = stem.trim_end_matches(".signed").trim_end_matches(".ots").parse().ok()?;
    if (1..=MOST_CORRECTIONS).contains(&version.0) { Some(version) } else { None }
}

/// Where a record's copy of the DID document is. A correction adds one only if the document has changed.
pub(crate) fn did_document_path(version: RecordVersion) -> RelativePath {
    if version == RecordVersion::default() {
        RelativePath::known(layout::DID_DOCUMENT)
    } else {
        RelativePath::known(format!("did.v{version}.json"))
    }
}

/// The files that may go with a record without being named in it: its proofs, its signature and its DID document.
pub fn companion_files(version: RecordVersion) -> Vec<RelativePath> {
    let mut names = Vec::new();
    names.extend(proof_paths(&version.record_path()));
    names.extend(proof_paths(&version.signature_path()));
    if version == RecordVersion::default() {
        names.extend(proof_paths(&RelativePath::known(layout::PLAN_SUMMARY)));
    }
    names.extend([version.signature_path(), version.stamp_note_path(), did_document_path(version)]);
    names
}
