//! One attempt at one endpoint: the policy, robots.txt, redirects and retries around the conversation.

use std::time::Duration;

use census_model::{
    Timestamp,
    evidence::Exchange,
    plan::Planned,
    row::{Quirk, Reason, Skip},
};
use url::{Origin, Url};

use crate::{
    AccessPolicy, Ask, Finding, Input, Machine, Need, Robots, Step,
    ask::{Call, Dialect},
    conversation::{Conversation, Turn},
    policy::Barred,
    redirect,
    refusal::{Manners, Patience, retry_after},
    reply::{Content, Reply},
};

#[derive(Debug, Clone, PartialEq)]
pub enum Conclusion {
    Skipped(Skip),
    Measured(Finding),
}

/// How an attempt ended.
#[derive(Debug, Clone, PartialEq)]
pub struct Verdict {
    pub conclusion: Conclusion,
    /// Set if the attempt deserves a second try, to the wait that the server asked for.
    pub second_try: Option<Duration>,
    /// The last exchange ended its host's turn.
    pub stops_host: bool,
}

/// The machine for one attempt.
pub struct Visit<'a> {
    policy: &'a AccessPolicy,
    conversation: Conversation,
    /// The request that is waiting to be cleared or answered.
    ask: Ask,
    /// The URL that last passed every check.
    cleared: Option<Url>,
    /// The status of the redirect that `ask` follows.
    redirected_by: Option<u16>,
    redirects: u8,
    patience: Patience,
    /// The longest wait that a server has asked for.
    wait: Duration,
    /// Something failed, outside the conversation, in a way that may pass.
    may_pass: bool,
    stops_host: bool,
    /// The one Space that may be asked, and until when it is known to run.
    awake: Option<(Origin, Timestamp)>,
}

impl<'a> Visit<'a> {
    /// Fails if the planned endpoint is not a URL, which no plan of ours holds.
    pub fn new(planned: &Planned, policy: &'a AccessPolicy) -> Result<Self, url::ParseError> {
        Ok(Self::of(planned.endpoint.parse()?, planned.listed_as_sse, policy))
    }

    pub fn of(url: Url, starts_with_sse: bool, policy: &'a AccessPolicy) -> Self {
        let (conversation, ask) = Conversation::open(url, starts_with_sse, policy.method());
        Self {
            policy,
            conversation,
            ask,
            cleared: None,
            redirected_by: None,
            redirects: 0,
            patience: Patience::default(),
            wait: Duration::ZERO,
            may_pass: false,
            stops_host: false,
            awake: None,
        }
    }

    /// For a Space. It is skipped as one if its turn comes after `until`.
    pub fn known_awake(self, until: Timestamp) -> Self {
        Self { awake: Some((self.ask.url.origin(), until)), ..self }
    }

    fn refusal(&self, url: &Url) -> Option<Skip> {
        let is_awake = self.awake.as_ref().is_some_and(|(origin, _)| *origin == url.origin());
        self.policy.refuses(url).filter(|skip| *skip != Skip::HfSpace || !is_awake)
    }

