//! One host's quota, as far as this invocation has learnt it: how long to wait, how slowly to go, and when to give up.
//!
//! It does no I/O. [`QuotaRules`] sets the bounds that replay checks, and this chooses within them.

use std::time::Duration;

use census_model::evidence::{Body, Exchange, HostAnswer, QuotaDecision, QuotaSpent};
use census_protocol::quota::QuotaRules;

/// In host intervals. After waiting this long, a conversation lets another endpoint show whether the host is open.
const WAIT_BEFORE_REQUEUE: u32 = 60;
/// In host intervals: the most that a first wait takes over from the time before.
const LONGEST_LEARNT_WAIT: u32 = 30;
const FIRST_SLOWDOWN: u32 = 2;
const MAX_SLOWDOWN: u32 = 16;
/// A quota that is spent again within so many answers needs a slower pace still.
const FEW_ANSWERS: u32 = 8;
/// Every so many relapses, a first request is sent again in place, to learn whether the pace or the endpoint is at fault.
const RELAPSES_PER_TEST: u32 = 3;
/// After so many answers in a row, the pace doubles, up to that of any other host.
const MANY_ANSWERS: u32 = 100;

/// What an attempt would lose by going to the back of the queue.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Stake {
    /// The host has not answered it yet.
    Nothing,
    Conversation,
    /// It has been at the back before. A quota smaller than one conversation can only be waited out in place.
    LastConversation,
}

/// A host has one from its first answer for an endpoint.
pub(super) struct Quota {
    first_answer: HostAnswer,
    /// The sum of the waits since the last answer.
    waited: Duration,
    /// What that sum came to when the host last opened again.
    last_closure: Duration,
    answers_in_a_row: u32,
    /// How many times in a row it was spent again within a few answers.
    relapses: u32,
    slowdown: u32,
    /// What each attempt is told once the probe has given up.
    given_up: Option<Box<QuotaSpent>>,
}

impl Quota {
    pub fn new(first_answer: HostAnswer) -> Self {
        Self {
            first_answer,
            waited: Duration::ZERO,
            last_closure: Duration::ZERO,
            answers_in_a_row: 0,
            relapses: 0,
            slowdown: 1,
            given_up: None,
        }
    }

    /// How many host intervals to leave between requests.
    pub fn slowdown(&self) -> u32 {
        self.slowdown
    }

    pub fn given_up(&self) -> Option<&QuotaSpent> {
        self.given_up.as_deref()
    }

    /// `was_refused_before` tells a quota from one endpoint that always says 429, which no pace would cure.
    pub fn note_answer(&mut self, was_refused_before: bool) {
        if !self.waited.is_zero() {
            if was_refused_before && self.relapses > 0 {
                self.slowdown = (self.slowdown * 2).min(MAX_SLOWDOWN);
            }
            self.last_closure = std::mem::take(&mut self.waited);
            self.answers_in_a_row = 0;
        }
        self.answers_in_a_row += 1;
        if self.answers_in_a_row.is_multiple_of(MANY_ANSWERS) {
            self.slowdown = self.slowdown.div_ceil(2);
        }
    }

    pub fn note_refusal(&mut self, refusal: Exchange, stake: Stake, rules: QuotaRules) -> QuotaSpent {
        if self.waited.is_zero() {
            let is_relapse = !self.last_closure.is_zero() && self.answers_in_a_row < FEW_ANSWERS;
            self.relapses = if is_relapse { self.relapses + 1 } else { 0 };
        }
        let wait = self.next_wait(&refusal, rules);
        let decision = match (wait, stake) {
            (None, _) => QuotaDecision::GiveUp,
            (Some(wait), Stake::Nothing) if self.is_time_to_test(wait, rules) => QuotaDecision::Repeat,
            (_, Stake::Nothing) => QuotaDecision::Requeue,
            (_, Stake::Conversation) if self.waited >= rules.intervals(WAIT_BEFORE_REQUEUE) => QuotaDecision::Requeue,
            (_, Stake::Conversation | Stake::LastConversation) => QuotaDecision::Repeat,
        };
        let spent = QuotaSpent {
            refusal,
            earlier_answer: self.first_answer.clone(),
            waited_ms: self.waited.as_millis() as u64,
            wait_ms: wait.unwrap_or_default().as_millis() as u64,
            decision,
        };
        self.waited += spent.wait();
        self.slowdown = self.slowdown.max(FIRST_SLOWDOWN);
        if decision == QuotaDecision::GiveUp {
            // Every attempt that is turned away has a copy in its evidence.
            let mut copy = QuotaSpent { decision: QuotaDecision::TurnAway, ..spent.clone() };
            copy.refusal.received.body = Body::default();
            self.given_up = Some(Box::new(copy));
        }
        spent
    }

    /// A quota can fall into step with the conversations, and then refuses only their first requests.
    fn is_time_to_test(&self, wait: Duration, rules: QuotaRules) -> bool {
        let is_cheap = self.waited.is_zero() && wait < rules.intervals(WAIT_BEFORE_REQUEUE);
        is_cheap && self.relapses > 0 && self.relapses.is_multiple_of(RELAPSES_PER_TEST)
    }

    fn next_wait(&self, refusal: &Exchange, rules: QuotaRules) -> Option<Duration> {
        let least = rules.least_wait(refusal, self.waited)?;
        if !self.waited.is_zero() || !rules.stated_wait(refusal).is_zero() {
            return Some(least);
        }
        // Doubling from the start each time would spend many refusals on what is known already.
        let learnt = (self.last_closure / 2).min(rules.intervals(LONGEST_LEARNT_WAIT));
        Some(least.max(learnt))
    }
}
