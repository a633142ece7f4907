//! Step 1: each envelope is signed by the key that it names, and pins its record.
//!
//! Every later step works on the bytes that are read here, so it sees only what was signed.

use std::path::{Path, PathBuf};

use census_model::{
    Digest, canonical,
    files::{self, FileError, MAX_DOCUMENT_BYTES, RelativePath},
    json::Json,
    layout,
    record::RecordVersion,
    text::{counted, one_line},
};
use serde_json::Value;

use super::{Check, hashes::name_if_missing, keys::Keys};
use crate::{Chain, Link, chain, envelope::ParsedEnvelope, identity::did_of};

/// A file, and the envelope that pins it.
pub(super) struct SignedFile {
    pub envelope_name: String,
    pub envelope: ParsedEnvelope,
    pub name: RelativePath,
    path: PathBuf,
    bytes: Vec<u8>,
}

impl SignedFile {
    fn open(root: &Path, envelope_name: &str) -> files::Result<Self> {
        let envelope_path = root.join(envelope_name);
        let envelope = ParsedEnvelope::parse(&read_document(&envelope_path)?)
            .map_err(|why| FileError::invalid(&envelope_path, why))?;
        let stated_path = &envelope.artifact.path;
        if envelope.is_ours && *stated_path != envelope_name.replace(".signed.json", ".json") {
            let why = format!("it is the signature of another file, {}", one_line(stated_path, 80));
            return Err(FileError::invalid(&envelope_path, why));
        }
        // Other publishers state a path within their own repository. The file lies beside its envelope.
        let last_segment = stated_path.rsplit('/').next().unwrap_or_default();
        let name: RelativePath = last_segment.parse().map_err(|why| FileError::invalid(&envelope_path, why))?;
        let path = name.under(root);
        let bytes = read_document(&path)?;
        if Digest::of(&bytes) != envelope.artifact.sha256 {
            let why = format!("it is altered: its hash is not the one in {envelope_name}");
            return Err(FileError::invalid(&path, why));
        }
        Ok(Self { envelope_name: envelope_name.to_owned(), envelope, name, path, bytes })
    }

    /// Either our envelope or our schema makes it ours, so that changing one cannot switch the later steps off.
    fn is_our_record(&self) -> bool {
        self.name.as_str().starts_with("record.") && (self.envelope.is_ours || has_our_schema(&self.bytes))
    }

    pub fn to_json(&self) -> files::Result<Value> {
        canonical::parse(&self.bytes).map_err(|why| self.invalid(why))
    }

    pub fn invalid(&self, why: impl ToString) -> FileError {
        FileError::invalid(&self.path, why)
    }

    /// The signed bytes as a record of ours, which must say who signed it and which version it is.
    fn to_link(&self, version: RecordVersion) -> files::Result<Link> {
        let link = Link::parse(&self.bytes).map_err(|why| self.invalid(why))?;
        if !self.envelope.is_ours {
            return Err(self.invalid("its envelope is of another format"));
        }
        if link.record.record_version != version {
            return Err(self.invalid("it states another version than its name does"));
        }
        if link.record.did != did_of(&self.envelope.key_id) {
            return Err(self.invalid("it names another DID than the one that signed it"));
        }
        Ok(link)
    }
}

/// Any version counts, so that a record of a later format fails as that, and is not taken for another publisher's.
fn has_our_schema(bytes: &[u8]) -> bool {
    let Ok(text) = str::from_utf8(bytes) else { return false };
    let Ok(record) = Json::parse(text) else { return false };
    record.string("schema").is_some_and(|schema| schema.starts_with("mcp-census.record/"))
}

/// A release's own envelope must not pass by signing some other file, while its record stands unchecked beside it.
fn refuse_unsigned_record(root: &Path, named: &SignedFile) -> files::Result<()> {
    let is_envelope_of_record = named.envelope_name == RecordVersion::default().signature_path().as_str();
    if is_envelope_of_record && read_document(&root.join(layout::RECORD)).is_ok_and(|bytes| has_our_schema(&bytes)) {
        let why = format!("it is the signature of another file, {}", named.name);
        return Err(FileError::invalid(&root.join(&named.envelope_name), why));
    }
    Ok(())
}

fn read_document(path: &Path) -> files::Result<Vec<u8>> {
    files::read(path, MAX_DOCUMENT_BYTES).map_err(name_if_missing)
}

/// All the records of a release, or the one file that another publisher signed.
pub(super) struct SignedFiles {
    /// Oldest first, and never empty.
    pub files: Vec<SignedFile>,
    /// The record versions that the folder has.
    pub versions: Vec<RecordVersion>,
    pub is_release: bool,
}

impl SignedFiles {
    /// Naming any one envelope of a release opens all of them, so that a correction cannot be overlooked.
    pub fn open(root: &Path, envelope_name: &str) -> files::Result<Self> {
        let named = SignedFile::open(root, envelope_name)?;
        // A broken chain is for step 7 to report. The first record can be checked all the same.
        let versions = chain::versions(root).unwrap_or_else(|_| vec![RecordVersion::default()]);
        if !named.is_our_record() {
            refuse_unsigned_record(root, &named)?;
            return Ok(Self { files: vec![named], versions, is_release: false });
        }
        let mut files = Vec::new();
        for version in &versions {
            files.push(SignedFile::open(root, version.signature_path().as_str())?);
        }
        Ok(Self { files, versions, is_release: true })
    }

    pub fn chain(&self, root: &Path) -> files::Result<Chain> {
        let mut links = Vec::new();
        for (file, version) in self.files.iter().zip(&self.versions) {
            links.push(file.to_link(*version)?);
        }
        Ok(Chain { root: root.to_owned(), links })
    }
}

pub(super) fn check(files: &[SignedFile], keys: &Keys) -> Check {
    let mut problems = Vec::new();
    for SignedFile { envelope, envelope_name, .. } in files {
        match keys.find(&envelope.key_id) {
            Ok((key, _)) if envelope.is_signed_by(&key.public) => {}
            Ok((_, origin)) => {
                problems.push(format!("{envelope_name}: the signature does not verify under the key in {origin}"));
            }
            Err(why) => problems.push(format!("{envelope_name}: {why}")),
        }
    }
    let what = match files {
        [only] => only.name.to_string(),
        _ => counted(files.len() as u64, "record"),
    };
    let key_id = files.last().map(|newest| one_line(&newest.envelope.key_id, 150)).unwrap_or_default();
    // The id of a did:key's key only repeats the DID.
    let signer = if key_id.starts_with("did:key:") { did_of(&key_id) } else { &key_id };
    Check::passed(format!("{what} signed by {signer}")).unless(problems)
}
