//! Reads and writes the files of run folders and releases.
//!
//! A release comes from a stranger, so every read has a limit. A process can be killed at any moment, so a document
//! appears whole or not at all. Every error names its file.

mod draft;
mod entry;
mod error;
mod members;
mod packs;
mod path;
mod rows;
mod sibling;

use std::{
    fs::{self, File, Permissions},
    io::{Read, Write},
    os::unix::fs::PermissionsExt as _,
    path::Path,
};

pub use draft::{Draft, Swap, clear_leftovers};
pub use entry::{FileEntry, Hashed, Manifest};
pub use error::{At, FileError, Result};
pub use members::read_members;
pub use packs::{Expansion, PackedBody, Packs, Part, Parts};
pub use path::{InvalidPath, RelativePath};
pub use rows::{Lines, MAX_EVENT_BYTES, MAX_ROW_BYTES, RowWriter, all_rows, read_rows, write_rows};
use serde::{Serialize, de::DeserializeOwned};
pub use sibling::Sibling;
use tempfile::NamedTempFile;

use crate::{Digest, canonical};

/// The mode of an ordinary new file, before the umask narrows it.
const DEFAULT_MODE: u32 = 0o666;
const OWNER_ONLY_MODE: u32 = 0o600;
/// How the name of a temporary file or a draft starts, so that a later command can clear it away.
const TEMPORARY_PREFIX: &str = ".mcp-census-tmp-";

/// The largest record, summary, envelope or DID document that is read.
pub const MAX_DOCUMENT_BYTES: u64 = 16 << 20;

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
    // One byte more tells a file at the limit from one over it.
    open(path)?.take(limit + 1).read_to_end(&mut bytes).at(path)?;
    if bytes.len() as u64 > limit {
        return Err(FileError::invalid(path, format!("it is larger than the limit of {limit} bytes")));
    }
    Ok(bytes)
}

/// Reads a JSON document, with the hash of its bytes.
pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<(T, Digest)> {
    let bytes = read(path, MAX_DOCUMENT_BYTES)?;
    let invalid = |why| FileError::invalid(path, why);
    let value = canonical::parse(&bytes).map_err(invalid)?;
    let document = serde_json::from_value(value).map_err(invalid)?;
    Ok((document, Digest::of(&bytes)))
}

/// Indented JSON with a final newline.
pub fn pretty_json(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = serde_json::to_vec_pretty(value).expect("the formats have only string keys");
    bytes.push(b'\n');
    bytes
}

/// Puts the bytes at `path` in one step, in place of any file there.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<FileEntry> {
    let temporary = write_temporary(path, bytes, DEFAULT_MODE)?;
    temporary.persist(path).map_err(|failed| failed.error).at(path)?;
    Ok(FileEntry::of_bytes(bytes))
}

/// Puts the bytes at `path` in one step, unless a file is there.
pub fn create(path: &Path, bytes: &[u8]) -> Result<()> {
    create_with_mode(path, bytes, DEFAULT_MODE)
}

/// Like [`create`], for a file that only its owner may read.
pub fn create_private(path: &Path, bytes: &[u8]) -> Result<()> {
    create_with_mode(path, bytes, OWNER_ONLY_MODE)
}

fn create_with_mode(path: &Path, bytes: &[u8], mode: u32) -> Result<()> {
    let temporary = write_temporary(path, bytes, mode)?;
    temporary.persist_noclobber(path).map_err(|failed| failed.error).at(path)?;
    Ok(())
}

/// Writes a file in the folder of `path`, since a rename is atomic only within one file system.
fn write_temporary(path: &Path, bytes: &[u8], mode: u32) -> Result<NamedTempFile> {
    let folder = make_parent(path)?;
    let permissions = Permissions::from_mode(mode);
    let mut temporary =
        tempfile::Builder::new().prefix(TEMPORARY_PREFIX).permissions(permissions).tempfile_in(folder).at(path)?;
    temporary.as_file_mut().write_all(bytes).at(path)?;
    temporary.as_file().sync_all().at(path)?;
    Ok(temporary)
}

/// Makes `to` a second name of the file, so that it takes no more space. Where that cannot be, it is a copy.
pub fn link_or_copy(from: &Path, to: &Path) -> Result<()> {
    make_parent(to)?;
    // A hub's client keeps a release as symbolic links, which would lead nowhere from here.
    if fs::hard_link(from.canonicalize().at(from)?, to).is_err() {
        copy_durably(from, to)?;
    }
    Ok(())
}

pub fn copy_durably(from: &Path, to: &Path) -> Result<()> {
    make_parent(to)?;
    fs::copy(from, to).at(to)?;
    File::open(to).at(to)?.sync_all().at(to)
}

/// Creates the folder that `path` lies in, and returns it.
pub fn make_parent(path: &Path) -> Result<&Path> {
    let folder = parent(path);
    fs::create_dir_all(folder).at(folder)?;
    Ok(folder)
}

/// The folder that `path` lies in; `.` for a bare name.
pub fn parent(path: &Path) -> &Path {
    match path.parent() {
        Some(folder) if !folder.as_os_str().is_empty() => folder,
        _ => Path::new("."),
    }
}
