//! How the endpoint answers HTTP requests that carry no message.

use census_model::Method;

use super::DIRECTORIES;
use crate::{
    conformance::{
        Answer, Decision, Facts, Level, Rule, Test, TestResult,
        discovery::{GLAMA_OWNERSHIP_FILE, REGISTRY_OWNERSHIP_FILE},
        requests::AuditRequest,
    },
    versions::LEGACY,
};

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "get-json",
        since: Method::V1,
        level: Level::Convention,
        about: "a GET that accepts JSON gets a description of the server",
        source: DIRECTORIES,
        fix: "Answer it with 200 and a small JSON server card.",
        test: Test::Function(get_json),
    },
    Rule {
        id: "get-accept-ranking",
        since: Method::V1,
        level: Level::Convention,
        about: "a GET that ranks JSON above an event stream gets JSON",
        source: DIRECTORIES,
        fix: "Compare the q values in Accept before choosing between the card and the stream.",
        test: Test::Function(get_accept_ranking),
    },
    Rule {
        id: "get-stream",
        since: Method::V1,
        level: Level::Must,
        about: "a GET for an event stream, in a legacy session, gets a stream or 405",
        source: "MCP 2025-11-25, Transports, Listening for Messages from the Server",
        fix: "Open a stream, which may end at once, or answer 405. Some scanners record a 405 as a refusal.",
        test: Test::Function(get_stream),
    },
    Rule {
        id: "get-stream-modern",
        since: Method::V1,
        level: Level::Should,
        about: "a server with no legacy era answers that GET with 405",
        source: "MCP 2026-07-28, Streamable HTTP, Backward Compatibility",
        fix: "Answer GET with 405, so that older clients go on without a stream.",
        test: Test::Function(get_stream_modern),
    },
    Rule {
        id: "head-mirrors-get",
        since: Method::V1,
        level: Level::Convention,
        about: "HEAD gets the status and content type that GET does",
        source: DIRECTORIES,
        fix: "Route HEAD to the GET handler, and leave out the body.",
        test: Test::Function(head_mirrors_get),
    },
    Rule {
        id: "options-preflight",
        since: Method::V1,
        level: Level::Convention,
        about: "a CORS preflight gets a 2xx",
        source: DIRECTORIES,
        fix: "Answer OPTIONS with 204 before any check of credentials, and add the CORS headers for the origins that \
            you allow.",
        test: Test::Function(options_preflight),
    },
    Rule {
        id: "allow-header",
        since: Method::V1,
        level: Level::Must,
        about: "every 405 has an Allow header",
        source: "RFC 9110, section 15.5.6",
        fix: "List the methods that the endpoint takes in Allow.",
        test: Test::Function(allow_header),
    },
    Rule {
        id: "ownership-file",
        since: Method::V1,
        level: Level::Convention,
        about: "a file by which a directory verifies the owner is served",
        source: DIRECTORIES,
        fix: "Serve /.well-known/mcp-registry-auth for the official registry or /.well-known/glama.json for Glama, \
            unless you prove ownership another way.",
        test: Test::Function(ownership_file),
    },
];

fn get_json(facts: &Facts) -> TestResult<'_> {
    let answer = facts.unrefused_answer(&AuditRequest::GetJson)?;
    Ok(Decision::pass_if(is_json(answer), answer))
}

fn get_accept_ranking(facts: &Facts) -> TestResult<'_> {
    let answer = facts.unrefused_answer(&AuditRequest::GetRanked)?;
    Ok(Decision::pass_if(is_json(answer), answer))
}

fn is_json(answer: &Answer) -> bool {
    answer.status() == 200 && answer.exchange.has_content_type("application/json")
}

fn get_stream(facts: &Facts) -> TestResult<'_> {
    let answer = facts.unrefused_answer(&AuditRequest::GetStream)?;
    facts.require_legacy_session()?;
    let is_stream = answer.exchange.is_success() && answer.exchange.has_content_type("text/event-stream");
    Ok(Decision::pass_if(is_stream || answer.status() == 405, answer))
}

fn get_stream_modern(facts: &Facts) -> TestResult<'_> {
    let answer = facts.unrefused_answer(&AuditRequest::GetStream)?;
    let refuses_legacy = LEGACY.into_iter().all(|version| facts.accepts_legacy(version) == Some(false));
    if !(facts.is_modern() && refuses_legacy) {
        return Err(Decision::not_applicable("it is not known to speak the modern era alone"));
    }
    Ok(Decision::pass_if(answer.status() == 405, answer))
}

fn head_mirrors_get(facts: &Facts) -> TestResult<'_> {
    let get = facts.unrefused_answer(&AuditRequest::GetJson)?;
    let head = facts.unrefused_answer(&AuditRequest::Head)?;
    let has_same_type = match get.media_type() {
        Some(media_type) if get.exchange.is_success() => head.exchange.has_content_type(media_type.trim()),
        _ => true,
    };
    if head.status() == get.status() && has_same_type {
        return Ok(Decision::pass(head));
    }
    Ok(Decision::fail(head, format!("to GET {}, and to HEAD {}", get.summary(), head.summary())))
}

fn options_preflight(facts: &Facts) -> TestResult<'_> {
    facts.require_streamable_http()?;
    // A preflight never has a credential, so a 401 is a failure here.
    let answer = facts.usable_answer(&AuditRequest::Options)?;
    // A 403 is how a server says that it allows no such origin, which is its right.
    if answer.status() == 403 {
        return Err(Decision::not_checked("it refuses the made-up origin of the preflight", Some(answer)));
    }
    Ok(Decision::pass_if(answer.exchange.is_success(), answer))
}

fn allow_header(facts: &Facts) -> TestResult<'_> {
    let requests = [
        AuditRequest::GetStream,
        AuditRequest::GetJson,
        AuditRequest::GetRanked,
        AuditRequest::Head,
        AuditRequest::Options,
    ];
    let answers = requests.iter().filter_map(|request| facts.answer(request));
    let refusals: Vec<_> = answers.filter(|answer| answer.status() == 405).collect();
    if let Some(answer) = refusals.iter().find(|answer| answer.exchange.header("allow").is_none()) {
        return Ok(Decision::fail(answer, "its 405 has no Allow"));
    }
    match refusals.first() {
        Some(answer) => Ok(Decision::pass(answer)),
        None => Err(Decision::not_applicable("it answered no 405")),
    }
}

fn ownership_file(facts: &Facts) -> TestResult<'_> {
    let answer_at = |path| facts.usable_answer(&AuditRequest::Document(facts.url_at_origin(path).unwrap_or_default()));
    let registry = answer_at(REGISTRY_OWNERSHIP_FILE);
    let glama = answer_at(GLAMA_OWNERSHIP_FILE);
    for result in [&registry, &glama] {
        if let Ok(answer) = result
            && names_an_owner(answer)
        {
            return Ok(Decision::pass(answer));
        }
    }
    // It fails only if both places could be read.
    let registry = registry?;
    glama?;
    Ok(Decision::fail(registry, format!("neither {REGISTRY_OWNERSHIP_FILE} nor {GLAMA_OWNERSHIP_FILE} is such a file")))
}

/// Many sites answer every path with a page, or with the endpoint's own card, so the content must be such a file.
fn names_an_owner(answer: &Answer) -> bool {
    let is_glama_file = answer.read_document(|file| file.get("maintainers").is_some() || file.get("claim").is_some());
    let is_registry_file = answer.status() == 200 && answer.exchange.received.body.text().contains("v=MCPv1");
    is_glama_file == Some(true) || is_registry_file
}
