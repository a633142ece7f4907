//! Parquet files: writing one with its columns' descriptions, and hashing what one holds.

mod read;
mod write;

use std::{io, path::Path};

use census_model::files::FileError;
use polars_error::PolarsError;
pub use read::{read_content, read_texts};
pub(crate) use write::ParquetWriter;

fn blame(path: &Path) -> impl Fn(PolarsError) -> FileError {
    move |error| match error {
        PolarsError::IO { error, .. } => {
            FileError { path: path.to_owned(), cause: io::Error::new(error.kind(), error) }
        }
        other => FileError::invalid(path, other),
    }
}
