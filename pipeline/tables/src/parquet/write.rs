//! Writes rows as one Parquet file, a row group at a time.

use std::{
    fs::File,
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
};

use census_model::{
    columns::{Cell, Column, ColumnType},
    files::{self, At as _, FileError},
};
use polars_arrow::{
    datatypes::{ArrowDataType, ArrowSchema, Field},
    record_batch::RecordBatch,
};
use polars_error::PolarsError;
use polars_parquet::write::{
    CompressionOptions, Encoding, FileWriter, StatisticsOptions, Version, WriteOptions, row_group_iter,
    schema_to_metadata_key,
};

use super::blame;
use crate::batch::{Batch, time_type};

pub(crate) struct ParquetWriter {
    path: PathBuf,
    batch: Batch,
    writer: FileWriter<Watched>,
    failure: Failure,
}

impl ParquetWriter {
    pub fn create(path: &Path, columns: Vec<Column>) -> files::Result<Self> {
        let failure = Failure::default();
        let file = Watched { file: BufWriter::new(File::create(path).at(path)?), failure: failure.clone() };
        let mut batch = Batch::new(columns);
        let no_rows = batch.take();
        let fields = batch
            .columns()
            .iter()
            .zip(no_rows)
            .map(|(column, array)| Field::new(column.name.into(), array.dtype().clone(), true));
        // The least and the greatest text of a column could put megabytes into the footer.
        let options = WriteOptions {
            statistics: StatisticsOptions::empty(),
            version: Version::V1,
            compression: CompressionOptions::Zstd(None),
            data_page_size: None,
        };
        let writer = FileWriter::try_new(file, fields.collect(), options).map_err(blame(path))?;
        Ok(Self { path: path.to_owned(), batch, writer, failure })
    }

    pub fn push(&mut self, cells: Vec<Cell<'_>>) -> files::Result<()> {
        self.batch.push(cells);
        if self.batch.is_full() { self.write_row_group() } else { Ok(()) }
    }

    pub fn finish(mut self) -> files::Result<()> {
        self.write_row_group()?;
        // Polars' own Arrow schema has no descriptions, and has string views, which pandas cannot read.
        let schema: ArrowSchema = self.batch.columns().iter().map(described).collect();
        self.writer.end(Some(vec![schema_to_metadata_key(&schema)])).map_err(|error| self.explain(error))?;
        File::open(&self.path).at(&self.path)?.sync_all().at(&self.path)
    }

    fn write_row_group(&mut self) -> files::Result<()> {
        let rows = self.batch.rows();
        if rows == 0 {
            return Ok(());
        }
        // Polars writes a column plainly after all where a dictionary would not pay.
        let encoding = |column: &Column| {
            vec![if column.holds == ColumnType::Flag { Encoding::Plain } else { Encoding::RleDictionary }]
        };
        let encodings = self.batch.columns().iter().map(encoding).collect();
        let arrays = RecordBatch::new(rows, Arc::new(self.writer.schema().clone()), self.batch.take());
        let group =
            row_group_iter(arrays, encodings, self.writer.parquet_schema().fields().to_vec(), self.writer.options());
        self.writer.write(rows as u64, group).map_err(|error| self.explain(error))
    }

    fn explain(&self, error: PolarsError) -> FileError {
        match self.failure.lock().unwrap_or_else(PoisonError::into_inner).take() {
            Some(cause) => FileError { path: self.path.clone(), cause },
            None => blame(&self.path)(error),
        }
    }
}

fn described(column: &Column) -> Field {
    let holds = match column.holds {
        ColumnType::Text => ArrowDataType::Utf8,
        ColumnType::Integer => ArrowDataType::Int64,
        ColumnType::Flag => ArrowDataType::Boolean,
        ColumnType::Time => time_type(),
        ColumnType::TextList => ArrowDataType::List(Box::new(Field::new("element".into(), ArrowDataType::Utf8, true))),
    };
    Field::new(column.name.into(), holds, true).with_metadata([("description".into(), column.about.into())].into())
}

type Failure = Arc<Mutex<Option<io::Error>>>;

/// Keeps the error of a write. Polars passes on only text, in which a full disk reads as a malformed file.
struct Watched {
    file: BufWriter<File>,
    failure: Failure,
}

impl Watched {
    fn keep(&self, error: io::Error) -> io::Error {
        let kind = error.kind();
        if kind != io::ErrorKind::Interrupted {
            self.failure.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(error);
        }
        kind.into()
    }
}

impl Write for Watched {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes).map_err(|error| self.keep(error))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush().map_err(|error| self.keep(error))
    }
}
