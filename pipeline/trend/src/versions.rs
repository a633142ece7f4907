//! Entries whose version changed. What was measured of the old version is not carried over to the new.

use census_model::{Digest, record::ReleaseId, row::Era, vocabulary};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Period, snapshot::Snapshot};

vocabulary! {
    /// What is known of an entry since its version changed.
    Standing {
        Held = "held": "no release since has attempted all of its URLs",
        NoUrl = "no_url": "it lists no URL to measure",
        SameContract = "same_contract": "measured again, with the contract that it had",
        OtherContract = "other_contract": "measured again, with another contract",
        NotComparable = "not_comparable": "measured again, but its lists cannot all be compared",
    }
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct NewVersion {
    pub source: String,
    pub name: String,
    /// Before and after.
    pub version: [String; 2],
    pub endpoints: Vec<String>,
    pub standing: Standing,
    /// The first release that measured it again.
    pub measured_in: Option<ReleaseId>,
}

/// The entries with a new version that no release has measured yet.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct HeldVersions(Vec<Held>);

#[derive(Serialize, Deserialize)]
struct Held {
    /// Its place among the periods, and among that period's new versions.
    place: (usize, usize),
    method_version: u32,
    /// For each of its endpoints, the contract under the old version.
    contracts: Vec<Option<(Option<Era>, Digest)>>,
}

impl HeldVersions {
    /// The entries whose version changed in the period at this place. Each is held until [`Self::settle`] finds it measured.
    pub fn add(&mut self, period: usize, before: &Snapshot, after: &Snapshot) -> Vec<NewVersion> {
        let mut new_versions = Vec::new();
        for sources in before.listings.pairs(&after.listings) {
            for server in sources.servers_in_both() {
                let Some(versions) = server.version_change() else { continue };
                let endpoints = &server.after.endpoints;
                if !endpoints.is_empty() {
                    let contracts = endpoints.iter().map(|endpoint| contract(before, endpoint)).collect();
                    self.0.push(Held {
                        place: (period, new_versions.len()),
                        method_version: before.method_version,
                        contracts,
                    });
                }
                new_versions.push(NewVersion {
                    source: sources.after.name.clone(),
                    name: server.name.to_owned(),
                    version: versions.map(String::clone),
                    endpoints: endpoints.clone(),
                    standing: if endpoints.is_empty() { Standing::NoUrl } else { Standing::Held },
                    measured_in: None,
                });
            }
        }
        new_versions
    }

    /// Gives its standing to each held entry all of whose endpoints this release attempted.
    pub fn settle(&mut self, snapshot: &Snapshot, periods: &mut [Period]) {
        self.0.retain(|held| {
            let (period, index) = held.place;
            let entry = &mut periods[period].new_versions[index];
            if !entry.endpoints.iter().all(|endpoint| snapshot.attempted(endpoint)) {
                return true;
            }
            entry.standing = held.standing_in(snapshot, &entry.endpoints);
            entry.measured_in = Some(snapshot.record.id.clone());
            false
        });
    }
}

impl Held {
    fn standing_in(&self, snapshot: &Snapshot, endpoints: &[String]) -> Standing {
        let differs = |(endpoint, before): (&String, &Option<(Option<Era>, Digest)>)| {
            let (old_era, old) = (*before)?;
            let (era, new) = contract(snapshot, endpoint)?;
            if old_era == era && self.method_version == snapshot.method_version { Some(old != new) } else { None }
        };
        let differences: Vec<_> = endpoints.iter().zip(&self.contracts).map(differs).collect();
        if differences.contains(&Some(true)) {
            Standing::OtherContract
        } else if differences.contains(&None) {
            Standing::NotComparable
        } else {
            Standing::SameContract
        }
    }
}

fn contract(snapshot: &Snapshot, endpoint: &str) -> Option<(Option<Era>, Digest)> {
    snapshot.contract(endpoint).map(|contract| (contract.era, contract.sha256))
}
