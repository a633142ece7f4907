//! The values that a column can hold, and the Rust types that give them.

use std::borrow::Cow;

use crate::{Digest, Term, Timestamp, Vocabulary};

/// What a column holds, where it is not null.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ColumnType {
    Text,
    Integer,
    Flag,
    /// In UTC, to the millisecond.
    Time,
    /// An item that is an object is JSON text.
    TextList,
}

impl ColumnType {
    /// As the manual and the hash of a table's content have it.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::Integer => "integer",
            Self::Flag => "boolean",
            Self::Time => "time",
            Self::TextList => "list",
        }
    }
}

/// One row's value in one column.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Cell<'a> {
    /// The row lacks this optional column.
    Absent,
    Null,
    Text(Cow<'a, str>),
    Integer(i64),
    Flag(bool),
    Time(Timestamp),
    TextList(Vec<Cow<'a, str>>),
}

impl Cell<'_> {
    /// Its value, or each item of it, as text. Null gives nothing.
    pub fn texts(&self) -> Vec<String> {
        match self {
            Self::Absent | Self::Null => Vec::new(),
            Self::Text(text) => vec![text.to_string()],
            Self::Integer(number) => vec![number.to_string()],
            Self::Flag(flag) => vec![flag.to_string()],
            Self::Time(time) => vec![time.to_string()],
            Self::TextList(items) => items.iter().map(ToString::to_string).collect(),
        }
    }
}

/// A type that a field of a row can have.
pub trait CellValue {
    const TYPE: ColumnType;
    /// Explains a field that has no doc comment of its own.
    const ABOUT: &str = "";

    /// The values that it can have, if they come from a vocabulary.
    fn words() -> Vec<Term> {
        Vec::new()
    }

    fn cell(&self) -> Cell<'_>;
}

impl<T: Vocabulary> CellValue for T {
    const TYPE: ColumnType = ColumnType::Text;
    const ABOUT: &str = <T as Vocabulary>::ABOUT;

    fn words() -> Vec<Term> {
        T::terms()
    }

    fn cell(&self) -> Cell<'_> {
        Cell::Text(self.term().word.into())
    }
}

impl<T: CellValue> CellValue for Option<T> {
    const TYPE: ColumnType = T::TYPE;
    const ABOUT: &str = T::ABOUT;

    fn words() -> Vec<Term> {
        T::words()
    }

    fn cell(&self) -> Cell<'_> {
        self.as_ref().map_or(Cell::Null, T::cell)
    }
}

impl<T: CellValue> CellValue for Vec<T> {
    const TYPE: ColumnType = ColumnType::TextList;
    const ABOUT: &str = T::ABOUT;

    fn words() -> Vec<Term> {
        T::words()
    }

    fn cell(&self) -> Cell<'_> {
        let mut items = Vec::new();
        for item in self {
            match item.cell() {
                Cell::Text(text) => items.push(text),
                other => items.extend(other.texts().into_iter().map(Cow::Owned)),
            }
        }
        Cell::TextList(items)
    }
}

macro_rules! cell_values {
    ($($type:ty => $variant:ident, |$value:ident| $content:expr;)+) => {
        $(impl CellValue for $type {
            const TYPE: ColumnType = ColumnType::$variant;

            fn cell(&self) -> Cell<'_> {
                let $value = self;
                Cell::$variant($content)
            }
        })+
    };
}

cell_values! {
    String => Text, |text| Cow::Borrowed(text);
    Cow<'static, str> => Text, |text| Cow::Borrowed(text);
    Digest => Text, |digest| digest.to_string().into();
    bool => Flag, |flag| *flag;
    Timestamp => Time, |time| *time;
    u16 => Integer, |number| i64::from(*number);
    u32 => Integer, |number| i64::from(*number);
    u64 => Integer, |count| i64::try_from(*count).unwrap_or(i64::MAX);
}
