//! Gzipped JSON Lines, the format of every table and of the evidence.
//!
//! The same rows always give the same bytes, so a file can be named by its hash. Reading takes bounded memory and
//! time, whatever the file unpacks to.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, BufWriter, Read, Write},
    path::{Path, PathBuf},
    sync::{
        Arc,
        mpsc::{Receiver, SyncSender, sync_channel},
    },
    thread::JoinHandle,
};

use flate2::{Compression, read::MultiGzDecoder, write::GzEncoder};
use memchr::memmem;
use serde::{Serialize, de::DeserializeOwned};

use super::{
    At, FileEntry, FileError, Hashed, Result, make_parent, open,
    packs::{Expander, Packs},
};
use crate::Hasher;

/// The longest line of a frame, plan or probe file.
pub const MAX_ROW_BYTES: u64 = 16 << 20;
/// The longest line of evidence: the 64 MiB that one attempt may keep, escaped.
pub const MAX_EVENT_BYTES: u64 = 160 << 20;
const MAX_ROWS: u64 = 5_000_000;
/// A file may unpack to this many of its longest lines, or to [`MAX_RATIO`] times its size if that is more.
const LONGEST_LINES: u64 = 8;
const MAX_RATIO: u64 = 50;
/// The compressor's output depends on the size of each write, so every write has this size.
const BLOCK_BYTES: usize = 1 << 16;
const QUEUED_BLOCKS: usize = 32;
const GZIP_LEVEL: u32 = 5;

/// Writes one row a line, with no time or name in the gzip header. Compressing and hashing have a thread of their own.
pub struct RowWriter {
    path: PathBuf,
    blocks: SyncSender<Vec<u8>>,
    compressor: JoinHandle<io::Result<FileEntry>>,
    /// Serialized rows that do not fill a block yet.
    pending: Vec<u8>,
    rows: u64,
}

impl RowWriter {
    pub fn create(path: &Path) -> Result<Self> {
        make_parent(path)?;
        let file = File::create(path).at(path)?;
        let (blocks, queue) = sync_channel(QUEUED_BLOCKS);
        let compressor = std::thread::Builder::new().spawn(|| compress(queue, file)).at(path)?;
        Ok(Self { path: path.to_owned(), blocks, compressor, pending: Vec::new(), rows: 0 })
    }

    pub fn push(&mut self, row: &impl Serialize) -> Result<()> {
        serde_json::to_writer(&mut self.pending, row).map_err(|why| FileError::invalid(&self.path, why))?;
        self.end_line();
        Ok(())
    }

    /// `line` is JSON, without a line end.
    pub fn push_line(&mut self, line: &str) {
        self.pending.extend(line.as_bytes());
        self.end_line();
    }

    fn end_line(&mut self) {
        self.pending.push(b'\n');
        self.rows += 1;
        let full_blocks = self.pending.len() / BLOCK_BYTES;
        self.send_pending(full_blocks * BLOCK_BYTES);
    }

    /// Sends the first `length` pending bytes to the compressor.
    fn send_pending(&mut self, length: usize) {
        for block in self.pending[..length].chunks(BLOCK_BYTES) {
            if self.blocks.send(block.to_vec()).is_err() {
                // The compressor has failed, and `finish` says how.
                break;
            }
        }
        self.pending.drain(..length);
    }

    pub fn finish(mut self) -> Result<FileEntry> {
        self.send_pending(self.pending.len());
        // Closing the channel tells the compressor to end the file.
        drop(self.blocks);
        let entry = match self.compressor.join() {
            Ok(compressed) => compressed.at(&self.path)?,
            Err(panic) => std::panic::resume_unwind(panic),
        };
        Ok(FileEntry { rows: Some(self.rows), ..entry })
    }
}

fn compress(blocks: Receiver<Vec<u8>>, file: File) -> io::Result<FileEntry> {
    let mut encoder = GzEncoder::new(Hashed::new(BufWriter::new(file)), Compression::new(GZIP_LEVEL));
    let mut content = Hasher::default();
    for block in blocks {
        content.update(&block);
        encoder.write_all(&block)?;
    }
    let hashed = encoder.finish()?;
    let (mut file, stored) = hashed.finish();
    file.flush()?;
    file.get_ref().sync_all()?;
    Ok(FileEntry { content_sha256: Some(content.finish()), ..stored })
}

pub fn write_rows<T: Serialize>(path: &Path, rows: impl IntoIterator<Item = T>) -> Result<FileEntry> {
    let mut writer = RowWriter::create(path)?;
    for row in rows {
        writer.push(&row)?;
    }
    writer.finish()
}

/// Reads the lines of a gzip file one at a time, within the limits that keep a bomb harmless.
pub struct Lines {
    path: PathBuf,
    reader: BufReader<MultiGzDecoder<File>>,
    line: Vec<u8>,
    max_line: u64,
    /// How much more the file may unpack to.
    bytes_left: u64,
    /// The number of the line that was read last, counted from 1.
    line_number: u64,
    expander: Option<Expander>,
    /// If there are any, a line without one of them is passed over.
    wanted: Vec<Vec<u8>>,
}

impl Lines {
    pub fn open(path: &Path, max_line: u64) -> Result<Self> {
        let file = open(path)?;
        let stored_bytes = file.metadata().at(path)?.len();
        let bytes_left = stored_bytes.saturating_mul(MAX_RATIO).max(max_line * LONGEST_LINES);
        let reader = BufReader::with_capacity(BLOCK_BYTES, MultiGzDecoder::new(file));
        Ok(Self {
            path: path.to_owned(),
            reader,
            line: Vec::new(),
            max_line,
            bytes_left,
            line_number: 0,
            expander: None,
            wanted: Vec::new(),
        })
    }

