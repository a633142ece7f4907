//! The hard limits under which the installer and the package run.

use std::{io, os::unix::process::CommandExt as _, process::Command};

use census_model::evidence::Caps;
use rustix::process::{Resource, Rlimit, setrlimit};
use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};

/// The first three hold memory that no process shows. The others are ways into the kernel that no server needs.
const DENIED_CALLS: [libc::c_long; 10] = [
    libc::SYS_memfd_create,
    libc::SYS_shmget,
    libc::SYS_msgget,
    libc::SYS_add_key,
    libc::SYS_keyctl,
    libc::SYS_request_key,
    libc::SYS_bpf,
    libc::SYS_io_uring_setup,
    libc::SYS_perf_event_open,
    libc::SYS_userfaultfd,
];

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
    match apply_filter() {
        Ok(()) => command.exec(),
        Err(error) => error,
    }
}

fn apply_filter() -> io::Result<()> {
    let filter = filter().map_err(io::Error::other)?;
    seccompiler::apply_filter(&filter).map_err(io::Error::other)
}

/// A denied call looks like one that an older kernel lacks, which programs know how to do without.
fn filter() -> Result<BpfProgram, seccompiler::BackendError> {
    let rules = DENIED_CALLS.map(|call| (call, Vec::new())).into();
    let missing = SeccompAction::Errno(libc::ENOSYS as u32);
    SeccompFilter::new(rules, SeccompAction::Allow, missing, std::env::consts::ARCH.try_into()?)?.try_into()
}
