//! Meets each need of a machine from the network, and keeps what it observed.
//!
//! A redirect can lead a machine from host to host. The driver follows it, and holds one host's permit at a time.

mod quota;
mod robots;

use std::sync::Arc;

use census_model::{
    endpoint::host_of,
    evidence::{Attempt, Cause, Exchange, Headers, Lookup, Observation, QuotaSpent},
    files::FileError,
};
use census_net::{Fault, Recorder};
use census_protocol::{Input, Machine, Need, ProbeRequest, Step, retry_after};
use url::Url;

use super::{
    attempt::UngradedAttempt,
    context::Context,
    host::{HostPermit, HostState, LoadedRobots},
    quota::Quota,
    scheduler::Priority,
};

/// Why an attempt could not go on.
#[derive(Debug, thiserror::Error)]
pub(super) enum DriveError {
    #[error(transparent)]
    Fault(#[from] Fault),
    #[error(transparent)]
    Journal(#[from] FileError),
    /// The attempt's evidence must end with this.
    #[error("the host's quota is spent")]
    Quota(Box<QuotaSpent>),
}

impl From<Box<QuotaSpent>> for DriveError {
    fn from(spent: Box<QuotaSpent>) -> Self {
        Self::Quota(spent)
    }
}

pub(super) struct HeldHost {
    pub name: String,
    pub permit: HostPermit,
}

pub(super) struct Driver<'a> {
    context: &'a Context,
    is_second_try: bool,
    was_requeued: bool,
    held: Option<HeldHost>,
    recorder: Recorder<'a>,
    /// What each host resolved to. Requests go only to these addresses.
    lookups: Vec<Lookup>,
    cited: Vec<Arc<LoadedRobots>>,
    /// The hosts that have answered for the endpoint in this attempt.
    answered_by: Vec<String>,
}

impl<'a> Driver<'a> {
    pub fn new(context: &'a Context, cause: Cause, held: Option<HeldHost>) -> Self {
        let mut recorder =
            Recorder::new(&context.network, context.rules.method, context.timing, context.memory.lease());
        if let Some(github) = &context.github {
            let headers = Headers::from([("authorization".to_owned(), format!("Bearer {}", github.token))]);
            recorder.attach_credentials(github.api.clone(), headers);
        }
        let was_requeued = cause == Cause::Requeued;
        Self {
            context,
            // What was requeued may have been a second try, which must not rely on the failures of the first.
            is_second_try: cause == Cause::SecondTry || was_requeued,
            was_requeued,
            held,
            recorder,
            lookups: Vec::new(),
            cited: Vec::new(),
            answered_by: Vec::new(),
        }
    }

    /// Closes any stream, and gives the host back.
    pub fn finish(self, attempt: Attempt) -> UngradedAttempt {
        UngradedAttempt { attempt, cited: self.cited, fault: None, lease: Some(self.recorder.finish()) }
    }

    pub async fn drive<M: Machine + ?Sized>(
        &mut self,
        machine: &mut M,
        observations: &mut Vec<Observation>,
    ) -> Result<M::Outcome, DriveError> {
        let mut step = machine.start();
        loop {
            step = match step {
                Step::Done(outcome) => return Ok(outcome),
                Step::Need(Need::Robots(url)) => {
                    let loaded = self.robots_for(&url).await?;
                    observations.push(Observation::Robots(loaded.read.key.clone()));
                    self.cited.push(loaded.clone());
                    machine.advance(Input::Robots(&loaded.robots))
                }
                Step::Need(need) => self.meet(machine, need, observations).await?,
            };
        }
    }

    /// For any need but robots.txt, whose own fetch comes through here.
    async fn meet<M: Machine + ?Sized>(
        &mut self,
        machine: &mut M,
        need: Need,
        observations: &mut Vec<Observation>,
    ) -> Result<Step<M::Outcome>, DriveError> {
        let observation = match need {
            Need::Lookup(url) => self.lookup(&url).await?,
            Need::Send(request) if self.context.invocation.inventory && request.is_for_shared_document() => {
                Observation::Exchange(Box::new(self.shared_document(&request, observations).await?))
            }
            Need::Send(request) => {
                Observation::Exchange(Box::new(self.send_within_quota(&request, observations).await?))
            }
            Need::Listen(awaited) => Observation::Stream(self.recorder.listen(awaited).await),
            Need::Try(order) => {
                let sandbox = self.context.sandbox.as_ref().ok_or_else(|| bug("there is no sandbox"))?;
                Observation::Trial(Box::pin(sandbox.trial(order)).await?.into())
            }
            Need::Robots(_) => return Err(bug("robots.txt needed a robots.txt").into()),
        };
        let step = match Input::of(&observation) {
            Some(input) => machine.advance(input),
            None => Step::Done(machine.abandon()),
        };
        observations.push(observation);
        Ok(step)
    }

