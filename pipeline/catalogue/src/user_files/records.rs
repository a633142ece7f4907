//! The rows and cells of a CSV or TSV file, whatever it is a table of.

use crate::text::{bare, is_comment};

pub(super) const SEPARATORS: [u8; 4] = [b'\t', b';', b',', b'|'];
/// The header and the first URLs are looked for in this many records.
pub(super) const SAMPLE_RECORDS: usize = 200;

pub(super) struct Record {
    pub line: usize,
    pub cells: Vec<String>,
}

impl Record {
    /// As a header: its first column that has one of these squeezed names.
    pub fn column(&self, names: &[&str]) -> Option<usize> {
        self.cells.iter().position(|cell| names.contains(&squeezed(cell).as_str()))
    }
}

pub(super) fn records(text: &str, separator: u8) -> impl Iterator<Item = Record> {
    let reader =
        csv::ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
    reader.into_records().map_while(Result::ok).filter_map(move |record| {
        // The reader counts from before any blank lines that it passed over.
        let position = record.position()?;
        let blank = text.as_bytes()[position.byte() as usize..].iter().take_while(|byte| **byte == b'\n').count();
        let cells: Vec<_> = record.iter().map(|cell| bare(cell).to_owned()).collect();
        // Tables also use the sign to number their rows.
        let is_number = |cell: &str| {
            cell.strip_prefix('#').is_some_and(|rest| rest.chars().next().is_none_or(|c| c.is_ascii_digit()))
        };
        let is_remark = cells.first().is_some_and(|first| is_comment(first) && !is_number(first));
        let says_something = !is_remark && cells.iter().any(|cell| !cell.is_empty() && cell != "#");
        says_something.then_some(Record { line: position.line() as usize + blank, cells })
    })
}

pub(super) fn squeezed(heading: &str) -> String {
    heading.chars().filter(char::is_ascii_alphanumeric).collect::<String>().to_ascii_lowercase()
}
