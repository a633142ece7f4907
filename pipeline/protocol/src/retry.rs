//! How a server says "not now", and what the census does about it: retry once, or leave the host alone.
//!
//! In a probe, a 429 from a host that has answered never gets here: see [`crate::quota`](mod@crate::quota).

use std::time::Duration;

use census_model::{Method, Timestamp, evidence::Exchange, row::Reason};

use crate::signatures;

/// A year. A larger number that is this close to the present Unix time is meant as one.
const NEAR_SECONDS: f64 = 365.0 * 24.0 * 3600.0;

/// The wait that a 429 or a 503 asks for, zero if it names none. `None` for any other answer, or a bot wall's.
pub fn retry_after(exchange: &Exchange, method: &Method) -> Option<Duration> {
    if !matches!(exchange.status, Some(429 | 503))
        || signatures::reason_for(exchange, method) == Some(Reason::BotChallenge)
    {
        return None;
    }
    Some(retry_after_header(exchange, method).unwrap_or_default())
}

/// What the header says, under any status.
pub(crate) fn retry_after_header(exchange: &Exchange, method: &Method) -> Option<Duration> {
    let value = exchange.header("retry-after")?.trim();
    let now = server_time(exchange);
    if let Ok(seconds) = value.parse::<f64>()
        && seconds >= 0.0
    {
        let is_moment = seconds > NEAR_SECONDS && (seconds - now.seconds() as f64).abs() < NEAR_SECONDS;
        if method.reads_retry_after_as_moment && is_moment {
            return Some(Timestamp::from_millis((seconds * 1000.0) as i64).since(now));
        }
        return Some(Duration::from_secs_f64(seconds.min(u32::MAX.into())));
    }
    Some(http_date(value)?.since(now))
}

/// A time that a server names is measured against its own clock, where it gives one.
pub(crate) fn server_time(exchange: &Exchange) -> Timestamp {
    exchange.header("date").and_then(http_date).unwrap_or(exchange.received.finished())
}

/// From a `RateLimit` header: the requests that are left, and the time until there are more.
pub fn quota(exchange: &Exchange) -> Option<(u64, Duration)> {
    let header = exchange.header("ratelimit")?;
    let parameter = |prefix| header.split(';').find_map(|part| part.trim().strip_prefix(prefix)?.parse::<u64>().ok());
    let remaining = parameter("r=")?;
    let reset = Duration::from_secs(parameter("t=")?);
    Some((remaining, reset))
}

fn http_date(text: &str) -> Option<Timestamp> {
    let moment = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text).ok()?;
    Some(Timestamp::from_millis(moment.as_millisecond()))
}

/// What to do with an answer.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum RetryDecision {
    Accept,
    /// Send the same request again. The driver's pacing supplies the wait.
    Retry,
    /// Ask the host nothing more for now.
    Stop,
}

/// Allows one retry for each request, and one 429 in all.
#[derive(Debug, Default)]
pub(crate) struct RetryBudget {
    has_retried: bool,
    has_seen_429: bool,
}

impl RetryBudget {
    /// The request got its answer, so the next one may be retried.
    pub fn end_request(&mut self) {
        self.has_retried = false;
    }

    pub fn decide(&mut self, exchange: &Exchange, method: &Method) -> RetryDecision {
        let already_retried = self.has_retried;
        self.end_request();
        let Some(wait) = retry_after(exchange, method) else { return RetryDecision::Accept };
        // The platform's 503 is a verdict, and no "not now". Its wait still paces whatever else goes to the host.
        if signatures::reason_for(exchange, method) == Some(Reason::HostingStopped) {
            return RetryDecision::Accept;
        }
        if wait > method.limits.longest_wait {
            return RetryDecision::Stop;
        }
        if exchange.status == Some(429) {
            if self.has_seen_429 || already_retried {
                return RetryDecision::Stop;
            }
            self.has_seen_429 = true;
        }
        if already_retried {
            return RetryDecision::Accept;
        }
        self.has_retried = true;
        RetryDecision::Retry
    }
}
