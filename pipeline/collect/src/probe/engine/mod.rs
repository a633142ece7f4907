//! The loop of one invocation: hands out turns, and routes finished attempts past the sentinel into the journal.

mod outage;

use std::{collections::HashMap, pin::pin, sync::Arc, time::Duration};

use census_model::{
    Progress, Timestamp,
    evidence::{Cause, Interruption, Invocation},
    row::Skip,
    text::counted,
};
use census_net::{Clock, Fault, HostClient, MemoryBudget, Network, Timing};
use census_protocol::AccessPolicy;
use census_sandbox::Sandbox;
use outage::Outage;
use tokio::{
    sync::{mpsc, oneshot},
    task::{JoinError, JoinSet, yield_now},
    time::{Instant, sleep_until},
};

use super::{
    Settings,
    attempt::{self, Context, Draft},
    control::Checked,
    grader::{self, Entered, Grader},
    ledger::{Job, Ledger},
    scheduler::{Admit, HostId, Lane, Scheduler},
    sentinel::{Check, Sentinel},
    turn::{HostState, Turn, TurnNote},
};
use crate::Error;

/// For the bodies of all attempts in flight.
const MEMORY_BYTES: usize = 64 << 20;
/// No new attempt begins while this many wait to be graded.
const MOST_UNGRADED: usize = 512;
/// An endpoint that meets a fault of ours this often is left for the next invocation.
const MOST_FAULTS: u8 = 3;

pub(super) enum End {
    Finished,
    BudgetSpent,
    OurFault(String),
    Interrupted,
}

enum Ticket {
    Start(Job),
    Continue(oneshot::Sender<Turn>),
}

pub(super) struct Engine<'a> {
    ledger: &'a mut Ledger,
    progress: &'a dyn Progress,
    context: Arc<Context>,
    clock: Clock,
    /// An earlier invocation may have been killed a moment ago, in the middle of any host's pause.
    first_start: Instant,
    scheduler: Scheduler<Ticket>,
    hosts: Vec<Option<Box<HostState>>>,
    turn_notes: mpsc::UnboundedReceiver<TurnNote>,
    /// Jobs whose turn came while no new attempt could begin.
    postponed: Vec<(HostId, Job)>,
    attempts: JoinSet<Result<Draft, census_model::files::FileError>>,
    /// Ends once every task that is ready has run. Only then is another host taken on, so that when the processor
    /// is the limit, a flood of handshakes cannot hold up the busiest host.
    rounds: JoinSet<()>,
    grader: Grader,
    sentinel: Sentinel<Draft>,
    checks: JoinSet<(Check, Checked)>,
    outage: Option<Outage>,
    outage_wait: Duration,
    outages: u32,
    /// Failures in attempts that began before this may be the last outage's.
    trusted_from: Timestamp,
    faults: HashMap<usize, u8>,
    /// Endpoints that this invocation has yet to settle.
    open: usize,
}

impl<'a> Engine<'a> {
    pub fn new(
        ledger: &'a mut Ledger,
        network: Arc<Network>,
        invocation: Invocation,
        sandbox: Option<Sandbox>,
        settings: &Settings,
        progress: &'a dyn Progress,
    ) -> Self {
        let limits = invocation.limits;
        let clock = network.clock();
        let (turns, turn_notes) = mpsc::unbounded_channel();
        let [connect, read] =
            [limits.connect_timeout_ms, limits.read_timeout_ms].map(|ms| Duration::from_millis(ms.into()));
        let context = Arc::new(Context {
            method: ledger.method,
            network,
            journal: ledger.journal.clone(),
            plan: ledger.plan.clone(),
            invocations: ledger.invocations.clone(),
            policy: AccessPolicy::of(&invocation, ledger.method),
            github: invocation.service(Invocation::GITHUB).zip(settings.github_token.clone()),
            sandbox,
            invocation,
            timing: Timing { interval: limits.host_interval(), connect, read },
            memory: MemoryBudget::new(MEMORY_BYTES),
            good_robots: std::mem::take(&mut ledger.good_robots),
            turns,
        });
        Self {
            first_start: Instant::now() + limits.host_interval() * u32::from(ledger.invocations.all().len() > 1),
            sentinel: Sentinel::new(ledger.witnesses.clone()),
            grader: Grader::start(&context),
            scheduler: Scheduler::new(limits.concurrency as usize, ledger.method),
            ledger,
            progress,
            context,
            clock,
            hosts: Vec::new(),
            turn_notes,
            postponed: Vec::new(),
            attempts: JoinSet::new(),
            rounds: JoinSet::new(),
            checks: JoinSet::new(),
            outage: None,
            outage_wait: settings.outage_wait,
            outages: 0,
            trusted_from: Timestamp::EPOCH,
            faults: HashMap::new(),
            open: 0,
        }
    }

