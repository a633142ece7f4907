//! Reads a dump of the registry: a page, several pages, a bare array, or JSON Lines. URLs in any of those shapes are read here too.

use census_model::{evidence::Item, frame::SourceFormat, json::Json, text::line_at};

use super::{Contents, client_config, is_plain_name, item, known_transport, unusable_item, url_item};
use crate::{registry, text::is_comment};

/// Why a text is not a dump.
#[derive(Debug, thiserror::Error)]
pub(super) enum DumpError {
    #[error("it is a client's configuration")]
    IsClientConfig,
    #[error("it is JSON of another kind")]
    OtherJson,
    #[error("it ends in the middle of its JSON on line {line}; mend it, or download it again")]
    Truncated { line: usize },
    #[error("it stops being JSON on line {line}; mend it, or download it again")]
    NotJson { line: usize },
}

/// One top-level part of a dump.
#[derive(Clone, Copy)]
enum Part<'a> {
    Value(Json<'a>),
    /// In JSON Lines, a line that is not JSON costs no other line.
    BrokenLine(&'a str),
}

impl<'a> Part<'a> {
    fn names_next_page(self) -> bool {
        matches!(self, Self::Value(page) if registry::next_cursor(page).is_some())
    }

    /// The rows of a page or an array. Anything else is one row.
    fn rows(self) -> Vec<&'a str> {
        let value = match self {
            Self::Value(value) => value,
            Self::BrokenLine(line) => return vec![line],
        };
        let list = value.get("servers").unwrap_or(value);
        if list.is_array() { list.items().map(Json::text).collect() } else { vec![value.text()] }
    }
}

pub(super) fn read(text: &str) -> Result<Contents<'_>, DumpError> {
    let parts = if is_json_lines(text) { json_lines(text) } else { concatenated_values(text)? };
    if let [Part::Value(only)] = parts[..] {
        if client_config::is_config(only) {
            return Err(DumpError::IsClientConfig);
        }
        if only.is_object() && only.pick(["servers", "server", "name", "url"]).iter().all(Option::is_none) {
            return Err(DumpError::OtherJson);
        }
    }
    let names_next_page = parts.last().is_some_and(|last| last.names_next_page());
    let has_broken_line = parts.iter().any(|part| matches!(part, Part::BrokenLine(_)));
    let is_cut_short = names_next_page || has_broken_line;
    let rows: Vec<_> = parts.into_iter().flat_map(Part::rows).collect();
    if is_url_list(&rows) {
        let items = rows.into_iter().zip(1..).map(|(row, number)| listed_url(row, number));
        return Ok(Contents { format: SourceFormat::UrlList, is_cut_short, items: Box::new(items) });
    }
    let items = rows.into_iter().zip(1..).map(|(row, number)| item(format!("row {number}"), row));
    Ok(Contents { format: SourceFormat::RegistryDump, is_cut_short, items: Box::new(items) })
}

/// Some row has a URL, and none is a registry's.
fn is_url_list(rows: &[&str]) -> bool {
    let values = || rows.iter().filter_map(|row| Json::parse(row).ok());
    !values().any(is_registry_row) && values().any(|row| url_of(row).is_some())
}

fn is_registry_row(row: Json<'_>) -> bool {
    row.pick(["server", "remotes", "packages"]).iter().any(Option::is_some)
}

/// Whether the text is sound JSON with a registry's row in it.
pub(super) fn has_registry_rows(text: &str) -> bool {
    let parts = concatenated_values(text).unwrap_or_default();
    let mut rows = parts.into_iter().flat_map(Part::rows);
    rows.any(|row| Json::parse(row).is_ok_and(is_registry_row))
}

/// A string, or the `url` of an object.
fn url_of(row: Json<'_>) -> Option<String> {
    row.as_str().or_else(|| row.string("url")).map(Into::into)
}

fn listed_url(row: &str, number: usize) -> Item {
    let place = format!("item {number}");
    let Ok(row) = Json::parse(row) else { return unusable_item(place, row, "it is not JSON") };
    let transport = row.string("type").or_else(|| row.string("transport"));
    Item {
        name: row.string("name").filter(|name| is_plain_name(name)).map(Into::into),
        transport: transport.as_deref().and_then(known_transport),
        ..url_item(place, &url_of(row).unwrap_or_default())
    }
}

fn content_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim).filter(|line| !line.is_empty() && !is_comment(line))
}

/// Either of the first two lines may be the whole object that shows it, since the other may be damaged.
fn is_json_lines(text: &str) -> bool {
    let mut lines = content_lines(text);
    let (Some(first), Some(second)) = (lines.next(), lines.next()) else { return false };
    let is_object = |line: &str| line.starts_with('{') && Json::parse(line).is_ok();
    // A brace alone on its line opens an indented document.
    first.starts_with('{') && first != "{" && (is_object(first) || is_object(second))
}

fn json_lines(text: &str) -> Vec<Part<'_>> {
    content_lines(text).map(|line| Json::parse(line).map_or(Part::BrokenLine(line), Part::Value)).collect()
}

/// One value after another, as when pages were appended to one file, with comment lines between them.
fn concatenated_values(text: &str) -> Result<Vec<Part<'_>>, DumpError> {
    let mut parts = Vec::new();
    let mut rest = text;
    while !rest.trim_start().is_empty() {
        if is_comment(rest.trim_start()) {
            rest = rest.trim_start().split_once('\n').map_or("", |(_, after)| after);
            continue;
        }
        let (value, after) = Json::parse_prefix(rest).map_err(|offset| {
            let line = line_at(text, text.len() - rest.len() + offset);
            if offset == rest.len() { DumpError::Truncated { line } } else { DumpError::NotJson { line } }
        })?;
        parts.push(Part::Value(value));
        rest = after;
    }
    Ok(parts)
}
