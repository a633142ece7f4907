//! Reads a CSV or TSV file of facts about repositories. It lists no servers: the frame joins it to other sources.

use census_model::{
    Timestamp,
    evidence::Item,
    frame::{RepositoryState, SourceFormat},
    mask::Masker,
};

use super::{
    Contents, item, looks_like_url,
    records::{Record, TOO_WIDE, normalized, open_quote, records, sample, separators},
    table::TableError,
    unusable_item,
};
use crate::repository;

const REPOSITORY_HEADINGS: &[&str] = &["repo", "repository", "fullname", "repourl", "repositoryurl"];
/// How spreadsheets and data frames write that a value is unknown.
const BLANKS: [&str; 7] = ["", "na", "n/a", "nan", "null", "none", "-"];

/// A cell that does not hold what its column should. It stands in place of the row, which is then rejected.
#[derive(Debug, thiserror::Error)]
#[error("{column}: {cell}")]
struct BadCell {
    column: &'static str,
    cell: String,
}

/// `None` without a header that names a repository and a fact, or if another column holds URLs to probe.
pub(super) fn read(text: &str) -> Result<Option<Contents<'_>>, TableError> {
    let Some(layout) = separators(text).iter().find_map(|&separator| Layout::find(text, separator)) else {
        return Ok(None);
    };
    let is_repository = |cell: &str| !cell.contains(' ') && repository::key(&repository_url(cell)).is_some();
    if let Some(line) = open_quote(text, layout.separator, is_repository) {
        return Err(TableError::OpenQuote { line });
    }
    let mut masker = Masker::default();
    let rows = records(text, layout.separator).skip(layout.first_row);
    Ok(Some(Contents::whole(SourceFormat::RepositoryTable, rows.map(move |record| layout.item(&record, &mut masker)))))
}

/// Where a table has its rows and columns.
#[derive(Clone, Copy)]
struct Layout {
    separator: u8,
    /// The index of the record after the header.
    first_row: usize,
    width: usize,
    repository: usize,
    exists: Option<usize>,
    stars: Option<usize>,
    licence: Option<usize>,
    archived: Option<usize>,
    pushed_at: Option<usize>,
}

impl Layout {
    fn find(text: &str, separator: u8) -> Option<Self> {
        let sample = sample(text, separator);
        let layout = sample.iter().enumerate().find_map(|(index, record)| Self::of_header(record, index, separator))?;
        let header = &sample[layout.first_row - 1];
        // Every row is looked at, so that a late endpoint does not go missing.
        let mut rows = records(text, separator).skip(layout.first_row);
        if rows.any(|row| layout.has_endpoint(&row, header)) {
            return None;
        }
        Some(layout)
    }

    fn of_header(header: &Record, index: usize, separator: u8) -> Option<Self> {
        let layout = Self {
            separator,
            first_row: index + 1,
            width: header.cells.len(),
            repository: header.column(REPOSITORY_HEADINGS)?,
            exists: header.column(&["repostate", "exists"]),
            stars: header.column(&["stars", "stargazerscount"]),
            licence: header.column(&["license", "licence"]),
            archived: header.column(&["archived"]),
            pushed_at: header.column(&["pushedat", "lastpush"]),
        };
        let facts = [layout.exists, layout.stars, layout.licence, layout.archived, layout.pushed_at];
        if facts.iter().any(Option::is_some) { Some(layout) } else { None }
    }

    /// Whether the row has a URL that is neither its repository nor a homepage.
    fn has_endpoint(&self, row: &Record, header: &Record) -> bool {
        let own_key = row.cells.get(self.repository).and_then(|name| repository::key(&repository_url(name)));
        for (column, cell) in row.cells.iter().enumerate() {
            if column == self.repository || !looks_like_url(cell) || normalized(header.cell(column)) == "homepage" {
                continue;
            }
            if own_key.is_none() || repository::key(cell) != own_key {
                return true;
            }
        }
        false
    }

