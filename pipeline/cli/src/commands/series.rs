//! The flags of the commands that read several releases: `trend`, `life` and `site`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use census_release::verified::Trust;

use super::trust::TrustOptions;
use crate::output::print_error;

#[derive(clap::Args)]
pub struct Series {
    /// The folders of the releases, in any order
    #[arg(required = true, value_name = "RELEASE")]
    pub releases: Vec<PathBuf>,
    #[command(flatten)]
    trust: TrustOptions,
}

impl Series {
    pub fn trust(&self) -> Result<Trust> {
        self.trust.trust()
    }
}

pub fn announce(release: &Path) {
    print_error(&format!("verifying {}", release.display()));
}
