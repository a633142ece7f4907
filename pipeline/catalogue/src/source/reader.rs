//! Takes the events of one source in order, and refuses any that could not have happened there.

use std::collections::{BTreeSet, HashMap};

use census_model::{
    ReadState,
    evidence::{FileRead, FrameEvent, Item, Walk},
    frame::{Rejected, SourceFigures, SourceFormat},
};

use super::{Source, rows::Rows};
use crate::{Catalogue, FrameRules, PageWalk, packages, providers::WalkError, recheck, row::ReadRow};

/// Why a source's evidence is not what a real read would have left.
#[derive(Debug, thiserror::Error)]
pub enum EvidenceError {
    #[error("this event does not belong here")]
    Misplaced,
    #[error("the evidence names no source")]
    NoSource,
    #[error("`{0}` is no format of a source that this mcp-census knows; upgrade it")]
    UnknownFormat(SourceFormat),
    #[error(transparent)]
    Walk(#[from] WalkError),
}

/// Where the rows come from.
enum Origin {
    File { file: FileRead, items: Items },
    Pages(Box<Pages>),
}

/// What the items of a file are.
#[derive(Clone, Copy)]
enum Items {
    Urls,
    Repositories,
    Rows(ReadRow),
}

impl Items {
    fn of(format: SourceFormat) -> Result<Self, EvidenceError> {
        Ok(match format {
            SourceFormat::UrlList | SourceFormat::Table | SourceFormat::ClientConfig => Self::Urls,
            SourceFormat::RepositoryTable => Self::Repositories,
            SourceFormat::PackageList | SourceFormat::NpmSearch => Self::Rows(packages::read_row),
            SourceFormat::Recheck => Self::Rows(recheck::read_row),
            _ => Self::Rows(row_reader(format)?),
        })
    }
}

fn row_reader(format: SourceFormat) -> Result<ReadRow, EvidenceError> {
    let catalogue = Catalogue::of_format(format).ok_or(EvidenceError::UnknownFormat(format))?;
    Ok(catalogue.description().read_row)
}

struct Pages {
    start: Walk,
    walk: PageWalk,
    read_row: ReadRow,
    /// Whether a later invocation went on with the walk.
    was_resumed: bool,
    allowed_networks: BTreeSet<String>,
}

impl Pages {
    fn new(start: &Walk, rules: FrameRules) -> Result<Self, EvidenceError> {
        Ok(Self {
            start: start.clone(),
            read_row: row_reader(start.format())?,
            walk: PageWalk::of(start, rules.method)?,
            was_resumed: false,
            allowed_networks: start.allowed_networks.iter().cloned().collect(),
        })
    }
}

/// Derives one source from its events, live or in replay.
pub struct SourceReader {
    rules: FrameRules,
    origin: Option<Origin>,
    rows: Rows,
}

impl SourceReader {
    pub fn new(rules: FrameRules) -> Self {
        Self { rules, origin: None, rows: Rows::default() }
    }

    pub(super) fn keeping_notes(mut self) -> Self {
        self.rows.notes = Some(HashMap::new());
        self
    }

    /// Fails if the event cannot follow those before it.
    pub fn take(&mut self, event: &FrameEvent) -> Result<(), EvidenceError> {
        match (event, &mut self.origin) {
            (FrameEvent::Format(_), None) => {}
            (FrameEvent::File(file), None) => {
                self.origin = Some(Origin::File { file: file.clone(), items: Items::of(file.format)? });
            }
            (FrameEvent::Item(item), Some(Origin::File { file, items })) => {
                add_item(&mut self.rows, item, *items, file.format, self.rules);
            }
            (FrameEvent::Walk(start), None) => {
                self.origin = Some(Origin::Pages(Box::new(Pages::new(start, self.rules)?)))
            }
            (FrameEvent::Walk(again), Some(Origin::Pages(pages))) if again.goes_on_with(&pages.start) => {
                pages.was_resumed = true;
                pages.allowed_networks.extend(again.allowed_networks.iter().cloned());
            }
            (FrameEvent::Page(page), Some(Origin::Pages(pages))) => {
                let body = page.exchange.received.body.text();
                for row in pages.walk.take(&page.exchange, &body)? {
                    let place = format!("row {}", self.rows.count() + 1);
                    self.rows.add_row(&place, row.text(), pages.read_row, self.rules, pages.start.format());
                }
            }
            (FrameEvent::Unasked { cause }, Some(Origin::Pages(pages))) => pages.walk.could_not_ask(cause)?,
            _ => return Err(EvidenceError::Misplaced),
        }
        Ok(())
    }

