//! The tables' part of two steps. Step 4 reads each Parquet file, and step 6 derives those of text from the evidence.

use std::{collections::BTreeMap, path::Path};

use census_model::files::{self, FileError};
use census_tables::{Content, Table};

use super::ReadTable;
use crate::{
    Record,
    parallel::map_files,
    record::TableContent,
    rows::record_file,
    tables::{row_table, table_path},
};

/// Each of the two holds just the rows of its file.
pub(super) fn check_row_files(root: &Path, record: &Record, read_table: ReadTable) -> files::Result<()> {
    let checked = map_files(&Table::of_rows(record.kind), |table| {
        let expected = row_table(root, record, *table)?.content()?;
        let path = table_path(root, record, *table)?.under(root);
        match read_table(&path, expected.rows)?.difference_from(&expected) {
            Some(difference) => Err(FileError::invalid(&path, difference)),
            None => Ok(()),
        }
    });
    checked.into_iter().collect()
}

/// The record states all of its kind's tables of text or none, and each file that is here holds what it states.
pub(crate) fn check_text_files(root: &Path, record: &Record, read_table: ReadTable) -> files::Result<()> {
    let tables = Table::of_evidence(record.kind);
    let mut published = Vec::new();
    let mut stated_count = 0;
    for table in &tables {
        let name = table_path(root, record, *table)?;
        let stated = record.tables.get(table.name());
        let is_published = record.published_files.contains_key(&name);
        if stated.is_some() != (is_published || record.withheld_files.contains_key(&name)) {
            let why = format!("it must list {name} if, and only if, it states that table's content");
            return Err(FileError::invalid(&record_file(root, record), why));
        }
        stated_count += usize::from(stated.is_some());
        // A missing file is for step 3 to report.
        if let Some(stated) = stated.filter(|_| is_published && name.under(root).exists()) {
            published.push((name.under(root), stated));
        }
    }
    if !record.tables.is_empty() && (stated_count, record.tables.len()) != (tables.len(), tables.len()) {
        return Err(FileError::invalid(&record_file(root, record), "its `tables` are not those of its kind"));
    }

    let checked = map_files(&published, |(path, stated)| {
        if TableContent::of(&read_table(path, stated.rows)?) != **stated {
            return Err(FileError::invalid(path, "its cells are not those that the record states"));
        }
        Ok(())
    });
    checked.into_iter().collect()
}

/// `derived` is what the evidence gives.
pub(super) fn check_derived(root: &Path, record: &Record, derived: &BTreeMap<Table, Content>) -> files::Result<()> {
    for (table, content) in derived {
        if record.tables.get(table.name()) != Some(&TableContent::of(content)) {
            let path = table_path(root, record, *table)?.under(root);
            return Err(FileError::invalid(&path, "the evidence gives other cells than the record states for it"));
        }
    }
    Ok(())
}
