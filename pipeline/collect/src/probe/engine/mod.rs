//! The event loop of one invocation.
//!
//! It owns all that changes, and runs on one task. It hands out host permits as the scheduler allows (`permits`), sends
//! ended attempts past the outage detector (`outage`) and the detector of web filters (`filter`) to the grader, queues what their rows call for (`results`), and
//! logs what it is waiting for (`status`).

mod filter;
mod outage;
mod permits;
mod results;
mod status;

use std::{collections::HashMap, pin::pin, sync::Arc, time::Duration};

use census_model::{
    Progress, Timestamp,
    evidence::{Interruption, Invocation},
    files::FileError,
};
use census_net::{Clock, MemoryBudget, Network, Timing};
use census_protocol::AccessPolicy;
use census_sandbox::Sandbox;
use outage::Outage;
use permits::Waiter;
use status::StatusLog;
use tokio::{
    sync::mpsc,
    task::{JoinError, JoinSet},
    time::{Instant, sleep_until},
};

use super::{
    attempt::UngradedAttempt,
    context::{Context, GithubAccess},
    grader::Grader,
    host::{HostState, PermitMessage},
    outage::{CheckResult, FilterDetector, OutageDetector},
    scheduler::{HostId, Scheduler},
    state::{Job, ProbeState},
};
use crate::Error;

/// For the bodies of all attempts in flight.
const MEMORY_BYTES: usize = 64 << 20;
/// No permit is granted while this many attempts wait to be graded.
const MAX_GRADER_BACKLOG: usize = 512;

/// What one invocation runs with.
pub(super) struct Setup {
    pub network: Arc<Network>,
    pub invocation: Invocation,
    pub sandbox: Option<Sandbox>,
    pub github_token: Option<String>,
    /// How long to wait for our own network to come back.
    pub outage_wait: Duration,
}

/// Why an invocation ended.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum End {
    Finished,
    BudgetSpent,
    OurFault(String),
    Interrupted,
}

pub(super) struct Engine<'a> {
    state: &'a mut ProbeState,
    progress: &'a dyn Progress,
    context: Arc<Context>,
    clock: Clock,
    status: StatusLog,

    scheduler: Scheduler<Waiter>,
    /// By id. `None` while a task holds the host, and before its first permit.
    hosts: Vec<Option<Box<HostState>>>,
    /// The earliest start of any host's first request.
    first_start: Instant,
    permit_messages: mpsc::UnboundedReceiver<PermitMessage>,
    /// Jobs whose host came free while no new attempt could begin.
    postponed: Vec<(HostId, Job)>,
    attempts: JoinSet<Result<UngradedAttempt, FileError>>,
    /// A task that ends once every other task that is ready has run. Only then is another host taken on, so that when
    /// the processor is the limit, a flood of handshakes cannot hold up the busiest host.
    run_queue_marker: JoinSet<()>,

    detector: OutageDetector<UngradedAttempt>,
    /// `None` once a web filter is ruled out.
    filter: Option<FilterDetector<UngradedAttempt>>,
    /// At most one.
    checks: JoinSet<CheckResult>,
    outage: Option<Outage>,
    outage_wait: Duration,
    outages_ended: u32,
    /// Failures in attempts that began before this may be the last outage's.
    last_outage_end: Timestamp,

    grader: Grader,
    /// How often each endpoint has met a fault of ours.
    faults: HashMap<usize, u8>,
    /// Endpoints that this invocation has yet to settle.
    remaining: usize,
}

impl<'a> Engine<'a> {
    pub fn new(state: &'a mut ProbeState, setup: Setup, progress: &'a dyn Progress) -> Self {
        let Setup { network, invocation, sandbox, github_token, outage_wait } = setup;
        let limits = invocation.limits;
        let clock = network.clock();
        let (permits, permit_messages) = mpsc::unbounded_channel();
        let timing = Timing {
            interval: limits.host_interval(),
            connect: Duration::from_millis(limits.connect_timeout_ms.into()),
            read: Duration::from_millis(limits.read_timeout_ms.into()),
        };
        let github = match (invocation.service(census_catalogue::providers::github::API.name), github_token) {
            (Some(api), Some(token)) => Some(GithubAccess { api, token }),
            _ => None,
        };
        let context = Arc::new(Context {
            rules: state.rules,
            network,
            journal: state.journal.clone(),
            plan: state.plan.clone(),
            invocations: state.invocations.clone(),
            policy: AccessPolicy::of(&invocation, state.rules.method),
            invocation,
            github,
            sandbox,
            timing,
            memory: MemoryBudget::new(MEMORY_BYTES),
            earlier_robots: std::mem::take(&mut state.earlier_robots),
            grades: state.grades.clone(),
            shared_documents: state.shared_documents.clone(),
            earlier_answers: std::mem::take(&mut state.earlier_answers),
            quota_rules: state.rules.quota_rules(&limits),
            permits,
        });
        // An earlier invocation may have been killed a moment ago, in the middle of any host's pause.
        let is_resuming = state.invocations.all().len() > 1;
        let first_pause = if is_resuming { timing.interval } else { Duration::ZERO };
        Self {
            status: StatusLog::new(clock.now()),
            scheduler: Scheduler::new(limits.concurrency as usize, state.rules.method),
            hosts: Vec::new(),
            first_start: Instant::now() + first_pause,
            permit_messages,
            postponed: Vec::new(),
            attempts: JoinSet::new(),
            run_queue_marker: JoinSet::new(),
            detector: OutageDetector::new(state.witnesses.clone()),
            filter: None,
            checks: JoinSet::new(),
            outage: None,
            outage_wait,
            outages_ended: 0,
            last_outage_end: Timestamp::EPOCH,
            grader: Grader::start(&context),
            faults: HashMap::new(),
            remaining: 0,
            state,
            progress,
            context,
            clock,
        }
    }