    pub(crate) fn policy(&self) -> &'a AccessPolicy {
        self.policy
    }

    fn send(&self) -> Step<Verdict> {
        Step::Need(Need::Send(self.ask.clone()))
    }

    fn follow(&mut self, turn: Turn) -> Step<Verdict> {
        self.redirected_by = None;
        match turn {
            Turn::Send(ask) => {
                self.ask = ask;
                self.start()
            }
            Turn::Listen => Step::Need(Need::Listen(self.ask.awaited())),
            Turn::Done(finding) => {
                self.may_pass |= self.conversation.may_pass();
                Step::Done(self.verdict(Conclusion::Measured(finding)))
            }
        }
    }

    fn tell(&mut self, reply: Reply) -> Step<Verdict> {
        let turn = self.conversation.advance(&self.ask, reply);
        self.follow(turn)
    }

    fn verdict(&self, conclusion: Conclusion) -> Verdict {
        let second_try = (self.may_pass && self.wait <= self.policy.method().limits.longest_wait).then_some(self.wait);
        Verdict { conclusion, second_try, stops_host: self.stops_host }
    }

    fn bar(&mut self, barred: Barred) -> Step<Verdict> {
        self.may_pass |=
            matches!(barred, Barred::Failed(_) | Barred::Skip(Skip::NoAddressFamily | Skip::HostRateLimited));
        let reply = match barred {
            Barred::Failed(reason) => Reply::ended(reason, None),
            // These say nothing about the endpoint, even when it is a redirect that led to them.
            Barred::Skip(skip @ (Skip::HostRateLimited | Skip::NoAddressFamily | Skip::NotObserved)) => {
                return Step::Done(self.verdict(self.conversation.cut_short(skip)));
            }
            Barred::Skip(skip) if self.cleared.is_none() => return Step::Done(self.verdict(Conclusion::Skipped(skip))),
            Barred::Skip(_) => Reply::ended(Reason::RedirectRefused, self.redirected_by),
        };
        let turn = self.conversation.give_up(reply);
        self.follow(turn)
    }

    fn after_robots(&mut self, robots: &Robots) -> Step<Verdict> {
        if let Some(wait) = robots.wait() {
            (self.may_pass, self.wait) = (true, self.wait.max(wait));
        }
        if let Err(barred) = robots.permits(&self.ask.url) {
            return self.bar(barred);
        }
        self.cleared = Some(self.ask.url.clone());
        self.send()
    }

    fn after_exchange(&mut self, exchange: &Exchange) -> Step<Verdict> {
        let reply = Reply::of_exchange(exchange, self.ask.awaited());
        if self.ask.call == Call::EndSession || matches!(reply.content, Content::Result(_)) {
            self.patience.settle();
            return self.tell(reply);
        }
        self.wait = self.wait.max(retry_after(exchange).unwrap_or_default());
        match self.patience.judge(exchange, self.policy.method()) {
            Manners::Retry => return self.send(),
            Manners::Stop => {
                (self.stops_host, self.may_pass) = (true, true);
                let turn = self.conversation.give_up(Reply::ended(Reason::RateLimited, exchange.status));
                return self.follow(turn);
            }
            Manners::GoOn => {}
        }
        match redirect::target(&self.ask.url, exchange).filter(|_| reply.reason != Reason::BotChallenge) {
            None => self.tell(reply),
            Some(Err(reason)) => self.tell(Reply::ended(reason, exchange.status)),
            Some(Ok(_)) if self.redirects == self.policy.method().limits.redirects => {
                self.tell(Reply::ended(Reason::TooManyRedirects, exchange.status))
            }
            Some(Ok(to)) => self.move_to(to, exchange.status),
        }
    }

    fn move_to(&mut self, to: Url, status: Option<u16>) -> Step<Verdict> {
        if to.origin() != self.ask.url.origin() {
            if self.conversation.is_tied_to_origin() {
                return self.tell(Reply::ended(Reason::RedirectRefused, status));
            }
            // A session id is a credential of the origin that issued it.
            if let Dialect::Legacy { session, .. } = &mut self.ask.dialect {
                *session = None;
            }
        }
        self.conversation.note(Quirk::Redirected);
        (self.ask.url, self.redirected_by) = (to, status);
        self.redirects += 1;
        self.start()
    }
}

impl Machine for Visit<'_> {
    type Outcome = Verdict;

    fn start(&mut self) -> Step<Verdict> {
        let url = self.ask.url.clone();
        match (&self.cleared, self.refusal(&url)) {
            (Some(cleared), _) if *cleared == url => self.send(),
            (_, Some(skip)) => self.bar(Barred::Skip(skip)),
            (Some(cleared), None) if cleared.origin() == url.origin() => Step::Need(Need::Robots(url)),
            _ => Step::Need(Need::Lookup(url)),
        }
    }

    fn advance(&mut self, input: Input<'_>) -> Step<Verdict> {
        match input {
            Input::Lookup(lookup)
                if self.cleared.is_none() && self.awake.as_ref().is_some_and(|(_, until)| lookup.at > *until) =>
            {
                self.bar(Barred::Skip(Skip::HfSpace))
            }
            Input::Lookup(lookup) => match self.policy.judge(lookup) {
                Ok(()) => Step::Need(Need::Robots(self.ask.url.clone())),
                Err(barred) => self.bar(barred),
            },
            Input::HostStopped(cause) => {
                self.wait = self.wait.max(retry_after(cause).unwrap_or_default());
                self.bar(Barred::Skip(Skip::HostRateLimited))
            }
            Input::Robots(robots) => self.after_robots(robots),
            Input::Exchange(exchange) => self.after_exchange(exchange),
            Input::Stream(received) => {
                let turn = self.conversation.hear(&self.ask, Reply::of_stream(received, self.ask.awaited()));
                self.follow(turn)
            }
            Input::Trial(_) => Step::Done(self.abandon()),
        }
    }

    fn abandon(&mut self) -> Verdict {
        self.verdict(self.conversation.cut_short(Skip::NotObserved))
    }
}
