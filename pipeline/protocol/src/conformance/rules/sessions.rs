//! Whether a client of the legacy era can open a session, and keep it.

use census_model::{Method, evidence::REPEATED_HEADERS};

use crate::{
    conformance::{Answer, Decision, Facts, Level, Rule, Test, TestResult, requests::AuditRequest},
    request::Call,
    versions::LEGACY,
};

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "second-client",
        since: Method::V2,
        level: Level::Must,
        about: "a second client can open a session too",
        source: "MCP 2025-11-25, Transports, Streamable HTTP, which serves many clients",
        fix: "Make a transport for each session, or run without sessions.",
        test: Test::Function(second_client),
    },
    Rule {
        id: "session-header",
        since: Method::V2,
        level: Level::Must,
        about: "the session id comes in one header",
        source: "RFC 9110, section 5.3. Clients join two with a comma, and send that back",
        fix: "Set Mcp-Session-Id once. A proxy or a middleware may be copying it.",
        test: Test::Function(session_header),
    },
    Rule {
        id: "session-kept",
        since: Method::V2,
        level: Level::Must,
        about: "a session that has just been opened is still known",
        source: "the official clients, which fail to connect where it is not",
        fix: "Share sessions between your instances, route by Mcp-Session-Id, or run without sessions.",
        test: Test::Function(session_kept),
    },
    Rule {
        id: "ping",
        since: Method::V2,
        level: Level::Must,
        about: "a ping in a legacy session gets a result",
        source: "MCP 2025-11-25, Utilities, Ping",
        fix: "Answer ping with an empty result. Monitors take an error for an outage.",
        test: Test::Function(ping),
    },
];

/// The conversation was the first client, and the audit asks for the same version again.
fn second_client(facts: &Facts) -> TestResult<'_> {
    facts.handshake()?;
    let Some(version) = LEGACY.into_iter().find(|version| facts.finding.version.as_deref() == Some(version)) else {
        return Err(Decision::not_applicable("it opened no session of the legacy era"));
    };
    let answer = facts.unrefused_answer(&AuditRequest::Initialize(version))?;
    Ok(Decision::pass_if(answer.reply.result().is_some() || facts.legacy_session_version().is_some(), answer))
}

fn session_header(facts: &Facts) -> TestResult<'_> {
    facts.handshake()?;
    let of_audit = LEGACY.into_iter().filter_map(|version| facts.answer(&AuditRequest::Initialize(version)));
    let mut openings = facts
        .conversation
        .iter()
        .chain(of_audit)
        .filter(|answer| matches!(answer.request.call, Call::Initialize { .. }));
    let answer = openings
        .find(|answer| answer.reply.session.is_some())
        .ok_or_else(|| Decision::not_applicable("it gives no session id"))?;
    let is_repeated = answer.exchange.header(REPEATED_HEADERS).is_some_and(|names| names.contains("mcp-session-id"));
    Ok(Decision::of_fault(is_repeated.then(|| "it came more than once".to_owned()), answer))
}

fn session_kept(facts: &Facts) -> TestResult<'_> {
    facts.handshake()?;
    let in_session = |answer: &&Answer| {
        answer.request.dialect.has_session()
            && matches!(answer.request.call, Call::Initialized | Call::ListTools { .. } | Call::Ping)
    };
    let answers: Vec<_> =
        facts.conversation.iter().chain(facts.answer(&AuditRequest::Ping)).filter(in_session).collect();
    // Some servers give a method that they lack a 404 too.
    let is_lost = |answer: &&&Answer| answer.status() == 404 && !answer.reply.is_unknown_method();
    match (answers.iter().find(is_lost), answers.first()) {
        (Some(lost), _) => Ok(Decision::fail(lost, lost.summary())),
        (None, Some(first)) => Ok(Decision::pass(first)),
        (None, None) => Err(Decision::not_applicable("it gives no session id")),
    }
}

fn ping(facts: &Facts) -> TestResult<'_> {
    facts.handshake()?;
    let Some(answer) = facts.answer(&AuditRequest::Ping) else {
        return Err(Decision::not_applicable("it opened no legacy session that could be asked"));
    };
    if answer.has_timed_out() {
        return Ok(Decision::fail(answer, "no answer came in time"));
    }
    let answer = facts.unrefused_answer(&AuditRequest::Ping)?;
    Ok(Decision::pass_if(answer.reply.result().is_some(), answer))
}
