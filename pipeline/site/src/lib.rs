//! The directory: a view over verified releases, as a JSON API, as pages that are made from it, and as an MCP server.

pub mod api;
mod badge;
mod feed;
mod gather;
mod output;
mod pages;
pub mod score;
pub mod serve;

use std::path::{Path, PathBuf};

use census_trend::{Error, Trust};
use output::Output;

/// With the API, the lists and the downloads, this keeps a site under 20,000 files, where some hosts stop.
pub const DEFAULT_MAX_PAGES: usize = 17_000;

pub struct Built {
    pub index: api::Index,
    pub files: usize,
}

/// Verifies each release, and only then writes the site. `progress` is told of each before it is verified.
pub fn build(
    releases: &[PathBuf],
    trust: &Trust,
    max_pages: usize,
    out: &Path,
    progress: &dyn Fn(&Path),
) -> Result<Built, Error> {
    output::check(out, releases)?;
    let site = gather::site(releases, trust, max_pages, progress)?;
    let output = Output::begin(out)?;
    api::write(&site, &output)?;
    pages::write(&site, &output)?;
    badge::write(&site, &output)?;
    output.write("changes.atom", feed::atom(&site))?;
    for (path, file) in &site.downloads {
        output.copy(path, file)?;
    }
    Ok(Built { files: output.finish()?, index: site.index })
}
