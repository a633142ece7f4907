//! The report on one server's listings, as `read-back --json` writes it.

use census_catalogue::Catalogue;
use census_model::{schema_tag, vocabulary};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Listed, Live};

schema_tag!(ReadBackSchema = "mcp-census.read-back/1");

vocabulary! {
    /// What a catalogue said when asked for the server.
    Presence {
        Listed = "listed": "it has a record, which may still be hidden",
        Missing = "missing": "it answered, and has no record under what was asked",
        NotRead = "not_read": "it could not be read, so nothing is known",
        NotAsked = "not_asked": "nothing is known by which it could be asked",
    }
}

vocabulary! {
    /// The kinds of problem.
    Class {
        Missing = "missing": "a catalogue has no record",
        Hidden = "hidden": "it has one that people will not find or cannot use",
        Stale = "stale": "the record points at something that has moved or gone",
        AtOdds = "at_odds": "the record says one thing, and the live endpoint another",
    }
}

vocabulary! {
    /// What can be wrong with a listing, each with its fix.
    Problem {
        NotListed = "not-listed": "publish it there, or give its name there with --name-in",
        Deleted = "deleted": "set its status back to active, or publish a new version",
        Deprecated = "deprecated": "set its status back to active, unless you mean to retire it",
        NotLatest = "not-latest": "publish it as a version that sorts above the others",
        NotDeployed = "not-deployed": "deploy it, or give the catalogue its URL",
        Private = "private": "make it public",
        Stopped = "stopped": "start the Space again",
        Untagged = "untagged": "add the tag mcp-server",
        Unhealthy = "unhealthy": "make the agent's card answer, and wait for the next health check",
        RepositoryGone = "repository-gone": "make the repository public, or correct the listing",
        RepositoryMoved = "repository-moved": "list the repository's present name",
        RepositoryArchived = "repository-archived": "list the repository that is kept up, or deprecate the listing",
        UrlUnusable = "url-unusable": "list a public http or https URL",
        UrlDead = "url-dead": "mend the endpoint, or list its present URL",
        UrlRedirects = "url-redirects": "list the URL that answers",
        UrlDiffers = "url-differs": "list the URL that you serve",
        TransportDiffers = "transport-differs": "list the transport that the endpoint speaks",
        VersionDiffers = "version-differs": "publish the version that runs, or state it in serverInfo",
        SecretUndeclared = "secret-undeclared": "declare the header in the listing, or offer OAuth",
        SecretUnneeded = "secret-unneeded": "make the header optional, unless calls need it",
        ToolsDiffer = "tools-differ": "have the catalogue scan the server again",
    }
}

impl Problem {
    pub const fn class(self) -> Class {
        use Problem::*;
        match self {
            NotListed => Class::Missing,
            Deleted | Deprecated | NotLatest | NotDeployed | Private | Stopped | Untagged | Unhealthy => Class::Hidden,
            RepositoryGone | RepositoryMoved | RepositoryArchived | UrlUnusable | UrlDead | UrlRedirects => {
                Class::Stale
            }
            UrlDiffers | TransportDiffers | VersionDiffers | SecretUndeclared | SecretUnneeded | ToolsDiffer => {
                Class::AtOdds
            }
        }
    }
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Report {
    pub schema: ReadBackSchema,
    /// The name, or the URL without its query.
    pub subject: String,
    pub catalogues: Vec<Reading>,
    pub endpoints: Vec<Live>,
    pub findings: Vec<Finding>,
}

impl Report {
    /// The catalogues without which "no findings" would say nothing: those that the user named, or else all.
    pub fn needed_but_unread(&self) -> Vec<Catalogue> {
        let is_listed_somewhere = self.catalogues.iter().any(|reading| reading.presence == Presence::Listed);
        let needed = self.catalogues.iter().filter(|reading| match reading.presence {
            Presence::Listed | Presence::Missing => false,
            Presence::NotAsked => reading.is_expected,
            Presence::NotRead => reading.is_expected || !is_listed_somewhere,
        });
        needed.map(|reading| reading.source).collect()
    }
}

/// What one catalogue said.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Reading {
    pub source: Catalogue,
    pub presence: Presence,
    /// Whether the user named this catalogue, and so expects to be in it.
    pub is_expected: bool,
    /// What was asked, in order.
    pub asked: Vec<String>,
    /// Why it was not read or not asked, or was read only in part.
    pub shortfall: Option<String>,
    pub listings: Vec<Listed>,
    /// Repositories that a listing names and that GitHub does not show.
    #[serde(skip)]
    pub gone: Vec<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Finding {
    pub problem: Problem,
    pub class: Class,
    pub source: Catalogue,
    /// The record's name in that catalogue.
    pub name: Option<String>,
    pub detail: String,
    pub fix: &'static str,
}

impl Finding {
    pub(super) fn new(problem: Problem, source: Catalogue, name: Option<&str>, detail: String) -> Self {
        Self { problem, class: problem.class(), source, name: name.map(str::to_owned), detail, fix: problem.meaning() }
    }
}
