//! Fits the number of hosts in progress to the process's limit on open files.

use census_model::Progress;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// Kept free for the journal, the runtime and the standard streams.
const RESERVED_FILES: u64 = 32;
/// A host can have two sockets open, and a closed one takes a moment to be released.
const FILES_PER_TWO_HOSTS: u64 = 5;

/// The concurrency that the limit on open files allows, once it is raised as far as it may be.
pub(super) fn affordable_concurrency(wanted: u32, progress: &dyn Progress) -> u32 {
    let needed = u64::from(wanted) * FILES_PER_TWO_HOSTS / 2 + RESERVED_FILES;
    let limit = raise_file_limit(needed * 4);
    if limit >= needed {
        return wanted;
    }
    let fewer = (limit.saturating_sub(RESERVED_FILES) * 2 / FILES_PER_TWO_HOSTS).max(1) as u32;
    progress.notice(&format!("the limit of {limit} open files allows {fewer} hosts at once, not {wanted}"));
    fewer
}

/// Raises the limit on open files to `wanted`, or as far as it may go, and returns the limit.
pub fn raise_file_limit(wanted: u64) -> u64 {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let current = current.unwrap_or(u64::MAX);
    let raised = maximum.unwrap_or(u64::MAX).min(wanted);
    if current < raised && setrlimit(Resource::Nofile, Rlimit { current: Some(raised), maximum }).is_ok() {
        raised
    } else {
        current
    }
}
