//! Turns an exchange into a [`Reply`] that the conversation can act on.
//!
//! The body is read first, and only then is the status judged: a result under a 500 is still a result.

use std::collections::BTreeSet;

use census_model::{
    Method,
    evidence::{Ending, Exchange, Received},
    json::Json,
    row::{Quirk, Reason},
};

use crate::{
    Awaited, Responder,
    interruption::Interruption,
    jsonrpc::{Payload, Response, RpcError},
    refusal, signatures,
    stream::{BYTE_ORDER_MARK, Shape, events},
};

/// What a body holds of what was awaited.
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
    /// What the stream asks of a client, if the answer is not in it.
    pub interruption: Interruption,
    /// It is a 403 whose headers or text say that a credential is wanted.
    pub names_credential: bool,
    pub sets_cookie: bool,
    pub request_had_cookie: bool,
    /// `None` for a stretch of a stream.
    pub responder: Option<Responder>,
    pub www_authenticate: Option<String>,
}

impl Reply {
    /// A reply with no content, as for a request that the visit's own rules ended.
    pub fn empty(reason: Reason, status: Option<u16>) -> Self {
        Self {
            content: Content::Nothing,
            reason,
            status,
            session: None,
            ms: 0,
            quirks: BTreeSet::new(),
            is_transient: false,
            interruption: Interruption::default(),
            names_credential: false,
            sets_cookie: false,
            request_had_cookie: false,
            responder: None,
            www_authenticate: None,
        }
    }

    pub fn of_stream(received: &Received, awaited: Awaited) -> Self {
        let mut reply = Self::empty(Reason::NotJsonRpc, None);
        reply.read_body(received, awaited);
        if let Some(reason) = failure_reason(received.ending) {
            // An error about an unknown request does not end a stream, yet says more than the silence after it.
            let keeps_error = reason == Reason::ReadTimeout && matches!(reply.content, Content::Error(_));
            if !keeps_error {
                reply = Self::empty(reason, None);
            }
        }
        reply.ms = received.ms;
        reply.is_transient = received.ending.is_network_failure();
        if awaited.answer_id().is_some() && !reply.has_answer() {
            reply.interruption = Interruption::of(received, awaited);
        }
        reply
    }

    pub fn of_exchange(exchange: &Exchange, awaited: Awaited, method: &Method) -> Self {
        let mut reply = Self::of_stream(&exchange.received, awaited);
        reply.status = exchange.status;
        reply.session = exchange.header("mcp-session-id").filter(|id| !id.is_empty()).map(str::to_owned);
        reply.responder = Some(Responder::of(exchange));
        reply.www_authenticate = exchange.header("www-authenticate").map(str::to_owned);
        reply.sets_cookie = exchange.header("set-cookie").is_some();
        reply.request_had_cookie = exchange.request.headers.contains_key("cookie");
        reply.names_credential = exchange.status == Some(403) && names_credential(exchange);
        reply.is_transient |= matches!(exchange.status, Some(500..));
        reply.reason = reply.reason_with_status(exchange, method);
        if matches!(reply.content, Content::Result(_) | Content::Endpoint(_)) {
            let is_json = Shape::of(&exchange.received.body.bytes()) == Some(Shape::Json);
            let right_type = if is_json { "application/json" } else { "text/event-stream" };
            reply.note_if(Quirk::WrongContentType, !exchange.has_content_type(right_type));
            reply.note_if(Quirk::ResultUnderErrorStatus, !exchange.is_success());
        }
        reply
    }

    pub fn is_success(&self) -> bool {
        matches!(self.status, Some(200..300))
    }

    /// Whether it holds what was awaited. An error that names no request is not that.
    pub fn has_answer(&self) -> bool {
        match &self.content {
            Content::Error(error) => error.has_our_id,
            Content::Result(_) | Content::Endpoint(_) => true,
            Content::Nothing => false,
        }
    }

    /// Whether an MCP server has given, or begun to give, what was asked for. Only then does its cookie go back.
    pub fn is_served(&self) -> bool {
        let has_begun = self.is_success() && self.interruption.invites_more();
        has_begun || matches!(self.content, Content::Result(_) | Content::Endpoint(_))
    }

