//! `merge`: joins the probes of shards that ran on several machines.

use std::path::PathBuf;

use anyhow::Result;
use census_model::run::Run;

use crate::{output::Format, progress::Progress, render};

/// Join the run folders of shards into one
#[derive(clap::Args)]
pub struct Merge {
    /// Where to put the whole: a new folder, or the one that was planned
    run: PathBuf,
    /// The run folder of each shard
    #[arg(value_name = "SHARD", required = true)]
    shards: Vec<PathBuf>,
    #[command(flatten)]
    format: Format,
}

impl Merge {
    pub fn run(self) -> Result<()> {
        let run = Run::create(&self.run)?;
        let summary = census_collect::probe::merge(&run, &self.shards, &Progress::default())?;
        self.format.print(&summary, render::probe_summary)
    }
}
