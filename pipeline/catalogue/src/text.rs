//! Reads a user's text file whole: gzipped or not, with any line ends, in UTF-8 or in UTF-16 with a byte-order mark.
//!
//! Every other encoding is refused, because guessing a code page would put garbled names under a signature.
//! [`crate::text_lines`] streams files that are too large to hold, with the same decoder.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use census_model::{
    Digest,
    files::{At, FileError},
    text::line_at,
};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

/// The largest file that is read, unpacked. The whole official registry takes about 50 MiB.
const MAX_BYTES: u64 = 1 << 30;

pub(crate) const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
/// Also the start of an `.xlsx` or `.ods` file.
pub(crate) const ZIP_MAGIC: &[u8] = b"PK\x03\x04";
pub(crate) const XLS_MAGIC: &[u8] = b"\xd0\xcf\x11\xe0";

/// The first bytes of formats that people bring and we do not read.
const OTHER_FORMATS: [(&[u8], &str); 9] = [
    (b"PAR1", "a Parquet file"),
    (b"ARROW1", "an Arrow file"),
    (b"SQLite format 3", "an SQLite database"),
    (b"%PDF-", "a PDF document"),
    (b"{\\rtf", "a rich text document"),
    (b"\x28\xb5\x2f\xfd", "a zstd archive"),
    (b"\xfd7zX", "an xz archive"),
    (b"BZh9", "a bzip2 archive"),
    (b"7z\xbc\xaf", "a 7z archive"),
];

/// Why a file's bytes cannot be read as text.
#[derive(Debug, thiserror::Error)]
pub(crate) enum TextError {
    #[error("it is larger than the limit of 1 GiB; split it into several files")]
    TooLarge,
    #[error("it is a spreadsheet or a zip archive; save it as CSV, or unpack it")]
    SpreadsheetOrZip,
    #[error("it is {0}, a format that we do not read; unpack it, or save it as CSV or plain text")]
    OtherFormat(&'static str),
    #[error("line {line}: it is not text in UTF-8, or in UTF-16 with a byte-order mark; save it as UTF-8")]
    Encoding { line: usize },
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// A user's file as UTF-8 with LF line ends.
pub struct TextFile {
    pub text: String,
    /// The hash of the file as it is stored.
    pub sha256: Digest,
    /// The size of the file as it is stored.
    pub bytes: u64,
}

impl TextFile {
    /// The path may also be a pipe, such as `/dev/stdin`.
    pub fn read(path: &Path) -> Result<Self, FileError> {
        Unpacked::read(path)?.into_text().map_err(|error| FileError::invalid(path, error))
    }
}

/// A user's file without its gzip wrapping, if it had one.
pub(crate) struct Unpacked {
    pub content: Vec<u8>,
    /// The hash of the file as it is stored.
    pub sha256: Digest,
    /// The size of the file as it is stored.
    pub bytes: u64,
}

impl Unpacked {
    pub fn read(path: &Path) -> Result<Self, FileError> {
        let mut content = read_all(File::open(path).at(path)?, path)?;
        let sha256 = Digest::of(&content);
        let bytes = content.len() as u64;
        if content.starts_with(GZIP_MAGIC) {
            content = read_all(MultiGzDecoder::new(content.as_slice()), path)?;
        }
        Ok(Self { content, sha256, bytes })
    }

    /// Text could have the magic word at the same offset, but not the zeros that pad a tar header.
    pub fn is_tar(&self) -> bool {
        self.content.get(257..262) == Some(b"ustar") && self.content[..257].contains(&0)
    }

    pub fn into_text(self) -> Result<TextFile, TextError> {
        if self.content.starts_with(ZIP_MAGIC) || self.content.starts_with(XLS_MAGIC) {
            return Err(TextError::SpreadsheetOrZip);
        }
        if let Some((_, format)) = OTHER_FORMATS.iter().find(|(magic, _)| self.content.starts_with(magic)) {
            return Err(TextError::OtherFormat(format));
        }
        let was_utf16 = is_utf16(&self.content);
        let mut decoded = Vec::with_capacity(self.content.len());
        utf8_reader(self.content.as_slice()).read_to_end(&mut decoded)?;
        drop(self.content);
        let text = with_lf_line_ends(checked_text(decoded, was_utf16)?);
        Ok(TextFile { text, sha256: self.sha256, bytes: self.bytes })
    }
}

fn read_all(reader: impl Read, path: &Path) -> Result<Vec<u8>, FileError> {
    let mut bytes = Vec::new();
    reader.take(MAX_BYTES + 1).read_to_end(&mut bytes).at(path)?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(FileError::invalid(path, TextError::TooLarge));
    }
    Ok(bytes)
}

/// Drops a byte-order mark, and transcodes UTF-16 that has one. Other bytes pass through for [`checked_text`] to judge.
pub(crate) fn utf8_reader<R: Read>(reader: R) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(reader)
}

