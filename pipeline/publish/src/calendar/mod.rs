//! `stamp` and `upgrade`: the OpenTimestamps calendar protocol.
//!
//! `stamp` gets promises from calendars and writes `FILE.ots`. Hours later, `upgrade` gets the path to a Bitcoin block
//! and writes `FILE.bitcoin.ots`. Proofs are only ever added, since published bytes are never rewritten.

mod stamp;
mod upgrade;

use std::path::{Path, PathBuf};

use census_model::{
    evidence::HttpMethod,
    files::{self, FileError, MAX_DOCUMENT_BYTES, RelativePath},
    record::RecordVersion,
};
use census_net::Outgoing;
use census_release::timestamp::{Attestation, MAX_PROOF_BYTES, Proof, ProofError, ProofState};
use schemars::JsonSchema;
use serde::Serialize;
pub use stamp::stamp;
pub use upgrade::{Trusted, upgrade};
use url::Url;

use crate::request::RequestError;

/// The public aggregators. Their proofs name the calendars behind them.
pub const DEFAULT_CALENDARS: [&str; 4] = [
    "https://a.pool.opentimestamps.org",
    "https://b.pool.opentimestamps.org",
    "https://a.pool.eternitywall.com",
    "https://ots.btc.catallaxy.com",
];
/// As much as the reference client reads.
const MAX_REPLY_BYTES: usize = 10_000;

/// What became of one file's proof.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Stamped {
    pub proof: RelativePath,
    pub state: ProofState,
    /// This call wrote it.
    pub is_new: bool,
    /// What went wrong with any calendar.
    pub notes: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum CalendarError {
    #[error("{needed} calendars must accept, and fewer are named; add --calendar, or lower --min-calendars")]
    TooFewNamed { needed: usize },
    #[error("{accepted} of the {needed} calendars needed accepted; try again later. {}", notes.join("; "))]
    TooFewAccepted { accepted: usize, needed: usize, notes: Vec<String> },
    #[error("{} is not the folder of a release or of a planned run", .0.display())]
    NothingToStamp(PathBuf),
    #[error("probing has begun, so a proof could no longer show that the plan came first; stamp the release instead")]
    ProbingHasBegun,
    #[error("the system gave no randomness: {0}")]
    NoRandomness(getrandom::Error),
    #[error("{folder} has no proof; run `mcp-census stamp {folder}` first", folder = .0.display())]
    NotStamped(PathBuf),
    #[error("no calendar answered for {proof}: {}", notes.join("; "))]
    NoAnswer { proof: RelativePath, notes: Vec<String> },
}

/// What went wrong with one calendar. It becomes a note, since the others may still do.
#[derive(Debug, thiserror::Error)]
enum CalendarFault {
    #[error(transparent)]
    Request(#[from] RequestError),
    #[error("{0}: its reply is no proof")]
    NoPromise(String),
    #[error("{0}: {1}")]
    BadReply(String, ProofError),
    #[error("{0} was not asked; if you trust it, pass --calendar {0}")]
    Untrusted(String),
}

/// A calendar's promise to anchor a message.
struct Promise {
    calendar: String,
    message: Vec<u8>,
}

fn promises(proof: &Proof) -> Vec<Promise> {
    let mut promises = Vec::new();
    for (message, attestation) in proof.attestations() {
        if let Attestation::Pending(calendar) = attestation {
            promises.push(Promise { calendar: calendar.clone(), message });
        }
    }
    promises
}

fn calendar_request(method: HttpMethod, url: Url) -> Outgoing {
    Outgoing::new(method, url, MAX_REPLY_BYTES).header("accept", "application/vnd.opentimestamps.v1")
}

/// Reads the proof `name` and checks that it is of the file `stamped`.
fn read_proof(root: &Path, name: &RelativePath, stamped: &RelativePath) -> Result<(Proof, ProofState), FileError> {
    let path = name.under(root);
    let bytes = files::read(&stamped.under(root), MAX_DOCUMENT_BYTES)?;
    let proof = Proof::parse(&files::read(&path, MAX_PROOF_BYTES)?).map_err(|why| FileError::invalid(&path, why))?;
    let standing = proof.judge(Some(&bytes), |_| None).map_err(|why| FileError::invalid(&path, why))?;
    Ok((proof, standing.state))
}

/// The files of one record that get a proof.
fn signed_files(version: RecordVersion) -> [RelativePath; 2] {
    [version.record_path(), version.signature_path()]
}
