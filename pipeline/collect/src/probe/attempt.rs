//! Drives one attempt: meets each need of the machine from the network, and keeps what it observed.

use std::{collections::HashMap, panic::AssertUnwindSafe, sync::Arc, time::Duration};

use census_kinds::{Fidelity, Invocations, Replayer};
use census_model::{
    Kind, Method,
    endpoint::host_of,
    evidence::{
        Attempt, Cause, Exchange, Interruption, Invocation, Lookup, Observation, ProbeEvent, RobotsKey, RobotsRead,
    },
    files::FileError,
    plan::Planned,
};
use census_net::{Fault, Lease, MemoryBudget, Network, Recorder, Timing};
use census_protocol::{
    AccessPolicy, Ask, Input, Machine, Need, RobotsFetch, Step, Visit, conformance::Audit, retry_after,
};
use census_sandbox::Sandbox;
use futures_util::FutureExt as _;
use tokio::{
    sync::{mpsc, watch},
    time::Instant,
};
use url::Url;

use super::{
    ledger::{Job, load_robots},
    scheduler::Lane,
    sentinel::{self, Doubt},
    turn::{HostState, KnownOrigin, Rules, Serves, Turn, TurnNote},
};
use crate::journal::{Journal, Place};

/// What every task of an invocation shares.
pub(super) struct Context {
    pub method: &'static Method,
    pub network: Arc<Network>,
    pub journal: Arc<Journal>,
    pub plan: Arc<[Planned]>,
    pub invocations: Arc<Invocations>,
    pub invocation: Invocation,
    pub policy: AccessPolicy,
    /// Its API, and the token for it.
    pub github: Option<(Url, String)>,
    pub sandbox: Option<Sandbox>,
    pub timing: Timing,
    pub memory: MemoryBudget,
    pub good_robots: HashMap<String, Place>,
    pub turns: mpsc::UnboundedSender<TurnNote>,
}

impl Context {
    /// Whether a host's next request is far enough off to give its slot to another.
    pub fn is_long_wait(&self, until: Instant) -> bool {
        until.saturating_duration_since(Instant::now()) > self.timing.interval + Duration::from_millis(100)
    }

    /// An attempt with nothing observed.
    pub fn blank(&self, job: Job) -> Attempt {
        let planned = &self.plan[job.index];
        let now = self.network.clock().now();
        Attempt {
            rank: planned.rank,
            endpoint: planned.endpoint.clone(),
            invocation: self.invocation.id.clone(),
            cause: job.cause,
            started: now,
            finished: now,
            observations: Vec::new(),
            set_aside: None,
        }
    }
}

/// An attempt that has ended and is not yet in the journal.
pub(super) struct Draft {
    pub attempt: Attempt,
    pub cited: Vec<Arc<Rules>>,
    pub fault: Option<Fault>,
    pub lease: Option<Lease>,
}

impl Draft {
    /// A package's own requests are for signals, which are unknown if they fail, whoever's fault that is.
    pub fn doubt(&self, kind: Kind) -> Option<Doubt> {
        let is_offline = matches!(self.fault, Some(Fault::Offline(_)));
        let offline = is_offline.then_some(Doubt {
            at: self.attempt.finished,
            is_about_dns: false,
            is_silence: true,
            is_local: true,
        });
        let seen = self.cited.iter().map(|rules| &rules.read.observations).chain([&self.attempt.observations]);
        seen.filter(|_| kind != Kind::Packages)
            .filter_map(|observations| sentinel::last_failure(observations))
            .chain(offline)
            .reduce(Doubt::and)
    }
}

/// Why an attempt could not go on.
#[derive(Debug, thiserror::Error)]
pub(super) enum Halt {
    #[error(transparent)]
    Fault(#[from] Fault),
    #[error(transparent)]
    Journal(#[from] FileError),
}

/// Fails only if the journal does, which ends the invocation.
pub(super) async fn attempt(context: Arc<Context>, job: Job, turn: Turn) -> Result<Draft, FileError> {
    let mut attempt = context.blank(job);
    let planned = &context.plan[job.index];
    let mut caller = Caller::new(&context, job.cause, Some((planned.host.clone(), turn)));
    let ended = AssertUnwindSafe(caller.visit(planned, &mut attempt.observations)).catch_unwind().await;
    attempt.finished = context.network.clock().now();
    let fault = match ended {
        Ok(Ok(stops_host)) => {
            caller.note_stop(stops_host, &attempt);
            None
        }
        Ok(Err(Halt::Journal(error))) => return Err(error),
        Ok(Err(Halt::Fault(fault))) => Some(fault),
        Err(_) => Some(Fault::Bug("a conversation panicked".to_owned())),
    };
    attempt.set_aside = fault.as_ref().map(|fault| Interruption::ProberFault(fault.to_string()));
    Ok(Draft { attempt, cited: caller.cited, fault, lease: Some(caller.recorder.finish()) })
}

/// Moves from host to host as a machine's needs lead, holding one turn at a time.
pub(super) struct Caller<'a> {
    context: &'a Context,
    cause: Cause,
    turn: Option<(String, Turn)>,
    recorder: Recorder<'a>,
    /// What each host resolved to. Requests go only to these addresses.
    lookups: Vec<Lookup>,
    cited: Vec<Arc<Rules>>,
}

impl<'a> Caller<'a> {
    pub fn new(context: &'a Context, cause: Cause, turn: Option<(String, Turn)>) -> Self {
        let mut recorder = Recorder::new(&context.network, context.method, context.timing, context.memory.lease());
        if let Some((api, token)) = &context.github {
            recorder.attach_credentials(api.clone(), [("authorization".to_owned(), format!("Bearer {token}"))].into());
        }
        Self { context, cause, turn, recorder, lookups: Vec::new(), cited: Vec::new() }
    }

