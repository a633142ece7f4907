//! Reading a body piece by piece, and knowing when the rest cannot matter.

use std::num::NonZeroUsize;

use census_model::{endpoint::MAX_URL_BYTES, mask::Masker, method::FixedLimits};
use sse_core::{MessageEvent, SseDecoder, SseEvent};

use crate::reply;

pub(crate) const BYTE_ORDER_MARK: &str = "\u{feff}";

const MOST_ENDPOINT_LINES: usize = 4;

/// What the reader of a body is waiting for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Awaited {
    /// The JSON-RPC answer with this id.
    Answer(u32),
    /// The `endpoint` event of the old SSE transport.
    Endpoint,
    /// The text of robots.txt.
    Rules,
    /// A whole JSON document.
    Json,
    Nothing,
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
        if BYTE_ORDER_MARK.as_bytes().starts_with(body) {
            return None;
        }
        Some(match body.strip_prefix(BYTE_ORDER_MARK.as_bytes()).unwrap_or(body).trim_ascii_start().first()? {
            b'{' | b'[' => Self::Json,
            b'<' => Self::Markup,
            _ => Self::Lines,
        })
    }
}

/// Decides, as a body grows, where reading can stop. The answer never depends on how the body was cut up.
pub struct Watch {
    limits: &'static FixedLimits,
    awaited: Awaited,
    is_labelled_stream: bool,
    decoder: SseDecoder,
    decoded: usize,
}

impl Watch {
    pub fn new(awaited: Awaited, is_labelled_stream: bool, limits: &'static FixedLimits) -> Self {
        Self { limits, awaited, is_labelled_stream, decoder: decoder(), decoded: 0 }
    }

    /// Given all of the body so far, the length at which it is enough.
    pub fn enough(&mut self, body: &[u8]) -> Option<usize> {
        let at_most = |limit| (body.len() > limit).then_some(limit);
        // Looking at a bounded start keeps a body of endless white space from costing quadratic time.
        let shape = || Shape::of(&body[..body.len().min(self.limits.sample_bytes)]);
        match self.awaited {
            Awaited::Nothing | Awaited::Rules | Awaited::Json if self.is_labelled_stream => Some(0),
            Awaited::Json if shape() == Some(Shape::Json) => None,
            Awaited::Json => at_most(self.limits.sample_bytes),
            Awaited::Nothing => at_most(self.limits.sample_bytes),
            Awaited::Rules if shape() == Some(Shape::Markup) => at_most(self.limits.sample_bytes),
            Awaited::Rules => at_most(self.limits.robots_bytes),
            Awaited::Answer(_) | Awaited::Endpoint => match shape() {
                Some(Shape::Markup) => at_most(self.limits.sample_bytes),
                Some(Shape::Json) if self.awaited == Awaited::Endpoint => at_most(self.limits.sample_bytes),
                Some(Shape::Json) => None,
                Some(Shape::Lines) | None => self.end_of_awaited_event(body),
            },
        }
    }

    fn end_of_awaited_event(&mut self, body: &[u8]) -> Option<usize> {
        let mut rest = &body[self.decoded..];
        while let Some(event) = next_event(&mut self.decoder, &mut rest) {
            let is_awaited = match self.awaited {
                Awaited::Answer(id) => reply::is_answer(&event.data, id),
                _ => event.event == "endpoint",
            };
            if is_awaited {
                return Some(body.len() - rest.len());
            }
        }
        self.decoded = body.len();
        None
    }
}

fn decoder() -> SseDecoder {
    // Whoever reads the body bounds it, and that limit must be the one that is reached.
    SseDecoder::with_limit(NonZeroUsize::MAX)
}

fn next_event(decoder: &mut SseDecoder, rest: &mut &[u8]) -> Option<MessageEvent> {
    loop {
        if let Ok(SseEvent::Message(event)) = decoder.next(rest)? {
            return Some(event);
        }
    }
}

/// The events of a body, each with whether a blank line ended it.
pub(crate) fn events(mut body: &[u8]) -> impl Iterator<Item = (MessageEvent, bool)> {
    let mut decoder = decoder();
    let mut ending = &b"\n\n"[..];
    std::iter::from_fn(move || match next_event(&mut decoder, &mut body) {
        Some(event) => Some((event, true)),
        None => next_event(&mut decoder, &mut ending).map(|event| (event, false)),
    })
}

