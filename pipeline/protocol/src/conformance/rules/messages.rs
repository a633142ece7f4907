//! How a server answers messages that it does not take, or that need no answer.

use census_model::Method;

use super::versions::if_modern;
use crate::{
    conformance::{
        Decided, Judgement, Level, Rule,
        facts::{Facts, Key, Seen},
    },
    reply::RpcError,
};

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "unknown-method",
        since: Method::V1,
        level: Level::Must,
        about: "an unknown method of the modern era gets 404 and error -32601",
        source: "MCP 2026-07-28, Streamable HTTP, Protocol Version Header",
        fix: "Answer with status 404 and a JSON-RPC error of code -32601.",
        judge: |facts| {
            if_modern(facts).and_then(|()| refuses(facts.open_answer(&Key::UnknownModern)?, Some(404), -32601))
        },
    },
    Rule {
        id: "unknown-method-legacy",
        since: Method::V1,
        level: Level::Convention,
        about: "an unknown method in a legacy session gets error -32601",
        source: "JSON-RPC 2.0, section 5.1, which reserves the code",
        fix: "Answer with a JSON-RPC error of code -32601, by which callers tell a missing feature from a fault.",
        judge: |facts| refuses(in_session(facts, &Key::UnknownLegacy)?, None, -32601),
    },
    Rule {
        id: "header-mismatch",
        since: Method::V1,
        level: Level::Must,
        about: "a request whose Mcp-Method header differs from its body gets 400 and error -32020",
        source: "MCP 2026-07-28, Streamable HTTP, Server Validation",
        fix: "Compare the headers with the body, so that a gateway and your server cannot be told different things.",
        judge: |facts| {
            if_modern(facts)?;
            refuses(facts.open_answer(&Key::DiscoverMismatched)?, Some(400), RpcError::HEADER_MISMATCH)
        },
    },
    Rule {
        id: "notification-status",
        since: Method::V1,
        level: Level::Must,
        about: "an accepted notification gets 202 with no body",
        source: "MCP 2025-11-25, Transports, Sending Messages to the Server",
        fix: "Answer notifications with 202 and an empty body.",
        judge: notification_status,
    },
];

fn in_session<'a>(facts: &'a Facts, key: &Key) -> Result<&'a Seen, Decided<'a>> {
    facts.opening()?;
    if facts.legacy_opening().is_none() && !facts.is_on_old_sse() {
        facts.open_answer(&Key::Initialize(crate::ask::LEGACY[0]))?;
        return Err(Decided::not_applicable("it opened no session of the legacy era"));
    }
    facts.open_answer(key)
}

fn refuses(seen: &Seen, status: Option<u16>, code: i64) -> Judgement<'_> {
    let is_right = seen.error_code() == Some(code) && status.is_none_or(|status| status == seen.status());
    Ok(Decided::unless((!is_right).then(|| seen.summary()), seen))
}

fn notification_status(facts: &Facts) -> Judgement<'_> {
    let seen = in_session(facts, &Key::Initialized)?;
    let fault = match seen.status() {
        202 if seen.exchange.received.body.size() > 0 => Some("its 202 has a body".to_owned()),
        202 => None,
        200..300 => Some(seen.summary()),
        _ => return Err(Decided::not_applicable("it refused the notification")),
    };
    Ok(Decided::unless(fault, seen))
}
