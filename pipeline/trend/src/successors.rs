//! Old and new addresses side by side. A name only suggests a pair; the served contract is the witness.

use std::collections::BTreeMap;

use census_model::vocabulary;
use serde::Serialize;

use crate::{
    dated::{Contract, Dated, Liveness},
    share::{Population, Shares, Whose},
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

#[derive(Debug, Serialize)]
pub struct Successors {
    /// Of the pairs whose two addresses the later release found live or failed.
    pub table: BTreeMap<Cell, Shares>,
    /// Pairs that are not in the table because it did not probe one of the two.
    pub not_probed: u64,
    /// The other pairs that are not in the table.
    pub inconclusive: u64,
    /// Of all pairs.
    pub identity: BTreeMap<Identity, Shares>,
    /// One for each superseded URL.
    pub pairs: Vec<Pair>,
}

#[derive(Debug, Serialize)]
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
    fn of(url: &UrlFate, before: &Dated, after: &Dated) -> Option<Self> {
        let served = before.contract(&url.endpoint).or_else(|| after.contract(&url.endpoint));
        let judged = url.successors.iter().map(|new| (after.liveness(new), identity(served, after.contract(new)), new));
        let (new_liveness, identity, new) = judged.max()?;
        let old = url.endpoint.clone();
        let old_liveness = after.liveness(&url.endpoint);
        Some(Self { old, new: new.clone(), names: url.names.clone(), old_liveness, new_liveness, identity })
    }

    pub fn cell(&self) -> Option<Cell> {
        match (self.old_liveness, self.new_liveness) {
            (Liveness::Live, Liveness::Live) => Some(Cell::BothLive),
            (Liveness::Failed, Liveness::Live) => Some(Cell::OnlyNewLive),
            (Liveness::Live, Liveness::Failed) => Some(Cell::OnlyOldLive),
            (Liveness::Failed, Liveness::Failed) => Some(Cell::BothFailed),
            _ => None,
        }
    }
}

fn identity(old: Option<&Contract>, new: Option<&Contract>) -> Identity {
    // Any two servers without tools have the same hashes.
    let Some((old, new)) = old.zip(new).filter(|(old, _)| !old.is_empty) else { return Identity::NameOnly };
    match () {
        () if old.sha256 == new.sha256 => Identity::SameContract,
        () if old.surfaces.input_schemas_sha256 == new.surfaces.input_schemas_sha256 => Identity::SameInputs,
        () if old.names_sha256 == new.names_sha256 => Identity::SameNames,
        () => Identity::OtherTools,
    }
}

impl Successors {
    pub(crate) fn of(turnover: &Turnover, before: &Dated, after: &Dated) -> Self {
        let pair = |url: &UrlFate| {
            Some((Whose { operator: url.operator.clone(), names: url.names.clone() }, Pair::of(url, before, after)?))
        };
        let (whose, pairs): (Vec<_>, Vec<_>) = turnover.superseded().filter_map(pair).unzip();
        let all = Population::of(whose.iter().zip(&pairs));
        let tabled = Population::of(whose.iter().zip(&pairs).filter_map(|(whose, pair)| Some((whose, pair.cell()?))));
        let (not_probed, inconclusive): (Vec<_>, Vec<_>) = (pairs.iter().filter(|pair| pair.cell().is_none()))
            .partition(|pair| [pair.old_liveness, pair.new_liveness].contains(&Liveness::NotProbed));
        Self {
            table: Cell::ALL.iter().map(|cell| (*cell, tabled.shares(|found| found == cell))).collect(),
            not_probed: not_probed.len() as u64,
            inconclusive: inconclusive.len() as u64,
            identity: Identity::ALL.iter().map(|it| (*it, all.shares(|pair| pair.identity == *it))).collect(),
            pairs,
        }
    }
}
