//! `cycle plan`: chooses the id, and frames and plans unless the series has that id.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use census_collect::census::{Census, PlanSettings};
use census_model::{
    Timestamp,
    record::ReleaseId,
    run::{Run, Stage},
};
use census_release::gate::{Gate, Previous};

use super::{
    published_already,
    series::{Series, SeriesOptions},
    work::{Period, Work},
};
use crate::{
    commands::{block_on, stamp::stamp_folder},
    config::Config,
    options::{FrameOptions, PlanOptions},
    output::{Format, print_error},
    progress::Progress,
    render,
    services::ServiceOptions,
    settings::Resolver,
};

/// Choose this period's id and, unless the series has it, frame, plan and stamp the plan
#[derive(clap::Args)]
pub struct Plan {
    /// The working folder, which is created if need be
    work: PathBuf,
    /// How often there is a census. The id is the present one of these, in UTC
    #[arg(long, default_value = "month")]
    every: Period,
    /// Take this id in place of the period's
    #[arg(long)]
    id: Option<ReleaseId>,
    /// Go on although a catalogue or the look-ups were cut short, or a source has collapsed
    #[arg(long)]
    allow_partial: bool,
    /// Allow a frame with a client's config, your own arguments to a package, or a URL that looks like it has a token
    #[arg(long)]
    publish_private: bool,
    /// Strangers can read the working folder, so refuse if the evidence is to be withheld
    #[arg(long)]
    work_is_public: bool,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    series: SeriesOptions,
}

impl Plan {
    pub fn run(self, config: &Config) -> Result<()> {
        ensure!(
            config.publish.with_evidence || !self.work_is_public,
            "census.toml withholds the evidence, but strangers could read it in the working folder; set with_evidence, \
             or run in private"
        );
        let work = Work(&self.work);
        let kind = config.frame.kind.unwrap_or_default();
        let id = match &self.id {
            Some(id) => id.clone(),
            None => self.every.id(kind, Timestamp::now())?,
        };
        let series = Series::new(&self.series, config)?;
        let index = series.index()?;
        let is_due = index.release(&id).is_none();
        let in_hand = work.take_in_hand(id.clone(), is_due)?;
        if !is_due {
            return self.format.print(&in_hand, |_| published_already(&id));
        }

        let folder = work.run(&id);
        let previous = series.fetch_previous(&index, kind, &work.series())?;
        let previous = previous.map(|release| Previous::open(&release, None)).transpose()?;
        let gate = Gate { allows_partial: self.allow_partial, allows_private: self.publish_private, previous };
        self.frame_and_plan(&folder, &gate, config)?;
        stamp_folder(&folder, &[], None, &self.series.network, config)?;
        self.format.print(&in_hand, |_| format!("{id} is planned, in {}.\n", folder.display()))
    }

    /// A plan that has passed the gate is kept, since shards may have begun on it.
    fn frame_and_plan(&self, folder: &Path, gate: &Gate, config: &Config) -> Result<()> {
        let run = Run::create(folder)?;
        if run.has(Stage::Plan) && gate.check_plan(&run.plan()?.summary.plan).is_ok() {
            return Ok(());
        }
        let resolver = Resolver { config, network: &self.series.network, services: &ServiceOptions::default() };
        let opt_outs = gate.previous.iter().flat_map(Previous::opt_outs).copied().collect();
        let settings = PlanSettings { opt_outs, ..resolver.plan(&PlanOptions::default())? };
        let progress = Progress::default();
        let census = Census::new(&run, &progress);

        let frame = block_on(census.frame(resolver.frame(&FrameOptions::default())?))?.frame;
        progress.clear();
        print_error(&render::frame(&frame));
        gate.check_frame(folder, config.frame.kind.unwrap_or_default(), &frame)?;

        let plan = block_on(census.plan(&settings))?.plan;
        progress.clear();
        print_error(&render::plan(&plan));
        Ok(gate.check_plan(&plan)?)
    }
}
