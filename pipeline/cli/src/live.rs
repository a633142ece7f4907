//! The flags with which `check`, `snapshot` and `diff` reach a live server that the user names.

use std::time::Duration;

use anyhow::{Context as _, Result, anyhow, bail};
use census_net::NetworkSettings;
use census_operator::direct::{Command, Remote};

use crate::{config::Config, options::NetworkOptions, values::Parsed};

#[derive(clap::Args)]
#[command(next_help_heading = "Server")]
pub struct LiveOptions {
    /// Send the header NAME to the URL, with the value of the environment variable VARIABLE (repeatable)
    #[arg(long, value_name = "NAME=VARIABLE")]
    pub header: Vec<String>,
    /// Go by this name in the user agent and in clientInfo, for a server that answers a census differently
    #[arg(long, value_name = "NAME", value_parser = client_name)]
    as_client: Option<String>,
    /// Time allowed for each answer
    #[arg(long, value_name = "TIME", default_value = "30s")]
    pub timeout: Parsed<Duration>,
    #[command(flatten)]
    pub network: NetworkOptions,
}

fn client_name(name: &str) -> Result<String, &'static str> {
    let is_plain = !name.trim().is_empty() && name.bytes().all(|byte| matches!(byte, b' '..=b'~'));
    if is_plain { Ok(name.trim().to_owned()) } else { Err("write it in plain ASCII") }
}

/// A program and its arguments, as they follow `--`.
pub fn command_of(words: &[String]) -> Option<Command> {
    let (program, arguments) = words.split_first()?;
    Some(Command { program: program.clone(), arguments: arguments.to_vec(), ..Command::default() })
}

impl LiveOptions {
    pub fn settings(&self, config: &Config) -> NetworkSettings {
        NetworkSettings { client_name: self.as_client.clone(), ..self.network.settings(config) }
    }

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
