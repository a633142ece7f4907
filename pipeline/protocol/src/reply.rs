//! What an answer says: the body is read first, and only then is the status judged.

use std::collections::BTreeSet;

use census_model::{
    evidence::{Ending, Exchange, Received},
    json::Json,
    row::{Quirk, Reason},
};

use crate::{
    Awaited, refusal,
    stream::{BYTE_ORDER_MARK, Shape, events},
};

/// A JSON-RPC error.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct RpcError {
    pub code: i64,
    /// The versions in `data.supported`.
    pub supported: Vec<String>,
    /// It carries the id of our request, and not null.
    pub is_addressed: bool,
    asks_for_credential: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Content {
    /// The JSON text of the result.
    Result(String),
    Error(RpcError),
    /// The data of an `endpoint` event.
    Endpoint(String),
    Nothing,
}

/// An answer, understood.
#[derive(Debug, Clone)]
pub(crate) struct Reply {
    pub content: Content,
    /// Why this is no success, should its content turn out not to be what was asked for.
    pub reason: Reason,
    pub status: Option<u16>,
    pub session: Option<String>,
    pub ms: u32,
    pub quirks: BTreeSet<Quirk>,
    /// The failure may pass: the network failed, or the status was 5xx.
    pub is_transient: bool,
}

impl Reply {
    /// The reply to a request that the visit's own rules ended.
    pub fn ended(reason: Reason, status: Option<u16>) -> Self {
        let quirks = BTreeSet::new();
        Self { content: Content::Nothing, reason, status, session: None, ms: 0, quirks, is_transient: false }
    }

    pub fn of_stream(received: &Received, awaited: Awaited) -> Self {
        let mut reply = Self::ended(Reason::NotJsonRpc, None);
        (reply.ms, reply.is_transient) = (received.ms, received.ending.is_network_failure());
        match failure(received.ending) {
            Some(reason) => {
                // An error about an unknown request does not end a stream, yet says more than the silence after it.
                reply.read_body(received, awaited);
                if reason != Reason::ReadTimeout || !matches!(reply.content, Content::Error(_)) {
                    (reply.content, reply.reason, reply.quirks) = (Content::Nothing, reason, BTreeSet::new());
                }
            }
            None => reply.read_body(received, awaited),
        }
        reply
    }

    pub fn of_exchange(exchange: &Exchange, awaited: Awaited) -> Self {
        let mut reply = Self::of_stream(&exchange.received, awaited);
        reply.status = exchange.status;
        reply.session = exchange.header("mcp-session-id").filter(|id| !id.is_empty()).map(str::to_owned);
        reply.is_transient |= matches!(exchange.status, Some(500..));
        reply.reason = refusal::by_status(exchange).unwrap_or_else(|| reply.reason_beside(exchange));
        if matches!(reply.content, Content::Result(_) | Content::Endpoint(_)) {
            let is_json = Shape::of(&exchange.received.body.bytes()) == Some(Shape::Json);
            let is_labelled = exchange.has_content_type(if is_json { "application/json" } else { "text/event-stream" });
            reply.note(Quirk::WrongContentType, !is_labelled);
            reply.note(Quirk::ResultUnderErrorStatus, !exchange.is_success());
        }
        reply
    }

    pub fn is_success(&self) -> bool {
        matches!(self.status, Some(200..300))
    }

    pub fn result(&self) -> Option<Json<'_>> {
        match &self.content {
            Content::Result(text) => Json::parse(text).ok(),
            _ => None,
        }
    }

    fn reason_beside(&self, exchange: &Exchange) -> Reason {
        match exchange.status {
            _ if self.content != Content::Nothing => self.reason,
            Some(500..) => Reason::ServerError,
            _ if refusal::is_plain_error_about_credentials(exchange) => Reason::CredentialRequested,
            Some(400..) => Reason::HttpError,
            _ => self.reason,
        }
    }

    fn note(&mut self, quirk: Quirk, applies: bool) {
        self.quirks.extend(applies.then_some(quirk));
    }

    fn read_body(&mut self, received: &Received, awaited: Awaited) {
        let text = received.body.text();
        match (Shape::of(text.as_bytes()), awaited) {
            (Some(Shape::Markup), _) => self.reason = Reason::Html,
            (Some(Shape::Json), Awaited::Answer(id)) => {
                _ = self.read_message(text.trim_start_matches(BYTE_ORDER_MARK), id)
            }
            (Some(Shape::Lines), _) => self.read_events(&text, awaited),
            _ => {}
        }
        if self.content != Content::Nothing {
            let is_json = Shape::of(text.as_bytes()) == Some(Shape::Json);
            self.note(Quirk::ByteOrderMark, is_json && text.starts_with(BYTE_ORDER_MARK));
            self.note(Quirk::InvalidUtf8, !received.body.is_utf8());
            self.note(Quirk::UnrequestedEncoding, received.unlabelled_gzip);
        }
    }

    fn read_events(&mut self, text: &str, awaited: Awaited) {
        for (event, is_terminated) in events(text.as_bytes()) {
            let is_awaited = match awaited {
                Awaited::Answer(id) => self.read_message(&event.data, id),
                Awaited::Endpoint if event.event == "endpoint" => {
                    self.content = Content::Endpoint(event.data);
                    true
                }
                _ => false,
            };
            if is_awaited {
                return self.note(Quirk::UnterminatedEvent, !is_terminated);
            }
        }
    }

    /// Takes what `text` says about request `id`, and tells whether it was the answer to it.
    fn read_message(&mut self, text: &str, id: u32) -> bool {
        let Some(message) = Message::find(text, id) else { return false };
        self.note(Quirk::BatchOfOne, text.trim_start().starts_with('['));
        self.note(Quirk::IdAsString, message.id.is_some_and(Json::is_string));
        self.note(Quirk::NoJsonRpcMember, !message.is_versioned);
        (self.content, self.reason) = match message.payload {
            Ok(result) => {
                self.note(Quirk::LoneSurrogate, result.has_lone_surrogate());
                (Content::Result(result.text().to_owned()), Reason::NotMcpResult)
            }
            Err(error) => {
                let error = RpcError::read(error, message.id.is_some());
                let reason = error.reason();
                (Content::Error(error), reason)
            }
        };
        message.id.is_some()
    }
}

