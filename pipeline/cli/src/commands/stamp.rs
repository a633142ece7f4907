//! `stamp`: timestamps a release or a plan with OpenTimestamps calendars.

use std::{
    num::NonZeroU32,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::Result;
use census_publish::calendar::{DEFAULT_CALENDARS, Stamped, stamp};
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
        let stamped = stamp_folder(&self.dir, &self.calendar, self.min_calendars, &self.network, config)?;
        self.format.print(&stamped, |stamped| render::proofs(stamped))
    }
}

/// The config gives the calendars and their least number, where the arguments do not.
pub fn stamp_folder(
    folder: &Path,
    calendars: &[Url],
    least: Option<NonZeroU32>,
    network: &NetworkOptions,
    config: &Config,
) -> Result<Vec<Stamped>> {
    let calendars = urls_or(calendars, &config.timestamps.calendar, &DEFAULT_CALENDARS);
    let needed = match least.or(config.timestamps.min_calendars) {
        Some(needed) => needed.get() as usize,
        None => DEFAULT_ACCEPTANCES,
    };
    let mut client = network.client("calendar", config, CALENDAR_TIMEOUT)?;
    block_on(stamp(folder, &calendars, needed, &mut client))
}
