//! The parts of rows that every kind of census can use: the words for a conversation, and the row of an endpoint that
//! was not attempted.

mod conversation;
mod state;

pub use conversation::{Era, ListStatus, Quirk, Reading, Transport};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use state::{Reason, Skip, State};

use crate::{Digest, columns, plan::Cohort};

columns! {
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
}

columns! {
    /// The digests by which transparency logs compare tool lists. A row of method 1 lacks both.
    #[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
    pub struct SharedDigests {
        /// The digest of the tools' names, descriptions and schemas that transparency logs use (MTL/1).
        #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
        pub shared_digest: Option<Option<String>>,
        /// Their digest of all other members of the tools. Null if no tool has any.
        #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
        pub shared_extras_digest: Option<Option<String>>,
    }
}

/// Tells a member that is null from one that is absent.
fn present<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<Option<String>>, D::Error> {
    Option::deserialize(deserializer).map(Some)
}

columns! {
    /// One planned endpoint that was not measured: a line of `probe/not_attempted.jsonl.gz`.
    #[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
    #[serde(deny_unknown_fields)]
    pub struct NotAttempted {
        /// Its place in the plan, from 1.
        pub rank: u32,
        /// What identifies it in the frame and the plan.
        pub endpoint: String,
        /// The host that would have been asked first.
        pub host: String,
        pub reason: Skip,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub cohort: Option<Cohort>,
    }
}
