//! How to reach a server that the user names.

use std::time::Duration;

use anyhow::{Context as _, Result, anyhow};
use census_operator::direct::Remote;

use crate::{options::NetworkOptions, written::Written};

#[derive(clap::Args)]
#[command(next_help_heading = "Server")]
pub struct LiveOptions {
    /// Send the header NAME to the URL, with the value of the environment variable VARIABLE (repeatable)
    #[arg(long, value_name = "NAME=VARIABLE")]
    pub header: Vec<String>,
    /// Time allowed for each answer
    #[arg(long, value_name = "TIME", default_value = "30s")]
    pub timeout: Written<Duration>,
    #[command(flatten)]
    pub network: NetworkOptions,
}

impl LiveOptions {
    /// No error repeats what was typed, which may hold a secret.
    pub fn remote(&self, url: &str) -> Result<Remote> {
        let header = |flag: &String| {
            let (name, variable) = flag.split_once('=').context("write --header as NAME=VARIABLE")?;
            let value = std::env::var(variable).ok().filter(|value| !value.is_empty());
            let unset = || format!("--header {name}=…: name an environment variable that is set, and not the value");
            Ok((name.to_owned(), value.with_context(unset)?))
        };
        let headers = self.header.iter().map(header).collect::<Result<Vec<_>>>()?;
        Remote::new(url, headers).map_err(|why| anyhow!("the server cannot be asked: {why}"))
    }
}

pub fn is_url(text: &str) -> bool {
    text.split_once("://").is_some_and(|(scheme, _)| scheme.chars().all(|c| c.is_ascii_alphabetic()))
}
