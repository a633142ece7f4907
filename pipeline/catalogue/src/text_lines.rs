//! Streams the lines of a text file that may be too large to hold, such as an access log.
//!
//! It reads the same packing and encodings as [`crate::text`]. Strangers write parts of a log, so a line that is not
//! text is reported as such and costs no other line.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Cursor, Read},
    path::Path,
};

use census_model::files::{At, FileError, Result};
use flate2::read::MultiGzDecoder;

use crate::{
    array_items::{ItemScanner, starts_array},
    text::{GZIP_MAGIC, XLS_MAGIC, ZIP_MAGIC, checked_text, is_utf16, utf8_reader},
};

pub const MAX_LINE_BYTES: usize = 1 << 20;
const BUFFER_BYTES: usize = 64 << 10;
/// How much is looked at to tell a JSON array.
const START_BYTES: u64 = 256;

const ZSTD_MAGIC: &[u8] = b"\x28\xb5\x2f\xfd";
const XZ_MAGIC: &[u8] = b"\xfd7zX";
const BZIP2_MAGIC: &[u8] = b"BZh9";

#[derive(Debug, PartialEq, Eq)]
pub enum Line {
    Text(String),
    /// It holds bytes that are not text in the file's encoding.
    NotText,
    /// It is longer than [`MAX_LINE_BYTES`].
    TooLong,
    /// The file cannot be read from here on, as when a gzip file is cut off. It is the last item.
    Broken,
}

/// An iterator over a file's lines, which may end in LF, CRLF or CR. If the file is one JSON array, each item is a line.
pub struct TextLines {
    reader: BufReader<Box<dyn Read>>,
    is_utf16: bool,
    /// Set if the file is one JSON array.
    items: Option<ItemScanner>,
    /// The last line ended in CR, so an LF that comes next belongs to it.
    follows_cr: bool,
    is_broken: bool,
}

impl TextLines {
    /// The path may also be a pipe, such as `/dev/stdin`.
    pub fn open(path: &Path) -> Result<Self> {
        let mut file = Peeked::new(File::open(path).at(path)?).at(path)?;
        if file.head.starts_with(GZIP_MAGIC) {
            let unpacked = Peeked::new(MultiGzDecoder::new(file.reader));
            file = unpacked.map_err(|_| FileError::invalid(path, "it is a damaged gzip file; leave it out"))?;
        }
        if [ZIP_MAGIC, XLS_MAGIC, ZSTD_MAGIC, XZ_MAGIC, BZIP2_MAGIC].contains(&file.head.as_slice()) {
            return Err(FileError::invalid(path, "it is a spreadsheet or an archive; save it as CSV, or unpack it"));
        }
        let mut text = utf8_reader(file.reader);
        let mut start = Vec::new();
        // A failure here comes again when the lines are read, and is reported then.
        text.by_ref().take(START_BYTES).read_to_end(&mut start).ok();
        Ok(Self {
            items: if starts_array(&start) { Some(ItemScanner::default()) } else { None },
            reader: BufReader::with_capacity(BUFFER_BYTES, Box::new(Cursor::new(start).chain(text))),
            is_utf16: is_utf16(&file.head),
            follows_cr: false,
            is_broken: false,
        })
    }

    /// The next line without its end, or `None` after the last. Of one that is too long, only a part is kept.
    fn read_line(&mut self) -> io::Result<Option<Vec<u8>>> {
        let mut line = Vec::new();
        loop {
            let buffer = match self.reader.fill_buf() {
                Ok([]) if line.is_empty() => return Ok(None),
                Ok([]) => return Ok(Some(line)),
                Ok(buffer) => buffer,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(error) => return Err(error),
            };
            let completes_crlf = self.follows_cr && buffer[0] == b'\n';
            self.follows_cr = false;
            if completes_crlf {
                self.reader.consume(1);
                continue;
            }
            let line_end = match &mut self.items {
                Some(items) => items.next_separator(buffer),
                None => buffer.iter().position(|byte| matches!(byte, b'\n' | b'\r')),
            };
            let length = line_end.unwrap_or(buffer.len());
            if line.len() <= MAX_LINE_BYTES {
                line.extend_from_slice(&buffer[..length]);
            }
            if let Some(end) = line_end {
                self.follows_cr = buffer[end] == b'\r';
                self.reader.consume(end + 1);
                if self.items.is_some() && line.trim_ascii().is_empty() {
                    line.clear();
                    continue;
                }
                return Ok(Some(line));
            }
            self.reader.consume(length);
        }
    }

