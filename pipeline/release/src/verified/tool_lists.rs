//! The tool lists of a release. Rows hold only their hashes, so they are taken from the replay of the evidence.
//!
//! All the lists of a large census would fill memory. So a view says in a [`Keep`] which ones it needs.

use std::{
    cell::RefCell,
    collections::{HashMap, HashSet},
    sync::Arc,
};

use census_kinds::Outcome;
use census_model::{Digest, Method, files, plan::Planned, text::one_line};
use census_protocol::Finding;
use census_toolset::Tool;
use schemars::JsonSchema;
use serde::Serialize;

use super::comparable::grade_again;
use crate::{Chain, Error, rows::Outcomes};

/// How many tools of a list get a brief.
const MAX_BRIEFS: usize = 100;

/// Which tool lists a view needs. It always gets the [`ToolCounts`] of every list.
#[derive(Clone, Copy, Default)]
pub struct Keep {
    /// Whole lists, of the servers whose contract changes within the series.
    pub changed: Option<ChangedLists>,
    /// The briefs of every list in the newest release.
    pub briefs: bool,
}

/// How a view follows a server from one release to the next.
#[derive(Clone, Copy)]
pub struct ChangedLists {
    /// `None` for a row without a whole list.
    pub served_by: fn(&Outcome) -> Option<Served>,
    pub compared_with: ComparedWith,
}

#[derive(Clone, Copy)]
pub enum ComparedWith {
    /// The nearest release before, and the nearest after, that has a whole list of the server.
    Neighbours,
    AllReleases,
}

/// The contract that one row shows.
pub struct Served {
    /// The same for all rows, in any release, whose lists the view compares.
    pub server: String,
    pub contract_sha256: Digest,
}

/// How many tools a list has, and how many of them declare an output schema or annotations.
#[derive(Clone, Copy, Default)]
pub struct ToolCounts {
    pub tools: u32,
    pub with_output_schema: u32,
    pub with_annotations: u32,
}

impl ToolCounts {
    fn of(tools: &[Tool]) -> Self {
        let mut counts = Self::default();
        for tool in tools {
            let [has_output_schema, has_annotations] = tool.declares();
            counts.tools += 1;
            counts.with_output_schema += u32::from(has_output_schema);
            counts.with_annotations += u32::from(has_annotations);
        }
        counts
    }
}

// A tool's name and the start of its description, each on one line and safe to show. The site's API publishes its
// schema, where a doc comment would appear.
#[derive(Serialize, JsonSchema)]
pub struct ToolBrief {
    pub name: String,
    pub description: Option<String>,
}

impl ToolBrief {
    fn of(tool: &Tool) -> Self {
        let description = tool.json().string("description").map(|text| {
            let start: String = text.chars().take(1000).collect();
            let words: Vec<_> = start.split_whitespace().collect();
            one_line(&words.join(" "), 240)
        });
        Self { name: one_line(tool.name(), 128), description }
    }
}

/// What was kept of the lists that were read whole, by endpoint.
#[derive(Default)]
pub struct ToolLists {
    counts: HashMap<String, ToolCounts>,
    whole: HashMap<String, Arc<[Tool]>>,
    briefs: HashMap<String, Arc<[ToolBrief]>>,
}

impl ToolLists {
    pub fn counts(&self, endpoint: &str) -> Option<ToolCounts> {
        self.counts.get(endpoint).copied()
    }

    /// Only for a list that [`Keep::changed`] asked for.
    pub fn tools(&self, endpoint: &str) -> Option<&Arc<[Tool]>> {
        self.whole.get(endpoint)
    }

    /// Those of the first 100 tools, if [`Keep::briefs`] asked for them.
    pub fn briefs(&self, endpoint: &str) -> Option<&Arc<[ToolBrief]>> {
        self.briefs.get(endpoint)
    }
}

/// Fills a [`ToolLists`] from a replay.
pub(super) struct ListCollector {
    /// The endpoints whose whole lists are kept.
    wanted: HashSet<String>,
    keeps_briefs: bool,
    lists: RefCell<ToolLists>,
}

impl ListCollector {
    pub fn new(wanted: HashSet<String>, keeps_briefs: bool) -> Self {
        Self { wanted, keeps_briefs, lists: RefCell::default() }
    }

