//! Where the catalogues and counters are, and their tokens.

use std::{collections::BTreeMap, time::Duration};

use anyhow::{Result, anyhow, ensure};
use census_catalogue::Service;
use census_collect::service::Services;
use url::Url;

use crate::{config::Config, options::NetworkOptions};

/// Registry pages have taken 25 s.
const TIMEOUT: Duration = Duration::from_secs(90);

#[derive(clap::Args, Default, Clone)]
#[command(next_help_heading = "Network")]
pub struct ServiceOptions {
    /// Where a catalogue's or a counter's API is, for a mirror or the lab (repeatable). The names are mcp-registry,
    /// hf-spaces, hf-apps, a2aregistry, github, github-archive, smithery, npm-downloads, pypistats, docker-hub,
    /// deps-dev and osv
    #[arg(long, value_name = "NAME=URL", value_parser = named_url)]
    pub service: Vec<(Service, String)>,
}

impl ServiceOptions {
    /// Those that a flag or the config sets.
    pub fn urls(&self, config: &Config) -> Result<BTreeMap<Service, String>> {
        let mut urls = BTreeMap::new();
        for (service, url) in config.services.iter().chain(self.service.iter().map(|(service, url)| (service, url))) {
            urls.insert(*service, base_url(url).map_err(|why| anyhow!("the URL of {service}: {why}"))?);
        }
        Ok(urls)
    }

    /// Needs a running async runtime.
    pub fn open(&self, network: &NetworkOptions, config: &Config) -> Result<Services> {
        let urls = self.urls(config)?;
        let tokens = Service::all().iter().filter_map(|service| Some((*service, token(*service)?))).collect();
        Ok(Services { network: network.open(config)?, urls, tokens, timeout: TIMEOUT })
    }
}

fn named_url(text: &str) -> Result<(Service, String), String> {
    let (name, url) = text.split_once('=').ok_or("write it as NAME=URL")?;
    Ok((name.trim().parse().map_err(|why| format!("{why}"))?, url.trim().to_owned()))
}

pub fn base_url(text: &str) -> Result<String> {
    let is_plain = |url: Url| {
        matches!(url.scheme(), "http" | "https") && !url.authority().contains('@') && !text.contains(['?', '#'])
    };
    ensure!(Url::parse(text).is_ok_and(is_plain), "give an http or https URL, with no user name and no query");
    Ok(text.trim_end_matches('/').to_owned())
}

pub fn token(service: Service) -> Option<String> {
    let values = service.token_variables.iter().filter_map(|name| std::env::var(name).ok());
    values.map(|value| value.trim().to_owned()).find(|value| !value.is_empty())
}