    fn decode(&self, mut line: Vec<u8>) -> Line {
        if line.len() > MAX_LINE_BYTES {
            return Line::TooLong;
        }
        // Files that were joined have a byte-order mark in the middle.
        if line.starts_with(b"\xef\xbb\xbf") {
            line.drain(..3);
        }
        // Rotating a log by truncation leaves zeros before its first line.
        let zeros = line.iter().take_while(|byte| **byte == 0).count();
        line.drain(..zeros);
        match checked_text(line, self.is_utf16) {
            Ok(text) => Line::Text(text),
            Err(_) => Line::NotText,
        }
    }
}

impl Iterator for TextLines {
    type Item = Line;

    fn next(&mut self) -> Option<Line> {
        if self.is_broken {
            return None;
        }
        match self.read_line() {
            Ok(line) => Some(self.decode(line?)),
            Err(_) => {
                self.is_broken = true;
                Some(Line::Broken)
            }
        }
    }
}

/// A stream's first four bytes, and a reader that still has them. A pipe cannot seek back.
struct Peeked {
    head: Vec<u8>,
    reader: Box<dyn Read>,
}

impl Peeked {
    fn new(mut reader: impl Read + 'static) -> io::Result<Self> {
        let mut head = Vec::new();
        reader.by_ref().take(4).read_to_end(&mut head)?;
        let reader = Box::new(Cursor::new(head.clone()).chain(reader));
        Ok(Self { head, reader })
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

    fn text(line: &str) -> Line {
        Line::Text(line.to_owned())
    }

    fn utf16(text: &str) -> Vec<u8> {
        text.encode_utf16().flat_map(u16::to_le_bytes).collect()
    }

    fn gzip(bytes: &[u8]) -> Vec<u8> {
        let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        packer.write_all(bytes).unwrap();
        packer.finish().unwrap()
    }

    #[test]
    fn every_encoding_and_line_end_gives_the_same_lines() {
        let wide = utf16("\u{feff}é\r\n\r\nb");
        for bytes in ["\u{feff}é\n\nb\n".as_bytes(), "\0\0é\r\rb".as_bytes(), &wide, &gzip(&wide)] {
            assert_eq!(lines_of(bytes), [text("é"), text(""), text("b")]);
        }
    }

    #[test]
    fn a_line_that_is_not_text_costs_only_itself() {
        let lone_surrogate = [utf16("\u{feff}a\n"), vec![0x00, 0xd8], utf16("\nb")].concat();
        for bytes in [b"a\nM\xfcller\nb".as_slice(), &lone_surrogate] {
            assert_eq!(lines_of(bytes), [text("a"), Line::NotText, text("b")]);
        }
        assert_eq!(lines_of(&utf16("no\nmark")), [Line::NotText, Line::NotText]);
    }

    #[test]
    fn each_item_of_an_array_is_a_line_however_long_the_array_is() {
        let item = r#"{"a":[1,{"b":"],\"\\"}]}"#;
        let long = format!("\u{feff} [{}]\n", vec![item; 100_000].join(","));
        assert!(lines_of(long.as_bytes()).iter().eq(std::iter::repeat_n(&text(item), 100_000)));
        assert_eq!(lines_of(b"[\n{\n},\n{}"), [text("\n{\n}"), text("\n{}")]);
        assert_eq!(lines_of(b"[notice] a,b"), [text("[notice] a,b")]);
    }

    #[test]
    fn a_long_line_and_a_cut_file_cost_only_themselves() {
        let packed = gzip(format!("{}\nb\n", "a".repeat(MAX_LINE_BYTES + 1)).as_bytes());
        assert_eq!(lines_of(&packed[..packed.len() - 3]), [Line::TooLong, text("b"), Line::Broken]);
    }
}
