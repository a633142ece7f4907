//! Glama's two lists: its connectors, which have endpoints, and then its servers, which are repositories.

use census_model::{
    evidence::{Exchange, Walk},
    frame::{Entry, SourceFormat},
    json::Json,
    mask::Masker,
};
use url::Url;

use super::{
    Contents, Description, Terms,
    lookup::{Lookup, ReadBack},
    pager::{BadUrl, Cursors, PageFault, Pager, route, rows_in},
};
use crate::{
    row::{UnusableRow, Version, flag, mask_members, remote, text},
    service::{Access, Pace, Service},
};

pub(super) const DESCRIPTION: Description = Description {
    name: "glama",
    about: "pages of Glama's lists of connectors and servers",
    format: SourceFormat::pages("glama_api"),
    file_format: None,
    contents: Contents::Servers,
    terms: Terms::Credit { title: "Glama", home: "https://glama.ai", listings: LISTINGS },
    service: Service {
        token_variables: &["GLAMA_API_KEY"],
        access: Access::Bearer,
        ..Service::new("glama", "https://glama.ai/api/mcp")
    },
    archive_service: None,
    hosting_service: None,
    page_pace: Pace::ONE_SECOND,
    pager: |start, _| Lists::open(start),
    read_row,
    read_back: ReadBack::new(73, Lookup::WholeList { asked: "both of its lists" }),
};

/// An entry's name is the path of its page under this.
const LISTINGS: &str = "https://glama.ai/mcp/";

#[derive(Debug)]
struct List {
    /// Its route, and the key of its rows.
    name: &'static str,
    first_page: Url,
    next_page: Url,
    cursors: Cursors,
}

/// A stack of what is left to read. The last is being read.
#[derive(Debug)]
struct Lists(Vec<List>);

impl Lists {
    fn open(start: &Walk) -> Result<Box<dyn Pager>, BadUrl> {
        let mut lists = Vec::new();
        for name in ["servers", "connectors"] {
            let first_page = route(&start.base_url, &format!("/v1/{name}"), "first=100")?;
            lists.push(List { name, next_page: first_page.clone(), first_page, cursors: Cursors::default() });
        }
        Ok(Box::new(Self(lists)))
    }
}

impl Pager for Lists {
    fn next_page(&self) -> Option<Url> {
        Some(self.0.last()?.next_page.clone())
    }

    fn kept(&self, body: &[u8], masker: &mut Masker) -> String {
        mask_members(&String::from_utf8_lossy(body), &["url", "thumbnailUrl"], masker)
    }

    fn advance<'a>(&mut self, page: Json<'a>, _: &Exchange) -> Result<Vec<Json<'a>>, PageFault> {
        let list = self.0.last_mut().ok_or(PageFault::NoRows)?;
        let listed = page.get(list.name).ok_or(PageFault::NoRows)?;
        let rows = rows_in(Some(listed), read_row)?;
        let page_info = page.get("pageInfo");
        let has_next_page = page_info.and_then(|info| flag(info, "hasNextPage"));
        match (has_next_page, page_info.and_then(|info| info.get("endCursor"))) {
            (Some(false), _) => {
                self.0.pop();
            }
            (Some(true), Some(cursor)) => {
                let cursor = list.cursors.check(cursor, listed)?;
                list.next_page = list.cursors.follow(&list.first_page, "after", cursor);
            }
            _ => return Err(PageFault::invalid("it does not say which page comes next")),
        }
        Ok(rows)
    }
}

fn read_row(row: Json<'_>) -> Result<Version, UnusableRow> {
    let [page, repository, connection] = row.pick(["url", "repository", "connection"]);
    let page = text(page).unwrap_or_default();
    let name = page.strip_prefix(LISTINGS).ok_or(UnusableRow("the row has no page at Glama"))?;
    let mut entry = Entry {
        name: name.to_owned(),
        repository: text(repository.and_then(|repository| repository.get("url"))),
        ..Entry::default()
    };
    if let Some(connection) = connection
        && let Some(url) = text(connection.get("url"))
    {
        let transport = text(connection.get("transport")).map(|transport| transport.replace('_', "-"));
        entry.remotes.push(remote(&url, transport, Vec::new()));
    }
    Ok(entry.into())
}
