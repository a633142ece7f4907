//! Finding out which revision of the protocol a server speaks.

use serde_json::json;

use crate::{
    SECRET,
    corpus::{
        conduct::{ends_its_session, exactly, never_initializes, require},
        peers::{Legacy, default_list, legacy, legacy_except, modern},
        specimen::{Listener, Specimen},
    },
    mcp::{self, MODERN},
    wire::reply::{Reply, TEXT},
};

const DISCOVER: &str = "server/discover";

pub(super) fn all() -> Vec<Specimen> {
    vec![
        Specimen::new(
            "modern",
            "Speaks 2026-07-28 only, and checks each request's headers against its `_meta`.",
            complete_list!(
                "era": "modern", "transport": "streamable-http", "protocol_version": "2026-07-28",
                "protocol_versions_offered": ["2026-07-28"], "http_status": 200, "quirks": []
            ),
            modern,
        )
        .conduct(never_initializes),
        Specimen::new(
            "legacy",
            "Speaks 2025-11-25, and demands its session id and version on every request after the handshake.",
            complete_list!(
                "era": "legacy", "transport": "streamable-http", "protocol_version": "2025-11-25",
                "protocol_versions_offered": ["2026-07-28", "2025-11-25"], "http_status": 200, "had_query": false,
                "quirks": []
            ),
            legacy,
        )
        .conduct(ends_its_session),
        Specimen::new(
            "rust-sdk",
            "Is a real `rmcp` server on axum.",
            complete_list!("era": "modern", "transport": "streamable-http"),
            modern,
        )
        .listener(Listener::RustSdk),
        Specimen::new(
            "no-session",
            "Shakes hands but issues no session id.",
            complete_list!("era": "legacy"),
            |call| Legacy { session: None, ..Legacy::DEFAULT }.answer(call, default_list),
        )
        .conduct(|requests| exactly(requests, 0, "DELETE")),
        Specimen::new(
            "stray-session-ids",
            "Puts another session id on every answer; only the one from `initialize` works.",
            complete_list!("era": "legacy"),
            |call| if call.is("initialize") { legacy(call) } else { legacy(call).header("mcp-session-id", SECRET) },
        )
        .conduct(ends_its_session),
        Specimen::new(
            "older-version",
            "Answers the handshake with 2025-03-26 and holds the client to it.",
            complete_list!("protocol_version": "2025-03-26", "protocol_versions_offered": ["2026-07-28", "2025-11-25"]),
            |call| Legacy { version: "2025-03-26", ..Legacy::DEFAULT }.answer(call, default_list),
        ),
        Specimen::new(
            "handshake-names-modern",
            "Knows only the handshake, yet names 2026-07-28 in it.",
            complete_list!("era": "legacy", "protocol_version": "2026-07-28"),
            |call| Legacy { version: MODERN, ..Legacy::DEFAULT }.answer(call, default_list),
        ),
        Specimen::new(
            "offers-older-versions",
            "Answers discovery with -32022 and a list whose newest known version is 2025-06-18.",
            complete_list!(
                "era": "legacy", "protocol_version": "2025-06-18",
                "protocol_versions_offered": ["2026-07-28", "2025-06-18"]
            ),
            |call| {
                if call.is(DISCOVER) {
                    return mcp::unsupported_version(call, &["2025-03-26", "2040-02-02", "2025-06-18"]);
                }
                Legacy { version: "2025-06-18", ..Legacy::DEFAULT }.answer(call, default_list)
            },
        ),
        Specimen::new(
            "offers-refused-version",
            "Refuses its first request with -32022 while listing the very version that was sent.",
            complete_list!("era": "modern"),
            |call| if call.follows(DISCOVER) { modern(call) } else { mcp::unsupported_version(call, &[MODERN]) },
        )
        .conduct(never_initializes),
        Specimen::new(
            "future-versions-only",
            "Answers discovery with -32022 and no version that exists yet.",
            failed!("MCP_ERROR", "no_shared_version"),
            |call| legacy_except(call, DISCOVER, mcp::unsupported_version(call, &["2040-02-02"])),
        )
        .conduct(never_initializes),
        Specimen::new(
            "needs-capability",
            "Answers discovery with -32021, wanting elicitation.",
            failed!("MCP_ERROR", "missing_capability", "era": "modern"),
            |call| {
                let data = json!({"requiredCapabilities": {"elicitation": {}}});
                let error = json!({"code": mcp::MISSING_CAPABILITY, "message": "Elicitation is a must", "data": data});
                legacy_except(call, DISCOVER, mcp::error_object(call, 400, &error))
            },
        )
        .conduct(never_initializes),
        Specimen::new(
            "discover-unknown",
            "Answers discovery with -32601 under status 200, then shakes hands.",
            complete_list!("era": "legacy"),
            |call| legacy_except(call, DISCOVER, mcp::unknown_method(call, 200)),
        ),
        Specimen::new(
            "discover-500",
            "Answers discovery with 500, then shakes hands.",
            complete_list!("era": "legacy"),
            |call| legacy_except(call, DISCOVER, Reply::new(500, TEXT, "Unhandled method")),
        ),
        Specimen::new(
            "discover-401",
            "Answers discovery with 401, then shakes hands.",
            complete_list!("era": "legacy"),
            |call| legacy_except(call, DISCOVER, Reply::empty(401).header("www-authenticate", "Bearer")),
        ),
        Specimen::new(
            "discover-dropped",
            "Drops the connection on discovery, then shakes hands.",
            complete_list!("era": "legacy"),
            |call| legacy_except(call, DISCOVER, Reply::hang_up()),
        ),
        Specimen::new(
            "discover-silent",
            "Never answers discovery, but shakes hands.",
            complete_list!("era": "legacy"),
            |call| legacy_except(call, DISCOVER, Reply::silence()),
        ),
        Specimen::new(
            "chatty-acknowledgement",
            "Answers `notifications/initialized` with 200 and a body.",
            complete_list!(),
            |call| legacy_except(call, "notifications/initialized", Reply::new(200, TEXT, "Noted.")),
        ),
        Specimen::new("delete-refused", "Answers DELETE with 405.", complete_list!(), |call| {
            legacy_except(call, "DELETE", Reply::empty(405))
        })
        .conduct(ends_its_session),
        Specimen::new(
            "listed-with-secrets",
            "Is listed with a password, a query and a fragment, none of which may be sent.",
            complete_list!("had_query": true),
            legacy,
        )
        .listed_with_secrets()
        .conduct(|requests| require(requests.iter().all(|seen| seen.query().is_none()), "sent the listed query")),
    ]
}
