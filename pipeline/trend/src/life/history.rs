//! One package in each cycle, and the verdict that follows from that.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::Arc,
};

use census_contract::diff::{Change, diff};
use census_kinds::packages::State;
use census_model::Digest;
use census_toolset::Tool;

use super::{LeftOutRun, RUBRIC, Run, Verdict, rubric::Cycle};

/// What one cycle has of one package.
pub(super) enum Slot {
    Absent,
    Ran(Run),
    LeftOut(LeftOutRun),
}

impl Slot {
    pub fn run(&self) -> Option<&Run> {
        match self {
            Self::Ran(run) => Some(run),
            Self::Absent | Self::LeftOut(_) => None,
        }
    }

    /// Listings may name several versions, and a package is no worse than the best of them. Lower is better. A version
    /// that is left out may be one that works, so only a run that works goes before it.
    pub fn severity(&self) -> u8 {
        match self {
            Self::Ran(run) if run.state == State::Runs => 0,
            Self::LeftOut(_) => 1,
            Self::Ran(run) if !RUBRIC.failed_states.contains(&run.state) => 2,
            Self::Ran(_) => 3,
            Self::Absent => 4,
        }
    }
}

/// One package's slot in each cycle, up to the last that had it.
pub(super) type History = Vec<Slot>;
pub(super) type ListsByHash = HashMap<Digest, Arc<[Tool]>>;

impl Run {
    fn cycle(&self) -> Cycle {
        Cycle { state: self.state, score: RUBRIC.score(&self.axes).unwrap_or(0) }
    }
}

/// The lists of the packages that have had more than one contract. They go by hash, so that a list from one release
/// also stands for the same contract in a release whose evidence is withheld.
pub(super) fn take_lists(histories: &mut BTreeMap<String, History>) -> ListsByHash {
    let mut lists = ListsByHash::new();
    for history in histories.values_mut() {
        let contracts: HashSet<_> = history.iter().filter_map(|slot| slot.run()?.contract_sha256).collect();
        for slot in history {
            let Slot::Ran(run) = slot else { continue };
            if let Some(tools) = run.tools.take()
                && let Some(hash) = run.contract_sha256
                && contracts.len() > 1
            {
                lists.insert(hash, tools);
            }
        }
    }
    lists
}

pub(super) fn judge(package: String, history: History, lists: &ListsByHash) -> Option<Verdict> {
    let cycles: Vec<_> = history.iter().map(|slot| slot.run().map(Run::cycle)).collect();
    let judgements = RUBRIC.judge(&cycles);
    let judgement = judgements.last()?;
    let newest = history.last()?;
    let working_run = newest.run().filter(|run| run.state == State::Runs);
    let mut verdict = Verdict {
        package,
        life: judgement.life,
        why: match newest {
            Slot::LeftOut(run) => run.why.meaning().to_owned(),
            _ => judgement.why.clone(),
        },
        score: working_run.and_then(|run| RUBRIC.score(&run.axes)),
        self_described_hostile: history.iter().rev().find_map(Slot::run).is_some_and(|run| run.is_hostile),
        runs: Vec::new(),
        left_out: Vec::new(),
    };
    let mut previous_contract = None;
    for (slot, judgement) in history.into_iter().zip(&judgements) {
        match slot {
            Slot::Absent => {}
            Slot::LeftOut(run) => verdict.left_out.push(run),
            Slot::Ran(mut run) => {
                run.life = judgement.life;
                if let Some(contract) = run.contract_sha256 {
                    run.changes = previous_contract.and_then(|previous| changes_between(previous, contract, lists));
                    previous_contract = Some(contract);
                }
                verdict.runs.push(run);
            }
        }
    }
    Some(verdict)
}

/// `None` if the contracts differ and a list is not at hand.
fn changes_between(before: Digest, after: Digest, lists: &ListsByHash) -> Option<Vec<Change>> {
    if before == after {
        return Some(Vec::new());
    }
    Some(diff(lists.get(&before)?, lists.get(&after)?))
}
