//! `plan`: the second stage of a census.

use std::path::{Path, PathBuf};

use anyhow::Result;
use census_collect::census::{Census, PlanSettings};
use census_model::run::Run;

use super::block_on;
use crate::{
    config::Config,
    options::{NetworkOptions, PlanOptions},
    output::Format,
    progress::Progress,
    render,
    services::ServiceOptions,
    settings::{Resolver, configured_host_interval, opt_outs_of},
};

/// Choose and order the endpoints to probe
#[derive(clap::Args)]
pub struct Plan {
    /// A run folder that has a frame
    run: PathBuf,
    /// The release before this census. Each probe of the plan, on any machine, then honours its opt-outs
    #[arg(long, value_name = "RELEASE")]
    previous: Option<PathBuf>,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    options: PlanOptions,
    #[command(flatten)]
    network: NetworkOptions,
    #[command(flatten)]
    services: ServiceOptions,
}

impl Plan {
    pub fn run(self, config: &Config) -> Result<()> {
        let resolver = Resolver { config, network: &self.network, services: &self.services };
        let opt_outs = opt_outs_of(self.previous.as_deref())?;
        let settings = PlanSettings { opt_outs, ..resolver.plan(&self.options)? };
        if self.options.estimate {
            return print_estimate(&self.run, &settings, self.format);
        }
        let run = Run::open_to_change(&self.run)?;
        let summary = block_on(Census::new(&run, &Progress::default()).plan(&settings))?;
        let probe_time = render::probe_time(&summary, configured_host_interval(config), config.probe.inventory);
        self.format.print(&summary, |summary| render::plan(&summary.plan) + &probe_time)
    }
}

/// `--estimate`
pub fn print_estimate(folder: &Path, settings: &PlanSettings, format: Format) -> Result<()> {
    let run = Run::open(folder)?;
    let costs = block_on(async { Census::new(&run, &()).estimate(settings) })?;
    format.print(&costs, |costs| render::costs(costs))
}
