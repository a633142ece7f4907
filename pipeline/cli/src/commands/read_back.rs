//! `read-back`: compares one server's listings in the catalogues with its live endpoint.

use std::time::Duration;

use anyhow::{Context as _, Result, anyhow, ensure};
use census_catalogue::Catalogue;
use census_operator::{
    direct::Remote,
    read_back::{
        Problem, Subject,
        gather::{Settings, catalogues_in_order, read_back},
    },
};

use super::{Outcome, block_on};
use crate::{
    config::Config,
    live::is_url,
    options::{NetworkOptions, flag_or_key},
    output::Format,
    progress::Progress,
    render,
    services::{ServiceOptions, base_url, in_words},
    settings::Resolver,
    values::Parsed,
};

const DEFAULT_INTERVAL: Duration = Duration::from_secs(1);

/// Read your server's listings back from the catalogues, and compare them with the live endpoint
///
/// Exits with 1 if a listing is missing, hidden, stale or at odds with the endpoint. A URL that you type may be on
/// localhost. No sleeping Space is woken. Tokens are optional, and are those of `frame`.
#[derive(clap::Args)]
pub struct ReadBack {
    /// The server's name, such as io.github.ann/demo, or its URL
    #[arg(value_name = "NAME|URL")]
    server: String,
    /// Where the named server is really served
    #[arg(long)]
    url: Option<String>,
    #[arg(long, value_name = "NAME", help = source_help())]
    source: Vec<Catalogue>,
    /// What the server is called in one catalogue (repeatable)
    #[arg(long, value_name = "SOURCE=NAME", value_parser = name_in)]
    name_in: Vec<(Catalogue, String)>,
    /// Do not walk a catalogue's whole list to find a URL
    #[arg(long)]
    no_walk: bool,
    /// Do not report this problem, such as version-differs (repeatable)
    #[arg(long, value_name = "PROBLEM")]
    ignore: Vec<Problem>,
    /// Pause between requests to a catalogue [default: 1s]
    #[arg(long, value_name = "TIME")]
    page_interval: Option<Parsed<Duration>>,
    /// Time allowed for each answer of an endpoint
    #[arg(long, value_name = "TIME", default_value = "30s")]
    timeout: Parsed<Duration>,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    network: NetworkOptions,
    #[command(flatten)]
    services: ServiceOptions,
}

impl ReadBack {
    pub fn run(self, config: &Config) -> Result<Outcome> {
        let subject = self.subject()?;
        let mut report = block_on(async {
            let settings = self.settings(config)?;
            anyhow::Ok(read_back(subject, &settings, &Progress::default()).await?)
        })?;
        report.findings.retain(|finding| !self.ignore.contains(&finding.problem));
        self.format.print(&report, render::read_back::report)?;
        if !report.findings.is_empty() {
            return Ok(Outcome::Finding);
        }
        let unread: Vec<_> = report.needed_but_unread().into_iter().map(Catalogue::as_str).collect();
        ensure!(unread.is_empty(), "nothing is known of its listing in {}; the report says why", unread.join(", "));
        Ok(Outcome::Done)
    }

    fn subject(&self) -> Result<Subject> {
        let server = self.server.trim();
        // The URL of a repository's or a Space's page stands for its name.
        let name = if is_url(server) { Subject::name_of_page(server) } else { Some(server.to_owned()) };
        ensure!(name.is_some() || self.url.is_none(), "--url goes with a name; give one URL");
        let url = if name.is_some() { self.url.as_deref() } else { Some(server) };
        let url = match url {
            Some(url) => Some(Remote::new(url, []).map_err(|why| anyhow!("the server cannot be asked: {why}"))?.url),
            None => None,
        };
        Subject::new(name.as_deref(), url, &self.name_in).map_err(|why| anyhow!(why))
    }

    fn settings(&self, config: &Config) -> Result<Settings> {
        let resolver = Resolver { config, network: &self.network, services: &self.services };
        let mut services = resolver.service_settings()?.connect()?;
        let registry = Catalogue::McpRegistry.service();
        let is_set_by_flag = self.services.service.iter().any(|(service, _)| *service == registry);
        if let Some(url) = &config.frame.registry_url
            && !is_set_by_flag
        {
            services.urls.insert(registry, base_url(url).map_err(|why| anyhow!("registry_url: {why}"))?);
        }
        Ok(Settings {
            services,
            sources: self.source.clone(),
            may_walk: !self.no_walk,
            interval: flag_or_key(self.page_interval, config.frame.page_interval).unwrap_or(DEFAULT_INTERVAL),
            network: self.network.settings(config),
            timeout: self.timeout.0,
        })
    }
}

fn source_help() -> String {
    let names: Vec<_> = catalogues_in_order().into_iter().map(Catalogue::as_str).collect();
    let names = in_words(&names, "or");
    format!(
        "Ask only this catalogue, and expect to be in it (repeatable): {names} [default: ask those of \
         `frame --source all`, and expect to be in one]"
    )
}

fn name_in(text: &str) -> Result<(Catalogue, String)> {
    let (source, name) = text.split_once('=').context("write it as SOURCE=NAME")?;
    Ok((source.trim().parse()?, name.to_owned()))
}
