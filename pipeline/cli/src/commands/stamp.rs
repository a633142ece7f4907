//! `stamp`: timestamps a release or a plan with OpenTimestamps calendars.

use std::{num::NonZeroU32, path::PathBuf, time::Duration};

use anyhow::Result;
use census_publish::calendar::{DEFAULT_CALENDARS, stamp};
use url::Url;

use super::block_on;
use crate::{
    config::Config,
    options::{NetworkOptions, urls_or},
    output::Format,
    render,
};

pub const CALENDAR_TIMEOUT: Duration = Duration::from_secs(15);
pub const DEFAULT_ACCEPTANCES: usize = 2;

/// Timestamp a release's records, or a run's plan before it is probed, with OpenTimestamps
#[derive(clap::Args)]
pub struct Stamp {
    /// A release, or a planned run
    dir: PathBuf,
    /// Use this calendar in place of the public ones (repeatable)
    #[arg(long, value_name = "URL")]
    calendar: Vec<Url>,
    /// How many calendars must accept [default: 2]
    #[arg(long, value_name = "N")]
    min_calendars: Option<NonZeroU32>,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    network: NetworkOptions,
}

impl Stamp {
    pub fn run(self, config: &Config) -> Result<()> {
        let calendars = urls_or(&self.calendar, &config.timestamps.calendar, &DEFAULT_CALENDARS);
        let needed = match self.min_calendars.or(config.timestamps.min_calendars) {
            Some(needed) => needed.get() as usize,
            None => DEFAULT_ACCEPTANCES,
        };
        let mut client = self.network.client("calendar", config, CALENDAR_TIMEOUT)?;
        let stamped = block_on(stamp(&self.dir, &calendars, needed, &mut client))?;
        self.format.print(&stamped, |stamped| render::proofs(stamped))
    }
}
