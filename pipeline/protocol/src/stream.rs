//! Reads a body piece by piece, and knows when the rest cannot matter.
//!
//! The live prober asks a [`BodyScanner`] where to stop reading. `reply` then reads what was kept, live and in replay.

use std::num::NonZeroUsize;

use census_model::method::FixedLimits;
use sse_core::{MessageEvent, SseDecoder, SseEvent};

use crate::jsonrpc::{self, ServerRequest};

pub(crate) const BYTE_ORDER_MARK: &str = "\u{feff}";

/// What the reader of a body is waiting for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Awaited {
    /// The JSON-RPC answer with this id.
    Answer(u32),
    /// The same, or a request that the server makes before it.
    AnswerOrRequest(u32),
    /// The `endpoint` event of the old SSE transport.
    Endpoint,
    /// The text of robots.txt, or of a well-known document.
    Rules,
    /// A whole JSON document.
    Json,
    Nothing,
}

impl Awaited {
    /// The id of the JSON-RPC answer, if one is awaited.
    pub fn answer_id(self) -> Option<u32> {
        match self {
            Self::Answer(id) | Self::AnswerOrRequest(id) => Some(id),
            Self::Endpoint | Self::Rules | Self::Json | Self::Nothing => None,
        }
    }
}

/// What a body is by its first bytes, which are more often right than its content type.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shape {
    Json,
    Markup,
    /// An event stream, or text that reads as one with no events.
    Lines,
}

impl Shape {
    /// `None` while there is only white space, or part of a byte-order mark.
    pub(crate) fn of(body: &[u8]) -> Option<Self> {
        let mark = BYTE_ORDER_MARK.as_bytes();
        if mark.starts_with(body) {
            return None;
        }
        let content = body.strip_prefix(mark).unwrap_or(body).trim_ascii_start();
        Some(match content.first()? {
            b'{' | b'[' => Self::Json,
            b'<' => Self::Markup,
            _ => Self::Lines,
        })
    }
}

/// Decides, as a body grows, where reading can stop. The answer never depends on how the body was cut up.
pub struct BodyScanner {
    limits: &'static FixedLimits,
    awaited: Awaited,
    /// The content type is `text/event-stream`.
    is_labelled_stream: bool,
    decoder: SseDecoder,
    /// How much of the body the decoder has had.
    decoded_bytes: usize,
    has_met_request: bool,
}

impl BodyScanner {
    pub fn new(awaited: Awaited, is_labelled_stream: bool, limits: &'static FixedLimits) -> Self {
        Self { limits, awaited, is_labelled_stream, decoder: decoder(), decoded_bytes: 0, has_met_request: false }
    }

    /// Whether it stopped at a request of the server's, so that the answer is still to come on this stream.
    pub fn has_met_request(&self) -> bool {
        self.has_met_request
    }

    /// Given all of the body so far, the length at which it is enough.
    pub fn enough(&mut self, body: &[u8]) -> Option<usize> {
        let sample_bytes = self.limits.sample_bytes;
        // Looking at a bounded start keeps a body of endless white space from costing quadratic time.
        let shape = Shape::of(&body[..body.len().min(sample_bytes)]);
        let limit = match (self.awaited, shape) {
            // A stream that nobody waits on might never end.
            (Awaited::Nothing | Awaited::Rules | Awaited::Json, _) if self.is_labelled_stream => return Some(0),
            (Awaited::Json | Awaited::Answer(_) | Awaited::AnswerOrRequest(_), Some(Shape::Json)) => return None,
            (Awaited::Answer(_) | Awaited::AnswerOrRequest(_) | Awaited::Endpoint, Some(Shape::Lines) | None) => {
                return self.end_of_awaited_event(body);
            }
            (Awaited::Rules, Some(Shape::Json | Shape::Lines) | None) => self.limits.robots_bytes,
            _ => sample_bytes,
        };
        if body.len() > limit { Some(limit) } else { None }
    }

    fn end_of_awaited_event(&mut self, body: &[u8]) -> Option<usize> {
        let mut rest = &body[self.decoded_bytes..];
        while let Some(event) = next_message(&mut self.decoder, &mut rest) {
            let is_awaited = match self.awaited.answer_id() {
                Some(id) => jsonrpc::is_answer(&event.data, id),
                None => event.event == "endpoint",
            };
            if !is_awaited && matches!(self.awaited, Awaited::AnswerOrRequest(_)) {
                self.has_met_request = ServerRequest::find(&event.data).is_some();
            }
            if is_awaited || self.has_met_request {
                return Some(body.len() - rest.len());
            }
        }
        self.decoded_bytes = body.len();
        None
    }
}

pub(crate) fn decoder() -> SseDecoder {
    // Whoever reads the body bounds it, and that limit must be the one that is reached.
    SseDecoder::with_limit(NonZeroUsize::MAX)
}

fn next_message(decoder: &mut SseDecoder, rest: &mut &[u8]) -> Option<MessageEvent> {
    loop {
        if let Ok(SseEvent::Message(event)) = decoder.next(rest)? {
            return Some(event);
        }
    }
}

/// One event of a stream.
pub(crate) struct Event {
    pub message: MessageEvent,
    /// A blank line ended it. Browsers drop a last event that lacks one, and the census notes a quirk.
    pub is_terminated: bool,
}

pub(crate) fn events(mut body: &[u8]) -> impl Iterator<Item = Event> {
    let mut decoder = decoder();
    let mut blank_line = &b"\n\n"[..];
    std::iter::from_fn(move || {
        if let Some(message) = next_message(&mut decoder, &mut body) {
            return Some(Event { message, is_terminated: true });
        }
        let message = next_message(&mut decoder, &mut blank_line)?;
        Some(Event { message, is_terminated: false })
    })
}

#[cfg(test)]
mod tests {
    use census_model::Method;
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    const NOISE: [&str; 6] = [
        ": keep-alive\n\n",
        "id: 1\nretry: 5\ndata:\n\n",
        "data: {\"jsonrpc\":\"2.0\",\"id\":7,\"method\":\"ping\"}\n\n",
        "event: message\ndata: {\"jsonrpc\":\"2.0\",\"id\":6,\"result\":{}}\n\n",
        "data: é🔍 not JSON\n\n",
        "\n",
    ];

    proptest! {
        #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(2), ..ProptestConfig::default() })]

        #[test]
        fn the_answer_is_found_at_every_split_point(
            mark in prop::sample::select(&["", BYTE_ORDER_MARK][..]),
            noise in prop::collection::vec(prop::sample::select(&NOISE[..]), 0..5),
            line_end in prop::sample::select(&["\n", "\r\n", "\r"][..]),
        ) {
            let answer = "data: {\"jsonrpc\":\"2.0\",\ndata: \"id\":7,\"result\":{\"é\":1}}\n\n";
            let wanted = format!("{mark}{}{answer}", noise.concat()).replace('\n', line_end);
            let body = format!("{wanted}data: later{line_end}{line_end}").into_bytes();
            for split in 0..=body.len() {
                let mut scanner = BodyScanner::new(Awaited::Answer(7), true, &Method::V1.limits);
                let end = scanner.enough(&body[..split]).or_else(|| scanner.enough(&body)).unwrap();
                // The LF of the last CRLF may be left for the next stretch, where it is an empty line.
                prop_assert!(end == wanted.len() || (line_end == "\r\n" && end + 1 == wanted.len()));
                let last = events(&body[..end]).last().unwrap();
                prop_assert!(last.is_terminated && jsonrpc::is_answer(&last.message.data, 7));
            }
        }
    }
}
