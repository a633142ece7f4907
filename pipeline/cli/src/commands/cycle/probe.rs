//! `cycle probe`: probes the census in hand, or one shard of it.

use std::path::PathBuf;

use anyhow::Result;
use census_collect::{census::Census, probe::Settings};
use census_model::{evidence::Shard, run::Run};

use super::{published_already, work::Work};
use crate::{
    commands::probe::{create_with_plan, probe_until_interrupted},
    config::Config,
    options::{NetworkOptions, ProbeOptions},
    output::Format,
    progress::Progress,
    render,
    services::ServiceOptions,
    settings::Resolver,
};

/// Probe the census that `cycle plan` has planned, or one shard of it
#[derive(clap::Args)]
pub struct Probe {
    /// The working folder
    work: PathBuf,
    /// Probe only part I of N, into a folder of its own
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    options: ProbeOptions,
    #[command(flatten)]
    network: NetworkOptions,
}

impl Probe {
    pub fn run(self, config: &Config) -> Result<()> {
        let work = Work(&self.work);
        let in_hand = work.in_hand()?;
        let id = &in_hand.id;
        // Probing on would change a run that is signed, and only waits for its upload.
        if !in_hand.due || work.release(id).exists() {
            return self.format.print(&in_hand, |_| published_already(id));
        }
        let resolver = Resolver { config, network: &self.network, services: &ServiceOptions::default() };
        let settings = Settings { shard: self.shard, ..resolver.probe(&self.options)? };
        let run = match self.shard {
            Some(shard) => create_with_plan(&work.shard(id, shard.index), &work.run(id))?,
            None => Run::open_to_change(&work.run(id))?,
        };
        let summary = probe_until_interrupted(&Census::new(&run, &Progress::default()), &settings)?;
        self.format.print(&summary, render::probe_summary)
    }
}
