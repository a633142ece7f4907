//! Fetches one JSON document, under the same policy, robots.txt and manners as a conversation.

use std::time::Duration;

use census_model::{
    Digest, Timestamp,
    endpoint::host_of,
    evidence::Exchange,
    json::Json,
    row::{Reason, Skip},
};
use url::Url;

use crate::{
    AccessPolicy, Ask, Input, Machine, Need, Query, Step,
    ask::{Call, Dialect},
    policy::Barred,
    redirect,
    refusal::{self, Manners, Patience, retry_after},
    reply,
    script::Afterwards,
    stream::{BYTE_ORDER_MARK, Shape},
};

/// What a document is, which decides how it may be asked for.
#[derive(Debug, Clone, PartialEq)]
pub enum Wanted {
    /// From a server that is being measured.
    Published,
    /// As that, but over https unless the publisher has allowed its address.
    Key,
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
        if let Self::Failed(reason) = self { Some(reason) } else { None }
    }
}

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

pub(crate) struct Fetch<'a> {
    policy: &'a AccessPolicy,
    wanted: Wanted,
    ask: Ask,
    redirects: u8,
    patience: Patience,
    afterwards: Afterwards,
}

type Fetched = Step<(Document, Afterwards)>;

impl<'a> Fetch<'a> {
    pub fn new(url: Url, wanted: Wanted, policy: &'a AccessPolicy) -> Self {
        let call = match &wanted {
            Wanted::Answer(query) => Call::Query(query.clone()),
            Wanted::FromService => Call::Service,
            Wanted::Published | Wanted::Key => Call::Json,
        };
        let ask = Ask { url, call, id: 0, dialect: Dialect::Opening };
        Self { policy, wanted, ask, redirects: 0, patience: Patience::default(), afterwards: Afterwards::default() }
    }

    fn send(&self) -> Fetched {
        Step::Need(Need::Send(self.ask.clone()))
    }

    fn miss(&self, miss: Miss) -> Fetched {
        Step::Done((Document::missed(self.ask.url.clone(), miss), self.afterwards))
    }

    fn bar(&mut self, barred: Barred) -> Fetched {
        if matches!(barred, Barred::Failed(_) | Barred::Skip(Skip::NoAddressFamily | Skip::HostRateLimited)) {
            self.afterwards.may_pass_after(Duration::ZERO);
        }
        self.miss(match barred {
            Barred::Skip(skip) => Miss::Skipped(skip),
            Barred::Failed(reason) => Miss::Failed(reason),
        })
    }

    fn after_exchange(&mut self, exchange: &Exchange) -> Fetched {
        let content =
            match (self.patience.judge(exchange, self.policy.method()), redirect::target(&self.ask.url, exchange)) {
                (Manners::Retry, _) => return self.send(),
                (Manners::Stop, _) => {
                    self.afterwards.stops_host = true;
                    Err(Reason::RateLimited)
                }
                (_, Some(Err(reason))) => Err(reason),
                (_, Some(Ok(to))) if host_of(&to) != host_of(&self.ask.url) => Err(Reason::RedirectRefused),
                (_, Some(Ok(_))) if self.redirects == self.policy.method().limits.redirects => {
                    Err(Reason::TooManyRedirects)
                }
                (_, Some(Ok(to))) => {
                    (self.ask.url, self.redirects) = (to, self.redirects + 1);
                    return self.start();
                }
                (_, None) => content_of(exchange),
            };
        if matches!(exchange.status, Some(429 | 500..)) || exchange.received.ending.is_network_failure() {
            self.afterwards.may_pass_after(retry_after(exchange).unwrap_or_default());
        }
        let url = self.ask.url.clone();
        let asked = Some(exchange.received.started);
        let content = content.map_err(Miss::Failed);
        Step::Done((Document { url, status: exchange.status, asked, content }, self.afterwards))
    }
}

fn content_of(exchange: &Exchange) -> Result<(String, Digest), Reason> {
    let bytes = exchange.received.body.bytes();
    let by_status = refusal::by_status(exchange).or(match exchange.status {
        Some(500..) => Some(Reason::ServerError),
        Some(400..) => Some(Reason::HttpError),
        _ => None,
    });
    by_status.or(reply::failure(exchange.received.ending)).map_or(Ok(()), Err)?;
    match (Shape::of(&bytes), str::from_utf8(&bytes).map(|text| text.trim_start_matches(BYTE_ORDER_MARK))) {
        (Some(Shape::Json), Ok(text)) if Json::parse(text).is_ok_and(|json| json.check_depth().is_ok()) => {
            Ok((text.to_owned(), Digest::of(&bytes)))
        }
        (Some(Shape::Json), _) => Err(Reason::GarbledJson),
        (Some(Shape::Markup), _) => Err(Reason::Html),
        _ => Err(Reason::NotJson),
    }
}

impl Machine for Fetch<'_> {
    type Outcome = (Document, Afterwards);

    fn start(&mut self) -> Fetched {
        match self.policy.refuses(&self.ask.url) {
            Some(skip) => self.bar(Barred::Skip(skip)),
            None => Step::Need(Need::Lookup(self.ask.url.clone())),
        }
    }

    fn advance(&mut self, input: Input<'_>) -> Fetched {
        match input {
            Input::Lookup(lookup) => match (self.policy.judge(lookup), &self.wanted) {
                (Err(barred), _) => self.bar(barred),
                (_, Wanted::Key) if self.ask.url.scheme() != "https" && !self.policy.was_allowed(lookup) => {
                    self.miss(Miss::NotHttps)
                }
                (_, Wanted::Key | Wanted::Published) => Step::Need(Need::Robots(self.ask.url.clone())),
                _ => self.send(),
            },
            Input::HostStopped(cause) => {
                self.afterwards.may_pass_after(retry_after(cause).unwrap_or_default());
                self.bar(Barred::Skip(Skip::HostRateLimited))
            }
            Input::Robots(robots) => {
                robots.wait().into_iter().for_each(|wait| self.afterwards.may_pass_after(wait));
                match robots.permits(&self.ask.url) {
                    Ok(()) => self.send(),
                    Err(barred) => self.bar(barred),
                }
            }
            Input::Exchange(exchange) => self.after_exchange(exchange),
            _ => Step::Done(self.abandon()),
        }
    }

    fn abandon(&mut self) -> Self::Outcome {
        (Document::missed(self.ask.url.clone(), Miss::Skipped(Skip::NotObserved)), self.afterwards)
    }
}
