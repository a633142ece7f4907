//! `publish`, and the flags of a release, which `run` has too.

use std::path::PathBuf;

use anyhow::Result;
use census_model::{record::ReleaseId, run::Run};
use census_release::{Chain, Publication, identity::Signer};
use serde_json::json;

use crate::{
    config::Config,
    output::{Format, print_error},
    render,
    signing::{Signing, signed_at},
};

/// Build, sign and verify a release from a finished run
#[derive(clap::Args)]
pub struct Publish {
    /// A run folder that has been probed
    run: PathBuf,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    release: ReleaseOptions,
}

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Release")]
pub struct ReleaseOptions {
    /// A new folder for the release
    #[arg(long, value_name = "RELEASE")]
    pub out: PathBuf,
    /// Publish the evidence too, so that anyone can derive every row again
    #[arg(long)]
    pub with_evidence: bool,
    /// Withhold the evidence although census.toml says to publish it
    #[arg(long, conflicts_with = "with_evidence")]
    pub without_evidence: bool,
    /// The release's name in its series [default: the kind, the date and part of a hash]
    #[arg(long)]
    pub id: Option<ReleaseId>,
    /// The release before this one in the series, whose record this one then pins
    #[arg(long, value_name = "RELEASE")]
    pub previous: Option<PathBuf>,
    #[command(flatten)]
    pub signing: Signing,
}

impl ReleaseOptions {
    fn open_previous(&self) -> Result<Option<Chain>> {
        Ok(self.previous.as_deref().map(Chain::open).transpose()?)
    }

    /// A finished run is not probed again, so a second month in the first month's folder would only sign it twice.
    pub fn warn_of_old_probe(&self, run: &Run) -> Result<()> {
        let Some(previous) = self.open_previous()? else { return Ok(()) };
        if previous.links[0].record.measured.probe.window == run.probe()?.summary.measured.probe.window {
            print_error("warning: the previous release holds this very probe; a new census needs a new run folder");
        }
        Ok(())
    }

    pub fn publication<'a>(&self, signer: &'a Signer, config: &Config) -> Result<Publication<'a>> {
        Ok(Publication {
            publisher: config.publisher.clone(),
            signer,
            signed_at: signed_at()?,
            with_evidence: self.with_evidence || (config.publish.with_evidence && !self.without_evidence),
            id: self.id.clone(),
            previous: self.open_previous()?.map(|chain| chain.newest().sha256),
        })
    }
}

impl Publish {
    pub fn run(self, config: &Config) -> Result<()> {
        let run = Run::open(&self.run)?;
        let signer = self.release.signing.signer(config)?;
        self.release.warn_of_old_probe(&run)?;
        let publication = self.release.publication(&signer, config)?;
        let chain = census_release::publish(&run, &self.release.out, &publication)?;
        report(&chain, self.format, "")
    }
}

/// `preface` goes before the text, and is left out of the JSON.
pub fn report(chain: &Chain, format: Format, preface: &str) -> Result<()> {
    let newest = chain.newest();
    let result = json!({
        "release": chain.root.to_string_lossy(),
        "id": newest.record.id,
        "record": newest.path(),
        "sha256": newest.sha256,
        "did": newest.record.did,
    });
    format.print(&result, |_| format!("{preface}{}", render::published(chain)))
}
