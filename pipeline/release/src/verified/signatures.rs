//! Finds the old rows that may differ from newer ones only because the old probe did not keep a header.
//!
//! A method knows a stopped deployment or a bot wall by its signature, and some signatures are a header alone. Evidence
//! of an earlier method lacks that header, so grading it again gives the old verdict. Beside a newer row with the same
//! HTTP status, that would look like a change.

use std::collections::HashMap;

use census_kinds::Outcome;
use census_model::{
    Method, files,
    row::{Reason, Skip},
};

use crate::{Chain, rows::Outcomes};

/// The endpoints that a signature decided under the method of a series, each with the HTTP statuses that it came with.
#[derive(Default)]
pub(super) struct SignatureRows(HashMap<String, Vec<Vec<String>>>);

impl SignatureRows {
    /// This reads rows before they are verified. A view of the series fails if any release does.
    pub fn of(chains: &[Chain], method: &Method) -> Self {
        let was_gathered_under_it = |chain: &&Chain| chain.first().record.method_version == method.version;
        let mut rows = Self::default();
        if chains.iter().all(|chain| was_gathered_under_it(&chain)) {
            return rows;
        }
        for chain in chains.iter().filter(was_gathered_under_it) {
            if let Err(error) = rows.add(chain) {
                tracing::debug!(%error, "rows cannot be read, which verifying will report");
            }
        }
        rows
    }

    fn add(&mut self, chain: &Chain) -> files::Result<()> {
        for outcome in Outcomes::of(&chain.root, &chain.newest().record)? {
            let outcome = outcome?;
            if is_from_a_signature(&outcome) {
                self.0.entry(outcome.endpoint().to_owned()).or_default().push(http_status(&outcome));
            }
        }
        Ok(())
    }

    /// Whether a row from the evidence of an earlier method may be of the same answer as one of these.
    pub fn may_match(&self, old: &Outcome) -> bool {
        let Some(statuses) = self.0.get(old.endpoint()) else { return false };
        match old.skip() {
            // A platform gives its answer for robots.txt too.
            Some(skip) => skip == Skip::RobotsUnavailable,
            None => old.reason().is_some() && !is_from_a_signature(old) && statuses.contains(&http_status(old)),
        }
    }
}

fn is_from_a_signature(outcome: &Outcome) -> bool {
    outcome.reason().is_some_and(|reason| reason.word.parse().is_ok_and(Reason::is_from_a_signature))
}

/// As the texts of its cell, of which there are none if it is null or the kind has no such column.
fn http_status(outcome: &Outcome) -> Vec<String> {
    let Some(row) = outcome.row() else { return Vec::new() };
    match row.columns().iter().position(|column| column.name == "http_status") {
        Some(position) => row.cells()[position].texts(),
        None => Vec::new(),
    }
}
