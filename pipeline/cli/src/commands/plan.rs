use std::path::PathBuf;

use anyhow::{Result, ensure};
use census_catalogue::plan::DEFAULT_SEED;
use census_model::{plan::Rule, run::Run};

use super::probe::host_interval;
use crate::{
    config::Config,
    options::{PlanOptions, ProbeOptions},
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
        let summary = census_collect::plan::plan(&Run::open(&self.run)?, rule(&self.options, config)?)?;
        let interval = host_interval(&ProbeOptions::default(), config);
        self.format
            .print(&summary, |summary| render::plan(&summary.plan) + &render::least_time(&summary.plan, interval))
    }
}

/// A size that a flag gives replaces the one in the config, whichever kind each is.
pub fn rule(flags: &PlanOptions, config: &Config) -> Result<Rule> {
    let size = if flags.top.is_some() || flags.sample.is_some() { flags } else { &config.plan };
    let seed = flags.seed.as_deref().or(config.plan.seed.as_deref());
    ensure!(size.top.is_none() || size.sample.is_none(), "the config has both top and sample under [plan]; keep one");
    ensure!(
        size.sample.is_none() || seed.is_some(),
        "a sample needs --seed; use a value that you could not choose, such as a block hash"
    );
    Ok(Rule {
        seed: seed.unwrap_or(DEFAULT_SEED).to_owned(),
        top: size.top.map(|top| top.0),
        sample: size.sample,
        ..Rule::default()
    })
}
