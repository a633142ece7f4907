//! The old and the new address of each server that moved, side by side.
//!
//! A shared name only suggests that they are one server. The contracts that they serve show how far that holds.

use std::collections::BTreeMap;

use census_model::vocabulary;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    share::{Owner, Population, Shares},
    snapshot::{Contract, Liveness, Snapshot},
    turnover::{Turnover, UrlFate},
};

vocabulary! {
    /// Whether the new address serves what the old one did, from the weakest witness to the strongest.
    Identity {
        NameOnly = "name_only": "no two tool lists could be compared, so only the name links them",
        OtherTools = "other_tools": "the tool names differ",
        SameNames = "same_names": "the same tool names, with other input schemas",
        SameInputs = "same_inputs": "the same tool names and input schemas",
        SameContract = "same_contract": "the same contract in every surface",
    }
}

vocabulary! {
    /// A cell of the two-by-two table.
    Cell {
        BothLive = "both_live": "both addresses are live",
        OnlyNewLive = "only_new_live": "the old one failed, and the new one is live",
        OnlyOldLive = "only_old_live": "the old one is live, and the new one failed",
        BothFailed = "both_failed": "both failed",
    }
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Successors {
    /// Of the pairs whose two addresses the later release found live or failed.
    pub table: BTreeMap<Cell, Shares>,
    /// Pairs that are not in the table because it did not probe one of the two.
    pub not_probed: u64,
    /// Pairs that are not in the table because its method needs a request that was never sent.
    pub not_observed: u64,
    /// The other pairs that are not in the table.
    pub inconclusive: u64,
    /// Of all pairs.
    pub identity: BTreeMap<Identity, Shares>,
    /// One for each superseded URL.
    pub pairs: Vec<Pair>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Pair {
    pub old: String,
    /// Of several, the liveliest, and then the one with the strongest witness.
    pub new: String,
    pub names: Vec<String>,
    /// Both are as the later release found them.
    pub old_liveness: Liveness,
    pub new_liveness: Liveness,
    pub identity: Identity,
}

impl Pair {
    fn of(url: &UrlFate, before: &Snapshot, after: &Snapshot) -> Option<Self> {
        let served_before = if before.is_comparable_with(after) { before.contract(&url.endpoint) } else { None };
        let old_contract = served_before.or_else(|| after.contract(&url.endpoint));
        let identity_of = |new: &str| identity(old_contract, after.contract(new));
        let new = url.successors.iter().max_by_key(|new| (after.liveness(new), identity_of(new), *new))?;
        Some(Self {
            old: url.endpoint.clone(),
            new: new.clone(),
            names: url.names.clone(),
            old_liveness: after.liveness(&url.endpoint),
            new_liveness: after.liveness(new),
            identity: identity_of(new),
        })
    }

    /// `None` unless each address is live or failed.
    pub fn cell(&self) -> Option<Cell> {
        match (self.old_liveness, self.new_liveness) {
            (Liveness::Live, Liveness::Live) => Some(Cell::BothLive),
            (Liveness::Failed, Liveness::Live) => Some(Cell::OnlyNewLive),
            (Liveness::Live, Liveness::Failed) => Some(Cell::OnlyOldLive),
            (Liveness::Failed, Liveness::Failed) => Some(Cell::BothFailed),
            _ => None,
        }
    }

    fn has_address(&self, liveness: Liveness) -> bool {
        self.old_liveness == liveness || self.new_liveness == liveness
    }
}

fn identity(old: Option<&Contract>, new: Option<&Contract>) -> Identity {
    let (Some(old), Some(new)) = (old, new) else { return Identity::NameOnly };
    if old.is_empty {
        // Any two servers without tools have the same hashes.
        Identity::NameOnly
    } else if old.sha256 == new.sha256 {
        Identity::SameContract
    } else if old.surfaces.input_schemas_sha256 == new.surfaces.input_schemas_sha256 {
        Identity::SameInputs
    } else if old.names_sha256 == new.names_sha256 {
        Identity::SameNames
    } else {
        Identity::OtherTools
    }
}

impl Successors {
    pub(crate) fn of(turnover: &Turnover, before: &Snapshot, after: &Snapshot) -> Self {
        let mut owners = Vec::new();
        let mut pairs = Vec::new();
        for url in turnover.superseded() {
            if let Some(pair) = Pair::of(url, before, after) {
                owners.push(Owner { operator: url.operator.clone(), names: url.names.clone() });
                pairs.push(pair);
            }
        }
        let mut cells = Vec::new();
        let mut not_probed = 0;
        let mut not_observed = 0;
        let mut inconclusive = 0;
        for (owner, pair) in owners.iter().zip(&pairs) {
            match pair.cell() {
                Some(cell) => cells.push((owner, cell)),
                None if pair.has_address(Liveness::NotProbed) => not_probed += 1,
                None if pair.has_address(Liveness::NotObserved) => not_observed += 1,
                None => inconclusive += 1,
            }
        }
        let identities = owners.iter().zip(pairs.iter().map(|pair| pair.identity));
        Self {
            table: Population::of(cells).shares_of_each(Cell::ALL),
            not_probed,
            not_observed,
            inconclusive,
            identity: Population::of(identities).shares_of_each(Identity::ALL),
            pairs,
        }
    }
}
