//! A series of releases in one place, with a signed index from which an old copy learns of its corrections.

use census_model::{
    Digest, Kind, ReadState, Timestamp, canonical,
    correction::Scope,
    record::{RecordVersion, ReleaseId},
    row::State,
    schema_tag,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Chain, Link,
    envelope::{self, Opened},
    identity::{DidDocument, Key, Signer, did_of},
};

pub const INDEX: &str = "index.json";
pub const INDEX_SIGNATURE: &str = "index.signed.json";

schema_tag!(IndexSchema = "mcp-census.index/1");

/// Where a release lies in its series.
pub fn folder(id: &ReleaseId) -> String {
    format!("releases/{id}/")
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
    pub kind: Kind,
    pub lab_data: bool,
    /// When the probe began.
    pub started: Option<Timestamp>,
    pub read_state: ReadState,
    pub planned: u64,
    pub attempted: u64,
    pub responded: u64,
    pub rows_under: String,
    /// The first record and each correction.
    pub records: Vec<ListedRecord>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ListedRecord {
    pub version: RecordVersion,
    pub sha256: Digest,
    /// Null for the first record.
    pub scope: Option<Scope>,
}

impl Listed {
    fn of(chain: &Chain) -> Self {
        let record = &chain.newest().record;
        let listed = |link: &Link| ListedRecord {
            version: link.record.record_version,
            sha256: link.sha256,
            scope: link.scope(),
        };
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
            records: chain.links.iter().map(listed).collect(),
        }
    }

    /// The first record of `chain` for which this listing has another.
    pub(crate) fn fork_from<'a>(&self, chain: &'a Chain) -> Option<&'a Link> {
        chain.links.iter().zip(&self.records).find(|(link, listed)| link.sha256 != listed.sha256).map(|(link, _)| link)
    }

    pub fn is_withdrawn(&self) -> bool {
        self.records.last().is_some_and(|newest| newest.scope == Some(Scope::Withdrawn))
    }
}

impl Index {
    pub fn empty(did: &str) -> Self {
        Self { schema: IndexSchema::V1, did: did.to_owned(), releases: Vec::new() }
    }

    /// Reads an index, if one of the keys in `document` signed it, and gives that key.
    pub fn open_with(bytes: &[u8], signature: &[u8], document: &DidDocument) -> Result<(Self, Key), String> {
        let index = Self::open(bytes, signature, document.did(), |key_id| document.key(key_id))?;
        Ok((index, document.key(&Opened::parse(signature)?.key_id)?))
    }

    pub(crate) fn open(
        bytes: &[u8],
        signature: &[u8],
        did: &str,
        key: impl Fn(&str) -> Result<Key, String>,
    ) -> Result<Self, String> {
        let envelope = Opened::parse(signature)?;
        if did_of(&envelope.key_id) != did {
            return Err("another DID signed it".to_owned());
        }
        let is_pinned = envelope.artifact.path == INDEX && envelope.artifact.sha256 == Digest::of(bytes);
        if !is_pinned || !envelope.is_signed_by(&key(&envelope.key_id)?.public) {
            return Err("its signature does not verify".to_owned());
        }
        canonical::parse(bytes).and_then(serde_json::from_value).map_err(|why| why.to_string())
    }

    pub fn release(&self, id: &ReleaseId) -> Option<&Listed> {
        self.releases.iter().find(|listed| listed.id == *id)
    }

    /// Enters a release or its corrections, and tells whether that changed anything. Nothing is ever taken out.
    pub fn enter(&mut self, chain: &Chain) -> Result<bool, String> {
        let entry = Listed::of(chain);
        if let Some(known) = self.release(&entry.id) {
            if let Some(link) = known.fork_from(chain) {
                return Err(format!("the series has another {} under the id {}", link.path(), entry.id));
            }
            if known.records.len() >= entry.records.len() {
                return Ok(false);
            }
        }
        self.releases.retain(|listed| listed.id != entry.id);
        self.releases.push(entry);
        self.releases.sort_by(|a, b| (a.started, &a.id).cmp(&(b.started, &b.id)));
        Ok(true)
    }

    /// The bytes of the index and of its signature.
    pub fn sign(&self, signer: &Signer, at: Timestamp) -> (Vec<u8>, Vec<u8>) {
        let bytes = canonical::to_bytes(self).expect("an index has only string keys");
        let signature = envelope::sign(INDEX, &bytes, signer, at);
        (bytes, signature)
    }
}
