//! The files of an export. They are written in a hidden folder, and moved into place once all are whole.

use std::{
    fs,
    path::{Path, PathBuf},
};

use census_model::{
    columns::{Cell, Column},
    files::{self, At as _, Sibling},
};
use census_tables::{Format, Writer};

use super::ExportedTable;

pub(super) struct TableFiles {
    folder: PathBuf,
    format: Format,
    tables: Vec<OpenTable>,
    draft: Sibling,
}

struct OpenTable {
    name: &'static str,
    writer: Writer,
    rows: u64,
}

impl TableFiles {
    pub fn begin(folder: &Path, format: Format) -> files::Result<Self> {
        // The draft goes inside a folder that is there, which may be the only place that can be written.
        let place = if folder.exists() { folder.join("export") } else { folder.to_owned() };
        Ok(Self { folder: folder.to_owned(), format, tables: Vec::new(), draft: Sibling::of(&place)? })
    }

    pub fn add_table(&mut self, name: &'static str, columns: Vec<Column>) -> files::Result<()> {
        let writer = Writer::create(&self.draft.path().join(file_name(name, self.format)), columns, self.format)?;
        self.tables.push(OpenTable { name, writer, rows: 0 });
        Ok(())
    }

    /// A row of a table that was not added is passed over.
    pub fn push(&mut self, name: &str, cells: Vec<Cell<'_>>) -> files::Result<()> {
        let Some(table) = self.tables.iter_mut().find(|table| table.name == name) else { return Ok(()) };
        table.rows += 1;
        table.writer.push(cells)
    }

    /// A file of one of the `optional` tables that an earlier export left is removed, since it is about other releases.
    pub fn finish(self, optional: &[&str]) -> files::Result<Vec<ExportedTable>> {
        let mut exported = Vec::new();
        for OpenTable { name, writer, rows } in self.tables {
            writer.finish()?;
            exported.push(ExportedTable { file: file_name(name, self.format), rows });
        }
        fs::create_dir_all(&self.folder).at(&self.folder)?;
        for path in optional.iter().map(|name| self.folder.join(file_name(name, self.format))) {
            if path.exists() {
                fs::remove_file(&path).at(&path)?;
            }
        }
        for table in &exported {
            let path = self.folder.join(&table.file);
            fs::rename(self.draft.path().join(&table.file), &path).at(&path)?;
        }
        Ok(exported)
    }
}

fn file_name(table: &str, format: Format) -> String {
    format!("{table}.{format}")
}
