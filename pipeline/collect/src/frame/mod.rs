//! The `frame` stage: reads files and catalogues into evidence, and writes the frame that follows from it.
//!
//! All that is read passes through `census_catalogue`'s readers as evidence events, so `verify` gets the same frame
//! by replaying those events.

mod file;
mod listed;
mod search;
mod walk;

use std::{path::PathBuf, time::Duration};

use census_catalogue::{Catalogue, Frame, Source, SourceReader, registry};
use census_kinds::Rules;
use census_model::{
    Digest, Progress,
    evidence::FrameEvent,
    files::{FileError, read_rows},
    frame::{FrameFigures, FrameSchema, FrameSummary, SourceFigures, SourceFormat},
    layout,
    run::{Previous, Run, Stage, Staging},
};
use futures_util::future::try_join_all;
pub use listed::{Listed, has_unfinished_walk};

use self::{
    file::{SourceNames, UserFile},
    walk::Walker,
};
use crate::{Error, service::Services};

/// What to read.
pub struct Inputs {
    pub rules: Rules,
    pub catalogues: Option<Catalogues>,
    pub files: Vec<PathBuf>,
    pub second_reads: Vec<SecondReadFile>,
    /// Searches for the user's own npm to make.
    pub npm_searches: Vec<String>,
}

impl Inputs {
    fn listed(&self) -> &[Listed] {
        self.catalogues.as_ref().map_or(&[], |catalogues| &catalogues.listed)
    }
}

/// Catalogues to walk, all at once.
pub struct Catalogues {
    pub listed: Vec<Listed>,
    pub services: Services,
    /// Between requests, in place of each catalogue's own pace. Retries back off from it.
    pub interval: Option<Duration>,
}

/// A file to set beside a source.
pub struct SecondReadFile {
    /// May be left out for the official registry, or where there is only one source.
    pub of: Option<String>,
    pub path: PathBuf,
}

impl SecondReadFile {
    /// Which of the sources with these names it reads again.
    fn source<'a>(&self, names: &'a [String]) -> Result<&'a str, Error> {
        if let (None, [only]) = (&self.of, names) {
            return Ok(only);
        }
        let wanted = self.of.as_deref().unwrap_or(registry::NAME);
        if let Some(name) = names.iter().find(|name| *name == wanted) {
            return Ok(name);
        }
        let path = self.path.display();
        let names = names.join(", ");
        Err(Error::Input(format!(
            "say which source {path} reads again: --second-read SOURCE=FILE, with one of {names}"
        )))
    }
}

#[tracing::instrument(name = "frame", skip_all)]
pub async fn frame_from(run: &Run, inputs: &Inputs, progress: &dyn Progress) -> Result<FrameSummary, Error> {
    let mut staging = run.stage(Stage::Frame)?;
    // Files come first, so that a mistyped path does not wait for a walk.
    let mut sources = read_files(inputs, &mut staging, progress)?;
    if let Some(catalogues) = &inputs.catalogues {
        sources.extend(walk_catalogues(run, inputs.rules, catalogues, &mut staging, progress).await?);
    }
    let frame = Frame::join(inputs.rules.for_frame(), sources);
    refuse_if_empty(inputs.rules, &frame.figures)?;
    let summary = store(staging, inputs.rules, frame)?;
    // While any walk is short the others keep their journals too, so that going on asks only for what is missing.
    if summary.frame.short_walks().next().is_none() {
        for listed in inputs.listed() {
            listed.remove_journal(run)?;
        }
    }
    Ok(summary)
}

fn store(mut staging: Staging<'_>, rules: Rules, frame: Frame) -> Result<FrameSummary, Error> {
    staging.add_rows(layout::ENTRIES, &frame.entries)?;
    staging.add_rows(layout::ENDPOINTS, &frame.endpoints)?;
    staging.add_rows(layout::REJECTED, &frame.rejected)?;
    if !frame.second_reads.is_empty() {
        staging.add_rows(layout::SECOND_READS, &frame.second_reads)?;
    }
    let summary = FrameSummary {
        schema: FrameSchema::V1,
        kind: rules.kind.stored_name(),
        method_version: rules.method.version,
        frame: frame.figures,
        files: staging.manifest(),
    };
    staging.commit(&summary, Previous::Keep)?;
    // Freeing millions of small strings takes seconds, and nothing needs to wait for it.
    std::thread::spawn(move || drop((frame.entries, frame.endpoints)));
    Ok(summary)
}

