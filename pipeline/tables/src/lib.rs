//! The tables of a release, and the files that hold them. This is the only user of polars.
//!
//! A [`Table`] says what its columns are, and [`rows`] derives the cells of those that come from the evidence. A
//! [`Writer`] makes a file of any cells. Encoders change, so what a record pins and `verify` compares is [`Content`].

mod batch;
mod content;
mod csv_file;
mod parquet;
mod row_table;
pub mod rows;
mod table;
#[cfg(test)]
mod tests;

use std::path::Path;

use census_model::{
    columns::{Cell, Column, Columns},
    files::{self, At as _, Sibling},
    vocabulary,
};
pub use content::{Content, ContentHasher};
use csv_file::CsvWriter;
use parquet::ParquetWriter;
pub use parquet::{read_content, read_texts};
pub use row_table::RowTable;
pub use table::{Table, with_release};

vocabulary! {
    /// A format of a table's file. Its word is the ending of the file's name.
    Format {
        Parquet = "parquet": "typed columns, each with its description",
        Csv = "csv": "UTF-8 text, with lists as JSON. A cell that a spreadsheet would run starts with an apostrophe",
    }
}

/// Writes one table, row by row.
pub struct Writer(Encoder);

enum Encoder {
    Parquet(Box<ParquetWriter>),
    Csv(Box<CsvWriter>),
}

impl Writer {
    pub fn create(path: &Path, columns: Vec<Column>, format: Format) -> files::Result<Self> {
        files::make_parent(path)?;
        Ok(Self(match format {
            Format::Parquet => Encoder::Parquet(Box::new(ParquetWriter::create(path, columns)?)),
            Format::Csv => Encoder::Csv(Box::new(CsvWriter::create(path, &columns)?)),
        }))
    }

    /// One cell for each column.
    pub fn push(&mut self, cells: Vec<Cell<'_>>) -> files::Result<()> {
        match &mut self.0 {
            Encoder::Parquet(writer) => writer.push(cells),
            Encoder::Csv(writer) => writer.push(&cells),
        }
    }

    pub fn finish(self) -> files::Result<()> {
        match self.0 {
            Encoder::Parquet(writer) => writer.finish(),
            Encoder::Csv(writer) => writer.finish(),
        }
    }
}

/// Writes any rows as Parquet, in place of any file at `path`.
pub fn write<R: Columns>(rows: &[R], path: &Path) -> files::Result<()> {
    let draft = Sibling::of(path)?;
    let drafted = draft.path().join("table");
    let mut writer = Writer::create(&drafted, R::columns(), Format::Parquet)?;
    for row in rows {
        writer.push(row.cells())?;
    }
    writer.finish()?;
    std::fs::rename(&drafted, path).at(path)
}
