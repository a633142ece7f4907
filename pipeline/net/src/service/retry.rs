//! When a failed request to a service is tried again: what the failure was, and how patient the caller is.

use std::{fmt, time::Duration};

use census_protocol::service_limit::{self, Throttle, UNSTATED_WAIT};

use crate::Answer;

/// A pause that nobody asked for is no longer than this.
const LONGEST_BACKOFF: Duration = Duration::from_secs(300);
/// A little over the hub's window of five minutes.
const LONGEST_PAUSE: Duration = Duration::from_secs(330);

/// How long a caller goes on with one request.
#[derive(Debug, Clone, Copy)]
pub enum RetryPolicy {
    /// Doubles the client's interval after each failure, waits as long as the service asks, and keeps within the
    /// rate limit that it states. Gives up at a refusal, or where any wait would be longer than `longest_wait`.
    Backoff { max_tries: u32, longest_wait: Duration },
    /// Tries again after each of these pauses, or after a longer one of a few minutes if the service asks for it.
    Pauses(&'static [Duration]),
}

impl RetryPolicy {
    pub const NEVER: Self = Self::Pauses(&[]);
    /// For a walk that nobody watches. At a second between pages, it outlasts an outage of eight minutes. Glama bans
    /// at the tenth refusal in a row.
    pub const PATIENT: Self = Self::Backoff { max_tries: 9, longest_wait: Self::LONGEST_WAIT };
    pub const LONGEST_WAIT: Duration = service_limit::LONGEST_WAIT;

    /// The wait after this many failed tries, or `None` to give up.
    pub(super) fn wait_after(self, tries: u32, failure: FailureClass, interval: Duration) -> Option<Duration> {
        let asked_for = failure.least_wait(tries);
        match self {
            Self::Pauses(pauses) => {
                let pause = *pauses.get(tries as usize - 1)?;
                if asked_for <= LONGEST_PAUSE { Some(pause.max(asked_for)) } else { None }
            }
            Self::Backoff { .. } if failure == FailureClass::Refused => None,
            Self::Backoff { max_tries, longest_wait } => {
                let backoff = interval.saturating_mul(2_u32.saturating_pow(tries)).min(LONGEST_BACKOFF);
                let wait = backoff.max(asked_for);
                if tries < max_tries && wait <= longest_wait { Some(wait) } else { None }
            }
        }
    }
}

/// What a failed try says about the next one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum FailureClass {
    /// The service wants a pause.
    Throttled(Throttle),
    /// The service will not give this, so asking again would not help.
    Refused,
    /// An outage, a broken connection or a bad body, which may pass.
    Transient,
}

impl FailureClass {
    /// `answer` is `None` if no request went out.
    pub fn of(answer: Option<&Answer>) -> Self {
        let Some(answer) = answer else { return Self::Transient };
        match answer.throttle() {
            Some(throttle) => Self::Throttled(throttle),
            None if answer.is_refusal() => Self::Refused,
            None => Self::Transient,
        }
    }

    /// What the service asks for, when this many tries have failed.
    pub fn least_wait(self, tries: u32) -> Duration {
        match self {
            Self::Throttled(Throttle::Named) => UNSTATED_WAIT.saturating_mul(2_u32.saturating_pow(tries - 1)),
            Self::Throttled(throttle) => throttle.least_wait(),
            Self::Refused | Self::Transient => Duration::ZERO,
        }
    }
}

impl fmt::Display for FailureClass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Throttled(_) => "throttled",
            Self::Refused => "refused",
            Self::Transient => "transient",
        })
    }
}
