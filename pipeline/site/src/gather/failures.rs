//! Tells a remote server that is down from one that is dead, by the releases before the newest.

use std::collections::HashMap;

use census_kinds::remote::Remote;
use census_release::verified::{ComparedRow, VerifiedRelease};
use serde::{Deserialize, Serialize};

use super::placing::Placing;
use crate::score::RUBRIC;

/// In how many releases in a row an endpoint has failed. A listing that asks for a secret excuses some failures.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Streak {
    without_secret: usize,
    with_secret: usize,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct EarlierFailures {
    method_version: u32,
    /// Up to the newest release.
    streaks: HashMap<String, Streak>,
    /// Up to the one before it.
    earlier: HashMap<String, Streak>,
}

impl EarlierFailures {
    /// A release that did not judge an endpoint ends its streak, and so does a change of method.
    pub fn add(&mut self, release: &VerifiedRelease, rows: &[ComparedRow]) {
        self.earlier = std::mem::take(&mut self.streaks);
        if self.method_version != release.compared_under().version {
            self.method_version = release.compared_under().version;
            self.earlier.clear();
        }
        for row in rows.iter().filter(|row| !row.is_unobserved) {
            let fails = |requires_secret| Placing::of(row.outcome().fields::<Remote>(), requires_secret).can_be_dead();
            if fails(false) {
                let endpoint = row.signed.endpoint();
                let before = self.earlier.get(endpoint).copied().unwrap_or_default();
                let with_secret = if fails(true) { before.with_secret + 1 } else { 0 };
                self.streaks
                    .insert(endpoint.to_owned(), Streak { without_secret: before.without_secret + 1, with_secret });
            }
        }
    }

    /// Whether a failure in the newest release makes it dead.
    pub fn is_one_from_dead(&self, endpoint: &str, requires_secret: bool) -> bool {
        let streak = self.earlier.get(endpoint).copied().unwrap_or_default();
        let failures = if requires_secret { streak.with_secret } else { streak.without_secret };
        failures + 1 >= RUBRIC.dead_after
    }
}
