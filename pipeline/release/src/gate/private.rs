//! Finds what the user may not have meant to publish: a client's config, a token in the path of a URL, or the
//! arguments of a package.
//!
//! Only the user's own files and the URLs of services are looked at. What a catalogue lists is public already.

use std::{fs, path::Path};

use census_catalogue::packages::PackageDetails;
use census_model::{
    endpoint::UrlParts,
    evidence::{FrameEvent, ReachEvent},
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
    check_services(run, frame)?;
    let lists = frame.sources.iter().filter(|source| {
        matches!(source.format, SourceFormat::UrlList | SourceFormat::Table | SourceFormat::PackageList)
    });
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
    let declared = entry.details_as::<PackageDetails>().map(|details| details.declared).unwrap_or_default();
    if declared.iter().any(|package| !package.arguments.is_empty()) {
        return Err(Objection::PackageArguments { file: entry.source.clone(), package: entry.name.clone() });
    }
    for remote in &entry.remotes {
        if let Some((host, segment)) = token_in_path(&remote.url) {
            return Err(Objection::TokenInPath { file: entry.source.clone(), host, segment });
        }
    }
    Ok(())
}

/// A mirror may take a token in its path, and both the record and the evidence name each service by its URL.
fn check_services(run: &Path, frame: &FrameFigures) -> Result<(), Error> {
    for url in frame.sources.iter().filter_map(|source| source.url.as_ref()) {
        check_service(url)?;
    }
    for file in fs::read_dir(run.join(layout::FRAME_EVIDENCE)).into_iter().flatten().flatten() {
        // A walk follows the line that states the format.
        if let Ok(mut events) = read_rows(&file.path())
            && let Some(Ok(FrameEvent::Walk(walk))) = events.nth(1)
            && let Some(url) = &walk.archive_url
        {
            check_service(url)?;
        }
    }
    let signals = run.join(layout::SIGNAL_EVIDENCE);
    if signals.exists() {
        for event in read_rows(&signals)? {
            if let ReachEvent::Answer(answer) = event? {
                check_service(&answer.base_url)?;
            }
        }
    }
    Ok(())
}

fn check_service(url: &str) -> Result<(), Objection> {
    match token_in_path(url) {
        Some((host, segment)) => Err(Objection::TokenInService { host, segment }),
        None => Ok(()),
    }
}

/// The host, and the number of the first segment that looks like a token.
fn token_in_path(url: &str) -> Option<(String, usize)> {
    let mut parts = UrlParts::of(url).location.split('/');
    let host = parts.next()?;
    let index = parts.position(looks_like_token)?;
    Some((host.to_owned(), index + 1))
}
