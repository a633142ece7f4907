//! Makes a host of the fleet a gateway with a quota.

use std::time::{Duration, Instant};

use crate::wire::reply::{JSON, Reply};

/// A host answers so many requests, robots.txt aside, and then says 429 for a while, with no `Retry-After`.
#[derive(Clone, Copy, Debug)]
pub struct Quota {
    /// How many it answers each time that it opens.
    pub requests: usize,
    /// Counted from its first refusal.
    pub closed_for: Duration,
}

/// What one host has left of its quota.
pub(super) struct Meter {
    quota: Quota,
    used: usize,
    closed_at: Option<Instant>,
}

impl Meter {
    pub fn new(quota: Quota) -> Meter {
        Meter { quota, used: 0, closed_at: None }
    }

    /// Counts a request, and gives its refusal if the quota is spent.
    pub fn refusal(&mut self) -> Option<Reply> {
        if self.closed_at.is_some_and(|closed_at| closed_at.elapsed() >= self.quota.closed_for) {
            *self = Meter::new(self.quota);
        }
        if self.used < self.quota.requests {
            self.used += 1;
            return None;
        }
        self.closed_at.get_or_insert_with(Instant::now);
        Some(Reply::new(429, JSON, r#"{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":"Over quota"}}"#))
    }
}
