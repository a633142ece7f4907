//! A CSV or TSV file that tells of repositories, and lists no servers.

use census_model::{
    Timestamp,
    evidence::Item,
    frame::{RepositoryState, SourceFormat},
    mask::Masker,
};

use super::{
    Contents, looks_like_url,
    records::{Record, SAMPLE_RECORDS, SEPARATORS, records, squeezed},
};
use crate::repository::key;

const REPOSITORY: &[&str] = &["repo", "repository", "fullname", "repourl", "repositoryurl"];
const BLANKS: [&str; 7] = ["", "na", "n/a", "nan", "null", "none", "-"];
const FACTS: [&[&str]; 5] = [
    &["repostate", "exists"],
    &["stars", "stargazerscount"],
    &["license", "licence"],
    &["archived"],
    &["pushedat", "lastpush"],
];

#[derive(Clone, Copy)]
struct Layout {
    separator: u8,
    skipped: usize,
    repository: usize,
    facts: [Option<usize>; 5],
}

/// `None` without a header that names a repository and a fact, or if another column holds URLs to probe.
pub(super) fn read(text: &str) -> Option<Contents<'_>> {
    let layout = SEPARATORS.into_iter().find_map(|separator| layout(text, separator))?;
    let mut masker = Masker::default();
    let items = records(text, layout.separator).skip(layout.skipped).map(move |record| {
        let name = cell(&record, Some(layout.repository)).map(|name| masker.listed_url(&url_of(name)));
        let state = state(layout.facts.map(|column| cell(&record, column)));
        let text = state.map_or_else(|wrong| wrong, |state| serde_json::to_string(&state).unwrap_or_default());
        Item { place: format!("line {}", record.line), name, transport: None, headers: Vec::new(), text: Some(text) }
    });
    Some(Contents { format: SourceFormat::RepositoryTable, is_cut_short: false, items: Box::new(items) })
}

fn cell(record: &Record, column: Option<usize>) -> Option<&str> {
    record.cells.get(column?).map(String::as_str).filter(|cell| !BLANKS.contains(&cell.to_lowercase().as_str()))
}

/// Spreadsheets drop a time's zone, or all of it.
fn time(cell: &str) -> Option<Timestamp> {
    ["", "Z", "T00:00Z"].iter().find_map(|rest| format!("{}{rest}", cell.trim_end_matches(" UTC")).parse().ok())
}

fn layout(text: &str, separator: u8) -> Option<Layout> {
    let sample: Vec<Record> = records(text, separator).take(SAMPLE_RECORDS).collect();
    let layout = sample.iter().enumerate().find_map(|(index, header)| {
        let layout = Layout {
            separator,
            skipped: index + 1,
            repository: header.column(REPOSITORY)?,
            facts: FACTS.map(|names| header.column(names)),
        };
        layout.facts.iter().any(Option::is_some).then_some(layout)
    })?;
    let header = &sample[layout.skipped - 1].cells;
    let is_homepage = |column: usize| header.get(column).is_some_and(|it| squeezed(it) == "homepage");
    let has_other_url = |record: Record| {
        let own = record.cells.get(layout.repository).and_then(|name| key(&url_of(name)));
        let others = record
            .cells
            .iter()
            .enumerate()
            .filter(|(column, cell)| *column != layout.repository && !is_homepage(*column) && looks_like_url(cell));
        others.into_iter().any(|(_, url)| own.is_none() || key(url) != own)
    };
    (!records(text, separator).skip(layout.skipped).any(has_other_url)).then_some(layout)
}

fn url_of(name: &str) -> String {
    match name.split_once('/') {
        Some((owner, _)) if !owner.contains(['.', ':']) => format!("https://github.com/{name}"),
        _ => name.to_owned(),
    }
}

/// An empty cell is unknown. Fails with the cell that is not of its column's kind.
fn state([exists, stars, licence, archived, pushed_at]: [Option<&str>; 5]) -> Result<RepositoryState, String> {
    fn known<T>(column: &str, cell: Option<&str>, read: impl Fn(&str) -> Option<T>) -> Result<Option<T>, String> {
        cell.map(|cell| read(cell).ok_or(format!("{column}: {cell}"))).transpose()
    }
    let flag = |cell: &str| match cell.to_lowercase().as_str() {
        "true" | "yes" | "1" | "present" => Some(true),
        "false" | "no" | "0" | "absent" => Some(false),
        _ => None,
    };
    // Data frames write a column of counts with gaps as decimals.
    let count = |cell: &str| {
        let mut groups = cell.strip_suffix(".0").unwrap_or(cell).split([',', '.', ' ', '\u{a0}', '\'']);
        let digits = groups
            .next()
            .map(String::from)
            .and_then(|first| groups.try_fold(first, |all, group| (group.len() == 3).then(|| all + group)));
        digits?.parse::<u32>().ok().map(u64::from)
    };
    Ok(RepositoryState {
        source: String::new(),
        exists: known("exists", exists, flag)?,
        stars: known("stars", stars, count)?,
        licence: licence.map(str::to_owned),
        archived: known("archived", archived, flag)?,
        // A date in a local order could mean either of two days.
        pushed_at: known("pushed_at, which is written as 2026-02-01", pushed_at, time)?,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_are_read_as_other_programs_write_them() {
        let text = "full_name,html_url,stars,license,pushed_at\na/b,https://github.com/A/b,\"1,234\",NA,2026-01-02 \
            03:04:05 UTC";
        let state: RepositoryState =
            serde_json::from_str(&read(text).unwrap().items.next().unwrap().text.unwrap()).unwrap();
        assert_eq!(
            (state.stars, state.licence, state.pushed_at),
            (Some(1234), None, "2026-01-02T03:04:05Z".parse().ok())
        );
        let late_endpoint = format!("repo,stars,url\n{}a/b,1,https://a.example/mcp", "a/b,1,\n".repeat(300));
        assert!(read(&late_endpoint).is_none());
        let told = |text| read(text).unwrap().items.next().unwrap().text.unwrap();
        assert_eq!(told("repo,stars,homepage\na/b,1.2k,https://a.example"), "stars: 1.2k");
        assert!(told("repo,pushed_at\na/b,1/2/2026").ends_with("2026-02-01: 1/2/2026"));
    }
}
