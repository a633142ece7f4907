use std::path::PathBuf;

use anyhow::Result;
use census_release::identity::DidDocument;
use census_trend::Trust;

use super::compare_table;
use crate::{
    output::{Format, complain},
    render,
};

/// Show drift, turnover and cohorts over several releases
///
/// Offline. Each release is verified first; exits with 1 if one fails.
#[derive(clap::Args)]
pub struct Trend {
    /// The folders of the releases, in any order
    #[arg(required = true, value_name = "RELEASE")]
    releases: Vec<PathBuf>,
    /// Also write trend.json, Parquet tables and SVG charts to this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The publisher's DID document, from a source that you trust
    #[arg(long, value_name = "FILE")]
    did: Option<PathBuf>,
    /// The DID that must have signed every release
    #[arg(long, value_name = "DID")]
    signer: Option<String>,
    #[command(flatten)]
    format: Format,
}

impl Trend {
    pub fn run(self) -> Result<()> {
        let did = self.did.as_deref().map(DidDocument::read).transpose()?;
        let trust = Trust { did, signer: self.signer, compare_table: Some(compare_table::apart) };
        let trend =
            census_trend::trend(&self.releases, &trust, &|path| complain(&format!("verifying {}", path.display())))?;
        if let Some(folder) = &self.out {
            census_trend::write(&trend, folder)?;
        }
        self.format.print(&trend, render::trend)
    }
}
