//! How a service, such as a catalogue or GitHub's API, says that it wants a pause.
//!
//! The status alone does not tell: GitHub throttles with 403, and its GraphQL API with 200.

use std::time::Duration;

use census_model::{Method, evidence::Exchange, json::Json};

use crate::{
    quota::{limit_field, time_to_reset},
    retry::{quota, retry_after_header},
};

/// A little over an hour, since GitHub's limits are by the hour.
pub const LONGEST_WAIT: Duration = Duration::from_secs(3660);
/// What GitHub asks for where it states no time.
pub const UNSTATED_WAIT: Duration = Duration::from_secs(60);
/// A reset is stated in whole seconds, so it may lie up to one later.
const ROUNDING: Duration = Duration::from_secs(1);

/// A request that was turned away for the pace, and not for what it asked.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Throttle {
    /// The service says how long to wait.
    Stated(Duration),
    /// It names a limit and no time, so the wait is [`UNSTATED_WAIT`] at least.
    Named,
    /// A 429 that says nothing more.
    Bare,
}

impl Throttle {
    /// `body` is that of the answer, which `exchange` need not hold.
    pub fn of(exchange: &Exchange, body: &str) -> Option<Self> {
        let status = exchange.status?;
        let names_limit = match status {
            200 => has_limit_error(body),
            403 => body.contains("rate limit"),
            429 => body.contains("secondary rate limit"),
            503 => false,
            _ => return None,
        };
        if status == 200 && !names_limit {
            return None;
        }
        let retry_after = retry_after_header(exchange, Method::LATEST).filter(|wait| !wait.is_zero());
        match retry_after.or_else(|| wait_if_used_up(exchange)) {
            Some(wait) => Some(Self::Stated(wait)),
            None if names_limit => Some(Self::Named),
            None if status == 429 => Some(Self::Bare),
            None => None,
        }
    }

    pub fn least_wait(self) -> Duration {
        match self {
            Self::Stated(wait) => wait,
            Self::Named => UNSTATED_WAIT,
            Self::Bare => Duration::ZERO,
        }
    }
}

/// `None` unless the answer says that no request is left in this window.
pub fn wait_if_used_up(exchange: &Exchange) -> Option<Duration> {
    let states_remainder = quota(exchange).is_some() || limit_field(exchange, "remaining").is_some();
    if !states_remainder && exchange.status != Some(429) {
        return None;
    }
    Some(time_to_reset(exchange)?.saturating_add(ROUNDING))
}

/// Whether a GraphQL answer has an error for a rate limit, of either type that GitHub has used.
fn has_limit_error(body: &str) -> bool {
    let Some(errors) = Json::parse(body).ok().and_then(|answer| answer.get("errors")) else { return false };
    errors.items().any(|error| {
        let has_type = error.string("type").is_some_and(|kind| kind.starts_with("RATE_LIMIT"));
        has_type || error.string("message").is_some_and(|message| message.contains("rate limit"))
    })
}