/// Stores the frame of a recheck, from the events of its one source.
pub fn frame_sample(run: &Run, rules: Rules, mut events: Vec<FrameEvent>) -> Result<FrameSummary, Error> {
    events.insert(0, FrameEvent::Format(rules.evidence_format()));
    let mut reader = SourceReader::new(rules.for_frame());
    let invalid = |why| FileError::invalid(run.root(), why);
    for event in &events {
        reader.take(event).map_err(invalid)?;
    }
    let frame = Frame::join(rules.for_frame(), vec![reader.finish().map_err(invalid)?]);
    let mut staging = run.stage(Stage::Frame)?;
    staging.add_rows(&file::evidence_name(1), events)?;
    store(staging, rules, frame)
}

/// The hashes of the user's files, as they were when the stored frame read them.
pub(crate) fn file_hashes(run: &Run, frame: &FrameSummary) -> Result<Vec<Digest>, Error> {
    let mut hashes = Vec::new();
    for name in frame.files.keys().filter(|name| name.as_str().starts_with(layout::FRAME_EVIDENCE)) {
        // The first line states the format.
        if let Some(FrameEvent::File(file)) = read_rows(&name.under(run.root()))?.nth(1).transpose()? {
            hashes.push(file.original_sha256);
        }
    }
    Ok(hashes)
}

/// Files, npm searches and second reads, whose evidence files are numbered in that order.
fn read_files(inputs: &Inputs, staging: &mut Staging<'_>, progress: &dyn Progress) -> Result<Vec<Source>, Error> {
    let rules = inputs.rules;
    let mut sources = Vec::new();
    let mut names = SourceNames::default();
    for path in &inputs.files {
        let number = sources.len() + 1;
        let file = UserFile { rules, path, name: names.take(path, number), number, second_read_of: None };
        sources.push(file.read(staging, progress)?);
    }
    for terms in &inputs.npm_searches {
        sources.push(search::read(rules, terms, sources.len() + 1, staging)?);
    }
    let mut listing: Vec<_> = inputs.listed().iter().map(Listed::name).collect();
    for source in &sources {
        if source.figures.format != SourceFormat::RepositoryTable {
            listing.push(source.figures.name.clone());
        }
    }
    for second_read in &inputs.second_reads {
        let path = &second_read.path;
        let number = sources.len() + 1;
        let second_read_of = Some(second_read.source(&listing)?);
        let file = UserFile { rules, path, name: names.take(path, number), number, second_read_of };
        sources.push(file.read(staging, progress)?);
    }
    Ok(sources)
}

async fn walk_catalogues(
    run: &Run,
    rules: Rules,
    catalogues: &Catalogues,
    staging: &mut Staging<'_>,
    progress: &dyn Progress,
) -> Result<Vec<Source>, Error> {
    let walker = Walker::new(rules, run, catalogues, progress);
    // Every URL is checked before any walk begins.
    let mut walks = Vec::new();
    for listed in &catalogues.listed {
        walks.push(walker.read(listed, listed.start(&catalogues.services)?));
    }
    let sources = try_join_all(walks).await?;
    for listed in &catalogues.listed {
        listed.keep_as_evidence(run, staging)?;
    }
    Ok(sources)
}

fn refuse_if_empty(rules: Rules, frame: &FrameFigures) -> Result<(), Error> {
    // Some catalogues list servers and no URLs, and a frame of those alone is still worth having.

    let has_servers = |source: &SourceFigures| source.servers > 0 && source.format != Catalogue::McpRegistry.format();
    if frame.endpoints > 0 || (rules.kind.supports.entries_alone && frame.sources.iter().any(has_servers)) {
        return Ok(());
    }
    let reasons: Vec<_> = frame.sources.iter().map(|source| why_no_endpoint(rules, source)).collect();
    let reasons = reasons.join("; ");
    Err(Error::Input(format!("{reasons}; check the sources and their URLs, then run the same command again")))
}

fn why_no_endpoint(rules: Rules, source: &SourceFigures) -> String {
    let name = if source.name == registry::NAME { "the registry" } else { &source.name };
    if source.format == SourceFormat::RepositoryTable {
        return format!("{name} only tells of repositories, and needs a source to join");
    }
    let why = match &source.shortfall {
        Some(shortfall) => shortfall,
        None if rules.kind.supports.packages => "it lists no package",
        None => "it lists no URL",
    };
    format!("{name} gave no endpoint ({why})")
}
