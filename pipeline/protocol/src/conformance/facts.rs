//! What an audit saw.

use std::collections::BTreeMap;

use census_model::{
    Method,
    evidence::{Ending, Exchange},
    json::Json,
    row::{Era, ListStatus, Reason, Transport},
    text::one_line,
};
use census_toolset::Tool;
use serde::Serialize;

use super::Decided;
use crate::{
    Ask, Finding,
    ask::{Call, LEGACY, MODERN},
    reply::{Content, Reply},
};

const EXCERPT_BYTES: usize = 1000;

/// One request of the script.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Key {
    Anonymous,
    Initialize(&'static str),
    EndSession(&'static str),
    Initialized,
    UnknownLegacy,
    UnknownModern,
    DiscoverUnknown,
    DiscoverMismatched,
    GetStream,
    GetJson,
    GetRanked,
    Head,
    Options,
    Document(String),
}

pub(super) struct Seen {
    pub ask: Ask,
    pub exchange: Exchange,
    pub reply: Reply,
}

impl Seen {
    pub fn new(ask: Ask, exchange: &Exchange) -> Self {
        let reply = Reply::of_exchange(exchange, ask.awaited());
        let exchange = if ask.call == Call::Document { exchange.clone() } else { excerpt(exchange) };
        Self { ask, exchange, reply }
    }

    pub fn status(&self) -> u16 {
        self.exchange.status.unwrap_or_default()
    }

    pub fn error_code(&self) -> Option<i64> {
        if let Content::Error(error) = &self.reply.content { Some(error.code) } else { None }
    }

    /// The answer in a few words.
    pub fn summary(&self) -> String {
        let media_type = self.exchange.header("content-type").and_then(|stated| stated.split(';').next());
        let what = match (self.error_code(), self.reply.result(), media_type) {
            (Some(code), ..) => format!(" with error {code}"),
            (_, Some(_), _) => " with a result".to_owned(),
            (.., Some(media_type)) => format!(" with {}", one_line(media_type, 60)),
            _ => String::new(),
        };
        format!("it answered {}{what}", self.status())
    }

    /// The version that an `initialize` was answered with.
    pub fn negotiated(&self) -> Option<String> {
        Some(self.reply.result()?.string("protocolVersion")?.into_owned())
    }

    /// Fails if the answer says nothing about the server's conformance.
    fn usable(&self, method: &Method) -> Result<&Self, Decided<'_>> {
        let Exchange { status, received, .. } = &self.exchange;
        let needs_body = !matches!(self.ask.call, Call::Plain { .. });
        let why = match (status, self.reply.reason) {
            (None, _) => received.ending.meaning(),
            (_, reason @ (Reason::BotChallenge | Reason::RateLimited)) => reason.meaning(),
            (Some(502..=504), _) => "a gateway failed, which may pass",
            (Some(200), _) if self.ask.call == Call::Document && received.body.size() >= method.limits.robots_bytes => {
                &format!("the document is larger than the limit of {} KiB", method.limits.robots_bytes >> 10)
            }
            _ if needs_body
                && !matches!(received.ending, Ending::Complete | Ending::Enough)
                && self.reply.content == Content::Nothing =>
            {
                received.ending.meaning()
            }
            _ => return Ok(self),
        };
        Err(Decided::not_checked(why, Some(self)))
    }
}

pub(super) fn excerpt(exchange: &Exchange) -> Exchange {
    let mut short = exchange.clone();
    let text = exchange.received.body.text();
    short.received.body = text.as_bytes()[..text.floor_char_boundary(EXCERPT_BYTES)].to_vec().into();
    short
}

/// Whether a server took one protocol version, when asked for that one alone.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct VersionAnswer {
    pub version: &'static str,
    /// Null if that could not be learned.
    pub accepted: Option<bool>,
}

pub(super) struct Facts {
    pub method: &'static Method,
    pub finding: Finding,
    /// The census's own exchanges, in order.
    pub conversation: Vec<Seen>,
    /// Each answer, or why the request was not made.
    pub answers: BTreeMap<Key, Result<Seen, &'static str>>,
    pub has_credentials: bool,
}

impl Facts {
    pub fn new(method: &'static Method) -> Self {
        Self {
            method,
            finding: Finding::default(),
            conversation: Vec::new(),
            answers: BTreeMap::new(),
            has_credentials: false,
        }
    }

    pub fn has_responded(&self) -> bool {
        self.finding.reason.is_none()
    }

    pub fn is_on_old_sse(&self) -> bool {
        self.finding.transport == Some(Transport::Sse)
    }

