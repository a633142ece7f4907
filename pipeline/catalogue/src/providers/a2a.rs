//! a2aregistry. Its order follows live uptime, so its offsets shift.

use census_model::{evidence::Exchange, frame::Entry, json::Json, mask::Masker};
use url::Url;

use super::{
    Pager,
    passes::{Passes, stated_total},
    route, rows_in, with_pairs,
};
use crate::row::{Version, mask_members, remote, text};

const URL_KEYS: [&str; 6] = ["url", "wellKnownURI", "documentationUrl", "iconUrl", "homepage", "repository"];

#[derive(Debug)]
pub(super) struct AgentPages {
    list: Url,
    passes: Passes,
}

impl AgentPages {
    pub fn new(base_url: &str) -> Result<Self, String> {
        Self::with_query(base_url, "limit=100")
    }

    pub fn with_query(base_url: &str, query: &str) -> Result<Self, String> {
        Ok(Self { list: route(base_url, "/api/agents", query)?, passes: Passes::default() })
    }
}

impl Pager for AgentPages {
    fn next_page(&self) -> Option<Url> {
        (!self.passes.is_over()).then(|| with_pairs(&self.list, &[("offset", self.passes.rows.to_string())]))
    }

    fn kept(&self, body: &[u8], masker: &mut Masker) -> String {
        mask_members(&String::from_utf8_lossy(body), &URL_KEYS, masker)
    }

    fn turn<'a>(&mut self, page: Json<'a>, _: &Exchange) -> Result<Vec<Json<'a>>, String> {
        let [agents, total] = page.pick(["agents", "total"]);
        let rows = rows_in(agents, read_row)?;
        let total = stated_total(total, &rows)?;
        self.passes.take(&rows, read_row, total, self.passes.rows + rows.len() as u64 >= total);
        Ok(rows)
    }

    fn shortfall(&self) -> Option<String> {
        self.passes.shortfall()
    }
}

/// Agents share names, so the id is the entry's name.
pub(super) fn read_row(row: Json<'_>) -> Result<Version, &'static str> {
    let [id, version, repository, url] = row.pick(["id", "version", "repository", "url"]).map(text);
    let remotes = url.map(|url| remote(&url, Some("a2a".to_owned()), Vec::new())).into_iter().collect();
    Ok(Entry { name: id.ok_or("the row has no id")?, version, repository, remotes, ..Entry::default() }.into())
}
