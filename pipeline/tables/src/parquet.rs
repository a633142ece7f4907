//! Writes batches as one Parquet file, and compares such a file with the batches that it should hold.

use std::{
    io::{self, Write},
    path::Path,
    sync::PoisonError,
};

use census_model::files::{self, FileEntry, FileError, Hashed};
use polars_core::prelude::{Column, DataFrame, DataType, PolarsError};
use polars_io::{
    SerReader as _,
    prelude::{BatchedWriter, ParquetReader, ParquetWriter},
};

type Output<'a, 'b> = &'a mut Hashed<&'b mut dyn Write>;

pub(crate) struct Encoder<'a, 'b> {
    path: &'a Path,
    /// Until the first batch, which gives the schema.
    unopened: Option<Output<'a, 'b>>,
    writer: Option<BatchedWriter<Output<'a, 'b>>>,
}

impl Encoder<'_, '_> {
    /// Writes to `out` the file of all the batches that `fill` gives. Errors name `path`.
    pub fn run(
        out: &mut dyn Write,
        path: &Path,
        fill: impl FnOnce(&mut Encoder<'_, '_>) -> files::Result<()>,
    ) -> files::Result<FileEntry> {
        let mut watched = Watched { out, failure: None };
        let mut hashed = Hashed::new(&mut watched as &mut dyn Write);
        let mut encoder = Encoder { path, unopened: Some(&mut hashed), writer: None };
        let encoded = fill(&mut encoder).and_then(|()| encoder.end());
        let (_, entry) = hashed.finish();
        if let Some(cause) = watched.failure {
            return Err(FileError { path: path.to_owned(), cause });
        }
        encoded?;
        Ok(entry)
    }

    pub fn write(&mut self, batch: &DataFrame) -> files::Result<()> {
        if let Some(out) = self.unopened.take() {
            let writer = ParquetWriter::new(out).set_parallel(false).batched(batch.schema());
            self.writer = Some(writer.map_err(blame(self.path))?);
        }
        let writer = self.writer.as_mut().expect("the first batch opened it");
        writer.write_batch(batch).map_err(blame(self.path))
    }

    fn end(self) -> files::Result<()> {
        let Some(writer) = self.writer else { return Ok(()) };
        let mut file = writer.get_writer().lock().unwrap_or_else(PoisonError::into_inner);
        // Polars' own footer embeds an Arrow schema with string views, which pandas cannot read.
        file.end(Some(Vec::new())).map_err(blame(self.path))?;
        Ok(())
    }
}

/// Keeps the error of a write. Polars passes on only text, in which a full disk reads as a malformed file.
struct Watched<'a> {
    out: &'a mut dyn Write,
    failure: Option<io::Error>,
}

impl Watched<'_> {
    fn keep(&mut self, error: io::Error) -> io::Error {
        let kind = error.kind();
        if kind != io::ErrorKind::Interrupted {
            self.failure.get_or_insert(error);
        }
        kind.into()
    }
}

impl Write for Watched<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write(bytes).map_err(|error| self.keep(error))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush().map_err(|error| self.keep(error))
    }
}

/// Reads a Parquet file slice by slice.
pub(crate) struct Comparison<'a> {
    path: &'a Path,
    compared_rows: usize,
}

impl<'a> Comparison<'a> {
    pub fn new(path: &'a Path) -> Self {
        Self { path, compared_rows: 0 }
    }

    pub fn expect_next(&mut self, expected: &DataFrame) -> files::Result<()> {
        let path = self.path;
        let slice = (self.compared_rows, expected.height().max(1));
        let found = ParquetReader::new(files::open(path)?).with_slice(Some(slice)).finish().map_err(blame(path))?;
        if found.get_column_names() != expected.get_column_names() {
            return Err(FileError::invalid(path, "its columns are not those of the rows"));
        }
        for (found, expected) in found.columns().iter().zip(expected.columns()) {
            if !is_same_column(found, expected) {
                return Err(FileError::invalid(path, format!("its column {} differs from the rows", found.name())));
            }
        }
        self.compared_rows += expected.height();
        Ok(())
    }

    pub fn expect_end(self) -> files::Result<()> {
        let Self { path, compared_rows } = self;
        let stated = ParquetReader::new(files::open(path)?).num_rows().map_err(blame(path))?;
        if stated != compared_rows {
            return Err(FileError::invalid(path, format!("it has {stated} rows, not {compared_rows}")));
        }
        Ok(())
    }
}

fn is_same_column(a: &Column, b: &Column) -> bool {
    is_same_type(a.dtype(), b.dtype()) && a.to_physical_repr().equals_missing(&b.to_physical_repr())
}

/// Parquet says only that a time is in UTC, and readers spell that zone in several ways.
fn is_same_type(a: &DataType, b: &DataType) -> bool {
    a == b || matches!((a, b), (DataType::Datetime(a, Some(_)), DataType::Datetime(b, Some(_))) if a == b)
}

fn blame(path: &Path) -> impl Fn(PolarsError) -> FileError {
    move |error| match error {
        PolarsError::IO { error, .. } => {
            FileError { path: path.to_owned(), cause: io::Error::new(error.kind(), error) }
        }
        other => FileError::invalid(path, other),
    }
}