    /// Says whether the last exchange ended its host's turn.
    async fn visit(&mut self, planned: &Planned, seen: &mut Vec<Observation>) -> Result<bool, Halt> {
        #[cfg(test)]
        assert!(!planned.endpoint.ends_with("/panic"), "a test asked for this");
        if let Some(script) = census_kinds::script(planned, &self.context.invocation, &self.context.policy) {
            return Ok(Box::pin(self.drive(script, seen)).await?.stops_host);
        }
        let visit = Visit::new(planned, &self.context.policy).map_err(|why| Fault::Bug(why.to_string()))?;
        if self.context.invocation.conformance {
            // Boxed, so that a census without the rules does not carry their state in every task.
            return Ok(Box::pin(self.drive(Audit::after(visit), seen)).await?.verdict.stops_host);
        }
        Ok(self.drive(visit, seen).await?.stops_host)
    }

    async fn drive<M: Machine>(&mut self, mut visit: M, seen: &mut Vec<Observation>) -> Result<M::Outcome, Halt> {
        let mut step = visit.start();
        loop {
            step = match step {
                Step::Done(verdict) => return Ok(verdict),
                Step::Need(Need::Robots(url)) => {
                    let rules = self.rules(&url).await?;
                    seen.push(Observation::Robots(rules.read.key.clone()));
                    self.cited.push(rules.clone());
                    visit.advance(Input::Robots(&rules.robots))
                }
                Step::Need(need) => self.meet(&mut visit, need, seen).await?,
            };
        }
    }

    async fn meet<M: Machine>(
        &mut self,
        machine: &mut M,
        need: Need,
        seen: &mut Vec<Observation>,
    ) -> Result<Step<M::Outcome>, Halt> {
        let observation = match need {
            Need::Lookup(url) => self.lookup(&url).await?,
            Need::Send(ask) => Observation::Exchange(Box::new(self.send(&ask).await?)),
            Need::Listen(awaited) => Observation::Stream(self.recorder.listen(awaited).await),
            Need::Try(order) => {
                let sandbox = self.context.sandbox.as_ref().ok_or(Fault::Bug("there is no sandbox".to_owned()))?;
                Observation::Trial(Box::pin(sandbox.trial(order)).await?.into())
            }
            Need::Robots(_) => return Err(Fault::Bug("robots.txt needed a robots.txt".to_owned()).into()),
        };
        let step = Input::of(&observation).map(|input| machine.advance(input));
        seen.push(observation);
        Ok(step.unwrap_or_else(|| Step::Done(machine.abandon())))
    }

    async fn enter(&mut self, url: &Url) -> &mut HostState {
        let host = host_of(url).unwrap_or_default();
        let mut held = self.turn.take();
        let is_here = held.as_ref().is_some_and(|(name, _)| *name == host);
        let must_rest =
            held.as_mut().is_some_and(|(_, turn)| self.context.is_long_wait(turn.state().line.next_start()));
        let turn = match held {
            Some((_, turn)) if is_here && !must_rest => turn,
            held => {
                self.recorder.lease().end_overdraft();
                let lane = if is_here { Lane::Resuming } else { Lane::Visiting };
                Turn::swap(held.map(|(_, turn)| turn), &host, lane, &self.context.turns).await
            }
        };
        self.turn.insert((host, turn)).1.state()
    }

    pub async fn lookup(&mut self, url: &Url) -> Result<Observation, Fault> {
        let context = self.context;
        let is_first_try = self.cause != Cause::SecondTry;
        let state = self.enter(url).await;
        // An origin whose own robots.txt gave the stop is asked nothing more, and has a better reason.
        let is_own_robots = |cause: &Exchange| is_first_try && cause.request.url == Ask::robots(url).url().as_str();
        let stop = state.stop.as_deref().filter(|(cause, _)| !is_own_robots(cause));
        let now = context.network.clock().now();
        if let Some((cause, _)) = stop.filter(|(_, until)| until.is_none_or(|until| now < until)) {
            return Ok(Observation::HostStopped(Box::new(cause.clone())));
        }
        // Kept for less than the wait before a second try, which must ask DNS again.
        let lookup = match state
            .lookup
            .take()
            .filter(|kept| now.since(kept.at) < context.invocation.limits.second_try_delay())
        {
            Some(kept) => kept,
            None => Box::new(context.network.lookup(&host_of(url).unwrap_or_default()).await?),
        };
        let lookup = Lookup::clone(state.lookup.insert(lookup));
        self.lookups.push(lookup.clone());
        Ok(Observation::Lookup(lookup))
    }

