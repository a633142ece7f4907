//! Sessions that are lost, and sessions that a load balancer ties to a cookie.

use serde_json::json;

use crate::{
    SECRET, SESSION_ID,
    corpus::{
        call::Call,
        conduct::{count, exactly, require},
        peers::{default_list, http_sse, legacy, legacy_except, legacy_with_list, page},
        specimen::{Specimen, on_second_host},
    },
    mcp,
    wire::{
        dns::Lookup,
        reply::{EVENT_STREAM, Reply, TEXT, event},
    },
};

fn session_not_found(call: &Call<'_>) -> Reply {
    mcp::error(call, 404, mcp::SERVER_ERROR, "Session not found")
}

fn with_cookie(reply: Reply) -> Reply {
    reply.header("set-cookie", format!("replica={SECRET}; Path=/; HttpOnly"))
}

fn has_cookie(call: &Call<'_>) -> bool {
    call.seen.header("cookie") == Some(&format!("replica={SECRET}"))
}

/// Cuts the stream of the first page after an event id that holds the session id, and puts its cookie into a cursor.
fn repeats_its_secrets(call: &Call<'_>) -> Reply {
    let cursor = format!("{SECRET}/2");
    if let Some(owed) = call.seen.header("last-event-id") {
        let Some(owed) = owed.strip_prefix(SESSION_ID) else { return mcp::no_session() };
        return Reply::new(200, EVENT_STREAM, event(owed));
    }
    if call.is("initialize") {
        return with_cookie(legacy(call));
    }
    legacy_with_list(call, |call| {
        if call.params()["cursor"] == cursor {
            return default_list(call);
        }
        let owed = page(call, &json!({"tools": [], "nextCursor": cursor}));
        owed.reframe(EVENT_STREAM, |message| format!("id: {SESSION_ID}{message}\nretry: 1\ndata:\n\n"))
    })
}

/// An error page for developers, which is not UTF-8.
fn quotes_the_request(call: &Call<'_>) -> Reply {
    let mut body = format!("{:?}", call.seen.headers).into_bytes();
    body.push(0xff);
    Reply::new(500, TEXT, body).header("server", format!("replica-{SECRET}"))
}

pub(super) fn all() -> Vec<Specimen> {
    vec![
        Specimen::new(
            "first-session-lost",
            "Restarts after the first handshake, and answers that session with 404.",
            complete_list!("quirks": []),
            |call| {
                let is_lost = count(call.earlier, "initialize") == 1 && !call.is("initialize");
                if is_lost { session_not_found(call) } else { legacy(call) }
            },
        )
        .conduct(|requests| exactly(requests, 2, "initialize")),
        Specimen::new(
            "every-session-lost",
            "Answers `tools/list` with 404 in every session.",
            incomplete_list!("error", null),
            |call| legacy_with_list(call, session_not_found),
        )
        .conduct(|requests| exactly(requests, 3, "initialize")),
        Specimen::new(
            "sticky-cookie",
            "Sets a cookie with its handshake, and finds the session only if that comes back.",
            complete_list!("quirks": []),
            |call| {
                if call.is("initialize") {
                    return with_cookie(legacy(call));
                }
                if has_cookie(call) { legacy(call) } else { mcp::no_session() }
            },
        )
        .taking_cookies(),
        Specimen::new(
            "sticky-cookie-sse",
            "Does the same on the old transport, where the cookie comes with the stream.",
            complete_list!("transport": "sse"),
            |call| {
                if call.is("GET") {
                    return with_cookie(http_sse(call));
                }
                if has_cookie(call) { http_sse(call) } else { Reply::empty(404) }
            },
        )
        .listed_as_sse()
        .taking_cookies(),
        Specimen::new(
            "repeats-secrets",
            "Repeats its session id in an event id and its cookie in a cursor. Both must go back, and never be stored.",
            complete_list!(),
            repeats_its_secrets,
        )
        .taking_cookies(),
        Specimen::new(
            "quotes-request",
            "Fails `tools/list` with a page that quotes the session id and the cookie, which must never be stored.",
            incomplete_list!("error", null),
            |call| {
                if call.is("initialize") {
                    with_cookie(legacy(call))
                } else {
                    legacy_with_list(call, quotes_the_request)
                }
            },
        )
        .taking_cookies(),
        Specimen::new(
            "cookie-with-refusal",
            "Sets a cookie as it refuses discovery, which must not come back.",
            complete_list!(),
            |call| legacy_except(call, "server/discover", with_cookie(mcp::no_session())),
        ),
        Specimen::new(
            "cookie-then-moved",
            "Sets a cookie with its handshake, then redirects to another host, which must not get it.",
            complete_list!("quirks": ["redirected"]),
            |call| {
                if on_second_host(&call.seen) {
                    return default_list(call);
                }
                legacy_with_list(call, |call| Reply::redirect(307, call.second_origin() + "/mcp"))
                    .map_success(with_cookie)
            },
        )
        .with_second_host(Lookup::LOOPBACK)
        .taking_cookies()
        .conduct(|requests| {
            let has_leaked = requests.iter().any(|seen| on_second_host(seen) && seen.header("cookie").is_some());
            require(!has_leaked, "sent the cookie to another host")
        }),
    ]
}
