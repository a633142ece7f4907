//! One guarded request: check the URL, send, retry once if told to wait, and follow redirects under the same checks.
//!
//! Every machine that speaks HTTP sends through this. What differs between them is two values: the [`Checks`] that
//! come before a request, and the [`RedirectPolicy`].
//!
//! ```text
//! access policy -> lookup -> robots.txt -> send -+-> answer
//!       ^                                    ^---+   429 or 503, once
//!       +----------------------------------------+   redirect
//! ```

use std::time::Duration;

use census_model::{
    evidence::{Exchange, Lookup},
    row::{Reason, Skip},
};
use url::{Origin, Url};

use crate::{
    AccessPolicy, Input, Need, ProbeRequest, Robots, Step,
    policy::Blocked,
    redirect::{self, RedirectPolicy},
    retry::{RetryBudget, RetryDecision, retry_after},
};

/// What must pass before a URL is requested, beside the access policy. Each check is an observation in the evidence,
/// so how often it is repeated is part of the method.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Checks {
    /// A lookup before every request. For services, and for robots.txt itself.
    LookupOnly,
    /// A lookup and robots.txt before every request.
    EveryRequest,
    /// robots.txt before every request, and a lookup when the origin changes.
    LookupPerOrigin,
    /// robots.txt when the URL changes, and a lookup when the origin does.
    OncePerUrl,
}

/// How a guarded request ended.
pub(crate) enum RequestEnd<'i> {
    Answered(&'i Exchange),
    /// The host must be asked nothing more for now.
    RateLimited(&'i Exchange),
    RedirectNotFollowed(&'i Exchange, Reason),
    /// It was not sent to its present URL.
    Blocked {
        cause: Blocked,
        /// Set if the cause may pass, to the wait that the server asked for.
        second_try: Option<Duration>,
    },
    /// The input answers no need of a request.
    Abandoned,
}

impl RequestEnd<'_> {
    /// For a cause that names no wait.
    pub fn blocked(cause: Blocked) -> Self {
        let second_try = match cause {
            Blocked::Failed(_) | Blocked::Skip(Skip::NoAddressFamily) => Some(Duration::ZERO),
            Blocked::Skip(_) | Blocked::HostingStopped { .. } => None,
        };
        Self::Blocked { cause, second_try }
    }
}

/// The request in progress. One value serves a series of requests, and carries what was checked from one to the next.
pub(crate) struct GuardedRequest<'a> {
    access: &'a AccessPolicy,
    checks: Checks,
    redirect_policy: RedirectPolicy,
    request: ProbeRequest,
    retries: RetryBudget,
    /// The origin whose addresses passed the latest lookup.
    resolved: Option<Origin>,
    /// The URL that last passed every check.
    cleared: Option<Url>,
    /// A Space that is known to run, so that a request cannot wake it.
    awake_space: Option<Origin>,
    redirects_followed: u8,
    last_redirect_status: Option<u16>,
}

impl<'a> GuardedRequest<'a> {
    pub fn new(access: &'a AccessPolicy, checks: Checks, request: ProbeRequest, redirects: RedirectPolicy) -> Self {
        Self {
            access,
            checks,
            redirect_policy: redirects,
            request,
            retries: RetryBudget::default(),
            resolved: None,
            cleared: None,
            awake_space: None,
            redirects_followed: 0,
            last_redirect_status: None,
        }
    }

    /// Takes up the next request of the series. [`Self::start`] sets it going.
    pub fn replace(&mut self, request: ProbeRequest, redirects: RedirectPolicy) {
        self.request = request;
        self.redirect_policy = redirects;
        self.redirects_followed = 0;
        self.last_redirect_status = None;
    }

    /// Lets the origin of the present URL be asked although it is a Space.
    pub fn allow_awake_space(&mut self) {
        self.awake_space = Some(self.request.url.origin());
    }

    /// With the URL that the redirects so far have led to.
    pub fn request(&self) -> &ProbeRequest {
        &self.request
    }

    pub fn redirects_followed(&self) -> u8 {
        self.redirects_followed
    }

