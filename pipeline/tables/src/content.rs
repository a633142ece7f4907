//! What a table holds, as hashes that are the same under every encoder. VERIFY.md has the rule.

use census_model::{
    Digest, Hasher,
    columns::{Cell, Column, ColumnType},
    text::one_line,
};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Content {
    pub rows: u64,
    columns: Vec<ColumnContent>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
struct ColumnContent {
    name: String,
    holds: ColumnType,
    sha256: Digest,
}

impl Content {
    pub fn sha256(&self) -> Digest {
        let mut hasher = Hasher::default();
        for ColumnContent { name, holds, sha256 } in &self.columns {
            hasher.update(format!("{name} {} {sha256}\n", holds.name()));
        }
        hasher.finish()
    }

    /// How it is not what is `expected`, if it is not.
    pub fn difference_from(&self, expected: &Self) -> Option<String> {
        let shape = |content: &Self| -> Vec<_> {
            content.columns.iter().map(|column| (column.name.clone(), column.holds)).collect()
        };
        if shape(self) != shape(expected) {
            return Some("its columns are not those of the rows".to_owned());
        }
        let (column, _) = self.columns.iter().zip(&expected.columns).find(|(found, expected)| found != expected)?;
        Some(format!("its column {} differs from the rows", one_line(&column.name, 80)))
    }
}

pub struct ContentHasher {
    rows: u64,
    columns: Vec<ColumnHasher>,
}

impl ContentHasher {
    pub fn new(columns: &[Column]) -> Self {
        Self::of(0, columns.iter().map(|column| ColumnHasher::new(column.name, column.holds)).collect())
    }

    pub(crate) fn of(rows: u64, columns: Vec<ColumnHasher>) -> Self {
        Self { rows, columns }
    }

    pub fn push(&mut self, cells: &[Cell<'_>]) {
        for (column, cell) in self.columns.iter_mut().zip(cells) {
            column.push(cell);
        }
        self.rows += 1;
    }

    pub fn finish(self) -> Content {
        let finish = |ColumnHasher { name, holds, hasher }| ColumnContent { name, holds, sha256: hasher.finish() };
        Content { rows: self.rows, columns: self.columns.into_iter().map(finish).collect() }
    }
}

pub(crate) struct ColumnHasher {
    name: String,
    pub holds: ColumnType,
    hasher: Hasher,
}

impl ColumnHasher {
    pub fn new(name: &str, holds: ColumnType) -> Self {
        Self { name: name.to_owned(), holds, hasher: Hasher::default() }
    }

    pub fn push(&mut self, cell: &Cell<'_>) {
        let has_value = !matches!(cell, Cell::Absent | Cell::Null);
        self.hasher.update([u8::from(has_value)]);
        match cell {
            Cell::Absent | Cell::Null => {}
            Cell::Text(text) => self.add_text(text),
            Cell::Integer(number) => self.add_integer(*number),
            Cell::Flag(flag) => self.add_integer((*flag).into()),
            Cell::Time(time) => self.add_integer(time.millis()),
            Cell::TextList(items) => {
                self.add_integer(items.len() as i64);
                items.iter().for_each(|item| self.add_text(item));
            }
        }
    }

    fn add_integer(&mut self, number: i64) {
        self.hasher.update(number.to_le_bytes());
    }

    fn add_text(&mut self, text: &str) {
        self.add_integer(text.len() as i64);
        self.hasher.update(text);
    }
}
