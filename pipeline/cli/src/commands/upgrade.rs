//! `upgrade`: fetches the Bitcoin proofs of what `stamp` has submitted.

use std::path::PathBuf;

use anyhow::Result;
use census_publish::calendar::{Trusted, upgrade};
use url::Url;

use super::{block_on, stamp::CALENDAR_TIMEOUT};
use crate::{
    config::Config,
    options::{NetworkOptions, flags_or_key},
    output::Format,
    render,
};

/// Fetch the Bitcoin proofs of what was stamped, as new files. Calendars need some hours
#[derive(clap::Args)]
pub struct Upgrade {
    /// A release or a run that has been stamped
    dir: PathBuf,
    /// Ask only this calendar (repeatable) [default: the public ones, and those in census.toml]
    #[arg(long, value_name = "URL")]
    calendar: Vec<Url>,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    network: NetworkOptions,
}

impl Upgrade {
    pub fn run(self, config: &Config) -> Result<()> {
        let trusted = Trusted {
            named: flags_or_key(&self.calendar, &config.timestamps.calendar).to_vec(),
            public_ones_too: self.calendar.is_empty(),
        };
        let mut client = self.network.client("calendar", config, CALENDAR_TIMEOUT)?;
        let upgraded = block_on(upgrade(&self.dir, &trusted, &mut client))?;
        self.format.print(&upgraded, |upgraded| render::proofs(upgraded))
    }
}
