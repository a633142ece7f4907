//! Whose turn it is. Time is a parameter, so the rules of manners can be tested without waiting.
//!
//! One ticket holds a host at a time, an operator has a few hosts held at most, and a host that must wait
//! takes no slot from one that need not.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BinaryHeap, HashMap, VecDeque},
};

use census_model::{Method, Timestamp, endpoint::operator_of};

pub(super) type HostId = usize;

/// Which hosts may be given a turn.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Admit {
    Any,
    /// Only one that goes straight on with its queue, or that a conversation is waiting for.
    UnderWay,
}

/// Where a ticket joins its host's queue.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Lane {
    /// The conversation that had the host and paused.
    Resuming,
    /// A conversation that a redirect brought here.
    Visiting,
    /// One of the host's own endpoints.
    Listed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Status {
    Idle,
    /// In `ready`, or parked with its operator.
    Waiting,
    Held,
    Resting,
}

struct Host<T> {
    operator: usize,
    status: Status,
    queue: VecDeque<T>,
    /// How many tickets at the front of the queue are conversations in progress.
    in_progress: usize,
}

#[derive(Default)]
struct Operator {
    held: usize,
    queued: usize,
    parked: BinaryHeap<Claim>,
}

/// Greater goes first; among equals, the host that became known first.
type Claim = (usize, Reverse<HostId>);

const GOING_ON: usize = usize::MAX;
const VISITED: usize = GOING_ON - 1;

enum Timer<T> {
    Wake(HostId),
    Enqueue(HostId, T),
}

pub(super) struct Scheduler<T> {
    method: &'static Method,
    host_ids: HashMap<Box<str>, HostId>,
    operator_ids: HashMap<Box<str>, usize>,
    hosts: Vec<Host<T>>,
    operators: Vec<Operator>,
    /// Hosts that gained work since the last grant. Their claims wait until their queues are whole.
    woken: Vec<HostId>,
    ready: BinaryHeap<Claim>,
    timers: BTreeMap<(Timestamp, u64), Timer<T>>,
    timers_set: u64,
    held: usize,
    pub slots: usize,
}

impl<T> Scheduler<T> {
    pub fn new(slots: usize, method: &'static Method) -> Self {
        Self {
            method,
            host_ids: HashMap::new(),
            operator_ids: HashMap::new(),
            hosts: Vec::new(),
            operators: Vec::new(),
            woken: Vec::new(),
            ready: BinaryHeap::new(),
            timers: BTreeMap::new(),
            timers_set: 0,
            held: 0,
            slots,
        }
    }

    pub fn host(&mut self, name: &str) -> HostId {
        if let Some(id) = self.host_ids.get(name) {
            return *id;
        }
        let operator = *self.operator_ids.entry(operator_of(name).into()).or_insert_with(|| {
            self.operators.push(Operator::default());
            self.operators.len() - 1
        });
        self.hosts.push(Host { operator, status: Status::Idle, queue: VecDeque::with_capacity(1), in_progress: 0 });
        self.host_ids.insert(name.into(), self.hosts.len() - 1);
        self.hosts.len() - 1
    }

    pub fn enqueue(&mut self, id: HostId, lane: Lane, ticket: T) {
        let host = &mut self.hosts[id];
        let position = match lane {
            Lane::Resuming => 0,
            Lane::Visiting => host.in_progress,
            Lane::Listed => host.queue.len(),
        };
        host.queue.insert(position, ticket);
        host.in_progress += usize::from(lane != Lane::Listed);
        self.operators[host.operator].queued += 1;
        if host.status == Status::Idle {
            self.wake(id);
        }
    }

    pub fn enqueue_at(&mut self, at: Timestamp, id: HostId, ticket: T) {
        self.set_timer(at, Timer::Enqueue(id, ticket));
    }

    /// The next ticket that may have its host, if any may now.
    pub fn grant(&mut self, now: Timestamp, admit: Admit) -> Option<(HostId, T)> {
        while let Some(due) = self.timers.first_entry().filter(|timer| timer.key().0 <= now) {
            match due.remove() {
                Timer::Wake(id) => self.wake(id),
                Timer::Enqueue(id, ticket) => self.enqueue(id, Lane::Listed, ticket),
            }
        }
        while let Some(id) = self.woken.pop() {
            let host = &self.hosts[id];
            let operator = &self.operators[self.hosts[id].operator];
            // The longest queue sets the least time that the probe can take, be it a host's or an operator's.
            let weight = host.queue.len().max(operator.queued.div_ceil(self.method.limits.hosts_per_operator));
            self.ready.push((if host.in_progress > 0 { VISITED } else { weight }, Reverse(id)));
        }
        while self.held < self.slots && (admit == Admit::Any || self.ready.peek()?.0 >= VISITED) {
            let claim @ (_, Reverse(id)) = self.ready.pop()?;
            let host = &mut self.hosts[id];
            let operator = &mut self.operators[host.operator];
            if operator.held == self.method.limits.hosts_per_operator {
                operator.parked.push(claim);
                continue;
            }
            (host.status, host.in_progress) = (Status::Held, host.in_progress.saturating_sub(1));
            (operator.held, operator.queued, self.held) = (operator.held + 1, operator.queued - 1, self.held + 1);
            return host.queue.pop_front().map(|ticket| (id, ticket));
        }
        None
    }

    /// Gives a host back, and tells whether it goes straight on, so that its connections are worth keeping.
    pub fn release(&mut self, id: HostId, rest_until: Option<Timestamp>) -> bool {
        let host = &mut self.hosts[id];
        let operator = &mut self.operators[host.operator];
        (operator.held, self.held) = (operator.held - 1, self.held - 1);
        self.ready.extend(operator.parked.pop());
        match rest_until {
            Some(at) => {
                host.status = Status::Resting;
                self.set_timer(at, Timer::Wake(id));
            }
            None if host.queue.is_empty() => host.status = Status::Idle,
            None => {
                host.status = Status::Waiting;
                self.ready.push((GOING_ON, Reverse(id)));
                return self.held < self.slots;
            }
        }
        false
    }

    /// When `grant` may next have something new to give.
    pub fn next_timer(&self) -> Option<Timestamp> {
        self.timers.first_key_value().map(|((at, _), _)| *at)
    }

    fn wake(&mut self, id: HostId) {
        let has_work = !self.hosts[id].queue.is_empty();
        self.hosts[id].status = if has_work { Status::Waiting } else { Status::Idle };
        self.woken.extend(has_work.then_some(id));
    }

    fn set_timer(&mut self, at: Timestamp, timer: Timer<T>) {
        self.timers_set += 1;
        self.timers.insert((at, self.timers_set), timer);
    }
}

#[cfg(test)]
mod tests;
