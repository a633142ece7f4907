//! Each endpoint over a whole series: how often it was up, when it first and last answered, and its last change.

use std::collections::BTreeMap;

use census_model::{columns, estimate::MILLION};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    drift::Changed,
    snapshot::{Liveness, Snapshot},
};

columns! {
    #[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
    pub struct Lifetime {
        /// As in `results`.
        pub endpoint: String,
        /// The releases in which it spoke MCP, or asked for a credential.
        pub live: u32,
        /// Those in which it was unreachable, or no MCP server. A timeout, a challenge or a limit counts as neither.
        pub failed: u32,
        /// `live` over the sum of the two, in millionths and rounded down.
        pub uptime_per_million: Option<u64>,
        /// The first release in which it was live.
        pub first_answer: Option<String>,
        /// The last one.
        pub last_answer: Option<String>,
        /// The last release that found its contract changed.
        pub last_change: Option<String>,
    }
}

/// By endpoint.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Lifetimes(BTreeMap<String, Lifetime>);

impl Lifetimes {
    pub fn add(&mut self, snapshot: &Snapshot, changed: &[Changed]) {
        let release = snapshot.record.id.to_string();
        for (endpoint, row) in snapshot.rows.iter().filter(|(_, row)| row.was_attempted()) {
            let lifetime = self.0.entry(endpoint.clone()).or_default();
            match row.liveness {
                Liveness::Live => {
                    lifetime.live += 1;
                    lifetime.first_answer.get_or_insert_with(|| release.clone());
                    lifetime.last_answer = Some(release.clone());
                }
                Liveness::Failed => lifetime.failed += 1,
                Liveness::NotProbed | Liveness::NotObserved | Liveness::Inconclusive => {}
            }
        }
        for changed in changed {
            self.0.entry(changed.endpoint.clone()).or_default().last_change = Some(release.clone());
        }
    }

    /// Sorted by endpoint.
    pub fn finish(self) -> Vec<Lifetime> {
        let finish = |(endpoint, lifetime): (String, Lifetime)| {
            let judged = u64::from(lifetime.live + lifetime.failed);
            let uptime_per_million = (u64::from(lifetime.live) * MILLION).checked_div(judged);
            Lifetime { endpoint, uptime_per_million, ..lifetime }
        };
        self.0.into_iter().map(finish).collect()
    }
}
