//! One catalogue's record of a server: its entry, and what the record says beyond that.

use census_catalogue::Catalogue;
use census_model::{
    endpoint::identify,
    frame::{Entry, Remote},
    json::Json,
    mask::Masker,
};
use serde::Serialize;

use super::Problem;

const TAG: &str = "mcp-server";

#[derive(Debug, Clone, Serialize)]
pub struct Listed {
    /// With queries masked.
    #[serde(flatten)]
    pub entry: Entry,
    /// The names of its tools, where the catalogue keeps them.
    pub tools: Option<Vec<String>>,
    /// An agent's name, which others may share.
    #[serde(skip)]
    pub title: Option<String>,
    /// The hosts at which a Space is served.
    #[serde(skip)]
    pub hosts: Vec<String>,
    /// The versions that are not the latest.
    #[serde(skip)]
    pub superseded: Vec<Entry>,
    #[serde(skip)]
    pub is_latest: bool,
    /// What the record itself shows to be wrong.
    #[serde(skip)]
    pub problems: Vec<(Problem, String)>,
}

impl Listed {
    pub fn read(catalogue: Catalogue, row: Json<'_>) -> Result<Self, &'static str> {
        let (entry, is_latest) = catalogue.read_row(row)?;
        let (hosts, superseded, problems) = Default::default();
        let mut listed = Self { entry, tools: None, title: None, hosts, superseded, is_latest, problems };
        let flag = |name| row.get(name).and_then(Json::as_bool);
        let lacks_tag = |name| {
            let tags = row.get(name).filter(|tags| tags.is_array());
            tags.is_some_and(|tags| tags.items().all(|tag| tag.as_str().as_deref() != Some(TAG)))
        };
        let status = listed.entry.status.clone().unwrap_or_default();
        let mut note = |holds: bool, problem, detail: &str| {
            listed.problems.extend(holds.then(|| (problem, detail.to_owned())));
        };
        match catalogue {
            Catalogue::McpRegistry => {
                note(status == "deleted", Problem::Deleted, "it is deleted, so lists and searches leave it out");
                note(status == "deprecated", Problem::Deprecated, "it is marked as deprecated");
            }
            Catalogue::HfSpaces => {
                let is_stopped = !status.is_empty() && !status.starts_with("RUNNING") && status != "SLEEPING";
                note(flag("private") == Some(true), Problem::Private, "only your token can see the Space");
                note(flag("disabled") == Some(true), Problem::Stopped, "the Hub has disabled the Space");
                note(is_stopped, Problem::Stopped, &format!("its stage is {status}"));
                note(lacks_tag("tags"), Problem::Untagged, "it lacks the tag by which MCP Spaces are listed");
                listed.hosts = space_hosts(row);
            }
            Catalogue::A2aRegistry => {
                note(flag("is_healthy") == Some(false), Problem::Unhealthy, "the catalogue marks it as unhealthy");
                listed.title = row.string("name").map(Into::into);
            }
            Catalogue::Smithery => {
                let is_down = flag("isDeployed") == Some(false) && flag("remote") != Some(false);
                note(is_down, Problem::NotDeployed, "it is marked as not deployed");
                listed.read_deployment(row);
            }
            Catalogue::Github => {
                note(flag("private") == Some(true), Problem::Private, "only your token can see the repository");
                note(flag("archived") == Some(true), Problem::RepositoryArchived, "the repository is archived");
                note(lacks_tag("topics"), Problem::Untagged, "it lacks the topic by which MCP servers are found");
            }
            Catalogue::Docker => {}
        }
        let mut masker = Masker::default();
        let urls = listed.entry.remotes.iter_mut().map(|remote| &mut remote.url).chain(&mut listed.entry.repository);
        urls.for_each(|url| *url = masker.listed_url(url));
        Ok(listed)
    }

    /// The latest of one server's versions, with the others inside it.
    pub fn latest_of(mut versions: Vec<Self>) -> Option<Self> {
        let is_shown = |version: &Self| !version.entry.is_deleted();
        let latest = versions.iter().position(|version| version.is_latest);
        let mut listed =
            versions.remove(latest.or(versions.iter().rposition(is_shown)).or(versions.len().checked_sub(1))?);
        if latest.is_none() && is_shown(&listed) {
            listed.problems.push((Problem::NotLatest, "none of its versions is marked as the latest".to_owned()));
        }
        listed.superseded = versions.into_iter().map(|version| version.entry).collect();
        Some(listed)
    }

    pub fn names(&self, endpoint: &str) -> bool {
        names(&self.entry, endpoint)
    }

    /// Only Smithery's route for one server gives its URL and its tools.
    fn read_deployment(&mut self, row: Json<'_>) {
        let connections = row.get("connections").into_iter().flat_map(Json::items);
        for url in [row].into_iter().chain(connections).filter_map(|place| place.string("deploymentUrl")) {
            let identity = identify(&url).ok();
            let had_query = identity.as_ref().is_some_and(|identity| identity.had_query);
            let endpoint = identity.map(|identity| identity.endpoint);
            let remote = Remote { url: url.into(), endpoint, had_query, ..Remote::default() };
            if !remote.url.is_empty() && !self.entry.remotes.contains(&remote) {
                self.entry.remotes.push(remote);
            }
        }
        let tools = row.get("tools").filter(|tools| tools.is_array());
        self.tools = tools.map(|tools| tools.items().filter_map(|tool| Some(tool.string("name")?.into())).collect());
    }
}

fn space_hosts(row: Json<'_>) -> Vec<String> {
    let domains = row.get("runtime").and_then(|runtime| runtime.get("domains")).into_iter().flat_map(Json::items);
    let own = row.string("subdomain").map(|label| format!("{label}.hf.space"));
    let hosts = own.into_iter().chain(domains.filter_map(|domain| Some(domain.string("domain")?.into())));
    hosts.map(|host| host.to_lowercase()).collect()
}

pub(super) fn names(entry: &Entry, endpoint: &str) -> bool {
    entry.remotes.iter().filter_map(|remote| remote.endpoint.as_deref()).any(|it| is_same_endpoint(it, endpoint))
}

/// An operator who names a URL means it with or without a final slash.
pub fn is_same_endpoint(a: &str, b: &str) -> bool {
    a.trim_end_matches('/') == b.trim_end_matches('/')
}
