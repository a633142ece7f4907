//! Smithery's servers. Its list has counts of use and no URLs; only the record of one server has those.

use census_model::{
    evidence::{Exchange, Walk},
    frame::{Entry, SourceFormat},
    json::Json,
    mask::Masker,
};
use url::Url;

use super::{
    Contents, Description, Terms,
    lookup::{Defect, Details, Lookup, NameLookup, ReadBack},
    pager::{BadUrl, PageFault, Pager, route, rows_in, with_parameter},
    passes::{Passes, stated_count, stated_total},
};
use crate::{
    row::{UnusableRow, Version, flag, mask_members, remote, text},
    service::{Pace, Service},
};

pub(super) const DESCRIPTION: Description = Description {
    name: "smithery",
    about: "pages of Smithery's list of servers",
    format: SourceFormat::pages("smithery_api"),
    file_format: None,
    contents: Contents::Servers,
    terms: Terms::Open,
    service: Service { token_variables: &["SMITHERY_API_KEY"], ..Service::new("smithery", "https://api.smithery.ai") },
    archive_service: None,
    hosting_service: None,
    page_pace: Pace::ONE_SECOND,
    pager: |start, _| ServerPages::open(start),
    read_row,
    read_back: ReadBack {
        inspect,
        has_bare_names: true,
        name_in_endpoint: name_in,
        gateways: &["smithery.ai", "run.tools"],
        ..ReadBack::new(30, LOOKUP)
    },
};

const LOOKUP: Lookup = Lookup::LikelyName(NameLookup { route: &["servers"], query: None, note: None, by_host: None });
/// Without a seed, the list is ranked anew for each page and stops at 500 rows.
const QUERY: &str = "pageSize=100&seed=1";

#[derive(Debug)]
struct ServerPages {
    list: Url,
    passes: Passes,
}

impl ServerPages {
    fn open(start: &Walk) -> Result<Box<dyn Pager>, BadUrl> {
        Ok(Box::new(Self { list: route(&start.base_url, "/servers", QUERY)?, passes: Passes::default() }))
    }
}

impl Pager for ServerPages {
    fn next_page(&self) -> Option<Url> {
        if self.passes.is_over() {
            return None;
        }
        Some(with_parameter(&self.list, "page", self.passes.next_page_number()))
    }

    fn kept(&self, body: &[u8], masker: &mut Masker) -> String {
        mask_members(&String::from_utf8_lossy(body), &["homepage", "iconUrl"], masker)
    }

    fn advance<'a>(&mut self, page: Json<'a>, _: &Exchange) -> Result<Vec<Json<'a>>, PageFault> {
        let [servers, pagination] = page.pick(["servers", "pagination"]);
        let rows = rows_in(servers, read_row)?;
        let [total, pages] = pagination.ok_or(PageFault::NoTotal)?.pick(["totalCount", "totalPages"]);
        let total = stated_total(total, &rows)?;
        let is_last = self.passes.next_page_number() >= stated_count(pages)?;
        self.passes.add_page(&rows, read_row, total, is_last);
        Ok(rows)
    }

    fn shortfall(&self) -> Option<String> {
        self.passes.shortfall()
    }
}

fn read_row(row: Json<'_>) -> Result<Version, UnusableRow> {
    let [name, uses, is_deployed] = row.pick(["qualifiedName", "useCount", "isDeployed"]);
    let name = text(name).ok_or(UnusableRow("the row has no qualified name"))?;
    let status = match is_deployed.and_then(Json::as_bool) {
        Some(true) => Some("deployed".to_owned()),
        Some(false) => Some("not_deployed".to_owned()),
        None => None,
    };
    Ok(Entry { name, status, use_count: uses.and_then(Json::as_count), ..Entry::default() }.into())
}

fn inspect(row: Json<'_>, _: &Entry) -> Details {
    let mut details = Details::default();
    // A server that runs on its user's machine is never deployed.
    if flag(row, "isDeployed") == Some(false) && flag(row, "remote") != Some(false) {
        details.add(Defect::NotDeployed, "it is marked as not deployed");
    }
    let connections = row.get("connections").into_iter().flat_map(Json::items);
    for holder in std::iter::once(row).chain(connections) {
        let Some(url) = text(holder.get("deploymentUrl")) else { continue };
        let deployment = remote(&url, None, Vec::new());
        if !details.remotes.contains(&deployment) {
            details.remotes.push(deployment);
        }
    }
    if let Some(tools) = row.get("tools").filter(|tools| tools.is_array()) {
        details.tools = Some(tools.items().filter_map(|tool| tool.string("name")).map(String::from).collect());
    }
    details
}

/// The qualified name in the URL of a server that Smithery hosts, as [`plain_name`] spells it.
pub fn name_in(endpoint: &str) -> Option<String> {
    let path = endpoint.strip_prefix("https://server.smithery.ai/")?.trim_end_matches('/');
    let qualified = path.strip_suffix("/mcp").or(path.strip_suffix("/sse")).unwrap_or(path);
    let name = plain_name(qualified);
    if name.is_empty() { None } else { Some(name) }
}

/// A qualified name in lower case and without its `@`, so that two spellings compare equal.
pub fn plain_name(qualified: &str) -> String {
    qualified.trim_start_matches('@').to_lowercase()
}
