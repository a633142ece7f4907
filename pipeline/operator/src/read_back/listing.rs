//! Reads one catalogue's record of a server: the entry that a frame would hold, and the problems that the record shows.

use census_catalogue::Catalogue;
use census_model::{
    endpoint::identify,
    frame::{Entry, Remote},
    json::Json,
    mask::Masker,
};
use serde::Serialize;

use super::Problem;

/// The tag by which Spaces and repositories are found.
const MCP_TAG: &str = "mcp-server";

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
    /// What the record itself shows to be wrong, each with its detail.
    #[serde(skip)]
    pub problems: Vec<(Problem, String)>,
}

impl Listed {
    pub fn read(catalogue: Catalogue, row: Json<'_>) -> Result<Self, &'static str> {
        let (entry, is_latest) = catalogue.read_row(row)?;
        let mut listed = Self {
            entry,
            tools: None,
            title: None,
            hosts: Vec::new(),
            superseded: Vec::new(),
            is_latest,
            problems: Vec::new(),
        };
        match catalogue {
            Catalogue::McpRegistry => listed.read_registry_status(),
            Catalogue::HfSpaces => listed.read_space(row),
            Catalogue::A2aRegistry => listed.read_agent(row),
            Catalogue::Smithery => listed.read_smithery_server(row),
            Catalogue::Github => listed.read_repository(row),
            Catalogue::Docker => {}
        }
        listed.mask_urls();
        Ok(listed)
    }

    /// The latest of one server's versions, with the others inside it. If none is marked as the latest, it is the last
    /// that is not deleted, or else the last.
    pub fn latest_of(mut versions: Vec<Self>) -> Option<Self> {
        let last = versions.len().checked_sub(1)?;
        let marked = versions.iter().position(|version| version.is_latest);
        let last_visible = versions.iter().rposition(|version| !version.entry.is_deleted());
        let mut latest = versions.remove(marked.or(last_visible).unwrap_or(last));
        if marked.is_none() && last_visible.is_some() {
            latest.note(Problem::NotLatest, "none of its versions is marked as the latest");
        }
        latest.superseded = versions.into_iter().map(|version| version.entry).collect();
        Some(latest)
    }

    /// Whether it lists this endpoint.
    pub fn names(&self, endpoint: &str) -> bool {
        lists_endpoint(&self.entry, endpoint)
    }

    fn note(&mut self, problem: Problem, detail: impl Into<String>) {
        self.problems.push((problem, detail.into()));
    }

    fn read_registry_status(&mut self) {
        match self.entry.status.as_deref() {
            Some("deleted") => self.note(Problem::Deleted, "it is deleted, so lists and searches leave it out"),
            Some("deprecated") => self.note(Problem::Deprecated, "it is marked as deprecated"),
            _ => {}
        }
    }

    fn read_space(&mut self, row: Json<'_>) {
        if flag(row, "private") == Some(true) {
            self.note(Problem::Private, "only your token can see the Space");
        }
        if flag(row, "disabled") == Some(true) {
            self.note(Problem::Stopped, "the Hub has disabled the Space");
        }
        // A Space that sleeps wakes when it is called.
        let stage = self.entry.status.as_deref().unwrap_or_default();
        if !stage.is_empty() && !stage.starts_with("RUNNING") && stage != "SLEEPING" {
            self.note(Problem::Stopped, format!("its stage is {stage}"));
        }
        if lacks_mcp_tag(row, "tags") {
            self.note(Problem::Untagged, "it lacks the tag by which MCP Spaces are listed");
        }
        self.hosts = space_hosts(row);
    }

    fn read_agent(&mut self, row: Json<'_>) {
        if flag(row, "is_healthy") == Some(false) {
            self.note(Problem::Unhealthy, "the catalogue marks it as unhealthy");
        }
        self.title = row.string("name").map(Into::into);
    }

    /// Only Smithery's route for one server gives its URL and its tools.
    fn read_smithery_server(&mut self, row: Json<'_>) {
        // A server that runs on the user's machine has nothing to deploy.
        if flag(row, "isDeployed") == Some(false) && flag(row, "remote") != Some(false) {
            self.note(Problem::NotDeployed, "it is marked as not deployed");
        }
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
        if let Some(tools) = row.get("tools")
            && tools.is_array()
        {
            self.tools = Some(tools.items().filter_map(|tool| tool.string("name")).map(String::from).collect());
        }
    }

    fn read_repository(&mut self, row: Json<'_>) {
        if flag(row, "private") == Some(true) {
            self.note(Problem::Private, "only your token can see the repository");
        }
        if flag(row, "archived") == Some(true) {
            self.note(Problem::RepositoryArchived, "the repository is archived");
        }
        if lacks_mcp_tag(row, "topics") {
            self.note(Problem::Untagged, "it lacks the topic by which MCP servers are found");
        }
    }

    fn mask_urls(&mut self) {
        let mut masker = Masker::default();
        for remote in &mut self.entry.remotes {
            remote.url = masker.listed_url(&remote.url);
        }
        if let Some(repository) = &mut self.entry.repository {
            *repository = masker.listed_url(repository);
        }
    }
}

fn flag(row: Json<'_>, key: &str) -> Option<bool> {
    row.get(key)?.as_bool()
}

/// False if the row has no list of tags, since nothing is known then.
fn lacks_mcp_tag(row: Json<'_>, key: &str) -> bool {
    row.get(key).is_some_and(|tags| tags.is_array() && tags.items().all(|tag| tag.as_str().as_deref() != Some(MCP_TAG)))
}

fn space_hosts(row: Json<'_>) -> Vec<String> {
    let mut hosts = Vec::new();
    if let Some(label) = row.string("subdomain") {
        hosts.push(format!("{label}.hf.space").to_lowercase());
    }
    let domains = row.get("runtime").and_then(|runtime| runtime.get("domains")).into_iter().flat_map(Json::items);
    hosts.extend(domains.filter_map(|domain| domain.string("domain")).map(|host| host.to_lowercase()));
    hosts
}

pub(super) fn lists_endpoint(entry: &Entry, endpoint: &str) -> bool {
    let mut listed = entry.remotes.iter().filter_map(|remote| remote.endpoint.as_deref());
    listed.any(|listed| is_same_endpoint(listed, endpoint))
}

/// An operator who names a URL means it with or without a final slash.
pub fn is_same_endpoint(a: &str, b: &str) -> bool {
    a.trim_end_matches('/') == b.trim_end_matches('/')
}
