//! Cuts a CSV or TSV file into records and cells, for the readers of each kind of table.

use crate::text::{is_comment, trim_value};

/// The separators, in the order in which they are tried.
pub(super) const SEPARATORS: [u8; 4] = [b'\t', b';', b',', b'|'];
/// The header and the first URLs are looked for in this many records.
const SAMPLE_RECORDS: usize = 200;

pub(super) struct Record {
    /// The line on which it starts, from 1.
    pub line: usize,
    /// Trimmed, and never all empty.
    pub cells: Vec<String>,
}

impl Record {
    /// Empty if the record is too short to have this column.
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    /// Taking this record as a header, its first column with one of these [`normalized`] headings.
    pub fn column(&self, headings: &[&str]) -> Option<usize> {
        self.cells.iter().position(|cell| headings.contains(&normalized(cell).as_str()))
    }
}

/// Every record that is neither blank nor a comment.
pub(super) fn records(text: &str, separator: u8) -> impl Iterator<Item = Record> {
    let reader =
        csv::ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
    // A flexible reader of valid UTF-8 in memory has no way to fail.
    reader.into_records().map_while(Result::ok).filter_map(move |record| {
        let cells: Vec<_> = record.iter().map(|cell| trim_value(cell).to_owned()).collect();
        if is_blank(&cells) || is_comment_row(&cells) {
            return None;
        }
        Some(Record { line: first_line(text, record.position()?), cells })
    })
}

/// The first records, from which a table's layout is worked out.
pub(super) fn sample(text: &str, separator: u8) -> Vec<Record> {
    records(text, separator).take(SAMPLE_RECORDS).collect()
}

/// The reader's position lies before any blank lines that it skipped.
fn first_line(text: &str, position: &csv::Position) -> usize {
    let from_position = &text.as_bytes()[position.byte() as usize..];
    let blank_lines = from_position.iter().take_while(|byte| **byte == b'\n').count();
    position.line() as usize + blank_lines
}

fn is_blank(cells: &[String]) -> bool {
    cells.iter().all(|cell| cell.is_empty() || cell == "#")
}

fn is_comment_row(cells: &[String]) -> bool {
    cells.first().is_some_and(|first| is_comment(first) && !is_row_number(first))
}

/// Tables also use `#` to head a column of row numbers, and write those as `#1`.
fn is_row_number(cell: &str) -> bool {
    cell.strip_prefix('#').is_some_and(|rest| rest.chars().next().is_none_or(|c| c.is_ascii_digit()))
}

/// A heading's ASCII letters and digits in lower case, so that `Server URL` and `server_url` are one.
pub(super) fn normalized(heading: &str) -> String {
    heading.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect()
}
