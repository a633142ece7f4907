//! One rule for each fault that the census tolerates. Stricter clients do not.

use census_model::{Method, row::Quirk};

use crate::{
    ask::Call,
    conformance::{
        Decided, Judgement, Level, Rule,
        facts::{Facts, Seen},
    },
};

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "batch-of-one",
        since: Method::V1,
        level: Level::Must,
        about: "an answer is one JSON object, and not an array",
        source: "MCP 2025-11-25, Transports, Sending Messages to the Server",
        fix: "Send the answer without the array around it.",
        judge: |facts| lacks(facts, Quirk::BatchOfOne),
    },
    Rule {
        id: "byte-order-mark",
        since: Method::V1,
        level: Level::Must,
        about: "JSON has no byte-order mark",
        source: "RFC 8259, section 8.1",
        fix: "Write UTF-8 without the mark.",
        judge: |facts| lacks(facts, Quirk::ByteOrderMark),
    },
    Rule {
        id: "id-as-string",
        since: Method::V1,
        level: Level::Must,
        about: "an answer has its request's id, of the same type",
        source: "JSON-RPC 2.0, section 5",
        fix: "Send the id back as it came.",
        judge: |facts| lacks(facts, Quirk::IdAsString),
    },
    Rule {
        id: "invalid-utf8",
        since: Method::V1,
        level: Level::Must,
        about: "messages are UTF-8",
        source: "MCP 2025-11-25, Transports",
        fix: "Encode every text as UTF-8.",
        judge: |facts| lacks(facts, Quirk::InvalidUtf8),
    },
    Rule {
        id: "lone-surrogate",
        since: Method::V1,
        level: Level::Convention,
        about: "no string holds half of a surrogate pair",
        source: "RFC 8259, section 8.2, on what parsers can be relied on to read",
        fix: "Cut strings between characters, and not between UTF-16 units.",
        judge: |facts| lacks(facts, Quirk::LoneSurrogate),
    },
    Rule {
        id: "jsonrpc-member",
        since: Method::V1,
        level: Level::Must,
        about: "every answer has the member jsonrpc with the value 2.0",
        source: "JSON-RPC 2.0, section 5",
        fix: "Add the member.",
        judge: |facts| lacks(facts, Quirk::NoJsonRpcMember),
    },
    Rule {
        id: "notification-refused",
        since: Method::V1,
        level: Level::Convention,
        about: "notifications/initialized is accepted",
        source: "MCP 2025-11-25, Lifecycle, by which every client sends it",
        fix: "Answer it with 202. The official clients give up on an error here.",
        judge: |facts| lacks(facts, Quirk::NotificationRefused),
    },
    Rule {
        id: "version-token",
        since: Method::V1,
        level: Level::Must,
        about: "the negotiated protocol version is the name of one",
        source: "MCP 2025-11-25, Lifecycle, Version Negotiation",
        fix: "Answer with a revision that you support, such as 2025-11-25.",
        judge: |facts| lacks(facts, Quirk::OddProtocolVersion),
    },
    Rule {
        id: "no-redirect",
        since: Method::V1,
        level: Level::Convention,
        about: "the URL answers without a redirect",
        source: "the official clients, not all of which follow one for a POST",
        fix: "List the URL that the redirect leads to.",
        judge: |facts| lacks(facts, Quirk::Redirected),
    },
    Rule {
        id: "result-status",
        since: Method::V1,
        level: Level::Convention,
        about: "a result comes with a 2xx status",
        source: "the official clients, which judge the status first",
        fix: "Send results with status 200.",
        judge: |facts| lacks(facts, Quirk::ResultUnderErrorStatus),
    },
    Rule {
        id: "content-encoding",
        since: Method::V1,
        level: Level::Must,
        about: "a compressed body says so",
        source: "RFC 9110, section 8.4",
        fix: "Send Content-Encoding, or do not compress.",
        judge: |facts| lacks(facts, Quirk::UnrequestedEncoding),
    },
    Rule {
        id: "terminated-event",
        since: Method::V1,
        level: Level::Convention,
        about: "an event ends with a blank line",
        source: "HTML, Server-sent events, by which an unfinished event is dropped",
        fix: "End each event with two line feeds.",
        judge: |facts| lacks(facts, Quirk::UnterminatedEvent),
    },
    Rule {
        id: "content-type",
        since: Method::V1,
        level: Level::Must,
        about: "an answer is labelled application/json or text/event-stream, as it is",
        source: "MCP 2025-11-25, Transports, Sending Messages to the Server",
        fix: "Set the content type that matches the body.",
        judge: |facts| lacks(facts, Quirk::WrongContentType),
    },
    Rule {
        id: "empty-cursor",
        since: Method::V1,
        level: Level::Convention,
        about: "the last page of tools has no nextCursor",
        source: "MCP 2026-07-28, Pagination, by which an empty string is a cursor",
        fix: "Leave nextCursor out of the last page.",
        judge: |facts| lacks(facts, Quirk::EmptyCursor),
    },
    Rule {
        id: "nameless-tools",
        since: Method::V1,
        level: Level::Must,
        about: "every tool has a name",
        source: "MCP schema, Tool",
        fix: "Give each tool a name that is a string.",
        judge: |facts| lacks(facts, Quirk::NamelessTools),
    },
    Rule {
        id: "duplicate-tools",
        since: Method::V1,
        level: Level::Should,
        about: "no two tools share a name",
        source: "MCP 2026-07-28, Tools, Tool Names",
        fix: "Rename or drop the repeats.",
        judge: |facts| lacks(facts, Quirk::DuplicateTools),
    },
];

fn lacks(facts: &Facts, quirk: Quirk) -> Judgement<'_> {
    let has_it = facts.finding.quirks.contains(&quirk);
    let usual = match quirk {
        Quirk::Redirected => facts.conversation.first(),
        Quirk::EmptyCursor | Quirk::NamelessTools | Quirk::DuplicateTools if !has_it => Some(facts.tools()?.1),
        Quirk::NotificationRefused if facts.is_modern() => {
            return Err(Decided::not_applicable("the modern era has none"));
        }
        _ => Some(facts.opening()?.0),
    };
    let shows_it = |seen: &&Seen| match quirk {
        Quirk::Redirected => (300..400).contains(&seen.status()),
        Quirk::NotificationRefused => seen.ask.call == Call::Initialized,
        Quirk::EmptyCursor | Quirk::NamelessTools | Quirk::DuplicateTools => {
            matches!(seen.ask.call, Call::ListTools { .. })
        }
        _ => seen.reply.quirks.contains(&quirk),
    };
    let by = facts
        .conversation
        .iter()
        .find(shows_it)
        .or(usual)
        .ok_or_else(|| Decided::not_checked("nothing was asked", None))?;
    Ok(Decided::unless(has_it.then(|| quirk.meaning().to_owned()), by))
}
