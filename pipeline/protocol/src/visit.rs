//! One attempt at one endpoint.
//!
//! A [`Visit`] sends each request of the MCP conversation as a guarded request, hands the conversation what came of it,
//! and keeps what the scheduler must know: whether a second try is owed, and whether the host said to stop.

use std::time::Duration;

use census_model::{
    Timestamp,
    evidence::{Exchange, Lookup},
    plan::Planned,
    row::{Quirk, Reason, Skip},
};
use url::Url;

use crate::{
    AccessPolicy, Finding, Input, Machine, Need, Step,
    conversation::{Action, Conversation},
    guarded::{Checks, GuardedRequest, RequestEnd},
    policy::Blocked,
    redirect::{RedirectPolicy, RedirectScope},
    reply::{Content, Reply},
    request::Call,
    retry::retry_after,
};

/// What an attempt says about its endpoint.
#[derive(Debug, Clone, PartialEq)]
pub enum Conclusion {
    Skipped(Skip),
    Measured(Box<Finding>),
}

/// How an attempt ended.
#[derive(Debug, Clone, PartialEq)]
pub struct Verdict {
    pub conclusion: Conclusion,
    /// Set if the attempt deserves a second try, to the wait that the server asked for.
    pub second_try: Option<Duration>,
    /// The last exchange told the census to leave its host alone.
    pub stops_host: bool,
}

/// The machine for one attempt.
pub struct Visit<'a> {
    policy: &'a AccessPolicy,
    conversation: Conversation,
    guarded: GuardedRequest<'a>,
    /// All the requests of a visit share one limit.
    redirects_left: u8,
    /// The longest wait that a server has asked for.
    longest_wait: Duration,
    /// Something failed in a way that may pass.
    has_transient_failure: bool,
    stops_host: bool,
    /// For a Space: until when it is known to run.
    awake_until: Option<Timestamp>,
}

impl<'a> Visit<'a> {
    /// Fails if the planned endpoint is not a URL, which no plan of ours holds.
    pub fn new(planned: &Planned, policy: &'a AccessPolicy) -> Result<Self, url::ParseError> {
        Ok(Self::of(planned.endpoint.parse()?, planned.listed_as_sse, policy))
    }

    pub fn of(url: Url, starts_with_sse: bool, policy: &'a AccessPolicy) -> Self {
        let (conversation, first_request) = Conversation::open(url, starts_with_sse, policy.method());
        let redirects_left = policy.method().limits.redirects;
        let redirects = RedirectPolicy::anywhere(redirects_left);
        Self {
            policy,
            conversation,
            guarded: GuardedRequest::new(policy, Checks::OncePerUrl, first_request, redirects),
            redirects_left,
            longest_wait: Duration::ZERO,
            has_transient_failure: false,
            stops_host: false,
            awake_until: None,
        }
    }

    /// For a Space. It is skipped as one if its first lookup comes after `until`.
    pub fn known_awake(mut self, until: Timestamp) -> Self {
        self.guarded.allow_awake_space();
        self.awake_until = Some(until);
        self
    }

    /// After the tools, it lists the prompts and the resources that the server declares.
    pub fn with_inventory(mut self, takes_inventory: bool) -> Self {
        self.conversation.takes_inventory = takes_inventory;
        self
    }

