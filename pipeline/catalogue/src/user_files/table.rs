//! Reads a CSV, TSV or Markdown table with a column of URLs.
//!
//! The column is found by its heading. In a table with no heading that we know, it is the only column that has URLs.

use census_model::{evidence::Item, frame::SourceFormat};

use super::{
    Contents, WantedUrl, could_be_address, is_plain_name, known_transport, looks_like_url,
    records::{Record, TOO_WIDE, normalized, open_quote, records, sample, separators},
    unusable_item, url_item,
};

/// The URLs under these headings are about a server, and are not its address.
const OTHER_LINKS: [&str; 8] =
    ["homepage", "repo", "repository", "repourl", "repositoryurl", "github", "docs", "documentation"];
/// What people write in place of a URL. No heading is one of these.
const NO_URL: [&str; 6] = ["", "na", "none", "null", "tbd", "unknown"];

/// Why a table cannot be read.
#[derive(Debug, thiserror::Error)]
pub(super) enum TableError {
    #[error("line {line}: a quote is not closed, and takes in the rows after it; close it, or remove it")]
    OpenQuote { line: usize },
    #[error("several columns hold URLs; head the one with the MCP endpoints \"url\"")]
    SeveralUrlColumns,
    #[error("line {line}: the only URLs are under a heading for other links; head a column of MCP endpoints \"url\"")]
    OnlyOtherLinks { line: usize },
    #[error("line {line}: no heading says which column has the names of the packages; head it \"package\"")]
    NoPackageColumn { line: usize },
}

/// `None` if the text has only one column.
pub(super) fn read(text: &str, wanted: WantedUrl) -> Result<Option<Contents<'_>>, TableError> {
    let prefers_cards = wanted == WantedUrl::AgentCard;
    let Some(layout) = Layout::find(text, prefers_cards)? else { return Ok(None) };
    if let Some(line) = open_quote(text, layout.separator, looks_like_url) {
        return Err(TableError::OpenQuote { line });
    }
    let mut columns = Some(layout.columns);
    let items = records(text, layout.separator).enumerate().filter_map(move |(index, record)| {
        if index < layout.first_row {
            return above_the_rows(&record);
        }
        // A document may have several tables, and files are joined with their headers. Each has its own columns.
        let own_columns = Columns::of_later_header(&record, prefers_cards);
        if own_columns.is_some() || record.is_marked_header {
            columns = own_columns;
            return above_the_rows(&record);
        }
        Some(match columns {
            Some(columns) => columns.item(&record),
            None => unusable_row(&record, "its table has no column headed \"url\""),
        })
    });
    Ok(Some(Contents::whole(SourceFormat::Table, items)))
}

/// `None` for a title or a header. A URL there is reported and not probed.
fn above_the_rows(record: &Record) -> Option<Item> {
    if record.cells.iter().any(|cell| cell.contains("://")) {
        return Some(unusable_row(record, "it is not below the header"));
    }
    None
}

fn unusable_row(record: &Record, reason: &str) -> Item {
    unusable_item(format!("line {}", record.line), &record.cells.join(", "), reason)
}

/// Where a table has its rows and columns.
#[derive(Clone, Copy)]
struct Layout {
    separator: u8,
    /// The index of the record after any titles and the header.
    first_row: usize,
    columns: Columns,
}

impl Layout {
    fn find(text: &str, prefers_cards: bool) -> Result<Option<Self>, TableError> {
        let samples: Vec<_> = separators(text).iter().map(|&separator| (separator, sample(text, separator))).collect();
        for (separator, sample) in &samples {
            if let Some(layout) = Self::by_header(*separator, sample, prefers_cards)? {
                return Ok(Some(layout));
            }
        }
        for (separator, sample) in &samples {
            if let Some(layout) = Self::by_content(*separator, sample, prefers_cards)? {
                return Ok(Some(layout));
            }
        }
        Ok(None)
    }

    fn by_header(separator: u8, sample: &[Record], prefers_cards: bool) -> Result<Option<Self>, TableError> {
        let url_columns = url_columns(sample);
        if url_columns.is_empty() {
            return Ok(None);
        }
        for (index, header) in sample.iter().enumerate() {
            if header.cells.len() < 2 && !header.is_marked_header {
                continue;
            }
            let url = best_url_column(header, &url_columns, prefers_cards)?
                .or_else(|| schemeless_column(header, sample.get(index + 1)?, prefers_cards));
            if let Some(url) = url {
                return Ok(Some(Self { separator, first_row: index + 1, columns: Columns::under(header, url) }));
            }
        }
        Ok(None)
    }