    async fn shared_document(
        &mut self,
        request: &ProbeRequest,
        observations: &mut Vec<Observation>,
    ) -> Result<Exchange, DriveError> {
        let context = self.context;
        // Whoever is asking for it holds its host, so after this wait their answer is there.
        self.acquire(request.url()).await;
        if let Some(answer) = context.shared_documents.answer_to(&request.request(&context.invocation.tool_version)) {
            return Ok(answer);
        }
        let exchange = self.send_within_quota(request, observations).await?;
        context.shared_documents.keep(&exchange);
        Ok(exchange)
    }

    /// Gets the permit for `url`'s host. Even if it is held, it is given up during a long wait, to free its slot.
    async fn acquire(&mut self, url: &Url) -> &mut HostState {
        let name = host_of(url).unwrap_or_default();
        let permit = match self.held.take() {
            Some(HeldHost { name: held_name, mut permit }) if held_name == name => {
                if self.context.is_long_wait(permit.state().client.next_start()) {
                    self.wait_for_permit(&name, Priority::Resuming, Some(permit)).await
                } else {
                    permit
                }
            }
            other => self.wait_for_permit(&name, Priority::Redirected, other.map(|held| held.permit)).await,
        };
        let held = self.held.insert(HeldHost { name, permit });
        let state = held.permit.state();
        if state.quota.is_none() {
            let earlier_answer = self.context.earlier_answers.of(&held.name);
            state.quota = earlier_answer.map(|answer| Box::new(Quota::new(answer.clone())));
        }
        state
    }

    async fn wait_for_permit(&mut self, host: &str, priority: Priority, held: Option<HostPermit>) -> HostPermit {
        self.recorder.lease().end_overdraft();
        HostPermit::swap(held, host, priority, &self.context.permits).await
    }

    /// The host's addresses, or else the answer with which it told us to stop.
    pub async fn lookup(&mut self, url: &Url) -> Result<Observation, DriveError> {
        let context = self.context;
        let is_second_try = self.is_second_try;
        let state = self.acquire(url).await;
        state.check_quota()?;
        let now = context.network.clock().now();
        if let Some(cause) = state.stopped_by(now) {
            // An origin whose own robots.txt gave the stop is asked nothing more, and has a better reason.
            let is_own_robots = cause.request.url == ProbeRequest::robots(url).url().as_str();
            if is_second_try || !is_own_robots {
                return Ok(Observation::HostStopped(Box::new(cause.clone())));
            }
        }
        let lookup = match state.lookup.take() {
            // It is kept for less than the wait before a second try, which must ask DNS again.
            Some(kept) if now.since(kept.at) < context.invocation.limits.second_try_delay() => *kept,
            _ => context.network.lookup(&host_of(url).unwrap_or_default()).await?,
        };
        state.lookup = Some(Box::new(lookup.clone()));
        self.lookups.push(lookup.clone());
        Ok(Observation::Lookup(lookup))
    }

    /// Sends once, with no regard to quotas.
    pub async fn send(&mut self, request: &ProbeRequest) -> Result<Exchange, Fault> {
        self.acquire(request.url()).await;
        let exchange = self.exchange(request).await?;
        self.stop_if_wait_is_too_long(&exchange);
        Ok(exchange)
    }

    /// The request's host must be held.
    async fn exchange(&mut self, request: &ProbeRequest) -> Result<Exchange, Fault> {
        let unresolved = || bug("a request came before its lookup");
        let held = self.held.as_mut().ok_or_else(unresolved)?;
        let lookup = self.lookups.iter().rfind(|lookup| lookup.host == held.name).ok_or_else(unresolved)?;
        self.recorder.exchange(&mut held.permit.state().client, lookup, request).await
    }

    /// Whatever was asked, robots.txt and DELETE included.
    fn stop_if_wait_is_too_long(&mut self, exchange: &Exchange) {
        if let Some(held) = &mut self.held
            && let Some(wait) = retry_after(exchange, self.context.rules.method)
            && wait > self.context.rules.method.limits.longest_wait
        {
            tracing::info!(host = held.name, ?wait, "the host asks for too long a wait, and is left alone");
            held.permit.state().stop(exchange, None);
        }
    }

    /// The attempt's last answer told us to leave the host alone. Those behind it in the queue must find that out.
    pub fn stop_host_after(&mut self, attempt: &Attempt) {
        let Some(Observation::Exchange(cause)) = attempt.observations.last() else { return };
        let Some(held) = &mut self.held else { return };
        let until = match retry_after(cause, self.context.rules.method) {
            Some(wait) if wait <= self.context.rules.method.limits.longest_wait => {
                let pause = wait.max(self.context.invocation.limits.second_try_delay());
                tracing::info!(host = held.name, ?pause, "the host is rate limiting us, and is left alone for a while");
                Some(attempt.finished.plus(pause))
            }
            _ => None,
        };
        let state = held.permit.state();
        state.stop(cause, until);
        // The endpoints behind it send nothing, so they need not wait.
        state.client.cancel_back_off(self.context.timing.interval);
    }
}

fn bug(what: &str) -> Fault {
    Fault::Bug(what.to_owned())
}
