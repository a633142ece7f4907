//! `life`: judges packages over several censuses of them.

use anyhow::Result;

use super::series::{Series, announce};
use crate::{output::Format, render};

/// Tell the living packages from the dead, over several releases
///
/// Offline. Each release is one cycle, and is verified first; exits with 1 if one fails.
#[derive(clap::Args)]
pub struct Life {
    #[command(flatten)]
    series: Series,
    #[command(flatten)]
    format: Format,
}

impl Life {
    pub fn run(self) -> Result<()> {
        let lives = census_trend::life::lives(&self.series.releases, &self.series.trust()?, &announce)?;
        self.format.print(&lives, render::lives)
    }
}