    pub(crate) fn policy(&self) -> &'a AccessPolicy {
        self.policy
    }

    fn may_be_asleep(&self, lookup: &Lookup) -> bool {
        !self.guarded.has_sent() && self.awake_until.is_some_and(|until| lookup.at > until)
    }

    /// Does what the conversation wants next.
    fn perform(&mut self, action: Action) -> Step<Verdict> {
        match action {
            Action::Send(request) => {
                self.redirects_left -= self.guarded.redirects_followed();
                let scope = if self.conversation.uses_old_sse() {
                    // Messages must stay with the origin that holds the stream.
                    RedirectScope::SameOrigin
                } else {
                    RedirectScope::Anywhere
                };
                self.guarded.replace(request, RedirectPolicy { limit: self.redirects_left, scope });
                self.start()
            }
            Action::Listen(awaited) => Step::Need(Need::Listen(awaited)),
            Action::NotObserved => Step::Done(self.abandon()),
            Action::Done(finding) => {
                self.has_transient_failure |= self.conversation.has_transient_failure();
                Step::Done(self.verdict(Conclusion::Measured(finding)))
            }
        }
    }

    fn deliver(&mut self, reply: Reply) -> Step<Verdict> {
        let action = self.conversation.on_reply(self.guarded.request(), reply);
        self.perform(action)
    }

    fn give_up(&mut self, reason: Reason, status: Option<u16>) -> Step<Verdict> {
        let finding = self.conversation.give_up(reason, status);
        self.perform(Action::Done(finding))
    }

    fn after_exchange(&mut self, exchange: &Exchange) -> Step<Verdict> {
        let request = self.guarded.request();
        let reply = Reply::of_exchange(exchange, request.awaited(), self.policy.method());
        // These are neither retried nor redirected, whatever their status.
        let is_final = request.call == Call::EndSession
            || matches!(reply.content, Content::Result(_))
            || reply.reason == Reason::BotChallenge;
        if is_final {
            self.guarded.accept_answer();
            return self.deliver(reply);
        }
        self.longest_wait = self.longest_wait.max(retry_after(exchange, self.policy.method()).unwrap_or_default());
        match self.guarded.advance(Input::Exchange(exchange)) {
            // The reply has been read already, and a body can be large.
            Step::Done(RequestEnd::Answered(_)) => self.deliver(reply),
            step => self.after_request(step),
        }
    }

    fn after_request(&mut self, step: Step<RequestEnd<'_>>) -> Step<Verdict> {
        let affects_row = !self.conversation.is_taking_inventory();
        if affects_row && self.guarded.redirects_followed() > 0 {
            self.conversation.note(Quirk::Redirected);
        }
        let end = match step {
            Step::Need(need) => return Step::Need(need),
            Step::Done(end) => end,
        };
        match end {
            RequestEnd::Answered(exchange) => {
                self.deliver(Reply::of_exchange(exchange, self.guarded.request().awaited(), self.policy.method()))
            }
            // A step down to plain http. Any other request would be sent there too.
            RequestEnd::RedirectNotFollowed(exchange, Reason::RedirectRefused) if !self.conversation.uses_old_sse() => {
                self.give_up(Reason::RedirectRefused, exchange.status)
            }
            RequestEnd::RedirectNotFollowed(exchange, reason) => self.deliver(Reply::empty(reason, exchange.status)),
            RequestEnd::RateLimited(exchange) => {
                self.stops_host = true;
                self.has_transient_failure |= affects_row;
                self.give_up(Reason::RateLimited, exchange.status)
            }
            RequestEnd::Blocked { cause, second_try } => {
                if let Some(wait) = second_try {
                    self.has_transient_failure |= affects_row;
                    self.longest_wait = self.longest_wait.max(wait);
                }
                self.after_blocked(cause)
            }
            RequestEnd::Abandoned => Step::Done(self.abandon()),
        }
    }

    fn after_blocked(&mut self, cause: Blocked) -> Step<Verdict> {
        match cause {
            Blocked::Failed(reason) => self.give_up(reason, None),
            Blocked::HostingStopped { status } => self.give_up(Reason::HostingStopped, status),
            // These say nothing about the endpoint, even when it is a redirect that led to them.
            Blocked::Skip(skip @ (Skip::HostRateLimited | Skip::NoAddressFamily | Skip::NotObserved)) => {
                Step::Done(self.verdict(self.conversation.cut_short(skip)))
            }
            Blocked::Skip(_) if self.guarded.has_sent() => {
                self.give_up(Reason::RedirectRefused, self.guarded.last_redirect_status())
            }
            Blocked::Skip(skip) => Step::Done(self.verdict(Conclusion::Skipped(skip))),
        }
    }

    fn verdict(&self, conclusion: Conclusion) -> Verdict {
        let is_worth_waiting = self.longest_wait <= self.policy.method().limits.longest_wait;
        let second_try = if self.has_transient_failure && is_worth_waiting { Some(self.longest_wait) } else { None };
        Verdict { conclusion, second_try, stops_host: self.stops_host }
    }
}

impl Machine for Visit<'_> {
    type Outcome = Verdict;

    fn start(&mut self) -> Step<Verdict> {
        let step = self.guarded.start();
        self.after_request(step)
    }

    fn advance(&mut self, input: Input<'_>) -> Step<Verdict> {
        match input {
            Input::Lookup(lookup) if self.may_be_asleep(lookup) => self.after_blocked(Blocked::Skip(Skip::HfSpace)),
            Input::Exchange(exchange) => self.after_exchange(exchange),
            Input::Stream(received) => {
                let action = self.conversation.on_stream(received);
                self.perform(action)
            }
            _ => {
                let step = self.guarded.advance(input);
                self.after_request(step)
            }
        }
    }

    fn abandon(&mut self) -> Verdict {
        self.verdict(self.conversation.cut_short(Skip::NotObserved))
    }

    fn without_rest_of_inventory(&mut self) -> Option<Verdict> {
        if self.conversation.is_taking_inventory() { Some(self.abandon()) } else { None }
    }
}
