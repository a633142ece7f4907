//! Reads another observer's rows: an `endpoint`, a `digest` and a `read_at` each, as JSON Lines, JSON or CSV.

use std::{collections::BTreeMap, path::Path};

use base64::{Engine as _, prelude::BASE64_STANDARD};
use census_catalogue::text::TextFile;
use census_model::{
    Digest,
    endpoint::identify,
    files::{self, FileError},
    json::Json,
    text::line_at,
};

use super::{
    Observer,
    reading::{Reading, Side},
};

const COLUMNS: [&str; 3] = ["endpoint", "digest", "read_at"];

/// The cells of [`COLUMNS`]. One that is null or absent is empty.
type Row = [String; 3];

pub(super) fn read(path: &Path, name: &str) -> files::Result<Side> {
    let text = TextFile::read(path)?.text;
    let rows = if text.trim_start().starts_with(['{', '[']) { json_rows(&text) } else { csv_rows(&text) };
    let rows = rows.map_err(|why| FileError::invalid(Path::new(name), why))?;
    let mut side =
        Side { observer: Observer::of_file(name), readings: BTreeMap::new(), unread: BTreeMap::new(), lists: None };
    for row in &rows {
        match reading_of(row) {
            Some((endpoint, reading)) => side.readings.entry(endpoint).or_default().push(reading),
            None => side.observer.unusable_rows += 1,
        }
    }
    if side.readings.is_empty() {
        return Err(FileError::invalid(
            Path::new(name),
            "it is no release's folder, and has no row with an `endpoint`, a `digest` and a `read_at`",
        ));
    }
    Ok(side)
}

/// A query is part of what the other observer asked, and of nothing that a census does.
fn reading_of([url, digest, read_at]: &Row) -> Option<(String, Reading)> {
    let identity = identify(url.trim()).ok().filter(|identity| !identity.had_query)?;
    let shared_digest = match digest.trim() {
        "" => None,
        digest => Some(in_base64(digest)?),
    };
    Some((identity.endpoint, Reading { at: Some(read_at.trim().parse().ok()?), shared_digest, ..Reading::default() }))
}

/// From either of the two spellings.
fn in_base64(digest: &str) -> Option<String> {
    let hash = match digest.strip_prefix("sha256:") {
        Some(hex) => hex.parse().ok()?,
        None => Digest(BASE64_STANDARD.decode(digest.strip_prefix("sha256-")?).ok()?.try_into().ok()?),
    };
    Some(format!("sha256-{}", BASE64_STANDARD.encode(hash.0)))
}

/// Each value is a row, an array of rows, or an object with such an array in it.
fn json_rows(text: &str) -> Result<Vec<Row>, String> {
    let cells = |row: Json<'_>| COLUMNS.map(|column| row.string(column).unwrap_or_default().into_owned());
    let mut rows = Vec::new();
    let mut rest = text;
    while !rest.trim_start().is_empty() {
        let stop = |offset| format!("it stops being JSON on line {}", line_at(text, text.len() - rest.len() + offset));
        let (value, after) = Json::parse_prefix(rest).map_err(stop)?;
        if value.get("endpoint").is_some() {
            rows.push(cells(value));
        } else {
            let lists = value.members().map(|(_, member)| member).chain([value]);
            rows.extend(lists.flat_map(Json::items).map(cells));
        }
        rest = after;
    }
    Ok(rows)
}

fn csv_rows(text: &str) -> Result<Vec<Row>, String> {
    let header = text.trim_start().lines().next().unwrap_or_default();
    let separator = [b'\t', b';'].into_iter().find(|separator| header.as_bytes().contains(separator)).unwrap_or(b',');
    let mut reader = csv::ReaderBuilder::new().delimiter(separator).flexible(true).from_reader(text.as_bytes());
    let headings = reader.headers().map_err(|why| why.to_string())?.clone();
    let places = COLUMNS.map(|column| headings.iter().position(|heading| heading.trim().eq_ignore_ascii_case(column)));
    if places.contains(&None) {
        return Ok(Vec::new());
    }
    let mut rows = Vec::new();
    for record in reader.records() {
        let record = record.map_err(|why| why.to_string())?;
        rows.push(places.map(|place| place.and_then(|place| record.get(place)).unwrap_or_default().to_owned()));
    }
    Ok(rows)
}
