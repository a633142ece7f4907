//! The machine of an audit: a visit, and then the audit's own requests under the same checks and pacing.

use census_model::{
    evidence::Received,
    row::{Reason, State},
};

use super::{
    Answer, Facts, Ruling, VersionAnswer,
    facts::RequestOutcome,
    requests::{self, AuditRequest},
    rules,
};
use crate::{
    AccessPolicy, Conclusion, Finding, Input, Machine, Need, ProbeRequest, Step, Verdict, Visit,
    guarded::{Checks, GuardedRequest, RequestEnd},
    policy::Blocked,
    redirect::RedirectPolicy,
    reply::Reply,
    request::Call,
};

/// The visit's verdict, whose conclusion the audit never changes, and all that was seen.
pub struct Audited {
    pub verdict: Verdict,
    /// How many lookups, exchanges and stretches of stream were the visit's.
    pub visit_observations: usize,
    facts: Option<Facts>,
}

impl Audited {
    /// One for each rule of the method, or none if the endpoint neither responded nor asked for a credential.
    pub fn rulings(&self) -> Vec<Ruling> {
        let Some(facts) = &self.facts else { return Vec::new() };
        rules(facts.method).map(|rule| rule.apply(facts)).collect()
    }

    pub fn versions(&self) -> Vec<VersionAnswer> {
        self.facts.as_ref().map(Facts::versions).unwrap_or_default()
    }
}

/// The audit's own request that is in progress.
struct Current<'a> {
    name: AuditRequest,
    guarded: GuardedRequest<'a>,
}

pub struct Audit<'a> {
    policy: &'a AccessPolicy,
    facts: Facts,
    visit: Visit<'a>,
    /// The last request that the visit wanted sent.
    visit_request: Option<ProbeRequest>,
    visit_observations: usize,
    /// Set once the visit has ended, if its endpoint is to be audited.
    verdict: Option<Verdict>,
    current: Option<Current<'a>>,
}

impl<'a> Audit<'a> {
    pub fn after(visit: Visit<'a>) -> Self {
        let policy = visit.policy();
        Self {
            policy,
            facts: Facts::new(policy.method()),
            visit,
            visit_request: None,
            visit_observations: 0,
            verdict: None,
            current: None,
        }
    }

    /// The driver adds the user's headers to every request that is not anonymous.
    pub fn with_credentials(mut self, has_credentials: bool) -> Self {
        self.facts.has_credentials = has_credentials;
        self
    }

    /// Keeps what the visit is about to be told, since the rules judge its exchanges too.
    fn note_visit_input(&mut self, input: Input<'_>) {
        if !matches!(input, Input::Robots(_)) {
            self.visit_observations += 1;
        }
        let Some(request) = &self.visit_request else { return };
        match (input, &request.call) {
            (Input::Exchange(_), Call::Answer(_)) => {}
            (Input::Exchange(exchange), Call::Resume { .. }) => self.note_late_answer(&exchange.received),
            (Input::Exchange(exchange), _) => {
                self.facts.conversation.push(Answer::new(request.clone(), exchange, self.policy.method()));
            }
            (Input::Stream(received), _) => self.note_late_answer(received),
            _ => {}
        }
    }

    /// What comes later on a stream belongs to the request that it answers.
    fn note_late_answer(&mut self, received: &Received) {
        if let Some(last) = self.facts.conversation.last_mut() {
            last.reply = Reply::of_stream(received, last.request.awaited());
        }
    }

    fn after_visit_step(&mut self, step: Step<Verdict>) -> Step<Audited> {
        match step {
            Step::Need(need) => {
                if let Need::Send(request) = &need {
                    self.visit_request = Some(request.clone());
                }
                Step::Need(need)
            }
            Step::Done(verdict) => self.after_visit(verdict),
        }
    }

    fn after_visit(&mut self, verdict: Verdict) -> Step<Audited> {
        match &verdict.conclusion {
            Conclusion::Measured(finding) if matches!(finding.state(), State::Responded | State::AuthRequired) => {
                self.facts.finding = Finding::clone(finding);
            }
            _ => return Step::Done(Audited { verdict, visit_observations: self.visit_observations, facts: None }),
        }
        let stops_host = verdict.stops_host;
        self.verdict = Some(verdict);
        if stops_host { Step::Done(self.finish()) } else { self.next_request() }
    }

    fn next_request(&mut self) -> Step<Audited> {
        let Some((name, request)) = requests::next(&self.facts) else { return Step::Done(self.finish()) };
        // At the endpoint, a redirect is itself the answer that rules judge.
        let redirects = match name {
            AuditRequest::Document(_) => RedirectPolicy::anywhere(self.policy.method().limits.redirects),
            _ => RedirectPolicy::NEVER,
        };
        let mut guarded = match self.current.take() {
            Some(Current { mut guarded, .. }) => {
                guarded.replace(request, redirects);
                guarded
            }
            None => GuardedRequest::new(self.policy, Checks::LookupPerOrigin, request, redirects),
        };
        let step = guarded.start();
        self.current = Some(Current { name, guarded });
        self.after_request(step)
    }

    fn after_request(&mut self, step: Step<RequestEnd<'_>>) -> Step<Audited> {
        let end = match step {
            Step::Need(need) => return Step::Need(need),
            Step::Done(end) => end,
        };
        let Some(current) = &self.current else { return Step::Done(self.finish()) };
        let outcome = match end {
            RequestEnd::Answered(exchange) | RequestEnd::RedirectNotFollowed(exchange, _) => RequestOutcome::Answered(
                Box::new(Answer::new(current.guarded.request().clone(), exchange, self.policy.method())),
            ),
            RequestEnd::RateLimited(_) => RequestOutcome::NotAsked { why: Reason::RateLimited.meaning() },
            RequestEnd::Blocked { cause: Blocked::Skip(skip), .. } => RequestOutcome::NotAsked { why: skip.meaning() },
            RequestEnd::Blocked { cause: Blocked::Failed(reason), .. } => {
                RequestOutcome::NotAsked { why: reason.meaning() }
            }
            RequestEnd::Blocked { cause: Blocked::HostingStopped { .. }, .. } => {
                RequestOutcome::NotAsked { why: Reason::HostingStopped.meaning() }
            }
            RequestEnd::Abandoned => return Step::Done(self.finish()),
        };
        self.facts.outcomes.insert(current.name.clone(), outcome);
        if matches!(end, RequestEnd::RateLimited(_)) {
            let mut audited = self.finish();
            audited.verdict.stops_host = true;
            return Step::Done(audited);
        }
        self.next_request()
    }

    fn finish(&mut self) -> Audited {
        let visit_observations = self.visit_observations;
        let Some(verdict) = self.verdict.take() else {
            return Audited { verdict: self.visit.abandon(), visit_observations, facts: None };
        };
        let facts = std::mem::replace(&mut self.facts, Facts::new(self.policy.method()));
        Audited { verdict, visit_observations, facts: Some(facts) }
    }
}

impl Machine for Audit<'_> {
    type Outcome = Audited;

    fn start(&mut self) -> Step<Audited> {
        let step = self.visit.start();
        self.after_visit_step(step)
    }

    fn advance(&mut self, input: Input<'_>) -> Step<Audited> {
        if let Some(current) = &mut self.current {
            let step = current.guarded.advance(input);
            return self.after_request(step);
        }
        self.note_visit_input(input);
        let step = self.visit.advance(input);
        self.after_visit_step(step)
    }

    fn abandon(&mut self) -> Audited {
        self.finish()
    }
}
