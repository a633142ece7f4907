//! Cuts a log into rows. The content decides between JSON Lines and a table.

use std::collections::VecDeque;

use census_catalogue::{
    text::bare,
    text_lines::{Line, MAX_LINE_BYTES, TextLines},
};
use census_model::json::Json;

use super::{
    Flaw,
    columns::{Columns, Places, Values},
};

const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];
/// How far a quoted cell may run. A stray quote must not swallow the rest of the log.
const MAX_ROW_LINES: usize = 100;

struct Table {
    header: Vec<String>,
    separator: char,
    places: Places,
}

pub(super) struct Rows<'a> {
    columns: &'a Columns,
    lines: TextLines,
    /// Read in search of a closing quote, and not yet taken.
    ahead: VecDeque<Line>,
    number: u64,
    table: Option<Table>,
    has_json: bool,
}

impl<'a> Rows<'a> {
    pub fn new(lines: TextLines, columns: &'a Columns) -> Self {
        Self { columns, lines, ahead: VecDeque::new(), number: 0, table: None, has_json: false }
    }

    /// Gives each row with the number of its first line.
    pub fn for_each(mut self, mut take: impl FnMut(u64, Result<Values<'_>, Flaw>)) {
        while let Some(line) = self.ahead.pop_front().or_else(|| self.lines.next()) {
            self.number += 1;
            let number = self.number;
            match line {
                Line::Text(text) => self.read(&text, |row| take(number, row)),
                Line::TooLong => take(number, Err(Flaw::TooLong)),
                Line::Broken => take(number, Err(Flaw::CutOff)),
            }
        }
    }

    fn read(&mut self, line: &str, take: impl FnOnce(Result<Values<'_>, Flaw>)) {
        // Rotating a log by truncation leaves zeros before its first line.
        let line = line.trim_start_matches('\0');
        let plain = bare(line);
        if plain.chars().all(|c| SEPARATORS.contains(&c) || "\" ".contains(c)) || plain.starts_with("sep=") {
            return;
        }
        let is_braced = plain.starts_with('{');
        if is_braced && let Ok(object) = Json::parse(plain.trim_end_matches(',')) {
            // A banner before the first object may have looked like a header.
            (self.table, self.has_json) = (None, true);
            return take(Ok(self.columns.of_object(object)));
        }
        if self.table.is_none() && (self.has_json || is_braced) && !plain.starts_with('#') {
            return take(Err(Flaw::NotJson));
        }
        let Some(table) = &self.table else {
            self.table = self.header(line);
            if self.table.is_none() && !plain.starts_with('#') {
                take(Err(Flaw::NoHeader));
            }
            return;
        };
        let cells = self.row(line, table.separator, table.header.len());
        match (cells, &self.table) {
            // Files that were joined repeat their header.
            (Some(cells), Some(table)) if cells == table.header => {}
            (Some(cells), Some(table)) => take(Ok(table.places.values(&cells))),
            _ if plain.starts_with('#') => {}
            _ => take(Err(Flaw::WrongCells)),
        }
    }

    fn header(&self, line: &str) -> Option<Table> {
        // A member of an indented object could pass for a header, and its addresses would then be shown as methods.
        if line.contains("\":") {
            return None;
        }
        let tables = SEPARATORS.into_iter().filter_map(|separator| {
            let header = split(line, separator)?;
            Some(Table { places: self.columns.of_header(&header)?, header, separator })
        });
        tables.max_by_key(|table| table.header.len())
    }

    /// The cells of the row that starts with `line`. Further lines are used up only if they complete it.
    fn row(&mut self, line: &str, separator: char, width: usize) -> Option<Vec<String>> {
        let mut cells = split(line, separator);
        let mut text = line.to_owned();
        let mut joined = 0;
        while cells.is_none() && joined < MAX_ROW_LINES && text.len() <= MAX_LINE_BYTES {
            if self.ahead.len() == joined {
                self.ahead.push_back(self.lines.next()?);
            }
            let Line::Text(more) = &self.ahead[joined] else { return None };
            // A line that is a whole row by itself shows that the quote was a stray one.
            if width > 2 && split(more, separator).is_some_and(|cells| cells.len() == width) {
                return None;
            }
            text.extend(["\n", more]);
            (cells, joined) = (split(&text, separator), joined + 1);
        }
        let fits = |cells: &Vec<String>| cells.get(width..).is_some_and(|more| more.iter().all(|it| it.is_empty()));
        let cells = cells.filter(fits)?;
        self.ahead.drain(..joined);
        self.number += joined as u64;
        Some(cells)
    }
}

/// `None` if a quote is still open at the end. A library's reader would not say so, and would read on.
fn split(row: &str, separator: char) -> Option<Vec<String>> {
    let mut cells = Vec::new();
    let mut cell = String::new();
    let mut is_quoted = false;
    let mut characters = row.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '"' if is_quoted && characters.next_if_eq(&'"').is_some() => cell.push('"'),
            '"' if is_quoted || cell.trim_start().is_empty() => is_quoted = !is_quoted,
            _ if character == separator && !is_quoted => cells.push(std::mem::take(&mut cell)),
            _ => cell.push(character),
        }
    }
    cells.push(cell);
    (!is_quoted).then_some(cells)
}
