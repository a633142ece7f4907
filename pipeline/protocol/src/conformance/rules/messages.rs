//! How a server answers messages that it does not take, or that need no answer.

use census_model::Method;

use crate::{
    conformance::{Answer, Decision, Facts, Level, Rule, Test, TestResult, requests::AuditRequest},
    jsonrpc::RpcError,
    versions::NEWEST_LEGACY,
};

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "unknown-method",
        since: Method::V1,
        level: Level::Must,
        about: "an unknown method of the modern era gets 404 and error -32601",
        source: "MCP 2026-07-28, Streamable HTTP, Protocol Version Header",
        fix: "Answer with status 404 and a JSON-RPC error of code -32601.",
        test: Test::Function(unknown_method),
    },
    Rule {
        id: "unknown-method-legacy",
        since: Method::V1,
        level: Level::Convention,
        about: "an unknown method in a legacy session gets error -32601",
        source: "JSON-RPC 2.0, section 5.1, which reserves the code",
        fix: "Answer with a JSON-RPC error of code -32601, by which callers tell a missing feature from a fault.",
        test: Test::Function(unknown_method_legacy),
    },
    Rule {
        id: "header-mismatch",
        since: Method::V1,
        level: Level::Must,
        about: "a request whose Mcp-Method header differs from its body gets 400 and error -32020",
        source: "MCP 2026-07-28, Streamable HTTP, Server Validation",
        fix: "Compare the headers with the body, so that a gateway and your server cannot be told different things.",
        test: Test::Function(header_mismatch),
    },
    Rule {
        id: "notification-status",
        since: Method::V1,
        level: Level::Must,
        about: "an accepted notification gets 202 with no body",
        source: "MCP 2025-11-25, Transports, Sending Messages to the Server",
        fix: "Answer notifications with 202 and an empty body.",
        test: Test::Function(notification_status),
    },
];

fn unknown_method(facts: &Facts) -> TestResult<'_> {
    facts.require_modern()?;
    let answer = facts.unrefused_answer(&AuditRequest::UnknownMethodModern)?;
    Ok(Decision::pass_if(answer.status() == 404 && answer.has_error(RpcError::METHOD_NOT_FOUND), answer))
}

fn unknown_method_legacy(facts: &Facts) -> TestResult<'_> {
    let answer = answer_in_session(facts, &AuditRequest::UnknownMethodLegacy)?;
    Ok(Decision::pass_if(answer.has_error(RpcError::METHOD_NOT_FOUND), answer))
}

fn header_mismatch(facts: &Facts) -> TestResult<'_> {
    facts.require_modern()?;
    let answer = facts.unrefused_answer(&AuditRequest::DiscoverMismatched)?;
    Ok(Decision::pass_if(answer.status() == 400 && answer.has_error(RpcError::HEADER_MISMATCH), answer))
}

fn notification_status(facts: &Facts) -> TestResult<'_> {
    let answer = answer_in_session(facts, &AuditRequest::Initialized)?;
    if !answer.exchange.is_success() {
        return Err(Decision::not_applicable("it refused the notification"));
    }
    if answer.status() == 202 && answer.exchange.received.body.size() > 0 {
        return Ok(Decision::fail(answer, "its 202 has a body"));
    }
    Ok(Decision::pass_if(answer.status() == 202, answer))
}

/// The answer to a request that is sent only within a legacy session.
fn answer_in_session<'a>(facts: &'a Facts, request: &AuditRequest) -> Result<&'a Answer, Decision<'a>> {
    facts.handshake()?;
    if facts.legacy_session_version().is_none() && !facts.uses_old_sse() {
        // Only a clear answer to `initialize` shows that there is no legacy era.
        facts.unrefused_answer(&AuditRequest::Initialize(NEWEST_LEGACY))?;
        facts.require_legacy_session()?;
    }
    facts.unrefused_answer(request)
}
