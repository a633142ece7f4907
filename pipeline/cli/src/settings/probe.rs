//! The settings of the probe: its pace and timeouts, the opt-outs, and the caps on packages that are run.

use std::{env, path::Path, thread, time::Duration};

use anyhow::{Result, ensure};
use census_catalogue::providers::github;
use census_collect::probe::{DEFAULT_CONCURRENCY, Settings, read_opt_outs};
use census_model::{
    Digest,
    evidence::{Caps, Limits},
};
use census_release::gate::Previous;
use census_sandbox::DEFAULT_CAPS;

use super::Resolver;
use crate::{
    config::Config,
    options::{ProbeOptions, flag_or_key},
};

const DEFAULT_HOST_INTERVAL: Duration = Duration::from_secs(1);
const DEFAULT_CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const DEFAULT_READ_TIMEOUT: Duration = Duration::from_secs(15);

impl Resolver<'_> {
    /// For the whole plan, with no row probed again.
    pub fn probe(&self, flags: &ProbeOptions) -> Result<Settings> {
        let keys = &self.config.probe;
        let limits = limits(flags, self.config);
        let caps = caps(flags, keys);
        ensure!(
            limits.connect_timeout_ms > 0 && limits.read_timeout_ms > 0 && caps.answer_ms > 0,
            "a timeout of zero would mark every server TIMEOUT; give 1ms or more"
        );
        let exclusions = flags.exclusions.as_deref().or(keys.exclusions.as_deref());
        let opt_outs = exclusions.map(read_opt_outs).transpose()?;
        let mut services = self.service_settings()?;
        // This program is also the sandbox's supervisor.
        let run_packages = if flags.run_packages { Some((env::current_exe()?, caps)) } else { None };
        Ok(Settings {
            network: services.network,
            limits,
            opt_outs,
            previous_opt_outs: Vec::new(),
            shard: None,
            redo: Vec::new(),
            services: services.urls,
            github_token: services.tokens.remove(&github::API),
            run_packages,
            conformance: flags.conformance || keys.conformance,
            inventory: flags.inventory || (keys.inventory && !flags.without_inventory),
            outage_wait: flag_or_key(flags.outage_wait, keys.outage_wait).unwrap_or(limits.second_try_delay()),
        })
    }
}

/// The hashes of the opt-outs of the release that `--previous` names.
pub fn opt_outs_of(previous: Option<&Path>) -> Result<Vec<Digest>> {
    let Some(folder) = previous else { return Ok(Vec::new()) };
    Ok(Previous::open(folder, None)?.opt_outs().to_vec())
}

/// The interval of a probe that is given no `--host-interval`.
pub fn configured_host_interval(config: &Config) -> Duration {
    config.probe.host_interval.map_or(DEFAULT_HOST_INTERVAL, |interval| interval.0)
}

fn limits(flags: &ProbeOptions, config: &Config) -> Limits {
    let keys = &config.probe;
    let host_interval = flags.host_interval.map_or(configured_host_interval(config), |interval| interval.0);
    let connect_timeout = flag_or_key(flags.connect_timeout, keys.connect_timeout).unwrap_or(DEFAULT_CONNECT_TIMEOUT);
    let read_timeout = flag_or_key(flags.read_timeout, keys.read_timeout).unwrap_or(DEFAULT_READ_TIMEOUT);
    let concurrency = match flags.concurrency.or(keys.concurrency) {
        Some(concurrency) => concurrency.get(),
        None if flags.run_packages => thread::available_parallelism().map_or(1, |cores| cores.get() as u32),
        None => DEFAULT_CONCURRENCY,
    };
    Limits {
        host_interval_ms: millis(host_interval),
        connect_timeout_ms: millis(connect_timeout),
        read_timeout_ms: millis(read_timeout),
        concurrency,
        budget_ms: flag_or_key(flags.budget, keys.budget).map(|budget| millis(budget).into()),
    }
}

fn caps(flags: &ProbeOptions, keys: &ProbeOptions) -> Caps {
    Caps {
        install_ms: flag_or_key(flags.install_timeout, keys.install_timeout).map_or(DEFAULT_CAPS.install_ms, millis),
        answer_ms: flag_or_key(flags.answer_timeout, keys.answer_timeout).map_or(DEFAULT_CAPS.answer_ms, millis),
        memory_mib: flags.max_memory.or(keys.max_memory).map_or(DEFAULT_CAPS.memory_mib, u32::from),
        disk_mib: flags.max_disk.or(keys.max_disk).map_or(DEFAULT_CAPS.disk_mib, u32::from),
        processes: flags.max_processes.or(keys.max_processes).map_or(DEFAULT_CAPS.processes, u32::from),
    }
}

/// Durations are read only up to 30 days, whose milliseconds fit.
fn millis(duration: Duration) -> u32 {
    duration.as_millis() as u32
}
