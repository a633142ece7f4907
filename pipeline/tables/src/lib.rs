//! The rows of a census as Parquet, with typed and nullable columns. This is the only user of polars.

mod columns;
mod sibling;

use std::{
    fs::File,
    io::{self, BufWriter, Write},
    iter::Peekable,
    path::Path,
    sync::PoisonError,
};

use census_model::{
    Kind,
    files::{self, At, FileEntry, FileError, Hashed, read_rows},
    layout,
    sibling::fields,
};
pub use columns::{Column, ColumnType, Extras};
use columns::{NOT_ATTEMPTED, RESULTS};
use polars_core::prelude::{DataFrame, DataType, PolarsError};
use polars_io::{
    SerReader as _,
    prelude::{BatchedWriter, ParquetReader, ParquetWriter},
};
use serde::de::DeserializeOwned;

/// Rows in one row group, and in memory at once.
const BATCH_ROWS: usize = 20_000;

/// One of a release's tables.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Table {
    Results,
    NotAttempted,
    /// In place of `Results`, in a census of this kind.
    Sibling(Kind),
}

impl Table {
    /// Those of a remote census.
    pub const ALL: [Self; 2] = [Self::Results, Self::NotAttempted];

    /// The results first.
    pub fn of(kind: Kind) -> [Self; 2] {
        if kind == Kind::Remote { Self::ALL } else { [Self::Sibling(kind), Self::NotAttempted] }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Results => "results",
            Self::Sibling(kind) => kind.as_str(),
            Self::NotAttempted => "not_attempted",
        }
    }

    /// The names of the Parquet file, and of the file of rows that it repeats.
    pub fn files(self) -> (&'static str, &'static str) {
        match self {
            Self::Results | Self::Sibling(_) => (layout::RESULTS_TABLE, layout::RESULTS),
            Self::NotAttempted => (layout::NOT_ATTEMPTED_TABLE, layout::NOT_ATTEMPTED),
        }
    }

    pub fn columns(self) -> Vec<(&'static str, ColumnType)> {
        self.columns_with(Extras::default())
    }

    pub fn columns_with(self, extras: Extras) -> Vec<(&'static str, ColumnType)> {
        let mut columns: Vec<_> = match self {
            Self::Results => RESULTS.iter().map(Column::describe).collect(),
            Self::NotAttempted => NOT_ATTEMPTED.iter().map(Column::describe).collect(),
            Self::Sibling(kind) => fields(kind).iter().map(|it| (it.name.as_str(), it.holds)).collect(),
        };
        columns.retain(|(name, _)| extras.admit(name));
        columns
    }

    /// Writes the table of the file `rows` to `path`.
    pub fn write(self, rows: &Path, path: &Path) -> files::Result<FileEntry> {
        files::make_parent(path)?;
        let (mut file, entry) = self.encode(rows, BufWriter::new(File::create(path).at(path)?), path)?;
        file.flush().and_then(|()| file.get_ref().sync_all()).at(path)?;
        Ok(entry)
    }

    /// What [`Self::write`] would write. A file with these bytes needs no reading.
    pub fn entry(self, rows: &Path) -> files::Result<FileEntry> {
        Ok(self.encode(rows, io::sink(), rows)?.1)
    }

    /// Reads the Parquet file at `path`, and fails unless it holds just the rows of the file `rows`.
    ///
    /// A crafted file can make polars panic or abort, so call this for a stranger's file in a process of its own.
    pub fn compare(self, rows: &Path, path: &Path) -> files::Result<()> {
        let mut compared = 0;
        self.each_batch(rows, path, &mut |expected| {
            let slice = Some((compared, expected.height().max(1)));
            let found = ParquetReader::new(files::open(path)?).with_slice(slice).finish().map_err(blame(path))?;
            if found.get_column_names() != expected.get_column_names() {
                return Err(FileError::invalid(path, "its columns are not those of the rows"));
            }
            let mut pairs = found.columns().iter().zip(expected.columns());
            if let Some((column, _)) = pairs.find(|(a, b)| {
                !is_same_type(a.dtype(), b.dtype()) || !a.to_physical_repr().equals_missing(&b.to_physical_repr())
            }) {
                return Err(FileError::invalid(path, format!("its column {} differs from the rows", column.name())));
            }
            compared += expected.height();
            Ok(())
        })?;
        let stated = ParquetReader::new(files::open(path)?).num_rows().map_err(blame(path))?;
        (stated == compared)
            .then_some(())
            .ok_or_else(|| FileError::invalid(path, format!("it has {stated} rows, not {compared}")))
    }

    fn encode<W: Write>(self, rows: &Path, out: W, path: &Path) -> files::Result<(W, FileEntry)> {
        encode(out, path, |each| self.each_batch(rows, path, each))
    }

    fn each_batch(
        self,
        rows: &Path,
        path: &Path,
        each: &mut dyn FnMut(DataFrame) -> files::Result<()>,
    ) -> files::Result<()> {
        match self {
            Self::Sibling(kind) => {
                let columns = |batch: &[_]| fields(kind).iter().map(|field| sibling::column(field, batch)).collect();
                in_batches(read_rows(rows)?.peekable(), columns, path, each)
            }
            Self::Results => each_batch(
                RESULTS,
                |row| Extras { cohort: row.cohort.is_some(), rules: row.rules_passed.is_some() },
                rows,
                path,
                each,
            ),
            Self::NotAttempted => {
                each_batch(NOT_ATTEMPTED, |row| Extras { cohort: row.cohort.is_some(), rules: false }, rows, path, each)
            }
        }
    }
}

