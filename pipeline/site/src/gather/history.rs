//! Each server's rows over the releases, and what changed between the last two.
//!
//! Both are under the method in which the newest release is compared. A row that cannot be had under it is left out.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use census_kinds::Outcome;
use census_model::{record::ReleaseId, text::counted};
use census_release::verified::{ComparedRow, Gap, VerifiedRelease};
use serde::{Deserialize, Serialize};

use super::{release::cite, uptime::is_up};
use crate::{
    api::{ApiSchema, Changed, Changes, Cite, Mover, Past, Server, SignedPast, Summary},
    score::RUBRIC,
};

/// A history has this many of the newest rows.
const RECENT_ROWS: usize = 12;
/// And this many older ones, each of which is the first with another state or reason.
const TURNING_ROWS: usize = 38;

/// Each endpoint's rows, as the releases come.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct HistoryBuilder {
    /// Each distinct row of each release.
    rows: Vec<KeptRow>,
    /// By endpoint, places in `rows`, oldest first.
    endpoints: HashMap<String, Vec<u32>>,
}

#[derive(Serialize, Deserialize)]
struct KeptRow {
    cite: Cite,
    compared_under: u32,
    method_version: u32,
    verdict: Verdict,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Verdict {
    /// `None` if it was not observed.
    compared: Option<Words>,
    signed: Words,
    is_up: Option<bool>,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Words {
    state: Option<String>,
    reason: Option<String>,
}

impl Words {
    fn of(outcome: &Outcome) -> Self {
        Self {
            state: outcome.state().map(|state| state.to_string()),
            reason: outcome.reason().map(|reason| reason.to_string()),
        }
    }
}

impl HistoryBuilder {
    pub fn add(&mut self, release: &VerifiedRelease, rows: &[ComparedRow]) {
        let mut places = HashMap::new();
        for row in rows {
            let compared = if row.is_unobserved { None } else { Some(Words::of(row.outcome())) };
            let verdict = Verdict { compared, signed: Words::of(&row.signed), is_up: is_up(row.outcome()) };
            let place = *places.entry(verdict).or_insert_with_key(|verdict| {
                self.rows.push(KeptRow {
                    cite: cite(release.records()),
                    compared_under: release.compared_under().version,
                    method_version: release.record().method_version,
                    verdict: verdict.clone(),
                });
                self.rows.len() as u32 - 1
            });
            let history = self.endpoints.entry(row.signed.endpoint().to_owned()).or_default();
            history.push(place);
            thin_out(history, &self.rows);
        }
    }

    pub fn finish(self, newest: &VerifiedRelease) -> Histories {
        let pasts = self.rows.into_iter().map(|row| Arc::new(Past::of(row, newest.compared_under().version))).collect();
        Histories { pasts, endpoints: self.endpoints }
    }
}

/// Drops the row that has just ceased to be recent, if it says what the one before it does.
fn thin_out(history: &mut Vec<u32>, rows: &[KeptRow]) {
    let verdict = |index: usize| &rows[history[index] as usize].verdict;
    if let Some(index @ 1..) = history.len().checked_sub(RECENT_ROWS + 1)
        && verdict(index) == verdict(index - 1)
    {
        history.remove(index);
    }
    if history.len() > RECENT_ROWS + TURNING_ROWS {
        history.remove(0);
    }
}

pub(super) struct Histories {
    pasts: Vec<Arc<Past>>,
    endpoints: HashMap<String, Vec<u32>>,
}

impl Histories {
    /// Newest first.
    pub fn of(&self, endpoint: &str) -> impl Iterator<Item = &Arc<Past>> {
        self.endpoints.get(endpoint).into_iter().flatten().rev().map(|place| &self.pasts[*place as usize])
    }
}

impl Past {
    fn of(row: KeptRow, newest_method: u32) -> Self {
        let KeptRow { cite, method_version, verdict: Verdict { compared, signed, is_up }, .. } = row;
        let compared = match compared {
            _ if row.compared_under != newest_method => Err(Gap::EvidenceWithheld),
            Some(words) => Ok(words),
            None => Err(Gap::NotObserved),
        };
        let left_out = compared.as_ref().err().copied();
        let words = compared.unwrap_or_else(|gap| Words { state: None, reason: Some(gap.to_string()) });
        let signed = Some(signed).filter(|signed| *signed != words);
        let signed = signed.map(|Words { state, reason }| Box::new(SignedPast { method_version, state, reason }));
        Self {
            cite,
            state: words.state,
            reason: words.reason,
            is_up: is_up.filter(|_| left_out.is_none()),
            left_out,
            signed,
        }
    }

    pub(super) fn was_blocked(&self) -> bool {
        RUBRIC.unscored_reasons.iter().any(|reason| self.reason.as_deref() == Some(reason.as_str()))
    }
}

fn past_in<'a>(history: &'a [Arc<Past>], release: &ReleaseId) -> Option<&'a Past> {
    history.iter().map(Arc::as_ref).find(|past| past.cite.release == *release)
}

/// `servers` have their histories.
pub(super) fn changes(
    previous: Option<&VerifiedRelease>,
    newest: &VerifiedRelease,
    servers: &[Server],
    movers: Vec<Mover>,
) -> Changes {
    let mut changes = Changes {
        schema: ApiSchema::V1,
        from: previous.map(|previous| cite(previous.records())),
        to: cite(newest.records()),
        changed: Vec::new(),
        left_out: BTreeMap::new(),
        notes: Vec::new(),
        movers,
        events: Vec::new(),
        event_counts: BTreeMap::new(),
    };
    let Some(previous) = previous else { return changes };
    for server in servers {
        let Some(before) = past_in(&server.history, &previous.record().id) else { continue };
        let Some(after) = past_in(&server.history, &newest.record().id) else { continue };
        match before.left_out.or(after.left_out) {
            Some(gap) => *changes.left_out.entry(gap).or_default() += 1,
            None => changes.changed.extend(change_of_state(&server.summary, before, after)),
        }
    }
    changes.notes.extend(previous.note_on_method());
    changes.notes.extend(newest.note_on_method());
    for (gap, count) in &changes.left_out {
        changes.notes.push(format!("This leaves out {}: {}.", counted(*count, "server"), gap.meaning()));
    }
    changes
}

/// `None` unless the server was measured in both releases, was blocked in neither, and has another state.
fn change_of_state(server: &Summary, before: &Past, after: &Past) -> Option<Changed> {
    let is_measured = server.state.is_some() && after.state.is_some();
    if !is_measured || before.was_blocked() || after.was_blocked() || before.state == after.state {
        return None;
    }
    // The newest release may itself have been graded again, and both states must be of one method.
    Some(Changed { was: before.state.clone()?, server: Summary { state: after.state.clone(), ..server.clone() } })
}
