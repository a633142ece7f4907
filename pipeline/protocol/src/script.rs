//! Makes one machine of several, from a plain `async` function that runs them in turn.
//!
//! No runtime is involved. When the function awaits its [`ScriptContext`], that leaves a machine behind and suspends.
//! The [`Script`] drives this machine to its end, and then polls the function again. So the function has no socket and
//! no clock either, and replays like any other machine.

use std::{
    future::poll_fn,
    pin::Pin,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    task::{Context, Poll, Waker},
    time::Duration,
};

use census_model::{
    Method,
    evidence::{Order, Trial},
    row::Skip,
};
use url::Url;

use crate::{
    AccessPolicy, Conclusion, Document, Input, Machine, Miss, Need, Step, Visit, Wanted, document::DocumentFetch,
};

/// What the answers so far mean for the scheduler.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct SchedulingHint {
    /// Set if something failed in a way that may pass, to the longest wait that a server asked for.
    pub second_try: Option<Duration>,
    pub stops_host: bool,
}

/// How a script ended.
pub struct Scripted<T> {
    pub result: Result<T, Skip>,
    /// Set if something failed in a way that may pass, to the wait that a server asked for.
    pub second_try: Option<Duration>,
    /// The last exchange told the census to leave its host alone.
    pub stops_host: bool,
}

/// A conversation that a script held.
pub struct ConversationResult {
    pub conclusion: Conclusion,
    /// Whether anything was asked, be it only robots.txt.
    pub contacted: bool,
    pub requests: u32,
}

/// A machine that the script's function is waiting for, with the type of its outcome erased. It takes an input, or
/// none at its start, and gives its next need, or none once it has handed its outcome over.
type PendingMachine<'a> = Box<dyn FnMut(Option<Input<'_>>) -> Option<Need> + Send + 'a>;

#[derive(Default, Clone, Copy)]
struct NeedCounts {
    robots: u32,
    requests: u32,
}

/// What a script and its context share.
#[derive(Default)]
struct Shared<'a> {
    /// Left by the context, for the script to take.
    next_machine: Option<PendingMachine<'a>>,
    hint: SchedulingHint,
    counts: NeedCounts,
}

/// What a script works through. Once a host has said to stop, it asks nothing more of anyone.
#[derive(Clone)]
pub struct ScriptContext<'a> {
    pub policy: &'a AccessPolicy,
    pub method: &'static Method,
    shared: Arc<Mutex<Shared<'a>>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<'a> ScriptContext<'a> {
    pub async fn get(&self, url: Url, wanted: Wanted) -> Document {
        if self.is_stopped() {
            return Document::missed(url, Miss::Skipped(Skip::HostRateLimited));
        }
        let fetched = self.run(DocumentFetch::new(url, wanted, self.policy)).await;
        self.add_hint(fetched.hint);
        fetched.document
    }

    pub async fn converse(&self, visit: Visit<'a>) -> ConversationResult {
        if self.is_stopped() {
            let conclusion = Conclusion::Skipped(Skip::HostRateLimited);
            return ConversationResult { conclusion, contacted: false, requests: 0 };
        }
        let before = lock(&self.shared).counts;
        let verdict = self.run(visit).await;
        let after = lock(&self.shared).counts;
        self.add_hint(SchedulingHint { second_try: verdict.second_try, stops_host: verdict.stops_host });
        ConversationResult {
            conclusion: verdict.conclusion,
            contacted: after.robots > before.robots,
            requests: after.requests - before.requests,
        }
    }

    /// `None` only in the replay of evidence that lacks the trial.
    pub async fn try_package(&self, order: Order) -> Option<Trial> {
        self.run(PackageTrial(order)).await
    }

    fn is_stopped(&self) -> bool {
        lock(&self.shared).hint.stops_host
    }

    fn add_hint(&self, more: SchedulingHint) {
        let hint = &mut lock(&self.shared).hint;
        hint.second_try = hint.second_try.max(more.second_try);
        hint.stops_host = more.stops_host;
    }

    async fn run<M: Machine<Outcome: Send> + Send + 'a>(&self, mut machine: M) -> M::Outcome {
        let slot = Arc::new(Mutex::new(None));
        let machine_slot = slot.clone();
        let pending: PendingMachine<'a> = Box::new(move |input| {
            let step = match input {
                Some(input) => machine.advance(input),
                None => machine.start(),
            };
            match step {
                Step::Need(need) => Some(need),
                Step::Done(outcome) => {
                    *lock(&machine_slot) = Some(outcome);
                    None
                }
            }
        });
        lock(&self.shared).next_machine = Some(pending);
        poll_fn(|_| match lock(&slot).take() {
            Some(outcome) => Poll::Ready(outcome),
            None => Poll::Pending,
        })
        .await
    }
}

/// The machine whose one need is a trial in the sandbox.
struct PackageTrial(Order);

impl Machine for PackageTrial {
    type Outcome = Option<Trial>;

    fn start(&mut self) -> Step<Option<Trial>> {
        Step::Need(Need::Try(self.0.clone()))
    }

    fn advance(&mut self, input: Input<'_>) -> Step<Option<Trial>> {
        match input {
            Input::Trial(trial) => Step::Done(Some(trial.clone())),
            _ => Step::Done(None),
        }
    }

    fn abandon(&mut self) -> Option<Trial> {
        None
    }
}

/// An `async` function as a machine.
pub struct Script<'a, T> {
    context: ScriptContext<'a>,
    body: Pin<Box<dyn Future<Output = Result<T, Skip>> + Send + 'a>>,
    machine: Option<PendingMachine<'a>>,
}

impl<'a, T> Script<'a, T> {
    /// `body` may wait for nothing but its context.
    pub fn new<F: Future<Output = Result<T, Skip>> + Send + 'a>(
        policy: &'a AccessPolicy,
        body: impl FnOnce(ScriptContext<'a>) -> F,
    ) -> Self {
        let context = ScriptContext { policy, method: policy.method(), shared: Arc::default() };
        Self { body: Box::pin(body(context.clone())), context, machine: None }
    }

    fn step(&mut self, mut input: Option<Input<'_>>) -> Step<Scripted<T>> {
        loop {
            if let Some(machine) = &mut self.machine
                && let Some(need) = machine(input.take())
            {
                self.count(&need);
                return Step::Need(need);
            }
            if let Poll::Ready(result) = self.body.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
                return Step::Done(self.finish(result));
            }
            self.machine = lock(&self.context.shared).next_machine.take();
            if self.machine.is_none() {
                // The function waits for something other than its context, which will never come.
                return Step::Done(self.abandon());
            }
        }
    }

    fn count(&self, need: &Need) {
        let counts = &mut lock(&self.context.shared).counts;
        match need {
            Need::Robots(_) => counts.robots += 1,
            Need::Send(_) => counts.requests += 1,
            _ => {}
        }
    }

    fn finish(&self, result: Result<T, Skip>) -> Scripted<T> {
        let hint = lock(&self.context.shared).hint;
        let second_try = hint.second_try.filter(|wait| *wait <= self.context.method.limits.longest_wait);
        Scripted { result, second_try, stops_host: hint.stops_host }
    }
}

impl<T> Machine for Script<'_, T> {
    type Outcome = Scripted<T>;

    fn start(&mut self) -> Step<Scripted<T>> {
        self.step(None)
    }

    fn advance(&mut self, input: Input<'_>) -> Step<Scripted<T>> {
        self.step(Some(input))
    }

    fn abandon(&mut self) -> Scripted<T> {
        Scripted { result: Err(Skip::NotObserved), second_try: None, stops_host: false }
    }
}
