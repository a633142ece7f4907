//! Reads a Parquet file, one column of one row group at a time.

use std::{
    borrow::Cow,
    fs::File,
    io::{Cursor, Read as _, Seek as _, SeekFrom},
    path::Path,
};

use census_model::{
    Timestamp,
    columns::{Cell, ColumnType},
    files::{self, FileError},
};
use polars_arrow::{
    array::{Array, BooleanArray, Int64Array, ListArray, Utf8ViewArray},
    datatypes::{ArrowDataType, Field, TimeUnit},
};
use polars_error::{PolarsError, PolarsResult};
use polars_parquet::read::{
    BasicDecompressor, FileMetadata, PageReader, RowGroupMetadata, column_iter_to_arrays, read_metadata,
    schema::parquet_to_arrow_schema,
};

use super::blame;
use crate::{Content, ContentHasher, content::ColumnHasher};

/// Fails unless the file has this many rows.
///
/// A crafted file can make polars panic or abort, so call this for a stranger's file in a process of its own.
pub fn read_content(path: &Path, rows: u64) -> files::Result<Content> {
    let table = TableFile::open(path)?;
    let in_groups = table.metadata.row_groups.iter().map(RowGroupMetadata::num_rows).fold(0, usize::saturating_add);
    for stated in [table.metadata.num_rows, in_groups] {
        if stated as u64 != rows {
            return Err(FileError::invalid(path, format!("it has {stated} rows, not {rows}")));
        }
    }
    let mut hashers = Vec::new();
    for field in &table.fields {
        let mut hasher = ColumnHasher::new(&field.name, type_of(field).map_err(blame(path))?);
        table.each_cell(field, &mut |cell| hasher.push(&cell)).map_err(blame(path))?;
        hashers.push(hasher);
    }
    Ok(ContentHasher::of(rows, hashers).finish())
}

/// Every text in a file, column by column.
pub fn read_texts(path: &Path) -> files::Result<Vec<String>> {
    let table = TableFile::open(path)?;
    let mut texts = Vec::new();
    let mut keep = |cell: Cell<'_>| match cell {
        Cell::Text(text) => texts.push(text.into_owned()),
        Cell::TextList(items) => texts.extend(items.into_iter().map(Cow::into_owned)),
        _ => {}
    };
    for field in &table.fields {
        table.each_cell(field, &mut keep).map_err(blame(path))?;
    }
    Ok(texts)
}

struct TableFile {
    file: File,
    metadata: FileMetadata,
    fields: Vec<Field>,
}

impl TableFile {
    fn open(path: &Path) -> files::Result<Self> {
        let mut file = files::open(path)?;
        let metadata = read_metadata(&mut file).map_err(blame(path))?;
        let schema = parquet_to_arrow_schema(metadata.schema().fields());
        Ok(Self { file, fields: schema.into_iter_values().collect(), metadata })
    }

    fn each_cell(&self, field: &Field, each: &mut dyn FnMut(Cell<'_>)) -> PolarsResult<()> {
        let holds = type_of(field)?;
        for group in &self.metadata.row_groups {
            let arrays = self.arrays(group, field)?;
            if arrays.iter().map(|array| array.len()).sum::<usize>() != group.num_rows() {
                return Err(fault("a column has another length than its rows"));
            }
            for array in arrays {
                cells_of(&*array, holds, each).ok_or_else(|| fault("a cell is not of its column's type"))?;
            }
        }
        Ok(())
    }

    fn arrays(&self, group: &RowGroupMetadata, field: &Field) -> PolarsResult<Vec<Box<dyn Array>>> {
        let chunks: Vec<_> = group.columns_under_root_iter(&field.name).into_iter().flatten().collect();
        let [chunk] = chunks[..] else { return Err(fault("a column is missing, or is there twice")) };
        let place = chunk.byte_range();
        let mut bytes = Vec::new();
        (&self.file).seek(SeekFrom::Start(place.start))?;
        (&self.file).take(place.end.saturating_sub(place.start)).read_to_end(&mut bytes)?;
        let pages = BasicDecompressor::new(
            PageReader::new(Cursor::new(bytes.into()), chunk, Vec::new(), usize::MAX),
            Vec::new(),
        );
        let (arrays, _) = column_iter_to_arrays(
            vec![pages],
            vec![&chunk.descriptor().descriptor.primitive_type],
            field.clone(),
            None,
        )?;
        Ok(arrays)
    }
}

fn type_of(field: &Field) -> PolarsResult<ColumnType> {
    Ok(match &field.dtype {
        ArrowDataType::Utf8View => ColumnType::Text,
        ArrowDataType::Int64 => ColumnType::Integer,
        ArrowDataType::Boolean => ColumnType::Flag,
        // Parquet says only that a time is in UTC, and readers spell that zone in several ways.
        ArrowDataType::Timestamp(TimeUnit::Millisecond, Some(_)) => ColumnType::Time,
        ArrowDataType::LargeList(item) if item.dtype == ArrowDataType::Utf8View => ColumnType::TextList,
        _ => return Err(fault("a column has a type that no table has")),
    })
}

/// `None` if the array is of another type, or a list has a null in it.
fn cells_of(array: &dyn Array, holds: ColumnType, each: &mut dyn FnMut(Cell<'_>)) -> Option<()> {
    let mut push = |cell: Option<Cell<'_>>| each(cell.unwrap_or(Cell::Null));
    let array = array.as_any();
    match holds {
        ColumnType::Text => {
            for text in array.downcast_ref::<Utf8ViewArray>()?.iter() {
                push(text.map(|text| Cell::Text(text.into())));
            }
        }
        ColumnType::Integer => {
            for number in array.downcast_ref::<Int64Array>()?.iter() {
                push(number.copied().map(Cell::Integer));
            }
        }
        ColumnType::Flag => {
            for flag in array.downcast_ref::<BooleanArray>()?.iter() {
                push(flag.map(Cell::Flag));
            }
        }
        ColumnType::Time => {
            for millis in array.downcast_ref::<Int64Array>()?.iter() {
                push(millis.map(|millis| Cell::Time(Timestamp::from_millis(*millis))));
            }
        }
        ColumnType::TextList => {
            for items in array.downcast_ref::<ListArray<i64>>()?.iter() {
                match items {
                    Some(items) => push(Some(list_cell(&*items)?)),
                    None => push(None),
                }
            }
        }
    }
    Some(())
}

fn list_cell(items: &dyn Array) -> Option<Cell<'_>> {
    let texts = items.as_any().downcast_ref::<Utf8ViewArray>()?;
    texts.iter().map(|text| text.map(Cow::Borrowed)).collect::<Option<_>>().map(Cell::TextList)
}

fn fault(why: &'static str) -> PolarsError {
    PolarsError::SchemaMismatch(why.into())
}
