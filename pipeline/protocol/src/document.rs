//! Fetches one JSON document for a script, under the same checks and pacing as a conversation.

use census_model::{
    Digest, Method, Timestamp,
    evidence::{Exchange, Lookup},
    json::Json,
    row::{Reason, Skip},
};
use url::Url;

use crate::{
    AccessPolicy, Input, Machine, ProbeRequest, Query, Step,
    guarded::{Checks, GuardedRequest, RequestEnd},
    policy::Blocked,
    redirect::{RedirectPolicy, RedirectScope},
    refusal,
    reply::failure_reason,
    request::Call,
    retry::retry_after,
    script::SchedulingHint,
    signatures,
    stream::{BYTE_ORDER_MARK, Shape},
};

/// What a document is, which decides how it may be asked for.
#[derive(Debug, Clone, PartialEq)]
pub enum Wanted {
    /// From a server that is being measured.
    Published,
    /// As that, but over https unless the publisher has allowed its address.
    Key,
    /// A document of authorization, which clients follow to any host.
    WellKnown,
    /// From an API that the publisher configured, which robots.txt does not speak of.
    FromService,
    /// The same, in answer to a POST.
    Answer(Query),
}

/// Why there is no document.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Miss {
    Skipped(Skip),
    Failed(Reason),
    NotHttps,
}

impl Miss {
    pub fn reason(self) -> Option<Reason> {
        match self {
            Self::Failed(reason) => Some(reason),
            Self::Skipped(_) | Self::NotHttps => None,
        }
    }
}

/// What came of asking for a document.
#[derive(Debug, Clone)]
pub struct Document {
    /// After any redirects.
    pub url: Url,
    pub status: Option<u16>,
    /// When it was asked for, if it was.
    pub asked: Option<Timestamp>,
    /// Its text, and the hash of its bytes.
    pub content: Result<(String, Digest), Miss>,
}

impl Document {
    pub fn missed(url: Url, miss: Miss) -> Self {
        Self { url, status: None, asked: None, content: Err(miss) }
    }

    pub fn json(&self) -> Result<Json<'_>, Miss> {
        let (text, _) = self.content.as_ref().map_err(|miss| *miss)?;
        Json::parse(text).map_err(|_| Miss::Failed(Reason::GarbledJson))
    }
}

pub(crate) struct Fetched {
    pub document: Document,
    pub hint: SchedulingHint,
}

/// The machine for one document.
pub(crate) struct DocumentFetch<'a> {
    policy: &'a AccessPolicy,
    needs_https: bool,
    guarded: GuardedRequest<'a>,
}

impl<'a> DocumentFetch<'a> {
    pub fn new(url: Url, wanted: Wanted, policy: &'a AccessPolicy) -> Self {
        let needs_https = wanted == Wanted::Key;
        // Any other document, if it came from another host, would not be this one's word.
        let scope = if wanted == Wanted::WellKnown { RedirectScope::Anywhere } else { RedirectScope::SameHost };
        let (call, checks) = match wanted {
            Wanted::WellKnown => (Call::WellKnown, Checks::EveryRequest),
            Wanted::Published | Wanted::Key => (Call::Json, Checks::EveryRequest),
            Wanted::FromService => (Call::Service, Checks::LookupOnly),
            Wanted::Answer(query) => (Call::Query(query), Checks::LookupOnly),
        };
        let redirects = RedirectPolicy { limit: policy.method().limits.redirects, scope };
        let guarded = GuardedRequest::new(policy, checks, ProbeRequest::plain(url, call), redirects);
        Self { policy, needs_https, guarded }
    }

    fn url(&self) -> &Url {
        self.guarded.request().url()
    }

    /// An address that is blocked anyway keeps its own reason.
    fn lacks_https(&self, lookup: &Lookup) -> bool {
        self.needs_https
            && self.url().scheme() != "https"
            && self.policy.admits(lookup)
            && !self.policy.allows_explicitly(lookup)
    }

    fn after_request(&mut self, step: Step<RequestEnd<'_>>) -> Step<Fetched> {
        let end = match step {
            Step::Need(need) => return Step::Need(need),
            Step::Done(end) => end,
        };
        Step::Done(match end {
            RequestEnd::Answered(exchange) => self.answered(exchange, content_of(exchange, self.policy.method())),
            RequestEnd::RedirectNotFollowed(exchange, reason) => self.answered(exchange, Err(reason)),
            RequestEnd::RateLimited(exchange) => {
                let mut fetched = self.answered(exchange, Err(Reason::RateLimited));
                fetched.hint.stops_host = true;
                fetched
            }
            RequestEnd::Blocked { cause, second_try } => {
                let mut fetched = self.missed(match cause {
                    Blocked::Skip(skip) => Miss::Skipped(skip),
                    Blocked::Failed(reason) => Miss::Failed(reason),
                    Blocked::HostingStopped { .. } => Miss::Failed(Reason::HostingStopped),
                });
                fetched.hint.second_try = second_try;
                fetched
            }
            RequestEnd::Abandoned => self.abandon(),
        })
    }

    fn missed(&self, miss: Miss) -> Fetched {
        Fetched { document: Document::missed(self.url().clone(), miss), hint: SchedulingHint::default() }
    }

    fn answered(&self, exchange: &Exchange, content: Result<(String, Digest), Reason>) -> Fetched {
        let mut hint = SchedulingHint::default();
        if matches!(exchange.status, Some(429 | 500..)) || exchange.received.ending.is_network_failure() {
            hint.second_try = Some(retry_after(exchange, self.policy.method()).unwrap_or_default());
        }
        let document = Document {
            url: self.url().clone(),
            status: exchange.status,
            asked: Some(exchange.received.started),
            content: content.map_err(Miss::Failed),
        };
        Fetched { document, hint }
    }
}

fn content_of(exchange: &Exchange, method: &Method) -> Result<(String, Digest), Reason> {
    if let Some(reason) = signatures::reason_for(exchange, method).or_else(|| refusal::by_status(exchange)) {
        return Err(reason);
    }
    match exchange.status {
        Some(500..) => return Err(Reason::ServerError),
        Some(400..) => return Err(Reason::HttpError),
        _ => {}
    }
    if let Some(reason) = failure_reason(exchange.received.ending) {
        return Err(reason);
    }
    let bytes = exchange.received.body.bytes();
    match Shape::of(&bytes) {
        Some(Shape::Json) => {}
        Some(Shape::Markup) => return Err(Reason::Html),
        Some(Shape::Lines) | None => return Err(Reason::NotJson),
    }
    let text = str::from_utf8(&bytes).map_err(|_| Reason::GarbledJson)?.trim_start_matches(BYTE_ORDER_MARK);
    let json = Json::parse(text).map_err(|_| Reason::GarbledJson)?;
    json.check_depth_within(method.limits.nesting).map_err(|_| Reason::GarbledJson)?;
    Ok((text.to_owned(), Digest::of(&bytes)))
}

impl Machine for DocumentFetch<'_> {
    type Outcome = Fetched;

    fn start(&mut self) -> Step<Fetched> {
        let step = self.guarded.start();
        self.after_request(step)
    }

    fn advance(&mut self, input: Input<'_>) -> Step<Fetched> {
        if let Input::Lookup(lookup) = input
            && self.lacks_https(lookup)
        {
            return Step::Done(self.missed(Miss::NotHttps));
        }
        let step = self.guarded.advance(input);
        self.after_request(step)
    }

    fn abandon(&mut self) -> Fetched {
        self.missed(Miss::Skipped(Skip::NotObserved))
    }
}
