//! `run`: all stages of a census, and then its release. `Census::resume` decides which stages are still needed.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use census_collect::census::{Census, Completed, Partial, Settings};
use census_model::{
    figures::ProbeSummary,
    files::{self, At as _},
    run::Run,
};
use tempfile::TempDir;

use super::{block_on, plan, probe, publish};
use crate::{
    config::Config,
    options::{FrameOptions, NetworkOptions, PlanOptions, ProbeOptions},
    output::{Format, print_error},
    progress::Progress,
    render,
    services::ServiceOptions,
    settings::Resolver,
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
        let resolver = Resolver { config, network: &self.network, services: &self.services };
        let plan = resolver.plan(&self.plan)?;
        if self.plan.estimate {
            return plan::print_estimate(&self.run, &plan, self.format);
        }

        // All that can be wrong with the command shows before hours are spent.
        let signer = self.release.signing.signer(config)?;
        let probe = resolver.probe(&self.probe)?;
        let mut publication = self.release.publication(&signer, config)?;
        let frame = resolver.frame(&self.frame)?;
        let out = &self.release.out;
        census_release::check_vacant(out)?;
        let run = Run::create(&self.run)?;
        ensure_writable(out)?;
        ensure!(
            out.canonicalize().ok() != self.run.canonicalize().ok(),
            "--out names the run folder; the release needs one of its own"
        );
        probe::remind_of_contact(&probe);

        let partial = if self.allow_partial { Partial::Allow } else { Partial::Refuse };
        let probed = resume(&run, Settings { frame, plan, probe }, partial)?;

        self.release.warn_of_old_probe(&run)?;
        publication.signed_at = signed_at()?;
        let chain = census_release::publish(&run, out, &publication)?;
        publish::report(&chain, self.format, &render::measurements(chain.newest().record.kind, &probed.measured))
    }
}

/// Makes a folder beside `out` and removes it, as `publish` will need to.
fn ensure_writable(out: &Path) -> Result<()> {
    let parent = files::make_parent(out)?;
    tempfile::tempdir_in(parent).and_then(TempDir::close).at(files::parent(out))?;
    Ok(())
}

/// The result of `run` is the release, so the summaries of the frame and the plan go to stderr.
fn resume(run: &Run, settings: Settings, partial: Partial) -> Result<ProbeSummary> {
    let progress = Progress::default();
    let host_interval = settings.probe.limits.host_interval();
    let report = |completed: Completed<'_>| {
        progress.clear();
        match completed {
            Completed::Frame(summary) => print_error(&render::frame(&summary.frame)),
            Completed::Plan(summary) => {
                print_error(&render::plan(&summary.plan));
                print_error(&render::probe_time(summary, host_interval));
            }
        }
    };
    block_on(Census::new(run, &progress).resume(settings, partial, report, probe::listen_for_interrupt))
}
