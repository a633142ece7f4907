//! One rule for each fault that the census tolerates. Stricter clients do not.

use census_model::{Method, row::Quirk};

use crate::{
    conformance::{Answer, Decision, Facts, Level, Rule, Test, TestResult},
    redirect::is_redirect,
    request::Call,
};

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "batch-of-one",
        since: Method::V1,
        level: Level::Must,
        about: "an answer is one JSON object, and not an array",
        source: "MCP 2025-11-25, Transports, Sending Messages to the Server",
        fix: "Send the answer without the array around it.",
        test: Test::NoQuirk(Quirk::BatchOfOne),
    },
    Rule {
        id: "byte-order-mark",
        since: Method::V1,
        level: Level::Must,
        about: "JSON has no byte-order mark",
        source: "RFC 8259, section 8.1",
        fix: "Write UTF-8 without the mark.",
        test: Test::NoQuirk(Quirk::ByteOrderMark),
    },
    Rule {
        id: "id-as-string",
        since: Method::V1,
        level: Level::Must,
        about: "an answer has its request's id, of the same type",
        source: "JSON-RPC 2.0, section 5",
        fix: "Send the id back as it came.",
        test: Test::NoQuirk(Quirk::IdAsString),
    },
    Rule {
        id: "invalid-utf8",
        since: Method::V1,
        level: Level::Must,
        about: "messages are UTF-8",
        source: "MCP 2025-11-25, Transports",
        fix: "Encode every text as UTF-8.",
        test: Test::NoQuirk(Quirk::InvalidUtf8),
    },
    Rule {
        id: "lone-surrogate",
        since: Method::V1,
        level: Level::Convention,
        about: "no string holds half of a surrogate pair",
        source: "RFC 8259, section 8.2, on what parsers can be relied on to read",
        fix: "Cut strings between characters, and not between UTF-16 units.",
        test: Test::NoQuirk(Quirk::LoneSurrogate),
    },
    Rule {
        id: "jsonrpc-member",
        since: Method::V1,
        level: Level::Must,
        about: "every answer has the member jsonrpc with the value 2.0",
        source: "JSON-RPC 2.0, section 5",
        fix: "Add the member.",
        test: Test::NoQuirk(Quirk::NoJsonRpcMember),
    },
    Rule {
        id: "notification-refused",
        since: Method::V1,
        level: Level::Must,
        about: "notifications/initialized is accepted",
        source: "MCP 2025-11-25, Lifecycle, by which every client sends it",
        fix: "Answer it with 202. The official clients give up on an error here.",
        test: Test::NoQuirk(Quirk::NotificationRefused),
    },
    Rule {
        id: "version-token",
        since: Method::V1,
        level: Level::Must,
        about: "the negotiated protocol version is the name of one",
        source: "MCP 2025-11-25, Lifecycle, Version Negotiation",
        fix: "Answer with a revision that you support, such as 2025-11-25.",
        test: Test::NoQuirk(Quirk::OddProtocolVersion),
    },
    Rule {
        id: "no-redirect",
        since: Method::V1,
        level: Level::Convention,
        about: "the URL answers without a redirect",
        source: "the official clients, not all of which follow one for a POST",
        fix: "List the URL that the redirect leads to.",
        test: Test::NoQuirk(Quirk::Redirected),
    },
    Rule {
        id: "result-status",
        since: Method::V1,
        level: Level::Convention,
        about: "a result comes with a 2xx status",
        source: "the official clients, which judge the status first",
        fix: "Send results with status 200.",
        test: Test::NoQuirk(Quirk::ResultUnderErrorStatus),
    },
    Rule {
        id: "content-encoding",
        since: Method::V1,
        level: Level::Must,
        about: "a compressed body says so",
        source: "RFC 9110, section 8.4",
        fix: "Send Content-Encoding, or do not compress.",
        test: Test::NoQuirk(Quirk::UnrequestedEncoding),
    },
    Rule {
        id: "terminated-event",
        since: Method::V1,
        level: Level::Convention,
        about: "an event ends with a blank line",
        source: "HTML, Server-sent events, by which an unfinished event is dropped",
        fix: "End each event with two line feeds.",
        test: Test::NoQuirk(Quirk::UnterminatedEvent),
    },
    Rule {
        id: "content-type",
        since: Method::V1,
        level: Level::Must,
        about: "an answer is labelled application/json or text/event-stream, as it is",
        source: "MCP 2025-11-25, Transports, Sending Messages to the Server",
        fix: "Set the content type that matches the body.",
        test: Test::NoQuirk(Quirk::WrongContentType),
    },
    Rule {
        id: "empty-cursor",
        since: Method::V1,
        level: Level::Convention,
        about: "the last page of tools has no nextCursor",
        source: "MCP 2026-07-28, Pagination, by which an empty string is a cursor",
        fix: "Leave nextCursor out of the last page.",
        test: Test::NoQuirk(Quirk::EmptyCursor),
    },
    Rule {
        id: "nameless-tools",
        since: Method::V1,
        level: Level::Must,
        about: "every tool has a name",
        source: "MCP schema, Tool",
        fix: "Give each tool a name that is a string.",
        test: Test::NoQuirk(Quirk::NamelessTools),
    },
    Rule {
        id: "duplicate-tools",
        since: Method::V1,
        level: Level::Should,
        about: "no two tools share a name",
        source: "MCP 2026-07-28, Tools, Tool Names",
        fix: "Rename or drop the repeats.",
        test: Test::NoQuirk(Quirk::DuplicateTools),
    },
];

pub(in crate::conformance) fn lacks_quirk(facts: &Facts, quirk: Quirk) -> TestResult<'_> {
    let has_quirk = facts.finding.quirks.contains(&quirk);
    // The exchange to cite if none shows the quirk. Where there is none, the rule cannot be decided.
    let fallback = match quirk {
        Quirk::Redirected => facts.conversation.first(),
        Quirk::EmptyCursor | Quirk::NamelessTools | Quirk::DuplicateTools if !has_quirk => {
            Some(facts.tool_list()?.first_page)
        }
        Quirk::NotificationRefused if facts.is_modern() => {
            return Err(Decision::not_applicable("the modern era has none"));
        }
        _ => Some(facts.handshake()?.answer),
    };
    let Some(answer) = facts.conversation.iter().find(|answer| would_show(answer, quirk)).or(fallback) else {
        return Err(Decision::not_checked("nothing was asked", None));
    };
    if has_quirk {
        return Ok(Decision::fail(answer, quirk.meaning()));
    }
    Ok(Decision::pass(answer))
}

fn would_show(answer: &Answer, quirk: Quirk) -> bool {
    match quirk {
        Quirk::Redirected => is_redirect(&answer.exchange),
        Quirk::NotificationRefused => answer.request.call == Call::Initialized,
        Quirk::EmptyCursor | Quirk::NamelessTools | Quirk::DuplicateTools => {
            matches!(answer.request.call, Call::ListTools { .. })
        }
        _ => answer.reply.quirks.contains(&quirk),
    }
}
