//! GitHub's repositories with the topic `mcp-server`.
//!
//! A search shows only 1,000 results, so the topic is read in slices of creation time. A slice that states more is
//! halved until each fits.

mod page;
mod search;
mod search_in_passes;
mod slice;

use std::time::Duration;

use census_model::{
    Method,
    evidence::Walk,
    frame::{Entry, RepositoryState, SourceFormat},
    json::Json,
};

use super::{
    Contents, Description, Terms,
    lookup::{Defect, Details, Lookup, ReadBack, lacks_mcp_tag},
    pager::{BadUrl, Pager},
};
use crate::{
    row::{UnusableRow, Version, flag, text},
    service::{Access, Pace, Service},
};

pub(super) const DESCRIPTION: Description = Description {
    name: "github",
    about: "pages of GitHub's search for the topic mcp-server",
    format: SourceFormat::pages("github_search"),
    file_format: None,
    contents: Contents::Repositories,
    terms: Terms::Open,
    service: API,
    archive_service: None,
    hosting_service: None,
    // GitHub allows 10 searches a minute, or 30 with a token.
    page_pace: Pace { without_token: Duration::from_millis(6_500), with_token: Duration::from_millis(2_100) },
    pager: open_search,
    read_row,
    read_back: ReadBack { inspect, ..ReadBack::new(60, Lookup::Repository { route: &["repos"] }) },
};

/// GitHub's REST API. It allows 60 requests an hour, or 5,000 with a token.
pub const API: Service = Service {
    name: "github",
    default_url: "https://api.github.com",
    token_variables: &["GITHUB_TOKEN", "GH_TOKEN"],
    access: Access::Open,
    accept: "application/vnd.github+json",
    pace: Pace { without_token: Duration::from_secs(60), with_token: Duration::from_millis(750) },
};

fn open_search(start: &Walk, method: &Method) -> Result<Box<dyn Pager>, BadUrl> {
    if method.narrows_searches { search::Search::open(start) } else { search_in_passes::Search::open(start) }
}

fn read_row(row: Json<'_>) -> Result<Version, UnusableRow> {
    let [name, url, stars, licence, archived, pushed_at] =
        row.pick(["full_name", "html_url", "stargazers_count", "license", "archived", "pushed_at"]);
    let name = text(name).ok_or(UnusableRow("the row has no full name"))?;
    let repository = text(url).unwrap_or_else(|| format!("https://github.com/{name}"));
    let state = RepositoryState {
        // The frame fills this in when it joins repositories.
        source: String::new(),
        exists: Some(true),
        stars: stars.and_then(Json::as_count),
        licence: text(licence.and_then(|licence| licence.get("spdx_id"))),
        archived: archived.and_then(Json::as_bool),
        pushed_at: text(pushed_at).and_then(|time| time.parse().ok()),
    };
    Ok(Entry { name, repository: Some(repository), repository_state: Some(Box::new(state)), ..Entry::default() }.into())
}

fn inspect(row: Json<'_>, _: &Entry) -> Details {
    let mut details = Details::default();
    if flag(row, "private") == Some(true) {
        details.add(Defect::Private, "only your token can see the repository");
    }
    if flag(row, "archived") == Some(true) {
        details.add(Defect::RepositoryArchived, "the repository is archived");
    }
    if lacks_mcp_tag(row, "topics") {
        details.add(Defect::Untagged, "it lacks the topic by which MCP servers are found");
    }
    details
}
