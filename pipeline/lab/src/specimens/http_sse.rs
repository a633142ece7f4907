//! The HTTP+SSE transport of 2024-11-05, and listings that name the wrong transport.

use crate::{
    corpus::{
        conduct::{exactly, require},
        peers::{INBOX, endpoint_event, http_sse, legacy},
        specimen::{Specimen, on_second_host},
    },
    wire::{
        dns::Lookup,
        reply::{Reply, TEXT},
    },
};

pub(super) fn all() -> Vec<Specimen> {
    vec![
        Specimen::new(
            "sse",
            "Speaks HTTP+SSE and is listed as `sse`.",
            complete_list!("transport": "sse", "era": "legacy", "protocol_version": "2024-11-05"),
            http_sse,
        )
        .listed_as_sse()
        .conduct(|requests| exactly(requests, 0, "server/discover")),
        Specimen::new(
            "sse-listed-as-streamable",
            "Speaks HTTP+SSE, and answers a POST to its listed URL with 405.",
            complete_list!("transport": "sse", "era": "legacy", "protocol_version": "2024-11-05"),
            http_sse,
        ),
        Specimen::new(
            "streamable-listed-as-sse",
            "Is listed as `sse`, but refuses GET and speaks Streamable HTTP.",
            complete_list!("transport": "streamable-http", "era": "legacy"),
            legacy,
        )
        .listed_as_sse()
        .conduct(|requests| exactly(requests, 1, "GET")),
        Specimen::new(
            "file-bucket",
            "Takes no POST, and answers a GET with the 403 that a file store gives for any missing file.",
            failed!("NOT_MCP", "http_error", "http_status": 405),
            |call| Reply::empty(if call.is("POST") { 405 } else { 403 }),
        ),
        Specimen::new(
            "sse-wants-key",
            "Takes no POST, and answers a GET with a 403 that asks for a key.",
            failed!("AUTH_REQUIRED", "forbidden"),
            |call| if call.is("POST") { Reply::empty(405) } else { Reply::new(403, TEXT, "An API key is needed.") },
        ),
        Specimen::new(
            "sse-absolute-endpoint",
            "Names its own origin in full in the `endpoint` event.",
            complete_list!("transport": "sse"),
            |call| match call.seen.header("host") {
                Some(authority) if call.is("GET") => endpoint_event(call, &format!("http://{authority}")),
                _ => http_sse(call),
            },
        )
        .listed_as_sse(),
        Specimen::new(
            "sse-foreign-endpoint",
            "Names another origin in the `endpoint` event.",
            failed!("SSE_ENDPOINT_ONLY", "post_url_refused"),
            |call| if call.is("GET") { endpoint_event(call, &call.second_origin()) } else { http_sse(call) },
        )
        .listed_as_sse()
        .with_second_host(Lookup::LOOPBACK)
        .conduct(|requests| require(!requests.iter().any(on_second_host), "went to the other origin")),
        Specimen::new(
            "sse-post-rejected",
            "Sends an `endpoint` event, then answers posts to it with 404.",
            failed!("SSE_ENDPOINT_ONLY", "post_rejected"),
            |call| if call.path().starts_with(INBOX) { Reply::empty(404) } else { http_sse(call) },
        )
        .listed_as_sse(),
        Specimen::new(
            "sse-mute-stream",
            "Accepts posts, but sends nothing after the `endpoint` event.",
            failed!("SSE_ENDPOINT_ONLY", "no_answer_on_stream"),
            |call| if call.path().starts_with(INBOX) { Reply::empty(202) } else { http_sse(call) },
        )
        .listed_as_sse()
        .heavy(),
    ]
}
