//! Decides which tool lists a replay keeps for a view: those that it may have to compare with another.
//!
//! This reads rows before they are verified, so that verifying can keep the lists. They only decide what is kept.

use std::collections::{HashMap, HashSet, VecDeque};

use census_kinds::Outcome;
use census_model::{Digest, Method, files};
use serde::{Deserialize, Serialize};

use super::comparable::grade_again;
use crate::{Chain, Error, rows::Outcomes};

/// How a view follows a server from one release to the next.
#[derive(Clone, Copy)]
pub struct ChangedLists {
    /// `None` for a row without a whole list.
    pub served_by: fn(&Outcome) -> Option<Served>,
    pub compared_with: ComparedWith,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ComparedWith {
    /// The last list that was read. One is kept unless the releases next to its own both have the same.
    LastRead,
    AllReleases,
}

/// The contract that one row shows.
pub struct Served {
    /// The same for all rows, in any release, whose lists the view compares.
    pub server: String,
    pub contract_sha256: Digest,
}

/// One release's rows with a whole list, by server. A server may have several, as a package has versions.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Contracts(HashMap<String, Vec<(String, Digest)>>);

impl Contracts {
    fn of(chain: &Chain, lists: ChangedLists, method: &'static Method) -> Self {
        // Rows that cannot be read fail step 4 of `verify`, which says why.
        Self::read(chain, lists, method).unwrap_or_default()
    }

    fn read(chain: &Chain, lists: ChangedLists, method: &'static Method) -> Result<Self, Error> {
        // A later method may find a list where the signed row has none.
        let rows: Box<dyn Iterator<Item = files::Result<Outcome>>> = match grade_again(chain, method, None)? {
            Some(rows) => Box::new(rows.into_iter().map(Ok)),
            None => Box::new(Outcomes::of(&chain.root, &chain.newest().record)?),
        };
        let mut contracts = Self::default();
        for outcome in rows {
            let outcome = outcome?;
            let Some(served) = (lists.served_by)(&outcome) else { continue };
            let rows = contracts.0.entry(served.server).or_insert_with(|| Vec::with_capacity(1));
            rows.push((outcome.endpoint().to_owned(), served.contract_sha256));
        }
        Ok(contracts)
    }

    /// The endpoints whose lists may be compared with those of `others`.
    fn to_keep<'a>(
        &self,
        others: impl Iterator<Item = &'a Self> + Clone,
        compared_with: ComparedWith,
    ) -> HashSet<String> {
        let mut endpoints = HashSet::new();
        for (server, rows) in &self.0 {
            for (endpoint, sha256) in rows {
                let differs_in = |other: &Self| match other.0.get(server) {
                    Some(other_rows) => other_rows.iter().any(|(_, other_sha256)| other_sha256 != sha256),
                    None => compared_with == ComparedWith::LastRead,
                };
                if others.clone().any(differs_in) {
                    endpoints.insert(endpoint.clone());
                }
            }
        }
        endpoints
    }
}

/// Reads the contracts of the releases that are to be verified, no sooner than they are needed.
pub(super) struct WantedLists<'a> {
    chains: &'a [Chain],
    lists: Option<ChangedLists>,
    method: &'static Method,
    /// Of the release whose turn it is and of the next, or of all if the view compares all.
    read: VecDeque<Contracts>,
}

impl<'a> WantedLists<'a> {
    pub fn new(chains: &'a [Chain], lists: Option<ChangedLists>, method: &'static Method) -> Self {
        Self { chains, lists, method, read: VecDeque::new() }
    }

    /// The endpoints to keep of the release at `index`. `before` has the contracts of the one before it, and gets its own.
    pub fn next(&mut self, index: usize, before: &mut Option<Contracts>) -> HashSet<String> {
        let Some(lists) = self.lists else { return HashSet::new() };
        let contracts_of = |chain| Contracts::of(chain, lists, self.method);
        if lists.compared_with == ComparedWith::AllReleases {
            self.read.extend(self.chains[self.read.len()..].iter().map(contracts_of));
            return self.read[index].to_keep(self.read.iter(), lists.compared_with);
        }
        let own = self.read.pop_front().unwrap_or_else(|| contracts_of(&self.chains[index]));
        self.read.extend(self.chains.get(index + 1).map(contracts_of));
        let wanted = own.to_keep(before.iter().chain(&self.read), lists.compared_with);
        *before = Some(own);
        wanted
    }
}
