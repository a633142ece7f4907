//! `upload`: adds a release to its series on the data hub, or deposits it at Zenodo.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context as _, Result, ensure};
use census_collect::service::is_private_channel;
use census_publish::{
    hub::{self, Destination, Uploaded},
    zenodo::{self, Deposited, Stage},
};
use census_release::{verified::Trust, verify::Options};
use census_trend::compare::check_recheck;

use super::{block_on, read_table, series::announce};
use crate::{
    config::Config,
    located::Located,
    options::{HubOptions, NetworkOptions, ZenodoOptions},
    output::Format,
    render,
    services::token_in,
    signing::{Signing, signed_at},
};

/// For each request, which may carry a file of 512 MiB.
const HUB_TIMEOUT: Duration = Duration::from_secs(900);
/// One request carries the whole release.
const ZENODO_TIMEOUT: Duration = Duration::from_secs(3600);

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Target {
    Hub,
    Zenodo,
}

/// Verify a release and add it, or its new proofs and corrections, to a Hugging Face dataset or to Zenodo
///
/// The token comes from $HF_TOKEN or $ZENODO_TOKEN. The key is needed only when the hub's signed index changes.
#[derive(clap::Args)]
pub struct Upload {
    /// The release's folder
    release: PathBuf,
    /// Where to send it. Zenodo gives it a DOI, as the next version of its series
    #[arg(long, default_value = "hub")]
    to: Target,
    /// At Zenodo, go on from the draft and publish it. That cannot be undone
    #[arg(long, conflicts_with = "dry_run")]
    publish: bool,
    /// Another's recheck of this release, as a folder or a URL, to check and to list beside it on the hub (repeatable)
    #[arg(long, value_name = "RECHECK")]
    recheck: Vec<PathBuf>,
    /// Say what would be sent, and write nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    hub: HubOptions,
    #[command(flatten)]
    zenodo: ZenodoOptions,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    signing: Signing,
    #[command(flatten)]
    network: NetworkOptions,
}

impl Upload {
    pub fn run(self, config: &Config) -> Result<()> {
        if self.to == Target::Zenodo {
            ensure!(self.recheck.is_empty(), "--recheck goes with the hub, whose index lists rechecks");
            return self.format.print(&self.deposit(config)?, render::deposited);
        }
        ensure!(!self.publish, "--publish goes with --to zenodo; the hub has no drafts");
        let signer = self.signing.if_any(config)?;
        let dataset = self.hub.dataset(config)?;
        let located = Located::all(&self.recheck, &self.network, config)?;
        let trust = Trust { read_table: Some(read_table::apart), ..Trust::default() };
        let mut rechecks = Vec::new();
        for folder in located.iter().map(Located::folder) {
            rechecks.push((check_recheck(&self.release, folder, &trust, &announce)?, folder.to_owned()));
        }
        let destination =
            Destination { dataset, signer: signer.as_ref(), signed_at: signed_at()?, dry_run: self.dry_run, rechecks };
        self.format.print(&to_hub(&self.release, &destination, &self.network, config)?, render::uploaded)
    }

    fn deposit(&self, config: &Config) -> Result<Deposited> {
        let url = match self.zenodo.zenodo_url.as_ref().or(config.zenodo.zenodo_url.as_ref()) {
            Some(url) => url.clone(),
            None => zenodo::DEFAULT_URL.parse()?,
        };
        ensure!(is_private_channel(&url), "the token would go to Zenodo in the clear; give an https URL");
        let token = token_in("ZENODO_TOKEN")
            .context("set ZENODO_TOKEN to a token with the scopes deposit:write and deposit:actions")?;
        let stage = match (self.dry_run, self.publish) {
            (true, _) => Stage::DryRun,
            (false, true) => Stage::Published,
            (false, false) => Stage::Draft,
        };
        let mut client = self.network.client("zenodo", config, ZENODO_TIMEOUT)?.with_token(url.origin(), token);
        block_on(zenodo::deposit(&self.release, &url, stage, &verify_options(), &mut client))
    }
}

pub fn to_hub(
    release: &Path,
    destination: &Destination<'_>,
    network: &NetworkOptions,
    config: &Config,
) -> Result<Uploaded> {
    let mut client = network.client("hub", config, HUB_TIMEOUT)?;
    block_on(hub::upload(release, destination, &verify_options(), &mut client))
}

fn verify_options() -> Options<'static> {
    Options { read_table: Some(read_table::apart), ..Options::default() }
}
