//! The old addresses that a plan can add.

use std::{collections::HashSet, path::Path};

use census_catalogue::plan::Control;
use census_model::{files, frame::FrameFigures, plan::Planned};
use census_release::{Chain, own_draw, verify::Options};

use crate::{Error, Listings, turnover::Turnover};

/// A verified release, some of whose servers may have moved since.
pub struct Former {
    drawn: Control,
    listings: Listings,
}

impl Former {
    pub fn open(release: &Path, options: &Options<'_>) -> Result<Self, Error> {
        let drawn = own_draw(release, options, "give old addresses")?;
        Ok(Self { drawn, listings: Listings::read(release, &Chain::open(release)?.newest().record.frame)? })
    }

    /// Its endpoints that the frame under `root` supersedes, less those that any source or the control still has.
    pub fn cohort(&self, root: &Path, frame: &FrameFigures, control: &[Planned]) -> files::Result<Control> {
        let now = Listings::read(root, frame)?;
        let turnover = Turnover::between(&self.listings, &now);
        let listed = now.names();
        let mut old: HashSet<_> = turnover.superseded().map(|url| url.endpoint.as_str()).collect();
        for row in control {
            old.remove(row.endpoint.as_str());
        }
        Ok(self.drawn.former(|endpoint| old.contains(endpoint) && !listed.contains_key(endpoint)))
    }
}
