//! Tells a user who asks for logs why a probe takes as long as it does: what is left, and what it is waiting for.

use std::time::Duration;

use census_model::Timestamp;
use tracing::{Level, info};

use super::Engine;
use crate::probe::scheduler::Wait;

const STATUS_INTERVAL: Duration = Duration::from_secs(15);
const QUEUES_SHOWN: usize = 3;

pub(super) struct StatusLog {
    /// `None` if nobody listens, so that the engine is then never woken for it.
    next_at: Option<Timestamp>,
    /// The backlog can touch its limit many times a second, so this is logged once in each interval.
    has_logged_backlog: bool,
}

impl StatusLog {
    pub fn new(now: Timestamp) -> Self {
        let next_at = if tracing::enabled!(Level::INFO) { Some(now.plus(STATUS_INTERVAL)) } else { None };
        Self { next_at, has_logged_backlog: false }
    }

    pub fn note_grader_behind(&mut self, backlog: usize) {
        if !self.has_logged_backlog {
            self.has_logged_backlog = true;
            info!(backlog, "requests wait for grading to catch up; the processor or the disk is the limit");
        }
    }
}

impl Engine<'_> {
    /// Says when the next status is due.
    pub(super) fn log_status_if_due(&mut self, now: Timestamp) -> Option<Timestamp> {
        if now >= self.status.next_at? {
            self.log_status(now);
            self.status = StatusLog::new(now);
        }
        self.status.next_at
    }

    fn log_status(&self, now: Timestamp) {
        info!(
            left = self.remaining,
            in_progress = self.attempts.len(),
            waiting_to_try_again = self.scheduler.delayed_count(),
            held_for_network_check = self.detector.held_count(),
            being_graded = self.grader.backlog(),
            paused = self.is_paused(),
            "status"
        );
        for queue in self.scheduler.longest_queues(QUEUES_SHOWN) {
            let waits_for = match queue.wait {
                Wait::Host => format!("its own answers, at one request in {:?} at most", self.context.timing.interval),
                Wait::BackOff { until } => {
                    format!("its quota or the wait that it asked for, {:?} more", until.since(now))
                }
                Wait::Operator => "other hosts of its operator".to_owned(),
                Wait::Slot => "a free slot (--concurrency)".to_owned(),
            };
            info!(host = queue.host, queued = queue.length, "waits for {waits_for}");
        }
    }
}
