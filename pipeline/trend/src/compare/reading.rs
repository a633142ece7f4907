//! What one observer saw of each endpoint.

use std::{collections::BTreeMap, sync::Arc};

use census_kinds::{AnyRow, Outcome, Tone, remote::Remote};
use census_model::{
    Digest, Term, Timestamp, files,
    row::{ListStatus, Reason, State},
};
use census_release::verified::{Served, ToolLists, VerifiedRelease};

use super::{LeftOut, Observer};

pub(super) struct Side {
    pub observer: Observer,
    /// By endpoint. A file of digests may have several of one.
    pub readings: BTreeMap<String, Vec<Reading>>,
    /// The endpoints that it has, but of which it saw nothing that can be compared.
    pub unread: BTreeMap<String, LeftOut>,
    pub lists: Option<Arc<ToolLists>>,
}

#[derive(Clone, Default)]
pub(super) struct Reading {
    pub at: Option<Timestamp>,
    /// `None` in a file of digests.
    pub verdict: Option<Verdict>,
    pub list_status: Option<ListStatus>,
    /// This and `shared_digest` are of a list that was read whole.
    pub contract: Option<Digest>,
    pub shared_digest: Option<String>,
}

#[derive(Clone, Copy)]
pub(super) struct Verdict {
    pub state: Term,
    pub reason: Option<Term>,
    pub tone: Tone,
}

impl Reading {
    fn of(row: &AnyRow) -> Self {
        let status = row.status();
        let (list_status, contract, shared) = match (row.fields::<Remote>(), row.served()) {
            (Some(row), _) => (row.tools_list_status, row.contract.contract_sha256, row.shared.clone()),
            (None, Some(served)) => (served.tools_list_status, served.contract.contract_sha256, served.shared.clone()),
            (None, None) => Default::default(),
        };
        Self {
            at: Some(status.window.finished),
            verdict: Some(Verdict { state: status.state, reason: status.reason, tone: row.tone() }),
            list_status,
            contract,
            shared_digest: shared.shared_digest.flatten(),
        }
    }

    fn has_reason(&self, reasons: &[Reason]) -> bool {
        self.verdict.and_then(|verdict| verdict.reason).is_some_and(|own| reasons.iter().any(|reason| own.is(*reason)))
    }

    /// A bare 403 is how most firewalls turn a network away.
    pub fn is_blocked(&self) -> bool {
        self.has_reason(&[Reason::BotChallenge, Reason::RateLimited, Reason::Forbidden])
    }

    pub fn is_down(&self) -> bool {
        let has_no_answer = self
            .verdict
            .is_some_and(|verdict| verdict.state.is(State::Unreachable) || verdict.state.is(State::Timeout));
        has_no_answer || matches!(self.list_status, Some(ListStatus::Timeout | ListStatus::Unreachable))
    }

    /// Orders readings by how well the server did.
    pub fn health(&self) -> (u8, bool) {
        let of_state = match self.verdict.map(|verdict| verdict.tone) {
            Some(Tone::Good) => 2,
            Some(Tone::Gated) => 1,
            _ => 0,
        };
        (of_state, self.contract.is_some())
    }
}

pub(super) fn served_by(outcome: &Outcome) -> Option<Served> {
    Some(Served { server: outcome.endpoint().to_owned(), contract_sha256: Reading::of(outcome.row()?).contract? })
}

impl Side {
    pub fn of_release(release: &VerifiedRelease) -> files::Result<Self> {
        let mut side = Self {
            observer: Observer::of_release(release),
            readings: BTreeMap::new(),
            unread: BTreeMap::new(),
            lists: release.compared_lists().cloned(),
        };
        for compared in release.compared_rows()? {
            let compared = compared?;
            let endpoint = compared.signed.endpoint().to_owned();
            if compared.is_unobserved {
                side.unread.insert(endpoint, LeftOut::NotObserved);
            } else if let Some(row) = compared.outcome().row() {
                side.readings.insert(endpoint, vec![Reading::of(row)]);
            } else {
                side.unread.insert(endpoint, LeftOut::NotAttempted);
            }
        }
        Ok(side)
    }

    /// Against a file of digests, only a reading that has one says anything.
    pub fn keep_only_digests(&mut self) {
        for (endpoint, _) in
            self.readings.extract_if(.., |_, readings| readings.iter().all(|reading| reading.shared_digest.is_none()))
        {
            self.unread.insert(endpoint, LeftOut::NoDigest);
        }
        for readings in self.readings.values_mut() {
            readings.retain(|reading| reading.shared_digest.is_some());
        }
    }
}
