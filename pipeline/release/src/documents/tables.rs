//! The tables that a record publishes, as its card and `croissant.json` describe them.

use census_model::{
    columns::Column,
    files::{FileEntry, RelativePath},
};
use census_tables::{RowTable, Table};

use crate::{Record, RecordSchema};

pub(crate) struct PublishedTable<'a> {
    pub table: Table,
    pub path: RelativePath,
    pub entry: &'a FileEntry,
    pub rows: u64,
    pub columns: Vec<Column>,
}

/// The results first.
pub(crate) fn published_tables(record: &Record) -> Vec<PublishedTable<'_>> {
    Table::all(record.kind).into_iter().filter_map(|table| published(record, table)).collect()
}

fn published(record: &Record, table: Table) -> Option<PublishedTable<'_>> {
    let path = record.row_file(&table.parquet_file()).ok()?;
    let entry = record.published_files.get(&path)?;
    let rows = match record.tables.get(table.name()) {
        Some(content) => content.rows,
        None => record.published_files.get(&record.row_file(RowTable::rows_file(table)).ok()?)?.rows?,
    };
    let mut columns = table.columns();
    if record.schema == RecordSchema::V1 {
        // Such a table gets its optional columns from its rows, so an empty one has none.
        columns.retain(|column| {
            column.name != "release" && (!column.is_optional || (rows > 0 && has_optional(record, column)))
        });
    }
    Some(PublishedTable { table, path, entry, rows, columns })
}

/// The optional columns are the cohort, those that a later method added, and those of the conformance rules.
fn has_optional(record: &Record, column: &Column) -> bool {
    match column.name {
        "cohort" => record.plan.rule.has_cohorts(),
        "verified_forms" | "uncovered_fields" => {
            record.rules().is_ok_and(|rules| rules.method.verifies_cards_in_sdk_forms)
        }
        "shared_digest" | "shared_extras_digest" => {
            record.rules().is_ok_and(|rules| rules.method.states_shared_digests)
        }
        "started_with" => record.rules().is_ok_and(|rules| rules.method.starts_packages_as_listed),
        _ => record.measured.cohorts().any(|cohort| cohort.conformance.is_some()),
    }
}
