//! `probe`: the third stage of a census.

use std::{
    io,
    path::{Path, PathBuf},
};

use anyhow::{Result, bail, ensure};
use census_collect::{census::Census, probe::Settings};
use census_model::{evidence::Shard, figures::ProbeSummary, row::Skip, run::Run};
use tokio::signal::unix::{SignalKind, signal};

use super::block_on;
use crate::{
    config::Config,
    options::{NetworkOptions, ProbeOptions},
    output::{Format, print_error},
    progress::Progress,
    render,
    services::ServiceOptions,
    settings::{Resolver, opt_outs_of},
};

/// Ask each planned endpoint, going on from where an earlier probe stopped
#[derive(clap::Args)]
pub struct Probe {
    /// A run folder that has a plan
    run: PathBuf,
    /// Probe only part I of N, counting from 1 or from 0. All of an operator's hosts fall in one part
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// First copy the frame and the plan from this run folder, unless RUN has them. Each shard needs its own RUN
    #[arg(long, value_name = "PLANNED")]
    plan_from: Option<PathBuf>,
    /// Probe the rows with this reason again (repeatable). The record says so
    #[arg(long, value_name = "REASON", value_parser = known_reason)]
    redo: Vec<String>,
    /// Honour the opt-outs of this release, unless --exclusions is given
    #[arg(long, value_name = "RELEASE")]
    previous: Option<PathBuf>,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    options: ProbeOptions,
    #[command(flatten)]
    network: NetworkOptions,
    #[command(flatten)]
    services: ServiceOptions,
}

impl Probe {
    pub fn run(self, config: &Config) -> Result<()> {
        let resolver = Resolver { config, network: &self.network, services: &self.services };
        let previous_opt_outs = opt_outs_of(self.previous.as_deref())?;
        let settings =
            Settings { shard: self.shard, redo: self.redo, previous_opt_outs, ..resolver.probe(&self.options)? };
        let run = match &self.plan_from {
            Some(planned) => create_with_plan(&self.run, planned)?,
            None => Run::open_to_change(&self.run)?,
        };
        remind_of_contact(&settings);
        let summary = probe_until_interrupted(&Census::new(&run, &Progress::default()), &settings)?;
        self.format.print(&summary, render::probe_summary)
    }
}

pub fn create_with_plan(folder: &Path, planned: &Path) -> Result<Run> {
    let run = Run::create(folder)?;
    ensure!(
        planned.canonicalize().ok() != folder.canonicalize().ok(),
        "--plan-from names the run folder itself; give each shard a new folder, or leave the flag out"
    );
    run.take_plan_from(planned)?;
    Ok(run)
}

pub fn probe_until_interrupted(census: &Census<'_>, settings: &Settings) -> Result<ProbeSummary> {
    block_on(async {
        let interrupt = listen_for_interrupt()?;
        anyhow::Ok(census.probe(settings, interrupt).await?)
    })
}

/// From this call on, Ctrl-C and SIGTERM resolve the future and do not kill the process. Needs an async runtime.
pub fn listen_for_interrupt() -> io::Result<impl Future<Output = ()>> {
    let mut ctrl_c = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        tokio::select! {
            _ = ctrl_c.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

/// A census of an intranet or of the lab has no strangers to answer to.
fn remind_of_contact(settings: &Settings) {
    if settings.network.contact.is_none() && settings.network.allowed_networks.is_empty() {
        print_error("note: operators cannot reach you; set name and contact under [publisher] in census.toml");
    }
}

fn known_reason(word: &str) -> Result<String> {
    let of_kinds = census_kinds::ALL.iter().flat_map(|kind| kind.reasons());
    let mut reasons: Vec<_> = of_kinds.map(|reason| reason.word).collect();
    reasons.sort_unstable();
    reasons.dedup();
    if !reasons.contains(&word)
        && let Err(skips) = word.parse::<Skip>()
    {
        bail!("use one of: {}; or, for rows not attempted, {skips}", reasons.join(", "));
    }
    Ok(word.to_owned())
}
