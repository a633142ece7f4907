//! Makes one machine of several, from a plain `async` function that runs them in turn.
//!
//! No runtime is involved: the function is only ever suspended on a machine's need, so it has no socket and no
//! clock either, and replays like any other machine.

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

use crate::{AccessPolicy, Conclusion, Document, Input, Machine, Miss, Need, Step, Visit, Wanted, document::Fetch};

/// What the answers so far mean for the scheduler.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Afterwards {
    second_try: Option<Duration>,
    pub stops_host: bool,
}

impl Afterwards {
    pub fn may_pass_after(&mut self, wait: Duration) {
        self.second_try = self.second_try.max(Some(wait));
    }
}

/// How a script ended.
pub struct Scripted<T> {
    pub result: Result<T, Skip>,
    /// Set if something failed in a way that may pass, to the wait that a server asked for.
    pub second_try: Option<Duration>,
    /// The last exchange ended its host's turn.
    pub stops_host: bool,
}

/// A conversation that a script held.
pub struct ConversationResult {
    pub conclusion: Conclusion,
    /// Whether anything was asked, be it only robots.txt.
    pub contacted: bool,
    pub requests: u32,
}

/// Takes an answer, or none at its start, and gives the next need of the machine inside.
type Errand<'a> = Box<dyn FnMut(Option<Input<'_>>) -> Option<Need> + Send + 'a>;

#[derive(Default)]
struct Shared<'a> {
    errand: Option<Errand<'a>>,
    afterwards: Afterwards,
    /// How often robots.txt was needed, and how many requests were.
    needed: (u32, u32),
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
        if lock(&self.shared).afterwards.stops_host {
            return Document::missed(url, Miss::Skipped(Skip::HostRateLimited));
        }
        let (document, afterwards) = self.run(Fetch::new(url, wanted, self.policy)).await;
        self.note(afterwards);
        document
    }

    pub async fn converse(&self, visit: Visit<'a>) -> ConversationResult {
        if lock(&self.shared).afterwards.stops_host {
            return ConversationResult {
                conclusion: Conclusion::Skipped(Skip::HostRateLimited),
                contacted: false,
                requests: 0,
            };
        }
        let before = lock(&self.shared).needed;
        let verdict = self.run(visit).await;
        self.note(Afterwards { second_try: verdict.second_try, stops_host: verdict.stops_host });
        let (robots, requests) = lock(&self.shared).needed;
        ConversationResult {
            conclusion: verdict.conclusion,
            contacted: robots > before.0,
            requests: requests - before.1,
        }
    }

    /// `None` only in the replay of evidence that lacks the trial.
    pub async fn try_package(&self, order: Order) -> Option<Trial> {
        self.run(Ordering(order)).await
    }

    fn note(&self, more: Afterwards) {
        let known = &mut lock(&self.shared).afterwards;
        *known = Afterwards { second_try: known.second_try.max(more.second_try), stops_host: more.stops_host };
    }

    async fn run<M: Machine<Outcome: Send> + Send + 'a>(&self, mut machine: M) -> M::Outcome {
        let outcome = Arc::new(Mutex::new(None));
        let slot = outcome.clone();
        lock(&self.shared).errand = Some(Box::new(move |input| {
            match if let Some(input) = input { machine.advance(input) } else { machine.start() } {
                Step::Need(need) => Some(need),
                Step::Done(done) => lock(&slot).replace(done).and(None),
            }
        }));
        poll_fn(|_| lock(&outcome).take().map_or(Poll::Pending, Poll::Ready)).await
    }
}

struct Ordering(Order);

impl Machine for Ordering {
    type Outcome = Option<Trial>;

    fn start(&mut self) -> Step<Option<Trial>> {
        Step::Need(Need::Try(self.0.clone()))
    }

    fn advance(&mut self, input: Input<'_>) -> Step<Option<Trial>> {
        Step::Done(if let Input::Trial(trial) = input { Some(trial.clone()) } else { None })
    }

    fn abandon(&mut self) -> Option<Trial> {
        None
    }
}

pub struct Script<'a, T> {
    context: ScriptContext<'a>,
    body: Pin<Box<dyn Future<Output = Result<T, Skip>> + Send + 'a>>,
    errand: Option<Errand<'a>>,
}

impl<'a, T> Script<'a, T> {
    /// `body` may wait for nothing but its context.
    pub fn new<F: Future<Output = Result<T, Skip>> + Send + 'a>(
        policy: &'a AccessPolicy,
        body: impl FnOnce(ScriptContext<'a>) -> F,
    ) -> Self {
        let context = ScriptContext { policy, method: policy.method(), shared: Arc::default() };
        Self { body: Box::pin(body(context.clone())), context, errand: None }
    }

    fn step(&mut self, mut input: Option<Input<'_>>) -> Step<Scripted<T>> {
        loop {
            if let Some(need) = self.errand.as_mut().and_then(|errand| errand(input.take())) {
                let needed = &mut lock(&self.context.shared).needed;
                needed.0 += u32::from(matches!(need, Need::Robots(_)));
                needed.1 += u32::from(matches!(need, Need::Send(_)));
                return Step::Need(need);
            }
            if let Poll::Ready(result) = self.body.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
                let Afterwards { second_try, stops_host } = lock(&self.context.shared).afterwards;
                let second_try = second_try.filter(|wait| *wait <= self.context.method.limits.longest_wait);
                return Step::Done(Scripted { result, second_try, stops_host });
            }
            self.errand = lock(&self.context.shared).errand.take();
            if self.errand.is_none() {
                return Step::Done(self.abandon());
            }
        }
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
