//! What `audit` finds. `audit --json` prints an [`Audit`] as it is.

use std::collections::BTreeMap;

use census_contract::diff::{Change, Class};
use census_kinds::AnyKind;
use census_model::{Digest, Timestamp, record::ReleaseId, schema_tag, vocabulary};
use schemars::JsonSchema;
use serde::Serialize;

schema_tag!(AuditSchema = "mcp-census.audit/1");

vocabulary! {
    /// How a server of the config stands.
    Standing {
        Answers = "answers": "it answers",
        NeedsLogin = "needs_login": "it needs a login",
        Failing = "failing": "it gave no MCP answer, and asked for no credential",
        NotJudged = "not_judged": "the census lists it, and did not judge it",
        Unknown = "unknown": "the census does not know it",
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Audit {
    pub schema: AuditSchema,
    /// No server is failing, and none differs from the lock file by `fail_on` or worse.
    pub passed: bool,
    pub fail_on: Class,
    /// Newest first.
    pub releases: Vec<Consulted>,
    pub servers: Vec<Audited>,
    /// Of the servers whose cost is known.
    pub tokens: u64,
    /// The names that the tools of several servers have, each with those servers.
    pub shared_tool_names: BTreeMap<String, Vec<String>>,
}

#[derive(Serialize, JsonSchema)]
pub struct Consulted {
    pub id: ReleaseId,
    pub kind: AnyKind,
    pub record_sha256: Digest,
    pub did: String,
    pub is_signer_confirmed: bool,
    pub lab_data: bool,
    pub finished: Option<Timestamp>,
    pub age_days: u64,
    /// It is more than 30 days old.
    pub is_old: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Audited {
    /// Its name in the config.
    pub name: String,
    /// Its URL with no secret in it, or its package. Null for any other command.
    pub endpoint: Option<String>,
    pub standing: Standing,
    /// Null where the census has no row.
    pub state: Option<String>,
    pub reason: Option<String>,
    /// The newest release that has measured it, and when.
    pub release: Option<ReleaseId>,
    pub seen_at: Option<Timestamp>,
    pub n_tools: Option<u32>,
    pub tokens: Option<u32>,
    /// The worst class of its changes, or `unchanged`. Null where there is nothing to compare.
    pub verdict: Option<String>,
    /// From what the lock file approved to what the census saw.
    pub changes: Vec<Change>,
    /// From the oldest of the given releases that read its tools, to the newest. These fail nothing.
    pub changes_between_releases: Vec<Change>,
    pub notes: Vec<String>,
}
