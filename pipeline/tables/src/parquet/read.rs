//! Reads a Parquet file, a row group at a time, and hashes what it holds.

use std::{borrow::Cow, path::Path};

use census_model::{
    Timestamp,
    columns::{Cell, ColumnType},
    files::{self, FileError},
};
use polars_arrow::array::Utf8ViewArray;
use polars_core::prelude::{Column, DataFrame, DataType, PolarsError, PolarsResult, TimeUnit};
use polars_io::{
    SerReader as _,
    prelude::{ParallelStrategy, ParquetReader},
};

use super::blame;
use crate::{Content, ContentHasher, content::ColumnHasher};

/// Fails unless the file has this many rows.
///
/// A crafted file can make polars panic or abort, so call this for a stranger's file in a process of its own.
pub fn read_content(path: &Path, rows: u64) -> files::Result<Content> {
    let mut reader = ParquetReader::new(files::open(path)?);
    let metadata = reader.get_metadata().map_err(blame(path))?.clone();
    let groups: Vec<_> = metadata.row_groups.iter().map(|group| group.num_rows()).collect();
    for stated in [metadata.num_rows, groups.iter().copied().fold(0, usize::saturating_add)] {
        if stated as u64 != rows {
            return Err(FileError::invalid(path, format!("it has {stated} rows, not {rows}")));
        }
    }

    let read = |start: usize, length: usize| {
        let mut reader = ParquetReader::new(files::open(path)?).read_parallel(ParallelStrategy::None);
        reader.set_metadata(metadata.clone());
        reader.with_slice(Some((start, length))).finish().map_err(blame(path))
    };
    let mut hashers = hashers_for(&read(0, 0)?).map_err(blame(path))?;
    let mut start = 0;
    for length in groups {
        for (column, hasher) in read(start, length)?.columns().iter().zip(&mut hashers) {
            hash_cells(column, hasher).map_err(blame(path))?;
        }
        start += length;
    }
    Ok(ContentHasher::of(rows, hashers).finish())
}

fn hashers_for(frame: &DataFrame) -> PolarsResult<Vec<ColumnHasher>> {
    let mut hashers = Vec::new();
    for column in frame.columns() {
        let holds = match column.dtype() {
            DataType::String => ColumnType::Text,
            DataType::Int64 => ColumnType::Integer,
            DataType::Boolean => ColumnType::Flag,
            // Parquet says only that a time is in UTC, and readers spell that zone in several ways.
            DataType::Datetime(TimeUnit::Milliseconds, Some(_)) => ColumnType::Time,
            DataType::List(item) if **item == DataType::String => ColumnType::TextList,
            _ => return Err(fault("a column has a type that no table has")),
        };
        hashers.push(ColumnHasher::new(column.name(), holds));
    }
    Ok(hashers)
}

fn hash_cells(column: &Column, hasher: &mut ColumnHasher) -> PolarsResult<()> {
    let holds = hasher.holds;
    let mut push = |cell: Option<Cell<'_>>| hasher.push(&cell.unwrap_or(Cell::Null));
    match holds {
        ColumnType::Text => column.str()?.iter().for_each(|text| push(text.map(|text| Cell::Text(text.into())))),
        ColumnType::Integer => column.i64()?.iter().for_each(|number| push(number.map(Cell::Integer))),
        ColumnType::Flag => column.bool()?.iter().for_each(|flag| push(flag.map(Cell::Flag))),
        ColumnType::Time => {
            for millis in column.datetime()?.physical().iter() {
                push(millis.map(|millis| Cell::Time(Timestamp::from_millis(millis))));
            }
        }
        ColumnType::TextList => {
            for items in column.list()?.downcast_iter().flat_map(|lists| lists.iter()) {
                push(items.as_deref().map(list_cell).transpose()?);
            }
        }
    }
    Ok(())
}

fn list_cell(items: &dyn polars_arrow::array::Array) -> PolarsResult<Cell<'_>> {
    let texts = items.as_any().downcast_ref::<Utf8ViewArray>();
    let texts = texts.and_then(|texts| texts.iter().map(|text| text.map(Cow::Borrowed)).collect());
    texts.map(Cell::TextList).ok_or_else(|| fault("a list has an item that is no text"))
}

fn fault(why: &'static str) -> PolarsError {
    PolarsError::SchemaMismatch(why.into())
}
