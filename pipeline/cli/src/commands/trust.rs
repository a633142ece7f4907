//! `--did` and `--signer`, for the commands that take several releases, and so perhaps several signers.

use std::path::PathBuf;

use anyhow::Result;
use census_release::{identity::DidDocument, verified::Trust};

use super::read_table;

#[derive(clap::Args)]
pub struct TrustOptions {
    /// A publisher's DID document, from a source that you trust (repeatable)
    #[arg(long, value_name = "FILE")]
    did: Vec<PathBuf>,
    /// A DID whose releases you trust (repeatable). Once any signer is named, a release by another fails
    #[arg(long, value_name = "DID")]
    signer: Vec<String>,
}

impl TrustOptions {
    pub fn trust(&self) -> Result<Trust> {
        let documents = self.did.iter().map(|path| DidDocument::read(path)).collect::<Result<_, _>>()?;
        Ok(Trust { documents, signers: self.signer.clone(), read_table: Some(read_table::apart), ..Trust::default() })
    }
}
