//! OpenTimestamps proofs as data: what they claim, and whether a real Bitcoin block bears it out.

mod header;
mod proof;

use std::collections::BTreeMap;

use census_model::{Digest, Timestamp, files::RelativePath, schema_tag, vocabulary};
pub use header::{Header, Headers};
pub use proof::{Attestation, MAX_PROOF_BYTES, Op, Proof, Tree};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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
    [".ots", ".bitcoin.ots"].map(|ending| RelativePath::known(format!("{stamped}{ending}")))
}

/// What one proof shows.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Standing {
    pub state: ProofState,
    /// The earliest block that is attested, or else the earliest that is claimed.
    pub block: Option<u64>,
    /// The time in that block's header, if it is attested.
    pub existed_by: Option<Timestamp>,
}

impl Proof {
    /// Judges the proof of a file with these bytes. `header` gives the header at a height, where one is known.
    pub fn judge(
        &self,
        stamped: Option<&[u8]>,
        mut header: impl FnMut(u64) -> Option<Header>,
    ) -> Result<Standing, String> {
        if stamped.is_some_and(|bytes| !self.is_of(bytes)) {
            return Err("it is the proof of other bytes".to_owned());
        }
        let mut blocks = Vec::new();
        let mut is_pending = false;
        for (message, attestation) in self.attestations() {
            match attestation {
                Attestation::Pending(_) => is_pending = true,
                Attestation::Bitcoin(height) => blocks.push((*height, message)),
                Attestation::Unknown(..) => {}
            }
        }
        blocks.sort();
        let mut attested = None;
        for (height, message) in &blocks {
            if let Some(header) = header(*height) {
                let time = header.attests(*height, message)?;
                attested = attested.or(Some(Standing {
                    state: ProofState::Attested,
                    block: Some(*height),
                    existed_by: Some(time),
                }));
            }
        }
        let claimed = blocks.first().map(|(height, _)| Standing {
            state: ProofState::Claimed,
            block: Some(*height),
            existed_by: None,
        });
        let pending = is_pending.then_some(Standing { state: ProofState::Pending, block: None, existed_by: None });
        attested
            .or(claimed)
            .or(pending)
            .ok_or_else(|| "unsupported attestation: it has none from a calendar or from Bitcoin".to_owned())
    }
}
