//! The figures that a probe's rows add up to.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Digest, KindName, ReadState, Timestamp, Vocabulary,
    evidence::{Limits, SandboxFacts, Shard},
    files::Manifest,
    row::{Era, ListStatus, Quirk, Skip, Transport},
    schema_tag, vocabulary,
};

schema_tag!(ProbeSchema = "mcp-census.probe/1");

/// A value for each state or reason of one kind of census, in the order of that kind's vocabulary.
pub type ByWord<T> = indexmap::IndexMap<String, T>;

/// From the start of the first measurement to the end of the last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Window {
    pub started: Timestamp,
    pub finished: Timestamp,
}

/// How the probe went. `states` and `reasons` count attempted endpoints.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ProbeFigures {
    /// `EXHAUSTED` only if every planned endpoint was attempted, and no row is incomplete.
    pub read_state: ReadState,
    /// Null if no endpoint was attempted.
    pub window: Option<Window>,
    pub planned: u64,
    pub attempted: u64,
    #[schemars(with = "BTreeMap<String, u64>")]
    pub states: ByWord<u64>,
    #[schemars(with = "BTreeMap<String, u64>")]
    pub reasons: ByWord<u64>,
    pub not_attempted: BTreeMap<Skip, u64>,
    /// Attempted endpoints that did not respond and were asked without a query that a listing has.
    pub failed_without_query: u64,
    pub conditions: Conditions,
}

impl ProbeFigures {
    /// Endpoints left out by a spent budget or a fault of the prober's.
    pub fn cut_short(&self) -> u64 {
        [Skip::BudgetSpent, Skip::ProberFault].iter().filter_map(|reason| self.not_attempted.get(reason)).sum()
    }

    pub fn in_state(&self, state: impl Vocabulary) -> u64 {
        self.in_state_named(state.term().word)
    }

    pub fn in_state_named(&self, word: &str) -> u64 {
        self.states.get(word).copied().unwrap_or(0)
    }
}

/// The settings that were in force, over all invocations.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Conditions {
    #[serde(rename = "sittings")]
    pub invocations: u64,
    pub limits: Vec<Limits>,
    pub fixed_limits: BTreeMap<String, u64>,
    pub user_agents: Vec<String>,
    /// Ranges that the address guard was told to pass.
    pub allowed_networks: Vec<String>,
    /// The hashes of the files of extra root certificates.
    pub extra_roots: Vec<Digest>,
    /// Reasons whose rows the publisher probed again.
    pub redone: Vec<String>,
    /// The hash of each domain and endpoint that has opted out, so that the next census can honour it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub opt_outs: Vec<Digest>,
    /// Where the services were that the probe asked, as `NAME=URL`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub services: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sandboxes: Vec<SandboxFacts>,
    /// The probe also asked for prompts, resources and the documents of authorization.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub inventory: bool,
}

/// Nearest-rank percentiles of `n` values.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Percentiles {
    pub n: u64,
    pub min: u64,
    pub p25: u64,
    pub median: u64,
    pub p75: u64,
    pub p90: u64,
    pub max: u64,
}

/// One measure in three views. A host or an operator is represented by its best-ranked endpoint that has it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Spread {
    pub per_endpoint: Option<Percentiles>,
    pub per_host: Option<Percentiles>,
    pub per_operator: Option<Percentiles>,
}

/// The tool lists of endpoints that responded. Spreads cover only lists that were read whole.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ToolFigures {
    pub list_statuses: BTreeMap<ListStatus, u64>,
    pub complete_lists: u64,
    pub distinct_name_sets: u64,
    pub tools: Spread,
    pub tokens: Spread,
    pub tokenizer: String,
}

/// How many endpoints answered one request for a version with one version.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Negotiation {
    pub offered: Vec<String>,
    pub negotiated: Option<String>,
    pub endpoints: u64,
}

/// How the endpoints that responded spoke.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ProtocolFigures {
    pub eras: BTreeMap<Era, u64>,
    pub transports: BTreeMap<Transport, u64>,
    pub versions: Vec<Negotiation>,
    pub quirks: BTreeMap<Quirk, u64>,
}

vocabulary! {
    /// A pattern that can mislead a reader of the per-endpoint figures.
    AnomalyRule {
        IdenticalToolSets = "identical_tool_sets": "at least 10 endpoints, and 1% of complete lists, have the same \
            tool names",
        OperatorWeight = "operator_weight": "one operator has at least 10 endpoints, and 5% of those attempted",
        UnresolvedNames = "unresolved_names": "attempted endpoints are listed at names that do not exist",
        SourceShrank = "source_shrank": "a source has lost a fifth of the rows that it had in the previous release",
        RespondersHalved = "responders_halved": "the share that responded is at most half that of the previous release",
    }
}

impl AnomalyRule {
    /// Whether `publish` finds it by comparing two releases, so that it cannot be counted from the rows of one.
    pub const fn needs_previous(self) -> bool {
        matches!(self, Self::SourceShrank | Self::RespondersHalved)
    }
}

/// One finding of an [`AnomalyRule`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Anomaly {
    pub rule: AnomalyRule,
    /// The operator, the hash of the tool names, the source, or the share that responded before.
    pub subject: Option<String>,
    pub endpoints: u64,
    /// The denominator of `endpoints`.
    pub of: u64,
}

/// The endpoints to which one rule applies. Its pass rate is `passed` of `passed` and `failed`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RuleFigures {
    pub passed: u64,
    pub failed: u64,
    pub not_checked: u64,
}

/// Everything that is counted from a probe's rows.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Measurements {
    pub probe: ProbeFigures,
    pub tools: ToolFigures,
    pub protocol: ProtocolFigures,
    pub anomalies: Vec<Anomaly>,
    /// By rule, if the census applied the conformance rules.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub conformance: Option<BTreeMap<String, RuleFigures>>,
    /// For the columns that its kind counts, how often each value occurs. Null is not counted.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub findings: BTreeMap<String, BTreeMap<String, u64>>,
    /// The same figures for the control cohort. All others are of the current one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub control: Option<Box<Measurements>>,
}

impl Measurements {
    /// The figures of each cohort, the current one first.
    pub fn cohorts(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(self.control.as_deref())
    }

    /// Without the anomalies that need the previous release.
    pub fn of_rows_alone(&self) -> Self {
        let mut measured = self.clone();
        measured.anomalies.retain(|anomaly| !anomaly.rule.needs_previous());
        measured
    }

    /// How many rows have this value in this field.
    pub fn found(&self, field: &str, value: &str) -> u64 {
        self.findings.get(field).and_then(|counts| counts.get(value)).copied().unwrap_or(0)
    }

    /// Whether any cohort has a row in `not_attempted`.
    pub fn has_unattempted(&self) -> bool {
        self.cohorts().any(|cohort| cohort.probe.attempted < cohort.probe.planned)
    }
}

/// `probe/summary.json`
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ProbeSummary {
    pub schema: ProbeSchema,
    pub kind: KindName,
    pub method_version: u32,
    /// The hash of `plan/summary.json`.
    pub plan_sha256: Digest,
    /// Set if the rows cover one shard of the plan, and so must be merged before publishing.
    pub shard: Option<Shard>,
    #[serde(flatten)]
    pub measured: Measurements,
    pub files: Manifest,
}
