//! An answer that did not come with the response to its request, and what a client does until it has it.
//!
//! On the old transport every answer comes on the one stream. On Streamable HTTP a server may first make requests of
//! its own, or hang up once it has sent an event id. The method bounds the answers and the resumptions.

use std::time::Duration;

use census_model::{evidence::Received, method::ConversationRules, row::Reason};

use super::{Action, Conversation};
use crate::{
    Awaited, ProbeRequest,
    reply::{Content, Reply},
    request::{Call, Dialect},
};

/// What the official clients wait if the server names no `retry`.
const DEFAULT_RETRY: Duration = Duration::from_secs(1);

#[derive(Debug)]
pub(super) struct Awaiting {
    request: ProbeRequest,
    /// Of the response to `request`.
    status: Option<u16>,
    session: Option<String>,
    /// The time of the exchanges so far, without the census's own pauses.
    ms: u32,
    last_event_id: Option<String>,
    retry: Duration,
    waited: Duration,
    answers_sent: u8,
    resumptions: u8,
}

impl Awaiting {
    fn new(request: &ProbeRequest, response: &Reply) -> Self {
        Self {
            request: request.clone(),
            status: response.status,
            session: response.session.clone(),
            ms: 0,
            last_event_id: None,
            retry: DEFAULT_RETRY,
            waited: Duration::ZERO,
            answers_sent: 0,
            resumptions: 0,
        }
    }

    fn add(&mut self, stretch: &Reply) {
        self.ms = self.ms.saturating_add(stretch.ms);
        self.retry = stretch.interruption.retry.unwrap_or(self.retry);
        if let Some(id) = &stretch.interruption.last_event_id {
            self.last_event_id = Some(id.clone());
        }
    }

    fn awaited(&self, rules: &ConversationRules) -> Awaited {
        if self.answers_sent < rules.server_requests {
            Awaited::AnswerOrRequest(self.request.id)
        } else {
            Awaited::Answer(self.request.id)
        }
    }

    fn may_resume(&self, rules: &ConversationRules) -> bool {
        self.resumptions < rules.resumptions && self.waited + self.retry <= rules.resumption_waits
    }
}

impl Conversation {
    /// Takes the response to `request`, and waits on if the answer can still come.
    pub(super) fn after_response(&mut self, request: &ProbeRequest, reply: Reply) -> Action {
        if request.awaited().answer_id().is_none() {
            return self.dispatch(request, reply);
        }
        if self.uses_old_sse() && is_acknowledgement(&reply) {
            self.awaiting = Some(Awaiting { ms: reply.ms, ..Awaiting::new(request, &reply) });
            return self.listen();
        }
        let is_interrupted = reply.interruption.server_request.is_some() || (self.resumes() && reply.is_served());
        if !is_interrupted || reply.has_answer() {
            return self.dispatch(request, reply);
        }
        if let (Call::Initialize { .. }, Some(session)) = (&request.call, &reply.session) {
            self.dialect = Dialect::Initializing { session: session.clone() };
        }
        self.awaiting = Some(Awaiting::new(request, &reply));
        self.after_stretch(reply)
    }

    /// Takes what the open stream gave.
    pub fn on_stream(&mut self, received: &Received) -> Action {
        let Some(awaiting) = &self.awaiting else { return Action::NotObserved };
        let stretch = Reply::of_stream(received, awaiting.awaited(self.rules()));
        self.after_stretch(stretch)
    }

    pub(super) fn listen(&self) -> Action {
        match &self.awaiting {
            Some(awaiting) => Action::Listen(awaiting.awaited(self.rules())),
            None => Action::NotObserved,
        }
    }

    pub(super) fn after_resume(&mut self, reply: Reply) -> Action {
        if reply.is_success() || reply.status.is_none() || reply.has_answer() {
            return self.after_stretch(reply);
        }
        if self.may_replace_session(&reply) {
            self.awaiting = None;
            return self.replace_session();
        }
        // The refusal is of the GET. What happened to the request is that its stream was cut.
        self.stop_waiting(cut_off(Reason::ConnectionLost))
    }

    fn after_stretch(&mut self, stretch: Reply) -> Action {
        let rules = self.rules();
        let resumes = self.resumes();
        let Some(awaiting) = &mut self.awaiting else { return Action::NotObserved };
        awaiting.add(&stretch);
        if let Some(request) = &stretch.interruption.server_request {
            awaiting.answers_sent += 1;
            return self.send(Call::Answer(request.clone()));
        }
        let is_resumable = resumes && stretch.interruption.is_cut;
        let Some(last_event_id) = awaiting.last_event_id.clone().filter(|_| is_resumable) else {
            return self.stop_waiting(stretch);
        };
        if !awaiting.may_resume(rules) {
            return self.stop_waiting(cut_off(Reason::ReadTimeout));
        }
        awaiting.resumptions += 1;
        awaiting.waited += awaiting.retry;
        let stops_at_requests = matches!(awaiting.awaited(rules), Awaited::AnswerOrRequest(_));
        let call = Call::Resume { last_event_id, after: awaiting.retry };
        Action::Send(ProbeRequest { stops_at_requests, ..self.request(call) })
    }

    /// Goes on as if `reply` had been the response to the request.
    fn stop_waiting(&mut self, reply: Reply) -> Action {
        let Some(Awaiting { request, status, session, ms, .. }) = self.awaiting.take() else {
            return Action::NotObserved;
        };
        self.dispatch(&request, Reply { status, session, ms, ..reply })
    }

    /// Neither the modern era nor the old transport has resumption.
    fn resumes(&self) -> bool {
        self.rules().resumptions > 0 && self.dialect != Dialect::Modern && !self.uses_old_sse()
    }
}

fn cut_off(reason: Reason) -> Reply {
    Reply { is_transient: true, ..Reply::empty(reason, None) }
}

/// On the old transport, a POST is only acknowledged, and its answer comes on the stream.
fn is_acknowledgement(reply: &Reply) -> bool {
    // Some servers answer the POST only once the stream has been read.
    let is_silent = reply.status.is_none() && reply.reason == Reason::ReadTimeout;
    (reply.is_success() || is_silent) && reply.content == Content::Nothing
}
