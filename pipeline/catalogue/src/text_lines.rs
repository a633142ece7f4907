//! The lines of a text file that may be too large to hold, in the packings and encodings that `text` reads.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Cursor, Read},
    path::Path,
};

use census_model::files::{At, FileError, Result};
use encoding_rs::{Decoder, Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use flate2::read::MultiGzDecoder;

pub const MAX_LINE_BYTES: usize = 1 << 20;
const BUFFER_BYTES: usize = 64 << 10;

#[derive(Debug, PartialEq, Eq)]
pub enum Line {
    Text(String),
    /// Past [`MAX_LINE_BYTES`].
    TooLong,
    /// The file cannot be read from here on, as when a gzip file is cut off. It is the last item.
    Broken,
}

/// Lines may end in LF, CRLF or CR. One that is not UTF-8 is read as Windows-1252.
pub struct TextLines {
    reader: Option<BufReader<Box<dyn Read>>>,
    follows_cr: bool,
}

impl TextLines {
    /// The path may also be a pipe, such as `/dev/stdin`.
    pub fn open(path: &Path) -> Result<Self> {
        let (mut head, mut reader) = peek(Box::new(File::open(path).at(path)?)).at(path)?;
        if head.starts_with(b"\x1f\x8b") {
            let unpacked = peek(Box::new(MultiGzDecoder::new(reader)));
            (head, reader) =
                unpacked.map_err(|_| FileError::invalid(path, "it is a damaged gzip file; leave it out"))?;
        }
        let archives: [&[u8]; 5] = [b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x28\xb5\x2f\xfd", b"\xfd7zX", b"BZh9"];
        if archives.contains(&&head[..]) {
            return Err(FileError::invalid(path, "it is a spreadsheet or an archive; save it as CSV, or unpack it"));
        }
        let encoding = match (Encoding::for_bom(&head), &head[..]) {
            (Some((encoding, _)), _) => encoding,
            (None, [1..=255, 0, ..]) => UTF_16LE,
            (None, [0, 1..=255, ..]) => UTF_16BE,
            _ => UTF_8,
        };
        if encoding != UTF_8 {
            reader = Box::new(Transcoded { reader, decoder: encoding.new_decoder(), ready: Cursor::default() });
        }
        Ok(Self::of(reader))
    }

    pub fn of(reader: Box<dyn Read>) -> Self {
        Self { reader: Some(BufReader::with_capacity(BUFFER_BYTES, reader)), follows_cr: false }
    }
}

impl Iterator for TextLines {
    type Item = Line;

    fn next(&mut self) -> Option<Line> {
        let reader = self.reader.as_mut()?;
        let mut line = Vec::new();
        loop {
            let buffer = match reader.fill_buf() {
                Ok([]) if line.is_empty() => return None,
                Ok([]) => break,
                Ok(buffer) => buffer,
                Err(why) if why.kind() == io::ErrorKind::Interrupted => continue,
                Err(_) => {
                    self.reader = None;
                    return Some(Line::Broken);
                }
            };
            if std::mem::take(&mut self.follows_cr) && buffer[0] == b'\n' {
                reader.consume(1);
                continue;
            }
            let end = buffer.iter().position(|byte| matches!(byte, b'\n' | b'\r'));
            if line.len() <= MAX_LINE_BYTES {
                line.extend_from_slice(&buffer[..end.unwrap_or(buffer.len())]);
            }
            self.follows_cr = end.is_some_and(|end| buffer[end] == b'\r');
            let taken = end.map_or(buffer.len(), |end| end + 1);
            reader.consume(taken);
            if end.is_some() {
                break;
            }
        }
        if line.len() > MAX_LINE_BYTES {
            return Some(Line::TooLong);
        }
        // Files that were joined have a mark in the middle.
        if line.starts_with(b"\xef\xbb\xbf") {
            line.drain(..3);
        }
        let legacy = |bytes: &[u8]| WINDOWS_1252.decode_without_bom_handling(bytes).0.into_owned();
        Some(Line::Text(String::from_utf8(line).unwrap_or_else(|other| legacy(other.as_bytes()))))
    }
}

/// The first bytes, and a reader that still has them.
fn peek(mut reader: Box<dyn Read>) -> io::Result<(Vec<u8>, Box<dyn Read>)> {
    let mut head = Vec::new();
    reader.by_ref().take(4).read_to_end(&mut head)?;
    Ok((head.clone(), Box::new(Cursor::new(head).chain(reader))))
}

struct Transcoded {
    reader: Box<dyn Read>,
    decoder: Decoder,
    ready: Cursor<Vec<u8>>,
}

impl Read for Transcoded {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while self.ready.fill_buf()?.is_empty() {
            let mut raw = [0; 8192];
            let length = self.reader.read(&mut raw)?;
            if length == 0 {
                break;
            }
            // Two bytes of UTF-16 give at most three of UTF-8.
            let mut text = String::with_capacity(2 * raw.len());
            let _ = self.decoder.decode_to_string(&raw[..length], &mut text, false);
            self.ready = Cursor::new(text.into_bytes());
        }
        self.ready.read(out)
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write as _;

    use super::*;

    fn lines_of(bytes: &[u8]) -> Vec<Line> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        TextLines::open(file.path()).unwrap().collect()
    }

    fn gzip(bytes: &[u8]) -> Vec<u8> {
        let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        packer.write_all(bytes).unwrap();
        packer.finish().unwrap()
    }

    #[test]
    fn every_encoding_and_line_end_gives_the_same_lines() {
        let wide: Vec<_> = "\u{feff}é\r\n\r\nb".encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in ["\u{feff}é\n\nb\n".as_bytes(), b"\xe9\r\rb", &wide, &gzip(&wide)] {
            assert_eq!(lines_of(bytes), ["é", "", "b"].map(|text| Line::Text(text.to_owned())));
        }
    }

    #[test]
    fn a_long_line_and_a_cut_file_cost_only_themselves() {
        let packed = gzip(format!("{}\nb\n", "a".repeat(MAX_LINE_BYTES + 1)).as_bytes());
        assert_eq!(lines_of(&packed[..packed.len() - 3]), [Line::TooLong, Line::Text("b".to_owned()), Line::Broken]);
    }
}
