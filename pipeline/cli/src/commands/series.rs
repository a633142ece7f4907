//! The flags of the commands that read several releases: `trend`, `life` and `site`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use census_release::verified::Trust;

use super::trust::TrustOptions;
use crate::{config::Config, live::is_url, output::print_error, settings::default_cache};

#[derive(clap::Args)]
pub struct Series {
    /// The folders of the releases, in any order
    #[arg(required = true, value_name = "RELEASE", value_parser = folder)]
    pub releases: Vec<PathBuf>,
    #[command(flatten)]
    trust: TrustOptions,
}

impl Series {
    pub fn trust(&self) -> Result<Trust> {
        self.trust.trust()
    }
}

fn folder(named: &str) -> Result<PathBuf, &'static str> {
    if is_url(named) { Err("this command takes folders, so download the release first") } else { Ok(named.into()) }
}

/// `--cache` and `--no-cache`
#[derive(clap::Args)]
pub struct CacheOptions {
    /// Keep what is derived from earlier releases here [default: `cache` in census.toml, or else the user's cache folder]
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
    /// Verify and read every release anew
    #[arg(long, conflicts_with = "cache")]
    no_cache: bool,
}

impl CacheOptions {
    pub fn add_to(&self, trust: Trust, config: impl FnOnce() -> Result<Config>) -> Trust {
        // No result depends on the cache, so a config that cannot be read does not stop a view.
        let folder = || self.cache.clone().or_else(|| config().ok()?.plan.cache).or_else(default_cache);
        Trust { cache: if self.no_cache { None } else { folder() }, ..trust }
    }
}

pub fn announce(release: &Path) {
    print_error(&format!("verifying {}", release.display()));
}
