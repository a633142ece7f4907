//! Reads a plain or Markdown list with a URL on each line. Every other line is an item too, and is rejected.

use census_model::{endpoint::has_template, evidence::Item, frame::SourceFormat};

use super::{Contents, could_be_address, item, looks_like_url, markdown, table, unusable_item, url_item};
use crate::text::listed_lines;

const SEPARATORS: [char; 3] = [',', ';', '|'];

pub(super) fn read(text: &str) -> Contents<'_> {
    let heading = heading_line(text);
    let lines = listed_lines(text).filter(move |(number, line)| {
        let is_title = *number <= heading && !could_be_address(line);
        !is_title && !markdown::is_ruler(line)
    });
    Contents::whole(SourceFormat::UrlList, lines.flat_map(|(number, line)| items_of(number, line)))
}

pub(super) fn has_url(text: &str) -> bool {
    let mut items = listed_lines(text).flat_map(|(number, line)| items_of(number, line));
    items.any(|item| item.text.is_some_and(|text| looks_like_url(&text)))
}

/// The number of the line with a heading such as `URL`, or 0.
fn heading_line(text: &str) -> usize {
    let mut above_first_url = listed_lines(text).take_while(|(_, line)| !line.contains("://"));
    above_first_url.find(|(_, line)| table::is_url_heading(line)).map_or(0, |(number, _)| number)
}

fn items_of(number: usize, line: &str) -> Vec<Item> {
    let place = || format!("line {number}");
    if let Some(listed) = markdown::list_item(line) {
        return match markdown::urls_in(listed)[..] {
            [] => vec![url_item(place(), markdown::unmarked(listed))],
            [url] => vec![item(place(), url)],
            _ => vec![unusable_item(place(), line, "it has several URLs, and only one can be the server's")],
        };
    }
    let line = markdown::unmarked(line);
    // A query may hold separators of its own.
    let cells: Vec<_> = line.split(SEPARATORS).map(str::trim).collect();
    if !line.contains('?') && cells.iter().all(|cell| looks_like_url(cell)) {
        return cells.into_iter().map(|url| url_item(place(), url)).collect();
    }
    if has_second_cell(line) {
        let reason = "more follows the URL; if a comma, semicolon or bar belongs to it, percent-encode that";
        return vec![unusable_item(place(), line, reason)];
    }
    vec![url_item(place(), line)]
}

/// A path parameter such as `;v=1` is part of its URL.
fn has_second_cell(line: &str) -> bool {
    let before_query = line.split('?').next().unwrap_or(line);
    let mut after_semicolons = before_query.split(';').skip(1);
    let is_url = looks_like_url(line) || has_template(line);
    is_url && (before_query.contains([',', '|']) || after_semicolons.any(|part| !part.contains('=')))
}
