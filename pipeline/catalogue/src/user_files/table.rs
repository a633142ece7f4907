//! A CSV or TSV file with a column of URLs.

use census_model::{Kind, evidence::Item, frame::SourceFormat};

use super::{
    Contents, looks_like_url,
    records::{Record, SAMPLE_RECORDS, SEPARATORS, records, squeezed},
};
use crate::text::bare;

#[derive(Clone, Copy)]
struct Layout {
    separator: u8,
    /// Records before the data: titles and the header.
    skipped: usize,
    url: usize,
    name: Option<usize>,
    transport: Option<usize>,
}

/// `None` if the text has only one column.
pub(super) fn read(text: &str, kind: Kind) -> Result<Option<Contents<'_>>, String> {
    let samples =
        SEPARATORS.map(|separator| (separator, records(text, separator).take(SAMPLE_RECORDS).collect::<Vec<_>>()));
    let mut layouts = samples.iter().filter_map(|(separator, sample)| by_header(*separator, sample, kind));
    let layout =
        layouts.next().or_else(|| samples.iter().find_map(|(separator, sample)| by_content(*separator, sample)));
    let Some(layout) = layout.transpose()? else { return Ok(None) };
    if let Some(record) = records(text, layout.separator).find(|record| swallows_rows(record, layout.separator)) {
        return Err(format!(
            "line {}: a quote is not closed, and takes in the rows after it; close it, or remove it",
            record.line
        ));
    }
    let has_url = move |record: &Record| record.cells.get(layout.url).is_some_and(|cell| looks_like_url(cell));
    let kept = records(text, layout.separator)
        .enumerate()
        .filter(move |(index, record)| *index >= layout.skipped || has_url(record));
    let items = kept.map(move |(index, record)| {
        let remark = if index < layout.skipped { "above the header: " } else { "" };
        let cell = |column: Option<usize>| record.cells.get(column?).filter(|cell| !cell.is_empty()).cloned();
        Item {
            place: format!("line {}", record.line),
            name: cell(layout.name).filter(|name| !name.contains("://")),
            transport: cell(layout.transport).map(|transport| transport.to_lowercase()),
            headers: Vec::new(),
            text: Some(format!("{remark}{}", cell(Some(layout.url)).unwrap_or_default())),
        }
    });
    Ok(Some(Contents { format: SourceFormat::Table, is_cut_short: false, items: Box::new(items) }))
}

/// Whether a later line of some cell looks like a row of its own.
fn swallows_rows(record: &Record, separator: u8) -> bool {
    let is_row = |line: &str| {
        line.contains(char::from(separator)) && line.split(char::from(separator)).map(bare).any(looks_like_url)
    };
    record.cells.iter().any(|cell| cell.lines().skip(1).any(is_row))
}

/// How surely a heading names the URL that a census of this kind asks, 0 being surest.
fn url_heading_rank(heading: &str, kind: Kind) -> Option<usize> {
    const HEADINGS: [&[&str]; 3] = [
        &[
            "endpoint",
            "endpoints",
            "endpointurl",
            "mcpurl",
            "mcpendpoint",
            "remoteurl",
            "serverurl",
            "mcpserverurl",
            "serverendpoint",
        ],
        &["url", "urls", "uri"],
        &["link", "address", "remote"],
    ];
    let heading = squeezed(heading);
    if ["cardurl", "agentcardurl", "wellknownuri"].contains(&heading.as_str()) {
        return Some(if kind == Kind::AgentCards { 0 } else { HEADINGS.len() + 1 });
    }
    HEADINGS.iter().position(|names| names.contains(&heading.as_str())).map(|rank| rank + 1)
}

pub(super) fn names_urls(heading: &str) -> bool {
    url_heading_rank(heading, Kind::Remote).is_some()
}

pub(super) fn url_columns(records: &[Record]) -> Vec<usize> {
    let width = records.iter().map(|record| record.cells.len()).max().unwrap_or(0);
    let has_url = |column: &usize| {
        records.iter().any(|record| record.cells.get(*column).is_some_and(|cell| looks_like_url(cell)))
    };
    (0..width).filter(has_url).collect()
}

fn by_header(separator: u8, sample: &[Record], kind: Kind) -> Option<Result<Layout, String>> {
    let with_urls = url_columns(sample);
    sample.iter().enumerate().filter(|(_, record)| record.cells.len() > 1).find_map(|(index, header)| {
        let ranked =
            with_urls.iter().filter_map(|column| Some((url_heading_rank(header.cells.get(*column)?, kind)?, *column)));
        // Endpoints that lack their scheme are reported, and no other column's links are taken in their place.
        let lacks_scheme = |column: &usize| {
            let below = sample.get(index + 1).and_then(|row| row.cells.get(*column));
            matches!(url_heading_rank(&header.cells[*column], kind), Some(0 | 1))
                && below.is_some_and(|cell| cell.contains('.'))
        };
        let may_be_header = !with_urls.is_empty() && !header.cells.iter().any(|cell| looks_like_url(cell));
        let unusable = (0..header.cells.len()).find(lacks_scheme).filter(|_| may_be_header);
        let url = ranked.min().map(|(_, column)| column).or(unusable)?;
        let name = header.column(&["name", "servername", "server"]);
        let transport = header.column(&["transport", "type"]);
        Some(Ok(Layout { separator, skipped: index + 1, url, name, transport }))
    })
}

/// For a table with no header that we know. A list whose URLs hold commas must not pass for one.
fn by_content(separator: u8, sample: &[Record]) -> Option<Result<Layout, String>> {
    let has_url = |record: &&Record| record.cells.iter().any(|cell| looks_like_url(cell));
    let could_be_one_url = |record: &&Record| {
        let first = &record.cells[0];
        record.cells.len() == 1
            || (separator != b'\t' && looks_like_url(first) && (first.contains('?') || record.cells[1].contains('=')))
    };
    let (whole, divided): (Vec<_>, Vec<_>) = sample.iter().filter(has_url).partition(could_be_one_url);
    if divided.len() <= whole.len() {
        return None;
    }
    let skipped = sample.iter().position(|record| has_url(&record))?;
    Some(match url_columns(sample)[..] {
        [url] => Ok(Layout { separator, skipped, url, name: None, transport: None }),
        _ => Err("several columns hold URLs; head the one with the MCP endpoints \"url\"".to_owned()),
    })
}
