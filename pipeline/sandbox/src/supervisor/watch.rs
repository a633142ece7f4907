//! Ends the sandbox when all that runs in it, taken together, goes past a cap.
//!
//! The kernel's own limits hold for one process at a time, so a thread adds them up from `/proc`.

use std::{fs, path::Path, thread, time::Duration};

use census_model::evidence::{Cap, Caps};
use rustix::process::{Pid, WaitOptions, waitpid};

use super::{Report, WORK};

const INTERVAL: Duration = Duration::from_millis(50);
/// Files take kernel memory, which the size of a folder does not count.
const MAX_FILES: u64 = 500_000;
const MIN_FREE_BYTES: u64 = 1 << 20;
/// The fields of `/proc/PID/status` that count as a process's own memory.
const MEMORY_FIELDS: [&str; 3] = ["RssAnon:", "RssShmem:", "VmSwap:"];

pub(super) fn start(caps: Caps) {
    thread::spawn(move || {
        loop {
            thread::sleep(INTERVAL);
            enforce(caps);
        }
    });
}

/// Does not return if a cap is exceeded.
pub(super) fn enforce(caps: Caps) {
    if let Some(cap) = exceeded(caps) {
        Report::Capped(cap).send().ok();
        std::process::exit(0);
    }
}

#[derive(Default)]
struct Usage {
    threads: u64,
    memory_kib: u64,
}

fn exceeded(caps: Caps) -> Option<Cap> {
    let mut usage = Usage::default();
    for entry in fs::read_dir("/proc").ok()?.flatten() {
        let pid = entry.file_name().to_str().and_then(|name| name.parse::<u32>().ok());
        // The supervisor is 1, and is not the package's to answer for.
        if pid.is_some_and(|pid| pid > 1) {
            add_process(&mut usage, &entry.path());
        }
    }
    if usage.threads > u64::from(caps.processes) {
        return Some(Cap::Processes);
    }
    if usage.memory_kib > u64::from(caps.memory_mib) * 1024 {
        return Some(Cap::Memory);
    }
    if is_full(WORK) || is_full("/dev/shm") {
        return Some(Cap::Disk);
    }
    None
}

fn is_full(folder: &str) -> bool {
    let Ok(stats) = rustix::fs::statvfs(folder) else { return false };
    stats.f_bavail * stats.f_frsize < MIN_FREE_BYTES || stats.f_files - stats.f_ffree > MAX_FILES
}

fn add_process(usage: &mut Usage, process: &Path) {
    let Ok(threads) = fs::read_dir(process.join("task")) else { return };
    let threads: Vec<_> = threads.flatten().collect();
    usage.threads += threads.len() as u64;
    // Any thread can tell the memory of all, and the first may have ended.
    let Some(thread) = threads.last() else { return };
    let status = fs::read_to_string(thread.path().join("status")).unwrap_or_default();
    reap_if_orphan(&status);
    for field in MEMORY_FIELDS {
        usage.memory_kib += number_in(&status, field).unwrap_or(0);
    }
}

/// A dead orphan would count as a process for ever. The supervisor's own children lead their groups, and it waits for
/// those itself.
fn reap_if_orphan(status: &str) {
    let Some(pid) = number_in(status, "Tgid:") else { return };
    let is_zombie = status.contains("State:\tZ");
    let is_ours = number_in(status, "PPid:") == Some(1);
    let leads_group = number_in(status, "NSpgid:") == Some(pid);
    if is_zombie
        && is_ours
        && !leads_group
        && let Some(orphan) = Pid::from_raw(pid as i32)
    {
        waitpid(Some(orphan), WaitOptions::NOHANG).ok();
    }
}

fn number_in(status: &str, field: &str) -> Option<u64> {
    status.lines().find_map(|line| line.strip_prefix(field)?.split_whitespace().next()?.parse().ok())
}
