//! One release, reduced to what a trend needs.

use std::collections::{BTreeMap, HashMap};

use census_model::{
    Digest,
    endpoint::operator_of,
    files,
    plan::Cohort,
    record::Record,
    row::{ContractHashes, Era, Outcome, Reading, Row, State},
    vocabulary,
};
use census_release::Chain;
use census_toolset::Tool;

use crate::{listings::Listings, platform::platform_of, share::Whose};

vocabulary! {
    /// What a release shows of an address, from the least hopeful to the most.
    Liveness {
        Failed = "failed": "it is unreachable, or is no MCP server",
        NotProbed = "not_probed": "it was not planned, or not attempted",
        Inconclusive = "inconclusive": "a timeout, a challenge or a limit, or a failure without the query that it lists",
        Live = "live": "it spoke MCP, or asked for a credential",
    }
}

impl Liveness {
    fn of(row: &Row) -> Self {
        match row.state {
            State::Responded | State::AuthRequired | State::McpError | State::SseEndpointOnly => Self::Live,
            // An address that fails before HTTP would fail with its query too.
            _ if row.had_query && row.http_status.is_some() => Self::Inconclusive,
            _ if row.reachable == Reading::No || row.negotiated == Reading::No => Self::Failed,
            _ => Self::Inconclusive,
        }
    }
}

/// A tool list that was read whole.
pub(crate) struct Contract {
    pub era: Option<Era>,
    pub sha256: Digest,
    pub names_sha256: Option<Digest>,
    pub surfaces: ContractHashes,
    pub is_empty: bool,
}

/// A planned endpoint.
pub(crate) struct Probed {
    pub whose: Whose,
    pub platform: Option<String>,
    pub cohort: Option<Cohort>,
    /// `None` if it was not attempted.
    pub state: Option<State>,
    pub liveness: Liveness,
    pub contract: Option<Box<Contract>>,
}

impl Probed {
    /// `cohort` is `current` or `control`.
    pub fn is_in(&self, cohort: Cohort) -> bool {
        if cohort == Cohort::Control { Cohort::is_control(self.cohort) } else { Cohort::is_current(self.cohort) }
    }
}

/// How many tools a list has, and how many of them declare an output schema and annotations.
#[derive(Clone, Copy)]
pub(crate) struct Declared {
    pub tools: u32,
    pub declaring: [u32; 2],
}

/// What replay showed of the whole tool lists, by endpoint.
#[derive(Default)]
pub(crate) struct Lists {
    pub declared: HashMap<String, Declared>,
    /// Only those that differ from the release before or after.
    pub tools: HashMap<String, Vec<Tool>>,
}

pub(crate) struct Dated {
    pub chain: Chain,
    pub listings: Listings,
    pub rows: BTreeMap<String, Probed>,
}

impl Dated {
    pub fn read(chain: &Chain) -> files::Result<Self> {
        let listings = Listings::read(&chain.root, &chain.newest().record.frame)?;
        let mut names = listings.names();
        let mut rows = BTreeMap::new();
        for outcome in chain.outcomes()? {
            let outcome = outcome?;
            let host = outcome.host();
            let row = if let Outcome::Measured(row) = &outcome { Some(&**row) } else { None };
            let endpoint = outcome.endpoint().to_owned();
            let names = names.remove(outcome.endpoint()).unwrap_or_else(|| vec![endpoint.clone()]);
            let probed = Probed {
                // One suffix list for all releases, whichever each was made with.
                whose: Whose { operator: operator_of(host).to_owned(), names },
                platform: platform_of(host).map(str::to_owned),
                cohort: outcome.cohort(),
                state: row.map(|row| row.state),
                liveness: row.map_or(Liveness::NotProbed, Liveness::of),
                contract: row.and_then(contract),
            };
            rows.insert(endpoint, probed);
        }
        Ok(Self { chain: chain.clone(), listings, rows })
    }

    /// Gives endpoints that are no longer listed the names that they had, so that a name's URLs stay together.
    pub fn keep_names_of(&mut self, earlier: &Self) {
        for (endpoint, row) in self.rows.iter_mut().filter(|(endpoint, row)| row.whose.names[0] == **endpoint) {
            if let Some(was) = earlier.rows.get(endpoint) {
                row.whose.names.clone_from(&was.whose.names);
            }
        }
    }

    pub fn record(&self) -> &Record {
        &self.chain.newest().record
    }

    pub fn cohorts(&self) -> impl Iterator<Item = Cohort> + use<> {
        [Cohort::Current].into_iter().chain(self.record().plan.rule.control.as_ref().map(|_| Cohort::Control))
    }

    pub fn contract(&self, endpoint: &str) -> Option<&Contract> {
        self.rows.get(endpoint)?.contract.as_deref()
    }

    pub fn liveness(&self, endpoint: &str) -> Liveness {
        self.rows.get(endpoint).map_or(Liveness::NotProbed, |row| row.liveness)
    }

    /// Whether the endpoint's contract differs in `other`; `None` unless both read it whole, in the same era.
    pub fn differs(&self, other: &Self, endpoint: &str) -> Option<bool> {
        let ours = self.contract(endpoint)?;
        let theirs = other.contract(endpoint)?;
        (ours.era == theirs.era).then_some(ours.sha256 != theirs.sha256)
    }
}

fn contract(row: &Row) -> Option<Box<Contract>> {
    Some(Box::new(Contract {
        era: row.era,
        sha256: row.contract.contract_sha256.filter(|_| row.tools_complete)?,
        names_sha256: row.tool_names_sha256,
        surfaces: row.contract.clone(),
        is_empty: row.n_tools == Some(0),
    }))
}
