//! Reads a CSV or TSV file with a column of URLs.
//!
//! The column is found by its heading. In a table with no heading that we know, it is the only column that has URLs.

use census_model::{evidence::Item, frame::SourceFormat};

use super::{
    Contents, is_plain_name, item, looks_like_url,
    records::{Record, SEPARATORS, normalized, records, sample},
};
use crate::{text::trim_value, user_files::WantedUrl};

/// Why a table cannot be read.
#[derive(Debug, thiserror::Error)]
pub(super) enum TableError {
    #[error("line {line}: a quote is not closed, and takes in the rows after it; close it, or remove it")]
    OpenQuote { line: usize },
    #[error("several columns hold URLs; head the one with the MCP endpoints \"url\"")]
    SeveralUrlColumns,
}

/// `None` if the text has only one column.
pub(super) fn read(text: &str, wanted: WantedUrl) -> Result<Option<Contents<'_>>, TableError> {
    let prefers_cards = wanted == WantedUrl::AgentCard;
    let Some(layout) = Layout::find(text, prefers_cards)? else { return Ok(None) };
    if let Some(record) = records(text, layout.separator).find(|record| swallows_rows(record, layout.separator)) {
        return Err(TableError::OpenQuote { line: record.line });
    }
    let items =
        records(text, layout.separator).enumerate().filter_map(move |(index, record)| layout.item(index, &record));
    Ok(Some(Contents::whole(SourceFormat::Table, items)))
}

/// Where a table has its rows and columns.
#[derive(Clone, Copy)]
struct Layout {
    separator: u8,
    /// The index of the record after any titles and the header.
    first_row: usize,
    url: usize,
    name: Option<usize>,
    transport: Option<usize>,
}

impl Layout {
    fn find(text: &str, prefers_cards: bool) -> Result<Option<Self>, TableError> {
        let samples = SEPARATORS.map(|separator| (separator, sample(text, separator)));
        for (separator, sample) in &samples {
            if let Some(layout) = Self::by_header(*separator, sample, prefers_cards) {
                return Ok(Some(layout));
            }
        }
        for (separator, sample) in &samples {
            if let Some(layout) = Self::by_content(*separator, sample)? {
                return Ok(Some(layout));
            }
        }
        Ok(None)
    }

    fn by_header(separator: u8, sample: &[Record], prefers_cards: bool) -> Option<Self> {
        let url_columns = url_columns(sample);
        if url_columns.is_empty() {
            return None;
        }
        for (index, header) in sample.iter().enumerate() {
            if header.cells.len() < 2 {
                continue;
            }
            let url = best_url_column(header, &url_columns, prefers_cards)
                .or_else(|| schemeless_column(header, sample.get(index + 1)?, prefers_cards));
            if let Some(url) = url {
                let name = header.column(&["name", "servername", "server"]);
                let transport = header.column(&["transport", "type"]);
                return Some(Self { separator, first_row: index + 1, url, name, transport });
            }
        }
        None
    }

    /// For a table with no header that we know. A list whose URLs hold commas must not pass for one.
    fn by_content(separator: u8, sample: &[Record]) -> Result<Option<Self>, TableError> {
        let Some(first_row) = sample.iter().position(has_url) else { return Ok(None) };
        let with_url: Vec<_> = sample.iter().filter(|record| has_url(record)).collect();
        let single_urls = with_url.iter().filter(|record| could_be_one_url(record, separator)).count();
        if single_urls * 2 >= with_url.len() {
            return Ok(None);
        }
        match url_columns(sample)[..] {
            [url] => Ok(Some(Self { separator, first_row, url, name: None, transport: None })),
            _ => Err(TableError::SeveralUrlColumns),
        }
    }

    /// `None` for a title or the header.
    fn item(&self, index: usize, record: &Record) -> Option<Item> {
        let url = record.cell(self.url);
        let text = if index >= self.first_row {
            url.to_owned()
        } else if looks_like_url(url) {
            // With these words before it, the URL is reported and not probed.
            format!("above the header: {url}")
        } else {
            return None;
        };
        let filled_cell = |column: Option<usize>| record.cells.get(column?).filter(|cell| !cell.is_empty());
        Some(Item {
            name: filled_cell(self.name).filter(|name| is_plain_name(name)).cloned(),
            transport: filled_cell(self.transport).map(|transport| transport.to_lowercase()),
            ..item(format!("line {}", record.line), &text)
        })
    }
}

/// How surely a heading names the URL that the census should ask, from the surest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum UrlHeading {
    /// An agent card's URL, in a census of cards.
    WantedCard,
    Endpoint,
    Url,
    Link,
    /// An agent card's URL, in any other census.
    OtherCard,
}

impl UrlHeading {
    fn parse(heading: &str, prefers_cards: bool) -> Option<Self> {
        match normalized(heading).as_str() {
            "cardurl" | "agentcardurl" | "wellknownuri" => {
                Some(if prefers_cards { Self::WantedCard } else { Self::OtherCard })
            }
            "endpoint" | "endpoints" | "endpointurl" | "mcpurl" | "mcpendpoint" | "remoteurl" | "serverurl"
            | "mcpserverurl" | "serverendpoint" => Some(Self::Endpoint),
            "url" | "urls" | "uri" => Some(Self::Url),
            "link" | "address" | "remote" => Some(Self::Link),
            _ => None,
        }
    }
}

pub(super) fn is_url_heading(heading: &str) -> bool {
    UrlHeading::parse(heading, false).is_some()
}

/// Of the columns that have URLs, the first with the surest heading.
fn best_url_column(header: &Record, url_columns: &[usize], prefers_cards: bool) -> Option<usize> {
    let headed = url_columns.iter().filter_map(|&column| {
        let heading = UrlHeading::parse(header.cell(column), prefers_cards)?;
        Some((heading, column))
    });
    headed.min().map(|(_, column)| column)
}

/// A column of endpoints that lack their scheme. They are reported, and no other column's links are taken instead.
fn schemeless_column(header: &Record, first_row: &Record, prefers_cards: bool) -> Option<usize> {
    if has_url(header) {
        return None;
    }
    (0..header.cells.len()).find(|&column| {
        let heading = UrlHeading::parse(header.cell(column), prefers_cards);
        matches!(heading, Some(UrlHeading::WantedCard | UrlHeading::Endpoint)) && first_row.cell(column).contains('.')
    })
}

/// The columns in which some record has a URL.
pub(super) fn url_columns(records: &[Record]) -> Vec<usize> {
    let width = records.iter().map(|record| record.cells.len()).max().unwrap_or(0);
    (0..width).filter(|&column| records.iter().any(|record| looks_like_url(record.cell(column)))).collect()
}

fn has_url(record: &Record) -> bool {
    record.cells.iter().any(|cell| looks_like_url(cell))
}

/// Whether the record may be one URL that the separator cut up, in its query or at a path parameter.
fn could_be_one_url(record: &Record, separator: u8) -> bool {
    match &record.cells[..] {
        [first, second, ..] => {
            separator != b'\t' && looks_like_url(first) && (first.contains('?') || second.contains('='))
        }
        _ => true,
    }
}

/// Whether a later line of some cell looks like a row of its own.
fn swallows_rows(record: &Record, separator: u8) -> bool {
    let separator = char::from(separator);
    let is_row = |line: &str| line.contains(separator) && line.split(separator).map(trim_value).any(looks_like_url);
    record.cells.iter().any(|cell| cell.lines().skip(1).any(is_row))
}
