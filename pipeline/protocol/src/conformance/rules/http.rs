//! How the endpoint answers HTTP requests that carry no message.

use census_model::Method;

use crate::conformance::{
    Decided, Judgement, Level, Rule,
    discovery::OWNERSHIP_FILES,
    facts::{Facts, Key, Seen},
};

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "get-json",
        since: Method::V1,
        level: Level::Convention,
        about: "a GET that accepts JSON gets a description of the server",
        source: super::DIRECTORIES,
        fix: "Answer it with 200 and a small JSON server card.",
        judge: |facts| serves_json(facts, &Key::GetJson),
    },
    Rule {
        id: "get-accept-ranking",
        since: Method::V1,
        level: Level::Convention,
        about: "a GET that ranks JSON above an event stream gets JSON",
        source: super::DIRECTORIES,
        fix: "Compare the q values in Accept before choosing between the card and the stream.",
        judge: |facts| serves_json(facts, &Key::GetRanked),
    },
    Rule {
        id: "get-stream",
        since: Method::V1,
        level: Level::Must,
        about: "a GET for an event stream, in a legacy session, gets a stream or 405",
        source: "MCP 2025-11-25, Transports, Listening for Messages from the Server",
        fix: "Open a stream, which may end at once, or answer 405. Some scanners record a 405 as a refusal.",
        judge: get_stream,
    },
    Rule {
        id: "get-stream-modern",
        since: Method::V1,
        level: Level::Should,
        about: "a server with no legacy era answers that GET with 405",
        source: "MCP 2026-07-28, Streamable HTTP, Backward Compatibility",
        fix: "Answer GET with 405, so that older clients go on without a stream.",
        judge: get_stream_modern,
    },
    Rule {
        id: "head-mirrors-get",
        since: Method::V1,
        level: Level::Convention,
        about: "HEAD gets the status and content type that GET does",
        source: super::DIRECTORIES,
        fix: "Route HEAD to the GET handler, and leave out the body.",
        judge: head_mirrors_get,
    },
    Rule {
        id: "options-preflight",
        since: Method::V1,
        level: Level::Convention,
        about: "a CORS preflight gets a 2xx",
        source: super::DIRECTORIES,
        fix: "Answer OPTIONS with 204 before any check of credentials, and add the CORS headers for the origins that \
            you allow.",
        judge: options_preflight,
    },
    Rule {
        id: "allow-header",
        since: Method::V1,
        level: Level::Must,
        about: "every 405 has an Allow header",
        source: "RFC 9110, section 15.5.6",
        fix: "List the methods that the endpoint takes in Allow.",
        judge: allow_header,
    },
    Rule {
        id: "ownership-file",
        since: Method::V1,
        level: Level::Convention,
        about: "a file by which a directory verifies the owner is served",
        source: super::DIRECTORIES,
        fix: "Serve /.well-known/mcp-registry-auth for the official registry or /.well-known/glama.json for Glama, \
            unless you prove ownership another way.",
        judge: ownership_file,
    },
];

fn serves_json<'a>(facts: &'a Facts, key: &Key) -> Judgement<'a> {
    let seen = facts.open_answer(key)?;
    let is_json = seen.status() == 200 && seen.exchange.has_content_type("application/json");
    Ok(Decided::unless((!is_json).then(|| seen.summary()), seen))
}

fn get_stream(facts: &Facts) -> Judgement<'_> {
    let seen = facts.open_answer(&Key::GetStream)?;
    facts.legacy_opening().ok_or_else(|| Decided::not_applicable("it opened no session of the legacy era"))?;
    let is_stream = seen.exchange.is_success() && seen.exchange.has_content_type("text/event-stream");
    Ok(Decided::unless((!is_stream && seen.status() != 405).then(|| seen.summary()), seen))
}

fn get_stream_modern(facts: &Facts) -> Judgement<'_> {
    let seen = facts.open_answer(&Key::GetStream)?;
    if !facts.is_modern() || facts.versions().iter().skip(1).any(|legacy| legacy.accepted != Some(false)) {
        return Err(Decided::not_applicable("it is not known to speak the modern era alone"));
    }
    Ok(Decided::unless((seen.status() != 405).then(|| seen.summary()), seen))
}

fn head_mirrors_get(facts: &Facts) -> Judgement<'_> {
    let get = facts.open_answer(&Key::GetJson)?;
    let head = facts.open_answer(&Key::Head)?;
    let media_type = get.exchange.header("content-type").and_then(|stated| stated.split(';').next());
    let is_mirror = head.status() == get.status()
        && media_type.filter(|_| get.exchange.is_success()).is_none_or(|it| head.exchange.has_content_type(it.trim()));
    Ok(Decided::unless((!is_mirror).then(|| format!("to GET {}, and to HEAD {}", get.summary(), head.summary())), head))
}

/// A 403 is how a server says that it allows no such origin, which is its right.
fn options_preflight(facts: &Facts) -> Judgement<'_> {
    let seen = if facts.is_on_old_sse() { facts.open_answer(&Key::Options)? } else { facts.answer(&Key::Options)? };
    if seen.status() == 403 {
        return Err(Decided::not_checked("it refuses the made-up origin of the preflight", Some(seen)));
    }
    Ok(Decided::unless((!seen.exchange.is_success()).then(|| seen.summary()), seen))
}

fn allow_header(facts: &Facts) -> Judgement<'_> {
    let keys = [Key::GetStream, Key::GetJson, Key::GetRanked, Key::Head, Key::Options];
    let refusals = keys.iter().filter_map(|key| facts.seen(key)).filter(|seen| seen.status() == 405);
    let lacks_it = |seen: &Seen| seen.exchange.header("allow").is_none();
    let seen =
        refusals.min_by_key(|seen| !lacks_it(seen)).ok_or_else(|| Decided::not_applicable("it answered no 405"))?;
    Ok(Decided::unless(lacks_it(seen).then(|| "its 405 has no Allow".to_owned()), seen))
}

/// Many sites answer every path with a page, or with the endpoint's own card, so the content must be such a file.
fn ownership_file(facts: &Facts) -> Judgement<'_> {
    let [registry, glama] =
        OWNERSHIP_FILES.map(|path| facts.answer(&Key::Document(facts.at_origin(path).unwrap_or_default())));
    let is_claim = |seen: &&Seen| {
        let names_an_owner = seen.document(|it| it.pick(["maintainers", "claim"]).iter().any(Option::is_some));
        names_an_owner == Some(true) || (seen.status() == 200 && seen.exchange.received.body.text().contains("v=MCPv1"))
    };
    if let Some(claim) = [&registry, &glama].into_iter().flatten().copied().find(is_claim) {
        return Ok(Decided::unless(None, claim));
    }
    let registry = registry?;
    let _ = glama?;
    Ok(Decided::unless(Some(format!("neither {} is such a file", OWNERSHIP_FILES.join(" nor "))), registry))
}
