//! Entries whose version changed. What was measured of the old version is not carried over to the new.

use census_model::{record::ReleaseId, vocabulary};
use schemars::JsonSchema;
use serde::Serialize;

use crate::snapshot::Snapshot;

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

#[derive(Debug, Serialize, JsonSchema)]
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

/// The entries whose version changed between `before` and the first of the `later` releases.
pub(crate) fn new_versions(before: &Snapshot, later: &[Snapshot]) -> Vec<NewVersion> {
    let mut new_versions = Vec::new();
    for sources in before.listings.pairs(&later[0].listings) {
        for server in sources.servers_in_both() {
            let Some(versions) = server.version_change() else { continue };
            let endpoints = &server.after.endpoints;
            let measured_in = first_to_measure(later, endpoints);
            let standing = match measured_in {
                Some(after) => compare(before, after, endpoints),
                None if endpoints.is_empty() => Standing::NoUrl,
                None => Standing::Held,
            };
            new_versions.push(NewVersion {
                source: sources.after.name.clone(),
                name: server.name.to_owned(),
                version: versions.map(String::clone),
                endpoints: endpoints.clone(),
                standing,
                measured_in: measured_in.map(|snapshot| snapshot.record.id.clone()),
            });
        }
    }
    new_versions
}

/// The first release that attempted all of these endpoints.
fn first_to_measure<'a>(releases: &'a [Snapshot], endpoints: &[String]) -> Option<&'a Snapshot> {
    if endpoints.is_empty() {
        return None;
    }
    releases.iter().find(|snapshot| endpoints.iter().all(|endpoint| snapshot.attempted(endpoint)))
}

fn compare(before: &Snapshot, after: &Snapshot, endpoints: &[String]) -> Standing {
    let differences: Vec<_> = endpoints.iter().map(|endpoint| after.differs(before, endpoint)).collect();
    if differences.contains(&Some(true)) {
        Standing::OtherContract
    } else if differences.contains(&None) {
        Standing::NotComparable
    } else {
        Standing::SameContract
    }
}