    fn item(&self, row: &Record, masker: &mut Masker) -> Item {
        if row.is_wider_than(self.width) {
            return unusable_item(format!("line {}", row.line), row.cell(self.repository), TOO_WIDE);
        }
        let name = known_cell(row, Some(self.repository)).map(|name| masker.listed_url(&repository_url(name)));
        let text = match self.state(row) {
            Ok(state) => serde_json::to_string(&state).unwrap_or_default(),
            Err(bad_cell) => bad_cell.to_string(),
        };
        Item { name, ..item(format!("line {}", row.line), &text) }
    }

    fn state(&self, row: &Record) -> Result<RepositoryState, BadCell> {
        let cell = |column| known_cell(row, column);
        Ok(RepositoryState {
            source: String::new(),
            exists: parse_cell("exists", cell(self.exists), parse_flag)?,
            stars: parse_cell("stars", cell(self.stars), parse_count)?,
            licence: cell(self.licence).map(str::to_owned),
            archived: parse_cell("archived", cell(self.archived), parse_flag)?,
            pushed_at: parse_cell("pushed_at, which is written as 2026-02-01", cell(self.pushed_at), parse_time)?,
        })
    }
}

/// `None` if the table has no such column, or the cell is blank.
fn known_cell(row: &Record, column: Option<usize>) -> Option<&str> {
    let cell = row.cell(column?);
    if BLANKS.contains(&cell.to_lowercase().as_str()) { None } else { Some(cell) }
}

/// `owner/name` stands for a repository on GitHub.
fn repository_url(name: &str) -> String {
    match name.split_once('/') {
        Some((owner, _)) if !owner.contains(['.', ':']) => format!("https://github.com/{name}"),
        _ => name.to_owned(),
    }
}

fn parse_cell<T>(column: &'static str, cell: Option<&str>, parse: fn(&str) -> Option<T>) -> Result<Option<T>, BadCell> {
    let Some(cell) = cell else { return Ok(None) };
    match parse(cell) {
        Some(value) => Ok(Some(value)),
        None => Err(BadCell { column, cell: cell.to_owned() }),
    }
}

fn parse_flag(cell: &str) -> Option<bool> {
    match cell.to_lowercase().as_str() {
        "true" | "yes" | "1" | "present" => Some(true),
        "false" | "no" | "0" | "absent" => Some(false),
        _ => None,
    }
}

/// A count, with any separator between groups of three digits.
fn parse_count(cell: &str) -> Option<u64> {
    // Data frames write a column of counts with gaps as decimals.
    let whole = cell.strip_suffix(".0").unwrap_or(cell);
    let groups: Vec<_> = whole.split([',', '.', ' ', '\u{a0}', '\'']).collect();
    if groups.iter().skip(1).any(|group| group.len() != 3) {
        return None;
    }
    groups.concat().parse::<u32>().ok().map(u64::from)
}

/// Spreadsheets drop a time's zone, or the whole time. A date in a local order could mean two days, and is not read.
fn parse_time(cell: &str) -> Option<Timestamp> {
    let written = cell.trim_end_matches(" UTC");
    ["", "Z", "T00:00Z"].iter().find_map(|dropped| format!("{written}{dropped}").parse().ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first_row(table: &str) -> String {
        read(table).unwrap().unwrap().items.next().unwrap().text.unwrap()
    }

    #[test]
    fn cells_are_read_as_other_programs_write_them() {
        let table = "full_name,html_url,stars,license,pushed_at\n\
                     a/b,https://github.com/A/b,\"1,234\",NA,2026-01-02 03:04:05 UTC";
        let state: RepositoryState = serde_json::from_str(&first_row(table)).unwrap();
        assert_eq!(state.stars, Some(1234));
        assert_eq!(state.licence, None);
        assert_eq!(state.pushed_at, Some("2026-01-02T03:04:05Z".parse().unwrap()));
    }

    #[test]
    fn one_late_endpoint_makes_it_a_table_of_endpoints() {
        let table = format!("repo,stars,url\n{}a/b,1,https://a.example/mcp", "a/b,1,\n".repeat(300));
        assert!(read(&table).unwrap().is_none());
    }

    #[test]
    fn an_unclear_cell_is_reported() {
        assert_eq!(first_row("repo,stars,homepage\na/b,1.2k,https://a.example"), "stars: 1.2k");
        assert!(first_row("repo,pushed_at\na/b,1/2/2026").ends_with("2026-02-01: 1/2/2026"));
    }
}
