//! An I/O error that names its file, and tells the user what to do about it.

use std::{
    io,
    path::{Path, PathBuf},
};

/// A file that could not be read or written, and why.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}{}", path.display(), advice(cause))]
pub struct FileError {
    pub path: PathBuf,
    pub cause: io::Error,
}

pub type Result<T> = std::result::Result<T, FileError>;

impl FileError {
    /// The file was read, but its content is wrong.
    pub fn invalid(path: &Path, why: impl ToString) -> Self {
        Self { path: path.to_owned(), cause: io::Error::new(io::ErrorKind::InvalidData, why.to_string()) }
    }

    pub fn is_missing(&self) -> bool {
        self.cause.kind() == io::ErrorKind::NotFound
    }

    pub fn is_disk_full(&self) -> bool {
        matches!(self.cause.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded)
    }
}

/// What the user can do, to follow the cause in a message.
fn advice(cause: &io::Error) -> &'static str {
    use io::ErrorKind::*;
    match cause.kind() {
        StorageFull | QuotaExceeded | FileTooLarge => {
            "; nothing is lost: free some space and run the same command again"
        }
        PermissionDenied | ReadOnlyFilesystem => "; check the permissions, or choose another folder",
        NotFound | NotADirectory => "; check the path",
        IsADirectory | ResourceBusy => "; name a file, and not a folder",
        AlreadyExists => "; choose another name",
        _ => "",
    }
}

/// Names the file in an I/O error.
pub trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|cause| FileError { path: path.to_owned(), cause })
    }
}
