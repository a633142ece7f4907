//! Cuts a log into rows. The content decides between JSON Lines, the combined log format and a table.
//!
//! Each line is part of a row, or is reported with its flaw, unless it is blank, a comment or a header.

use std::collections::VecDeque;

use census_catalogue::{
    text::trim_value,
    text_lines::{Line, MAX_LINE_BYTES},
};
use census_model::json::Json;

use super::{
    Flaw,
    cells::Splitter,
    columns::{Columns, Positions, Values},
    combined,
};

const SEPARATORS: [u8; 4] = [b',', b';', b'\t', b'|'];
/// How far a quoted cell may run. A stray quote must not swallow the rest of the log.
const MAX_ROW_LINES: usize = 100;

/// Gives `take` each row, or its flaw, with the number of its first line.
pub(super) fn for_each_row(
    lines: impl Iterator<Item = Line>,
    columns: &Columns,
    mut take: impl FnMut(u64, Result<Values<'_>, Flaw>),
) {
    let mut reader = RowReader {
        columns,
        lines: Lookahead { lines, peeked: VecDeque::new(), number: 0 },
        splitters: SEPARATORS.map(Splitter::new),
        format: Format::Unknown,
    };
    while let Some(line) = reader.lines.next() {
        let number = reader.lines.number;
        match line {
            Line::Text(text) => reader.read(&text, |row| take(number, row)),
            Line::NotText => take(number, Err(Flaw::NotText)),
            Line::TooLong => take(number, Err(Flaw::TooLong)),
            Line::Broken => take(number, Err(Flaw::CutOff)),
        }
    }
}

/// What the lines so far have shown the log to be.
enum Format {
    Unknown,
    JsonLines,
    Combined,
    Table(Box<Table>),
}

struct Table {
    header: Vec<String>,
    /// The index of its separator in [`SEPARATORS`].
    separator: usize,
    positions: Positions,
}

struct RowReader<'a, L> {
    columns: &'a Columns,
    lines: Lookahead<L>,
    /// One for each of [`SEPARATORS`].
    splitters: [Splitter; 4],
    format: Format,
}

impl<L: Iterator<Item = Line>> RowReader<'_, L> {
    /// Calls `take` unless the line is blank, a comment or a header.
    fn read(&mut self, line: &str, take: impl FnOnce(Result<Values<'_>, Flaw>)) {
        let trimmed = trim_value(line);
        if is_filler(trimmed) {
            return;
        }
        let starts_like_object = trimmed.starts_with('{');
        if starts_like_object && let Ok(object) = Json::parse(trimmed.trim_end_matches(',')) {
            // This holds even for a table, since a banner before the first object may have looked like a header.
            self.format = Format::JsonLines;
            take(Ok(self.columns.values_in(object)));
            return;
        }
        let is_comment = trimmed.starts_with('#');
        if !is_comment
            && !starts_like_object
            && !matches!(self.format, Format::Table(_))
            && let Some(values) = combined::values_in(line)
        {
            self.format = Format::Combined;
            take(Ok(values));
            return;
        }
        match &self.format {
            Format::Table(table) => {
                match self.lines.complete_row(line, &mut self.splitters[table.separator], table.header.len()) {
                    // Files that were joined repeat their header.
                    Some(cells) if cells == table.header => {}
                    Some(cells) => take(Ok(table.positions.values(&cells))),
                    None if is_comment => {}
                    None => take(Err(Flaw::WrongCells)),
                }
            }
            Format::JsonLines if !is_comment => take(Err(Flaw::NotJson)),
            Format::Combined if is_comment => {}
            Format::Combined => take(Err(Flaw::NotCombined)),
            Format::Unknown if starts_like_object => take(Err(Flaw::NotJson)),
            // A header may start with `#`.
            Format::Unknown | Format::JsonLines => match self.table_headed_by(line) {
                Some(table) => self.format = Format::Table(Box::new(table)),
                None if is_comment => {}
                None => take(Err(Flaw::NoHeader)),
            },
        }
    }

    /// `None` unless the line is a header. The separator is the one that gives the most columns.
    fn table_headed_by(&mut self, line: &str) -> Option<Table> {
        // A member of an indented object could pass for a header, and its addresses would then be shown as methods.
        if line.contains("\":") {
            return None;
        }
        let tables = self.splitters.iter_mut().enumerate().filter_map(|(separator, splitter)| {
            let header = splitter.split(line)?;
            let positions = self.columns.positions_in(&header)?;
            Some(Table { header, separator, positions })
        });
        tables.max_by_key(|table| table.header.len())
    }
}

/// A blank line, a row of empty cells, or a spreadsheet's note of its separator.
fn is_filler(line: &str) -> bool {
    let is_blank = line.bytes().all(|byte| SEPARATORS.contains(&byte) || byte == b'"' || byte == b' ');
    is_blank || line.starts_with("sep=")
}

/// Numbered lines, with a look at those to come.
struct Lookahead<L> {
    lines: L,
    /// Read in search of a closing quote, and not yet taken.
    peeked: VecDeque<Line>,
    /// The number of the last line that was taken.
    number: u64,
}

impl<L: Iterator<Item = Line>> Lookahead<L> {
    fn next(&mut self) -> Option<Line> {
        let line = self.peeked.pop_front().or_else(|| self.lines.next())?;
        self.number += 1;
        Some(line)
    }

    /// The text of a coming line, counted from 0. `None` at the end, or if that line is unreadable.
    fn peek(&mut self, index: usize) -> Option<&str> {
        while self.peeked.len() <= index {
            self.peeked.push_back(self.lines.next()?);
        }
        match &self.peeked[index] {
            Line::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The cells of the row that starts with `first_line`, if it has `width` of them. Further lines are taken only
    /// if they complete it.
    fn complete_row(&mut self, first_line: &str, splitter: &mut Splitter, width: usize) -> Option<Vec<String>> {
        let mut row = first_line.to_owned();
        let mut further_lines = 0;
        let cells = loop {
            if let Some(cells) = splitter.split(&row) {
                break cells;
            }
            if further_lines == MAX_ROW_LINES || row.len() > MAX_LINE_BYTES {
                return None;
            }
            let next_line = self.peek(further_lines)?;
            // A line that is a whole row by itself shows that the quote was a stray one.
            if width > 2 && splitter.split(next_line).is_some_and(|cells| cells.len() == width) {
                return None;
            }
            row.push('\n');
            row.push_str(next_line);
            further_lines += 1;
        };
        // Spreadsheets pad rows with empty cells.
        if cells.len() < width || cells[width..].iter().any(|cell| !cell.is_empty()) {
            return None;
        }
        self.peeked.drain(..further_lines);
        self.number += further_lines as u64;
        Some(cells)
    }
}
