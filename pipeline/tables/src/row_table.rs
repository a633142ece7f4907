//! The two tables that repeat a file of rows.

use std::path::{Path, PathBuf};

use census_model::{
    columns::{Cell, Column, Columns as _},
    files::{self, FileEntry},
    layout,
    row::NotAttempted,
};

use crate::{Content, ContentHasher, Format, Table, Writer, with_release};

type EachRow<'a> = &'a mut dyn FnMut(Vec<Cell<'_>>) -> files::Result<()>;

pub struct RowTable {
    table: Table,
    rows: PathBuf,
    shape: Shape,
}

enum Shape {
    /// Every column, after this id of the release.
    Stackable(String),
    /// Format 1 has no column for the release, and an optional one only if the first row has it.
    First { is_kept: Vec<bool> },
}

impl RowTable {
    /// `folder` holds `probe/`. Without a `release`, the table is as format 1 has it.
    pub fn open(table: Table, folder: &Path, release: Option<String>) -> files::Result<Self> {
        let rows = folder.join(Self::rows_file(table));
        let shape = match release {
            Some(release) => Shape::Stackable(release),
            None => Shape::First { is_kept: columns_of_first_row(table, &rows)? },
        };
        Ok(Self { table, rows, shape })
    }

    pub fn rows_file(table: Table) -> &'static str {
        if table == Table::NotAttempted { layout::NOT_ATTEMPTED } else { layout::RESULTS }
    }

    pub fn write(&self, path: &Path) -> files::Result<FileEntry> {
        let mut writer = Writer::create(path, self.columns(), Format::Parquet)?;
        self.each_row(&mut |cells| writer.push(cells))?;
        writer.finish()?;
        FileEntry::of_stored(path)
    }

    /// What its file must hold.
    pub fn content(&self) -> files::Result<Content> {
        let mut hasher = ContentHasher::new(&self.columns());
        self.each_row(&mut |cells| {
            hasher.push(&cells);
            Ok(())
        })?;
        Ok(hasher.finish())
    }

    fn columns(&self) -> Vec<Column> {
        match &self.shape {
            Shape::Stackable(_) => self.table.columns(),
            Shape::First { is_kept } => kept(self.table.own_columns(), is_kept),
        }
    }

    fn each_row(&self, each: EachRow<'_>) -> files::Result<()> {
        each_own_row(self.table, &self.rows, usize::MAX, &mut |cells| match &self.shape {
            Shape::Stackable(release) => each(with_release(release, cells)),
            Shape::First { is_kept } => each(kept(cells, is_kept)),
        })
    }
}

fn each_own_row(table: Table, rows: &Path, most: usize, each: EachRow<'_>) -> files::Result<()> {
    match table {
        Table::Results(kind) => kind.read_rows(rows)?.take(most).try_for_each(|row| each(row?.cells())),
        _ => files::read_rows::<NotAttempted>(rows)?.take(most).try_for_each(|row| each(row?.cells())),
    }
}

fn columns_of_first_row(table: Table, rows: &Path) -> files::Result<Vec<bool>> {
    let mut is_kept: Vec<_> = table.own_columns().iter().map(|column| !column.is_optional).collect();
    each_own_row(table, rows, 1, &mut |cells| {
        is_kept = cells.iter().map(|cell| *cell != Cell::Absent).collect();
        Ok(())
    })?;
    Ok(is_kept)
}

fn kept<T>(items: Vec<T>, is_kept: &[bool]) -> Vec<T> {
    items.into_iter().zip(is_kept).filter(|(_, is_kept)| **is_kept).map(|(item, _)| item).collect()
}
