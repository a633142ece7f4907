//! Each server's rows over the releases, and what changed between the last two.
//!
//! Both are under the method in which the newest release is compared. A row that cannot be had under it is left out.

use std::collections::{BTreeMap, HashMap};

use census_kinds::Outcome;
use census_model::{files, record::ReleaseId, text::counted};
use census_release::verified::{Gap, VerifiedRelease};

use super::release::cite;
use crate::{
    api::{ApiSchema, Changed, Changes, Cite, Mover, Past, Server, SignedPast, Summary},
    score::RUBRIC,
};

/// Each endpoint's rows, newest first.
pub(super) struct Histories(HashMap<String, Vec<Past>>);

impl Histories {
    pub fn of(older: &[VerifiedRelease], newest: &VerifiedRelease) -> files::Result<Self> {
        let mut histories: HashMap<String, Vec<Past>> = HashMap::new();
        for release in older.iter().chain([newest]).rev() {
            let cite = cite(release.records());
            let has_other_method = release.compared_under() != newest.compared_under();
            for row in release.compared_rows()? {
                let row = row?;
                let mut past = if has_other_method {
                    Past::with_gap(&cite, Gap::EvidenceWithheld)
                } else if row.is_unobserved {
                    Past::with_gap(&cite, Gap::NotObserved)
                } else {
                    Past::of(&cite, row.outcome())
                };
                past.add_signed(&row.signed, release.record().method_version);
                histories.entry(row.signed.endpoint().to_owned()).or_default().push(past);
            }
        }
        Ok(Self(histories))
    }

    pub fn get(&self, endpoint: &str, release: &ReleaseId) -> Option<&Past> {
        past_in(self.0.get(endpoint)?, release)
    }

    pub fn take(&mut self, endpoint: &str) -> Vec<Past> {
        self.0.remove(endpoint).unwrap_or_default()
    }
}

impl Past {
    fn of(cite: &Cite, outcome: &Outcome) -> Self {
        Self {
            cite: cite.clone(),
            state: outcome.state().map(|state| state.to_string()),
            reason: outcome.reason().map(|reason| reason.to_string()),
            left_out: None,
            signed: None,
        }
    }

    fn with_gap(cite: &Cite, gap: Gap) -> Self {
        Self { cite: cite.clone(), state: None, reason: Some(gap.to_string()), left_out: Some(gap), signed: None }
    }

    fn add_signed(&mut self, signed: &Outcome, method_version: u32) {
        let state = signed.state().map(|state| state.to_string());
        let reason = signed.reason().map(|reason| reason.to_string());
        if state != self.state || reason != self.reason {
            self.signed = Some(Box::new(SignedPast { method_version, state, reason }));
        }
    }

    fn was_blocked(&self) -> bool {
        RUBRIC.unscored_reasons.iter().any(|reason| self.reason.as_deref() == Some(reason.as_str()))
    }
}

fn past_in<'a>(history: &'a [Past], release: &ReleaseId) -> Option<&'a Past> {
    history.iter().find(|past| past.cite.release == *release)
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