    pub async fn send(&mut self, ask: &Ask) -> Result<Exchange, Fault> {
        self.enter(ask.url()).await;
        let unresolved = || Fault::Bug("a request came before its lookup".to_owned());
        let (host, turn) = self.turn.as_mut().ok_or_else(unresolved)?;
        let lookup = self.lookups.iter().rfind(|lookup| lookup.host == *host).ok_or_else(unresolved)?;
        let exchange = self.recorder.exchange(&mut turn.state().line, lookup, ask).await?;
        // Whatever was asked, robots.txt and DELETE included.
        if retry_after(&exchange).is_some_and(|wait| wait > self.context.method.limits.longest_wait) {
            turn.state().stop_for(&exchange, None);
        }
        Ok(exchange)
    }

    /// The rules of `url`'s origin: as they were read before, if that reading serves, or else read now.
    async fn rules(&mut self, url: &Url) -> Result<Arc<Rules>, Halt> {
        let context = self.context;
        let is_second_try = self.cause == Cause::SecondTry;
        let origin = url.origin().ascii_serialization();
        self.wait_for_other_reader(url, &origin).await;
        let state = self.enter(url).await;
        let known = state
            .origins
            .iter()
            .find(|known| *known.origin == origin && !(is_second_try && known.serves == Serves::FirstTries));
        if let Some(loaded) = known.and_then(|known| known.loaded.clone()) {
            return Ok(loaded);
        }
        let stored = known
            .map(|known| (known.place, known.serves))
            .or_else(|| Some((*context.good_robots.get(&origin)?, Serves::TheRun)));
        let (_reading, done) = watch::channel(());
        let (rules, serves) = match stored {
            Some((place, serves)) => {
                let read = load_robots(&context.journal, place)?;
                let ruling = Replayer::new(&context.invocations, Fidelity::Exact).ruling(&read);
                (Rules { robots: ruling.map_err(|why| Fault::Bug(why.to_string()))?, read, place }, serves)
            }
            None => {
                state.being_read.push((origin.clone(), done));
                self.read_rules(url, &origin).await?
            }
        };
        let rules = Arc::new(rules);
        let state = self.enter(url).await;
        state.being_read.retain(|(other, _)| *other != origin);
        state.being_read.shrink_to_fit();
        state.origins.retain(|known| *known.origin != origin);
        state.origins.push(KnownOrigin {
            origin: origin.into(),
            place: rules.place,
            serves,
            loaded: Some(rules.clone()),
        });
        Ok(rules)
    }

    /// Waits without the turn, which the reader needs to come back.
    async fn wait_for_other_reader(&mut self, url: &Url, origin: &str) {
        let is_open = |(other, done): &&(String, watch::Receiver<()>)| other == origin && done.has_changed().is_ok();
        while let Some((_, mut done)) = self.enter(url).await.being_read.iter().find(is_open).cloned() {
            self.turn = None;
            self.recorder.lease().end_overdraft();
            // Nothing is ever sent: the reader drops its end when it is done, or when it fails.
            let _ = done.changed().await;
        }
    }

    async fn read_rules(&mut self, url: &Url, origin: &str) -> Result<(Rules, Serves), Halt> {
        let context = self.context;
        let mut fetch = RobotsFetch::new(url, &context.policy);
        let mut observations = Vec::with_capacity(1);
        let mut step = fetch.start();
        let robots = loop {
            match step {
                Step::Done(robots) => break robots,
                Step::Need(need) => step = self.meet(&mut fetch, need, &mut observations).await?,
            }
        };
        let serves = match (robots.is_settled(), sentinel::last_failure(&observations)) {
            (true, None) => Serves::TheRun,
            (false, _) if self.cause != Cause::SecondTry => Serves::FirstTries,
            _ => Serves::UntilAnOutage,
        };
        let key = RobotsKey { origin: origin.to_owned(), read_at: context.network.clock().now() };
        let read = Arc::new(RobotsRead { key, invocation: context.invocation.id.clone(), observations });
        let place = context.journal.append(&ProbeEvent::Robots(read.clone()))?;
        Ok((Rules { read, robots, place }, serves))
    }

    /// If the last answer ended the host's turn, those behind it in the queue must find that out.
    fn note_stop(&mut self, stops_host: bool, attempt: &Attempt) {
        if let (true, Some(Observation::Exchange(last)), Some((_, turn))) =
            (stops_host, attempt.observations.last(), &mut self.turn)
        {
            let wait = retry_after(last).filter(|wait| *wait <= self.context.method.limits.longest_wait);
            let until =
                wait.map(|wait| attempt.finished.plus(wait.max(self.context.invocation.limits.second_try_delay())));
            turn.state().stop_for(last, until);
            turn.state().line.end_rest(self.context.timing.interval);
        }
    }
}
