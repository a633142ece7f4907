//! Answers that come only after the client has answered a request of the server's, or has resumed the stream.

use std::time::Duration;

use serde_json::{Value, json};

use crate::{
    SESSION_ID,
    corpus::{
        call::Call,
        conduct::{Conduct, count, exactly, require},
        peers::{default_list, http_sse, legacy, legacy_with_list},
        specimen::Specimen,
    },
    mcp,
    wire::{
        reply::{Delivery, EVENT_STREAM, Reply, event},
        request::Seen,
    },
};

const RETRY: Duration = Duration::from_millis(200);

fn text_of(reply: &Reply) -> String {
    String::from_utf8_lossy(&reply.body).into_owned()
}

/// A request whose id holds the stream and the message that are owed, so that the script needs no state.
fn request_before(method: &str, stream: usize, owed: &Reply) -> String {
    let id = format!("{stream} {}", text_of(owed));
    event(&json!({"jsonrpc": "2.0", "id": id, "method": method}).to_string())
}

/// Opens a stream with a request, and holds `owed` back until that is answered.
fn after_asking(call: &Call<'_>, method: &str, owed: Reply) -> Reply {
    let (number, pieces) = call.open_stream();
    let body = request_before(method, number, &owed).into_bytes();
    Reply { body, ..owed }.header("content-type", EVENT_STREAM).with_delivery(Delivery::Relay(pieces))
}

/// Sends the message that waited for this answer. `None` if the call is no answer.
fn release(call: &Call<'_>) -> Option<Reply> {
    call.seen.answer.as_ref()?;
    let (number, owed) = call.id.as_str()?.split_once(' ')?;
    let stream = call.stream(number.parse().ok()?)?;
    stream.send(event(owed).into_bytes()).ok()?;
    Some(Reply::empty(202))
}

fn asks_before(call: &Call<'_>, answered: &str, method: &str) -> Reply {
    if call.is(answered) {
        return after_asking(call, method, legacy(call));
    }
    if call.seen.header("mcp-session-id") == Some(SESSION_ID)
        && let Some(accepted) = release(call)
    {
        return accepted;
    }
    legacy(call)
}

fn pings_on_the_old_stream(call: &Call<'_>) -> Reply {
    if let Some(accepted) = release(call) {
        return accepted;
    }
    if call.is("tools/list")
        && let Some(stream) = call.stream(0)
        && stream.send(request_before("ping", 0, &default_list(call)).into_bytes()).is_ok()
    {
        return Reply::empty(202);
    }
    http_sse(call)
}

fn floods_with_pings(call: &Call<'_>) -> Reply {
    let ping = |id: u32| event(&json!({"jsonrpc": "2.0", "id": id, "method": "ping"}).to_string());
    let pings: String = (0..100).map(ping).collect();
    default_list(call).reframe(EVENT_STREAM, |list| pings + &event(list))
}

/// Ends the stream after an event whose id holds the message that is owed.
fn hang_up(owed: Reply, retry: Duration) -> Reply {
    owed.reframe(EVENT_STREAM, |message| format!("id: {message}\nretry: {}\ndata:\n\n", retry.as_millis()))
}

/// What a resumed stream owes. `None` if the call resumes none in its session.
fn owed_after_resuming(call: &Call<'_>) -> Option<Reply> {
    if !call.is("GET") || call.seen.header("mcp-session-id") != Some(SESSION_ID) {
        return None;
    }
    Some(Reply::new(200, EVENT_STREAM, call.seen.header("last-event-id")?))
}

fn hangs_up_before(call: &Call<'_>, answered: &str) -> Reply {
    if let Some(owed) = owed_after_resuming(call) {
        return owed.reframe(EVENT_STREAM, event);
    }
    if call.is(answered) { hang_up(legacy(call), RETRY) } else { legacy(call) }
}

fn answers(requests: &[Seen]) -> Vec<&Value> {
    requests.iter().filter_map(|seen| seen.answer.as_ref()).collect()
}

