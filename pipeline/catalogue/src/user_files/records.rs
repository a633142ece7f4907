//! Cuts a CSV, TSV or Markdown table into records and cells, for the readers of each kind of table.

use super::markdown;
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
    /// Markdown marks it as the header of a table.
    pub is_marked_header: bool,
}

impl Record {
    /// Empty if the record is too short to have this column.
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    /// Whether it has a value beyond this many columns, as when a separator in a cell was not quoted.
    pub fn is_wider_than(&self, width: usize) -> bool {
        self.cells.iter().skip(width).any(|cell| !cell.is_empty())
    }

    /// Taking this record as a header, its first column with one of these [`normalized`] headings.
    pub fn column(&self, headings: &[&str]) -> Option<usize> {
        self.cells.iter().position(|cell| headings.contains(&normalized(cell).as_str()))
    }
}

/// The reason for a row that [`Record::is_wider_than`] its header.
pub(super) const TOO_WIDE: &str = "it has more cells than the header; quote any cell that holds the separator";

/// Every record that is neither blank nor a comment.
pub(super) fn records(text: &str, separator: u8) -> impl Iterator<Item = Record> {
    let all: Box<dyn Iterator<Item = Record> + '_> = if separator == b'|' && markdown::has_table(text) {
        Box::new(markdown_records(text))
    } else {
        Box::new(csv_records(text, separator))
    };
    all.filter(|record| !is_blank(&record.cells))
}

fn csv_records(text: &str, separator: u8) -> impl Iterator<Item = Record> {
    let reader =
        csv::ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
    // A flexible reader of valid UTF-8 in memory has no way to fail.
    reader.into_records().map_while(Result::ok).filter_map(move |record| {
        let cells: Vec<_> = record.iter().map(value_of).collect();
        if is_comment_row(&cells) {
            return None;
        }
        Some(Record { line: first_line(text, record.position()?), cells, is_marked_header: false })
    })
}

fn markdown_records(text: &str) -> impl Iterator<Item = Record> {
    let next_lines = text.lines().skip(1).chain([""]);
    text.lines().zip(next_lines).zip(1..).filter_map(|((line, next), number)| {
        let is_marked_header = markdown::is_under_header(next);
        if markdown::is_ruler(line.trim()) || (is_comment(line) && !is_marked_header) {
            return None;
        }
        let cells = markdown::cells(line).iter().map(|cell| value_of(cell)).collect();
        Some(Record { line: number, cells, is_marked_header })
    })
}

fn value_of(cell: &str) -> String {
    markdown::unmarked(trim_value(cell)).to_owned()
}

/// The line of a quote that is not closed: a later line of its cell has a value that `starts_row`.
pub(super) fn open_quote(text: &str, separator: u8, starts_row: fn(&str) -> bool) -> Option<usize> {
    let sign = char::from(separator);
    let is_row = |line: &str| line.contains(sign) && line.split(sign).map(trim_value).any(starts_row);
    let swallows_rows = |record: &Record| record.cells.iter().any(|cell| cell.lines().skip(1).any(is_row));
    records(text, separator).find(swallows_rows).map(|record| record.line)
}

/// The separators that the text may have. In a Markdown table, commas and semicolons are only text.
pub(super) fn separators(text: &str) -> &'static [u8] {
    if markdown::has_table(text) { b"|" } else { &SEPARATORS }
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
