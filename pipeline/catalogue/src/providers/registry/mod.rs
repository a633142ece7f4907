//! The official MCP registry, and any other that speaks its API. Its pages follow a cursor, and state no total.

mod row;

use std::collections::HashSet;

use census_model::{
    evidence::{Exchange, Walk},
    frame::{Entry, SourceFormat},
    json::Json,
    mask::Masker,
};
use url::Url;

use self::row::{read_row, remotes_without_secrets};
use super::{
    Contents, Description, PageWalk,
    lookup::{Defect, Details, Lookup, ReadBack, VersionsLookup},
    pager::{BadUrl, PageFault, Pager, route, rows_in, search_parameter, with_parameter},
};
use crate::{
    row::mask_members,
    service::{Pace, Service},
};

pub(super) const DESCRIPTION: Description = Description {
    name: NAME,
    about: "pages of the MCP registry's list API",
    format: Walk::DEFAULT_FORMAT,
    file_format: Some(SourceFormat::RegistryDump),
    contents: Contents::Servers,
    service: Service::new(NAME, "https://registry.modelcontextprotocol.io"),
    archive_service: None,
    hosting_service: None,
    page_pace: Pace::ONE_SECOND,
    pager: |start| RegistryPages::open(&start.base_url, "limit=100&version=latest"),
    read_row,
    read_back: ReadBack { inspect, declares_secrets: true, ..ReadBack::new(10, LOOKUP) },
};

/// The name of its source and of its service.
pub const NAME: &str = "mcp-registry";

const URL_KEYS: [&str; 6] = ["url", "websiteUrl", "website_url", "registryBaseUrl", "registry_base_url", "src"];

const LOOKUP: Lookup = Lookup::Versions(VersionsLookup {
    route: &["v0.1", "servers"],
    list: list_with_deleted,
    walk_length: "about ten minutes",
});

#[derive(Debug)]
struct RegistryPages {
    first_page: Url,
    next_page: Option<Url>,
    /// To notice cursors that go round in a circle.
    cursors: HashSet<String>,
}

impl RegistryPages {
    fn open(base_url: &str, query: &str) -> Result<Box<dyn Pager>, BadUrl> {
        let first_page = route(base_url, "/v0.1/servers", query)?;
        Ok(Box::new(Self { next_page: Some(first_page.clone()), first_page, cursors: HashSet::new() }))
    }
}

impl Pager for RegistryPages {
    fn next_page(&self) -> Option<Url> {
        self.next_page.clone()
    }

    fn kept(&self, body: &[u8], masker: &mut Masker) -> String {
        mask_urls(&String::from_utf8_lossy(body), masker)
    }

    fn advance<'a>(&mut self, page: Json<'a>, _: &Exchange) -> Result<Vec<Json<'a>>, PageFault> {
        // An error object has no cursor either, so an end needs a list and the metadata.
        let servers = match page.pick(["servers", "metadata"]) {
            [Some(servers), Some(metadata)] if servers.is_array() && metadata.is_object() => servers,
            _ => return Err(PageFault::invalid("the body has no list of servers with metadata")),
        };
        let Some(cursor) = next_cursor(page) else {
            let rows = rows_in(Some(servers), read_row)?;
            self.next_page = None;
            return Ok(rows);
        };
        let cursor = cursor.as_str().ok_or_else(|| PageFault::invalid("its cursor is not a string"))?;
        if servers.items().next().is_none() {
            return Err(PageFault::EmptyWithNextPage);
        }
        if self.cursors.contains(&*cursor) {
            return Err(PageFault::invalid("its cursor came before"));
        }
        let rows = rows_in(Some(servers), read_row)?;
        self.next_page = Some(with_parameter(&self.first_page, "cursor", &cursor));
        self.cursors.insert(cursor.into_owned());
        Ok(rows)
    }
}

/// Masks listed URLs and secret values, and leaves all else as it is, even in text that is cut off.
pub(crate) fn mask_urls(text: &str, masker: &mut Masker) -> String {
    mask_members(text, &URL_KEYS, masker)
}

/// Makes a template of each of the entry's URLs that has a secret variable. `row` is what the entry was read from.
pub(crate) fn leave_secrets_unfilled(format: SourceFormat, row: Json<'_>, entry: &mut Entry) {
    if format == DESCRIPTION.format || Some(format) == DESCRIPTION.file_format {
        entry.remotes = remotes_without_secrets(row);
    }
}

/// The cursor that a page names, in any of the API's spellings. Null and the empty string name none.
pub(crate) fn next_cursor(page: Json<'_>) -> Option<Json<'_>> {
    let spellings = page.get("metadata")?.pick(["nextCursor", "next_cursor"]);
    spellings.into_iter().flatten().find(|cursor| !cursor.is_null() && cursor.text() != r#""""#)
}

/// Every version of the servers whose name holds `search`, or else the latest of all servers.
fn list_with_deleted(base_url: &str, search: Option<&str>) -> Result<PageWalk, BadUrl> {
    let filter = match search {
        Some(text) => search_parameter(text),
        None => "version=latest".to_owned(),
    };
    RegistryPages::open(base_url, &format!("limit=100&include_deleted=true&{filter}")).map(PageWalk::new)
}

fn inspect(_: Json<'_>, entry: &Entry) -> Details {
    let mut details = Details::default();
    match entry.status.as_deref() {
        Some("deleted") => details.add(Defect::Deleted, "it is deleted, so lists and searches leave it out"),
        Some("deprecated") => details.add(Defect::Deprecated, "it is marked as deprecated"),
        _ => {}
    }
    details
}
