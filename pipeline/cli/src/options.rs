//! Settings that can be a flag or a key of `census.toml`. Each is absent until one of the two gives it.
//!
//! The doc comments of fields are the text of `--help`. `settings` merges these structs and fills in the defaults.

use std::{
    net::SocketAddr,
    num::NonZeroU32,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::Context as _;
use census_catalogue::Catalogue;
use census_kinds::AnyKind;
use census_model::{plan::Top, reach::Signal};
use census_net::{NetworkSettings, ServiceClient};
use census_publish::hub::{self, Dataset};
use clap::Args;
use ipnet::IpNet;
use serde::Deserialize;
use url::Url;

use crate::{
    config::Config,
    services::token_in,
    settings,
    values::{Parsed, WordParser},
};

/// The flag if it was given, and otherwise the key.
pub fn flag_or_key<T: Copy>(flag: Option<Parsed<T>>, key: Option<Parsed<T>>) -> Option<T> {
    flag.or(key).map(|written| written.0)
}

/// The repeated flag if it was given at all, and otherwise the key.
pub fn flags_or_key<'a, T>(flags: &'a [T], key: &'a [T]) -> &'a [T] {
    if flags.is_empty() { key } else { flags }
}

/// The same for URLs of services, which have defaults.
pub fn urls_or(flags: &[Url], key: &[Url], defaults: &[&str]) -> Vec<Url> {
    match flags_or_key(flags, key) {
        [] => defaults.iter().filter_map(|url| url.parse().ok()).collect(),
        given => given.to_vec(),
    }
}

#[derive(Args, Deserialize, Default, Clone)]
#[serde(default, deny_unknown_fields)]
#[command(next_help_heading = "Network")]
pub struct NetworkOptions {
    /// Let the address guard pass this range, for an intranet or the lab (repeatable). Records state it
    #[arg(long, value_name = "CIDR")]
    pub allow_net: Vec<Parsed<IpNet>>,
    /// Also trust the root certificates in this file (repeatable)
    #[arg(long, value_name = "PEM")]
    pub ca_cert: Vec<PathBuf>,
    /// Ask this DNS server in place of the system's
    #[arg(long, value_name = "IP[:PORT]")]
    pub dns_server: Option<Parsed<SocketAddr>>,
}

impl NetworkOptions {
    pub fn settings(&self, config: &Config) -> NetworkSettings {
        NetworkSettings {
            client_name: None,
            allowed_networks: flags_or_key(&self.allow_net, &config.network.allow_net)
                .iter()
                .map(|net| net.0)
                .collect(),
            ca_certs: flags_or_key(&self.ca_cert, &config.network.ca_cert).to_vec(),
            dns_server: flag_or_key(self.dns_server, config.network.dns_server),
            contact: config.publisher.contact.clone(),
        }
    }

    pub fn client(&self, name: &'static str, config: &Config, timeout: Duration) -> anyhow::Result<ServiceClient> {
        settings::service_client(name, &self.settings(config), timeout)
    }
}

/// A file, and the source that it reads again.
#[derive(Deserialize, Clone)]
#[serde(from = "String")]
pub struct SecondRead {
    pub of: Option<String>,
    pub path: PathBuf,
}

impl From<String> for SecondRead {
    fn from(text: String) -> Self {
        match text.split_once('=') {
            // A file's own name may have an equals sign.
            Some((of, path)) if !Path::new(&text).exists() => Self { of: Some(of.to_owned()), path: path.into() },
            _ => Self { of: None, path: text.into() },
        }
    }
}

#[derive(Args, Deserialize, Default, Clone)]
#[serde(default, deny_unknown_fields)]
#[command(next_help_heading = "Frame")]
pub struct FrameOptions {
    #[arg(long, value_parser = WordParser(census_kinds::ALL, |kind| kind.name), hide_possible_values = true, help = kind_help())]
    pub kind: Option<AnyKind>,
    #[arg(long, value_name = "NAME|all|URL", help = source_help())]
    pub source: Vec<String>,
    /// Read this file: a URL list, a table, a registry dump, a client's config, an archive of the Docker MCP registry,
    /// a table of repositories or a list of packages (repeatable)
    #[arg(long, value_name = "FILE")]
    pub from: Vec<PathBuf>,
    /// For packages: also take what your npm finds for this search, such as keywords:mcp-server (repeatable)
    #[arg(long, value_name = "TERMS")]
    pub npm_search: Vec<String>,
    /// Cite another read of a source beside it, without merging the two: a dump, or another frame's entries (repeatable)
    #[arg(long, value_name = "[SOURCE=]FILE")]
    pub second_read: Vec<SecondRead>,
    /// Where the MCP registry is, for a mirror or another registry with its API
    #[arg(long, value_name = "URL")]
    pub registry_url: Option<String>,
    /// Pause between a catalogue's pages [default: 1s, and what GitHub allows for its search]
    #[arg(long, value_name = "TIME")]
    pub page_interval: Option<Parsed<Duration>>,
}

fn kind_help() -> String {
    let names: Vec<&str> = census_kinds::ALL.iter().map(|kind| kind.name).collect();
    format!("Which population to measure: {} [default: remote]", names.join(", "))
}

fn source_help() -> String {
    let names = |is_open: bool| {
        let catalogues = Catalogue::ALL.iter().filter(|catalogue| catalogue.is_open() == is_open);
        catalogues.map(|catalogue| catalogue.as_str()).collect::<Vec<_>>().join(", ")
    };
    format!(
        "Read this catalogue (repeatable): {}, or all of those; {}; or the URL of another registry with the official \
         one's API [default: the kind's own, unless --from is given]",
        names(true),
        names(false)
    )
}

impl FrameOptions {
    pub fn names_sources(&self) -> bool {
        !self.source.is_empty() || !self.from.is_empty() || !self.npm_search.is_empty()
    }
}

#[derive(Args, Deserialize, Default, Clone)]
#[serde(default, deny_unknown_fields)]
#[command(next_help_heading = "Plan")]
pub struct PlanOptions {
    /// Plan only the first N endpoints, or P percent of them: by reach where it is known, then by hash [default: all]
    #[arg(long, value_name = "N|P%")]
    pub top: Option<Parsed<Top>>,
    /// Plan a probability sample of N endpoints, whose shares the record gives with 95% intervals. Needs a seed
    #[arg(long, value_name = "N", conflicts_with = "top")]
    pub sample: Option<NonZeroU32>,
    /// Seed of the hash that orders the endpoints [default: mcp-census]
    #[arg(long)]
    pub seed: Option<String>,
    /// Look this up and rank by it: npm, pypi, docker-hub, github-stars, package-exists (which ranks nothing) or all
    /// (repeatable). It can take hours
    #[arg(long, value_name = "NAME")]
    pub signal: Vec<Parsed<&'static [Signal]>>,
    /// Print the requests and the time that the look-ups would take for the run's frame, and stop
    #[arg(long)]
    #[serde(skip)]
    pub estimate: bool,
    /// Pause between look-ups at one provider [default: what each provider allows]
    #[arg(long, value_name = "TIME")]
    pub lookup_interval: Option<Parsed<Duration>>,
    /// Keep look-ups here for 7 days [default: mcp-census in $XDG_CACHE_HOME, or else in ~/.cache]
    #[arg(long, value_name = "DIR")]
    pub cache: Option<PathBuf>,
    /// Also probe the endpoints that this earlier release drew, as a cohort with figures of its own
    #[arg(long, value_name = "RELEASE")]
    pub control: Option<PathBuf>,
    /// Also probe this earlier release's endpoints whose server is now listed at another URL, for `trend`
    #[arg(long, value_name = "RELEASE")]
    pub former: Option<PathBuf>,
}

#[derive(Args, Deserialize, Default, Clone)]
#[serde(default, deny_unknown_fields)]
#[command(next_help_heading = "Probe")]
pub struct ProbeOptions {
    /// Least time between the starts of two requests to one host [default: 1s]
    #[arg(long, value_name = "TIME")]
    pub host_interval: Option<Parsed<Duration>>,
    /// Time allowed for a connection with its TLS handshake [default: 10s]
    #[arg(long, value_name = "TIME")]
    pub connect_timeout: Option<Parsed<Duration>>,
    /// Time allowed for a whole answer [default: 15s]
    #[arg(long, value_name = "TIME")]
    pub read_timeout: Option<Parsed<Duration>>,
    /// Hosts in progress at once [default: 384, and for packages that are run, one for each core]
    #[arg(long, value_name = "N")]
    pub concurrency: Option<NonZeroU32>,
    /// Stop after this long. What is left is budget_spent, and the next probe takes it up
    #[arg(long, value_name = "TIME")]
    pub budget: Option<Parsed<Duration>>,
    /// How long to wait for our own network to come back [default: 60 host intervals]
    #[arg(long, value_name = "TIME")]
    pub outage_wait: Option<Parsed<Duration>>,
    /// File of domains and URLs whose operators have opted out, one on each line. It replaces any earlier list
    #[arg(long, value_name = "FILE")]
    pub exclusions: Option<PathBuf>,
    /// Also hold each endpoint that answers to the rules of `check`. That takes about 25 more requests each
    #[arg(long)]
    pub conformance: bool,
    /// Also list prompts and resources, and read how to sign in after a 401. That takes up to three more requests each
    #[arg(long)]
    pub inventory: bool,
    /// Take no inventory although census.toml says to
    #[arg(long, conflicts_with = "inventory")]
    #[serde(skip)]
    pub without_inventory: bool,
    /// Install and start each package, in a sandbox. This runs strangers' code, so no config can ask for it
    #[arg(long, help_heading = "Packages")]
    #[serde(skip)]
    pub run_packages: bool,
    /// Time allowed for installing a package [default: 5m]
    #[arg(long, value_name = "TIME", help_heading = "Packages")]
    pub install_timeout: Option<Parsed<Duration>>,
    /// Time allowed for each of a package's answers, the first included, and for its whole load [default: 1m]
    #[arg(long, value_name = "TIME", help_heading = "Packages")]
    pub answer_timeout: Option<Parsed<Duration>>,
    /// Memory for all of a package's processes [default: 2048]
    #[arg(long, value_name = "MIB", help_heading = "Packages")]
    pub max_memory: Option<NonZeroU32>,
    /// Size of a package's folder, which is kept in memory too [default: 2048]
    #[arg(long, value_name = "MIB", help_heading = "Packages")]
    pub max_disk: Option<NonZeroU32>,
    /// Processes and threads of a package [default: 512]
    #[arg(long, value_name = "N", help_heading = "Packages")]
    pub max_processes: Option<NonZeroU32>,
}

/// The table `[publish]`.
#[derive(Deserialize, Default)]
#[serde(default, deny_unknown_fields)]
pub struct PublishOptions {
    pub key: Option<PathBuf>,
    pub with_evidence: bool,
    pub without_tables: bool,
}

/// The table `[timestamps]`.
#[derive(Deserialize, Default)]
#[serde(default, deny_unknown_fields)]
pub struct TimestampOptions {
    pub calendar: Vec<Url>,
    pub min_calendars: Option<NonZeroU32>,
    pub explorer: Vec<Url>,
}

#[derive(Args, Deserialize, Default)]
#[serde(default, deny_unknown_fields)]
pub struct HubOptions {
    /// The dataset that holds the series
    #[arg(long, value_name = "OWNER/NAME")]
    pub repo: Option<String>,
    /// Where the hub is [default: https://huggingface.co]
    #[arg(long, value_name = "URL")]
    pub hub_url: Option<Url>,
}

impl HubOptions {
    /// The token comes from `HF_TOKEN`.
    pub fn dataset(&self, config: &Config) -> anyhow::Result<Dataset> {
        let url = match self.hub_url.as_ref().or(config.hub.hub_url.as_ref()) {
            Some(url) => url.clone(),
            None => hub::DEFAULT_URL.parse()?,
        };
        let repo =
            self.repo.as_ref().or(config.hub.repo.as_ref()).context("name the dataset with --repo OWNER/NAME")?;
        Ok(Dataset { url, repo: repo.clone(), token: token_in("HF_TOKEN") })
    }
}

#[derive(Args, Deserialize, Default)]
#[serde(default, deny_unknown_fields)]
pub struct ZenodoOptions {
    /// Where Zenodo's API is, such as https://sandbox.zenodo.org/api [default: https://zenodo.org/api]
    #[arg(long, value_name = "URL")]
    pub zenodo_url: Option<Url>,
}