    pub fn result(&self) -> Option<Json<'_>> {
        match &self.content {
            Content::Result(text) => Json::parse(text).ok(),
            _ => None,
        }
    }

    pub fn error(&self) -> Option<&RpcError> {
        match &self.content {
            Content::Error(error) => Some(error),
            _ => None,
        }
    }

    pub fn is_unknown_method(&self) -> bool {
        self.error().is_some_and(|error| error.code == RpcError::METHOD_NOT_FOUND)
    }

    /// The `protocolVersion` with which an `initialize` was answered.
    pub fn negotiated_version(&self) -> Option<String> {
        Some(self.result()?.string("protocolVersion")?.into_owned())
    }

    fn reason_with_status(&self, exchange: &Exchange, method: &Method) -> Reason {
        let is_from_the_server = matches!(self.content, Content::Result(_) | Content::Endpoint(_));
        let is_exempt = is_from_the_server && method.exempts_results_from_signatures;
        if !is_exempt && let Some(reason) = signatures::reason_for(exchange, method) {
            return reason;
        }
        if let Some(reason) = refusal::by_status(exchange) {
            return reason;
        }
        if self.content != Content::Nothing {
            return self.reason;
        }
        match exchange.status {
            Some(500..) => Reason::ServerError,
            _ if refusal::is_plain_error_about_credentials(exchange) => Reason::CredentialRequested,
            Some(400..) => Reason::HttpError,
            _ => self.reason,
        }
    }

    fn note_if(&mut self, quirk: Quirk, applies: bool) {
        if applies {
            self.quirks.insert(quirk);
        }
    }

    fn read_body(&mut self, received: &Received, awaited: Awaited) {
        let text = received.body.text();
        let shape = Shape::of(text.as_bytes());
        match (shape, awaited) {
            (Some(Shape::Markup), _) => self.reason = Reason::Html,
            (Some(Shape::Json), Awaited::Answer(id) | Awaited::AnswerOrRequest(id)) => {
                self.read_message(text.trim_start_matches(BYTE_ORDER_MARK), id);
            }
            (Some(Shape::Lines), _) => self.read_events(&text, awaited),
            _ => {}
        }
        if self.content != Content::Nothing {
            self.note_if(Quirk::ByteOrderMark, shape == Some(Shape::Json) && text.starts_with(BYTE_ORDER_MARK));
            self.note_if(Quirk::InvalidUtf8, !received.body.is_utf8());
            self.note_if(Quirk::UnrequestedEncoding, received.unlabelled_gzip);
        }
    }

    fn read_events(&mut self, text: &str, awaited: Awaited) {
        for event in events(text.as_bytes()) {
            let is_awaited = match awaited {
                Awaited::Answer(id) | Awaited::AnswerOrRequest(id) => self.read_message(&event.message.data, id),
                Awaited::Endpoint if event.message.event == "endpoint" => {
                    self.content = Content::Endpoint(event.message.data);
                    true
                }
                _ => false,
            };
            if is_awaited {
                self.note_if(Quirk::UnterminatedEvent, !event.is_terminated);
                return;
            }
        }
    }

    /// Takes what `text` says about request `id`, and tells whether it was the answer to it.
    fn read_message(&mut self, text: &str, id: u32) -> bool {
        let Some(response) = Response::find(text, id) else { return false };
        let has_our_id = response.id.is_some();
        self.note_if(Quirk::BatchOfOne, text.trim_start().starts_with('['));
        self.note_if(Quirk::IdAsString, response.id.is_some_and(Json::is_string));
        self.note_if(Quirk::NoJsonRpcMember, !response.is_versioned);
        match response.payload {
            Payload::Result(result) => {
                self.note_if(Quirk::LoneSurrogate, result.has_lone_surrogate());
                self.reason = Reason::NotMcpResult;
                self.content = Content::Result(result.text().to_owned());
            }
            Payload::Error(error) => {
                let error = RpcError::read(error, has_our_id);
                self.reason = error.reason();
                self.content = Content::Error(error);
            }
        }
        has_our_id
    }
}

/// Whether an MCP server has given, or begun to give, what `awaited` names.
pub fn is_served(exchange: &Exchange, awaited: Awaited) -> bool {
    let reply = Reply { status: exchange.status, ..Reply::of_stream(&exchange.received, awaited) };
    reply.is_served()
}

fn names_credential(exchange: &Exchange) -> bool {
    let body = exchange.received.body.text();
    let is_page = Shape::of(body.as_bytes()) == Some(Shape::Markup);
    exchange.header("www-authenticate").is_some() || (!is_page && refusal::mentions_credential(&body))
}

/// The reason that goes with a body which did not arrive whole.
pub(crate) fn failure_reason(ending: Ending) -> Option<Reason> {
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
