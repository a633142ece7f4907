//! The last whole list that was read of each endpoint, however many releases ago.

use std::collections::HashMap;

use census_model::{Digest, plan::Cohort, record::ReleaseId, row::ContractHashes};
use census_release::verified::{PackedList, ToolLists};
use serde::{Deserialize, Serialize};

use crate::snapshot::{Contract, Snapshot};

#[derive(Serialize, Deserialize)]
pub(crate) struct LastRead {
    pub release: ReleaseId,
    pub cohort: Option<Cohort>,
    pub sha256: Digest,
    /// The distinct contracts of the readings before this one.
    pub earlier: Vec<Digest>,
    pub names_sha256: Option<Digest>,
    pub surfaces: ContractHashes,
    /// Kept only if the next release has another, or none.
    pub list: Option<PackedList>,
}

/// By the method and [`Contract::server`], since only such readings are compared.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct LastReads(HashMap<String, LastRead>);

impl LastReads {
    /// The last reading that can be compared with the endpoint's in `snapshot`.
    pub fn before(&self, snapshot: &Snapshot, endpoint: &str) -> Option<&LastRead> {
        self.0.get(&key(snapshot, endpoint, snapshot.contract(endpoint)?))
    }

    /// `lists` are those of the snapshot's release, and `None` if its evidence is withheld.
    pub fn update(&mut self, snapshot: &Snapshot, lists: Option<&ToolLists>) {
        for (endpoint, row) in &snapshot.rows {
            let Some(contract) = &row.contract else { continue };
            let key = key(snapshot, endpoint, contract);
            let mut earlier = Vec::new();
            if let Some(last) = self.0.remove(&key) {
                earlier = last.earlier;
                if !earlier.contains(&last.sha256) {
                    earlier.push(last.sha256);
                }
            }
            let read = LastRead {
                release: snapshot.record.id.clone(),
                cohort: row.cohort,
                sha256: contract.sha256,
                earlier,
                names_sha256: contract.names_sha256,
                surfaces: contract.surfaces.clone(),
                list: lists.and_then(|lists| lists.whole(endpoint)).cloned(),
            };
            self.0.insert(key, read);
        }
    }
}

fn key(snapshot: &Snapshot, endpoint: &str, contract: &Contract) -> String {
    format!("{} {}", snapshot.method_version, contract.server(endpoint))
}
