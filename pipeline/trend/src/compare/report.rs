//! What a comparison of two observers finds. `compare --json` prints a [`Comparison`] as it is.

use std::collections::BTreeMap;

use census_contract::diff::Change;
use census_model::{Digest, Timestamp, estimate::wilson, schema_tag, vocabulary};
use census_release::{recheck::Rechecked, verified::VerifiedRelease, verify::Step};
use schemars::JsonSchema;
use serde::Serialize;

schema_tag!(ComparisonSchema = "mcp-census.comparison/1");

vocabulary! {
    /// What could explain a difference. The first that applies is given.
    Cause {
        Blocked = "blocked": "blocked or rate limited from one place",
        Down = "down": "down at one time",
        ToolsChanged = "tools_changed": "the tools changed",
        Unknown = "unknown": "nothing that we know",
    }
}

vocabulary! {
    /// Why an endpoint was not compared.
    LeftOut {
        OnlyInA = "only_in_a": "only A has it",
        OnlyInB = "only_in_b": "only B has it",
        NotAttempted = "not_attempted": "one of them did not attempt it",
        NotObserved = "not_observed": "the newer method needs a request that one of them never sent",
        NoDigest = "no_digest": "one of them has no digest of its tools",
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Comparison {
    pub schema: ComparisonSchema,
    pub a: Observer,
    pub b: Observer,
    /// The endpoints that both observed.
    pub compared: u64,
    /// Those of them whose state and tool list both agree.
    pub agree: u64,
    /// The 95% interval of that share, in millionths. Null unless the endpoints are a random sample.
    pub interval_per_million: Option<[u64; 2]>,
    /// A file of digests has no states.
    pub states: Agreement,
    /// Of the endpoints whose lists both read whole.
    pub tool_lists: Agreement,
    /// Between the two readings of an endpoint: the least, the median and the most.
    pub seconds_apart: [u64; 3],
    pub left_out: BTreeMap<LeftOut, u64>,
    pub causes: BTreeMap<Cause, u64>,
    /// The differences in which A found the server in better health, and those in which B did.
    pub better_in: [u64; 2],
    /// The operator with the most differences, if it has two or more.
    pub top_operator: Option<OperatorShare>,
    /// Sorted by endpoint.
    pub differences: Vec<Difference>,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Observer {
    /// A release's id, or the name of a file.
    pub name: String,
    /// This and the four after it are null for a file.
    pub record_sha256: Option<Digest>,
    pub did: Option<String>,
    pub publisher: Option<String>,
    pub vantage_point: Option<String>,
    pub started: Option<Timestamp>,
    /// Whether something from outside the release vouches for its key.
    pub is_signer_confirmed: bool,
    /// Whether its evidence is at hand, and bears its rows out.
    pub was_replayed: bool,
    /// Whether its endpoints were drawn at random.
    pub is_sample: bool,
    pub rechecks: Option<Rechecked>,
    /// A file's rows that have no URL, a URL with a query, no time or a malformed digest.
    pub unusable_rows: u64,
}

impl Observer {
    pub(super) fn of_release(release: &VerifiedRelease) -> Self {
        let record = release.record();
        let records = release.records();
        Self {
            name: record.id.to_string(),
            record_sha256: Some(records.newest().sha256),
            did: Some(record.did.clone()),
            publisher: record.wording.publisher.clone(),
            vantage_point: record.wording.vantage_point.clone(),
            started: records.window().map(|window| window.started),
            is_signer_confirmed: !records.not_checked().contains(&Step::Identity),
            was_replayed: release.was_replayed(),
            is_sample: record.plan.rule.sample.is_some()
                || record.rechecks.as_ref().is_some_and(|of| record.plan.planned == u64::from(of.sample.get())),
            rechecks: record.rechecks.clone(),
            unusable_rows: 0,
        }
    }

    pub(super) fn of_file(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Agreement {
    pub compared: u64,
    pub agree: u64,
    pub interval_per_million: Option<[u64; 2]>,
}

impl Agreement {
    /// `None` where there is nothing to compare.
    pub(super) fn count(&mut self, agrees: Option<bool>) {
        self.compared += u64::from(agrees.is_some());
        self.agree += u64::from(agrees == Some(true));
    }

    pub(super) fn estimate(&mut self) {
        if self.compared > 0 {
            self.interval_per_million = Some(wilson(self.agree as f64 / self.compared as f64, self.compared as f64));
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct OperatorShare {
    pub operator: String,
    pub differences: u64,
    pub compared: u64,
}

#[derive(Serialize, JsonSchema)]
pub struct Difference {
    pub endpoint: String,
    pub cause: Cause,
    pub a: Seen,
    pub b: Seen,
    /// From the tools of A to those of B. Null unless both lists are at hand.
    pub changes: Option<Vec<Change>>,
}

#[derive(Serialize, JsonSchema)]
pub struct Seen {
    pub at: Option<Timestamp>,
    pub state: Option<String>,
    pub reason: Option<String>,
    pub tools_list_status: Option<String>,
    pub shared_digest: Option<String>,
}
