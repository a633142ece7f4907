//! Which eras and versions a server takes, and how it refuses others.

use census_model::{Method, json::Json, text::one_line};

use super::DIRECTORIES;
use crate::{
    conformance::{Decision, Facts, Level, Rule, Test, TestResult, requests::AuditRequest},
    jsonrpc::RpcError,
    versions::{LEGACY, NEWEST_LEGACY, UNKNOWN_VERSION},
};

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "modern-era",
        since: Method::V1,
        level: Level::Convention,
        about: "it speaks the revision of 2026-07-28",
        source: "MCP 2026-07-28, Versioning",
        fix: "Move to an SDK release that answers server/discover. Until then, each new client spends a request on \
            finding that out.",
        test: Test::Function(modern_era),
    },
    Rule {
        id: "legacy-era",
        since: Method::V1,
        level: Level::Convention,
        about: "it still takes initialize",
        source: DIRECTORIES,
        fix: "Serve both eras: most directories and scanners open with initialize.",
        test: Test::Function(legacy_era),
    },
    Rule {
        id: "streamable-http",
        since: Method::V1,
        level: Level::Should,
        about: "it uses Streamable HTTP, and not the old HTTP+SSE transport",
        source: "MCP 2026-07-28, Streamable HTTP, HTTP+SSE Transport",
        fix: "Add a Streamable HTTP endpoint, and list that one.",
        test: Test::Function(streamable_http),
    },
    Rule {
        id: "version-negotiation",
        since: Method::V1,
        level: Level::Must,
        about: "initialize for an unknown version is not answered with that version",
        source: "MCP 2025-11-25, Lifecycle, Version Negotiation",
        fix: "Answer with the newest version that you support, in place of repeating the request.",
        test: Test::Function(version_negotiation),
    },
    Rule {
        id: "version-refusal",
        since: Method::V1,
        level: Level::Must,
        about: "a modern request for an unknown version gets 400 and error -32022 with the supported ones",
        source: "MCP 2026-07-28, Streamable HTTP, Protocol Version Header",
        fix: "Refuse it with UnsupportedProtocolVersionError, and list your versions in data.supported.",
        test: Test::Function(version_refusal),
    },
    Rule {
        id: "version-claims",
        since: Method::V1,
        level: Level::Convention,
        about: "each version that discovery lists is accepted when asked for",
        source: "MCP 2026-07-28, Discovery",
        fix: "List only the versions that you take.",
        test: Test::Function(version_claims),
    },
];

fn modern_era(facts: &Facts) -> TestResult<'_> {
    let handshake = facts.handshake()?;
    let Some(is_accepted) = facts.accepts_modern() else {
        return Err(Decision::not_checked("discovery got no clear answer", None));
    };
    Ok(Decision::pass_if(is_accepted, facts.last_discovery().unwrap_or(handshake.answer)))
}

fn legacy_era(facts: &Facts) -> TestResult<'_> {
    if !facts.is_modern() {
        return Ok(Decision::pass(facts.handshake()?.answer));
    }
    let version = facts.legacy_session_version().unwrap_or(NEWEST_LEGACY);
    let answer = facts.unrefused_answer(&AuditRequest::Initialize(version))?;
    Ok(Decision::pass_if(answer.reply.negotiated_version().is_some(), answer))
}

fn streamable_http(facts: &Facts) -> TestResult<'_> {
    let answer = facts.handshake()?.answer;
    if facts.uses_old_sse() {
        return Ok(Decision::fail(answer, "it answered over HTTP+SSE"));
    }
    Ok(Decision::pass(answer))
}

/// The specification's own example refuses with an error, so that passes too.
fn version_negotiation(facts: &Facts) -> TestResult<'_> {
    let answer = facts.unrefused_answer(&AuditRequest::Initialize(UNKNOWN_VERSION))?;
    facts.require_legacy_session()?;
    if answer.reply.negotiated_version().as_deref() == Some(UNKNOWN_VERSION) {
        return Ok(Decision::fail(answer, format!("it agreed to {UNKNOWN_VERSION}, which does not exist")));
    }
    Ok(Decision::pass(answer))
}

fn version_refusal(facts: &Facts) -> TestResult<'_> {
    facts.require_modern()?;
    let answer = facts.unrefused_answer(&AuditRequest::DiscoverUnknownVersion)?;
    let is_refused = answer.status() == 400 && answer.has_error(RpcError::UNSUPPORTED_VERSION);
    if is_refused && answer.reply.error().is_some_and(|error| error.supported.is_empty()) {
        return Ok(Decision::fail(answer, "its error lists no supported version"));
    }
    Ok(Decision::pass_if(is_refused, answer))
}

fn version_claims(facts: &Facts) -> TestResult<'_> {
    facts.require_modern()?;
    let handshake = facts.handshake()?;
    for version in LEGACY {
        if !lists_version(handshake.result, version) {
            continue;
        }
        let answer = facts.unrefused_answer(&AuditRequest::Initialize(version))?;
        let instead = match answer.reply.negotiated_version() {
            Some(negotiated) if negotiated == version => continue,
            Some(other) => format!("it offered {}", one_line(&other, 32)),
            None => answer.summary(),
        };
        return Ok(Decision::fail(answer, format!("it lists {version}, but when asked {instead}")));
    }
    Ok(Decision::pass(handshake.answer))
}

fn lists_version(discovery: Json<'_>, version: &str) -> bool {
    let Some(versions) = discovery.get("supportedVersions") else { return false };
    versions.items().filter_map(Json::as_str).any(|listed| listed == version)
}
