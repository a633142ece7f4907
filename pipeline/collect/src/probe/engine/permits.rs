//! The engine's side of scheduling: it queues jobs, turns the scheduler's grants into permits, and takes hosts back.

use census_model::Timestamp;
use census_net::HostClient;
use tokio::{sync::oneshot, task::yield_now};
use tracing::{Instrument as _, info_span};

use super::Engine;
use crate::probe::{
    attempt,
    host::{HostPermit, HostState, PermitMessage},
    scheduler::{Admit, HostId, Priority},
    state::Job,
};

/// What stands in a host's queue.
pub(super) enum Waiter {
    NewAttempt(Job),
    /// An attempt or a check that is under way.
    Task(oneshot::Sender<HostPermit>),
}

impl Engine<'_> {
    /// A second try also waits for its own earliest time.
    pub(super) fn schedule(&mut self, job: Job, not_before: Option<Timestamp>) {
        let host = self.scheduler.host_id(&self.state.plan[job.index].host);
        match self.second_try_at(job).max(not_before) {
            Some(at) => self.scheduler.enqueue_at(at, host, Waiter::NewAttempt(job)),
            None => self.scheduler.enqueue(host, Priority::Listed, Waiter::NewAttempt(job)),
        }
    }

    fn second_try_at(&self, job: Job) -> Option<Timestamp> {
        let standing = self.state.standing(job.index)?;
        let earliest = standing.second_try_at?;
        // Those that it kept out go first. If the 429 is this endpoint's alone, they then get their rows.
        if standing.stopped_host && self.context.quota_rules.is_some() {
            return Some(earliest.plus(self.retry_pause()));
        }
        Some(earliest)
    }

    pub(super) fn grant_permits(&mut self, now: Timestamp) {
        while let Ok(message) = self.permit_messages.try_recv() {
            self.handle_permit_message(message);
        }
        // The grader catches up by itself, so everything can wait for it.
        if self.is_grader_behind() {
            self.status.note_grader_behind(self.grader.backlog());
            return;
        }
        // An outage ends only through checks, which need permits too. So it holds back only new attempts.
        let is_paused = self.is_paused();
        if !is_paused {
            for (host, job) in self.postponed.drain(..) {
                self.scheduler.enqueue(host, Priority::Listed, Waiter::NewAttempt(job));
            }
        }
        while let Some((host, waiter)) = self.scheduler.grant(now, self.admit()) {
            match waiter {
                Waiter::NewAttempt(job) if is_paused => self.postpone(host, job),
                Waiter::NewAttempt(job) => self.start_attempt(host, job),
                Waiter::Task(task) => {
                    // If the task has gone, the permit is dropped, which gives the host back.
                    task.send(self.permit(host)).ok();
                }
            }
        }
    }

    fn admit(&self) -> Admit {
        if self.run_queue_marker.is_empty() { Admit::Any } else { Admit::UnderWay }
    }

    fn postpone(&mut self, host: HostId, job: Job) {
        self.postponed.push((host, job));
        self.scheduler.release(host, None);
        if let Some(Some(state)) = self.hosts.get_mut(host) {
            state.go_idle();
        }
    }

    fn start_attempt(&mut self, host: HostId, job: Job) {
        let permit = self.permit(host);
        let planned = &self.state.plan[job.index];
        // The rank stands for the endpoint, whose path may hold a secret.
        let host_span = info_span!("host", name = planned.host);
        let span = info_span!(parent: &host_span, "attempt", rank = planned.rank, cause = %job.cause);
        self.attempts.spawn(attempt::run(self.context.clone(), job, permit).instrument(span));
        if self.run_queue_marker.is_empty() {
            self.run_queue_marker.spawn(yield_now());
        }
    }

    fn permit(&mut self, host: HostId) -> HostPermit {
        if self.hosts.len() <= host {
            self.hosts.resize_with(host + 1, || None);
        }
        let mut state = match self.hosts[host].take() {
            Some(state) => state,
            None => Box::new(HostState::new(HostClient::new(self.first_start))),
        };
        if state.outages_seen != self.outages_ended || self.outage.is_some() {
            state.forget_failures();
        }
        state.outages_seen = self.outages_ended;
        HostPermit::new(host, state, self.context.permits.clone())
    }

    pub(super) fn handle_permit_message(&mut self, message: PermitMessage) {
        match message {
            PermitMessage::Wanted { host, priority, reply } => {
                let id = self.scheduler.host_id(&host);
                self.scheduler.enqueue(id, priority, Waiter::Task(reply));
            }
            PermitMessage::Released { id, mut state } => {
                let next_start = state.client.next_start();
                let back_off_until =
                    if self.context.is_long_wait(next_start) { Some(self.clock.timestamp(next_start)) } else { None };
                let goes_straight_on = self.scheduler.release(id, back_off_until);
                if !goes_straight_on {
                    state.go_idle();
                }
                self.hosts[id] = Some(state);
            }
        }
    }
}
