//! The part of a catalogue's description that `read-back` uses: how one server is found, and what its record shows.
//!
//! This is data and pure functions. The `operator` crate makes the requests.

use census_model::{
    frame::{Entry, Remote},
    json::Json,
};

use super::{BadUrl, PageWalk};

/// The tag or topic by which a catalogue of all sorts of things lists MCP servers.
const MCP_TAG: &str = "mcp-server";

/// How `read-back` deals with one catalogue.
pub struct ReadBack {
    /// Lower numbers are asked first. Those that tell most come first, since later ones are asked by what they told.
    pub order: u8,
    pub lookup: Lookup,
    /// What a record says beyond its entry.
    pub inspect: fn(Json<'_>, &Entry) -> Details,
    /// Without a token, it answers 401 for an absent record as for a private one.
    pub hides_absence: bool,
    /// Its names need no `owner/`.
    pub has_bare_names: bool,
    /// The name of a server in the URL at which the catalogue hosts it.
    pub name_in_endpoint: fn(&str) -> Option<String>,
    /// Domains of gateways that it lists in place of a server's own URL.
    pub gateways: &'static [&'static str],
    /// Clients learn from its listings which secret to send. Other catalogues sign users in themselves.
    pub declares_secrets: bool,
}

impl ReadBack {
    /// For a catalogue with nothing special about its records.
    pub(super) const fn new(order: u8, lookup: Lookup) -> Self {
        Self {
            order,
            lookup,
            inspect: |_, _| Details::default(),
            hides_absence: false,
            has_bare_names: false,
            name_in_endpoint: |_| None,
            gateways: &[],
            declares_secrets: false,
        }
    }
}

/// The ways to find one server. A `route` is the path segments before a record's name, and a `walk_length` tells
/// the user how long a walk over the whole list takes.
pub enum Lookup {
    /// Reads the whole list, which works for any catalogue. `asked` says in the report what was read.
    WholeList {
        asked: &'static str,
    },
    Versions(VersionsLookup),
    LikelyName(NameLookup),
    IdOrSearch(SearchLookup),
    /// Asks for each repository that the other listings name, or else for the likely names.
    Repository {
        route: &'static [&'static str],
    },
}

/// For the official registry's API: finds the name by a search or a walk, and reads `ROUTE/NAME/versions`.
pub struct VersionsLookup {
    pub route: &'static [&'static str],
    /// From the base URL and a search, or no search for the whole list. Deleted rows are included.
    pub list: fn(&str, Option<&str>) -> Result<PageWalk, BadUrl>,
    pub walk_length: &'static str,
}

/// Asks for each `owner/name` that the server may have, until one exists.
pub struct NameLookup {
    pub route: &'static [&'static str],
    pub query: Option<&'static str>,
    /// Follows each name in the report.
    pub note: Option<&'static str>,
    pub by_host: Option<HostLookup>,
}

/// A server under `domain` is one of the catalogue's, but only a walk finds its name from its host.
pub struct HostLookup {
    pub domain: &'static str,
    pub walk_length: &'static str,
}

/// Asks for an id, searches for any other name, and walks the list for a URL.
pub struct SearchLookup {
    pub route: &'static [&'static str],
    pub is_id: fn(&str) -> bool,
    /// From the base URL and the text to search for.
    pub search: fn(&str, &str) -> Result<PageWalk, BadUrl>,
    pub walk_length: &'static str,
}

/// What one record says beyond its entry.
#[derive(Debug, Default)]
pub struct Details {
    /// A display name, which others may share.
    pub title: Option<String>,
    /// The hosts at which the catalogue serves it.
    pub hosts: Vec<String>,
    /// URLs that the catalogue's list leaves out.
    pub remotes: Vec<Remote>,
    /// The names of its tools, where the catalogue keeps them.
    pub tools: Option<Vec<String>>,
    /// Each with a sentence for the report.
    pub defects: Vec<(Defect, String)>,
}

impl Details {
    pub(super) fn add(&mut self, defect: Defect, detail: impl Into<String>) {
        self.defects.push((defect, detail.into()));
    }
}

/// What a record itself can show to be wrong.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Defect {
    Deleted,
    Deprecated,
    NotDeployed,
    Private,
    Stopped,
    Untagged,
    Unhealthy,
    RepositoryArchived,
}

/// Whether the row has a list under `key`, and the MCP tag is not in it.
pub(super) fn lacks_mcp_tag(row: Json<'_>, key: &str) -> bool {
    match row.get(key) {
        Some(tags) if tags.is_array() => tags.items().all(|tag| tag.as_str().as_deref() != Some(MCP_TAG)),
        _ => false,
    }
}
