use std::path::PathBuf;

use anyhow::{Result, ensure};
use census_collect::frame::{Listed, has_unfinished_walk, short_walks};
use census_model::{
    files::{self, At as _},
    frame::SourceFormat,
    run::{Run, Stage},
    text::counted,
};
use tempfile::TempDir;

use super::{frame, plan, probe, publish};
use crate::{
    config::Config,
    options::{FrameOptions, NetworkOptions, PlanOptions, ProbeOptions},
    output::{Format, print_error},
    render,
    services::ServiceOptions,
    signing::signed_at,
};

/// Frame, plan, probe and publish, going on from where an earlier run stopped
#[derive(clap::Args)]
pub struct RunAll {
    /// The run folder, which is created if need be
    run: PathBuf,
    /// Sign even if the walk over a catalogue, or the probe, was cut short
    #[arg(long)]
    allow_partial: bool,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    release: publish::ReleaseOptions,
    #[command(flatten)]
    frame: FrameOptions,
    #[command(flatten)]
    plan: PlanOptions,
    #[command(flatten)]
    probe: ProbeOptions,
    #[command(flatten)]
    network: NetworkOptions,
    #[command(flatten)]
    services: ServiceOptions,
}

impl RunAll {
    pub fn run(self, config: &Config) -> Result<()> {
        let planner = plan::Planner::new(&self.plan, &self.network, &self.services, config)?;
        if self.plan.estimate {
            return planner.estimate(&Run::open(&self.run)?, self.format);
        }
        // All that can be wrong with the command shows before hours are spent.
        let signer = self.release.signing.signer(config)?;
        let settings = probe::settings(&self.probe, &self.network, &self.services, config)?;
        let mut publication = self.release.publication(&signer, config)?;
        let catalogues = frame::chosen_catalogues(&self.frame, config)?;
        census_release::check_vacant(&self.release.out)?;

        let run = Run::create(&self.run)?;
        let out = &self.release.out;
        tempfile::tempdir_in(files::make_parent(out)?).and_then(TempDir::close).at(files::parent(out))?;
        ensure!(
            out.canonicalize().ok() != self.run.canonicalize().ok(),
            "--out names the run folder; the release needs one of its own"
        );
        probe::remind_of_contact(&settings);
        if let Some((stored, asked)) =
            run.frame().ok().map(|it| it.summary.kind).zip(self.frame.kind.or(config.frame.kind))
        {
            ensure!(stored == asked, "{} holds a census of the kind {stored}; name a new folder", self.run.display());
        }
        let framed = if self.keeps_frame(&run, &catalogues, config) {
            let stored = run.frame()?.summary;
            frame::expect_files_in(&stored.frame, &self.frame, config)?;
            stored
        } else {
            frame::frame(&run, &self.frame, &self.network, &self.services, config)?
        };
        print_error(&render::frame(&framed.frame));
        let short: Vec<_> = short_walks(&framed.frame).collect();
        ensure!(
            self.allow_partial || short.is_empty() || run.plan().is_ok(),
            "{} was read only in part; run this again to go on, or pass --allow-partial",
            short.join(", and ").replace(census_catalogue::registry::NAME, "the registry")
        );

        let planned = planner.stored_or_new(&run)?;
        print_error(&(render::plan(&planned.plan) + &render::least_time(&planned, settings.limits.host_interval())));

        let probed = probe::probe(&run, &settings)?;
        for (cohort, whose) in probed.measured.cohorts().zip(["", " of the control"]) {
            let left = cohort.probe.cut_short();
            ensure!(
                self.allow_partial || left == 0,
                "the probe was cut short with {}{whose} left; run this again to go on, or pass --allow-partial",
                counted(left, "endpoint")
            );
        }
        self.release.warn_of_old_probe(&run)?;
        publication.signed_at = signed_at()?;
        publish::report(
            &census_release::publish(&run, &self.release.out, &publication)?,
            self.format,
            &render::measurements(probed.kind, &probed.measured),
        )
    }

    /// Files are read again, which changes nothing unless they have changed. A catalogue never reads the same twice.
    fn keeps_frame(&self, run: &Run, catalogues: &[Listed], config: &Config) -> bool {
        let Ok(existing) = run.frame() else { return false };
        if existing.summary.kind != frame::kind(&self.frame, config) {
            return true;
        }
        let names_no_source = [&self.frame, &config.frame].iter().all(|named| named.names_no_source());
        // Like a catalogue, a search never reads the same twice.
        let has_search = existing.summary.frame.sources.iter().any(|source| source.format == SourceFormat::NpmSearch);
        let has = |listed: &Listed| existing.summary.frame.sources.iter().any(|source| source.name == listed.name());
        (names_no_source || ((has_search || !catalogues.is_empty()) && catalogues.iter().all(has)))
            && (run.has(Stage::Plan) || !has_unfinished_walk(run))
    }
}
