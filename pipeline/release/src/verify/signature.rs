//! Step 1: each envelope is signed by the key that it names, and pins its record.

use std::path::{Path, PathBuf};

use census_model::{
    Digest, canonical,
    files::{self, FileError, MAX_DOCUMENT_BYTES, RelativePath},
    json::Json,
    record::{RecordSchema, RecordVersion},
    text::{counted, one_line},
};
use serde_json::Value;

use super::{Check, hashes, identity::Keys};
use crate::{Link, envelope::Opened, identity::did_of};

/// An envelope, and the file that it pins.
pub(super) struct Signed {
    pub root: PathBuf,
    pub envelope_name: String,
    pub envelope: Opened,
    pub name: RelativePath,
    pub bytes: Vec<u8>,
}

impl Signed {
    pub fn open(root: &Path, envelope_name: &str) -> Result<Self, FileError> {
        let read = |path: &Path| files::read(path, MAX_DOCUMENT_BYTES).map_err(hashes::say_missing);
        let path = root.join(envelope_name);
        let envelope = Opened::parse(&read(&path)?).map_err(|why| FileError::invalid(&path, why))?;
        let stated = &envelope.artifact.path;
        if envelope.is_ours && *stated != envelope_name.replace(".signed.json", ".json") {
            return Err(FileError::invalid(
                &path,
                format!("it is the signature of another file, {}", one_line(stated, 80)),
            ));
        }
        let name: RelativePath =
            stated.rsplit('/').next().unwrap_or_default().parse().map_err(|why| FileError::invalid(&path, why))?;
        let bytes = read(&name.under(root))?;
        if Digest::of(&bytes) != envelope.artifact.sha256 {
            return Err(FileError::invalid(
                &name.under(root),
                format!("it is altered: its hash is not the one in {envelope_name}"),
            ));
        }
        Ok(Self { root: root.to_owned(), envelope_name: envelope_name.to_owned(), envelope, name, bytes })
    }

    /// Either our envelope or our schema makes it ours, so that changing one cannot switch the later steps off.
    pub fn is_our_record(&self) -> bool {
        let schema = str::from_utf8(&self.bytes).ok().and_then(|text| Json::parse(text).ok()?.get("schema"));
        let has_our_schema = schema.is_some_and(|schema| serde_json::from_str::<RecordSchema>(schema.text()).is_ok());
        self.name.as_str().starts_with("record.") && (self.envelope.is_ours || has_our_schema)
    }

    pub fn value(&self) -> Result<Value, FileError> {
        canonical::parse(&self.bytes).map_err(|why| self.fault(why))
    }

    pub fn fault(&self, why: impl ToString) -> FileError {
        FileError::invalid(&self.name.under(&self.root), why)
    }
}

pub(super) fn check(signed: &[Signed], keys: &Keys) -> Check {
    let problem = |one: &Signed| match keys.best(&one.envelope.key_id) {
        Ok((key, _)) if one.envelope.is_signed_by(&key.public) => None,
        Ok((_, source)) => {
            Some(format!("{}: the signature does not verify under the key in {source}", one.envelope_name))
        }
        Err(why) => Some(format!("{}: {why}", one.envelope_name)),
    };
    let what = if let [one] = signed { one.name.to_string() } else { counted(signed.len() as u64, "record") };
    let key_id = signed.last().map(|newest| one_line(&newest.envelope.key_id, 150)).unwrap_or_default();
    let signer = if key_id.starts_with("did:key:") { did_of(&key_id) } else { &key_id };
    Check::passed(format!("{what} signed by {signer}")).unless(signed.iter().filter_map(problem).collect())
}

/// The signed bytes as records of ours, each saying who signed it and which version it is.
pub(super) fn links(signed: &[Signed], versions: &[RecordVersion]) -> Result<Vec<Link>, FileError> {
    let link =
        |(one, version): (&Signed, &RecordVersion)| match Link::parse(&one.bytes).map_err(|why| one.fault(why))? {
            _ if !one.envelope.is_ours => Err(one.fault("its envelope is of another format")),
            link if link.record.record_version != *version => {
                Err(one.fault("it states another version than its name does"))
            }
            link if link.record.did != did_of(&one.envelope.key_id) => {
                Err(one.fault("it names another DID than the one that signed it"))
            }
            link => Ok(link),
        };
    signed.iter().zip(versions).map(link).collect()
}
