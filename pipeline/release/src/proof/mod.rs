//! The proof of one row: a file that shows, without the release, that the row was signed and follows from its evidence.

mod build;

use std::collections::BTreeMap;

pub use build::{ProveError, prove};
use census_kinds::{AnyKind, History, Invocations, Outcome, ReplayError, Replayer, Rules};
use census_model::{
    Digest, Method,
    evidence::ProbeEvent,
    json::{Json, quoted},
    plan::Planned,
    schema_tag,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::tree::merkle;

schema_tag!(ProofSchema = "mcp-census.proof/1");

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RowProof {
    pub schema: ProofSchema,
    /// The row that is proved.
    pub row: Line,
    /// Its line in the plan.
    pub planned: Line,
    /// The events that it rests on. Empty if the release withholds its evidence.
    pub evidence: Vec<Line>,
    /// The hashes beside the way from its leaf up to the root of the newest record's tree.
    pub path: Vec<Digest>,
    /// The release's record, and each correction.
    pub records: Vec<serde_json::Value>,
    /// By name, the text of their signatures and DID documents.
    pub documents: BTreeMap<String, String>,
    /// By name, their timestamp proofs in base64.
    pub timestamps: BTreeMap<String, String>,
}

/// A line of a release, which has the same hash however it is indented or escaped here.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Line(#[schemars(with = "serde_json::Map<String, serde_json::Value>")] Box<RawValue>);

/// No line of a release is nested nearly so deep.
const MAX_DEPTH: usize = 64;

impl Line {
    fn of(text: String) -> serde_json::Result<Self> {
        RawValue::from_string(text).map(Self)
    }

    /// As a release spells it: with no spaces, and only the escapes that JSON needs.
    fn compact(&self) -> String {
        Json::parse(self.0.get()).map(|value| compact(value, 0)).unwrap_or_default()
    }

    pub(crate) fn parse<T: serde::de::DeserializeOwned>(&self) -> serde_json::Result<T> {
        serde_json::from_str(self.0.get())
    }
}

fn compact(value: Json<'_>, depth: usize) -> String {
    if depth < MAX_DEPTH && value.is_object() {
        let members: Vec<_> =
            value.members().map(|(key, member)| format!("{}:{}", quoted(&key), compact(member, depth + 1))).collect();
        format!("{{{}}}", members.join(","))
    } else if depth < MAX_DEPTH && value.is_array() {
        let items: Vec<_> = value.items().map(|item| compact(item, depth + 1)).collect();
        format!("[{}]", items.join(","))
    } else {
        value.as_str().map_or_else(|| value.text().to_owned(), |text| quoted(&text))
    }
}

/// Why the evidence of a proof gives no row.
#[derive(Debug, thiserror::Error)]
pub enum Underivable {
    #[error(transparent)]
    Malformed(#[from] serde_json::Error),
    #[error(transparent)]
    Replay(#[from] ReplayError),
    #[error("it has no attempt")]
    NoAttempt,
}

impl RowProof {
    pub(crate) fn leaf(&self) -> Digest {
        let lines = [&self.planned, &self.row].into_iter().chain(&self.evidence);
        merkle::leaf(lines.map(|line| Digest::of(line.compact())))
    }

    pub(crate) fn outcome(&self, kind: AnyKind) -> Option<Outcome> {
        let measured = kind.read_row(self.row.compact().as_bytes()).map(Outcome::Measured);
        measured.ok().or_else(|| self.row.parse().ok().map(Outcome::NotAttempted))
    }
}

/// The row that these events give under `method`.
pub(crate) fn derive_row(
    planned: &Planned,
    evidence: &[Line],
    gathered: Rules,
    method: &'static Method,
) -> Result<Outcome, Underivable> {
    let mut invocations = Invocations::new(gathered);
    let mut reads = Vec::new();
    let mut attempts = Vec::new();
    for line in evidence {
        match line.parse()? {
            ProbeEvent::Invocation(invocation) => invocations.add(invocation)?,
            ProbeEvent::Robots(read) => reads.push(read),
            ProbeEvent::Attempt(attempt) => attempts.push(attempt),
            ProbeEvent::Format(_) | ProbeEvent::Control(_) => {}
        }
    }
    let invocations = invocations.under(method);
    let mut replayer = Replayer::new(&invocations);
    for read in reads {
        replayer.learn(read);
    }
    History::new(replayer).replay_endpoint(planned, &attempts)?.ok_or(Underivable::NoAttempt)
}
