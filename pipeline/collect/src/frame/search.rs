//! `--npm-search`: searches through the user's own npm, so that the index which they have set serves.

use std::{fmt::Display, path::Path};

use census_catalogue::{Source, SourceReader, text::TextFile, user_files};
use census_kinds::Rules;
use census_model::{Digest, evidence::FrameEvent, run::Staging};
use census_sandbox::output_of;

use super::file::evidence_name;
use crate::Error;

/// What npm prints is kept like a user's file with this number.
pub(super) fn read(rules: Rules, terms: &str, number: usize, staging: &mut Staging<'_>) -> Result<Source, Error> {
    let limit = format!("--searchlimit={}", user_files::SEARCH_LIMIT);
    let arguments = ["search", "--json", &limit, "--", terms];
    let text = output_of(Path::new("npm"), &arguments).map_err(|why| failed(terms, why))?;
    let printed = TextFile { sha256: Digest::of(&text), bytes: text.len() as u64, text };

    let mut events = vec![FrameEvent::Format(rules.evidence_format())];
    events
        .extend(user_files::search_events(&format!("npm-search:{terms}"), &printed).map_err(|why| failed(terms, why))?);
    let mut reader = SourceReader::new(rules.for_frame());
    for event in &events {
        reader.take(event).map_err(|why| failed(terms, why))?;
    }
    staging.add_rows(&evidence_name(number), &events)?;
    reader.finish().map_err(|why| failed(terms, why))
}

fn failed(terms: &str, why: impl Display) -> Error {
    Error::Input(format!("--npm-search {terms}: {why}; see whether `npm search` works here"))
}
