//! Everything that was observed. Each published row and figure is a pure function of these events.

mod exchange;
mod frame;
mod probe;
mod quota;
mod reach;
mod trial;

pub use exchange::{
    Body, Ending, Exchange, Headers, HttpMethod, Lookup, Peer, REPEATED_HEADERS, Received, Request, Resolution,
};
pub use frame::{FileRead, FrameEvent, Item, Page, Walk};
pub use probe::{
    Attempt, Cause, Interruption, Invocation, Limits, Observation, ProbeEvent, RobotsKey, RobotsRead, Shard,
};
pub use quota::{HostAnswer, QuotaDecision, QuotaSpent};
pub use reach::{ReachAnswer, ReachEvent};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use trial::{
    Cap, Caps, Dependency, Ecosystem, EntryPoint, Install, Installed, Launch, Load, Noise, Order, PipedExchange,
    SandboxFacts, Trial,
};

use crate::{KindName, schema_tag};

schema_tag!(EvidenceSchema = "mcp-census.evidence/1");

/// The first event of every evidence file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Format {
    pub schema: EvidenceSchema,
    pub kind: KindName,
}

impl Format {
    pub fn of(kind: KindName) -> Self {
        Self { schema: EvidenceSchema::V1, kind }
    }
}
