//! The signed index of a series: all of a publisher's releases in one place.
//!
//! `upload` keeps it current, and `verify --online` reads it so that an old copy learns of its corrections.

use census_kinds::AnyKind;
use census_model::{
    Digest, ReadState, Timestamp, canonical,
    correction::Scope,
    files::RelativePath,
    layout,
    record::{RecordVersion, ReleaseId},
    row::State,
    schema_tag,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Chain, Link, Record,
    documents::tables::published_tables,
    envelope::{self, EnvelopeError, ParsedEnvelope},
    identity::{DidDocument, Key, KeyLookupError, Signer, did_of},
};

pub const INDEX: &str = "index.json";
pub const INDEX_SIGNATURE: &str = "index.signed.json";

schema_tag!(IndexSchema = "mcp-census.index/1");

/// Where a release lies in its series.
pub fn folder(id: &ReleaseId) -> String {
    format!("releases/{id}/")
}

#[derive(Debug, thiserror::Error)]
pub enum IndexError {
    #[error(transparent)]
    Envelope(#[from] EnvelopeError),
    #[error(transparent)]
    Key(#[from] KeyLookupError),
    #[error("another DID signed it")]
    OtherSigner,
    #[error("its signature does not verify")]
    BadSignature,
    #[error(transparent)]
    Malformed(#[from] serde_json::Error),
    #[error("the series has another {record} under the id {id}")]
    Fork { record: RelativePath, id: ReleaseId },
}

/// `index.json`
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Index {
    pub schema: IndexSchema,
    pub did: String,
    /// Oldest first.
    pub releases: Vec<Listed>,
}

/// One release, as its newest record has it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Listed {
    pub id: ReleaseId,
    pub kind: AnyKind,
    pub lab_data: bool,
    /// When the probe began.
    pub started: Option<Timestamp>,
    pub read_state: ReadState,
    pub planned: u64,
    pub attempted: u64,
    pub responded: u64,
    pub rows_under: String,
    /// The tables of other people's text that it publishes, and that have rows.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tables: Vec<String>,
    /// The first record and each correction.
    pub records: Vec<ListedRecord>,
    /// Rechecks by others that the publisher has listed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rechecks: Vec<ListedRecheck>,
}

/// A recheck, and how far it agrees with the release that it is of.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ListedRecheck {
    /// The hash of its `record.json`. The recheck itself lies at `rechecks/HASH/`.
    pub record_sha256: Digest,
    pub did: String,
    /// What the rechecker calls themselves.
    pub publisher: Option<String>,
    pub started: Option<Timestamp>,
    pub compared: u64,
    pub agree: u64,
}

impl ListedRecheck {
    /// Where it lies in a series, or in a site.
    pub fn folder(&self) -> String {
        format!("rechecks/{}/", self.record_sha256)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ListedRecord {
    pub version: RecordVersion,
    pub sha256: Digest,
    /// Null for the first record.
    pub scope: Option<Scope>,
}

impl ListedRecord {
    fn of(link: &Link) -> Self {
        Self { version: link.record.record_version, sha256: link.sha256, scope: link.scope() }
    }
}

impl Listed {
    fn of(chain: &Chain) -> Self {
        let record = &chain.newest().record;
        let probe = &record.measured.probe;
        Self {
            id: record.id.clone(),
            kind: record.kind,
            lab_data: record.lab_data,
            started: probe.window.map(|window| window.started),
            read_state: probe.read_state,
            planned: probe.planned,
            attempted: probe.attempted,
            responded: probe.in_state(State::Responded),
            rows_under: record.rows_under.clone(),
            tables: loadable_text_tables(record),
            records: chain.links.iter().map(ListedRecord::of).collect(),
            rechecks: Vec::new(),
        }
    }

    /// The first record of `chain` for which the index has another hash.
    pub(crate) fn first_conflict<'a>(&self, chain: &'a Chain) -> Option<&'a Link> {
        let (link, _) = chain.links.iter().zip(&self.records).find(|(link, listed)| link.sha256 != listed.sha256)?;
        Some(link)
    }

