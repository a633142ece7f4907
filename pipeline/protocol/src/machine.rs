//! The interface between a state machine and its driver: what a machine can need, and what it can be told.
//!
//! The drivers are the probe, which asks the network, and replay, which reads evidence.

use census_model::evidence::{Exchange, Lookup, Observation, Order, Received, Trial};
use url::Url;

use crate::{Awaited, ProbeRequest, Robots};

/// Something that only the outside world can supply.
#[derive(Debug, Clone, PartialEq)]
pub enum Need {
    /// The addresses of this URL's host. Answered by [`Input::Lookup`] or [`Input::HostStopped`].
    Lookup(Url),
    /// The rules of this URL's origin. Answered by [`Input::Robots`].
    Robots(Url),
    /// Answered by [`Input::Exchange`].
    Send(ProbeRequest),
    /// More of the event stream that an earlier request opened. Answered by [`Input::Stream`].
    Listen(Awaited),
    /// A package installed and started in the sandbox. Answered by [`Input::Trial`].
    Try(Order),
}

/// The answer to a [`Need`].
#[derive(Clone, Copy)]
pub enum Input<'a> {
    Lookup(&'a Lookup),
    /// The host had told the census to stop, with this answer to an earlier request.
    HostStopped(&'a Exchange),
    Robots(&'a Robots),
    Exchange(&'a Exchange),
    Stream(&'a Received),
    Trial(&'a Trial),
}

impl<'a> Input<'a> {
    /// `None` for robots.txt, which an observation only cites, and for a spent quota, which no machine sees.
    pub fn of(observation: &'a Observation) -> Option<Self> {
        Some(match observation {
            Observation::Lookup(lookup) => Self::Lookup(lookup),
            Observation::HostStopped(cause) => Self::HostStopped(cause),
            Observation::Exchange(exchange) => Self::Exchange(exchange),
            Observation::Stream(received) => Self::Stream(received),
            Observation::Trial(trial) => Self::Trial(trial),
            Observation::Robots(_) | Observation::QuotaSpent(_) => return None,
        })
    }
}

/// What a machine does next.
#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "a step is matched at once, and never stored")]
pub enum Step<Outcome> {
    Need(Need),
    Done(Outcome),
}

impl<Outcome> Step<Outcome> {
    pub fn map<T>(self, change: impl FnOnce(Outcome) -> T) -> Step<T> {
        match self {
            Self::Need(need) => Step::Need(need),
            Self::Done(outcome) => Step::Done(change(outcome)),
        }
    }
}

/// Takes an answer and returns the next need, or its outcome. It always ends, whatever it is told.
pub trait Machine {
    type Outcome;

    fn start(&mut self) -> Step<Self::Outcome>;

    fn advance(&mut self, input: Input<'_>) -> Step<Self::Outcome>;

    /// The outcome when a need can no longer be met, as when old evidence is graded by a new method.
    fn abandon(&mut self) -> Self::Outcome;

    /// The same, but only if all that is left to ask is for an inventory, whose loss must not cost the row.
    fn without_rest_of_inventory(&mut self) -> Option<Self::Outcome> {
        None
    }
}
