//! Decides who gets which host next. It does no I/O, and time is a parameter.
//!
//! One waiter holds a host at a time, an operator has a few hosts held at most, and a host that must wait takes no slot
//! from one that need not. The longest queues start first, since they set the least time that a probe can take.

mod report;

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BinaryHeap, HashMap, VecDeque},
};

use census_model::{Method, Timestamp, method::SuffixList};
pub(super) use report::Wait;

pub(super) type HostId = usize;
type OperatorId = usize;

/// Which hosts may be granted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Admit {
    Any,
    /// Only one that goes straight on with its queue, or that a conversation is waiting for.
    UnderWay,
}

/// Where a waiter joins its host's queue, from the front to the back.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Priority {
    /// The conversation that had the host and paused.
    Resuming,
    /// A conversation that a redirect brought here.
    Redirected,
    /// One of the host's own endpoints.
    Listed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Status {
    Idle,
    /// It has a claim in `ready`, or one that is parked with its operator.
    Waiting,
    Held,
    /// A timer will wake it.
    BackingOff,
}

struct Host<T> {
    operator: OperatorId,
    status: Status,
    queue: VecDeque<T>,
    /// How many waiters at the front of the queue are conversations in progress.
    in_progress: usize,
}

#[derive(Default)]
struct Operator {
    held: usize,
    queued: usize,
    /// Claims that came up while it was at its limit.
    parked: BinaryHeap<Claim>,
}

/// A host's bid for a slot. Greater goes first, and among equals the host that became known first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Claim {
    weight: usize,
    host: Reverse<HostId>,
}

/// The weight of a host that has just been released and has more to do, so that it keeps its connection.
const CONTINUING: usize = usize::MAX;
/// The weight of a host that a conversation in progress waits for. Any other weight is the length of a queue.
const AWAITED: usize = CONTINUING - 1;

enum Timer<T> {
    Wake(HostId),
    Enqueue(HostId, T),
}

pub(super) struct Scheduler<T> {
    /// How many hosts may be held at once.
    pub slots: usize,
    hosts_per_operator: usize,
    suffix_list: SuffixList,
    held: usize,
    host_ids: HashMap<Box<str>, HostId>,
    operator_ids: HashMap<Box<str>, OperatorId>,
    hosts: Vec<Host<T>>,
    operators: Vec<Operator>,
    /// Hosts that gained work since the last grant. They are weighed only then, when their queues are whole.
    woken: Vec<HostId>,
    ready: BinaryHeap<Claim>,
    /// By time, and then by the order in which they were set.
    timers: BTreeMap<(Timestamp, u64), Timer<T>>,
    timers_set: u64,
}

impl<T> Scheduler<T> {
    pub fn new(slots: usize, method: &Method) -> Self {
        Self {
            slots,
            hosts_per_operator: method.limits.hosts_per_operator,
            suffix_list: method.suffix_list,
            held: 0,
            host_ids: HashMap::new(),
            operator_ids: HashMap::new(),
            hosts: Vec::new(),
            operators: Vec::new(),
            woken: Vec::new(),
            ready: BinaryHeap::new(),
            timers: BTreeMap::new(),
            timers_set: 0,
        }
    }

    /// Ids count from 0, in the order in which hosts are first named.
    pub fn host_id(&mut self, name: &str) -> HostId {
        if let Some(id) = self.host_ids.get(name) {
            return *id;
        }
        let operator = *self.operator_ids.entry(self.suffix_list.operator_of(name).into()).or_insert_with(|| {
            self.operators.push(Operator::default());
            self.operators.len() - 1
        });
        let id = self.hosts.len();
        self.hosts.push(Host { operator, status: Status::Idle, queue: VecDeque::with_capacity(1), in_progress: 0 });
        self.host_ids.insert(name.into(), id);
        id
    }

    pub fn enqueue(&mut self, id: HostId, priority: Priority, waiter: T) {
        let host = &mut self.hosts[id];
        let position = match priority {
            Priority::Resuming => 0,
            Priority::Redirected => host.in_progress,
            Priority::Listed => host.queue.len(),
        };
        host.queue.insert(position, waiter);
        if priority != Priority::Listed {
            host.in_progress += 1;
        }
        self.operators[host.operator].queued += 1;
        if host.status == Status::Idle {
            self.wake(id);
        }
    }

    pub fn enqueue_at(&mut self, at: Timestamp, id: HostId, waiter: T) {
        self.set_timer(at, Timer::Enqueue(id, waiter));
    }

    /// The next waiter that may have its host, if any may now.
    pub fn grant(&mut self, now: Timestamp, admit: Admit) -> Option<(HostId, T)> {
        self.fire_timers(now);
        while let Some(id) = self.woken.pop() {
            self.ready.push(Claim { weight: self.weight(id), host: Reverse(id) });
        }
        while self.held < self.slots {
            if admit == Admit::UnderWay && self.ready.peek()?.weight < AWAITED {
                return None;
            }
            let claim = self.ready.pop()?;
            let Reverse(id) = claim.host;
            let host = &mut self.hosts[id];
            let operator = &mut self.operators[host.operator];
            if operator.held == self.hosts_per_operator {
                operator.parked.push(claim);
                continue;
            }
            host.status = Status::Held;
            host.in_progress = host.in_progress.saturating_sub(1);
            operator.held += 1;
            operator.queued -= 1;
            self.held += 1;
            return Some((id, host.queue.pop_front()?));
        }
        None
    }

    /// Gives a host back, and tells whether it goes straight on, so that its connections are worth keeping.
    pub fn release(&mut self, id: HostId, back_off_until: Option<Timestamp>) -> bool {
        let host = &mut self.hosts[id];
        let operator = &mut self.operators[host.operator];
        operator.held -= 1;
        self.held -= 1;
        if let Some(claim) = operator.parked.pop() {
            self.ready.push(claim);
        }
        if let Some(until) = back_off_until {
            host.status = Status::BackingOff;
            self.set_timer(until, Timer::Wake(id));
            return false;
        }
        if host.queue.is_empty() {
            host.status = Status::Idle;
            return false;
        }
        host.status = Status::Waiting;
        self.ready.push(Claim { weight: CONTINUING, host: Reverse(id) });
        self.held < self.slots
    }

    /// When `grant` may next have something new to give.
    pub fn next_timer(&self) -> Option<Timestamp> {
        let ((at, _), _) = self.timers.first_key_value()?;
        Some(*at)
    }

    fn weight(&self, id: HostId) -> usize {
        let host = &self.hosts[id];
        if host.in_progress > 0 {
            return AWAITED;
        }
        // An operator with many hosts is a queue too, of which only so many can be served at once.
        let operator_rounds = self.operators[host.operator].queued.div_ceil(self.hosts_per_operator);
        host.queue.len().max(operator_rounds)
    }

    fn wake(&mut self, id: HostId) {
        let host = &mut self.hosts[id];
        if host.queue.is_empty() {
            host.status = Status::Idle;
        } else {
            host.status = Status::Waiting;
            self.woken.push(id);
        }
    }

    fn set_timer(&mut self, at: Timestamp, timer: Timer<T>) {
        self.timers_set += 1;
        self.timers.insert((at, self.timers_set), timer);
    }

    fn fire_timers(&mut self, now: Timestamp) {
        while self.next_timer().is_some_and(|at| at <= now)
            && let Some((_, timer)) = self.timers.pop_first()
        {
            match timer {
                Timer::Wake(id) => self.wake(id),
                Timer::Enqueue(id, waiter) => self.enqueue(id, Priority::Listed, waiter),
            }
        }
    }
}

#[cfg(test)]
mod tests;