/// Masks the URL of every `endpoint` event, whole or cut off, and leaves all other bytes as they are.
pub fn mask_endpoint_events(body: Vec<u8>, masker: &mut Masker) -> Vec<u8> {
    if Shape::of(&body) != Some(Shape::Lines) || memchr::memmem::find(&body, b"endpoint").is_none() {
        return body;
    }
    let start = if body.starts_with(BYTE_ORDER_MARK.as_bytes()) { BYTE_ORDER_MARK.len() } else { 0 };
    let mut masked = body[..start].to_vec();
    let mut rest = &body[start..];
    let mut allowance = 0..MOST_ENDPOINT_LINES;
    while !rest.is_empty() {
        let length = lines(rest).take_while(|(line, _)| !line.is_empty()).map(|(line, end)| line.len() + end.len());
        let event;
        (event, rest) = rest.split_at(length.sum::<usize>().max(1));
        let is_endpoint = lines(event).any(|(line, _)| matches!(line, b"event: endpoint" | b"event:endpoint"));
        let mut is_first = true;
        for (line, end) in lines(event) {
            match line.strip_prefix(b"data:").filter(|_| is_endpoint).map(String::from_utf8_lossy) {
                Some(data) => {
                    // Placeholders can be longer than what they hide, so only so much is masked and the rest dropped.
                    let hidden = match allowance.next().filter(|_| data.len() <= MAX_URL_BYTES) {
                        Some(_) if is_first => masker.url(data.trim()),
                        Some(_) => masker.value(data.trim()),
                        None if data.len() > MAX_URL_BYTES => "about:too-long".to_owned(),
                        None => String::new(),
                    };
                    masked.extend(["data:", if hidden.is_empty() { "" } else { " " }, &hidden].concat().bytes());
                    is_first = false;
                }
                None => masked.extend(line),
            }
            masked.extend(end);
        }
    }
    masked
}

/// Each line and its ending, which is CRLF, CR, LF or nothing.
fn lines(mut text: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    std::iter::from_fn(move || {
        let (line, rest) = text.split_at(memchr::memchr2(b'\r', b'\n', text).unwrap_or(text.len()));
        let end;
        (end, text) = rest.split_at(if rest.starts_with(b"\r\n") { 2 } else { rest.len().min(1) });
        (line.len() + end.len() > 0).then_some((line, end))
    })
}

#[cfg(test)]
mod tests {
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
                let mut watch = Watch::new(Awaited::Answer(7), true, &census_model::Method::V1.limits);
                let end = watch.enough(&body[..split]).or_else(|| watch.enough(&body)).unwrap();
                // The LF of the last CRLF may be left for the next stretch, where it is an empty line.
                prop_assert!(end == wanted.len() || (line_end == "\r\n" && end + 1 == wanted.len()));
                let (last, is_terminated) = events(&body[..end]).last().unwrap();
                prop_assert!(is_terminated && reply::is_answer(&last.data, 7));
            }
        }
    }

    #[test]
    fn masking_cannot_make_a_body_much_larger() {
        let event = |parameters| format!("event: endpoint\ndata: /?{}\n\n", "a&".repeat(parameters));
        for body in [event(100_000), event(1000).repeat(100)] {
            assert!(mask_endpoint_events(body.clone().into(), &mut Masker::default()).len() < body.len());
        }
    }

    #[test]
    fn only_endpoint_events_are_masked() {
        let body =
            "data: /a?keep=endpoint\r\n\r\ndata:/m?s=secret\r\nevent: endpoint\r\n\r\nevent:endpoint\ndata: /m?s=secr";
        let masked = mask_endpoint_events(body.into(), &mut Masker::default());
        assert_eq!(
            String::from_utf8(masked).unwrap(),
            "data: /a?keep=endpoint\r\n\r\ndata: /m?s=MASKED-1\r\nevent: endpoint\r\n\r\nevent:endpoint\ndata: \
             /m?s=MASKED-2"
        );
    }
}
