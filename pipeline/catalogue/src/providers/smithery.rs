//! Smithery's list of servers, which has counts of use and no URLs.

use census_model::{evidence::Exchange, frame::Entry, json::Json, mask::Masker};
use url::Url;

use super::{
    Pager,
    passes::{Passes, stated_count, stated_total},
    route, rows_in, with_pairs,
};
use crate::row::{Version, mask_members, text};

#[derive(Debug)]
pub(super) struct ServerPages {
    list: Url,
    passes: Passes,
}

impl ServerPages {
    /// Without a seed, the list is ranked anew for each page and stops at 500 rows.
    pub fn new(base_url: &str) -> Result<Self, String> {
        Ok(Self { list: route(base_url, "/servers", "pageSize=100&seed=1")?, passes: Passes::default() })
    }
}

impl Pager for ServerPages {
    fn next_page(&self) -> Option<Url> {
        (!self.passes.is_over()).then(|| with_pairs(&self.list, &[("page", (self.passes.pages + 1).to_string())]))
    }

    fn kept(&self, body: &[u8], masker: &mut Masker) -> String {
        mask_members(&String::from_utf8_lossy(body), &["homepage", "iconUrl"], masker)
    }

    fn turn<'a>(&mut self, page: Json<'a>, _: &Exchange) -> Result<Vec<Json<'a>>, String> {
        let [servers, paging] = page.pick(["servers", "pagination"]);
        let rows = rows_in(servers, read_row)?;
        let [total, pages] = paging.map(|paging| paging.pick(["totalCount", "totalPages"])).unwrap_or_default();
        self.passes.take(&rows, read_row, stated_total(total, &rows)?, self.passes.pages + 1 >= stated_count(pages)?);
        Ok(rows)
    }

    fn shortfall(&self) -> Option<String> {
        self.passes.shortfall()
    }
}

pub(super) fn read_row(row: Json<'_>) -> Result<Version, &'static str> {
    let [name, uses, is_deployed] = row.pick(["qualifiedName", "useCount", "isDeployed"]);
    let status =
        is_deployed.and_then(Json::as_bool).map(|yes| if yes { "deployed" } else { "not_deployed" }.to_owned());
    let name = text(name).ok_or("the row has no qualified name")?;
    Ok(Entry { name, status, use_count: uses.and_then(Json::as_count), ..Entry::default() }.into())
}

/// The qualified name in the URL of a server that Smithery hosts, in lower case.
pub fn name_in(endpoint: &str) -> Option<String> {
    let path = endpoint.strip_prefix("https://server.smithery.ai/")?.trim_end_matches('/');
    let name = ["/mcp", "/sse"].iter().find_map(|route| path.strip_suffix(route)).unwrap_or(path);
    Some(plain_name(name)).filter(|name| !name.is_empty())
}

/// A qualified name as [`name_in`] gives it.
pub fn plain_name(qualified: &str) -> String {
    qualified.trim_start_matches('@').to_lowercase()
}
