//! What a look-up of one server needs from the readers of whole catalogues.

use census_model::{frame::Entry, json::Json};
use url::form_urlencoded;

use super::{Catalogue, PageWalk, a2a::AgentPages, row_reader};
use crate::registry::RegistryPages;

impl Catalogue {
    /// A row's entry, and whether the catalogue calls it the server's latest version.
    pub fn read_row(self, row: Json<'_>) -> Result<(Entry, bool), &'static str> {
        let version = row_reader(self.format()).ok_or("it has no rows")?(row)?;
        Ok((Entry { source: self.to_string(), ..version.entry }, version.recency.0))
    }
}

impl PageWalk {
    /// With deleted rows: every version of the servers whose name holds `search`, or else the latest of all servers.
    pub fn registry_with_deleted(base_url: &str, search: Option<&str>) -> Result<Self, String> {
        let filter = search.map_or("version=latest".to_owned(), search_for);
        let pages = RegistryPages::with_query(base_url, &format!("limit=100&include_deleted=true&{filter}"))?;
        Ok(Self::with(Box::new(pages)))
    }

    /// The agents that a2aregistry's search finds.
    pub fn agents_matching(base_url: &str, search: &str) -> Result<Self, String> {
        Ok(Self::with(Box::new(AgentPages::with_query(base_url, &format!("limit=100&{}", search_for(search)))?)))
    }
}

fn search_for(text: &str) -> String {
    form_urlencoded::Serializer::new(String::new()).append_pair("search", text).finish()
}
