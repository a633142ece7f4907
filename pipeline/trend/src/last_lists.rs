//! The last tool list that was read of each endpoint, however many releases ago.
//!
//! A release keeps a list only if the next one that is read differs, so few are held at a time.

use std::{collections::HashMap, sync::Arc};

use census_release::verified::ToolLists;
use census_toolset::Tool;

use crate::snapshot::{Contract, Snapshot};

/// By [`Contract::server`].
#[derive(Default)]
pub(crate) struct LastLists(HashMap<String, Arc<[Tool]>>);

impl LastLists {
    /// The list of the last release that read the endpoint in the era of `contract`, if that list was kept.
    pub fn get(&self, endpoint: &str, contract: &Contract) -> Option<&[Tool]> {
        self.0.get(&contract.server(endpoint)).map(Arc::as_ref)
    }

    /// `lists` are those of the snapshot's release, and `None` if its evidence is withheld.
    pub fn update(&mut self, snapshot: &Snapshot, lists: Option<&ToolLists>) {
        for (endpoint, row) in &snapshot.rows {
            let Some(contract) = &row.contract else { continue };
            let server = contract.server(endpoint);
            match lists.and_then(|lists| lists.tools(endpoint)) {
                Some(tools) => self.0.insert(server, tools.clone()),
                None => self.0.remove(&server),
            };
        }
    }
}
