//! Reads a plain list with a URL on each line. Every other line becomes an item too, and is rejected with its reason.

use census_model::frame::SourceFormat;

use super::{Contents, item, looks_like_url, table};
use crate::text::listed_lines;

pub(super) fn read(text: &str) -> Contents<'_> {
    let lines = listed_lines(text).skip(heading_lines(text));
    let items =
        lines.flat_map(|(number, line)| urls_in(line).into_iter().map(move |url| item(format!("line {number}"), url)));
    Contents::whole(SourceFormat::UrlList, items)
}

/// How many lines a heading such as `URL` takes, with any title above it.
fn heading_lines(text: &str) -> usize {
    let mut above_first_url = listed_lines(text).take_while(|(_, line)| !looks_like_url(line));
    match above_first_url.position(|(_, line)| table::is_url_heading(line)) {
        Some(index) => index + 1,
        None => 0,
    }
}

/// The line's cells if each is a URL, or else the whole line. A query may hold separators of its own.
fn urls_in(line: &str) -> Vec<&str> {
    let cells: Vec<_> = line.split([',', ';', '|']).map(str::trim).collect();
    if !line.contains('?') && cells.iter().all(|cell| looks_like_url(cell)) { cells } else { vec![line] }
}
