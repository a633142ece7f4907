//! `cycle proofs`: adds to the hub the proofs that have reached Bitcoin.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use census_model::text::counted;
use census_publish::hub::Uploaded;
use census_release::series::Listed;

use super::{
    series::{Series, SeriesOptions},
    work::Work,
};
use crate::{
    commands::upgrade::upgrade_folder,
    config::Config,
    output::{Format, print_error},
};

/// Upgrade the proofs that still wait for Bitcoin, and upload the new ones. It needs no key
#[derive(clap::Args)]
pub struct Proofs {
    /// The working folder, which keeps what was fetched
    work: PathBuf,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    series: SeriesOptions,
}

impl Proofs {
    pub fn run(self, config: &Config) -> Result<()> {
        let series = Series::new(&self.series, config)?;
        let mut uploads = Vec::new();
        let mut failures = 0;
        // One release's trouble must not hold up the others.
        for listed in series.awaiting_proofs()? {
            match self.upgrade(&series, &listed, config) {
                Ok(uploaded) => uploads.push(uploaded),
                Err(error) => {
                    print_error(&format!("error: {}: {error:#}", listed.id));
                    failures += 1;
                }
            }
        }
        let sent: usize = uploads.iter().map(|uploaded| uploaded.sent.len()).sum();
        let waiting = counted(uploads.len() as u64, "release");
        self.format
            .print(&uploads, |_| format!("Sent {} for the {waiting} that waited.\n", counted(sent as u64, "proof")))?;
        ensure!(failures == 0, "the proofs of {} could not be upgraded", counted(failures, "release"));
        Ok(())
    }

    fn upgrade(&self, series: &Series<'_>, listed: &Listed, config: &Config) -> Result<Uploaded> {
        let release = series.fetch(listed, &Work(&self.work).series())?;
        upgrade_folder(&release, &[], &self.series.network, config)?;
        series.upload(&release, None)
    }
}