    /// Whether `chain` has every record that is listed here.
    pub fn is_held_by(&self, chain: &Chain) -> bool {
        chain.links.len() >= self.records.len() && self.first_conflict(chain).is_none()
    }

    pub fn is_withdrawn(&self) -> bool {
        self.records.last().is_some_and(|newest| newest.scope == Some(Scope::Withdrawn))
    }
}

fn loadable_text_tables(record: &Record) -> Vec<String> {
    let mut tables = published_tables(record);
    tables.retain(|published| published.rows > 0 && layout::is_text_table(published.path.as_str()));
    tables.iter().map(|published| published.table.name().to_owned()).collect()
}

impl Index {
    pub fn empty(did: &str) -> Self {
        Self { schema: IndexSchema::V1, did: did.to_owned(), releases: Vec::new() }
    }

    /// Reads an index, if one of the keys in `document` signed it, and gives that key.
    pub fn open_with(bytes: &[u8], signature: &[u8], document: &DidDocument) -> Result<(Self, Key), IndexError> {
        Self::open(bytes, signature, document.did(), |key_id| document.key(key_id))
    }

    /// The same, for a key of `did` that `find_key` looks up by its id.
    pub(crate) fn open(
        bytes: &[u8],
        signature: &[u8],
        did: &str,
        find_key: impl Fn(&str) -> Result<Key, KeyLookupError>,
    ) -> Result<(Self, Key), IndexError> {
        let envelope = ParsedEnvelope::parse(signature)?;
        if did_of(&envelope.key_id) != did {
            return Err(IndexError::OtherSigner);
        }
        if envelope.artifact.path != INDEX || envelope.artifact.sha256 != Digest::of(bytes) {
            return Err(IndexError::BadSignature);
        }
        let key = find_key(&envelope.key_id)?;
        if !envelope.is_signed_by(&key.public) {
            return Err(IndexError::BadSignature);
        }
        Ok((serde_json::from_value(canonical::parse(bytes)?)?, key))
    }

    /// The latest to have been probed, withdrawn or not.
    pub fn newest_of(&self, kind: AnyKind) -> Option<&Listed> {
        self.releases.iter().rfind(|listed| listed.kind == kind)
    }

    pub fn release(&self, id: &ReleaseId) -> Option<&Listed> {
        self.releases.iter().find(|listed| listed.id == *id)
    }

    /// Enters a release or its corrections, and tells whether that changed anything. Nothing is ever taken out.
    pub fn enter(&mut self, chain: &Chain) -> Result<bool, IndexError> {
        let mut entry = Listed::of(chain);
        if let Some(known) = self.release(&entry.id) {
            if let Some(link) = known.first_conflict(chain) {
                return Err(IndexError::Fork { record: link.path(), id: entry.id });
            }
            if known.records.len() >= entry.records.len() {
                return Ok(false);
            }
            entry.rechecks.clone_from(&known.rechecks);
        }
        self.releases.retain(|listed| listed.id != entry.id);
        self.releases.push(entry);
        self.releases.sort_by_key(|listed| (listed.started, listed.id.clone()));
        Ok(true)
    }

    /// Lists a recheck beside a release that has been entered, and tells whether that changed anything.
    pub fn enter_recheck(&mut self, id: &ReleaseId, recheck: &ListedRecheck) -> bool {
        let Some(listed) = self.releases.iter_mut().find(|listed| listed.id == *id) else { return false };
        if listed.rechecks.contains(recheck) {
            return false;
        }
        listed.rechecks.retain(|known| known.record_sha256 != recheck.record_sha256);
        listed.rechecks.push(recheck.clone());
        true
    }

    /// The bytes of the index and of its signature.
    pub fn sign(&self, signer: &Signer, at: Timestamp) -> (Vec<u8>, Vec<u8>) {
        let bytes = canonical::to_bytes(self).expect("an index has only string keys");
        let signature = envelope::sign(INDEX, &bytes, signer, at);
        (bytes, signature)
    }
}
