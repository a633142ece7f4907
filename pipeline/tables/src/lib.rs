//! Rows as Parquet, with typed and nullable columns. This is the only user of polars.
//!
//! A table's columns are those of its row type, so nothing here knows one kind of census from another.

mod batch;
mod parquet;
#[cfg(test)]
mod tests;

use std::{
    fs::File,
    io::{self, BufWriter, Write as _},
    path::Path,
};

use batch::Batch;
use census_kinds::AnyKind;
use census_model::{
    columns::{Cell, Column, Columns},
    files::{self, At as _, FileEntry, FileError},
    layout,
    row::NotAttempted,
};
use parquet::{Comparison, Encoder};
use polars_core::prelude::DataFrame;

/// Rows in one row group, and in memory at once.
const BATCH_ROWS: usize = 20_000;

/// One of a release's tables. Each repeats a file of rows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Table {
    Results(AnyKind),
    NotAttempted,
}

impl Table {
    /// The results first.
    pub fn of(kind: AnyKind) -> [Self; 2] {
        [Self::Results(kind), Self::NotAttempted]
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Results(kind) => kind.table_name,
            Self::NotAttempted => "not_attempted",
        }
    }

    pub fn parquet_file(self) -> &'static str {
        match self {
            Self::Results(_) => layout::RESULTS_TABLE,
            Self::NotAttempted => layout::NOT_ATTEMPTED_TABLE,
        }
    }

    pub fn rows_file(self) -> &'static str {
        match self {
            Self::Results(_) => layout::RESULTS,
            Self::NotAttempted => layout::NOT_ATTEMPTED,
        }
    }

    /// With the optional ones, which a table has only if its rows do.
    pub fn columns(self) -> Vec<Column> {
        match self {
            Self::Results(kind) => kind.columns(),
            Self::NotAttempted => NotAttempted::columns(),
        }
    }

    /// Writes the table of the file `rows` to `path`.
    pub fn write(self, rows: &Path, path: &Path) -> files::Result<FileEntry> {
        files::make_parent(path)?;
        let mut file = BufWriter::new(File::create(path).at(path)?);
        let entry = self.encode(rows, &mut file, path)?;
        file.flush().at(path)?;
        file.get_ref().sync_all().at(path)?;
        Ok(entry)
    }

    /// What [`Self::write`] would write. A file with these bytes needs no reading.
    pub fn entry(self, rows: &Path) -> files::Result<FileEntry> {
        self.encode(rows, &mut io::sink(), rows)
    }

    /// Reads the Parquet file at `path`, and fails unless it holds just the rows of the file `rows`.
    ///
    /// A crafted file can make polars panic or abort, so call this for a stranger's file in a process of its own.
    pub fn compare(self, rows: &Path, path: &Path) -> files::Result<()> {
        let mut comparison = Comparison::new(path);
        self.each_batch(rows, &mut |expected| comparison.expect_next(&expected))?;
        comparison.expect_end()
    }

    fn encode(self, rows: &Path, out: &mut dyn io::Write, path: &Path) -> files::Result<FileEntry> {
        Encoder::run(out, path, |encoder| self.each_batch(rows, &mut |batch| encoder.write(&batch)))
    }

    /// There is always a first batch, even of no rows, since it carries the schema.
    fn each_batch(self, rows: &Path, each: &mut dyn FnMut(DataFrame) -> files::Result<()>) -> files::Result<()> {
        let mut batch = Batch::new(self.columns());
        self.each_row(rows, &mut |cells| {
            if batch.len() == BATCH_ROWS {
                each(batch.take().map_err(|why| FileError::invalid(rows, why))?)?;
            }
            batch.push(cells);
            Ok(())
        })?;
        each(batch.take().map_err(|why| FileError::invalid(rows, why))?)
    }

    fn each_row(self, rows: &Path, each: &mut dyn FnMut(Vec<Cell<'_>>) -> files::Result<()>) -> files::Result<()> {
        match self {
            Self::Results(kind) => kind.read_rows(rows)?.try_for_each(|row| each(row?.cells())),
            Self::NotAttempted => files::read_rows::<NotAttempted>(rows)?.try_for_each(|row| each(row?.cells())),
        }
    }
}

/// Writes any rows as a table, in place of any file at `path`.
pub fn write<R: Columns>(rows: &[R], path: &Path) -> files::Result<FileEntry> {
    let mut batch = Batch::new(R::columns());
    for row in rows {
        batch.push(row.cells());
    }
    let frame = batch.take().map_err(|why| FileError::invalid(path, why))?;
    let mut bytes = Vec::new();
    Encoder::run(&mut bytes, path, |encoder| encoder.write(&frame))?;
    files::replace(path, &bytes)
}
