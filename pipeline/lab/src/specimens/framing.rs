//! Good answers in awkward wrappings.

use crate::{
    corpus::{
        call::Call,
        peers::{legacy, modern},
        specimen::Specimen,
    },
    wire::reply::{Delivery, EVENT_STREAM, JSON, Reply, TEXT, event},
};

const CHATTER: &str = concat!(
    ": warming up\n\n",
    "id: 0\nretry: 3000\ndata:\n\n",
    "event: heartbeat\ndata: tick\n\n",
    "data: {\"jsonrpc\":\"2.0\",\"method\":\"notifications/tools/list_changed\"}\n\n",
    "data: {\"jsonrpc\":\"2.0\",\"id\":\"someone-else\",\"result\":{}}\n\n",
);

fn streamed(call: &Call<'_>, frame: impl FnOnce(&str) -> String) -> Reply {
    legacy(call).reframed(EVENT_STREAM, frame)
}

pub(super) fn all() -> Vec<Specimen> {
    vec![
        Specimen::new("event-stream", "Sends each answer as one event.", listed!("quirks": []), |call| {
            streamed(call, event)
        }),
        Specimen::new(
            "modern-event-stream",
            "Speaks 2026-07-28 and sends each answer as one event.",
            listed!("era": "modern"),
            |call| modern(call).reframed(EVENT_STREAM, event),
        ),
        Specimen::new("byte-by-byte", "Sends events with CRLF line ends, one byte to a chunk.", listed!(), |call| {
            streamed(call, |answer| event(&answer.replace("weather", "météo ☂")).replace('\n', "\r\n"))
                .if_answer(|reply| reply.delivered(Delivery::ByteByByte))
        }),
        Specimen::new("cr-line-ends", "Ends the lines of its events with a bare CR.", listed!(), |call| {
            streamed(call, |answer| event(answer).replace('\n', "\r"))
        }),
        Specimen::new("multi-line-data", "Spreads each answer over several `data` lines.", listed!(), |call| {
            streamed(call, |answer| event(&answer.replace(",\"", ",\ndata:\"")))
        }),
        Specimen::new(
            "unterminated-event",
            "Ends the stream without the blank line that ends an event.",
            listed!("quirks": ["unterminated_event"]),
            |call| streamed(call, |answer| format!("data: {answer}\n")),
        ),
        Specimen::new(
            "chatter-then-open",
            "Sends comments, a notification and another request's answer first, and never ends the stream.",
            listed!(),
            |call| {
                streamed(call, |answer| CHATTER.to_owned() + &event(answer))
                    .if_answer(|reply| reply.delivered(Delivery::LeftOpen))
            },
        ),
        Specimen::new(
            "request-with-same-id",
            "Sends a `ping` request with the client's id ahead of the answer.",
            listed!(),
            |call| {
                let ping = format!(r#"{{"jsonrpc":"2.0","id":{},"method":"ping"}}"#, call.id);
                streamed(call, |answer| event(&ping) + &event(answer))
            },
        ),
        Specimen::new(
            "events-labelled-json",
            "Sends an event stream under the content type of JSON.",
            listed!("quirks": ["wrong_content_type"]),
            |call| legacy(call).reframed(JSON, event),
        ),
        Specimen::new(
            "json-labelled-text",
            "Sends JSON as `text/plain`.",
            listed!("quirks": ["wrong_content_type"]),
            |call| legacy(call).reframed(TEXT, str::to_owned),
        ),
        Specimen::new(
            "byte-order-mark",
            "Starts its JSON with a byte-order mark.",
            listed!("quirks": ["byte_order_mark"]),
            |call| legacy(call).reframed(JSON, |answer| format!("\u{feff}{answer}")),
        ),
        Specimen::new("batch-of-one", "Wraps each answer in an array.", listed!("quirks": ["batch_of_one"]), |call| {
            legacy(call).reframed(JSON, |answer| format!("[{answer}]"))
        }),
        Specimen::new("quoted-id", "Echoes a numeric id as a string.", listed!("quirks": ["id_as_string"]), |call| {
            let id = &call.id;
            let quote = |answer: &str| answer.replacen(&format!(r#""id":{id}"#), &format!(r#""id":"{id}""#), 1);
            if id.is_number() { legacy(call).reframed(JSON, quote) } else { legacy(call) }
        }),
        Specimen::new(
            "result-under-400",
            "Sends good results with status 400.",
            listed!("http_status": 400, "quirks": ["result_under_error_status"]),
            |call| legacy(call).if_answer(|reply| Reply { status: 400, ..reply }),
        ),
        Specimen::new(
            "one-answer-per-connection",
            "Closes each keep-alive connection after one answer, without saying that it will.",
            listed!(),
            |call| legacy(call).delivered(Delivery::WholeThenClose),
        )
        .robots(|_| Reply::empty(404).delivered(Delivery::WholeThenClose)),
    ]
}
