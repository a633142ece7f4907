//! Good answers in awkward wrappings.

use crate::{
    corpus::{
        call::Call,
        peers::{legacy, modern},
        specimen::Specimen,
    },
    wire::reply::{Delivery, EVENT_STREAM, JSON, Reply, TEXT, event},
};

/// Events that a client must pass over while it waits for its answer.
const CHATTER: &str = concat!(
    ": warming up\n\n",
    "id: 0\nretry: 3000\ndata:\n\n",
    "event: heartbeat\ndata: tick\n\n",
    "data: {\"jsonrpc\":\"2.0\",\"method\":\"notifications/tools/list_changed\"}\n\n",
    "data: {\"jsonrpc\":\"2.0\",\"id\":\"someone-else\",\"result\":{}}\n\n",
);

/// The default legacy server, with each answer put in an event stream by `frame`.
fn streamed(call: &Call<'_>, frame: impl FnOnce(&str) -> String) -> Reply {
    legacy(call).reframe(EVENT_STREAM, frame)
}

fn quoted_id(call: &Call<'_>) -> Reply {
    if !call.id.is_number() {
        return legacy(call);
    }
    let as_number = format!(r#""id":{}"#, call.id);
    let as_string = format!(r#""id":"{}""#, call.id);
    legacy(call).reframe(JSON, |answer| answer.replacen(&as_number, &as_string, 1))
}

pub(super) fn all() -> Vec<Specimen> {
    vec![
        Specimen::new("event-stream", "Sends each answer as one event.", complete_list!("quirks": []), |call| {
            streamed(call, event)
        }),
        Specimen::new(
            "modern-event-stream",
            "Speaks 2026-07-28 and sends each answer as one event.",
            complete_list!("era": "modern"),
            |call| modern(call).reframe(EVENT_STREAM, event),
        ),
        Specimen::new(
            "byte-by-byte",
            "Sends events with CRLF line ends, one byte to a chunk.",
            complete_list!(),
            |call| {
                streamed(call, |answer| event(&answer.replace("weather", "météo ☂")).replace('\n', "\r\n"))
                    .map_success(|reply| reply.with_delivery(Delivery::ByteByByte))
            },
        ),
        Specimen::new("cr-line-ends", "Ends the lines of its events with a bare CR.", complete_list!(), |call| {
            streamed(call, |answer| event(answer).replace('\n', "\r"))
        }),
        Specimen::new("multi-line-data", "Spreads each answer over several `data` lines.", complete_list!(), |call| {
            streamed(call, |answer| event(&answer.replace(",\"", ",\ndata:\"")))
        }),
        Specimen::new(
            "unterminated-event",
            "Ends the stream without the blank line that ends an event.",
            complete_list!("quirks": ["unterminated_event"]),
            |call| streamed(call, |answer| format!("data: {answer}\n")),
        ),
        Specimen::new(
            "chatter-then-open",
            "Sends comments, a notification and another request's answer first, and never ends the stream.",
            complete_list!(),
            |call| {
                streamed(call, |answer| CHATTER.to_owned() + &event(answer))
                    .map_success(|reply| reply.with_delivery(Delivery::LeftOpen))
            },
        ),
        Specimen::new(
            "request-with-same-id",
            "Sends a `ping` request with the client's id ahead of the answer.",
            complete_list!(),
            |call| {
                let ping = format!(r#"{{"jsonrpc":"2.0","id":{},"method":"ping"}}"#, call.id);
                streamed(call, |answer| event(&ping) + &event(answer))
            },
        ),
        Specimen::new(
            "events-labelled-json",
            "Sends an event stream under the content type of JSON.",
            complete_list!("quirks": ["wrong_content_type"]),
            |call| legacy(call).reframe(JSON, event),
        ),
        Specimen::new(
            "json-labelled-text",
            "Sends JSON as `text/plain`.",
            complete_list!("quirks": ["wrong_content_type"]),
            |call| legacy(call).reframe(TEXT, str::to_owned),
        ),
        Specimen::new(
            "byte-order-mark",
            "Starts its JSON with a byte-order mark.",
            complete_list!("quirks": ["byte_order_mark"]),
            |call| legacy(call).reframe(JSON, |answer| format!("\u{feff}{answer}")),
        ),
        Specimen::new(
            "batch-of-one",
            "Wraps each answer in an array.",
            complete_list!("quirks": ["batch_of_one"]),
            |call| legacy(call).reframe(JSON, |answer| format!("[{answer}]")),
        ),
        Specimen::new(
            "quoted-id",
            "Echoes a numeric id as a string.",
            complete_list!("quirks": ["id_as_string"]),
            quoted_id,
        ),
        Specimen::new(
            "result-under-400",
            "Sends good results with status 400.",
            complete_list!("http_status": 400, "quirks": ["result_under_error_status"]),
            |call| legacy(call).map_success(|reply| Reply { status: 400, ..reply }),
        ),
        Specimen::new(
            "one-answer-per-connection",
            "Closes each keep-alive connection after one answer, without saying that it will.",
            complete_list!(),
            |call| legacy(call).with_delivery(Delivery::WholeThenClose),
        )
        .robots(|_| Reply::empty(404).with_delivery(Delivery::WholeThenClose)),
    ]
}
