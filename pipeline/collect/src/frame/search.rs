//! Searches through the user's own npm, so that the index which they have set serves.

use std::path::Path;

use census_catalogue::{Source, SourceReader, text::TextFile, user_files};
use census_model::{
    Digest, Kind,
    evidence::{Format, FrameEvent},
    layout,
    run::Staging,
};
use census_sandbox::output_of;

use crate::Error;

pub(super) fn read(kind: Kind, terms: &str, number: usize, staging: &mut Staging<'_>) -> Result<Source, Error> {
    let failed =
        |why: String| Error::Input(format!("--npm-search {terms}: {why}; see whether `npm search` works here"));
    let limit = format!("--searchlimit={}", user_files::SEARCH_LIMIT);
    let text = output_of(Path::new("npm"), &["search", "--json", &limit, "--", terms]).map_err(failed)?;
    let printed = TextFile { sha256: Digest::of(&text), bytes: text.len() as u64, text };
    let found = user_files::search_events(&format!("npm-search:{terms}"), &printed).map_err(failed)?;
    let (events, mut reader): (Vec<_>, _) =
        ([FrameEvent::Format(Format::of(kind))].into_iter().chain(found).collect(), SourceReader::default());
    events.iter().try_for_each(|event| reader.take(event)).map_err(|why| failed(why.to_string()))?;
    staging.add_rows(&format!("{}file-{number}.jsonl.gz", layout::FRAME_EVIDENCE), &events)?;
    reader.finish().map_err(|why| failed(why.to_string()))
}
