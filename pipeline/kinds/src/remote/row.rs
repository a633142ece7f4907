//! A row of the `remote` census. It holds no text that a server wrote.

use std::borrow::Cow;

use census_model::{
    Digest, Timestamp, Vocabulary as _, columns,
    figures::Window,
    plan::Cohort,
    row::{ContractHashes, Era, ListStatus, Quirk, Reading, Reason, SharedDigests, State, Transport},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::row::{Fields, Status};

/// The id of a conformance rule.
pub type RuleId = Cow<'static, str>;

columns! {
    /// What a remote census says of one endpoint.
    #[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
    pub struct Endpoint {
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
        #[serde(flatten)]
        pub shared: SharedDigests,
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
}

impl Fields for Endpoint {
    fn status(&self) -> Status {
        Status {
            state: self.state.term(),
            reason: self.reason.map(Reason::term),
            is_complete: true,
            window: Window { started: self.started, finished: self.finished },
            cohort: self.cohort,
            had_query: Some(self.had_query),
        }
    }
}
