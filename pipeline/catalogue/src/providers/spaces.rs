//! Hugging Face Spaces with the tag `mcp-server`. Each page links to the next, and none states a total.

use std::collections::HashSet;

use census_model::{
    evidence::{Exchange, Walk},
    frame::{Entry, SourceFormat},
    json::Json,
    link_header::next_link,
    mask::Masker,
};
use url::Url;

use super::{
    Contents, Description, Terms,
    lookup::{Defect, Details, HostLookup, Lookup, NameLookup, ReadBack, lacks_mcp_tag},
    pager::{BadUrl, PageFault, Pager, route, rows_in},
};
use crate::{
    row::{UnusableRow, Version, flag, remote, text},
    secret_values::mask_secret_values,
    service::{Pace, Service},
};

pub(super) const DESCRIPTION: Description = Description {
    name: "hf-spaces",
    about: "pages of the Hugging Face Hub's list of Spaces",
    format: SourceFormat::pages("spaces_api"),
    file_format: None,
    contents: Contents::HostedServers,
    terms: Terms::Open,
    service: Service { token_variables: &["HF_TOKEN"], ..Service::new("hf-spaces", "https://huggingface.co") },
    archive_service: None,
    hosting_service: Some(APPS),
    page_pace: Pace::ONE_SECOND,
    pager: |start, _| SpacePages::open(start),
    read_row,
    read_back: ReadBack { inspect, hides_absence: true, ..ReadBack::new(40, LOOKUP) },
};

/// Each Space has a host under [`DOMAIN`].
pub const APPS: Service = Service::new(census_model::evidence::Invocation::SPACE_APPS, "https://hf.space");
pub const DOMAIN: &str = "hf.space";

/// Only the Hub is asked, which wakes no Space.
const LOOKUP: Lookup = Lookup::LikelyName(NameLookup {
    route: &["api", "spaces"],
    query: Some("expand[]=runtime&expand[]=sdk&expand[]=subdomain&expand[]=private&expand[]=disabled&expand[]=tags"),
    note: Some("a private Space needs HF_TOKEN"),
    by_host: Some(HostLookup { domain: DOMAIN, walk_length: "about a dozen pages" }),
});
/// The default order is by trend, which shifts during a walk.
const QUERY: &str = "filter=mcp-server&limit=1000&sort=createdAt\
                     &expand[]=runtime&expand[]=sdk&expand[]=subdomain&expand[]=likes&expand[]=private";
/// Stands in evidence for a Space that only the reader's token can see.
const PRIVATE_ROW: &str = r#"{"id":"private","private":true}"#;

#[derive(Debug)]
struct SpacePages {
    next_page: Option<Url>,
    /// To notice links that go round in a circle.
    asked: HashSet<Url>,
    left_its_origin: bool,
}

impl SpacePages {
    fn open(start: &Walk) -> Result<Box<dyn Pager>, BadUrl> {
        let first_page = route(&start.base_url, "/api/spaces", QUERY)?;
        let asked = HashSet::from([first_page.clone()]);
        Ok(Box::new(Self { next_page: Some(first_page), asked, left_its_origin: false }))
    }
}

impl Pager for SpacePages {
    fn next_page(&self) -> Option<Url> {
        self.next_page.clone()
    }

    fn kept(&self, body: &[u8], masker: &mut Masker) -> String {
        let body = mask_secret_values(&String::from_utf8_lossy(body), masker);
        match Json::parse(&body) {
            Ok(page) if page.items().any(is_private) => {
                let rows: Vec<_> =
                    page.items().map(|row| if is_private(row) { PRIVATE_ROW } else { row.text() }).collect();
                format!("[{}]", rows.join(","))
            }
            // In a list that is cut off, private rows cannot be told from the others.
            Err(_) if body.contains(r#""private""#) => String::new(),
            _ => body,
        }
    }

    fn advance<'a>(&mut self, page: Json<'a>, exchange: &Exchange) -> Result<Vec<Json<'a>>, PageFault> {
        let mut rows = rows_in(Some(page), read_row)?;
        // With no total to check against, a list that holds only an error would pass for the end.
        if rows.len() == 1 && read_row(rows[0]).is_err() {
            return Err(PageFault::invalid("its only row has an unknown shape"));
        }
        let this_page = Url::parse(&exchange.request.url).map_err(PageFault::invalid)?;
        match next_link(exchange.header("link").unwrap_or_default()).map_err(PageFault::invalid)? {
            None => self.next_page = None,
            Some(link) => {
                let next = this_page.join(link).map_err(|_| PageFault::invalid("its next link is not a URL"))?;
                if rows.is_empty() {
                    return Err(PageFault::EmptyWithNextPage);
                }
                if self.asked.contains(&next) {
                    return Err(PageFault::invalid("its next link came before"));
                }
                if next.scheme() == this_page.scheme() && next.authority() == this_page.authority() {
                    self.asked.insert(next.clone());
                    self.next_page = Some(next);
                } else {
                    self.left_its_origin = true;
                    self.next_page = None;
                }
            }
        }
        rows.retain(|row| !is_private(*row));
        Ok(rows)
    }

    fn shortfall(&self) -> Option<String> {
        if self.left_its_origin {
            return Some("a next link leads to another origin, and was not followed".to_owned());
        }
        None
    }
}

fn is_private(row: Json<'_>) -> bool {
    flag(row, "private") == Some(true)
}

fn read_row(row: Json<'_>) -> Result<Version, UnusableRow> {
    let [id, sdk, subdomain, runtime] = row.pick(["id", "sdk", "subdomain", "runtime"]);
    let mut entry = Entry {
        name: text(id).ok_or(UnusableRow("the row has no id"))?,
        status: text(runtime.and_then(|runtime| runtime.get("stage"))),
        ..Entry::default()
    };
    // Only Gradio has a standard path for MCP.
    if text(sdk).as_deref() == Some("gradio")
        && let Some(label) = text(subdomain)
        && label.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
    {
        let url = format!("https://{label}.{DOMAIN}/gradio_api/mcp/");
        entry.remotes = vec![remote(&url, Some("streamable-http".to_owned()), Vec::new())];
    }
    Ok(entry.into())
}

fn inspect(row: Json<'_>, entry: &Entry) -> Details {
    let mut details = Details { hosts: hosts(row), ..Details::default() };
    if is_private(row) {
        details.add(Defect::Private, "only your token can see the Space");
    }
    if flag(row, "disabled") == Some(true) {
        details.add(Defect::Stopped, "the Hub has disabled the Space");
    }
    if let Some(stage) = &entry.status
        && !stage.starts_with("RUNNING")
        && stage != "SLEEPING"
    {
        details.add(Defect::Stopped, format!("its stage is {stage}"));
    }
    if lacks_mcp_tag(row, "tags") {
        details.add(Defect::Untagged, "it lacks the tag by which MCP Spaces are listed");
    }
    details
}

/// Its host under [`DOMAIN`], and any custom domains.
fn hosts(row: Json<'_>) -> Vec<String> {
    let mut hosts = Vec::new();
    if let Some(label) = row.string("subdomain") {
        hosts.push(format!("{label}.{DOMAIN}").to_lowercase());
    }
    if let Some(domains) = row.get("runtime").and_then(|runtime| runtime.get("domains")) {
        hosts.extend(domains.items().filter_map(|domain| domain.string("domain")).map(|host| host.to_lowercase()));
    }
    hosts
}
