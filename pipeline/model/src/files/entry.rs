//! The hash and size by which a summary or a record pins a file.

use std::{
    collections::BTreeMap,
    io::{self, Write},
    path::Path,
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{At, RelativePath, Result, open};
use crate::{Digest, Hasher};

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
        let (_, entry) = hashed.finish();
        Ok(entry)
    }

    /// Whether both name the same stored bytes.
    pub fn same_bytes(&self, other: &Self) -> bool {
        self.sha256 == other.sha256 && self.bytes == other.bytes
    }
}

/// Files by their path from the top of a run folder or release.
pub type Manifest = BTreeMap<RelativePath, FileEntry>;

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

    /// Gives the writer back, with the entry for all that it took.
    pub fn finish(self) -> (W, FileEntry) {
        let entry = FileEntry { sha256: self.hasher.finish(), bytes: self.bytes, rows: None, content_sha256: None };
        (self.inner, entry)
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
