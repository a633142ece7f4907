//! Holds the scheduler's decisions about quotas to their causes, and finds spent quotas in an older method's evidence.

use std::{collections::HashMap, time::Duration};

use census_model::{
    Timestamp,
    endpoint::host_of,
    evidence::{Attempt, Exchange, HostAnswer, HttpMethod, Observation, QuotaDecision, QuotaSpent},
};
use census_protocol::{
    Need,
    quota::{QuotaRules, answer_in, is_for_endpoint},
};

use super::ReplayError;

/// Evidence has whole milliseconds, and a timer may fire a little early.
const CLOCK_SLACK: Duration = Duration::from_millis(5);

/// For each host, its first answer for an endpoint. A 429 after that is a spent quota.
#[derive(Debug, Default)]
pub struct FirstAnswers(HashMap<String, HostAnswer>);

impl FirstAnswers {
    pub fn observe(&mut self, attempt: &Attempt) {
        self.add(exchanges(attempt).filter_map(answer_in));
    }

    pub fn into_answers(self) -> Vec<HostAnswer> {
        self.0.into_values().collect()
    }

    pub fn add(&mut self, answers: impl IntoIterator<Item = HostAnswer>) {
        for answer in answers {
            let Some(host) = host_in(&answer.url) else { continue };
            if self.0.get(&host).is_none_or(|first| answer.at < first.at) {
                self.0.insert(host, answer);
            }
        }
    }

    pub fn of(&self, host: &str) -> Option<&HostAnswer> {
        self.0.get(host)
    }

    /// Whether the attempt's last exchange is a 429 from a host that had answered, in it or in an attempt seen before.
    pub(super) fn ends_on_spent_quota(&self, attempt: &Attempt, rules: QuotaRules) -> bool {
        let Some(Observation::Exchange(last)) = attempt.observations.last() else { return false };
        let Some(host) = host_in(&last.request.url) else { return false };
        let mut own = Self::default();
        own.observe(attempt);
        let mut answers = [self.of(&host), own.of(&host)].into_iter().flatten();
        rules.is_refusal(last) && answers.any(|answer| answer.at <= last.received.started)
    }
}

/// Whether the scheduler can have met this spent quota on its way to meeting `need`.
pub(super) fn fits(spent: &QuotaSpent, need: &Need, tool_version: &str) -> bool {
    let is_turned_away = spent.decision == QuotaDecision::TurnAway;
    match need {
        // A reading of robots.txt that was cut short is not kept, and a redirect may have taken it anywhere.
        Need::Robots(_) => spent.decision != QuotaDecision::Repeat,
        Need::Lookup(url) => is_turned_away && host_of(url) == host_in(&spent.refusal.request.url),
        Need::Send(request) if is_turned_away => host_of(request.url()) == host_in(&spent.refusal.request.url),
        Need::Send(request) => request.is_recorded_as(&spent.refusal.request, tool_version),
        _ => false,
    }
}

/// `next` is the observation after it.
pub(super) fn check(spent: &QuotaSpent, next: Option<&Observation>, rules: QuotaRules) -> Result<(), ReplayError> {
    let host = host_in(&spent.refusal.request.url);
    let had_answered = is_for_endpoint(&spent.earlier_answer) && host_in(&spent.earlier_answer.url) == host;
    if !had_answered || !rules.is_refusal(&spent.refusal) {
        return Err(ReplayError::UnfoundedQuota);
    }
    let gave_up = matches!(spent.decision, QuotaDecision::GiveUp | QuotaDecision::TurnAway);
    let follows_rules = match rules.least_wait(&spent.refusal, spent.waited()) {
        Some(least) => !gave_up && (least..=rules.time_left(spent.waited())).contains(&spent.wait()),
        None => gave_up,
    };
    if !follows_rules {
        return Err(ReplayError::WrongQuotaDecision(spent.decision));
    }
    let due = spent.refusal.received.finished().plus(spent.wait());
    if next.and_then(sent_at).is_some_and(|sent| sent.plus(CLOCK_SLACK) < due) {
        return Err(ReplayError::EarlyRepeat);
    }
    Ok(())
}

/// The decision with which a spent quota ended the attempt, if one did.
pub(super) fn final_decision(attempt: &Attempt) -> Option<QuotaDecision> {
    match attempt.observations.last() {
        Some(Observation::QuotaSpent(spent)) if attempt.set_aside.is_none() => Some(spent.decision),
        _ => None,
    }
}

/// Whether a session or an event stream stood idle during a wait. The server may have dropped it for that.
pub(super) fn waited_in_session(attempt: &Attempt) -> bool {
    let mut has_stream = false;
    for observation in &attempt.observations {
        match observation {
            Observation::Exchange(exchange) if exchange.request.method == HttpMethod::Get => {
                has_stream |= exchange.has_content_type("text/event-stream");
            }
            Observation::QuotaSpent(spent)
                if has_stream || spent.refusal.request.headers.contains_key("mcp-session-id") =>
            {
                return true;
            }
            _ => {}
        }
    }
    false
}

fn sent_at(observation: &Observation) -> Option<Timestamp> {
    match observation {
        Observation::Exchange(exchange) => Some(exchange.received.started),
        Observation::QuotaSpent(spent) if spent.decision != QuotaDecision::TurnAway => {
            Some(spent.refusal.received.started)
        }
        _ => None,
    }
}

fn exchanges(attempt: &Attempt) -> impl Iterator<Item = &Exchange> {
    attempt.observations.iter().filter_map(|observation| match observation {
        Observation::Exchange(exchange) => Some(&**exchange),
        _ => None,
    })
}

fn host_in(url: &str) -> Option<String> {
    host_of(&url.parse().ok()?)
}
