//! The hard limits under which the installer and the package run.

use std::{io, os::unix::process::CommandExt as _, process::Command};

use census_model::evidence::Caps;
use rustix::process::{Resource, Rlimit, setrlimit};

use super::kernel;

/// Becomes `command` under the limits, and so returns only if that fails.
pub(super) fn exec(caps: Caps, command: &mut Command) -> io::Error {
    // These lie above the caps, which `watch` enforces. They hold what happens between two of its rounds.
    let limits = [
        (Resource::Data, (u64::from(caps.memory_mib) + 4096) << 20),
        (Resource::Nproc, u64::from(caps.processes) + 32),
        (Resource::Fsize, (u64::from(caps.disk_mib) + 1) << 20),
        (Resource::Nofile, 4096),
        (Resource::Core, 0),
    ];
    for (resource, limit) in limits {
        // It fails only if the limit is lower already.
        setrlimit(resource, Rlimit { current: Some(limit), maximum: Some(limit) }).ok();
    }
    match kernel::deny_calls() {
        Ok(()) => command.exec(),
        Err(error) => error,
    }
}
