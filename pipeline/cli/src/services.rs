//! Where the catalogues and counters are, from `--service` and the config, and their tokens from the environment.

use std::collections::BTreeMap;

use anyhow::{Context as _, Result, anyhow, ensure};
use census_catalogue::Service;
use url::Url;

use crate::config::Config;

#[derive(clap::Args, Default, Clone)]
#[command(next_help_heading = "Network")]
pub struct ServiceOptions {
    #[arg(long, value_name = "NAME=URL", value_parser = named_url, help = service_help())]
    pub service: Vec<(Service, String)>,
}

impl ServiceOptions {
    /// Those that a flag or the config sets. A flag overrides the config.
    pub fn urls(&self, config: &Config) -> Result<BTreeMap<Service, String>> {
        let from_flags = self.service.iter().map(|(service, url)| (service, url));
        let mut urls = BTreeMap::new();
        for (service, url) in config.services.iter().chain(from_flags) {
            urls.insert(*service, base_url(url).map_err(|why| anyhow!("the URL of {service}: {why}"))?);
        }
        Ok(urls)
    }
}

fn service_help() -> String {
    let names = in_words(Service::names(), "and");
    format!("Where a catalogue's or a counter's API is, for a mirror or the lab (repeatable). The names are {names}")
}

pub fn tokens_help() -> String {
    let with_tokens = Service::all().iter().filter(|service| !service.token_variables.is_empty());
    let mut variables: Vec<_> = with_tokens.map(|service| service.token_variables.join(" or ")).collect();
    let last = variables.pop().unwrap_or_default();
    format!("Tokens come from {}, and {last}. Only pulsemcp and glama need one.", variables.join(", "))
}

/// Such as `a, b or c`.
pub fn in_words(names: &[&str], conjunction: &str) -> String {
    match names {
        [others @ .., last] if !others.is_empty() => format!("{} {conjunction} {last}", others.join(", ")),
        _ => names.concat(),
    }
}

fn named_url(text: &str) -> Result<(Service, String)> {
    let (name, url) = text.split_once('=').context("write it as NAME=URL")?;
    Ok((name.trim().parse()?, url.trim().to_owned()))
}

/// The URL without its final slash. It is published in evidence, so it may have no part that could hold a secret.
pub fn base_url(text: &str) -> Result<String> {
    let is_plain = |url: Url| {
        matches!(url.scheme(), "http" | "https") && !url.authority().contains('@') && !text.contains(['?', '#'])
    };
    ensure!(Url::parse(text).is_ok_and(is_plain), "give an http or https URL, with no user name and no query");
    Ok(text.trim_end_matches('/').to_owned())
}

pub fn token(service: Service) -> Option<String> {
    service.token_variables.iter().find_map(|variable| token_in(variable))
}

/// A variable that is blank counts as unset, since that is how CI passes a secret that it lacks.
pub fn token_in(variable: &str) -> Option<String> {
    let value = std::env::var(variable).ok()?;
    let token = value.trim();
    if token.is_empty() { None } else { Some(token.to_owned()) }
}