/// Writes any rows as a table, in place of any file at `path`.
pub fn write<R>(columns: &[Column<R>], rows: &[R], path: &Path) -> files::Result<FileEntry> {
    let frame = DataFrame::new(rows.len(), columns.iter().map(|column| column.of(rows)).collect());
    let (bytes, _) = encode(Vec::new(), path, |each| each(frame.map_err(blame(path))?))?;
    files::replace(path, &bytes)
}

fn encode<W: Write>(
    out: W,
    path: &Path,
    batches: impl FnOnce(&mut dyn FnMut(DataFrame) -> files::Result<()>) -> files::Result<()>,
) -> files::Result<(W, FileEntry)> {
    let mut hashed = Hashed::new(out);
    let mut unopened = Some(ParquetWriter::new(&mut hashed).set_parallel(false));
    let mut writer = None;
    batches(&mut |batch| {
        if let Some(unopened) = unopened.take() {
            writer = Some(unopened.batched(batch.schema()).map_err(blame(path))?);
        }
        writer.iter_mut().try_for_each(|writer| writer.write_batch(&batch)).map_err(blame(path))
    })?;
    // Polars' own footer embeds an Arrow schema with string views, which pandas cannot read.
    let end = |writer: BatchedWriter<_>| {
        writer.get_writer().lock().unwrap_or_else(PoisonError::into_inner).end(Some(Vec::new()))
    };
    writer.map(end).transpose().map_err(blame(path))?;
    Ok(hashed.finish())
}

fn each_batch<R: DeserializeOwned>(
    columns: &[Column<R>],
    extras_of: fn(&R) -> Extras,
    rows: &Path,
    path: &Path,
    each: &mut dyn FnMut(DataFrame) -> files::Result<()>,
) -> files::Result<()> {
    let mut rows = read_rows::<R>(rows)?.peekable();
    let extras = rows.peek().and_then(|first| first.as_ref().ok()).map(extras_of).unwrap_or_default();
    let columns: Vec<_> = columns.iter().filter(|column| extras.admit(column.describe().0)).collect();
    in_batches(rows, |batch| columns.iter().map(|column| column.of(batch)).collect(), path, each)
}

/// There is always a first batch, even of no rows, since it carries the schema.
fn in_batches<R>(
    mut rows: Peekable<impl Iterator<Item = files::Result<R>>>,
    columns: impl Fn(&[R]) -> Vec<polars_core::prelude::Column>,
    path: &Path,
    each: &mut dyn FnMut(DataFrame) -> files::Result<()>,
) -> files::Result<()> {
    loop {
        let batch: Vec<R> = rows.by_ref().take(BATCH_ROWS).collect::<Result<_, _>>()?;
        each(DataFrame::new(batch.len(), columns(&batch)).map_err(blame(path))?)?;
        if rows.peek().is_none() {
            return Ok(());
        }
    }
}

/// Parquet says only that a time is in UTC, and readers spell that zone in several ways.
fn is_same_type(a: &DataType, b: &DataType) -> bool {
    a == b || matches!((a, b), (DataType::Datetime(a, Some(_)), DataType::Datetime(b, Some(_))) if a == b)
}

fn blame(path: &Path) -> impl Fn(PolarsError) -> FileError {
    move |error| match error {
        PolarsError::IO { error, .. } => {
            FileError { path: path.to_owned(), cause: io::Error::new(error.kind(), error) }
        }
        other => FileError::invalid(path, other),
    }
}

#[cfg(test)]
mod tests {
    use census_model::row::{NotAttempted, Row, Skip};

    use super::*;

    #[test]
    fn the_columns_are_the_fields_of_a_row() {
        for (table, schema) in
            [(Table::Results, schemars::schema_for!(Row)), (Table::NotAttempted, schemars::schema_for!(NotAttempted))]
        {
            let mut names: Vec<_> = table.columns_with(Extras::ALL).into_iter().map(|(name, _)| name).collect();
            names.sort_unstable();
            assert!(schema.get("properties").unwrap().as_object().unwrap().keys().eq(names));
        }
    }

    #[test]
    fn a_table_matches_its_own_rows_and_no_others() {
        let folder = tempfile::tempdir().unwrap();
        let rows = folder.path().join("rows.gz");
        let path = folder.path().join("table.parquet");
        let write_rows = |count: u32, last| {
            let reason = |rank| if rank == count { last } else { Skip::OptedOut };
            let row = |rank| NotAttempted {
                rank,
                endpoint: "e".into(),
                host: "h".into(),
                reason: reason(rank),
                cohort: None,
            };
            files::write_rows(&rows, (1..=count).map(row)).unwrap();
        };
        for count in [0, BATCH_ROWS as u32 + 2] {
            write_rows(count, Skip::OptedOut);
            assert_eq!(Table::NotAttempted.write(&rows, &path).unwrap(), Table::NotAttempted.entry(&rows).unwrap());
            Table::NotAttempted.compare(&rows, &path).unwrap();
        }
        write_rows(BATCH_ROWS as u32 + 2, Skip::HfSpace);
        assert!(Table::NotAttempted.compare(&rows, &path).unwrap_err().to_string().contains("column reason differs"));
        write_rows(5, Skip::OptedOut);
        assert!(Table::NotAttempted.compare(&rows, &path).unwrap_err().to_string().contains("20002 rows, not 5"));
    }
}
