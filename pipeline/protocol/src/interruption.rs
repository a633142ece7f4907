//! What a stretch of an event stream that lacks the answer asks of a client: to answer a request, or to resume.

use std::time::Duration;

use census_model::evidence::{Ending, Received};
use sse_core::SseEvent;

use crate::{
    Awaited,
    jsonrpc::ServerRequest,
    stream::{Shape, decoder},
};

/// An event id goes back in a header, and servers refuse long ones.
const MAX_EVENT_ID_BYTES: usize = 4096;

#[derive(Debug, Clone, Default)]
pub(crate) struct Interruption {
    /// The request at which reading stopped.
    pub server_request: Option<ServerRequest>,
    /// The id of the last whole event.
    pub last_event_id: Option<String>,
    /// How long the server wants a client to wait before it resumes.
    pub retry: Option<Duration>,
    /// The server, or something on the way to it, has ended the stream.
    pub is_cut: bool,
}

impl Interruption {
    pub fn of(received: &Received, awaited: Awaited) -> Self {
        let is_cut = matches!(received.ending, Ending::Complete | Ending::ConnectionLost);
        let mut interruption = Self { is_cut, ..Self::default() };
        let body = received.body.bytes();
        if Shape::of(&body) != Some(Shape::Lines) {
            return interruption;
        }
        let mut decoder = decoder();
        let mut rest = &body[..];
        while let Some(event) = decoder.next(&mut rest) {
            match event {
                Ok(SseEvent::Retry(ms)) => interruption.retry = Some(Duration::from_millis(ms.into())),
                Ok(SseEvent::Message(message)) if matches!(awaited, Awaited::AnswerOrRequest(_)) => {
                    interruption.server_request = ServerRequest::find(&message.data).or(interruption.server_request);
                }
                _ => {}
            }
        }
        interruption.last_event_id = decoder.last_event_id().filter(|id| fits_a_header(id)).map(|id| id.to_string());
        interruption
    }

    /// Whether the server has said how its answer can still be had.
    pub fn invites_more(&self) -> bool {
        self.server_request.is_some() || (self.is_cut && self.last_event_id.is_some())
    }
}

fn fits_a_header(id: &str) -> bool {
    (1..=MAX_EVENT_ID_BYTES).contains(&id.len()) && id.bytes().all(|byte| matches!(byte, b' '..=b'~'))
}
