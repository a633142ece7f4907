//! The official MCP registry, and any other that speaks its API.

pub(super) mod others;
mod pages;
mod row;

use census_model::{
    Method,
    evidence::Walk,
    frame::{Entry, SourceFormat},
    json::Json,
    mask::Masker,
};

use self::{
    pages::RegistryPages,
    row::{read_row, remotes_without_secrets},
};
use super::{
    Contents, Description, PageWalk, Terms,
    lookup::{Defect, Details, Lookup, ReadBack, VersionsLookup},
    pager::{BadUrl, route, search_parameter},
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
    terms: Terms::Open,
    service: Service::new(NAME, "https://registry.modelcontextprotocol.io"),
    archive_service: None,
    hosting_service: None,
    page_pace: Pace::ONE_SECOND,
    pager: |start, method| Ok(RegistryPages::open(route(&start.base_url, LIST, LATEST)?, method)),
    read_row,
    read_back: ReadBack { inspect, declares_secrets: true, ..ReadBack::new(10, LOOKUP) },
};

/// The name of its source and of its service.
pub const NAME: &str = "mcp-registry";

const LIST: &str = "/v0.1/servers";
const LATEST: &str = "limit=100&version=latest";
const URL_KEYS: [&str; 6] = ["url", "websiteUrl", "website_url", "registryBaseUrl", "registry_base_url", "src"];

const LOOKUP: Lookup = Lookup::Versions(VersionsLookup {
    route: &["v0.1", "servers"],
    list: list_with_deleted,
    walk_length: "about ten minutes",
});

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
    let first_page = route(base_url, LIST, &format!("limit=100&include_deleted=true&{filter}"))?;
    Ok(PageWalk::new(RegistryPages::open(first_page, Method::LATEST)))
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
