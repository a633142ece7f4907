//! Gathers the cells of rows into typed columns.

use census_model::columns::{Cell, Column, ColumnType};
use polars_core::prelude::{
    BooleanChunkedBuilder, ChunkedBuilder as _, DataFrame, Int64Type, IntoColumn as _, ListBuilderTrait as _,
    ListStringChunkedBuilder, PolarsResult, PrimitiveChunkedBuilder, StringChunkedBuilder, TimeUnit, TimeZone,
};

/// A row group ends at either, which bounds the memory of writing and of reading.
const MOST_ROWS: usize = 20_000;
const MOST_TEXT_BYTES: usize = 16 << 20;

/// The rows that were pushed since the last [`Batch::take`].
pub(crate) struct Batch {
    columns: Vec<Column>,
    builders: Vec<Builder>,
    rows: usize,
    text_bytes: usize,
}

impl Batch {
    pub fn new(columns: Vec<Column>) -> Self {
        Self { builders: columns.iter().map(Builder::new).collect(), columns, rows: 0, text_bytes: 0 }
    }

    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    pub fn is_full(&self) -> bool {
        self.rows >= MOST_ROWS || self.text_bytes >= MOST_TEXT_BYTES
    }

    pub fn push(&mut self, cells: Vec<Cell<'_>>) {
        for (builder, cell) in self.builders.iter_mut().zip(cells) {
            self.text_bytes += match &cell {
                Cell::Text(text) => text.len(),
                Cell::TextList(items) => items.iter().map(|item| item.len()).sum(),
                _ => 0,
            };
            builder.push(cell);
        }
        self.rows += 1;
    }

    pub fn take(&mut self) -> PolarsResult<DataFrame> {
        let filled = std::mem::replace(self, Self::new(self.columns.clone()));
        DataFrame::new(filled.rows, filled.builders.into_iter().map(Builder::finish).collect())
    }
}

enum Builder {
    Text(StringChunkedBuilder),
    Integer(PrimitiveChunkedBuilder<Int64Type>),
    Flag(BooleanChunkedBuilder),
    Time(PrimitiveChunkedBuilder<Int64Type>),
    TextList(Box<ListStringChunkedBuilder>),
}

impl Builder {
    fn new(column: &Column) -> Self {
        let name = column.name.into();
        match column.holds {
            ColumnType::Text => Self::Text(StringChunkedBuilder::new(name, 0)),
            ColumnType::Integer => Self::Integer(PrimitiveChunkedBuilder::new(name, 0)),
            ColumnType::Flag => Self::Flag(BooleanChunkedBuilder::new(name, 0)),
            ColumnType::Time => Self::Time(PrimitiveChunkedBuilder::new(name, 0)),
            ColumnType::TextList => Self::TextList(Box::new(ListStringChunkedBuilder::new(name, 0, 0))),
        }
    }

    /// A cell is of its column's type or else null, since both come from one field.
    fn push(&mut self, cell: Cell<'_>) {
        match (self, cell) {
            (Self::Text(texts), Cell::Text(text)) => texts.append_value(text),
            (Self::Text(texts), _) => texts.append_null(),
            (Self::Integer(numbers), Cell::Integer(number)) => numbers.append_value(number),
            (Self::Time(millis), Cell::Time(time)) => millis.append_value(time.millis()),
            (Self::Integer(numbers) | Self::Time(numbers), _) => numbers.append_null(),
            (Self::Flag(flags), Cell::Flag(flag)) => flags.append_value(flag),
            (Self::Flag(flags), _) => flags.append_null(),
            (Self::TextList(lists), Cell::TextList(items)) => lists.append_values_iter(items.iter().map(AsRef::as_ref)),
            (Self::TextList(lists), _) => lists.append_null(),
        }
    }

    fn finish(self) -> polars_core::prelude::Column {
        match self {
            Self::Text(texts) => texts.finish().into_column(),
            Self::Integer(numbers) => numbers.finish().into_column(),
            Self::Flag(flags) => flags.finish().into_column(),
            Self::Time(millis) => {
                millis.finish().into_datetime(TimeUnit::Milliseconds, Some(TimeZone::UTC)).into_column()
            }
            Self::TextList(mut lists) => lists.finish().into_column(),
        }
    }
}
