//! When a failed request to a service is tried again: what the failure was, and how patient the caller is.

use std::{fmt, time::Duration};

use census_model::{Method, Timestamp, evidence::Exchange};
use census_protocol::{quota, retry_after};

use crate::Answer;

/// GitHub asks for a minute where it states no time. That is 30 of its pauses between searches.
const UNSTATED_WAIT_INTERVALS: u32 = 30;

/// How long a caller goes on with one request.
#[derive(Debug, Clone, Copy)]
pub enum RetryPolicy {
    /// Doubles the client's interval after each failure, waits as long as the service asks, and keeps within the
    /// rate limit that it states. Gives up at a refusal, or where any wait would be longer than `longest_wait`.
    Backoff { max_tries: u32, longest_wait: Duration },
    /// Tries again after each of these pauses, whatever the service says.
    Pauses(&'static [Duration]),
}

impl RetryPolicy {
    pub const NEVER: Self = Self::Pauses(&[]);
    /// For work that nobody watches, such as a walk over a catalogue.
    pub const PATIENT: Self = Self::Backoff { max_tries: 6, longest_wait: Self::LONGEST_WAIT };
    /// A little over an hour, since GitHub's limit is by the hour.
    pub const LONGEST_WAIT: Duration = Duration::from_secs(3660);

    /// The wait after this many failed tries, or `None` to give up.
    pub(super) fn wait_after(self, tries: u32, failure: FailureClass, interval: Duration) -> Option<Duration> {
        match self {
            Self::Pauses(pauses) => pauses.get(tries as usize - 1).copied(),
            Self::Backoff { max_tries, longest_wait } => {
                let asked_for = match failure {
                    FailureClass::Refused => return None,
                    FailureClass::Throttled(wait) => wait,
                    FailureClass::Transient => Duration::ZERO,
                };
                let backoff = interval.saturating_mul(2_u32.saturating_pow(tries)).min(Self::LONGEST_WAIT);
                let wait = backoff.max(asked_for);
                if tries < max_tries && wait <= longest_wait { Some(wait) } else { None }
            }
        }
    }
}

/// What a failed try says about the next one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum FailureClass {
    /// The service wants a pause of this length.
    Throttled(Duration),
    /// The service will not give this, so asking again would not help.
    Refused,
    /// An outage, a broken connection or a bad body, which may pass.
    Transient,
}

impl FailureClass {
    /// `answer` is `None` if no request went out. `interval` is the client's usual pause.
    pub fn of(answer: Option<&Answer>, interval: Duration) -> Self {
        let Some(answer) = answer else { return Self::Transient };
        match answer.exchange.status {
            // GitHub throttles with 403 too.
            Some(403 | 429 | 503) => Self::of_possible_throttle(answer, interval),
            Some(408) => Self::Transient,
            Some(300..500) => Self::Refused,
            _ => Self::Transient,
        }
    }

    fn of_possible_throttle(answer: &Answer, interval: Duration) -> Self {
        // Only the body tells a rate limit from a bot challenge, or from a plain 403.
        let mut exchange = answer.exchange.clone();
        exchange.received.body = answer.body.clone().into();
        if let Some(wait) = stated_wait(&exchange) {
            return Self::Throttled(wait);
        }
        if exchange.status != Some(403) {
            return Self::Transient;
        }
        if exchange.received.body.text().contains("rate limit") {
            return Self::Throttled(interval.saturating_mul(UNSTATED_WAIT_INTERVALS));
        }
        Self::Refused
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

fn stated_wait(exchange: &Exchange) -> Option<Duration> {
    if let Some(wait) = retry_after(exchange, Method::LATEST)
        && !wait.is_zero()
    {
        return Some(wait);
    }
    // `retry_after` heeds the header only on a 429 or a 503.
    if let Some(seconds) = exchange.header("retry-after").and_then(|seconds| seconds.parse().ok()) {
        return Some(Duration::from_secs(seconds));
    }
    time_to_reset(exchange)
}

/// `None` unless the answer says that no request is left in this window.
pub(super) fn time_to_reset(exchange: &Exchange) -> Option<Duration> {
    if let Some((remaining, reset)) = quota(exchange) {
        return if remaining == 0 { Some(reset) } else { None };
    }
    if exchange.header("x-ratelimit-remaining")? != "0" {
        return None;
    }
    let reset_second: i64 = exchange.header("x-ratelimit-reset")?.parse().ok()?;
    // The reset is given in whole seconds, so it may lie up to one later.
    let reset = Timestamp::from_millis(reset_second.saturating_add(1).saturating_mul(1000));
    Some(reset.since(exchange.received.finished()))
}
