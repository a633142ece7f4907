//! The old addresses that a plan can add with `--former`: endpoints of an earlier release whose servers have moved.

use std::{collections::HashSet, path::Path};

use census_catalogue::plan::Control;
use census_model::{files, frame::FrameFigures, plan::Planned};
use census_release::{
    verified::earlier::{self, Purpose},
    verify::Options,
};

use crate::{Error, Listings, turnover::Turnover};

/// A verified release, some of whose servers may have moved since.
pub struct Former {
    drawn: Control,
    listings: Listings,
}

impl Former {
    pub fn open(folder: &Path, options: &Options<'_>) -> Result<Self, Error> {
        let release = earlier::open(folder, options, Purpose::OldAddresses)?;
        Ok(Self { drawn: release.own_draw()?, listings: Listings::of(&release)? })
    }

    /// Its endpoints that the frame in the run folder supersedes, less those that any source or the control still has.
    pub fn cohort(&self, run: &Path, frame: &FrameFigures, control: &[Planned]) -> files::Result<Control> {
        let listings = Listings::read(run, frame)?;
        let turnover = Turnover::between(&self.listings, &listings);
        let still_listed = listings.names();
        let mut superseded: HashSet<_> = turnover.superseded().map(|url| url.endpoint.as_str()).collect();
        for row in control {
            superseded.remove(row.endpoint.as_str());
        }
        Ok(self.drawn.former(|endpoint| superseded.contains(endpoint) && !still_listed.contains_key(endpoint)))
    }
}
