//! `cycle`: the steps of a census on a schedule. A scheduler only calls them in order, and may repeat any.

mod plan;
mod probe;
mod proofs;
mod publish;
mod series;
mod site;
mod work;

use anyhow::Result;

use crate::config::Config;

/// The steps of a census on a schedule, for a series on the hub
///
/// Call plan, probe, publish and site in that order, and proofs daily. Each can be repeated, and goes on from where it
/// stopped. What to measure comes from census.toml. The hub's token comes from $HF_TOKEN.
#[derive(clap::Args)]
pub struct Cycle {
    #[command(subcommand)]
    step: Step,
}

#[derive(clap::Subcommand)]
enum Step {
    Plan(plan::Plan),
    Probe(probe::Probe),
    Publish(publish::Publish),
    Site(site::Site),
    Proofs(proofs::Proofs),
}

impl Cycle {
    pub fn run(self, config: &Config) -> Result<()> {
        match self.step {
            Step::Plan(step) => step.run(config),
            Step::Probe(step) => step.run(config),
            Step::Publish(step) => step.run(config),
            Step::Site(step) => step.run(config),
            Step::Proofs(step) => step.run(config),
        }
    }
}

fn published_already(id: &census_model::record::ReleaseId) -> String {
    format!("{id} is published already.\n")
}
