//! Which tables a release has, and their columns.

use census_kinds::AnyKind;
use census_model::{
    columns::{Cell, Column, Columns as _},
    row::NotAttempted,
};

use crate::rows::{AuthRow, ListingRow, PromptRow, ResourceRow, ServerRow, ToolRow};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Table {
    Results(AnyKind),
    NotAttempted,
    Servers,
    Tools,
    Listings,
    Auth,
    Prompts,
    Resources,
}

impl Table {
    /// The results first.
    pub fn all(kind: AnyKind) -> Vec<Self> {
        [&Self::of_rows(kind)[..], &Self::of_evidence(kind)].concat()
    }

    /// Those that repeat a file of rows, and hold nobody's text.
    pub fn of_rows(kind: AnyKind) -> [Self; 2] {
        [Self::Results(kind), Self::NotAttempted]
    }

    /// Those that are derived from the evidence, and hold other people's text.
    pub fn of_evidence(kind: AnyKind) -> Vec<Self> {
        let mut tables = Vec::new();
        if kind.lists_tools {
            tables.extend([Self::Servers, Self::Tools]);
        }
        tables.push(Self::Listings);
        if kind.supports.inventory {
            tables.extend([Self::Auth, Self::Prompts, Self::Resources]);
        }
        tables
    }

    /// That of its file, without the ending.
    pub fn name(self) -> &'static str {
        match self {
            Self::Results(_) => "results",
            Self::NotAttempted => "not_attempted",
            Self::Servers => "servers",
            Self::Tools => "tools",
            Self::Listings => "listings",
            Self::Auth => "auth",
            Self::Prompts => "prompts",
            Self::Resources => "resources",
        }
    }

    /// The name by which a loader opens it.
    pub fn config_name(self) -> &'static str {
        match self {
            Self::Results(kind) => kind.table_name,
            other => other.name(),
        }
    }

    pub fn parquet_file(self) -> String {
        format!("data/{}.parquet", self.name())
    }

    /// It has one row for each of these.
    pub fn unit(self) -> &'static str {
        match self {
            Self::Results(_) => "endpoint that was attempted",
            Self::NotAttempted => "planned endpoint that was not attempted",
            Self::Servers => "endpoint that responded",
            Self::Tools => "tool",
            Self::Listings => "catalogue entry and URL",
            Self::Auth => "endpoint that asked for a credential",
            Self::Prompts => "prompt, if an inventory was taken",
            Self::Resources => "resource or template, if an inventory was taken",
        }
    }

    /// The same for every census of a kind, whatever its options and its method.
    pub fn columns(self) -> Vec<Column> {
        let release = Column::of::<String>("release", "The id of the release.", false);
        [vec![release], self.own_columns()].concat()
    }

    pub(crate) fn own_columns(self) -> Vec<Column> {
        match self {
            Self::Results(kind) => kind.columns(),
            Self::NotAttempted => NotAttempted::columns(),
            Self::Servers => ServerRow::columns(),
            Self::Tools => ToolRow::columns(),
            Self::Listings => ListingRow::columns(),
            Self::Auth => AuthRow::columns(),
            Self::Prompts => PromptRow::columns(),
            Self::Resources => ResourceRow::columns(),
        }
    }
}

/// A row's own cells as those of [`Table::columns`].
pub fn with_release<'a>(release: &'a str, mut cells: Vec<Cell<'a>>) -> Vec<Cell<'a>> {
    cells.insert(0, Cell::Text(release.into()));
    cells
}
