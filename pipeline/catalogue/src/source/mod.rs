//! One source of a frame: a catalogue or a file, with the entries that its evidence gives.
//!
//! `frame` and `verify` both derive it with a [`SourceReader`], the one from live events and the other from stored ones.

mod reader;
mod rows;

use std::collections::{HashMap, HashSet};

use census_model::{
    Digest, ReadState,
    endpoint::has_template,
    files::{FileError, Lines},
    frame::{Entry, Rejected, RepositoryState, SourceFigures, SourceFormat},
};
pub use reader::{EvidenceError, SourceReader};

use crate::{Catalogue, FrameRules, Notes, providers::source_formats};

/// What one source came to. Entries are sorted by name.
pub struct Source {
    pub figures: SourceFigures,
    pub entries: Vec<Entry>,
    pub rejected: Vec<Rejected>,
    /// By the names of the entries. Only [`Self::replay_with_notes`] gives any.
    pub notes: HashMap<String, Notes>,
    /// What a table of repositories says, by [`crate::repository::key`].
    pub(crate) repositories: HashMap<String, RepositoryState>,
    /// The source that this file reads again, and the file's hash.
    pub(crate) second_read_of: Option<(String, Digest)>,
}

impl Source {
    /// Derives a source from its evidence file.
    pub fn replay(lines: Lines, rules: FrameRules) -> Result<Self, FileError> {
        Self::read(lines, SourceReader::new(rules))
    }

    pub fn replay_with_notes(lines: Lines, rules: FrameRules) -> Result<Self, FileError> {
        Self::read(lines, SourceReader::new(rules).keeping_notes())
    }

    fn read(mut lines: Lines, mut reader: SourceReader) -> Result<Self, FileError> {
        while let Some(event) = lines.next_row()? {
            reader.take(&event).map_err(|why| lines.fault(why))?;
        }
        reader.finish().map_err(|why| lines.fault(why))
    }

    /// Whether its entries are part of the frame.
    pub fn is_framed(&self) -> bool {
        self.second_read_of.is_none()
    }

    /// A name that stays from release to release, although a file's own may carry its date.
    pub fn catalogue(&self) -> String {
        if self.figures.url.is_some() {
            return self.figures.name.clone();
        }
        match Catalogue::of_format(self.figures.format) {
            Some(catalogue) => catalogue.to_string(),
            None => self.figures.format.to_string(),
        }
    }

    /// Any word parses as a format, so figures that come without their evidence need this check.
    pub fn check_format(format: SourceFormat) -> Result<(), EvidenceError> {
        if source_formats().iter().any(|(known, _)| *known == format) {
            return Ok(());
        }
        Err(EvidenceError::UnknownFormat(format))
    }

    /// Counts what rows can show. How the read went, which only evidence can show, is taken from `stated`.
    pub fn counted(stated: SourceFigures, entries: Vec<Entry>, rejected: Vec<Rejected>) -> Self {
        let mut urls = HashSet::new();
        let mut templated = HashSet::new();
        let mut endpoints = HashSet::new();
        for remote in entries.iter().flat_map(|entry| &entry.remotes) {
            urls.insert(remote.url.as_str());
            if has_template(&remote.url) || remote.endpoint.as_deref().is_some_and(has_template) {
                templated.insert(remote.url.as_str());
            }
            if let Some(endpoint) = &remote.endpoint {
                endpoints.insert(endpoint.as_str());
            }
        }
        let servers = entries.len() as u64;
        let mut figures = SourceFigures {
            rejected: rejected.len() as u64,
            servers,
            total: if stated.read_state == ReadState::Exhausted { Some(servers) } else { None },
            templated_urls: None,
            endpoints: endpoints.len() as u64,
            ..stated
        };
        // Null says that the masked URLs cannot be compared, and so cannot be counted.
        if figures.listed_urls.is_some() {
            figures.listed_urls = Some(urls.len() as u64);
            figures.templated_urls = Some(templated.len() as u64);
        }
        Self { figures, entries, rejected, notes: HashMap::new(), repositories: HashMap::new(), second_read_of: None }
    }
}
