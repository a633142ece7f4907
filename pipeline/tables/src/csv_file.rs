//! A table as CSV, in which other people's text stays text.

use std::{
    borrow::Cow,
    fs::File,
    io::{BufWriter, Write as _},
    path::{Path, PathBuf},
};

use census_model::{
    columns::{Cell, Column},
    files::{self, At as _},
};

/// A spreadsheet takes a cell that starts with one of these for a formula. Some also take the full-width forms.
const FORMULA_STARTS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

pub(crate) struct CsvWriter {
    path: PathBuf,
    file: BufWriter<File>,
}

impl CsvWriter {
    pub fn create(path: &Path, columns: &[Column]) -> files::Result<Self> {
        let mut file = BufWriter::new(File::create(path).at(path)?);
        let names: Vec<_> = columns.iter().map(|column| column.name).collect();
        writeln!(file, "{}", names.join(",")).at(path)?;
        Ok(Self { path: path.to_owned(), file })
    }

    pub fn push(&mut self, cells: &[Cell<'_>]) -> files::Result<()> {
        let fields: Vec<_> = cells.iter().map(field).collect();
        writeln!(self.file, "{}", fields.join(",")).at(&self.path)
    }

    pub fn finish(mut self) -> files::Result<()> {
        self.file.flush().at(&self.path)?;
        self.file.get_ref().sync_all().at(&self.path)
    }
}

/// Null is an empty field. All text is in quotes, so that empty text is not null and no separator splits a cell.
fn field(cell: &Cell<'_>) -> String {
    match cell {
        Cell::Text(text) => quoted(&harmless(text)),
        Cell::TextList(items) => quoted(&serde_json::Value::from_iter(items.iter().cloned()).to_string()),
        other => other.texts().concat(),
    }
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('"', "\"\""))
}

fn harmless(text: &str) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(text);
    // Readers end a field at a NUL.
    if text.contains('\0') {
        text = text.replace('\0', "\u{fffd}").into();
    }
    if text.starts_with(['\t', '\r']) || text.trim_start().starts_with(FORMULA_STARTS) {
        text = format!("'{text}").into();
    }
    text
}
