//! One exchange of an audit, with what the rules ask of it.

use census_model::{
    Method,
    evidence::{Ending, Exchange},
    json::Json,
    row::Reason,
    text::one_line,
};

use crate::{
    ProbeRequest,
    reply::{Content, Reply},
    request::Call,
    stream::BYTE_ORDER_MARK,
};

/// How much of a body a ruling quotes.
const EXCERPT_BYTES: usize = 1000;

pub(super) struct Answer {
    pub request: ProbeRequest,
    /// Only a well-known document keeps its whole body. What rules need of any other is in `reply`.
    pub exchange: Exchange,
    pub reply: Reply,
}

impl Answer {
    pub fn new(request: ProbeRequest, exchange: &Exchange, method: &Method) -> Self {
        let reply = Reply::of_exchange(exchange, request.awaited(), method);
        let exchange = if request.call == Call::WellKnown { exchange.clone() } else { excerpt_of(exchange) };
        Self { request, exchange, reply }
    }

    /// The exchange with only the start of its body.
    pub fn excerpt(&self) -> Exchange {
        excerpt_of(&self.exchange)
    }

    /// 0 if none came.
    pub fn status(&self) -> u16 {
        self.exchange.status.unwrap_or_default()
    }

    pub fn is_gateway_failure(&self) -> bool {
        matches!(self.status(), 502..=504)
    }

    pub fn has_timed_out(&self) -> bool {
        self.exchange.received.ending == Ending::ReadTimeout && self.reply.content == Content::Nothing
    }

    pub fn has_error(&self, code: i64) -> bool {
        self.reply.error().is_some_and(|error| error.code == code)
    }

    /// The content type without its parameters.
    pub fn media_type(&self) -> Option<&str> {
        self.exchange.header("content-type")?.split(';').next()
    }

    /// The answer in a few words.
    pub fn summary(&self) -> String {
        let status = self.status();
        if let Some(error) = self.reply.error() {
            format!("it answered {status} with error {}", error.code)
        } else if self.reply.result().is_some() {
            format!("it answered {status} with a result")
        } else if let Some(media_type) = self.media_type() {
            format!("it answered {status} with {}", one_line(media_type, 60))
        } else {
            format!("it answered {status}")
        }
    }

    /// Gives `read` the document, if the answer is a 200 with a JSON object.
    pub fn read_document<T>(&self, read: impl FnOnce(Json<'_>) -> T) -> Option<T> {
        if self.status() != 200 {
            return None;
        }
        let text = self.exchange.received.body.text();
        let document = Json::parse(text.trim_start_matches(BYTE_ORDER_MARK)).ok()?;
        if document.is_object() { Some(read(document)) } else { None }
    }

    pub fn is_document(&self) -> bool {
        self.read_document(|_| ()).is_some()
    }

    /// Why the answer says nothing about the server's conformance, if it does not.
    pub fn why_unusable(&self, method: &Method) -> Option<String> {
        let received = &self.exchange.received;
        if self.exchange.status.is_none() {
            return Some(received.ending.meaning().to_owned());
        }
        if self.was_turned_away() {
            return Some(self.reply.reason.meaning().to_owned());
        }
        if self.is_gateway_failure() {
            return Some("a gateway failed, which may pass".to_owned());
        }
        let limit = method.limits.robots_bytes;
        if self.status() == 200 && self.request.call == Call::WellKnown && received.body.size() >= limit {
            return Some(format!("the document is larger than the limit of {} KiB", limit / 1024));
        }
        let needs_body = !matches!(self.request.call, Call::Plain { .. });
        if needs_body && !received.ending.is_whole() && self.reply.content == Content::Nothing {
            return Some(received.ending.meaning().to_owned());
        }
        None
    }

    /// Whether something other than the server's own handling of the request gave the answer.
    pub fn was_turned_away(&self) -> bool {
        match self.reply.reason {
            Reason::BotChallenge | Reason::RateLimited => true,
            // A platform that routes by path has nothing at the well-known ones, so the document is absent.
            Reason::HostingStopped => self.request.call != Call::WellKnown || self.status() != 404,
            // A foreign origin is sent in order to be refused.
            Reason::HostRefused => !self.exchange.request.headers.contains_key("origin"),
            _ => false,
        }
    }
}

fn excerpt_of(exchange: &Exchange) -> Exchange {
    let text = exchange.received.body.text();
    let start = &text[..text.floor_char_boundary(EXCERPT_BYTES)];
    let mut excerpt = exchange.clone();
    excerpt.received.body = start.as_bytes().to_vec().into();
    excerpt
}
