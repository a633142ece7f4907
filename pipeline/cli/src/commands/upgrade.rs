//! `upgrade`: fetches the Bitcoin proofs of what `stamp` has submitted.

use std::path::{Path, PathBuf};

use anyhow::Result;
use census_publish::calendar::{Stamped, Trusted, upgrade};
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
        let upgraded = upgrade_folder(&self.dir, &self.calendar, &self.network, config)?;
        self.format.print(&upgraded, |upgraded| render::proofs(upgraded))
    }
}

/// With no `calendars`, the public ones and those in the config are asked.
pub fn upgrade_folder(
    folder: &Path,
    calendars: &[Url],
    network: &NetworkOptions,
    config: &Config,
) -> Result<Vec<Stamped>> {
    let named = flags_or_key(calendars, &config.timestamps.calendar).to_vec();
    let trusted = Trusted { named, public_ones_too: calendars.is_empty() };
    let mut client = network.client("calendar", config, CALENDAR_TIMEOUT)?;
    block_on(upgrade(folder, &trusted, &mut client))
}