    pub fn last_redirect_status(&self) -> Option<u16> {
        self.last_redirect_status
    }

    /// Whether any request of the series has passed its checks.
    pub fn has_sent(&self) -> bool {
        self.cleared.is_some()
    }

    /// For a caller that takes an exchange as the answer, whatever its status, and does not pass it on.
    pub fn accept_answer(&mut self) {
        self.retries.end_request();
    }

    /// Begins the checks on the present URL.
    pub fn start(&mut self) -> Step<RequestEnd<'static>> {
        let url = &self.request.url;
        if self.checks == Checks::OncePerUrl && self.cleared.as_ref() == Some(url) {
            return self.send();
        }
        if let Some(skip) = self.refusal() {
            return Step::Done(RequestEnd::blocked(Blocked::Skip(skip)));
        }
        let reuses_lookup = matches!(self.checks, Checks::LookupPerOrigin | Checks::OncePerUrl);
        if reuses_lookup && self.resolved == Some(url.origin()) {
            return Step::Need(Need::Robots(url.clone()));
        }
        self.resolved = None;
        Step::Need(Need::Lookup(url.clone()))
    }

    pub fn advance<'i>(&mut self, input: Input<'i>) -> Step<RequestEnd<'i>> {
        match input {
            Input::Lookup(lookup) => self.after_lookup(lookup),
            Input::HostStopped(cause) => Step::Done(RequestEnd::Blocked {
                cause: Blocked::Skip(Skip::HostRateLimited),
                second_try: Some(retry_after(cause, self.access.method()).unwrap_or_default()),
            }),
            Input::Robots(robots) => self.after_robots(robots),
            Input::Exchange(exchange) => self.after_exchange(exchange),
            Input::Stream(_) | Input::Trial(_) => Step::Done(RequestEnd::Abandoned),
        }
    }

    fn refusal(&self) -> Option<Skip> {
        let url = &self.request.url;
        match self.access.refuses(url) {
            Some(Skip::HfSpace) if self.awake_space == Some(url.origin()) => None,
            refusal => refusal,
        }
    }

    fn after_lookup(&mut self, lookup: &Lookup) -> Step<RequestEnd<'static>> {
        if let Err(cause) = self.access.check_addresses(lookup) {
            return Step::Done(RequestEnd::blocked(cause));
        }
        self.resolved = Some(self.request.url.origin());
        if self.checks == Checks::LookupOnly {
            return self.clear_and_send();
        }
        Step::Need(Need::Robots(self.request.url.clone()))
    }

    fn after_robots(&mut self, robots: &Robots) -> Step<RequestEnd<'static>> {
        match robots.permits(&self.request.url) {
            Ok(()) => self.clear_and_send(),
            Err(cause) => Step::Done(RequestEnd::Blocked { cause, second_try: robots.second_try() }),
        }
    }

    fn clear_and_send(&mut self) -> Step<RequestEnd<'static>> {
        self.cleared = Some(self.request.url.clone());
        self.send()
    }

    fn send(&self) -> Step<RequestEnd<'static>> {
        Step::Need(Need::Send(self.request.clone()))
    }

    fn after_exchange<'i>(&mut self, exchange: &'i Exchange) -> Step<RequestEnd<'i>> {
        match self.retries.decide(exchange, self.access.method()) {
            RetryDecision::Retry => return self.send(),
            RetryDecision::Stop => return Step::Done(RequestEnd::RateLimited(exchange)),
            RetryDecision::Accept => {}
        }
        if !redirect::is_redirect(exchange) {
            return Step::Done(RequestEnd::Answered(exchange));
        }
        match self.redirect_policy.target(&self.request.url, exchange, self.redirects_followed, self.access.method()) {
            Ok(target) => {
                self.request.redirect_to(target);
                self.redirects_followed += 1;
                self.last_redirect_status = exchange.status;
                self.start()
            }
            Err(reason) => Step::Done(RequestEnd::RedirectNotFollowed(exchange, reason)),
        }
    }
}
