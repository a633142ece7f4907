//! The machine of an audit: a visit, and then the script under the same policy, robots.txt and manners.

use census_model::{
    evidence::Exchange,
    row::{Reason, Skip, State},
};
use url::Origin;

use super::{
    Ruling, VersionAnswer,
    facts::{Facts, Key, Seen, excerpt},
    rules, script,
};
use crate::{
    AccessPolicy, Ask, Conclusion, Input, Machine, Need, Step, Verdict, Visit,
    ask::Call,
    policy::Barred,
    redirect,
    refusal::{Manners, Patience},
    reply::Reply,
};

/// The visit's verdict, which the audit never changes, and all that was seen.
pub struct Audited {
    pub verdict: Verdict,
    /// How many lookups, exchanges and stretches of stream were the visit's.
    pub visit_observations: usize,
    facts: Option<Facts>,
}

impl Audited {
    /// One for each rule, or none if the endpoint neither responded nor asked for a credential.
    pub fn rulings(&self) -> Vec<Ruling> {
        let Some(facts) = &self.facts else { return Vec::new() };
        let ruling = |rule: &'static super::Rule| {
            let decided = (rule.judge)(facts).unwrap_or_else(|early| early);
            let exchange = decided.by.map(|seen| excerpt(&seen.exchange));
            Ruling { rule, status: decided.status, detail: decided.detail, exchange }
        };
        rules(facts.method).map(ruling).collect()
    }

    pub fn versions(&self) -> Vec<VersionAnswer> {
        self.facts.as_ref().map(Facts::versions).unwrap_or_default()
    }
}

pub struct Audit<'a> {
    visit: Visit<'a>,
    policy: &'a AccessPolicy,
    facts: Facts,
    /// Set once the visit has ended.
    verdict: Option<Verdict>,
    /// The request that is waiting to be cleared or answered.
    ask: Option<Ask>,
    key: Key,
    /// The origin whose addresses last passed the guard.
    cleared: Option<Origin>,
    visit_observations: usize,
    redirects: u8,
    patience: Patience,
}

impl<'a> Audit<'a> {
    pub fn after(visit: Visit<'a>) -> Self {
        let policy = visit.policy();
        let facts = Facts::new(policy.method());
        let (verdict, ask, cleared, redirects, patience) = Default::default();
        Self {
            visit,
            policy,
            facts,
            verdict,
            ask,
            key: Key::Anonymous,
            cleared,
            visit_observations: 0,
            redirects,
            patience,
        }
    }

    /// The driver adds the user's headers to every request that is not anonymous.
    pub fn with_credentials(mut self, has_credentials: bool) -> Self {
        self.facts.has_credentials = has_credentials;
        self
    }

    fn follow_visit(&mut self, step: Step<Verdict>) -> Step<Audited> {
        let verdict = match step {
            Step::Need(need) => {
                if let Need::Send(ask) = &need {
                    self.ask = Some(ask.clone());
                }
                return Step::Need(need);
            }
            Step::Done(verdict) => verdict,
        };
        match &verdict.conclusion {
            Conclusion::Measured(finding) if finding.reason.is_none_or(|it| it.state() == State::AuthRequired) => {
                self.facts.finding = finding.clone();
            }
            _ => return Step::Done(self.audited(verdict, None)),
        }
        if self.verdict.insert(verdict).stops_host { Step::Done(self.abandon()) } else { self.next_request() }
    }

    fn audited(&self, verdict: Verdict, facts: Option<Facts>) -> Audited {
        Audited { verdict, visit_observations: self.visit_observations, facts }
    }

    fn note_visit(&mut self, input: Input<'_>) {
        self.visit_observations += usize::from(!matches!(input, Input::Robots(_)));
        match (input, &self.ask, self.facts.conversation.last_mut()) {
            (Input::Exchange(exchange), Some(ask), _) => self.facts.conversation.push(Seen::new(ask.clone(), exchange)),
            (Input::Stream(received), Some(ask), Some(last)) => last.reply = Reply::of_stream(received, ask.awaited()),
            _ => {}
        }
    }

    fn next_request(&mut self) -> Step<Audited> {
        let Some((key, ask)) = script::next(&self.facts) else { return Step::Done(self.abandon()) };
        (self.key, self.redirects) = (key, 0);
        self.clear(ask)
    }

    fn clear(&mut self, ask: Ask) -> Step<Audited> {
        let url = self.ask.insert(ask).url.clone();
        match self.policy.refuses(&url) {
            Some(skip) => self.bar(Barred::Skip(skip)),
            None if self.cleared == Some(url.origin()) => Step::Need(Need::Robots(url)),
            None => {
                self.cleared = None;
                Step::Need(Need::Lookup(url))
            }
        }
    }

    fn bar(&mut self, barred: Barred) -> Step<Audited> {
        let why = match barred {
            Barred::Skip(skip) => skip.meaning(),
            Barred::Failed(reason) => reason.meaning(),
        };
        self.facts.answers.insert(self.key.clone(), Err(why));
        self.next_request()
    }

    fn after_exchange(&mut self, ask: Ask, exchange: &Exchange) -> Step<Audited> {
        match self.patience.judge(exchange, self.policy.method()) {
            Manners::Retry => return Step::Need(Need::Send(ask)),
            Manners::Stop => {
                self.facts.answers.insert(self.key.clone(), Err(Reason::RateLimited.meaning()));
                self.verdict.iter_mut().for_each(|verdict| verdict.stops_host = true);
                return Step::Done(self.abandon());
            }
            Manners::GoOn => {}
        }
        let may_follow = ask.call == Call::Document && self.redirects < self.policy.method().limits.redirects;
        if let Some(Ok(url)) = redirect::target(&ask.url, exchange).filter(|_| may_follow) {
            self.redirects += 1;
            return self.clear(Ask { url, ..ask });
        }
        self.facts.answers.insert(self.key.clone(), Ok(Seen::new(ask, exchange)));
        self.next_request()
    }
}

impl Machine for Audit<'_> {
    type Outcome = Audited;

    fn start(&mut self) -> Step<Audited> {
        let step = self.visit.start();
        self.follow_visit(step)
    }

    fn advance(&mut self, input: Input<'_>) -> Step<Audited> {
        let Some(ask) = self.ask.clone().filter(|_| self.verdict.is_some()) else {
            self.note_visit(input);
            let step = self.visit.advance(input);
            return self.follow_visit(step);
        };
        match input {
            Input::Lookup(lookup) => match self.policy.judge(lookup) {
                Ok(()) => {
                    self.cleared = Some(ask.url.origin());
                    Step::Need(Need::Robots(ask.url))
                }
                Err(barred) => self.bar(barred),
            },
            Input::HostStopped(_) => self.bar(Barred::Skip(Skip::HostRateLimited)),
            Input::Robots(robots) => match robots.permits(&ask.url) {
                Ok(()) => Step::Need(Need::Send(ask)),
                Err(barred) => self.bar(barred),
            },
            Input::Exchange(exchange) => self.after_exchange(ask, exchange),
            Input::Stream(_) | Input::Trial(_) => Step::Done(self.abandon()),
        }
    }

    fn abandon(&mut self) -> Audited {
        match self.verdict.take() {
            Some(verdict) => {
                let facts = std::mem::replace(&mut self.facts, Facts::new(self.policy.method()));
                self.audited(verdict, Some(facts))
            }
            None => {
                let verdict = self.visit.abandon();
                self.audited(verdict, None)
            }
        }
    }
}
