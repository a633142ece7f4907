//! Gathers the cells of rows into typed columns.

use census_model::columns::{Cell, Column, ColumnType};
use polars_arrow::{
    array::{
        Array, MutableArray as _, MutableBooleanArray, MutableListArray, MutablePlString, MutablePrimitiveArray,
        TryPush as _,
    },
    datatypes::{ArrowDataType, TimeUnit},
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

    pub fn rows(&self) -> usize {
        self.rows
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

    /// One array for each column.
    pub fn take(&mut self) -> Vec<Box<dyn Array>> {
        let filled = std::mem::replace(self, Self::new(self.columns.clone()));
        filled.builders.into_iter().map(Builder::finish).collect()
    }
}

pub(crate) fn time_type() -> ArrowDataType {
    ArrowDataType::Timestamp(TimeUnit::Millisecond, Some("UTC".into()))
}

enum Builder {
    Text(MutablePlString),
    /// Times too.
    Integer(MutablePrimitiveArray<i64>),
    Flag(MutableBooleanArray),
    TextList(MutableListArray<i64, MutablePlString>),
}

impl Builder {
    fn new(column: &Column) -> Self {
        match column.holds {
            ColumnType::Text => Self::Text(MutablePlString::new()),
            ColumnType::Integer => Self::Integer(MutablePrimitiveArray::new()),
            ColumnType::Flag => Self::Flag(MutableBooleanArray::new()),
            ColumnType::Time => Self::Integer(MutablePrimitiveArray::new().to(time_type())),
            ColumnType::TextList => {
                Self::TextList(MutableListArray::new_with_field(MutablePlString::new(), "element".into(), true))
            }
        }
    }

    /// A cell is of its column's type or else null, since both come from one field.
    fn push(&mut self, cell: Cell<'_>) {
        match (self, cell) {
            (Self::Text(texts), Cell::Text(text)) => texts.push_value(text),
            (Self::Text(texts), _) => texts.push_null(),
            (Self::Integer(numbers), Cell::Integer(number)) => numbers.push(Some(number)),
            (Self::Integer(millis), Cell::Time(time)) => millis.push(Some(time.millis())),
            (Self::Integer(numbers), _) => numbers.push_null(),
            (Self::Flag(flags), Cell::Flag(flag)) => flags.push(Some(flag)),
            (Self::Flag(flags), _) => flags.push_null(),
            (Self::TextList(lists), Cell::TextList(items)) => {
                lists.try_push(Some(items.iter().map(Some))).expect("64 bits hold any offset")
            }
            (Self::TextList(lists), _) => lists.push_null(),
        }
    }

    fn finish(self) -> Box<dyn Array> {
        match self {
            Self::Text(mut texts) => texts.as_box(),
            Self::Integer(mut numbers) => numbers.as_box(),
            Self::Flag(mut flags) => flags.as_box(),
            Self::TextList(mut lists) => lists.as_box(),
        }
    }
}
