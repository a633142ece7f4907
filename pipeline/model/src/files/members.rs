//! Reads a journal, in which each line is a gzip member of its own.

use std::{
    io::{BufRead as _, BufReader, Read as _, Seek as _},
    path::Path,
};

use flate2::bufread::GzDecoder;

use super::{At as _, MAX_EVENT_BYTES, Result, open};

/// Gives `each` the line of every member, without its line end, up to the first member that is not whole.
/// Returns how many bytes of the file the whole ones take. Another process may be appending meanwhile.
pub fn read_members(path: &Path, mut each: impl FnMut(&[u8])) -> Result<u64> {
    let mut reader = BufReader::with_capacity(1 << 16, open(path)?);
    let mut line = Vec::new();
    let mut whole_bytes = 0;
    while !reader.fill_buf().at(path)?.is_empty() {
        line.clear();
        match GzDecoder::new(&mut reader).take(MAX_EVENT_BYTES).read_to_end(&mut line) {
            Ok(_) => each(line.trim_ascii_end()),
            // An error of the system says nothing about the content.
            Err(cause) if cause.raw_os_error().is_some() => return Err(cause).at(path),
            Err(_) => break,
        }
        whole_bytes = reader.stream_position().at(path)?;
    }
    Ok(whole_bytes)
}
