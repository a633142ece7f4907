//! OpenTimestamps proofs as data: what they claim, and whether a real Bitcoin block bears it out.
//!
//! `encoding` reads and writes the parts of a proof with the `opentimestamps` crate, `tree` and `proof` put them
//! together and merge them, and `header` checks a claim against a block. Calendars are asked by the `publish` crate.

mod encoding;
mod header;
mod proof;
#[cfg(test)]
mod tests;
mod tree;

use std::collections::BTreeMap;

use census_model::{Digest, Timestamp, files::RelativePath, schema_tag, vocabulary};
pub use encoding::{Attestation, ProofError};
pub use header::{BadHeader, Header, HeaderMismatch, Headers, HeadersError};
pub use proof::{MAX_PROOF_BYTES, Proof};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use tree::Tree;

schema_tag!(StampNoteSchema = "mcp-census.stamp-note/1");

vocabulary! {
    /// How much a proof shows.
    ProofState {
        Pending = "PENDING_CALENDAR_COMMITMENT": "a calendar has promised to anchor it; this says nothing of time",
        Claimed = "BITCOIN_CLAIMED": "it names a Bitcoin block, which was not checked",
        Attested = "BITCOIN_ATTESTED": "it matches a block header with real proof of work",
    }
}

/// `record.ots.json`: how the proofs stood when they were made. It is for readers, and is not signed.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct StampNote {
    pub schema: StampNoteSchema,
    pub proofs: BTreeMap<RelativePath, NotedProof>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct NotedProof {
    pub sha256: Digest,
    pub state: ProofState,
    pub calendars: Vec<String>,
}

/// The pending proof of a file, and the upgraded one.
pub fn proof_paths(stamped: &RelativePath) -> [RelativePath; 2] {
    [RelativePath::known(format!("{stamped}.ots")), RelativePath::known(format!("{stamped}.bitcoin.ots"))]
}

/// What one proof shows.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Standing {
    pub state: ProofState,
    /// The earliest block that is attested, or else the earliest that is claimed.
    pub block: Option<u64>,
    /// The time in that block's header, if it is attested.
    pub existed_by: Option<Timestamp>,
}

/// Why a well-formed proof shows nothing.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unproven {
    #[error("it is the proof of other bytes")]
    OtherBytes,
    #[error(transparent)]
    Header(#[from] HeaderMismatch),
    #[error("unsupported attestation: it has none from a calendar or from Bitcoin")]
    NoKnownAttestation,
}

impl Proof {
    /// Judges the proof of a file with these bytes. `header_at` gives the header at a height, where one is known.
    pub fn judge(
        &self,
        stamped: Option<&[u8]>,
        mut header_at: impl FnMut(u64) -> Option<Header>,
    ) -> Result<Standing, Unproven> {
        if stamped.is_some_and(|bytes| !self.is_of(bytes)) {
            return Err(Unproven::OtherBytes);
        }
        let mut claims = Vec::new();
        let mut is_pending = false;
        for (message, attestation) in self.attestations() {
            match attestation {
                Attestation::Pending(_) => is_pending = true,
                Attestation::Bitcoin(height) => claims.push((*height, message)),
                Attestation::Unknown { .. } => {}
            }
        }
        claims.sort();
        // Every claim that can be checked is, since one false claim fails the whole proof.
        let mut attested = None;
        for (height, message) in &claims {
            let Some(header) = header_at(*height) else { continue };
            let time = header.attests(*height, message)?;
            attested.get_or_insert(Standing {
                state: ProofState::Attested,
                block: Some(*height),
                existed_by: Some(time),
            });
        }
        if let Some(standing) = attested {
            return Ok(standing);
        }
        match claims.first() {
            Some((height, _)) => Ok(Standing { state: ProofState::Claimed, block: Some(*height), existed_by: None }),
            None if is_pending => Ok(Standing { state: ProofState::Pending, block: None, existed_by: None }),
            None => Err(Unproven::NoKnownAttestation),
        }
    }
}
