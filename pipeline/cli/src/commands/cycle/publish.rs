//! `cycle publish`: merges any shards, and signs, stamps and uploads the census in hand.

use std::path::PathBuf;

use anyhow::Result;
use census_kinds::AnyKind;
use census_model::{record::ReleaseId, run::Run};
use census_release::{identity::Signer, series::Index};

use super::{
    published_already,
    series::{Series, SeriesOptions},
    work::Work,
};
use crate::{
    commands::{publish::ReleaseOptions, stamp::stamp_folder},
    config::Config,
    output::Format,
    progress::Progress,
    render,
};

/// Merge any shards, sign the census after the newest release of its kind, stamp it and upload it
#[derive(clap::Args)]
pub struct Publish {
    /// The working folder
    work: PathBuf,
    /// Sign although a catalogue, the look-ups or the probe were cut short, or the census has collapsed
    #[arg(long)]
    allow_partial: bool,
    /// Allow a frame with a client's config, your own arguments to a package, or a URL that looks like it has a token
    #[arg(long)]
    publish_private: bool,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    series: SeriesOptions,
}

impl Publish {
    pub fn run(self, config: &Config) -> Result<()> {
        let work = Work(&self.work);
        let id = work.in_hand()?.id;
        let signer = self.series.signing.signer(config)?;
        let series = Series::new(&self.series, config)?;
        let index = series.index()?;
        if index.release(&id).is_some() {
            return self.format.print(&work.take_in_hand(id.clone(), false)?, |_| published_already(&id));
        }
        let release = work.release(&id);
        if !release.exists() {
            self.sign(&id, &series, &index, &signer, config)?;
        }
        stamp_folder(&release, &[], None, &self.series.network, config)?;
        self.format.print(&series.upload(&release, Some(&signer))?, render::uploaded)
    }

    fn sign(&self, id: &ReleaseId, series: &Series<'_>, index: &Index, signer: &Signer, config: &Config) -> Result<()> {
        let work = Work(&self.work);
        let run = Run::open_to_change(&work.run(id))?;
        let shards = work.shards(id)?;
        if !shards.is_empty() {
            census_collect::probe::merge(&run, &shards, &Progress::default())?;
        }
        let kind = AnyKind::named(&run.frame()?.summary.kind)?;
        let options = ReleaseOptions {
            id: Some(id.clone()),
            previous: series.fetch_previous(index, kind, &work.series())?,
            allow_partial: self.allow_partial,
            publish_private: self.publish_private,
            ..ReleaseOptions::default()
        };
        census_release::publish(&run, &work.release(id), &options.publication(signer, config)?)?;
        Ok(())
    }
}