    pub async fn run(mut self, jobs: Vec<Job>, interrupt: impl Future<Output = ()>) -> Result<End, Error> {
        self.open = jobs.len();
        jobs.iter().for_each(|job| self.schedule(*job, Timestamp::EPOCH));
        let end = self.work(jobs.len(), interrupt).await;
        self.attempts.shutdown().await;
        self.checks.shutdown().await;
        let interruption = match &end {
            Ok(End::BudgetSpent) => Some(Interruption::BudgetSpent),
            Ok(End::OurFault(cause)) => Some(Interruption::ProberFault(cause.clone())),
            _ => None,
        };
        for (draft, _) in self.sentinel.release_held_by(self.clock.now()) {
            if let Some(why) = &interruption {
                self.set_aside(draft, why.clone());
            }
        }
        while let Some(entered) = self.grader.next().await {
            self.enter(entered?);
        }
        if let Some(interruption) = interruption {
            self.account_for(&jobs, &interruption)?;
        }
        end
    }

    async fn work(&mut self, total: usize, interrupt: impl Future<Output = ()>) -> Result<End, Error> {
        let spent_at =
            self.context.invocation.limits.budget_ms.map(|ms| self.clock.now().plus(Duration::from_millis(ms)));
        let mut interrupt = pin!(interrupt);
        let mut alarm = pin!(sleep_until(Instant::now()));
        while self.open > 0 {
            let now = self.clock.now();
            if spent_at.is_some_and(|at| now >= at) {
                return Ok(End::BudgetSpent);
            }
            self.hand_out_turns(now);
            let check_at = self.start_check_if_due(now);
            let next_turn_at = self.scheduler.next_timer().filter(|_| self.grader.backlog() < MOST_UNGRADED);
            let wake_at =
                [spent_at, check_at, next_turn_at].into_iter().flatten().min().map(|at| self.clock.instant(at));
            if let Some(wake_at) = wake_at.filter(|at| *at != alarm.deadline()) {
                alarm.as_mut().reset(wake_at);
            }
            let end = tokio::select! {
                biased;
                () = &mut interrupt => Some(End::Interrupted),
                Some(note) = self.turn_notes.recv() => {
                    self.take_turn_note(note);
                    None
                }
                Some(entered) = self.grader.next() => self.after_grading(entered?),
                Some(ended) = self.attempts.join_next() => {
                    self.after_attempt(ended.map_err(crashed)??);
                    None
                }
                Some(ended) = self.checks.join_next() => self.after_check(ended.map_err(crashed)?)?,
                () = &mut alarm, if wake_at.is_some() => None,
                Some(_) = self.rounds.join_next() => None,
            };
            self.progress.advance("endpoints", (total - self.open) as u64, Some(total as u64));
            if let Some(end) = end {
                return Ok(end);
            }
        }
        Ok(End::Finished)
    }

    fn schedule(&mut self, job: Job, not_before: Timestamp) {
        let host = self.scheduler.host(&self.ledger.plan[job.index].host);
        match self.ledger.second_try_at(job.index).unwrap_or(Timestamp::EPOCH).max(not_before) {
            at if at == Timestamp::EPOCH => self.scheduler.enqueue(host, Lane::Listed, Ticket::Start(job)),
            at => self.scheduler.enqueue_at(at, host, Ticket::Start(job)),
        }
    }

