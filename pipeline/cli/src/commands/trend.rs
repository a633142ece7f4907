//! `trend`: compares remote censuses, and prints or writes the result.

use std::path::PathBuf;

use anyhow::Result;

use super::series::{Series, announce};
use crate::{output::Format, render};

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
    format: Format,
}

impl Trend {
    pub fn run(self) -> Result<()> {
        let trend = census_trend::trend(&self.series.releases, &self.series.trust()?, &announce)?;
        if let Some(folder) = &self.out {
            census_trend::write(&trend, folder)?;
        }
        self.format.print(&trend, render::trend)
    }
}
