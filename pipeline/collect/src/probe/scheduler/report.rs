//! What the scheduler can say about its queues. It walks all hosts, so it is for an occasional log line only.

use std::cmp::Reverse;

use census_model::Timestamp;

use super::{HostId, Scheduler, Status, Timer};

/// What a host's queue is waiting for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wait {
    /// The host is being asked, one endpoint at a time.
    Host,
    BackOff {
        until: Timestamp,
    },
    /// Its operator has as many hosts in progress as it may.
    Operator,
    Slot,
}

#[derive(Debug, PartialEq, Eq)]
pub struct QueueReport<'a> {
    pub host: &'a str,
    pub length: usize,
    pub wait: Wait,
}

impl<T> Scheduler<T> {
    /// How many waiters have yet to join their queues.
    pub fn delayed_count(&self) -> usize {
        self.timers.values().filter(|timer| matches!(timer, Timer::Enqueue(..))).count()
    }

    /// The longest first.
    pub fn longest_queues(&self, count: usize) -> Vec<QueueReport<'_>> {
        let length = |id: HostId| self.hosts[id].queue.len();
        let mut busy: Vec<_> = self.host_ids.iter().filter(|(_, id)| length(**id) > 0).collect();
        busy.sort_unstable_by_key(|(_, id)| (Reverse(length(**id)), **id));
        let longest = busy.into_iter().take(count);
        longest.map(|(host, id)| QueueReport { host, length: length(*id), wait: self.wait_of(*id) }).collect()
    }

    fn wait_of(&self, id: HostId) -> Wait {
        let host = &self.hosts[id];
        if host.status == Status::Held {
            return Wait::Host;
        }
        for ((until, _), timer) in &self.timers {
            if matches!(timer, Timer::Wake(sleeper) if *sleeper == id) {
                return Wait::BackOff { until: *until };
            }
        }
        if self.operators[host.operator].held == self.hosts_per_operator { Wait::Operator } else { Wait::Slot }
    }
}
