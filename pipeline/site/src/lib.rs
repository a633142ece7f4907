//! The directory: a view over verified releases, as a JSON API, as pages that are made from it, and as an MCP server.
//!
//! [`build`] has two halves. `gather` turns the releases into the types of [`api`], scoring servers by the rubric in
//! `score`. Then `pages`, `search`, `badge` and `feed` render those, and `output` puts the files in place. [`serve`]
//! reads only a site that has been built.

pub mod api;
mod badge;
mod content;
mod feed;
mod gather;
mod output;
mod pages;
mod score;
mod search;
pub mod serve;
mod split;
mod words;

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use census_model::files::FileError;
use census_release::{
    verified::{Progress, Trust},
    verify::Step,
};
pub use gather::needed_extents;
use output::Output;

#[derive(Clone, Copy)]
pub struct Limits {
    pub max_pages: usize,
    pub max_files: usize,
}

impl Limits {
    /// Some hosts stop at 20,000 files. Within that, each server with a page has room for a badge too.
    pub const DEFAULT: Self = Self { max_pages: 8_000, max_files: 20_000 };
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Release(#[from] census_release::Error),
    #[error(transparent)]
    File(#[from] FileError),
    #[error("every release is withdrawn; name one that stands")]
    AllWithdrawn,
    #[error("{} is a recheck of a release that is not given; name that too", .0.display())]
    LoneRecheck(PathBuf),
    #[error(transparent)]
    Recheck(census_trend::Error),
    #[error("{} holds files that are no site; name a new folder with --out", .0.display())]
    OutIsNoSite(PathBuf),
    #[error("{} holds one of the releases, which building could replace; name a new folder with --out", .0.display())]
    OutHoldsRelease(PathBuf),
}

pub struct Built {
    pub index: api::Index,
    pub files: usize,
    /// A sentence for each release that pins a predecessor which was not given.
    pub missing_predecessors: Vec<String>,
    /// Those for whose keys nothing outside their releases vouches.
    pub unconfirmed_signers: BTreeSet<String>,
}

/// Verifies each release, and only then writes the site.
pub fn build(
    releases: &[PathBuf],
    trust: &Trust,
    limits: Limits,
    out: &Path,
    progress: Progress<'_>,
) -> Result<Built, Error> {
    output::check(out, releases)?;
    let site = gather::site(releases, trust, limits, progress)?;

    let _span = tracing::info_span!("write_site").entered();
    tracing::info!(servers = site.servers().count(), "writing the API and the pages");
    let output = Output::begin(out)?;
    site.write_api(&output)?;
    pages::write(&site, &output)?;
    badge::write(&site, &output)?;
    feed::write(&site, &output)?;
    search::write(&site, &output)?;
    for (path, bytes) in &site.documents {
        output.write(path, bytes)?;
    }
    tracing::info!(files = site.served_files.len(), "copying the releases");
    for served in &site.served_files {
        output.copy(&served.path, &served.file)?;
    }
    let files = output.finish()?;
    tracing::info!(files, "finished");
    let unconfirmed = site.records.iter().filter(|records| records.not_checked().contains(&Step::Identity));
    let unconfirmed_signers = unconfirmed.map(|records| records.newest().record.did.clone()).collect();
    Ok(Built { files, index: site.index, missing_predecessors: site.missing_predecessors, unconfirmed_signers })
}
