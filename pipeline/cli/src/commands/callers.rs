//! `callers`: reads an operator's access log. The counting is in `census_operator::callers`.

use std::path::PathBuf;

use anyhow::{Result, anyhow, bail};
use census_operator::callers::{self, Columns, Field, Key, Settings};
use clap::builder::NonEmptyStringValueParser;
use ipnet::IpNet;

use crate::{output::Format, render, values::Parsed};

const KEY_VARIABLE: &str = "MCP_CENSUS_CALLERS_KEY";

/// Report who calls your server, from its access log
///
/// Addresses appear only as hashes, keyed by MCP_CENSUS_CALLERS_KEY or else by a key that is made for this run.
/// No query is shown.
#[derive(clap::Args)]
pub struct Callers {
    /// The combined format of nginx and Apache, JSON Lines, one JSON array, or CSV; gzipped or not
    #[arg(required = true, value_name = "LOG")]
    logs: Vec<PathBuf>,
    /// Read FIELD from this column, or from this dotted path in JSON (repeatable). The fields are time, address,
    /// user_agent, method, path, request, status, accept, rpc_method, body, session, protocol_version and own
    #[arg(long, value_name = "FIELD=NAME", value_parser = parse_column)]
    column: Vec<(Field, String)>,
    /// Leave out requests from this address or range (repeatable)
    #[arg(long, value_name = "CIDR")]
    own_address: Vec<Parsed<IpNet>>,
    /// Leave out requests whose user agent holds this text (repeatable)
    #[arg(long, value_name = "TEXT", value_parser = NonEmptyStringValueParser::new())]
    own_agent: Vec<String>,
    /// Also count as a probe any user agent that holds this text (repeatable)
    #[arg(long, value_name = "TEXT", value_parser = NonEmptyStringValueParser::new())]
    probe_agent: Vec<String>,
    #[command(flatten)]
    format: Format,
}

impl Callers {
    pub fn run(self) -> Result<()> {
        let key = match std::env::var_os(KEY_VARIABLE) {
            Some(secret) if !secret.is_empty() => Key::new(secret.as_encoded_bytes()),
            _ => Key::random(),
        };
        let settings = Settings {
            columns: Columns(self.column.into_iter().collect()),
            key: key.map_err(|why| anyhow!("{KEY_VARIABLE}: {why}"))?,
            own_addresses: self.own_address.iter().map(|range| range.0).collect(),
            own_agents: self.own_agent,
            probe_agents: self.probe_agent,
        };
        let report = callers::report(&self.logs, &settings).map_err(anyhow::Error::msg)?;
        self.format.print(&report, render::callers::report)
    }
}

fn parse_column(text: &str) -> Result<(Field, String)> {
    match text.split_once('=') {
        Some((field, name)) if !name.is_empty() => {
            let field = field.trim().replace('-', "_").parse().map_err(anyhow::Error::msg)?;
            Ok((field, name.to_owned()))
        }
        _ => bail!("write it as FIELD=NAME"),
    }
}
