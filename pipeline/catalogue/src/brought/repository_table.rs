//! A CSV or TSV file that tells of repositories, and lists no servers.

use census_model::{
    evidence::Item,
    frame::{RepositoryState, SourceFormat},
    mask::Masker,
};

use super::{
    Contents,
    table::{Record, SAMPLE_RECORDS, SEPARATORS, records, squeezed, url_columns},
};

const REPOSITORY: &[&str] = &["repo", "repository", "fullname", "repourl", "repositoryurl"];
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
        let cell =
            |column: Option<usize>| record.cells.get(column?).map(String::as_str).filter(|cell| !cell.is_empty());
        let name = cell(Some(layout.repository)).map(|name| match name.split_once('/') {
            Some((owner, _)) if !owner.contains(['.', ':']) => masker.listed_url(&format!("https://github.com/{name}")),
            _ => masker.listed_url(name),
        });
        let facts = layout.facts.map(cell);
        let state = state(facts).and_then(|state| serde_json::to_string(&state).ok());
        let text = state.unwrap_or_else(|| facts.map(Option::unwrap_or_default).join(", "));
        Item { place: format!("line {}", record.line), name, transport: None, headers: Vec::new(), text: Some(text) }
    });
    Some(Contents { format: SourceFormat::RepositoryTable, is_cut_short: false, items: Box::new(items) })
}

fn layout(text: &str, separator: u8) -> Option<Layout> {
    let sample: Vec<Record> = records(text, separator).take(SAMPLE_RECORDS).collect();
    let layout = sample.iter().enumerate().find_map(|(index, header)| {
        let column = |names: &[&str]| header.cells.iter().position(|cell| names.contains(&squeezed(cell).as_str()));
        let layout =
            Layout { separator, skipped: index + 1, repository: column(REPOSITORY)?, facts: FACTS.map(column) };
        layout.facts.iter().any(Option::is_some).then_some(layout)
    })?;
    url_columns(&sample[layout.skipped..]).iter().all(|column| *column == layout.repository).then_some(layout)
}

/// An empty cell is unknown. `None` if a cell is not of its column's kind.
fn state([exists, stars, licence, archived, pushed_at]: [Option<&str>; 5]) -> Option<RepositoryState> {
    fn known<T>(cell: Option<&str>, read: impl Fn(&str) -> Option<T>) -> Option<Option<T>> {
        cell.map_or(Some(None), |cell| read(cell).map(Some))
    }
    let flag = |cell: &str| match cell.to_lowercase().as_str() {
        "true" | "yes" | "1" | "present" => Some(true),
        "false" | "no" | "0" | "absent" => Some(false),
        _ => None,
    };
    // Data frames write a column of counts with gaps as decimals, and spreadsheets drop a time's zone or all of it.
    let count = |cell: &str| cell.strip_suffix(".0").unwrap_or(cell).parse::<u32>().ok().map(u64::from);
    let time = |cell: &str| ["", "Z", "T00:00Z"].iter().find_map(|rest| format!("{cell}{rest}").parse().ok());
    Some(RepositoryState {
        source: String::new(),
        exists: known(exists, flag)?,
        stars: known(stars, count)?,
        licence: licence.map(str::to_owned),
        archived: known(archived, flag)?,
        pushed_at: known(pushed_at, time)?,
    })
}
