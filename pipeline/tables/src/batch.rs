//! Gathers the cells of rows into typed columns.

use census_model::columns::{Cell, Column, ColumnType};
use polars_core::prelude::{
    BooleanChunkedBuilder, ChunkedBuilder as _, DataFrame, Int64Type, IntoColumn as _, ListBuilderTrait as _,
    ListStringChunkedBuilder, PolarsResult, PrimitiveChunkedBuilder, StringChunkedBuilder, TimeUnit, TimeZone,
};

/// The rows that were pushed since the last [`Batch::take`].
pub(crate) struct Batch {
    columns: Vec<Column>,
    /// One for each column. `None` for an optional column that the table leaves out.
    builders: Vec<Option<Builder>>,
    rows: usize,
    has_seen_a_row: bool,
}

impl Batch {
    pub fn new(columns: Vec<Column>) -> Self {
        let builder = |column: &Column| if column.is_optional { None } else { Some(Builder::new(column)) };
        let builders = columns.iter().map(builder).collect();
        Self { columns, builders, rows: 0, has_seen_a_row: false }
    }

    pub fn len(&self) -> usize {
        self.rows
    }

    pub fn push(&mut self, cells: Vec<Cell<'_>>) {
        for ((column, builder), cell) in self.columns.iter().zip(&mut self.builders).zip(cells) {
            // The rows of one census all have an optional field, or none has, so the first decides.
            if !self.has_seen_a_row && column.is_optional && cell != Cell::Absent {
                *builder = Some(Builder::new(column));
            }
            if let Some(builder) = builder {
                builder.push(cell);
            }
        }
        self.rows += 1;
        self.has_seen_a_row = true;
    }

    pub fn take(&mut self) -> PolarsResult<DataFrame> {
        let mut built = Vec::new();
        for (column, builder) in self.columns.iter().zip(&mut self.builders) {
            if let Some(builder) = builder {
                built.push(std::mem::replace(builder, Builder::new(column)).finish());
            }
        }
        DataFrame::new(std::mem::take(&mut self.rows), built)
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