/// Whether [`utf8_reader`] transcodes a file that starts with these bytes.
pub(crate) fn is_utf16(head: &[u8]) -> bool {
    Encoding::for_bom(head).is_some_and(|(encoding, _)| encoding != UTF_8)
}

/// Takes what [`utf8_reader`] gave, and fails with the line of the first thing in it that is not text.
pub(crate) fn checked_text(decoded: Vec<u8>, was_utf16: bool) -> Result<String, TextError> {
    match String::from_utf8(decoded) {
        Ok(text) => match first_fault(&text, was_utf16) {
            Some(offset) => Err(encoding_error_after(&text[..offset])),
            None => Ok(text),
        },
        Err(error) => {
            let valid = String::from_utf8_lossy(&error.as_bytes()[..error.utf8_error().valid_up_to()]);
            let offset = first_fault(&valid, was_utf16).unwrap_or(valid.len());
            Err(encoding_error_after(&valid[..offset]))
        }
    }
}

/// The offset of the first character that is valid UTF-8 and still shows that the file is not text.
fn first_fault(text: &str, was_utf16: bool) -> Option<usize> {
    if was_utf16 {
        // The decoder has no strict mode: it writes U+FFFD where UTF-16 is damaged.
        text.find(['\0', char::REPLACEMENT_CHARACTER])
    } else {
        // Binary files hold zeros, and so does UTF-16 without a mark.
        text.find('\0')
    }
}

fn encoding_error_after(valid: &str) -> TextError {
    let valid = with_lf_line_ends(valid.to_owned());
    TextError::Encoding { line: line_at(&valid, valid.len()) }
}

fn with_lf_line_ends(text: String) -> String {
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text }
}

/// A value without the white space, invisible marks and quotes that editors and spreadsheets put around it.
pub fn trim_value(value: &str) -> &str {
    const INVISIBLE: [char; 3] = ['\u{feff}', '\u{200b}', '\u{1a}'];
    const QUOTES: [char; 6] = ['"', '\'', '“', '”', '‘', '’'];
    value.trim_matches(|c: char| c.is_whitespace() || INVISIBLE.contains(&c) || QUOTES.contains(&c))
}

/// The entries of a file with one on each line, with their line numbers from 1. Blank lines, comments and trailing
/// separators are left out.
pub fn listed_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let numbered = text.lines().enumerate().map(|(index, line)| (index + 1, entry_of(line)));
    numbered.filter(|(_, entry)| !entry.is_empty() && !is_comment(entry))
}

fn entry_of(line: &str) -> &str {
    let value = trim_value(without_trailing_comment(line));
    trim_value(value.trim_end_matches([',', ';']))
}

/// A `#` starts a comment only after a space, since a URL may have a fragment.
fn without_trailing_comment(line: &str) -> &str {
    for (offset, _) in line.match_indices('#') {
        if line[..offset].ends_with([' ', '\t']) {
            return &line[..offset];
        }
    }
    line
}

pub(crate) fn is_comment(line: &str) -> bool {
    line.starts_with('#') || line.starts_with("//")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(bytes: &[u8]) -> Result<String, FileError> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        Ok(TextFile::read(file.path())?.text)
    }

    fn utf16(text: &str) -> Vec<u8> {
        text.encode_utf16().flat_map(u16::to_le_bytes).collect()
    }

    #[test]
    fn utf8_and_marked_utf16_give_the_same_text() {
        let big_endian: Vec<u8> = "\u{feff}é\r😀".encode_utf16().flat_map(u16::to_be_bytes).collect();
        for bytes in ["é\n😀".as_bytes(), "\u{feff}é\r\n😀".as_bytes(), &utf16("\u{feff}é\r\n😀"), &big_endian]
        {
            assert_eq!(read(bytes).unwrap(), "é\n😀");
        }
        assert_eq!(read("\u{fffd}".as_bytes()).unwrap(), "\u{fffd}");
    }

    #[test]
    fn any_other_encoding_is_refused_with_its_line() {
        let lone_surrogate = [utf16("\u{feff}a\nb\n"), vec![0x00, 0xd8], utf16("c")].concat();
        let half_a_character = [utf16("\u{feff}a\n"), vec![b'b']].concat();
        let cases: [(&[u8], usize); 6] = [
            (b"a\r\nb\r\nM\xfcller", 3),
            (b"a\rM\xfcller", 2),
            (b"\xef\xbb\xbfa\n\xfc", 2),
            (&utf16("no mark\né"), 1),
            (&lone_surrogate, 3),
            (&half_a_character, 2),
        ];
        for (bytes, line) in cases {
            let message = read(bytes).unwrap_err().to_string();
            assert!(message.contains(&format!("line {line}:")) && message.ends_with("save it as UTF-8"), "{message}");
        }
    }
}
