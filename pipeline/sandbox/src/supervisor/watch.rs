//! Ends the sandbox when all that runs in it, taken together, goes past a cap.

use std::{fs, path::Path, thread, time::Duration};

use census_model::evidence::{Cap, Caps};
use rustix::process::{Pid, WaitOptions, waitpid};

use super::{Report, WORK};

const EVERY: Duration = Duration::from_millis(50);
/// Files take kernel memory, which the size of a folder does not count.
const MOST_FILES: u64 = 500_000;
const LEAST_FREE_BYTES: u64 = 1 << 20;

pub(super) fn start(caps: Caps) {
    thread::spawn(move || {
        loop {
            thread::sleep(EVERY);
            look(caps);
        }
    });
}

pub(super) fn look(caps: Caps) {
    if let Some(cap) = exceeded(caps) {
        let _ = Report::Capped(cap).send();
        std::process::exit(0);
    }
}

fn exceeded(caps: Caps) -> Option<Cap> {
    let entries = fs::read_dir("/proc").ok()?.flatten();
    let others = entries.filter(|it| it.file_name().to_str().and_then(|name| name.parse::<u32>().ok()) > Some(1));
    let (threads, kib) = others.map(|it| use_of(&it.path())).fold((0, 0), |all, one| (all.0 + one.0, all.1 + one.1));
    let is_full = |folder| {
        rustix::fs::statvfs(folder)
            .is_ok_and(|it| it.f_bavail * it.f_frsize < LEAST_FREE_BYTES || it.f_files - it.f_ffree > MOST_FILES)
    };
    match () {
        () if threads > u64::from(caps.processes) => Some(Cap::Processes),
        () if kib > u64::from(caps.memory_mib) << 10 => Some(Cap::Memory),
        () => [WORK, "/dev/shm"].into_iter().any(is_full).then_some(Cap::Disk),
    }
}

/// A process's threads, and its memory in KiB. Any thread can tell that, and the first may have ended.
fn use_of(process: &Path) -> (u64, u64) {
    let threads: Vec<_> = fs::read_dir(process.join("task")).into_iter().flatten().flatten().collect();
    let status =
        threads.last().and_then(|thread| fs::read_to_string(thread.path().join("status")).ok()).unwrap_or_default();
    reap_if_orphan(&status);
    let held =
        status.lines().filter(|line| ["RssAnon:", "RssShmem:", "VmSwap:"].iter().any(|field| line.starts_with(field)));
    (threads.len() as u64, held.filter_map(|line| line.split_whitespace().nth(1)?.parse::<u64>().ok()).sum())
}

/// A dead orphan would count as a process for ever. The supervisor's own children lead their groups, and it waits for those.
fn reap_if_orphan(status: &str) {
    let number = |field| status.lines().find_map(|line| line.strip_prefix(field)?.trim().parse::<i32>().ok());
    if status.contains("State:\tZ") && number("PPid:") == Some(1) && number("Tgid:") != number("NSpgid:") {
        number("Tgid:").and_then(Pid::from_raw).inspect(|orphan| _ = waitpid(Some(*orphan), WaitOptions::NOHANG));
    }
}
