//! The rows of the tables that are derived from the evidence. Each row type is the one definition of its columns.

mod auth;
mod items;
mod listings;
mod servers;
mod tools;

pub(crate) use auth::AuthRow;
use census_catalogue::Source;
use census_model::{
    Method,
    columns::{Cell, Columns as _},
    files,
    json::Json,
    plan::Planned,
    row::State,
};
use census_protocol::Finding;
pub(crate) use items::{PromptRow, ResourceRow};
pub(crate) use listings::ListingRow;
pub(crate) use servers::ServerRow;
pub(crate) use tools::ToolRow;

use crate::Table;

/// Takes one row of a table, without the cell of its release.
pub type AddRow<'a> = &'a mut dyn FnMut(Table, Vec<Cell<'_>>) -> files::Result<()>;

/// Every row that one endpoint's conversation gives.
pub fn of_finding(planned: &Planned, finding: &Finding, method: &Method, add: AddRow<'_>) -> files::Result<()> {
    let endpoint = &planned.endpoint;
    if finding.state() == State::Responded {
        add(Table::Servers, ServerRow::of(planned, finding, method).cells())?;
    }
    let tools = finding.tools.iter().filter_map(|list| list.tools.as_ref()).flatten();
    for (tool, position) in tools.zip(0..) {
        add(Table::Tools, ToolRow::of(endpoint, position, tool, method).cells())?;
    }
    if finding.needs_credential() {
        add(Table::Auth, AuthRow::of(endpoint, finding).cells())?;
    }

    let Some(inventory) = &finding.inventory else { return Ok(()) };
    for prompt in inventory.prompts.items() {
        add(Table::Prompts, PromptRow::of(endpoint, prompt).cells())?;
    }
    for (list, is_template) in [(&inventory.resources, false), (&inventory.templates, true)] {
        for resource in list.items() {
            add(Table::Resources, ResourceRow::of(endpoint, resource, is_template).cells())?;
        }
    }
    Ok(())
}

/// The listings of one source of the frame.
pub fn of_source(source: &Source, add: AddRow<'_>) -> files::Result<()> {
    let catalogue = source.catalogue();
    for entry in &source.entries {
        for row in ListingRow::of(&catalogue, entry, source.notes.get(&entry.name)) {
            add(Table::Listings, row.cells())?;
        }
    }
    Ok(())
}

/// The value, if it is a string. A lone surrogate becomes U+FFFD.
fn text(value: Option<Json<'_>>) -> Option<String> {
    Some(value?.as_str()?.into_owned())
}

/// The strings in the value, if it is an array.
fn texts(value: Option<Json<'_>>) -> Option<Vec<String>> {
    Some(value.filter(|list| list.is_array())?.items().filter_map(|item| text(Some(item))).collect())
}
