//! The descriptions that the MCP registry gives its servers.
//!
//! A frame's entries leave them out, because they belong to their authors. They are only in the evidence.

use std::collections::HashMap;

use census_catalogue::{Catalogue, Source};
use census_model::{files, frame::Entry};

const MAX_DESCRIPTION_CHARS: usize = 500;

/// By source, and then by name.
#[derive(Default)]
pub struct Descriptions(HashMap<String, HashMap<String, String>>);

impl Descriptions {
    pub fn of(&self, entry: &Entry) -> Option<&str> {
        self.0.get(&entry.source)?.get(&entry.name).map(String::as_str)
    }

    pub(super) fn of_sources(sources: impl Iterator<Item = files::Result<Source>>) -> files::Result<Self> {
        let mut descriptions = Self::default();
        for source in sources {
            let source = source?;
            if Catalogue::of_format(source.figures.format) != Some(Catalogue::McpRegistry) {
                continue;
            }
            let by_name = descriptions.0.entry(source.figures.name).or_default();
            for (name, notes) in source.notes {
                if let Some(text) = notes.description {
                    by_name.insert(name, text.chars().take(MAX_DESCRIPTION_CHARS).collect());
                }
            }
        }
        Ok(descriptions)
    }
}
