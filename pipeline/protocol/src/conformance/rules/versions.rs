//! Which eras and versions a server takes, and how it refuses others.

use census_model::{Method, json::Json, text::one_line};

use crate::{
    ask::{LEGACY, UNKNOWN_VERSION},
    conformance::{
        Decided, Judgement, Level, Rule,
        facts::{Facts, Key},
    },
    reply::{Content, RpcError},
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
        judge: modern_era,
    },
    Rule {
        id: "legacy-era",
        since: Method::V1,
        level: Level::Convention,
        about: "it still takes initialize",
        source: super::DIRECTORIES,
        fix: "Serve both eras: most directories and scanners open with initialize.",
        judge: legacy_era,
    },
    Rule {
        id: "streamable-http",
        since: Method::V1,
        level: Level::Should,
        about: "it uses Streamable HTTP, and not the old HTTP+SSE transport",
        source: "MCP 2026-07-28, Streamable HTTP, HTTP+SSE Transport",
        fix: "Add a Streamable HTTP endpoint, and list that one.",
        judge: streamable_http,
    },
    Rule {
        id: "version-negotiation",
        since: Method::V1,
        level: Level::Must,
        about: "initialize for an unknown version is not answered with that version",
        source: "MCP 2025-11-25, Lifecycle, Version Negotiation",
        fix: "Answer with the newest version that you support, in place of repeating the request.",
        judge: version_negotiation,
    },
    Rule {
        id: "version-refusal",
        since: Method::V1,
        level: Level::Must,
        about: "a modern request for an unknown version gets 400 and error -32022 with the supported ones",
        source: "MCP 2026-07-28, Streamable HTTP, Protocol Version Header",
        fix: "Refuse it with UnsupportedProtocolVersionError, and list your versions in data.supported.",
        judge: version_refusal,
    },
    Rule {
        id: "version-claims",
        since: Method::V1,
        level: Level::Convention,
        about: "each version that discovery lists is accepted when asked for",
        source: "MCP 2026-07-28, Discovery",
        fix: "List only the versions that you take.",
        judge: version_claims,
    },
];

fn modern_era(facts: &Facts) -> Judgement<'_> {
    let (opening, _) = facts.opening()?;
    let discovery =
        facts.conversation.iter().rfind(|seen| seen.ask.call == crate::ask::Call::Discover).unwrap_or(opening);
    let accepted =
        facts.versions()[0].accepted.ok_or_else(|| Decided::not_checked("discovery got no clear answer", None))?;
    Ok(Decided::unless((!accepted).then(|| discovery.summary()), discovery))
}

fn legacy_era(facts: &Facts) -> Judgement<'_> {
    if !facts.is_modern() {
        return Ok(Decided::unless(None, facts.opening()?.0));
    }
    let seen = facts.open_answer(&Key::Initialize(facts.legacy_opening().unwrap_or(LEGACY[0])))?;
    Ok(Decided::unless(seen.negotiated().is_none().then(|| seen.summary()), seen))
}

fn streamable_http(facts: &Facts) -> Judgement<'_> {
    let fault = facts.is_on_old_sse().then(|| "it answered over HTTP+SSE".to_owned());
    Ok(Decided::unless(fault, facts.opening()?.0))
}

/// The specification's own example refuses with an error, so that passes too.
fn version_negotiation(facts: &Facts) -> Judgement<'_> {
    let seen = facts.open_answer(&Key::Initialize(UNKNOWN_VERSION))?;
    facts.legacy_opening().ok_or_else(|| Decided::not_applicable("it opened no session of the legacy era"))?;
    let repeats = seen.negotiated().as_deref() == Some(UNKNOWN_VERSION);
    Ok(Decided::unless(repeats.then(|| format!("it agreed to {UNKNOWN_VERSION}, which does not exist")), seen))
}

pub(super) fn if_modern(facts: &Facts) -> Result<(), Decided<'_>> {
    facts.opening()?;
    facts.is_modern().then_some(()).ok_or_else(|| Decided::not_applicable("it does not speak the modern era"))
}

fn version_refusal(facts: &Facts) -> Judgement<'_> {
    if_modern(facts)?;
    let seen = facts.open_answer(&Key::DiscoverUnknown)?;
    let fault = match &seen.reply.content {
        Content::Error(error) if error.code == RpcError::UNSUPPORTED_VERSION && seen.status() == 400 => {
            error.supported.is_empty().then(|| "its error lists no supported version".to_owned())
        }
        _ => Some(seen.summary()),
    };
    Ok(Decided::unless(fault, seen))
}

fn version_claims(facts: &Facts) -> Judgement<'_> {
    if_modern(facts)?;
    let (opening, result) = facts.opening()?;
    let listed: Vec<_> =
        result.get("supportedVersions").into_iter().flat_map(Json::items).filter_map(Json::as_str).collect();
    for version in LEGACY.into_iter().filter(|version| listed.iter().any(|listed| listed == version)) {
        let seen = facts.open_answer(&Key::Initialize(version))?;
        let answer =
            seen.negotiated().map_or_else(|| seen.summary(), |other| format!("it offered {}", one_line(&other, 32)));
        if seen.negotiated().as_deref() != Some(version) {
            return Ok(Decided::unless(Some(format!("it lists {version}, but when asked {answer}")), seen));
        }
    }
    Ok(Decided::unless(None, opening))
}
