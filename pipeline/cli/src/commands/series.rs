//! The flags of the commands that read several releases: `trend`, `life` and `site`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use census_release::{identity::DidDocument, verified::Trust};

use super::compare_table;
use crate::output::print_error;

#[derive(clap::Args)]
pub struct Series {
    /// The folders of the releases, in any order
    #[arg(required = true, value_name = "RELEASE")]
    pub releases: Vec<PathBuf>,
    /// The publisher's DID document, from a source that you trust
    #[arg(long, value_name = "FILE")]
    did: Option<PathBuf>,
    /// The DID that must have signed every release
    #[arg(long, value_name = "DID")]
    signer: Option<String>,
}

impl Series {
    pub fn trust(&self) -> Result<Trust> {
        let did = self.did.as_deref().map(DidDocument::read).transpose()?;
        Ok(Trust { did, signer: self.signer.clone(), compare_table: Some(compare_table::apart) })
    }
}

pub fn announce(release: &Path) {
    print_error(&format!("verifying {}", release.display()));
}
