//! `cycle site`: builds the site of the series as the hub has it.

use std::{collections::HashMap, path::PathBuf};

use anyhow::{Result, ensure};
use census_release::{
    Chain, Extent,
    series::{Listed, folder},
    verified::Trust,
};
use census_site::{Limits, needed_extents};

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
    /// Afterwards remove what the next census does not need: the runs and releases that the hub has with their evidence
    #[arg(long)]
    prune: bool,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    series: SeriesOptions,
}

impl Site {
    pub fn run(self, config: &Config) -> Result<()> {
        let series = Series::new(&self.series, config)?;
        let work = Work(&self.work);
        let index = series.index()?;
        ensure!(!index.releases.is_empty(), "the series has no release yet");
        let folder_of = |listed: &Listed| work.series().join(folder(&listed.id));
        let releases: Vec<_> = index.releases.iter().map(folder_of).collect();
        let trust = Trust {
            documents: vec![series.publisher.clone()],
            read_table: Some(read_table::apart),
            cache: Some(work.cache()),
            has_partial_copies: true,
            ..Trust::default()
        };

        let records: Vec<_> = index.releases.iter().map(|listed| (listed, Extent::Records)).collect();
        series.fetch_each(&records, &work.series())?;
        let needed: HashMap<_, _> = needed_extents(&releases, &trust)?.into_iter().collect();
        let mut wanted = Vec::new();
        let mut shown = releases.clone();
        for listed in &index.releases {
            let extent = needed[&folder_of(listed)];
            // A recheck is checked against the rows of its release, so it is shown as long as those are.
            if extent != Extent::Records && !listed.rechecks.is_empty() && !listed.is_withdrawn() {
                shown.extend(series.fetch_rechecks(listed, &work.series())?);
                wanted.push((listed, Extent::Whole));
            } else {
                wanted.push((listed, extent));
            }
        }
        series.fetch_each(&wanted, &work.series())?;
        build(&shown, &trust, Limits::DEFAULT, &self.out, self.format)?;

        if self.prune {
            for (release, extent) in needed_extents(&releases, &trust)? {
                work.prune(&Chain::open(&release)?, extent)?;
            }
        }
        Ok(())
    }
}
