//! `cycle site`: builds the site of the series as the hub has it.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use census_release::verified::Trust;
use census_site::DEFAULT_MAX_PAGES;

use super::{
    series::{Series, SeriesOptions},
    work::Work,
};
use crate::{
    commands::{read_table, site::build},
    config::Config,
    output::Format,
};

/// Fetch the releases that the signed index lists, verify them, and build their site
#[derive(clap::Args)]
pub struct Site {
    /// The working folder, which keeps what was fetched
    work: PathBuf,
    /// A new folder, or one with an earlier site to replace
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    series: SeriesOptions,
}

impl Site {
    pub fn run(self, config: &Config) -> Result<()> {
        let series = Series::new(&self.series, config)?;
        let mut releases = Vec::new();
        for listed in &series.index()?.releases {
            releases.push(series.fetch(listed, &Work(&self.work).series())?);
        }
        ensure!(!releases.is_empty(), "the series has no release yet");
        let trust =
            Trust { documents: vec![series.publisher], read_table: Some(read_table::apart), ..Trust::default() };
        build(&releases, &trust, DEFAULT_MAX_PAGES, &self.out, self.format)
    }
}
