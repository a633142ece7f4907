//! Files that appear whole or not at all, and the hashes that name them.

mod path;
mod rows;

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::{self, Read, Write},
    path::{Path, PathBuf},
};

pub use path::RelativePath;
pub use rows::{Lines, MAX_EVENT_BYTES, MAX_ROW_BYTES, RowWriter, all_rows, read_rows, write_rows};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{Digest, Hasher, canonical};

/// The largest record, summary, envelope or DID document that is read.
pub const MAX_DOCUMENT_BYTES: u64 = 16 << 20;

/// What a record or a summary states about one file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FileEntry {
    pub sha256: Digest,
    pub bytes: u64,
    /// For gzip files: the number of lines.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rows: Option<u64>,
    /// For gzip files: the hash of the unpacked bytes, which is the same under every compressor.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub content_sha256: Option<Digest>,
}

impl FileEntry {
    pub fn of_bytes(bytes: &[u8]) -> Self {
        Self { sha256: Digest::of(bytes), bytes: bytes.len() as u64, rows: None, content_sha256: None }
    }

    /// Hashes the file as it is stored, without unpacking it.
    pub fn of_stored(path: &Path) -> Result<Self> {
        let mut hashed = Hashed::new(io::sink());
        io::copy(&mut open(path)?, &mut hashed).at(path)?;
        Ok(hashed.finish().1)
    }

    /// Whether both name the same stored bytes.
    pub fn same_bytes(&self, other: &Self) -> bool {
        (self.sha256, self.bytes) == (other.sha256, other.bytes)
    }
}

/// Files by their path from the top of a run folder or release.
pub type Manifest = BTreeMap<RelativePath, FileEntry>;

/// A file that could not be read or written, and why.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}{}", path.display(), way_out(cause))]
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
}

fn way_out(cause: &io::Error) -> &'static str {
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

/// Opens a regular file, through links. A pipe or a device would block, or never end.
pub fn open(path: &Path) -> Result<File> {
    if !fs::metadata(path).at(path)?.is_file() {
        return Err(FileError::invalid(path, "it is not a regular file"));
    }
    File::open(path).at(path)
}

/// Reads a regular file of at most `limit` bytes.
pub fn read(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open(path)?.take(limit + 1).read_to_end(&mut bytes).at(path)?;
    if bytes.len() as u64 > limit {
        return Err(FileError::invalid(path, format!("it is larger than the limit of {limit} bytes")));
    }
    Ok(bytes)
}

/// Reads a JSON document, with the hash of its bytes.
pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<(T, Digest)> {
    let bytes = read(path, MAX_DOCUMENT_BYTES)?;
    let parsed = canonical::parse(&bytes).and_then(serde_json::from_value);
    Ok((parsed.map_err(|why| FileError::invalid(path, why))?, Digest::of(&bytes)))
}

/// Indented JSON with a final newline.
pub fn pretty_json(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = serde_json::to_vec_pretty(value).expect("the formats have only string keys");
    bytes.push(b'\n');
    bytes
}

/// Puts the bytes at `path` in one step, in place of any file there.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<FileEntry> {
    beside(path, bytes, 0o666)?.persist(path).map_err(|failed| failed.error).at(path)?;
    Ok(FileEntry::of_bytes(bytes))
}

/// Puts the bytes at `path` in one step, unless a file is there.
pub fn create(path: &Path, bytes: &[u8]) -> Result<()> {
    beside(path, bytes, 0o666)?.persist_noclobber(path).map(drop).map_err(|failed| failed.error).at(path)
}

/// Like [`create`], for a file that only its owner may read.
pub fn create_private(path: &Path, bytes: &[u8]) -> Result<()> {
    beside(path, bytes, 0o600)?.persist_noclobber(path).map(drop).map_err(|failed| failed.error).at(path)
}

fn beside(path: &Path, bytes: &[u8], mode: u32) -> Result<tempfile::NamedTempFile> {
    use std::os::unix::fs::PermissionsExt as _;
    let folder = make_parent(path)?;
    let mut file =
        tempfile::Builder::new().permissions(fs::Permissions::from_mode(mode)).tempfile_in(folder).at(path)?;
    file.as_file_mut().write_all(bytes).and_then(|()| file.as_file().sync_all()).at(path)?;
    Ok(file)
}

/// Creates the folder that `path` lies in, and returns it.
pub fn make_parent(path: &Path) -> Result<&Path> {
    let folder = parent(path);
    fs::create_dir_all(folder).at(folder)?;
    Ok(folder)
}

/// The folder that `path` lies in; `.` for a bare name.
pub fn parent(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Hashes and counts what passes through to a writer.
pub struct Hashed<W> {
    inner: W,
    hasher: Hasher,
    bytes: u64,
}

impl<W> Hashed<W> {
    pub fn new(inner: W) -> Self {
        Self { inner, hasher: Hasher::default(), bytes: 0 }
    }

    pub fn finish(self) -> (W, FileEntry) {
        (self.inner, FileEntry { sha256: self.hasher.finish(), bytes: self.bytes, rows: None, content_sha256: None })
    }
}

impl<W: Write> Write for Hashed<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.inner.write(bytes)?;
        self.hasher.update(&bytes[..written]);
        self.bytes += written as u64;
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}
