//! What evidence keeps of a host's quota: each 429 that showed it to be spent, and what the scheduler did about it.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Exchange;
use crate::{Timestamp, vocabulary};

/// A 429 from a host that had answered for an endpoint. It says nothing about the endpoint whose turn it was.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct QuotaSpent {
    pub refusal: Exchange,
    pub earlier_answer: HostAnswer,
    /// The sum of the waits since the host's last answer, without this one.
    pub waited_ms: u64,
    /// From the refusal to the host's next request. 0 if the scheduler gave up.
    pub wait_ms: u64,
    pub decision: QuotaDecision,
}

impl QuotaSpent {
    pub fn waited(&self) -> Duration {
        Duration::from_millis(self.waited_ms)
    }

    pub fn wait(&self) -> Duration {
        Duration::from_millis(self.wait_ms)
    }
}

/// An answer that a host gave for an endpoint. The whole exchange is in that endpoint's attempt.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct HostAnswer {
    pub url: String,
    pub status: u16,
    pub at: Timestamp,
}

vocabulary! {
    /// What the scheduler did about a spent quota. All but `repeat` end the attempt as `host_rate_limited`.
    QuotaDecision {
        Repeat = "repeat": "the same request is sent again after the wait",
        Requeue = "requeue": "the endpoint goes to the back of the queue, and another is asked after the wait",
        GiveUp = "give_up": "the waits would pass their limit, so this probe asks the host nothing more",
        TurnAway = "turn_away": "the probe had given up on the host after this answer to an earlier request",
    }
}
