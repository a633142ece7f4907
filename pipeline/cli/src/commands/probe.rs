use std::{path::PathBuf, time::Duration};

use anyhow::{Result, ensure};
use census_catalogue::Service;
use census_collect::probe::{DEFAULT_CONCURRENCY, Settings, read_opt_outs};
use census_model::{
    evidence::{Caps, Limits, Shard},
    figures::ProbeSummary,
    row::{Reason, Skip},
    run::Run,
};
use census_sandbox::DEFAULT_CAPS;
use tokio::signal::unix::{SignalKind, signal};

use super::block_on;
use crate::{
    config::Config,
    options::{NetworkOptions, ProbeOptions, either},
    output::{Format, print_error},
    progress::Progress,
    render,
    services::{ServiceOptions, token},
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
        let settings = Settings {
            shard: self.shard,
            redo: self.redo,
            ..settings(&self.options, &self.network, &self.services, config)?
        };
        let run = if self.plan_from.is_some() { Run::create(&self.run)? } else { Run::open_to_change(&self.run)? };
        if let Some(planned) = &self.plan_from {
            ensure!(
                planned.canonicalize().ok() != self.run.canonicalize().ok(),
                "--plan-from names the run folder itself; give each shard a new folder, or leave the flag out"
            );
            run.take_plan_from(planned)?;
        }
        remind_of_contact(&settings);
        let summary = probe(&run, &settings)?;
        self.format.print(&summary, render::probe_summary)
    }
}

pub fn probe(run: &Run, settings: &Settings) -> Result<ProbeSummary> {
    block_on(async {
        let mut ctrl_c = signal(SignalKind::interrupt())?;
        let mut terminate = signal(SignalKind::terminate())?;
        let interrupt = async {
            tokio::select! {
                _ = ctrl_c.recv() => {}
                _ = terminate.recv() => {}
            }
        };
        anyhow::Ok(census_collect::probe::probe(run, settings, &Progress::default(), interrupt).await?)
    })
}

/// A census of an intranet or of the lab has no strangers to answer to.
pub fn remind_of_contact(settings: &Settings) {
    if settings.network.contact.is_none() && settings.network.allowed_networks.is_empty() {
        print_error("note: operators cannot reach you; set name and contact under [publisher] in census.toml");
    }
}

pub fn host_interval(flags: &ProbeOptions, config: &Config) -> Duration {
    either(flags.host_interval, config.probe.host_interval).unwrap_or(Duration::from_secs(1))
}

pub fn settings(
    flags: &ProbeOptions,
    network: &NetworkOptions,
    services: &ServiceOptions,
    config: &Config,
) -> Result<Settings> {
    let keys = &config.probe;
    let millis = |duration: Duration| duration.as_millis() as u32;
    let cores = std::thread::available_parallelism().map_or(1, |cores| cores.get() as u32);
    let limits = Limits {
        host_interval_ms: millis(host_interval(flags, config)),
        connect_timeout_ms: either(flags.connect_timeout, keys.connect_timeout).map_or(10_000, millis),
        read_timeout_ms: either(flags.read_timeout, keys.read_timeout).map_or(15_000, millis),
        concurrency: flags
            .concurrency
            .or(keys.concurrency)
            .map_or(if flags.run_packages { cores } else { DEFAULT_CONCURRENCY }, u32::from),
        budget_ms: either(flags.budget, keys.budget).map(|budget| millis(budget).into()),
    };
    ensure!(
        limits.connect_timeout_ms > 0
            && limits.read_timeout_ms > 0
            && either(flags.answer_timeout, keys.answer_timeout) != Some(Duration::ZERO),
        "a timeout of zero would mark every server TIMEOUT; give 1ms or more"
    );
    let caps = Caps {
        install_ms: either(flags.install_timeout, keys.install_timeout).map_or(DEFAULT_CAPS.install_ms, millis),
        answer_ms: either(flags.answer_timeout, keys.answer_timeout).map_or(DEFAULT_CAPS.answer_ms, millis),
        memory_mib: flags.max_memory.or(keys.max_memory).map_or(DEFAULT_CAPS.memory_mib, u32::from),
        disk_mib: flags.max_disk.or(keys.max_disk).map_or(DEFAULT_CAPS.disk_mib, u32::from),
        processes: flags.max_processes.or(keys.max_processes).map_or(DEFAULT_CAPS.processes, u32::from),
    };
    let exclusions = flags.exclusions.as_ref().or(keys.exclusions.as_ref());
    Ok(Settings {
        network: network.settings(config),
        limits,
        opt_outs: exclusions.map(|path| read_opt_outs(path)).transpose()?.unwrap_or_default(),
        shard: None,
        redo: Vec::new(),
        services: services.urls(config)?,
        github_token: token(Service::Github),
        run_packages: flags.run_packages.then(std::env::current_exe).transpose()?.map(|supervisor| (supervisor, caps)),
        conformance: flags.conformance || keys.conformance,
        outage_wait: either(flags.outage_wait, keys.outage_wait).unwrap_or(limits.second_try_delay()),
    })
}

fn known_reason(word: &str) -> Result<String, String> {
    match (word.parse::<Reason>(), word.parse::<Skip>()) {
        (Err(measured), Err(skipped)) => Err(format!("{measured}; or, for rows not attempted, {skipped}")),
        _ => Ok(word.to_owned()),
    }
}
