//! What the supervisor asks of the kernel that only Linux has.

use std::io;

use rustix::process::{DumpableBehavior, set_dumpable_behavior};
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

/// The package runs as the same user, and must not read our memory or our pipes through /proc.
pub(super) fn hide_this_process() -> io::Result<()> {
    Ok(set_dumpable_behavior(DumpableBehavior::NotDumpable)?)
}

pub(super) fn deny_calls() -> io::Result<()> {
    let filter = filter().map_err(io::Error::other)?;
    seccompiler::apply_filter(&filter).map_err(io::Error::other)
}

/// A denied call looks like one that an older kernel lacks, which programs know how to do without.
fn filter() -> Result<BpfProgram, seccompiler::BackendError> {
    let rules = DENIED_CALLS.map(|call| (call, Vec::new())).into();
    let missing = SeccompAction::Errno(libc::ENOSYS as u32);
    SeccompFilter::new(rules, SeccompAction::Allow, missing, std::env::consts::ARCH.try_into()?)?.try_into()
}
