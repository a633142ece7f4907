use std::path::PathBuf;

use anyhow::Result;
use census_catalogue::plan::DEFAULT_SEED;
use census_model::{plan::Rule, run::Run};

use super::probe::host_interval;
use crate::{
    config::Config,
    options::{PlanOptions, ProbeOptions, either},
    output::Format,
    render,
};

/// Choose and order the endpoints to probe
#[derive(clap::Args)]
pub struct Plan {
    /// A run folder that has a frame
    run: PathBuf,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    options: PlanOptions,
}

impl Plan {
    pub fn run(self, config: &Config) -> Result<()> {
        let summary = census_collect::plan::plan(&Run::open(&self.run)?, rule(&self.options, config))?;
        let interval = host_interval(&ProbeOptions::default(), config);
        self.format
            .print(&summary, |summary| render::plan(&summary.plan) + &render::least_time(&summary.plan, interval))
    }
}

pub fn rule(flags: &PlanOptions, config: &Config) -> Rule {
    let seed = flags.seed.as_deref().or(config.plan.seed.as_deref()).unwrap_or(DEFAULT_SEED);
    Rule { seed: seed.to_owned(), top: either(flags.top, config.plan.top) }
}
