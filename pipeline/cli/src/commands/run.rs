//! `run`: all stages of a census, and then its release. `Census::resume` decides which stages are still needed.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use census_collect::census::{Census, Completed, Settings};
use census_kinds::AnyKind;
use census_model::{
    Timestamp,
    figures::{ProbeSummary, Window},
    files::Sibling,
    run::Run,
};
use census_release::{Publisher, gate::Gate};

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
        let mut plan = resolver.plan(&self.plan)?;
        if self.plan.estimate {
            return plan::print_estimate(&self.run, &plan, self.format);
        }

        // All that can be wrong with the command shows before hours are spent.
        let signer = self.release.signing.signer(config)?;
        let mut probe = resolver.probe(&self.probe)?;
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
        remind_of_publisher(&config.publisher);
        let window = probe_window(&run);
        publication.gate.check_times(window, signed_at()?)?;
        if let Some(previous) = &publication.gate.previous {
            plan.opt_outs = previous.opt_outs().to_vec();
            probe.previous_opt_outs = previous.opt_outs().to_vec();
        }

        let probed = resume(&run, Settings { frame, plan, probe }, &publication.gate)?;

        publication.signed_at = signed_at()?;
        let chain = census_release::publish(&run, out, &publication)?;
        publish::report(&chain, self.format, &render::measurements(chain.newest().record.kind, &probed.measured))
    }
}

/// That of a probe which has begun, and otherwise the present moment.
fn probe_window(run: &Run) -> Window {
    let now = Timestamp::now();
    let sealed = run.probe().ok().and_then(|probe| probe.summary.measured.probe.window);
    sealed.unwrap_or(Window { started: now, finished: now })
}

fn remind_of_publisher(publisher: &Publisher) {
    let missing = match (&publisher.name, &publisher.contact) {
        (Some(_), Some(_)) => return,
        (None, Some(_)) => "no name, so nobody can cite you",
        (Some(_), None) => "no contact, so operators cannot reach you",
        (None, None) => "no name and no contact, so nobody can cite you and operators cannot reach you",
    };
    print_error(&format!(
        "note: the release will have {missing}; stop now to set that under [publisher] in census.toml"
    ));
}

/// Makes a folder beside `out` and removes it, as `publish` will need to.
fn ensure_writable(out: &Path) -> Result<()> {
    Sibling::of(out)?;
    Ok(())
}

/// The result of `run` is the release, so the summaries of the frame and the plan go to stderr.
fn resume(run: &Run, settings: Settings, gate: &Gate) -> Result<ProbeSummary> {
    let progress = Progress::default();
    let host_interval = settings.probe.limits.host_interval();
    let takes_inventory = settings.probe.inventory;
    let review = |completed: Completed<'_>| {
        progress.clear();
        match completed {
            Completed::Frame(summary) => {
                print_error(&render::frame(&summary.frame));
                gate.check_frame(run.root(), AnyKind::named(&summary.kind)?, &summary.frame)?;
            }
            Completed::Plan(summary) => {
                print_error(&render::plan(&summary.plan));
                print_error(&render::probe_time(summary, host_interval, takes_inventory));
                gate.check_plan(&summary.plan)?;
            }
        }
        anyhow::Ok(())
    };
    block_on(Census::new(run, &progress).resume(settings, review, probe::listen_for_interrupt))
}
