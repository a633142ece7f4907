//! A recheck asks a sample of another release's endpoints again. This draws the sample, and states what it was drawn from.

use std::{collections::HashSet, num::NonZeroU32};

use census_model::{Digest, files, plan::Planned, record::ReleaseId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Error, verified::VerifiedRelease};

/// 300 rows meet at least one false row in a hundred 95 times in 100.
pub const DEFAULT_SAMPLE: NonZeroU32 = NonZeroU32::new(300).expect("it is not zero");

/// What a recheck is of.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rechecked {
    pub release: ReleaseId,
    pub did: String,
    /// The hash of the record that was in force.
    pub record_sha256: Digest,
    /// The sample is the endpoints with the lowest SHA-256 of this, a newline and the endpoint.
    pub seed: String,
    /// How many were asked for. The release may have fewer rows.
    pub sample: NonZeroU32,
}

impl Rechecked {
    /// With no seed, it takes one that the publisher cannot have known.
    pub fn of(release: &VerifiedRelease, seed: Option<String>, sample: NonZeroU32) -> Self {
        let record = release.record();
        Self {
            release: record.id.clone(),
            did: record.did.clone(),
            record_sha256: release.records().newest().sha256,
            seed: seed.unwrap_or_else(random_seed),
            sample,
        }
    }

    /// The release's own lines of the plan, for the sample of its measured rows. None is of a server that has opted out.
    pub fn draw(&self, release: &VerifiedRelease) -> Result<Vec<Planned>, Error> {
        let mut measured = Vec::new();
        for outcome in release.rows()? {
            let outcome = outcome?;
            if outcome.row().is_some() && outcome.refusal().is_none() {
                measured.push(outcome.endpoint().to_owned());
            }
        }
        let drawn: HashSet<_> = draw(measured, &self.seed, self.sample).into_iter().collect();
        let mut plan = release.plan()?.collect::<files::Result<Vec<_>>>()?;
        plan.retain(|planned| drawn.contains(&planned.endpoint));
        Ok(plan)
    }
}

pub fn draw(mut endpoints: Vec<String>, seed: &str, sample: NonZeroU32) -> Vec<String> {
    endpoints.sort_by_cached_key(|endpoint| Digest::of(format!("{seed}\n{endpoint}")));
    endpoints.truncate(sample.get() as usize);
    endpoints
}

fn random_seed() -> String {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).expect("the system has a source of randomness");
    hex::encode(bytes)
}
