//! The public rows of a remote census. They hold no text that a server wrote.

mod conversation;
mod state;

pub use conversation::{Era, ListStatus, Quirk, Reading, Transport};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use state::{Reason, Skip, State};

use crate::{
    Digest, Timestamp,
    plan::{Cohort, RankedBy},
    sibling::SiblingRow,
};

/// The hashes of a whole tool list in normal form: one for each surface, and one over all of them.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ContractHashes {
    /// The hash of a whole tool list in normal form, over the four hashes that follow.
    pub contract_sha256: Option<Digest>,
    /// The hash of the tools' input schemas.
    pub input_schemas_sha256: Option<Digest>,
    /// The hash of their output schemas.
    pub output_schemas_sha256: Option<Digest>,
    /// The hash of their titles, descriptions and other text.
    pub descriptions_sha256: Option<Digest>,
    /// The hash of their hints.
    pub annotations_sha256: Option<Digest>,
}

/// One measured endpoint: a line of `probe/results.public.jsonl.gz`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Row {
    /// The endpoint's place in the plan, from 1.
    pub rank: u32,
    pub ranked_by: RankedBy,
    /// The listed URL, without userinfo, query or fragment.
    pub endpoint: String,
    /// The endpoint's host, without its port.
    pub host: String,
    /// The host's registrable domain.
    pub operator: String,
    /// A listing has a query that was not sent, and that the server may need.
    pub had_query: bool,
    pub state: State,
    pub reason: Option<Reason>,
    /// The status of the answer that decided the state.
    pub http_status: Option<u16>,
    /// Whether the endpoint gave an HTTP answer of its own.
    pub reachable: Reading,
    /// Whether a protocol version was agreed.
    pub negotiated: Reading,
    /// Whether a credential is needed to open a conversation or to list tools.
    pub auth: Reading,
    /// Whether the whole tool list was read.
    pub contract_read: Reading,
    pub transport: Option<Transport>,
    pub era: Option<Era>,
    /// The versions that the prober sent, in order.
    pub protocol_versions_offered: Vec<String>,
    /// The last of the versions offered.
    pub protocol_version_requested: Option<String>,
    /// The version agreed. It answers what was requested, and is not all that the server supports.
    pub protocol_version: Option<String>,
    pub tools_list_status: Option<ListStatus>,
    /// Whether the list was read to its last page.
    pub tools_complete: bool,
    /// Entries of the list that have a string name.
    pub n_tools: Option<u32>,
    /// The hash of the tool names, sorted by their UTF-8 bytes and joined by newlines.
    pub tool_names_sha256: Option<Digest>,
    /// o200k_base tokens in the tools' names, descriptions and input schemas, as compact JSON.
    pub tool_tokens: Option<u32>,
    #[serde(flatten)]
    pub contract: ContractHashes,
    pub quirks: Vec<Quirk>,
    /// How long the request that opened the conversation took.
    pub handshake_ms: Option<u32>,
    /// When the attempt that decided began.
    pub started: Timestamp,
    /// When it ended.
    pub finished: Timestamp,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cohort: Option<Cohort>,
    /// The conformance rules that it passed. Only a census that applied them has this field and the next two.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rules_passed: Option<Vec<RuleId>>,
    /// Those that it failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rules_failed: Option<Vec<RuleId>>,
    /// Those that could not be checked. A rule in none of the three does not apply.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rules_not_checked: Option<Vec<RuleId>>,
}

/// The id of a conformance rule.
pub type RuleId = std::borrow::Cow<'static, str>;

/// One planned endpoint that was not measured: a line of `probe/not_attempted.jsonl.gz`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NotAttempted {
    pub rank: u32,
    pub endpoint: String,
    pub host: String,
    pub reason: Skip,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cohort: Option<Cohort>,
}

/// What became of a planned endpoint.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub enum Outcome {
    Measured(Box<Row>),
    NotAttempted(NotAttempted),
    /// A row of any other kind than `remote`.
    Sibling(Box<SiblingRow>),
}

impl Outcome {
    pub fn rank(&self) -> u32 {
        match self {
            Self::Measured(row) => row.rank,
            Self::NotAttempted(row) => row.rank,
            Self::Sibling(row) => row.rank,
        }
    }

    pub fn endpoint(&self) -> &str {
        match self {
            Self::Measured(row) => &row.endpoint,
            Self::NotAttempted(row) => &row.endpoint,
            Self::Sibling(row) => &row.endpoint,
        }
    }

    pub fn host(&self) -> &str {
        match self {
            Self::Measured(row) => &row.host,
            Self::NotAttempted(row) => &row.host,
            Self::Sibling(row) => &row.host,
        }
    }

    pub fn cohort(&self) -> Option<Cohort> {
        match self {
            Self::Measured(row) => row.cohort,
            Self::NotAttempted(row) => row.cohort,
            Self::Sibling(_) => None,
        }
    }

    /// `None` if it was not attempted.
    pub fn state(&self) -> Option<State> {
        match self {
            Self::Measured(row) => Some(row.state),
            Self::NotAttempted(_) => None,
            Self::Sibling(row) => Some(row.state),
        }
    }

    /// The row's `reason`, from either vocabulary.
    pub fn reason(&self) -> Option<&'static str> {
        match self {
            Self::Measured(row) => row.reason.map(Reason::as_str),
            Self::NotAttempted(row) => Some(row.reason.as_str()),
            Self::Sibling(row) => row.reason.map(Reason::as_str),
        }
    }

    pub fn skip(&self) -> Option<Skip> {
        match self {
            Self::NotAttempted(row) => Some(row.reason),
            _ => None,
        }
    }
}
