//! Finds what the user may not have meant to publish: a client's config, or a token in the path of a URL.
//!
//! Only the user's own files are looked at. What a catalogue lists is public already.

use std::path::Path;

use census_model::{
    endpoint::UrlParts,
    files::read_rows,
    frame::{Entry, FrameFigures, SourceFormat},
    layout,
    token::looks_like_token,
};

use super::Objection;
use crate::Error;

pub(super) fn check(run: &Path, frame: &FrameFigures) -> Result<(), Error> {
    if let Some(config) = frame.sources.iter().find(|source| source.format == SourceFormat::ClientConfig) {
        return Err(Objection::ClientConfig { file: config.name.clone() }.into());
    }
    let lists =
        frame.sources.iter().filter(|source| matches!(source.format, SourceFormat::UrlList | SourceFormat::Table));
    let names: Vec<_> = lists.map(|source| &source.name).collect();
    if names.is_empty() {
        return Ok(());
    }
    for entry in read_rows::<Entry>(&run.join(layout::ENTRIES))? {
        let entry = entry?;
        if names.contains(&&entry.source) {
            check_entry(&entry)?;
        }
    }
    Ok(())
}

fn check_entry(entry: &Entry) -> Result<(), Objection> {
    for remote in &entry.remotes {
        let mut parts = UrlParts::of(&remote.url).location.split('/');
        let host = parts.next().unwrap_or_default();
        if let Some(index) = parts.position(looks_like_token) {
            return Err(Objection::TokenInPath {
                file: entry.source.clone(),
                host: host.to_owned(),
                segment: index + 1,
            });
        }
    }
    Ok(())
}
