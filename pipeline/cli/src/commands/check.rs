use std::time::Duration;

use anyhow::{Context as _, Result};
use census_model::files::pretty_json;
use census_operator::direct::{Remote, check};
use census_protocol::conformance::{Level, RULES};

use super::{Outcome, block_on};
use crate::{
    config::Config,
    live::LiveOptions,
    output::{self, Style, StyleOptions, say},
    render::checked,
    written::Written,
};

/// Say what the census makes of one endpoint, what is wrong with it, and how to fix that
///
/// It only reads, and calls no tool. The URL may be on localhost. Exit 1 if the endpoint neither responds nor asks
/// for a credential, or fails a rule from --fail-on upward.
#[derive(clap::Args)]
pub struct Check {
    /// The endpoint
    #[arg(required_unless_present = "explain")]
    url: Option<String>,
    /// Exit 1 on a failed rule of this level or a higher one: convention, should or must
    #[arg(long, value_name = "LEVEL", default_value = "must", value_parser = level)]
    fail_on: Level,
    /// Start with the old HTTP+SSE transport, as the census does for an endpoint that is listed only so
    #[arg(long)]
    sse: bool,
    /// List every rule, and not only those that failed or were not checked
    #[arg(long)]
    all: bool,
    /// Least time between two requests to one host
    #[arg(long, value_name = "TIME", default_value = "50ms")]
    host_interval: Written<Duration>,
    /// Say what a rule means, and check nothing
    #[arg(long, value_name = "ID", conflicts_with = "url")]
    explain: Option<String>,
    #[command(flatten)]
    report: StyleOptions,
    #[command(flatten)]
    live: LiveOptions,
}

fn level(word: &str) -> Result<Level, String> {
    word.to_lowercase().parse()
}

impl Check {
    pub fn run(self, config: impl FnOnce() -> Result<Config>) -> Result<Outcome> {
        let Some(url) = &self.url else {
            let rules = || RULES.iter().copied().flatten();
            let rule = rules().find(|rule| Some(rule.id) == self.explain.as_deref());
            let ids = || {
                format!("there is no such rule; use one of: {}", rules().map(|it| it.id).collect::<Vec<_>>().join(", "))
            };
            return say(&checked::rule(rule.with_context(ids)?)).map(|()| Outcome::Done);
        };
        let remote = Remote { starts_with_sse: self.sse, ..self.live.remote(url)? };
        let network = self.live.network.settings(&config()?);
        let found = block_on(check(&remote, &network, self.host_interval.0, self.live.timeout.0))?;
        match self.report.style() {
            Style::Text => say(&checked::text(&found, self.all))?,
            Style::Markdown => say(&checked::markdown(&found, self.all))?,
            Style::Json => output::write(&pretty_json(&found))?,
            Style::Sarif => output::write(&pretty_json(&checked::sarif(&found)))?,
        }
        Ok(if found.fails(self.fail_on) { Outcome::Finding } else { Outcome::Done })
    }
}
