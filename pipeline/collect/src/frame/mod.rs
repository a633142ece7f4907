//! The `frame` stage: reads sources into evidence, and writes the frame that follows from it.

mod file;
mod search;
mod walk;

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use census_catalogue::{Catalogue, Frame, Service, Source, registry};
use census_model::{
    Kind, METHOD_VERSION, Progress, ReadState,
    frame::{FrameFigures, FrameSchema, FrameSummary, SourceFormat},
    layout,
    run::{Previous, Run, Stage},
};
use census_net::Network;
use futures_util::future::try_join_all;
pub use walk::{Listed, has_unfinished_walk};

use self::{file::Brought, walk::Walker};
use crate::{Error, service::Services};

/// What to read.
#[derive(Default)]
pub struct Inputs {
    pub kind: Kind,
    pub catalogues: Option<Catalogues>,
    pub files: Vec<PathBuf>,
    pub second_reads: Vec<SecondReadFile>,
    /// Searches for the user's own npm to make.
    pub npm_searches: Vec<String>,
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

/// The short form of [`Inputs`], for one registry and files.
pub struct Sources {
    pub registry: Option<RegistrySource>,
    pub files: Vec<PathBuf>,
}

/// A registry to walk.
pub struct RegistrySource {
    pub base_url: String,
    pub network: Arc<Network>,
    pub interval: Duration,
    pub timeout: Duration,
}

pub async fn frame(run: &Run, sources: &Sources, progress: &dyn Progress) -> Result<FrameSummary, Error> {
    let catalogues = sources.registry.as_ref().map(|RegistrySource { base_url, network, interval, timeout }| {
        let urls = [(Service::McpRegistry, base_url.clone())].into();
        Catalogues {
            listed: vec![Listed { catalogue: Catalogue::McpRegistry, other_url: None }],
            services: Services { network: network.clone(), urls, tokens: Default::default(), timeout: *timeout },
            interval: Some(*interval),
        }
    });
    frame_from(run, &Inputs { catalogues, files: sources.files.clone(), ..Inputs::default() }, progress).await
}

pub async fn frame_from(run: &Run, inputs: &Inputs, progress: &dyn Progress) -> Result<FrameSummary, Error> {
    let mut staging = run.stage(Stage::Frame)?;
    let mut read = Vec::new();
    let mut taken = HashSet::new();
    let listed = inputs.catalogues.as_ref().map_or(&[][..], |catalogues| &catalogues.listed);
    let mut brought = |path, number, second_read_of| {
        let stem = format!("file:{}", Path::file_name(path).unwrap_or_default().to_string_lossy());
        let name = if taken.insert(stem.clone()) { stem } else { format!("{stem} ({number})") };
        Brought { kind: inputs.kind, path, name, number, second_read_of }
    };
    // Files come first, so that a mistyped path does not wait for a walk.
    for path in &inputs.files {
        read.push(brought(path, read.len() + 1, None).read(&mut staging, progress)?);
    }
    for terms in &inputs.npm_searches {
        read.push(search::read(inputs.kind, terms, read.len() + 1, &mut staging)?);
    }
    let names: Vec<_> = listed.iter().map(Listed::name).chain(read.iter().filter_map(name_if_listing)).collect();
    for second in &inputs.second_reads {
        read.push(brought(&second.path, read.len() + 1, Some(second.source(&names)?)).read(&mut staging, progress)?);
    }
    if let Some(Catalogues { services, interval, .. }) = &inputs.catalogues {
        let starts = listed.iter().map(|listed| listed.start(services)).collect::<Result<Vec<_>, _>>()?;
        let walker = Walker { kind: inputs.kind, run, services, interval: *interval, progress, pages: 0.into() };
        read.extend(try_join_all(listed.iter().zip(starts).map(|(listed, start)| walker.read(listed, start))).await?);
        listed.iter().try_for_each(|listed| listed.keep_as_evidence(run, &mut staging))?;
    }
    let frame = Frame::of_kind(inputs.kind, read);
    refuse_if_empty(inputs.kind, &frame.figures)?;
    staging.add_rows(layout::ENTRIES, &frame.entries)?;
    staging.add_rows(layout::ENDPOINTS, &frame.endpoints)?;
    staging.add_rows(layout::REJECTED, &frame.rejected)?;
    if !frame.second_reads.is_empty() {
        staging.add_rows(layout::SECOND_READS, &frame.second_reads)?;
    }
    // The same files must not make a stored frame stale merely because there is now more to count.
    let stored = run.frame().ok().filter(|stored| stored.summary.files == staging.manifest());
    let figures = match stored {
        Some(stored) => frame.figures.limited_to(&stored.summary.frame),
        None => frame.figures,
    };
    let summary = FrameSummary {
        schema: FrameSchema::V1,
        kind: inputs.kind,
        method_version: METHOD_VERSION,
        frame: figures,
        files: staging.manifest(),
    };
    staging.commit(&summary, Previous::Keep)?;
    // Freeing millions of small strings takes seconds, and nothing needs to wait for it.
    std::thread::spawn(move || drop((frame.entries, frame.endpoints)));
    // While any walk is short the others keep their journals too, so that going on asks only for what is missing.
    if short_walks(&summary.frame).next().is_none() {
        listed.iter().try_for_each(|listed| listed.forget(run))?;
    }
    Ok(summary)
}

/// The names of the catalogues that were not read to a clean end.
pub fn short_walks(frame: &FrameFigures) -> impl Iterator<Item = &str> {
    let short = frame.sources.iter().filter(|source| source.url.is_some() && source.read_state != ReadState::Exhausted);
    short.map(|source| source.name.as_str())
}

fn name_if_listing(source: &Source) -> Option<String> {
    (source.figures.format != SourceFormat::RepositoryTable).then(|| source.figures.name.clone())
}

impl SecondReadFile {
    fn source<'a>(&self, names: &'a [String]) -> Result<&'a str, Error> {
        let found = match (&self.of, names) {
            (None, [only]) => Some(only),
            (named, _) => names.iter().find(|name| *name == named.as_deref().unwrap_or(registry::NAME)),
        };
        found.map(String::as_str).ok_or_else(|| {
            let path = self.path.display();
            let names = names.join(", ");
            Error::Input(format!("say which source {path} reads again: --second-read SOURCE=FILE, with one of {names}"))
        })
    }
}

/// Some catalogues list servers and no URLs, and a frame of those alone is still worth having.
fn refuse_if_empty(kind: Kind, frame: &FrameFigures) -> Result<(), Error> {
    let mut others = frame.sources.iter().filter(|source| source.format != SourceFormat::RegistryApi);
    if frame.endpoints > 0 || (kind == Kind::Remote && others.any(|source| source.servers > 0)) {
        return Ok(());
    }
    let reasons = frame.sources.iter().map(|source| {
        let name = if source.name == registry::NAME { "the registry" } else { &source.name };
        match source.format {
            SourceFormat::RepositoryTable => format!("{name} only tells of repositories, and needs a source to join"),
            _ => format!(
                "{name} gave no endpoint ({})",
                source.shortfall.as_deref().unwrap_or(if kind == Kind::Packages {
                    "it lists no package"
                } else {
                    "it lists no URL"
                })
            ),
        }
    });
    let reasons = reasons.collect::<Vec<_>>().join("; ");
    Err(Error::Input(format!("{reasons}; check the sources and their URLs, then run the same command again")))
}
