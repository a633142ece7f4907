//! The facts about a kind that commands and views go by, in place of asking which kind they have.

use census_catalogue::Catalogue;
use census_model::Method;
use schemars::{Schema, SchemaGenerator};

pub struct Profile {
    /// As `--kind` and every stored file have it.
    pub name: &'static str,
    /// The population that it measures.
    pub about: &'static str,
    /// Its heading on the site.
    pub title: &'static str,
    /// What the card and `croissant.json` call its table of results.
    pub table_name: &'static str,
    /// Every method that it has had, oldest first. A released one is never taken out or changed.
    pub methods: &'static [&'static Method],
    /// The catalogues that it can read. The first is its default.
    pub catalogues: &'static [Catalogue],
    pub supports: Supports,
    /// Each line of its plan is the URL of an MCP server, with which it holds a conversation.
    pub asks_mcp_endpoints: bool,
    /// Each row rests on at most one MCP conversation, so its releases have tables of servers and tools.
    pub lists_tools: bool,
    /// The states of a server that gave what was asked for. `publish` holds their share against the previous release's.
    pub responding_states: &'static [&'static str],
    pub report: Report,
    pub ranking: Ranking,

    /// The schema of each type that it stores in a frame or a plan.
    pub stored_types: &'static [fn(&mut SchemaGenerator) -> Schema],
}

impl Profile {
    /// The columns whose values a record counts under `findings`, in the order of reports.
    pub fn counted_columns(&self) -> &'static [&'static str] {
        match self.report {
            Report::Conversations => &[],
            Report::Findings(columns) => columns,
        }
    }
}

/// What the card and the commands show of a kind's figures, beside its states.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Report {
    /// Eras, transports, versions and quirks, and tools for each host and operator.
    Conversations,
    /// How often each value occurs in these columns.
    Findings(&'static [&'static str]),
}

/// The options that only some kinds take.
#[derive(Debug, Clone, Copy)]
pub struct Supports {
    /// `--from`
    pub files: bool,
    /// `--control` and `--former`
    pub cohorts: bool,
    /// `--conformance`
    pub conformance: bool,
    /// `--inventory`
    pub inventory: bool,
    /// Lists of packages, `--npm-search` and `--run-packages`
    pub packages: bool,
    /// A frame with entries and no line to probe, as some catalogues give
    pub entries_alone: bool,
}

impl Supports {
    pub const FILES_ONLY: Self = Self {
        files: true,
        cohorts: false,
        conformance: false,
        inventory: false,
        packages: false,
        entries_alone: false,
    };
}

/// What the site sorts and labels a kind's servers by.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ranking {
    /// The state of the newest row.
    State,
    /// A score, from a trend over the releases.
    Score,
    /// A life state, which follows a package across its versions.
    Life,
}
