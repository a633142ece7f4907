//! One verified release, reduced to what a trend compares.

use std::{collections::BTreeMap, sync::Arc};

use census_kinds::{
    Outcome,
    remote::{Endpoint, Remote},
};
use census_model::{
    Digest, Method,
    figures::Window,
    files,
    plan::Cohort,
    row::{ContractHashes, Era, Reading, Reason, State},
    vocabulary,
};
use census_release::{
    Record,
    verified::{ComparedRow, Served, ToolCounts, ToolLists, VerifiedRelease},
};
use serde::{Deserialize, Serialize};

use crate::{listings::Listings, share::Owner};

vocabulary! {
    /// What a release shows of an address, from the least hopeful to the most.
    Liveness {
        Failed = "failed": "it is unreachable, or is no MCP server",
        NotProbed = "not_probed": "it was not planned, or not attempted",
        NotObserved = "not_observed": "the evidence lacks what the method of the comparison needs",
        Inconclusive = "inconclusive": "a timeout, a challenge or a limit, or a failure without the query that it lists",
        Live = "live": "it spoke MCP, or asked for a credential",
    }
}

impl Liveness {
    fn of(row: &Endpoint) -> Self {
        if matches!(row.state, State::Responded | State::AuthRequired | State::McpError | State::SseEndpointOnly) {
            return Self::Live;
        }
        // The query that was not sent could have changed an HTTP answer, but not one that came before the server.
        let is_before_the_server = row.http_status.is_none() || row.reason.is_some_and(Reason::is_from_a_signature);
        if row.had_query && !is_before_the_server {
            return Self::Inconclusive;
        }
        if row.reachable == Reading::No || row.negotiated == Reading::No { Self::Failed } else { Self::Inconclusive }
    }
}

/// The hashes of a tool list that was read whole.
#[derive(Serialize, Deserialize)]
pub(crate) struct Contract {
    pub era: Option<Era>,
    pub sha256: Digest,
    pub names_sha256: Option<Digest>,
    pub surfaces: ContractHashes,
    pub is_empty: bool,
}

impl Contract {
    fn of(row: &Endpoint) -> Option<Self> {
        if !row.tools_complete {
            return None;
        }
        Some(Self {
            era: row.era,
            sha256: row.contract.contract_sha256?,
            names_sha256: row.tool_names_sha256,
            surfaces: row.contract.clone(),
            is_empty: row.n_tools == Some(0),
        })
    }

    /// What a trend follows from release to release: one endpoint in one era.
    pub fn server(&self, endpoint: &str) -> String {
        format!("{} {endpoint}", self.era.map_or("", Era::as_str))
    }
}

pub(crate) fn served_by(outcome: &Outcome) -> Option<Served> {
    let contract = Contract::of(outcome.fields::<Remote>()?)?;
    Some(Served { server: contract.server(outcome.endpoint()), contract_sha256: contract.sha256 })
}

/// What became of one planned endpoint.
#[derive(Serialize, Deserialize)]
pub(crate) struct EndpointRow {
    pub owner: Owner,
    pub platform: Option<String>,
    pub cohort: Option<Cohort>,
    /// `None` if it was not attempted, or not observed.
    pub state: Option<State>,
    pub liveness: Liveness,
    /// Boxed, because it is large and most endpoints have none.
    pub contract: Option<Box<Contract>>,
    /// `None` without a whole list, or without the evidence.
    pub tool_counts: Option<ToolCounts>,
}

impl EndpointRow {
    fn of(compared: &ComparedRow, names: Vec<String>, lists: Option<&ToolLists>) -> Self {
        let outcome = compared.outcome();
        let row = if compared.is_unobserved { None } else { outcome.fields::<Remote>() };
        let without_row = if compared.is_unobserved { Liveness::NotObserved } else { Liveness::NotProbed };
        Self {
            // One suffix list for all releases, whichever each was made with.
            owner: Owner { operator: Method::LATEST.suffix_list.operator_of(outcome.host()).to_owned(), names },
            platform: Method::LATEST.suffix_list.platform_of(outcome.host()).map(str::to_owned),
            cohort: outcome.cohort(),
            state: row.map(|row| row.state),
            liveness: row.map_or(without_row, Liveness::of),
            contract: row.and_then(Contract::of).map(Box::new),
            tool_counts: lists.and_then(|lists| lists.counts(outcome.endpoint())),
        }
    }