    /// For a table with no header that we know. A list whose URLs hold commas must not pass for one.
    fn by_content(separator: u8, sample: &[Record], prefers_cards: bool) -> Result<Option<Self>, TableError> {
        let with_url: Vec<_> = sample.iter().filter(|record| has_url(record)).collect();
        let single_urls = with_url.iter().filter(|record| could_be_one_url(record, separator)).count();
        if single_urls * 2 >= with_url.len() {
            return Ok(None);
        }
        let [url] = url_columns(sample)[..] else { return Err(TableError::SeveralUrlColumns) };
        // Only one record can be the header, and every record after it is a row.
        let is_header = |record: &Record| {
            record.cells.iter().filter(|cell| !cell.is_empty()).count() > 1
                && !NO_URL.contains(&normalized(record.cell(url)).as_str())
        };
        let header = sample.iter().take_while(|record| !could_be_address(record.cell(url))).position(is_header);
        if let Some(header) = header.map(|index| &sample[index])
            && !prefers_cards
            && OTHER_LINKS.contains(&normalized(header.cell(url)).as_str())
        {
            return Err(TableError::OnlyOtherLinks { line: header.line });
        }
        let columns = Columns { url, name: None, transport: None, width: usize::MAX };
        Ok(Some(Self { separator, first_row: header.map_or(0, |index| index + 1), columns }))
    }
}

#[derive(Clone, Copy)]
struct Columns {
    url: usize,
    name: Option<usize>,
    transport: Option<usize>,
    width: usize,
}

impl Columns {
    fn under(header: &Record, url: usize) -> Self {
        let name = header.column(&["name", "servername", "server"]);
        let transport = header.column(&["transport"]).or_else(|| header.column(&["type"]));
        Self { url, name, transport, width: header.cells.len() }
    }

    /// `None` unless the record is a header. A row may well have `remote` or `link` in a cell.
    fn of_later_header(record: &Record, prefers_cards: bool) -> Option<Self> {
        if record.cells.iter().any(|cell| could_be_address(cell)) {
            return None;
        }
        let all: Vec<_> = (0..record.cells.len()).collect();
        let url = best_url_column(record, &all, prefers_cards).ok()??;
        let is_sure = UrlHeading::parse(record.cell(url), prefers_cards) != Some(UrlHeading::Link);
        if is_sure || record.is_marked_header { Some(Self::under(record, url)) } else { None }
    }

    fn item(&self, record: &Record) -> Item {
        // With its cells out of place, another of its URLs could stand in the column.
        if record.is_wider_than(self.width) && record.cells.iter().filter(|cell| looks_like_url(cell)).count() > 1 {
            return unusable_row(record, TOO_WIDE);
        }
        let filled_cell = |column: Option<usize>| record.cells.get(column?).filter(|cell| !cell.is_empty());
        Item {
            name: filled_cell(self.name).filter(|name| is_plain_name(name)).cloned(),
            transport: filled_cell(self.transport).and_then(|transport| known_transport(transport)),
            ..url_item(format!("line {}", record.line), record.cell(self.url))
        }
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

/// Of the columns that have URLs, the one with the surest heading.
fn best_url_column(header: &Record, url_columns: &[usize], prefers_cards: bool) -> Result<Option<usize>, TableError> {
    let headed = url_columns.iter().filter_map(|&column| {
        let heading = UrlHeading::parse(header.cell(column), prefers_cards)?;
        Some((heading, column))
    });
    let mut headed: Vec<_> = headed.collect();
    headed.sort();
    match headed[..] {
        [(best, _), (next, _), ..] if best == next => Err(TableError::SeveralUrlColumns),
        [(_, column), ..] => Ok(Some(column)),
        [] => Ok(None),
    }
}

/// A column of endpoints that lack their scheme. They are reported, and no other column's links are taken instead.
fn schemeless_column(header: &Record, first_row: &Record, prefers_cards: bool) -> Option<usize> {
    if has_url(header) {
        return None;
    }
    (0..header.cells.len()).find(|&column| {
        let heading = UrlHeading::parse(header.cell(column), prefers_cards);
        matches!(heading, Some(UrlHeading::WantedCard | UrlHeading::Endpoint | UrlHeading::Url))
            && could_be_address(first_row.cell(column))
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