    pub async fn run(mut self, jobs: Vec<Job>, interrupt: impl Future<Output = ()>) -> Result<End, Error> {
        let interval = self.context.timing.interval;
        tracing::info!(endpoints = jobs.len(), concurrency = self.scheduler.slots, ?interval, "starting");
        self.remaining = jobs.len();
        self.filter = filter::detector_for(self.state, &jobs);
        for job in &jobs {
            self.schedule(*job, None);
        }
        let mut end = self.event_loop(jobs.len(), interrupt).await;
        let filter_end = self.decide_on_filter(true);
        if let (Ok(End::BudgetSpent), Some(filter_end)) = (&end, filter_end) {
            end = Ok(filter_end);
        }
        self.attempts.shutdown().await;
        self.checks.shutdown().await;
        // After an interrupt or an error nothing is sealed, so what is unfinished is simply made again.
        let interruption = match &end {
            Ok(End::BudgetSpent) => Some(Interruption::BudgetSpent),
            Ok(End::OurFault(cause)) => Some(Interruption::ProberFault(cause.clone())),
            _ => None,
        };
        if let Some(interruption) = &interruption {
            for suspect in self.detector.release_held_by(self.clock.now()) {
                self.set_aside(suspect.attempt, interruption.clone());
            }
        }
        while let Some(graded) = self.grader.next().await {
            self.record(graded?);
        }
        if let Some(interruption) = &interruption {
            self.record_unreached(&jobs, interruption)?;
        }
        end
    }

    async fn event_loop(&mut self, total: usize, interrupt: impl Future<Output = ()>) -> Result<End, Error> {
        let budget = self.context.invocation.limits.budget_ms.map(Duration::from_millis);
        let budget_end = budget.map(|budget| self.clock.now().plus(budget));
        let mut interrupt = pin!(interrupt);
        let mut alarm = pin!(sleep_until(Instant::now()));
        while self.remaining > 0 {
            let now = self.clock.now();
            if budget_end.is_some_and(|end| now >= end) {
                return Ok(End::BudgetSpent);
            }
            self.grant_permits(now);
            let next_check = self.start_check_if_due(now);
            let next_status = self.log_status_if_due(now);
            let next_grant = if self.is_grader_behind() { None } else { self.scheduler.next_timer() };
            let wake_at = [budget_end, next_check, next_status, next_grant].into_iter().flatten().min();
            if let Some(instant) = wake_at.map(|at| self.clock.instant(at))
                && instant != alarm.deadline()
            {
                alarm.as_mut().reset(instant);
            }
            let end = tokio::select! {
                biased;
                () = &mut interrupt => Some(End::Interrupted),
                Some(message) = self.permit_messages.recv() => {
                    self.handle_permit_message(message);
                    None
                }
                Some(graded) = self.grader.next() => self.after_grading(graded?),
                Some(joined) = self.attempts.join_next() => {
                    self.after_attempt(joined.map_err(crashed)??);
                    None
                }
                Some(joined) = self.checks.join_next() => self.after_check(joined.map_err(crashed)?)?,
                () = &mut alarm, if wake_at.is_some() => None,
                Some(_) = self.run_queue_marker.join_next() => None,
            };
            self.progress.advance("endpoints", (total - self.remaining) as u64, Some(total as u64));
            if let Some(end) = end.or_else(|| self.decide_on_filter(false)) {
                return Ok(end);
            }
        }
        Ok(End::Finished)
    }

    fn is_grader_behind(&self) -> bool {
        self.grader.backlog() >= MAX_GRADER_BACKLOG
    }
}

fn crashed(task: JoinError) -> Error {
    Error::OurFault(task.to_string())
}

#[cfg(test)]
mod tests;
