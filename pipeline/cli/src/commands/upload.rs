//! `upload`: adds a release to its series on the data hub.

use std::{path::PathBuf, time::Duration};

use anyhow::{Context as _, Result};
use census_publish::hub::{DEFAULT_URL, Destination, upload};
use census_release::verify::Options;

use super::{block_on, compare_table};
use crate::{
    config::Config,
    options::{HubOptions, NetworkOptions},
    output::Format,
    render,
    services::token_in,
    signing::{Signing, signed_at},
};

/// For each request, which may carry a file of 512 MiB.
const HUB_TIMEOUT: Duration = Duration::from_secs(900);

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
        let url = match self.hub.hub_url.or(config.hub.hub_url.clone()) {
            Some(url) => url,
            None => DEFAULT_URL.parse()?,
        };
        let destination = Destination {
            url,
            repo: self.hub.repo.or(config.hub.repo.clone()).context("name the dataset with --repo OWNER/NAME")?,
            token: token_in("HF_TOKEN"),
            signer: signer.as_ref(),
            signed_at: signed_at()?,
            dry_run: self.dry_run,
        };
        let options = Options { compare_table: Some(compare_table::apart), ..Options::default() };
        let mut client = self.network.client("hub", config, HUB_TIMEOUT)?;
        let uploaded = block_on(upload(&self.release, &destination, &options, &mut client))?;
        self.format.print(&uploaded, render::uploaded)
    }
}
