use std::{env, path::PathBuf, time::Duration};

use anyhow::{Context as _, Result};
use census_publish::hub::{DEFAULT_URL, Destination, upload};
use census_release::verify::Options;

use super::compare_table;
use crate::{
    config::Config,
    options::{HubOptions, NetworkOptions},
    output::Format,
    render,
    signing::{Signing, signed_at},
};

/// Verify a release and add it, or its new proofs and corrections, to a Hugging Face dataset
///
/// The token comes from $HF_TOKEN. The key is needed only when the series' signed index changes.
#[derive(clap::Args)]
pub struct Upload {
    /// The release's folder
    release: PathBuf,
    /// Say what would be sent, and write nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    hub: HubOptions,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    signing: Signing,
    #[command(flatten)]
    network: NetworkOptions,
}

impl Upload {
    pub fn run(self, config: &Config) -> Result<()> {
        let signer = self.signing.if_any(config)?;
        let destination = Destination {
            url: self.hub.hub_url.or(config.hub.hub_url.clone()).map_or_else(|| DEFAULT_URL.parse(), Ok)?,
            repo: self.hub.repo.or(config.hub.repo.clone()).context("name the dataset with --repo OWNER/NAME")?,
            token: env::var("HF_TOKEN").ok().map(|token| token.trim().to_owned()).filter(|token| !token.is_empty()),
            signer: signer.as_ref(),
            signed_at: signed_at()?,
            dry_run: self.dry_run,
        };
        let options = Options { compare_table: Some(compare_table::apart), ..Options::default() };
        let uploaded =
            upload(&self.release, &destination, &options, &self.network.client(config, Duration::from_secs(900))?)?;
        self.format.print(&uploaded, render::uploaded)
    }
}
