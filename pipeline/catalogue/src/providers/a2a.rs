//! a2aregistry's A2A agents. Its order follows live uptime, so its offsets shift and a walk may need several passes.

use census_model::{
    evidence::Exchange,
    frame::{Entry, SourceFormat},
    json::Json,
    mask::Masker,
};
use url::Url;

use super::{
    Contents, Description, PageWalk, Terms,
    lookup::{Defect, Details, Lookup, ReadBack, SearchLookup},
    pager::{BadUrl, PageFault, Pager, route, rows_in, search_parameter, with_parameter},
    passes::{Passes, stated_total},
};
use crate::{
    row::{UnusableRow, Version, flag, mask_members, remote, text},
    service::{Pace, Service},
};

pub(super) const DESCRIPTION: Description = Description {
    name: "a2aregistry",
    about: "pages of a2aregistry's list of agents",
    format: SourceFormat::pages("a2a_api"),
    file_format: None,
    contents: Contents::Agents,
    terms: Terms::Open,
    service: Service::new("a2aregistry", "https://a2aregistry.org"),
    archive_service: None,
    hosting_service: None,
    page_pace: Pace::ONE_SECOND,
    pager: |start, _| AgentPages::open(&start.base_url, "limit=100"),
    read_row,
    read_back: ReadBack { inspect, ..ReadBack::new(50, LOOKUP) },
};

const LOOKUP: Lookup =
    Lookup::IdOrSearch(SearchLookup { route: &["api", "agents"], is_id: is_uuid, search, walk_length: "a few pages" });
const URL_KEYS: [&str; 6] = ["url", "wellKnownURI", "documentationUrl", "iconUrl", "homepage", "repository"];

#[derive(Debug)]
struct AgentPages {
    list: Url,
    passes: Passes,
}

impl AgentPages {
    fn open(base_url: &str, query: &str) -> Result<Box<dyn Pager>, BadUrl> {
        Ok(Box::new(Self { list: route(base_url, "/api/agents", query)?, passes: Passes::default() }))
    }
}

impl Pager for AgentPages {
    fn next_page(&self) -> Option<Url> {
        if self.passes.is_over() {
            return None;
        }
        Some(with_parameter(&self.list, "offset", self.passes.next_offset()))
    }

    fn kept(&self, body: &[u8], masker: &mut Masker) -> String {
        mask_members(&String::from_utf8_lossy(body), &URL_KEYS, masker)
    }

    fn advance<'a>(&mut self, page: Json<'a>, _: &Exchange) -> Result<Vec<Json<'a>>, PageFault> {
        let [agents, total] = page.pick(["agents", "total"]);
        let rows = rows_in(agents, read_row)?;
        let total = stated_total(total, &rows)?;
        let is_last = self.passes.next_offset() + rows.len() as u64 >= total;
        self.passes.add_page(&rows, read_row, total, is_last);
        Ok(rows)
    }

    fn shortfall(&self) -> Option<String> {
        self.passes.shortfall()
    }
}

fn read_row(row: Json<'_>) -> Result<Version, UnusableRow> {
    let [id, version, repository, url] = row.pick(["id", "version", "repository", "url"]);
    let mut entry = Entry {
        // Agents share names, so the id is the entry's name.
        name: text(id).ok_or(UnusableRow("the row has no id"))?,
        version: text(version),
        repository: text(repository),
        ..Entry::default()
    };
    if let Some(url) = text(url) {
        entry.remotes = vec![remote(&url, Some("a2a".to_owned()), Vec::new())];
    }
    Ok(entry.into())
}

fn is_uuid(name: &str) -> bool {
    name.len() == 36 && name.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
}

fn search(base_url: &str, text: &str) -> Result<PageWalk, BadUrl> {
    let query = format!("limit=100&{}", search_parameter(text));
    AgentPages::open(base_url, &query).map(PageWalk::new)
}

fn inspect(row: Json<'_>, _: &Entry) -> Details {
    let mut details = Details { title: row.string("name").map(String::from), ..Details::default() };
    if flag(row, "is_healthy") == Some(false) {
        details.add(Defect::Unhealthy, "the catalogue marks it as unhealthy");
    }
    details
}
