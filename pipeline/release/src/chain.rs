//! A release's first record and its corrections, in order.

use std::path::{Path, PathBuf};

use census_kinds::Fidelity;
use census_model::{
    Digest, METHOD_VERSION, canonical,
    correction::Scope,
    files::{self, At, FileError, RelativePath},
    layout,
    record::{Record, RecordVersion},
    row::Outcome,
    text::one_line,
};
use serde::Deserialize as _;

pub const MOST_CORRECTIONS: u16 = 100;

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

    /// Accepts only bytes that the record writes back exactly, so nothing unchecked can ride along in it.
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let value = canonical::parse(bytes).map_err(|why| why.to_string())?;
        canonical::check_portable(&value)?;
        let link = Self::of(Record::deserialize(&value).map_err(|why| {
            format!("{}; it is malformed, or needs a newer mcp-census", one_line(&why.to_string(), 300))
        })?);
        if link.bytes == bytes {
            return Ok(link);
        }
        Err(match canonical::first_difference(&value, &serde_json::to_value(&link.record).unwrap_or_default()) {
            Some((path, ..)) => format!("{} is not part of the format, or is missing", one_line(&path, 100)),
            None => "it is not canonical JSON".to_owned(),
        })
    }

    pub fn path(&self) -> RelativePath {
        self.record.record_version.record_path()
    }

    /// The files of the release that this record names by hash.
    pub fn pinned_files(&self) -> impl Iterator<Item = &RelativePath> {
        let cited = self.record.correction.iter().flat_map(|correction| &correction.sources);
        self.record.published_files.keys().chain(cited.map(|source| &source.path))
    }

    pub fn scope(&self) -> Option<Scope> {
        self.record.correction.as_ref().map(|correction| correction.scope)
    }
}

/// The records in a release's folder. Opening it checks no signature; `verify` does that.
#[derive(Debug, Clone)]
pub struct Chain {
    pub root: PathBuf,
    /// Oldest first, and never empty.
    pub links: Vec<Link>,
}

impl Chain {
    pub fn open(root: &Path) -> Result<Self, FileError> {
        if !root.join(layout::RECORD).exists() {
            return Err(FileError::invalid(
                root,
                "it has no record.json; name the folder of a release, as `mcp-census publish` wrote it",
            ));
        }
        let links = versions(root)?.into_iter().map(|version| {
            let path = version.record_path().under(root);
            let link = Link::parse(&files::read(&path, files::MAX_DOCUMENT_BYTES)?)
                .map_err(|why| FileError::invalid(&path, why))?;
            (link.record.record_version == version)
                .then_some(link)
                .ok_or_else(|| FileError::invalid(&path, "it states another version"))
        });
        Ok(Self { root: root.to_owned(), links: links.collect::<Result<_, _>>()? })
    }

    /// The record that stands.
    pub fn newest(&self) -> &Link {
        &self.links[self.links.len() - 1]
    }

    /// Evidence can be held to the present conversation request for request only if it was gathered by that one.
    pub(crate) fn fidelity(&self) -> Fidelity {
        if self.links[0].record.method_version == METHOD_VERSION { Fidelity::Exact } else { Fidelity::AsFarAsItGoes }
    }

    /// The measured and unattempted rows of the record that stands.
    pub fn outcomes(&self) -> files::Result<impl Iterator<Item = files::Result<Outcome>> + use<>> {
        crate::derive::outcomes(&self.root, &self.newest().record)
    }

    pub fn is_withdrawn(&self) -> bool {
        self.newest().scope() == Some(Scope::Withdrawn)
    }
}

/// The versions of which the folder has a record or a signature. A gap, or a record outside the line, is an error.
pub(crate) fn versions(root: &Path) -> Result<Vec<RecordVersion>, FileError> {
    let mut found = std::collections::BTreeSet::from([RecordVersion::default()]);
    for entry in root.read_dir().at(root)? {
        let name = entry.at(root)?.file_name().to_string_lossy().into_owned();
        let Some(stem) = name.strip_prefix("record.v").and_then(|rest| rest.strip_suffix(".json")) else { continue };
        let version = stem.trim_end_matches(".signed").trim_end_matches(".ots").parse::<RecordVersion>().ok();
        let version = version.filter(|version| (1..=MOST_CORRECTIONS).contains(&version.0));
        found.insert(version.ok_or_else(|| {
            FileError::invalid(&root.join(&name), "it forks the chain, which runs 1.0.1, 1.0.2 and so on, to 1.0.100")
        })?);
    }
    match (0..).map(RecordVersion).zip(&found).find(|(expected, found)| expected != *found) {
        Some((gap, _)) => {
            Err(FileError::invalid(&gap.record_path().under(root), "it is missing, and leaves a gap in the chain"))
        }
        None => Ok(found.into_iter().collect()),
    }
}

/// Where a record's copy of the DID document is. A correction adds one only if the document has changed.
pub(crate) fn document_path(version: RecordVersion) -> RelativePath {
    RelativePath::known(if version.0 == 0 { layout::DID_DOCUMENT.to_owned() } else { format!("did.v{version}.json") })
}

/// The files that may go with a record without being named in it: its signature, its proofs and its DID document.
pub fn companion_files(version: RecordVersion) -> Vec<RelativePath> {
    let stamped = [version.record_path(), version.signature_path()].into_iter();
    let plan = (version.0 == 0).then(|| RelativePath::known(layout::PLAN_SUMMARY));
    let proofs = stamped.chain(plan).flat_map(|name| crate::timestamp::proof_paths(&name));
    proofs.chain([version.signature_path(), version.stamp_note_path(), document_path(version)]).collect()
}
