//! Text files as people save them: packed or not, in any common encoding, with any line ends.

use std::{fs::File, io::Read, path::Path};

use census_model::{
    Digest,
    files::{At, FileError, Result},
};
use encoding_rs::{Encoding, UTF_16BE, UTF_16LE, WINDOWS_1252};
use flate2::read::MultiGzDecoder;

/// The largest file that is read, unpacked. The whole official registry takes about 50 MiB.
const MAX_BYTES: u64 = 1 << 30;

/// A user's file as UTF-8 with LF line ends.
pub struct TextFile {
    pub text: String,
    /// Of the file as it is stored.
    pub sha256: Digest,
    pub bytes: u64,
}

impl TextFile {
    /// The path may also be a pipe, such as `/dev/stdin`.
    pub fn read(path: &Path) -> Result<Self> {
        Unpacked::read(path)?.into_text().map_err(|why| FileError::invalid(path, why))
    }
}

/// A user's file without its gzip wrapping, if it had one.
pub(crate) struct Unpacked {
    pub content: Vec<u8>,
    pub sha256: Digest,
    pub bytes: u64,
}

impl Unpacked {
    pub fn read(path: &Path) -> Result<Self> {
        let stored = read_all(File::open(path).at(path)?, path)?;
        let sha256 = Digest::of(&stored);
        let bytes = stored.len() as u64;
        let content =
            if stored.starts_with(b"\x1f\x8b") { read_all(MultiGzDecoder::new(&*stored), path)? } else { stored };
        Ok(Self { content, sha256, bytes })
    }

    pub fn is_tar(&self) -> bool {
        self.content.get(257..262) == Some(b"ustar") && self.content[..257].contains(&0)
    }

    pub fn into_text(self) -> std::result::Result<TextFile, &'static str> {
        let text = decode(self.content)?;
        let text = if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text };
        Ok(TextFile { text, sha256: self.sha256, bytes: self.bytes })
    }
}

fn read_all(reader: impl Read, path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(MAX_BYTES + 1).read_to_end(&mut bytes).at(path)?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(FileError::invalid(path, "it is larger than the limit of 1 GiB; split it into several files"));
    }
    Ok(bytes)
}

fn decode(mut bytes: Vec<u8>) -> std::result::Result<String, &'static str> {
    if bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\xd0\xcf\x11\xe0") {
        return Err("it is a spreadsheet or a zip archive; save it as CSV, or unpack it");
    }
    let text = match (Encoding::for_bom(&bytes), &bytes[..]) {
        (Some((encoding, mark)), _) if encoding != encoding_rs::UTF_8 => {
            encoding.decode_without_bom_handling(&bytes[mark..]).0.into_owned()
        }
        (None, [1..=255, 0, ..]) => UTF_16LE.decode_without_bom_handling(&bytes).0.into_owned(),
        (None, [0, 1..=255, ..]) => UTF_16BE.decode_without_bom_handling(&bytes).0.into_owned(),
        (mark, _) => {
            bytes.drain(..mark.map_or(0, |(_, length)| length));
            String::from_utf8(bytes).unwrap_or_else(|other| WINDOWS_1252.decode(other.as_bytes()).0.into_owned())
        }
    };
    if text.contains('\0') { Err("it is not text; save it as UTF-8") } else { Ok(text) }
}

/// Without the white space, invisible marks and quotes that editors and spreadsheets put around a value.
pub fn bare(value: &str) -> &str {
    value.trim_matches(|c: char| c.is_whitespace() || "\u{feff}\u{200b}\u{1a}\"'“”‘’".contains(c))
}

/// The lines that say something, numbered from 1, without comments and trailing separators.
pub fn listed_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.lines().zip(1..).filter_map(|(line, number)| {
        let comment = line.match_indices('#').find(|(at, _)| line[..*at].ends_with([' ', '\t']));
        let line = bare(bare(&line[..comment.map_or(line.len(), |(at, _)| at)]).trim_end_matches([',', ';']));
        (!line.is_empty() && !is_comment(line)).then_some((number, line))
    })
}

pub(crate) fn is_comment(line: &str) -> bool {
    line.starts_with('#') || line.starts_with("//")
}