    fn hand_out_turns(&mut self, now: Timestamp) {
        while let Ok(note) = self.turn_notes.try_recv() {
            self.take_turn_note(note);
        }
        // Graders catch up by themselves. An outage ends only through checks, which need turns too.
        if self.grader.backlog() >= MOST_UNGRADED {
            return;
        }
        let is_paused = self.outage.is_some() || self.sentinel.is_full();
        if !is_paused {
            self.postponed.drain(..).for_each(|(id, job)| self.scheduler.enqueue(id, Lane::Listed, Ticket::Start(job)));
        }
        while let Some((id, ticket)) = self.scheduler.grant(now, self.admit()) {
            match ticket {
                Ticket::Start(job) if is_paused => {
                    self.postponed.push((id, job));
                    self.scheduler.release(id, None);
                    self.hosts.get_mut(id).into_iter().flatten().for_each(|state| state.go_idle());
                }
                Ticket::Start(job) => {
                    let turn = self.turn(id);
                    self.attempts.spawn(attempt::attempt(self.context.clone(), job, turn));
                    if self.rounds.is_empty() {
                        self.rounds.spawn(yield_now());
                    }
                }
                Ticket::Continue(task) => drop(task.send(self.turn(id))),
            }
        }
    }

    fn admit(&self) -> Admit {
        if self.rounds.is_empty() { Admit::Any } else { Admit::UnderWay }
    }

    fn turn(&mut self, id: HostId) -> Turn {
        self.hosts.resize_with(self.hosts.len().max(id + 1), || None);
        let mut state =
            self.hosts[id].take().unwrap_or_else(|| Box::new(HostState::new(HostClient::new(self.first_start))));
        if std::mem::replace(&mut state.outages, self.outages) != self.outages || self.outage.is_some() {
            state.forget_failures();
        }
        Turn::new(id, state, self.context.turns.clone())
    }

    fn take_turn_note(&mut self, note: TurnNote) {
        match note {
            TurnNote::Wanted { host, lane, reply } => {
                let id = self.scheduler.host(&host);
                self.scheduler.enqueue(id, lane, Ticket::Continue(reply));
            }
            TurnNote::Over { id, mut host } => {
                let rest_until = Some(host.line.next_start()).filter(|until| self.context.is_long_wait(*until));
                if !self.scheduler.release(id, rest_until.map(|until| self.clock.timestamp(until))) {
                    host.go_idle();
                }
                self.hosts[id] = Some(host);
            }
        }
    }

    fn enter(&mut self, entered: Entered) -> (usize, Option<Fault>) {
        self.ledger.enter(&entered.attempt, entered.graded, &self.context.invocation, entered.places);
        (entered.attempt.rank as usize - 1, entered.fault)
    }

    fn after_grading(&mut self, entered: Entered) -> Option<End> {
        let (index, fault) = self.enter(entered);
        let mut not_before = Timestamp::EPOCH;
        if let Some(fault) = fault {
            not_before = self.clock.now().plus(self.check_pause());
            let count = self.faults.entry(index).or_default();
            match fault {
                Fault::Exhausted(_) if self.scheduler.slots > 1 => {
                    self.scheduler.slots = (self.scheduler.slots * 15 / 16).max(1)
                }
                _ if *count + 1 < MOST_FAULTS => *count += 1,
                Fault::Exhausted(_) => return Some(End::OurFault(format!("{fault} (see `ulimit -n`)"))),
                _ => {
                    self.progress.notice(&format!(
                        "{} is left as prober_fault, because {fault}",
                        self.ledger.plan[index].endpoint
                    ));
                    self.open -= 1;
                    return None;
                }
            }
        }
        match self.ledger.due(index, &self.context.invocation.id) {
            Some(job) => self.schedule(job, not_before),
            None => self.open -= 1,
        }
        None
    }

    /// Makes the books balance: each endpoint that was not reached gets an attempt that says why.
    fn account_for(&mut self, jobs: &[Job], interruption: &Interruption) -> Result<(), Error> {
        let says_so = if *interruption == Interruption::BudgetSpent { Skip::BudgetSpent } else { Skip::ProberFault };
        let mut left = 0;
        for job in jobs {
            // A row that was to be done again stays as it is.
            let Some(job) =
                self.ledger.due(job.index, &self.context.invocation.id).filter(|job| job.cause != Cause::Redo)
            else {
                continue;
            };
            left += 1;
            if self.ledger.standings[job.index].as_ref().is_none_or(|standing| standing.outcome.skip() != Some(says_so))
            {
                let mut attempt = self.context.blank(job);
                attempt.set_aside = Some(interruption.clone());
                self.enter(grader::enter(
                    &self.context,
                    Draft { attempt, cited: Vec::new(), fault: None, lease: None },
                )?);
            }
        }
        self.progress.notice(&format!("stopping with {} still to do", counted(left, "endpoint")));
        Ok(())
    }
}

fn crashed(task: JoinError) -> Error {
    Error::OurFault(task.to_string())
}
