//! A release's tables: writing them, and deriving those of other people's text from the replay of the evidence.

use std::{cell::RefCell, collections::BTreeMap, fs, path::Path};

use census_kinds::Rules;
use census_model::{
    Method,
    columns::Cell,
    files::{self, At as _, FileEntry, FileError, RelativePath},
    plan::Planned,
};
use census_protocol::Finding;
use census_tables::{Content, ContentHasher, Format, RowTable, Table, Writer, rows, with_release};

use crate::{Record, RecordSchema, evidence::EvidenceFiles, record::TableContent, rows::record_file};

/// Where the record keeps a table.
pub(crate) fn table_path(root: &Path, record: &Record, table: Table) -> files::Result<RelativePath> {
    record.row_file(&table.parquet_file()).map_err(|why| FileError::invalid(&record_file(root, record), why))
}

/// One of the two tables that repeat the record's rows, as its format has it.
pub(crate) fn row_table(root: &Path, record: &Record, table: Table) -> files::Result<RowTable> {
    let release = if record.schema == RecordSchema::V1 { None } else { Some(record.id.to_string()) };
    // This refuses a `rows_under` that leads out of the release.
    table_path(root, record, table)?;
    RowTable::open(table, &root.join(&record.rows_under), release)
}

/// Writes those two, and lists them in the record.
pub(crate) fn write_row_tables(root: &Path, record: &mut Record) -> files::Result<()> {
    for table in Table::of_rows(record.kind) {
        let name = table_path(root, record, table)?;
        let entry = row_table(root, record, table)?.write(&name.under(root))?;
        record.published_files.insert(name, entry);
    }
    Ok(())
}

/// Takes what a replay finds, and makes the tables of other people's text from it.
pub(crate) struct TextTables {
    release: String,
    method: &'static Method,
    outputs: RefCell<BTreeMap<Table, Output>>,
    /// The first write that failed. It is no fault of the evidence, so the replay does not report it.
    failure: RefCell<Option<FileError>>,
}

struct Output {
    content: ContentHasher,
    file: Option<Writer>,
}

impl TextTables {
    /// Only hashes the rows.
    pub fn hashed(record: &Record, method: &'static Method) -> Self {
        let output = |table: Table| (table, Output { content: ContentHasher::new(&table.columns()), file: None });
        let outputs = RefCell::new(Table::of_evidence(record.kind).into_iter().map(output).collect());
        Self { release: record.id.to_string(), method, outputs, failure: RefCell::default() }
    }

    /// Also writes them, where the record keeps its tables.
    pub fn written(root: &Path, record: &Record, method: &'static Method) -> files::Result<Self> {
        let mut tables = Self::hashed(record, method);
        for (table, output) in tables.outputs.get_mut() {
            let path = table_path(root, record, *table)?.under(root);
            output.file = Some(Writer::create(&path, table.columns(), Format::Parquet)?);
        }
        Ok(tables)
    }

    pub fn add_finding(&self, planned: &Planned, finding: &Finding) {
        let mut failure = self.failure.borrow_mut();
        if failure.is_none() {
            *failure =
                rows::of_finding(planned, finding, self.method, &mut |table, cells| self.add(table, cells)).err();
        }
    }

    fn add(&self, table: Table, cells: Vec<Cell<'_>>) -> files::Result<()> {
        let mut outputs = self.outputs.borrow_mut();
        let Some(output) = outputs.get_mut(&table) else { return Ok(()) };
        let cells = with_release(&self.release, cells);
        output.content.push(&cells);
        output.file.as_mut().map_or(Ok(()), |file| file.push(cells))
    }

    /// Adds the listings, which come from the frame's evidence, and gives what each table holds.
    pub fn finish(self, evidence: EvidenceFiles<'_>, gathered: Rules) -> files::Result<BTreeMap<Table, Content>> {
        if let Some(failure) = self.failure.take() {
            return Err(failure);
        }
        for source in evidence.sources_with_notes(gathered) {
            rows::of_source(&source?, &mut |table, cells| self.add(table, cells))?;
        }
        let mut contents = BTreeMap::new();
        for (table, output) in self.outputs.into_inner() {
            output.file.map(Writer::finish).transpose()?;
            contents.insert(table, output.content.finish());
        }
        Ok(contents)
    }
}

impl TableContent {
    pub(crate) fn of(content: &Content) -> Self {
        Self { rows: content.rows, content_sha256: content.sha256() }
    }
}

/// Lists the tables that [`TextTables::written`] left under `root`. They are withheld if the evidence is.
pub(crate) fn pin_text_tables(
    root: &Path,
    record: &mut Record,
    contents: &BTreeMap<Table, Content>,
) -> files::Result<()> {
    let is_withheld = !record.withheld_files.is_empty();
    for (table, content) in contents {
        let name = table_path(root, record, *table)?;
        let path = name.under(root);
        let entry = FileEntry::of_stored(&path)?;
        record.tables.insert(table.name().to_owned(), TableContent::of(content));
        if is_withheld {
            fs::remove_file(&path).at(&path)?;
            record.withheld_files.insert(name, entry);
        } else {
            record.published_files.insert(name, entry);
        }
    }
    Ok(())
}
