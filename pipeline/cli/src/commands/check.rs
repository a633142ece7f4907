//! `check`: probes one endpoint for its operator, and applies the conformance rules.

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use census_model::Method;
use census_operator::direct::{Remote, check, check_command};
use census_protocol::conformance::{Level, Rule, STRAY_OUTPUT, rules};

use super::{Outcome, block_on};
use crate::{
    config::Config,
    live::{LiveOptions, command_of},
    output::{Style, StyleOptions, print_json, print_text},
    render::checked,
    values::Parsed,
};

/// Say what the census makes of one endpoint, what is wrong with it, and how to fix that
///
/// It only reads, and calls no tool. The URL may be on localhost. Exit 1 if the endpoint neither responds nor asks
/// for a credential, refuses the one that you sent, or fails a rule from --fail-on upward.
#[derive(clap::Args)]
pub struct Check {
    /// The endpoint
    #[arg(required_unless_present_any = ["explain", "command"], conflicts_with = "command")]
    url: Option<String>,
    /// Or a server that speaks over its standard input and output, with its arguments
    #[arg(last = true)]
    command: Vec<String>,
    /// Exit 1 on a failed rule of this level or a higher one: convention, should or must
    #[arg(long, value_name = "LEVEL", default_value = "must", value_parser = parse_level)]
    fail_on: Level,
    /// Start with the old HTTP+SSE transport, as the census does for an endpoint that is listed only so
    #[arg(long)]
    sse: bool,
    /// List every rule, and not only those that failed or were not checked
    #[arg(long)]
    all: bool,
    /// Least time between two requests to one host
    #[arg(long, value_name = "TIME", default_value = "50ms")]
    host_interval: Parsed<Duration>,
    /// Say what a rule means, and check nothing
    #[arg(long, value_name = "ID", conflicts_with = "url")]
    explain: Option<String>,
    #[command(flatten)]
    report: StyleOptions,
    #[command(flatten)]
    live: LiveOptions,
}

impl Check {
    pub fn run(self, config: impl FnOnce() -> Result<Config>) -> Result<Outcome> {
        if let Some(id) = &self.explain {
            print_text(&checked::rule(find_rule(id)?))?;
            return Ok(Outcome::Done);
        }
        let network = self.live.settings(&config()?);
        let timeout = self.live.timeout.0;
        let result = match command_of(&self.command) {
            Some(command) => {
                ensure!(self.live.header.is_empty(), "--header is for a URL");
                check_command(&command, network.client_name.as_deref(), timeout)?
            }
            None => {
                let remote =
                    Remote { starts_with_sse: self.sse, ..self.live.remote(self.url.as_deref().unwrap_or_default())? };
                block_on(check(&remote, &network, self.host_interval.0, timeout))?
            }
        };
        match self.report.style() {
            Style::Text => print_text(&checked::text(&result, self.all))?,
            Style::Markdown => print_text(&checked::markdown(&result, self.all))?,
            Style::Json => print_json(&result)?,
            Style::Sarif => print_json(&checked::sarif(&result))?,
        }
        Ok(Outcome::of_check(!result.fails(self.fail_on)))
    }
}

/// The specification writes MUST and SHOULD in capitals, so either case is taken.
fn parse_level(word: &str) -> Result<Level> {
    word.to_lowercase().parse().map_err(anyhow::Error::msg)
}

fn find_rule(id: &str) -> Result<&'static Rule> {
    let rules = rules(Method::LATEST).chain([STRAY_OUTPUT]);
    if let Some(rule) = rules.clone().find(|rule| rule.id == id) {
        return Ok(rule);
    }
    let ids: Vec<_> = rules.map(|rule| rule.id).collect();
    bail!("there is no such rule; use one of: {}", ids.join(", "))
}