    /// `cohort` is `current` or `control`.
    pub fn is_in(&self, cohort: Cohort) -> bool {
        if cohort == Cohort::Control { Cohort::is_control(self.cohort) } else { Cohort::is_current(self.cohort) }
    }

    pub fn was_attempted(&self) -> bool {
        self.state.is_some()
    }

    pub fn is_unobserved(&self) -> bool {
        self.liveness == Liveness::NotObserved
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Snapshot {
    pub record: Record,
    /// That of `rows`, which may be later than the record's.
    pub method_version: u32,
    /// The series has a later method, and the evidence to follow it is withheld.
    pub is_left_behind: bool,
    pub has_tool_lists: bool,
    pub window: Window,
    pub listings: Listings,
    /// By endpoint.
    pub rows: BTreeMap<String, EndpointRow>,
}

impl Snapshot {
    pub fn of(release: &VerifiedRelease) -> files::Result<Self> {
        let record = release.record().clone();
        let window = release.records().window().expect("a series has no release that measured nothing");
        let listings = Listings::of(release)?;
        let mut listed_names = listings.names();
        let mut rows = BTreeMap::new();
        let lists = release.compared_lists().map(Arc::as_ref);
        for row in release.compared_rows()? {
            let row = row?;
            let endpoint = row.signed.endpoint();
            let names = listed_names.remove(endpoint).unwrap_or_else(|| vec![endpoint.to_owned()]);
            rows.insert(endpoint.to_owned(), EndpointRow::of(&row, names, lists));
        }
        Ok(Self {
            record,
            method_version: release.compared_under().version,
            is_left_behind: release.is_left_behind(),
            has_tool_lists: lists.is_some(),
            window,
            listings,
            rows,
        })
    }

    /// Gives endpoints that no source lists the names that they had before, so that a name's URLs stay together.
    pub fn keep_names_of(&mut self, earlier: &Self) {
        for (endpoint, row) in &mut self.rows {
            let is_unlisted = row.owner.names[0] == *endpoint;
            if is_unlisted && let Some(earlier_row) = earlier.rows.get(endpoint) {
                row.owner.names.clone_from(&earlier_row.owner.names);
            }
        }
    }

    /// The cohorts that have figures of their own.
    pub fn cohorts(&self) -> Vec<Cohort> {
        match self.record.plan.rule.control {
            Some(_) => vec![Cohort::Current, Cohort::Control],
            None => vec![Cohort::Current],
        }
    }

    pub fn contract(&self, endpoint: &str) -> Option<&Contract> {
        self.rows.get(endpoint)?.contract.as_deref()
    }

    pub fn liveness(&self, endpoint: &str) -> Liveness {
        self.rows.get(endpoint).map_or(Liveness::NotProbed, |row| row.liveness)
    }

    pub fn attempted(&self, endpoint: &str) -> bool {
        self.rows.get(endpoint).is_some_and(EndpointRow::was_attempted)
    }

    /// Whether the rows of the two are under one method.
    pub fn is_comparable_with(&self, other: &Self) -> bool {
        self.method_version == other.method_version
    }

    /// Whether the endpoint's contract differs in `other`; `None` unless both read it whole, in the same era and
    /// under one method.
    pub fn differs(&self, other: &Self, endpoint: &str) -> Option<bool> {
        if !self.is_comparable_with(other) {
            return None;
        }
        let ours = self.contract(endpoint)?;
        let theirs = other.contract(endpoint)?;
        if ours.era == theirs.era { Some(ours.sha256 != theirs.sha256) } else { None }
    }
}
