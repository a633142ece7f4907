//! `site`: builds the static directory.

use std::path::{Path, PathBuf};

use anyhow::Result;
use census_release::verified::Trust;
use census_site::Limits;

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
    #[arg(long, value_name = "N", default_value_t = Limits::DEFAULT.max_pages)]
    max_pages: usize,
    /// What your host takes. Room that the pages leave goes to a badge, and then a feed, for each server
    #[arg(long, value_name = "N", default_value_t = Limits::DEFAULT.max_files)]
    max_files: usize,
    #[command(flatten)]
    cache: CacheOptions,
    #[command(flatten)]
    format: Format,
}

impl Site {
    pub fn run(self, config: impl FnOnce() -> Result<Config>) -> Result<()> {
        let trust = self.cache.add_to(self.series.trust()?, config);
        let limits = Limits { max_pages: self.max_pages, max_files: self.max_files };
        build(&self.series.releases, &trust, limits, &self.out, self.format)
    }
}

pub fn build(releases: &[PathBuf], trust: &Trust, limits: Limits, out: &Path, format: Format) -> Result<()> {
    let built = census_site::build(releases, trust, limits, out, &announce)?;
    for note in &built.missing_predecessors {
        print_error(&format!("note: {note}"));
    }
    for signer in &built.unconfirmed_signers {
        print_error(&render::unconfirmed(signer));
    }
    format.print(&built.index, |_| render::site(&built, out))
}