    pub fn is_modern(&self) -> bool {
        self.has_responded() && self.finding.era == Some(Era::Modern)
    }

    pub fn seen(&self, key: &Key) -> Option<&Seen> {
        self.answers.get(key)?.as_ref().ok()
    }

    /// The answer, if it can decide a rule.
    pub fn answer(&self, key: &Key) -> Result<&Seen, Decided<'_>> {
        match self.answers.get(key) {
            Some(Ok(seen)) => seen.usable(self.method),
            Some(Err(why)) => Err(Decided::not_checked(format!("it was not asked: {why}"), None)),
            None if self.has_responded() => Err(Decided::not_checked("the host stopped us before it was asked", None)),
            None => Err(Decided::not_checked("it needs a credential", None)),
        }
    }

    /// The same for a request that a refusal for want of a credential cannot decide.
    pub fn open_answer(&self, key: &Key) -> Result<&Seen, Decided<'_>> {
        if self.is_on_old_sse() {
            return Err(Decided::not_applicable("it uses the old HTTP+SSE transport"));
        }
        let seen = self.answer(key)?;
        match seen.status() {
            401 | 403 => Err(Decided::not_checked("it needs a credential", Some(seen))),
            300..=399 => Err(Decided::not_checked("it redirects elsewhere", Some(seen))),
            _ => Ok(seen),
        }
    }

    /// The exchange that opened the conversation, with its result.
    pub fn opening(&self) -> Result<(&Seen, Json<'_>), Decided<'_>> {
        let mut openings =
            self.conversation.iter().filter(|seen| matches!(seen.ask.call, Call::Discover | Call::Initialize { .. }));
        let opened = openings.next_back().filter(|_| self.has_responded());
        opened
            .and_then(|seen| Some((seen, seen.reply.result()?)))
            .ok_or_else(|| Decided::not_checked("it needs a credential", None))
    }

    pub fn tool_pages(&self) -> impl DoubleEndedIterator<Item = &Seen> {
        self.conversation.iter().filter(|seen| matches!(seen.ask.call, Call::ListTools { .. }))
    }

    /// The whole list, and its first page.
    pub fn tools(&self) -> Result<(&[Tool], &Seen), Decided<'_>> {
        let list = self.finding.tools.as_ref().filter(|list| list.status == ListStatus::Ok);
        match (
            list.and_then(|list| list.tools.as_deref()),
            self.tool_pages().find(|page| page.reply.result().is_some()),
        ) {
            (Some([]), _) => Err(Decided::not_applicable("it has no tools")),
            (Some(tools), Some(page)) => Ok((tools, page)),
            _ if !self.declares_tools()? => Err(Decided::not_applicable("it declares no tools")),
            _ => Err(Decided::not_checked("its tools could not be read whole", self.tool_pages().next_back())),
        }
    }

    pub fn declares_tools(&self) -> Result<bool, Decided<'_>> {
        Ok(self.opening()?.1.get("capabilities").and_then(|it| it.get("tools")).is_some_and(Json::is_object))
    }

    /// The first `initialize` of the script that opened a session of the legacy era.
    pub fn legacy_opening(&self) -> Option<&'static str> {
        LEGACY.into_iter().find(|version| self.seen(&Key::Initialize(version)).and_then(Seen::negotiated).is_some())
    }

    pub fn versions(&self) -> Vec<VersionAnswer> {
        let discovery = self.conversation.iter().rfind(|seen| seen.ask.call == Call::Discover);
        let is_decided = |seen: &&Seen| seen.usable(self.method).is_ok() && !matches!(seen.status(), 401 | 403 | 500..);
        let modern = discovery.filter(is_decided).filter(|_| self.has_responded()).map(|_| self.is_modern());
        let legacy = LEGACY.map(|version| {
            let asked = self.seen(&Key::Initialize(version)).filter(is_decided);
            let in_conversation = (self.finding.version.as_deref() == Some(version)).then_some(true);
            (version, in_conversation.or(asked.map(|seen| seen.negotiated().as_deref() == Some(version))))
        });
        [(MODERN, modern)]
            .into_iter()
            .chain(legacy)
            .map(|(version, accepted)| VersionAnswer { version, accepted })
            .collect()
    }

    /// The 401 that a caller with no credential gets.
    pub fn refusal(&self) -> Option<&Seen> {
        let own = self.conversation.iter().rev().filter(|_| !self.has_credentials);
        own.chain(self.seen(&Key::Anonymous)).find(|seen| seen.status() == 401)
    }
}