    /// Takes an event of the user's own file, before it is stored. A line that cannot be used could be anything, even a
    /// password, so the event and the frame lose its text. The copy that is returned has it, for the terminal.
    pub fn take_and_redact(&mut self, event: &mut FrameEvent) -> Result<Option<Rejected>, EvidenceError> {
        let earlier = self.rows.rejected_mut().len();
        self.take(event)?;
        let Some(rejected) = self.rows.rejected_mut().get_mut(earlier) else { return Ok(None) };
        let whole = rejected.clone();
        rejected.text.clear();
        *event = FrameEvent::Item(Item {
            place: whole.place.clone(),
            unusable: Some(whole.reason.clone()),
            ..Item::default()
        });
        Ok(Some(whole))
    }

    /// The state of the walk, if this source has pages.
    pub fn walk(&self) -> Option<&PageWalk> {
        match &self.origin {
            Some(Origin::Pages(pages)) => Some(&pages.walk),
            _ => None,
        }
    }

    pub fn finish(self) -> Result<Source, EvidenceError> {
        match self.origin.ok_or(EvidenceError::NoSource)? {
            Origin::File { file, .. } => {
                let mut source = self.rows.into_source(file_figures(&file));
                source.second_read_of = file.second_read_of.map(|of| (of, file.original_sha256));
                Ok(source)
            }
            Origin::Pages(pages) => Ok(self.rows.into_source(walk_figures(*pages))),
        }
    }
}

fn add_item(rows: &mut Rows, item: &Item, items: Items, format: SourceFormat, rules: FrameRules) {
    if let Some(reason) = &item.unusable {
        return rows.add_unusable(item, reason);
    }
    if let Some(package) = &item.package {
        return rows.add_row(&item.place, package, packages::read_row, rules, format);
    }
    match items {
        Items::Urls => rows.add_url(item, rules),
        Items::Repositories => rows.add_repository(item),
        Items::Rows(read_row) => {
            rows.add_row(&item.place, item.text.as_deref().unwrap_or_default(), read_row, rules, format)
        }
    }
}

fn file_figures(file: &FileRead) -> SourceFigures {
    let mut figures = uncounted(file.source.clone(), file.format);
    if file.is_cut_short {
        let why = match file.format {
            SourceFormat::NpmSearch => "npm gave as many as it will for one search",
            _ => "the file names a next page, or has a line that is not JSON",
        };
        figures.read_state = ReadState::Partial;
        figures.shortfall = Some(why.to_owned());
    }
    figures
}

fn walk_figures(pages: Pages) -> SourceFigures {
    let format = pages.start.format();
    SourceFigures {
        url: Some(pages.start.base_url),
        read_state: pages.walk.read_state(),
        shortfall: pages.walk.shortfall(),
        pages: Some(pages.walk.pages()),
        // Each invocation numbers its masks anew, so masked URLs cannot be compared across two.
        listed_urls: if pages.was_resumed { None } else { Some(0) },
        allowed_networks: pages.allowed_networks.into_iter().collect(),
        ..uncounted(pages.start.source, format)
    }
}

/// The figures of a whole read, before its rows are counted.
fn uncounted(name: String, format: SourceFormat) -> SourceFigures {
    SourceFigures {
        name,
        format,
        url: None,
        read_state: ReadState::Exhausted,
        shortfall: None,
        pages: None,
        rows: 0,
        rejected: 0,
        servers: 0,
        total: None,
        listed_urls: Some(0),
        templated_urls: None,
        endpoints: 0,
        allowed_networks: Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_format_that_no_catalogue_has_is_refused() {
        let walk = json!({"event": "walk", "source": "a", "base_url": "https://a.example", "user_agent": "",
                          "allowed_networks": [], "format": "other_api"});
        let file = json!({"event": "file", "source": "a", "format": "other_api", "original_sha256": "0".repeat(64),
                          "bytes": 0, "is_cut_short": false});
        for event in [walk, file] {
            let refusal =
                SourceReader::new(FrameRules::PLAIN).take(&serde_json::from_value(event).unwrap()).unwrap_err();
            assert!(matches!(refusal, EvidenceError::UnknownFormat(format) if format.as_str() == "other_api"));
        }
    }
}
