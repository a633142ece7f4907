//! Tells a remote server that is down from one that is dead, by the releases before the newest.

use std::collections::HashMap;

use census_kinds::remote::{Endpoint, Remote};
use census_model::files;
use census_release::verified::VerifiedRelease;

use super::placing::Placing;
use crate::score::RUBRIC;

/// By endpoint, its failed rows in the releases that would make it dead with one more failure.
pub(super) struct EarlierFailures(HashMap<String, Vec<Endpoint>>);

impl EarlierFailures {
    pub fn of(older: &[VerifiedRelease], newest: &VerifiedRelease) -> files::Result<Self> {
        let mut failures: HashMap<String, Vec<Endpoint>> = HashMap::new();
        let recent = older.iter().rev().take(RUBRIC.dead_after - 1);
        for release in recent.filter(|release| release.compared_under() == newest.compared_under()) {
            for row in release.compared_rows()? {
                let row = row?;
                if !row.is_unobserved
                    && let Some(fields) = row.outcome().fields::<Remote>()
                    && Placing::of(Some(fields), false).is_failure()
                {
                    failures.entry(row.signed.endpoint().to_owned()).or_default().push(fields.clone());
                }
            }
        }
        Ok(Self(failures))
    }

    /// Whether a failure in the newest release makes it dead. A release that did not judge it breaks the row.
    pub fn is_one_from_dead(&self, endpoint: &str, requires_secret: bool) -> bool {
        let rows = self.0.get(endpoint).into_iter().flatten();
        let failures = rows.filter(|row| Placing::of(Some(row), requires_secret).is_failure()).count();
        failures + 1 >= RUBRIC.dead_after
    }
}
