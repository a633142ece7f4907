use std::{path::PathBuf, time::Duration};

use anyhow::Result;
use census_catalogue::registry;
use census_collect::frame::{RegistrySource, Sources};
use census_model::{Kind, frame::FrameSummary, run::Run};

use super::block_on;
use crate::{
    config::Config,
    options::{Catalogue, FrameOptions, NetworkOptions, either},
    output::Format,
    progress::Progress,
    render,
};

/// Registry pages have taken 25 s.
const PAGE_TIMEOUT: Duration = Duration::from_secs(90);

/// Read catalogues and files into a run folder
#[derive(clap::Args)]
pub struct Frame {
    /// The run folder, which is created if need be
    run: PathBuf,
    /// Which population to measure
    #[arg(long, default_value = "remote")]
    kind: Kind,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    options: FrameOptions,
    #[command(flatten)]
    network: NetworkOptions,
}

impl Frame {
    pub fn run(self, config: &Config) -> Result<()> {
        let Kind::Remote = self.kind;
        let summary = frame(&Run::create(&self.run)?, &self.options, &self.network, config)?;
        self.format.print(&summary, |summary| render::frame(&summary.frame))
    }
}

pub fn frame(run: &Run, flags: &FrameOptions, network: &NetworkOptions, config: &Config) -> Result<FrameSummary> {
    block_on(async {
        let (files, reads_registry) = chosen_sources(flags, config);
        let base_url = flags.registry_url.as_ref().or(config.frame.registry_url.as_ref());
        let registry = reads_registry.then(|| network.open(config)).transpose()?.map(|network| RegistrySource {
            base_url: base_url.map_or(registry::DEFAULT_URL, |url| url.trim_end_matches('/')).to_owned(),
            network,
            interval: either(flags.page_interval, config.frame.page_interval).unwrap_or(Duration::from_secs(1)),
            timeout: PAGE_TIMEOUT,
        });
        anyhow::Ok(census_collect::frame::frame(run, &Sources { registry, files }, &Progress::default()).await?)
    })
}

/// The files, and whether the registry is read. Naming any source by flag replaces all that the config names.
pub fn chosen_sources(flags: &FrameOptions, config: &Config) -> (Vec<PathBuf>, bool) {
    let chosen = if flags.source.is_empty() && flags.from.is_empty() { &config.frame } else { flags };
    (chosen.from.clone(), chosen.from.is_empty() || chosen.source.contains(&Catalogue::McpRegistry))
}
