//! `site`: builds the static directory.

use std::path::{Path, PathBuf};

use anyhow::Result;
use census_release::verified::Trust;
use census_site::DEFAULT_MAX_PAGES;

use super::series::{CacheOptions, Series, announce};
use crate::{
    config::Config,
    output::{Format, print_error},
    render,
};

/// Build a static directory of releases, with a JSON API and a feed
///
/// Offline. The releases may be of any kinds, and rechecks of them by anyone. Each is verified first; if one fails, nothing is built and it exits with
/// 1.
#[derive(clap::Args)]
pub struct Site {
    #[command(flatten)]
    series: Series,
    /// A new folder, or one with an earlier site to replace
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Give at most this many servers a page. Counts, search and the API cover the others too
    #[arg(long, value_name = "N", default_value_t = DEFAULT_MAX_PAGES)]
    max_pages: usize,
    #[command(flatten)]
    cache: CacheOptions,
    #[command(flatten)]
    format: Format,
}

impl Site {
    pub fn run(self, config: impl FnOnce() -> Result<Config>) -> Result<()> {
        let trust = self.cache.add_to(self.series.trust()?, config);
        build(&self.series.releases, &trust, self.max_pages, &self.out, self.format)
    }
}

pub fn build(releases: &[PathBuf], trust: &Trust, max_pages: usize, out: &Path, format: Format) -> Result<()> {
    let built = census_site::build(releases, trust, max_pages, out, &announce)?;
    for note in &built.missing_predecessors {
        print_error(&format!("note: {note}"));
    }
    for signer in &built.unconfirmed_signers {
        print_error(&render::unconfirmed(signer));
    }
    format.print(&built.index, |_| render::site(&built, out))
}