fn answers_one_ping(requests: &[Seen]) -> Conduct {
    let is_right = matches!(answers(requests)[..], [answer] if answer["result"] == json!({}));
    require(is_right, "did not answer the ping once, with an empty result")
}

fn resumes_after_the_retry(requests: &[Seen]) -> Conduct {
    exactly(requests, 1, "GET")?;
    let is_early = |pair: &[Seen]| pair[1].header("last-event-id").is_some() && pair[1].at - pair[0].at < RETRY;
    require(!requests.windows(2).any(is_early), "resumed sooner than `retry` allows")
}

pub(super) fn all() -> Vec<Specimen> {
    vec![
        Specimen::new(
            "pings-before-list",
            "Pings on the stream of `tools/list`, and waits for the answer.",
            complete_list!("quirks": []),
            |call| asks_before(call, "tools/list", "ping"),
        )
        .conduct(answers_one_ping),
        Specimen::new(
            "pings-before-handshake",
            "Does the same on the stream of `initialize`, whose head names the session.",
            complete_list!("quirks": []),
            |call| asks_before(call, "initialize", "ping"),
        )
        .conduct(answers_one_ping),
        Specimen::new("pings-on-sse", "Does the same on the old transport.", complete_list!(), pings_on_the_old_stream)
            .listed_as_sse()
            .conduct(answers_one_ping),
        Specimen::new(
            "asks-for-roots",
            "Asks for roots, which the client never offered, and waits to be told so.",
            complete_list!(),
            |call| asks_before(call, "tools/list", "roots/list"),
        )
        .conduct(|requests| {
            let is_right = matches!(answers(requests)[..], [answer] if answer["error"]["code"] == -32601);
            require(is_right, "did not answer once, with -32601")
        }),
        Specimen::new("ping-flood", "Sends 100 pings before its list, and waits for none.", complete_list!(), |call| {
            if call.seen.answer.is_some() { Reply::empty(202) } else { legacy_with_list(call, floods_with_pings) }
        })
        .conduct(|requests| require(answers(requests).len() <= 5, "answered more than five")),
        Specimen::new(
            "list-on-resumed-stream",
            "Hangs up on `tools/list` after an event id, and answers on the resumed stream.",
            complete_list!("quirks": [], "http_status": 200),
            |call| hangs_up_before(call, "tools/list"),
        )
        .conduct(resumes_after_the_retry),
        Specimen::new(
            "handshake-on-resumed-stream",
            "Does the same for `initialize`.",
            complete_list!("quirks": [], "http_status": 200),
            |call| hangs_up_before(call, "initialize"),
        )
        .conduct(resumes_after_the_retry),
        Specimen::new(
            "always-hangs-up",
            "Hangs up on `tools/list`, and on every stream that resumes it.",
            incomplete_list!("timeout", null),
            |call| match owed_after_resuming(call) {
                Some(owed) => hang_up(owed, Duration::ZERO),
                None => legacy_with_list(call, |call| hang_up(default_list(call), Duration::ZERO)),
            },
        )
        .conduct(|requests| require(count(requests, "GET") <= 10, "resumed more than five times in a try")),
        Specimen::new(
            "resume-in-an-hour",
            "Hangs up on `tools/list` with a `retry` of an hour.",
            incomplete_list!("timeout", null),
            |call| legacy_with_list(call, |call| hang_up(default_list(call), Duration::from_secs(3600))),
        )
        .conduct(|requests| exactly(requests, 0, "GET")),
        Specimen::new(
            "resume-refused",
            "Hangs up on `initialize` after an event id, and answers a GET with 405.",
            failed!("UNREACHABLE", "connection_lost"),
            |call| match call.seen.rpc.as_deref() {
                Some("initialize") => hang_up(legacy(call), Duration::ZERO),
                Some(_) => mcp::no_session(),
                None => mcp::wrong_http_method(),
            },
        ),
    ]
}