    /// A file of a run's evidence, which has no packs.
    pub fn of_evidence(path: &Path) -> Result<Self> {
        Self::open(path, MAX_EVENT_BYTES)
    }

    /// Its lines are read as they were before any bodies went into these packs.
    pub fn expanded_from(self, packs: &Arc<Packs>) -> Self {
        Self { expander: Some(Expander::new(packs.clone())), ..self }
    }

    /// The same, but with an empty string for each `body` that is packed.
    pub fn without_bodies(self, packs: &Arc<Packs>) -> Self {
        Self { expander: Some(Expander::skipping_bodies(packs.clone())), ..self }
    }

    /// From here on, it gives only the lines that hold one of these texts as they are stored.
    pub fn keep_only(&mut self, texts: &[String]) {
        self.wanted = texts.iter().map(|text| text.as_bytes().to_vec()).collect();
    }

    /// The line that was read last, with its line end.
    pub fn line(&self) -> &[u8] {
        &self.line
    }

    /// Reads the next line that is wanted into `self.line`. False at the end of the file.
    fn advance(&mut self) -> Result<bool> {
        while self.read_stored_line()? {
            if !self.wanted.is_empty() && self.wanted.iter().all(|text| memmem::find(&self.line, text).is_none()) {
                self.expander.iter_mut().for_each(Expander::pass_over_line);
                continue;
            }
            let stored_length = self.line.len();
            if let Some(expander) = &mut self.expander {
                expander.expand(&mut self.line, self.max_line, &self.path)?;
            }
            self.spend(self.line.len().saturating_sub(stored_length) as u64)?;
            return Ok(true);
        }
        if let Some(expander) = &mut self.expander {
            expander.finish(&self.path);
        }
        Ok(false)
    }

    pub(super) fn skip_to_end(mut self) -> Result<()> {
        while self.advance()? {}
        Ok(())
    }

    fn spend(&mut self, bytes: u64) -> Result<()> {
        if bytes > self.bytes_left || self.line_number > MAX_ROWS {
            return Err(self.fault("the file unpacks to more than the limit"));
        }
        self.bytes_left -= bytes;
        Ok(())
    }

    fn read_stored_line(&mut self) -> Result<bool> {
        self.line.clear();
        let mut limited = self.reader.by_ref().take(self.max_line + 1);
        let length = match limited.read_until(b'\n', &mut self.line) {
            Ok(length) => length as u64,
            Err(why) => return Err(FileError::invalid(&self.path, format!("it is not whole gzip: {why}"))),
        };
        if length == 0 {
            return Ok(false);
        }
        self.line_number += 1;
        if length > self.max_line {
            return Err(self.fault(format!("it is longer than the limit of {} MiB", self.max_line >> 20)));
        }
        self.spend(length)?;
        Ok(true)
    }

    pub fn next_row<T: DeserializeOwned>(&mut self) -> Result<Option<T>> {
        self.next_with(|line| serde_json::from_slice(line))
    }

    /// What `read` makes of the next line, which it gets without its line end.
    pub fn next_with<T, E: std::fmt::Display>(
        &mut self,
        read: impl FnOnce(&[u8]) -> std::result::Result<T, E>,
    ) -> Result<Option<T>> {
        if !self.advance()? {
            return Ok(None);
        }
        let row = read(self.line.trim_ascii_end()).map_err(|why| self.fault(why))?;
        Ok(Some(row))
    }

    /// An error about the line that was read last.
    pub fn fault(&self, why: impl std::fmt::Display) -> FileError {
        FileError::invalid(&self.path, format!("line {}: {why}", self.line_number))
    }

    /// Adds the number of lines and the hash of the unpacked bytes to a file's entry.
    pub fn measure(mut self, stored: FileEntry) -> Result<FileEntry> {
        let mut content = Hasher::default();
        while self.advance()? {
            content.update(&self.line);
        }
        Ok(FileEntry { rows: Some(self.line_number), content_sha256: Some(content.finish()), ..stored })
    }
}

/// The rows of a frame, plan or probe file.
pub fn read_rows<T: DeserializeOwned>(path: &Path) -> Result<impl Iterator<Item = Result<T>> + use<T>> {
    let mut lines = Lines::open(path, MAX_ROW_BYTES)?;
    Ok(std::iter::from_fn(move || lines.next_row().transpose()))
}

/// The same, all in memory.
pub fn all_rows<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    read_rows(path)?.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_written_measures_and_reads_the_same() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("rows.jsonl.gz");
        let written = write_rows(&path, 0..50_000).unwrap();
        let measured = Lines::open(&path, 64).unwrap().measure(FileEntry::of_stored(&path).unwrap()).unwrap();
        assert_eq!(written, measured);
        assert!(read_rows::<u32>(&path).unwrap().map(Result::unwrap).eq(0..50_000));
        assert_eq!(std::fs::read(&path).unwrap()[3..8], [0; 5], "no name and no time in the header");
    }

    #[test]
    fn a_long_line_and_a_cut_file_are_errors() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("rows.jsonl.gz");
        write_rows(&path, ["x".repeat(100)]).unwrap();
        assert!(Lines::open(&path, 64).unwrap().next_row::<String>().unwrap_err().to_string().contains("longer"));
        let bytes = std::fs::read(&path).unwrap();
        std::fs::write(&path, &bytes[..bytes.len() - 4]).unwrap();
        assert!(read_rows::<String>(&path).unwrap().any(|row| row.is_err()));
    }
}