/// The reason that goes with a body which did not arrive whole.
pub(crate) fn failure(ending: Ending) -> Option<Reason> {
    Some(match ending {
        Ending::Complete | Ending::Enough => return None,
        Ending::TooLarge => Reason::TooLarge,
        Ending::ConnectionRefused => Reason::ConnectionRefused,
        Ending::HostUnreachable => Reason::HostUnreachable,
        Ending::Tls => Reason::Tls,
        Ending::ConnectTimeout => Reason::ConnectTimeout,
        Ending::ReadTimeout => Reason::ReadTimeout,
        Ending::ConnectionLost => Reason::ConnectionLost,
        Ending::NotHttp => Reason::NotHttp,
        Ending::Undecodable => Reason::Undecodable,
    })
}

/// Whether `text` is the JSON-RPC answer to request `id`.
pub(crate) fn is_answer(text: &str, id: u32) -> bool {
    Message::find(text, id).is_some_and(|message| message.id.is_some())
}

struct Message<'a> {
    /// Ours, or `None` in an error about a request whose id the server could not tell.
    id: Option<Json<'a>>,
    is_versioned: bool,
    payload: Result<Json<'a>, Json<'a>>,
}

impl<'a> Message<'a> {
    fn find(text: &'a str, id: u32) -> Option<Self> {
        let json = Json::parse(text).ok()?;
        std::iter::once(json).chain(json.items()).find_map(|candidate| Self::read(candidate, id))
    }

    fn read(json: Json<'a>, our_id: u32) -> Option<Self> {
        let members = json.pick(["jsonrpc", "id", "result", "error"]);
        let [version, id, result, error] = members.map(|member| member.filter(|value| !value.is_null()));
        let is_versioned = version.and_then(Json::as_str).is_some_and(|version| version == "2.0");
        let is_ours = |id: &Json| id.as_number().or_else(|| id.as_str()?.parse().ok()) == Some(our_id.into());
        let id = id.filter(is_ours);
        let payload = match (result, error) {
            (_, Some(error)) if is_versioned || (id.is_some() && error.is_object()) => Err(error),
            (Some(result), None) if id.is_some() => Ok(result),
            _ if id.is_some() && is_versioned => Ok(members[2]?),
            _ => return None,
        };
        Some(Self { id, is_versioned, payload })
    }
}

impl RpcError {
    pub const UNSUPPORTED_VERSION: i64 = -32022;
    pub const MISSING_CAPABILITY: i64 = -32021;
    pub const HEADER_MISMATCH: i64 = -32020;
    const METHOD_NOT_FOUND: i64 = -32601;
    const INTERNAL_ERROR: i64 = -32603;
    const PARSE_ERROR: i64 = -32700;

    fn read(error: Json<'_>, is_addressed: bool) -> Self {
        let [code, message, data] = error.pick(["code", "message", "data"]);
        let code = code.and_then(Json::as_number).unwrap_or(0.0) as i64;
        let listed = data.and_then(|data| data.get("supported")).into_iter().flat_map(Json::items);
        // A parser's "invalid token" is no request for one.
        let asks_for_credential = !matches!(code, Self::PARSE_ERROR | Self::METHOD_NOT_FOUND)
            && (code == 401
                || message.unwrap_or(error).as_str().is_some_and(|text| {
                    refusal::asks_for_credential(&text) && (code != Self::INTERNAL_ERROR || refusal::is_a_demand(&text))
                }));
        let supported = listed.filter_map(|version| Some(version.as_str()?.into_owned())).take(64).collect();
        Self { code, supported, is_addressed, asks_for_credential }
    }

    pub fn reason(&self) -> Reason {
        match self.code {
            _ if self.asks_for_credential => Reason::CredentialRequested,
            Self::UNSUPPORTED_VERSION => Reason::NoSharedVersion,
            Self::MISSING_CAPABILITY => Reason::MissingCapability,
            Self::HEADER_MISMATCH => Reason::HeaderMismatch,
            _ => Reason::RpcError,
        }
    }
}
