//! `frame`: the first stage of a census.

use std::path::PathBuf;

use anyhow::Result;
use census_collect::census::Census;
use census_model::run::Run;

use super::block_on;
use crate::{
    config::Config,
    options::{FrameOptions, NetworkOptions},
    output::Format,
    progress::Progress,
    render,
    services::{ServiceOptions, tokens_help},
    settings::Resolver,
};

const ABOUT: &str = "Read catalogues and files into a run folder";

#[derive(clap::Args)]
#[command(about = ABOUT, long_about = format!("{ABOUT}\n\n{}", tokens_help()))]
pub struct Frame {
    /// The run folder, which is created if need be
    run: PathBuf,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    options: FrameOptions,
    #[command(flatten)]
    network: NetworkOptions,
    #[command(flatten)]
    services: ServiceOptions,
}

impl Frame {
    pub fn run(self, config: &Config) -> Result<()> {
        let resolver = Resolver { config, network: &self.network, services: &self.services };
        let settings = resolver.frame(&self.options)?;
        let run = Run::create(&self.run)?;
        let summary = block_on(Census::new(&run, &Progress::default()).frame(settings))?;
        self.format.print(&summary, |summary| render::frame(&summary.frame))
    }
}
