use std::path::PathBuf;

use anyhow::{Result, anyhow, bail, ensure};
use census_catalogue::{Catalogue, Service};
use census_collect::frame::{Catalogues, Inputs, Listed, SecondReadFile, frame_from};
use census_model::{
    Kind,
    frame::{FrameFigures, FrameSummary},
    run::Run,
};

use super::block_on;
use crate::{
    config::Config,
    options::{FrameOptions, NetworkOptions, either, either_list},
    output::Format,
    progress::Progress,
    render,
    services::{ServiceOptions, base_url},
};

/// Read catalogues and files into a run folder
///
/// Tokens are optional, and come from HF_TOKEN, GITHUB_TOKEN or GH_TOKEN, and SMITHERY_API_KEY.
#[derive(clap::Args)]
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
        chosen_catalogues(&self.options, config)?;
        let summary = frame(&Run::create(&self.run)?, &self.options, &self.network, &self.services, config)?;
        self.format.print(&summary, |summary| render::frame(&summary.frame))
    }
}

pub fn frame(
    run: &Run,
    flags: &FrameOptions,
    network: &NetworkOptions,
    services: &ServiceOptions,
    config: &Config,
) -> Result<FrameSummary> {
    block_on(async {
        let listed = chosen_catalogues(flags, config)?;
        let mut catalogues = None;
        if !listed.is_empty() {
            let is_set_by_flag = services.service.iter().any(|(service, _)| *service == Service::McpRegistry);
            let mut services = services.open(network, config)?;
            if let Some(url) =
                flags.registry_url.as_ref().or(config.frame.registry_url.as_ref().filter(|_| !is_set_by_flag))
            {
                let url = base_url(url).map_err(|why| anyhow!("--registry-url: {why}"))?;
                services.urls.insert(Service::McpRegistry, url);
            }
            catalogues = Some(Catalogues {
                listed,
                services,
                interval: either(flags.page_interval, config.frame.page_interval),
            });
        }
        let chosen = chosen(flags, config);
        let second_reads = either_list(&flags.second_read, &chosen.second_read).iter();
        let second_reads = second_reads.map(|read| SecondReadFile { of: read.of.clone(), path: read.path.clone() });
        let inputs = Inputs {
            kind: kind(flags, config),
            catalogues,
            files: chosen.from.clone(),
            npm_searches: chosen.npm_search.clone(),
            second_reads: second_reads.collect(),
        };
        anyhow::Ok(frame_from(run, &inputs, &Progress::default()).await?)
    })
}

/// A frame that is kept must not pass for one with files that it has never read.
pub fn expect_files_in(stored: &FrameFigures, flags: &FrameOptions, config: &Config) -> Result<()> {
    let chosen = chosen(flags, config);
    let files = stored.sources.iter().filter(|source| source.url.is_none()).count();
    ensure!(
        files >= chosen.from.len() + chosen.npm_search.len()
            && stored.second_reads.len() >= either_list(&flags.second_read, &chosen.second_read).len(),
        "the run's frame was made without some of these files; run `mcp-census frame` with them, or use a new folder"
    );
    Ok(())
}

pub fn kind(flags: &FrameOptions, config: &Config) -> Kind {
    flags.kind.or(config.frame.kind).unwrap_or_default()
}

/// Naming any source by flag, or another kind, replaces all that the config names.
fn chosen<'a>(flags: &'a FrameOptions, config: &'a Config) -> &'a FrameOptions {
    let is_configs_kind = kind(flags, config) == config.frame.kind.unwrap_or_default();
    if flags.names_no_source() && is_configs_kind { &config.frame } else { flags }
}

pub fn chosen_catalogues(flags: &FrameOptions, config: &Config) -> Result<Vec<Listed>> {
    let chosen = chosen(flags, config);
    let kind = kind(flags, config);
    let mut listed = Vec::new();
    let named = |catalogue| Listed { catalogue, other_url: None };
    let readable = Catalogue::of(kind);
    if chosen.names_no_source() {
        listed.push(named(readable[0]));
    }
    ensure!(kind != Kind::Spaces || chosen.from.is_empty(), "only the Hub can list Spaces; leave out --from");
    ensure!(kind == Kind::Packages || chosen.npm_search.is_empty(), "--npm-search finds packages; add --kind packages");
    for source in &chosen.source {
        if source == "all" {
            listed.extend(readable.iter().copied().map(named));
        } else if source.contains("://") {
            let url = base_url(source).map_err(|why| anyhow!("--source: {why}"))?;
            listed.push(Listed { catalogue: Catalogue::McpRegistry, other_url: Some(url) });
        } else {
            let unknown = |choices| anyhow!("--source {source}: {choices}, all, or a registry's URL");
            listed.push(named(source.parse().map_err(unknown)?));
        }
    }
    if let Some(other) = listed.iter().find(|listed| !readable.contains(&listed.catalogue)) {
        let names: Vec<_> = readable.iter().map(|catalogue| catalogue.as_str()).collect();
        bail!("--source {}: the kind {kind} reads only {}", other.name(), names.join(", "));
    }
    listed.sort_by_key(Listed::name);
    listed.dedup_by_key(|listed| listed.name());
    Ok(listed)
}
