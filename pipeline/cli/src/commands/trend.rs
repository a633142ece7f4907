//! `trend`: compares remote censuses, and prints or writes the result.

use std::path::PathBuf;

use anyhow::Result;

use super::series::{CacheOptions, Series, announce};
use crate::{config::Config, output::Format, render};

/// Show drift, turnover and cohorts over several releases
///
/// Offline. Each release is verified first; exits with 1 if one fails.
#[derive(clap::Args)]
pub struct Trend {
    #[command(flatten)]
    series: Series,
    /// Also write trend.json, Parquet tables and SVG charts to this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    cache: CacheOptions,
    #[command(flatten)]
    format: Format,
}

impl Trend {
    pub fn run(self, config: impl FnOnce() -> Result<Config>) -> Result<()> {
        let trust = self.cache.add_to(self.series.trust()?, config);
        let trend = census_trend::trend(&self.series.releases, &trust, &announce)?;
        if let Some(folder) = &self.out {
            census_trend::write(&trend, folder)?;
        }
        self.format.print(&trend, render::trend)
    }
}