    pub fn add(&self, planned: &Planned, finding: &Finding) {
        let Some(tools) = finding.whole_list() else { return };
        let endpoint = &planned.endpoint;
        let mut lists = self.lists.borrow_mut();
        lists.counts.insert(endpoint.clone(), ToolCounts::of(tools));
        if self.wanted.contains(endpoint) {
            lists.whole.insert(endpoint.clone(), tools.into());
        }
        if self.keeps_briefs {
            lists.briefs.insert(endpoint.clone(), tools.iter().take(MAX_BRIEFS).map(ToolBrief::of).collect());
        }
    }

    pub fn finish(self) -> ToolLists {
        self.lists.into_inner()
    }
}

/// One release's rows with a whole list, by server. A server may have several, as a package has versions.
type Contracts = HashMap<String, Vec<RowContract>>;

struct RowContract {
    endpoint: String,
    sha256: Digest,
}

impl ChangedLists {
    /// For each release, the endpoints whose server has another contract in a release that it is compared with.
    ///
    /// This reads rows before they are verified, so that verifying can keep the lists. They only decide what is kept.
    pub(super) fn endpoints(self, chains: &[Chain], method: &'static Method) -> Vec<HashSet<String>> {
        // Rows that cannot be read fail step 4 of `verify`, which says why.
        let contracts: Vec<_> =
            chains.iter().map(|chain| self.read_contracts(chain, method).unwrap_or_default()).collect();
        (0..contracts.len()).map(|index| changed_endpoints(&contracts, index, self.compared_with)).collect()
    }

    fn read_contracts(self, chain: &Chain, method: &'static Method) -> Result<Contracts, Error> {
        // A later method may find a list where the signed row has none.
        let rows = match grade_again(chain, method, None)? {
            Some(rows) => rows,
            None => Outcomes::of(&chain.root, &chain.newest().record)?.collect::<files::Result<_>>()?,
        };
        let mut contracts = Contracts::new();
        for outcome in rows {
            let Some(served) = (self.served_by)(&outcome) else { continue };
            let row = RowContract { endpoint: outcome.endpoint().to_owned(), sha256: served.contract_sha256 };
            contracts.entry(served.server).or_insert_with(|| Vec::with_capacity(1)).push(row);
        }
        Ok(contracts)
    }
}

fn changed_endpoints(releases: &[Contracts], index: usize, compared_with: ComparedWith) -> HashSet<String> {
    let mut endpoints = HashSet::new();
    for (server, rows) in &releases[index] {
        let compared: Vec<_> = match compared_with {
            ComparedWith::Neighbours => {
                let before = releases[..index].iter().rev().find_map(|release| release.get(server));
                let after = releases[index + 1..].iter().find_map(|release| release.get(server));
                before.into_iter().chain(after).collect()
            }
            ComparedWith::AllReleases => releases.iter().filter_map(|release| release.get(server)).collect(),
        };
        for row in rows {
            let mut others = compared.iter().copied().flatten();
            if others.any(|other| other.sha256 != row.sha256) {
                endpoints.insert(row.endpoint.clone());
            }
        }
    }
    endpoints
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A release in which each server has one endpoint of the same name, and the given contract.
    fn release(servers: &[(&str, &str)]) -> Contracts {
        let mut contracts = Contracts::new();
        for (server, contract) in servers {
            let row = RowContract { endpoint: server.to_string(), sha256: Digest::of(contract) };
            contracts.insert(server.to_string(), vec![row]);
        }
        contracts
    }

    #[test]
    fn only_lists_that_differ_in_a_compared_release_are_kept() {
        let releases = [
            release(&[("steady", "a"), ("late", "a"), ("gone", "a")]),
            release(&[("steady", "a"), ("late", "a")]),
            release(&[("steady", "a"), ("late", "b")]),
        ];
        let only_late = HashSet::from(["late".to_owned()]);
        assert_eq!(changed_endpoints(&releases, 0, ComparedWith::Neighbours), HashSet::new());
        assert_eq!(changed_endpoints(&releases, 1, ComparedWith::Neighbours), only_late);
        assert_eq!(changed_endpoints(&releases, 2, ComparedWith::Neighbours), only_late);
        assert_eq!(changed_endpoints(&releases, 0, ComparedWith::AllReleases), only_late);
    }

    #[test]
    fn a_release_without_the_list_does_not_hide_a_change() {
        let releases = [release(&[("down", "a")]), release(&[]), release(&[]), release(&[("down", "b")])];
        for index in [0, 3] {
            assert_eq!(
                changed_endpoints(&releases, index, ComparedWith::Neighbours),
                HashSet::from(["down".to_owned()])
            );
        }
    }
}
