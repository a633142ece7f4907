//! `publish`, and the flags of a release, which `run` has too.

use std::path::PathBuf;

use anyhow::Result;
use census_model::{record::ReleaseId, run::Run};
use census_release::{
    Chain, Publication, Published,
    gate::{Gate, Previous},
    identity::Signer,
};

use crate::{
    config::Config,
    output::Format,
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
    /// Leave out the tables of servers' own text, such as `tools`. `export` derives them from the evidence
    #[arg(long)]
    pub without_tables: bool,
    /// The release's name in its series [default: the kind, the date and part of a hash]
    #[arg(long)]
    pub id: Option<ReleaseId>,
    /// The release before this one in the series. The new one pins its record, keeps its opt-outs, and is not signed if
    /// it has collapsed since
    #[arg(long, value_name = "RELEASE")]
    pub previous: Option<PathBuf>,
    /// Sign although a catalogue, the look-ups or the probe were cut short, or the census has collapsed since --previous
    #[arg(long)]
    pub allow_partial: bool,
    /// Sign although the frame holds a client's config, your own arguments to a package, or a URL that looks like it has a token
    #[arg(long)]
    pub publish_private: bool,
    #[command(flatten)]
    pub signing: Signing,
}

impl ReleaseOptions {
    pub fn publication<'a>(&self, signer: &'a Signer, config: &Config) -> Result<Publication<'a>> {
        let previous = self.previous.as_deref().map(|folder| Previous::open(folder, Some(signer))).transpose()?;
        Ok(Publication {
            publisher: config.publisher.clone(),
            signer,
            signed_at: signed_at()?,
            with_evidence: self.with_evidence || (config.publish.with_evidence && !self.without_evidence),
            with_tables: !self.without_tables && !config.publish.without_tables,
            id: self.id.clone(),
            rechecks: None,
            gate: Gate { allows_partial: self.allow_partial, allows_private: self.publish_private, previous },
        })
    }
}

impl Publish {
    pub fn run(self, config: &Config) -> Result<()> {
        let run = Run::open(&self.run)?;
        let signer = self.release.signing.signer(config)?;

        let publication = self.release.publication(&signer, config)?;
        let chain = census_release::publish(&run, &self.release.out, &publication)?;
        report(&chain, self.format, "")
    }
}

/// `preface` goes before the text, and is left out of the JSON.
pub fn report(chain: &Chain, format: Format, preface: &str) -> Result<()> {
    format.print(&Published::of(chain), |_| format!("{preface}{}", render::published(chain)))
}
