//! A row's type as a list of typed columns.
//!
//! [`columns!`](crate::columns!) declares a struct and its columns at once, so that a field's name, type and doc comment
//! stand in one place. Parquet, `croissant.json`, the data dictionary, `show` and the site all read that list.

mod cell;

pub use cell::{Cell, CellValue, ColumnType};

use crate::Term;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Column {
    pub name: &'static str,
    pub holds: ColumnType,
    pub about: &'static str,
    /// Empty unless its values come from a vocabulary.
    pub words: Vec<Term>,
    /// Only some censuses have it, and the rows of the others leave it out.
    pub is_optional: bool,
}

impl Column {
    /// A field with no doc comment is explained by that of its type.
    pub fn of<T: CellValue>(name: &'static str, doc_comment: &'static str, is_optional: bool) -> Self {
        let about = if doc_comment.is_empty() { T::ABOUT } else { doc_comment };
        Self { name, holds: T::TYPE, about: about.trim(), words: T::words(), is_optional }
    }

    pub fn meaning_of(&self, word: &str) -> Option<&'static str> {
        let term = self.words.iter().find(|term| term.word == word)?;
        Some(term.meaning)
    }

    /// A cell's value, or each item of it, with what that means. Null gives nothing.
    pub fn explain(&self, cell: &Cell<'_>) -> Vec<String> {
        let with_meaning = |word: String| match self.meaning_of(&word) {
            Some(meaning) => format!("{word}: {meaning}"),
            None => word,
        };
        cell.texts().into_iter().map(with_meaning).collect()
    }
}

/// A row, or a part of one.
pub trait Columns {
    /// In the order of the row's fields.
    fn columns() -> Vec<Column>;

    /// Adds one cell for each column.
    fn add_cells<'a>(&'a self, cells: &mut Vec<Cell<'a>>);

    fn cells(&self) -> Vec<Cell<'_>> {
        let mut cells = Vec::new();
        self.add_cells(&mut cells);
        cells
    }
}

/// Declares a struct that implements [`Columns`]. Each field is a [`CellValue`], or with `#[serde(flatten)]` a part that
/// has columns of its own. A field with `#[serde(default, ..)]` is an `Option`, and an optional
/// column: an option of the census, or a later method, fills it in every row.
#[macro_export]
macro_rules! columns {
    (
        $(#[$attribute:meta])*
        pub struct $name:ident $(<$($parameter:ident: $bound:path),+>)? {
            $(
                $(#[doc = $doc:literal])*
                $(#[serde($($serde:tt)+)])?
                pub $field:ident: $type:ty,
            )+
        }
    ) => {
        $(#[$attribute])*
        pub struct $name $(<$($parameter),+>)? {
            $(
                $(#[doc = $doc])*
                $(#[serde($($serde)+)])?
                pub $field: $type,
            )+
        }

        impl $(<$($parameter: $bound),+>)? $crate::columns::Columns for $name $(<$($parameter),+>)? {
            fn columns() -> Vec<$crate::columns::Column> {
                [$($crate::columns!(@describe [$($($serde)+)?] $field, $type, concat!($($doc),*))),+].concat()
            }

            fn add_cells<'a>(&'a self, cells: &mut Vec<$crate::columns::Cell<'a>>) {
                $($crate::columns!(@add [$($($serde)+)?] &self.$field, cells);)+
            }
        }
    };

    (@describe [] $field:ident, $type:ty, $doc:expr) => {
        vec![$crate::columns::Column::of::<$type>(stringify!($field), $doc, false)]
    };
    (@describe [rename = $name:literal] $field:ident, $type:ty, $doc:expr) => {
        vec![$crate::columns::Column::of::<$type>($name, $doc, false)]
    };
    (@describe [default, $($rest:tt)+] $field:ident, $type:ty, $doc:expr) => {
        vec![$crate::columns::Column::of::<$type>(stringify!($field), $doc, true)]
    };
    (@describe [flatten] $field:ident, $type:ty, $doc:expr) => {
        <$type as $crate::columns::Columns>::columns()
    };

    (@add [flatten] $value:expr, $cells:ident) => {
        $crate::columns::Columns::add_cells($value, $cells)
    };
    (@add [default, $($rest:tt)+] $value:expr, $cells:ident) => {
        $cells.push($value.as_ref().map_or($crate::columns::Cell::Absent, $crate::columns::CellValue::cell))
    };
    (@add [$($serde:tt)*] $value:expr, $cells:ident) => {
        $cells.push($crate::columns::CellValue::cell($value))
    };
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::row::Era;

    columns! {
        #[derive(serde::Serialize)]
        pub struct Inner {
            pub eras: Vec<Era>,
        }
    }

    columns! {
        #[derive(serde::Serialize)]
        pub struct Outer {
            /// One line,
            /// and another.
            #[serde(rename = "Count")]
            pub count: u32,
            #[serde(flatten)]
            pub inner: Inner,
            /// A note.
            #[serde(default, skip_serializing_if = "Option::is_none")]
            pub note: Option<String>,
        }
    }

    #[test]
    fn columns_and_cells_follow_the_fields() {
        let columns = Outer::columns();
        let described: Vec<_> =
            columns.iter().map(|column| (column.name, column.holds, column.about, column.is_optional)).collect();
        let expected = [
            ("Count", ColumnType::Integer, "One line, and another.", false),
            ("eras", ColumnType::TextList, "Which kind of opening the server understood.", false),
            ("note", ColumnType::Text, "A note.", true),
        ];
        assert_eq!(described, expected);

        let row = Outer { count: 7, inner: Inner { eras: vec![Era::Legacy] }, note: None };
        let cells = row.cells();
        assert_eq!(cells, [Cell::Integer(7), Cell::TextList(vec!["legacy".into()]), Cell::Absent]);
        assert_eq!(columns[1].explain(&cells[1]), ["legacy: the initialize handshake of earlier revisions"]);
    }
}
