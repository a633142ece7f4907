//! The flags with which `check`, `snapshot` and `diff` reach a live server that the user names.

use std::time::Duration;

use anyhow::{Context as _, Result, anyhow, bail};
use census_operator::direct::Remote;

use crate::{options::NetworkOptions, values::Parsed};

#[derive(clap::Args)]
#[command(next_help_heading = "Server")]
pub struct LiveOptions {
    /// Send the header NAME to the URL, with the value of the environment variable VARIABLE (repeatable)
    #[arg(long, value_name = "NAME=VARIABLE")]
    pub header: Vec<String>,
    /// Time allowed for each answer
    #[arg(long, value_name = "TIME", default_value = "30s")]
    pub timeout: Parsed<Duration>,
    #[command(flatten)]
    pub network: NetworkOptions,
}

impl LiveOptions {
    /// No error repeats what was typed, which may hold a secret.
    pub fn remote(&self, url: &str) -> Result<Remote> {
        let headers = self.header.iter().map(|flag| read_header(flag)).collect::<Result<Vec<_>>>()?;
        Remote::new(url, headers).map_err(|why| anyhow!("the server cannot be asked: {why}"))
    }
}

/// The value comes from the environment, because other users can read a process's arguments.
fn read_header(flag: &str) -> Result<(String, String)> {
    let (name, variable) = flag.split_once('=').context("write --header as NAME=VARIABLE")?;
    match std::env::var(variable) {
        Ok(value) if !value.is_empty() => Ok((name.to_owned(), value)),
        _ => bail!("--header {name}=…: name an environment variable that is set, and not the value"),
    }
}

/// Tells a URL from a path, where an argument may be either.
pub fn is_url(text: &str) -> bool {
    text.split_once("://").is_some_and(|(scheme, _)| scheme.chars().all(|character| character.is_ascii_alphabetic()))
}
