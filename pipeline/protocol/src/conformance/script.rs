//! The requests of an audit, each chosen from the answers so far. None changes anything on the server.

use census_model::evidence::HttpMethod;
use url::Url;

use super::{
    discovery::OWNERSHIP_FILES,
    facts::{Facts, Key},
};
use crate::{
    Ask,
    ask::{Call, Dialect, LEGACY, UNKNOWN_VERSION},
};

/// Above any id of the conversation.
const FIRST_ID: u32 = 100;
const JSON: &str = "application/json";

type Line = (Key, Call, Dialect);

pub(super) fn next(facts: &Facts) -> Option<(Key, Ask)> {
    let id = FIRST_ID + facts.answers.len() as u32;
    let is_new = |key: &Key| !facts.answers.contains_key(key);
    if let Some((key, call, dialect)) = at_endpoint(facts).into_iter().find(|(key, ..)| is_new(key)) {
        return Some((key, Ask { url: facts.endpoint()?.clone(), call, id, dialect }));
    }
    documents(facts).into_iter().find_map(|text| {
        let ask = Ask { url: Url::parse(&text).ok()?, call: Call::Document, id, dialect: Dialect::Opening };
        Some((Key::Document(text), ask)).filter(|(key, _)| is_new(key))
    })
}

fn at_endpoint(facts: &Facts) -> Vec<Line> {
    let plain = |key, method, accept| (key, Call::Plain { method, accept }, Dialect::Opening);
    let mut lines = Vec::new();
    if facts.has_credentials {
        lines.push((Key::Anonymous, Call::Anonymous, Dialect::Opening));
        lines.extend(
            session(facts, &Key::Anonymous, LEGACY[0])
                .filter(has_id)
                .map(|it| (Key::EndSession(""), Call::EndSession, it)),
        );
    }
    if facts.is_on_old_sse() {
        return lines;
    }
    if facts.has_responded() {
        LEGACY.into_iter().chain([UNKNOWN_VERSION]).for_each(|version| initialize(facts, version, &mut lines));
    }
    if facts.is_modern() {
        let calls = [
            (Key::UnknownModern, Call::Unknown),
            (Key::DiscoverUnknown, Call::DiscoverUnknown),
            (Key::DiscoverMismatched, Call::DiscoverMismatched),
        ];
        lines.extend(calls.map(|(key, call)| (key, call, Dialect::Modern)));
    }
    lines.extend([
        plain(Key::GetStream, HttpMethod::Get, "text/event-stream"),
        plain(Key::GetJson, HttpMethod::Get, JSON),
        plain(Key::GetRanked, HttpMethod::Get, "application/json, text/event-stream;q=0.9"),
        plain(Key::Head, HttpMethod::Head, JSON),
        plain(Key::Options, HttpMethod::Options, "*/*"),
    ]);
    lines
}

/// Each session is ended. The first also serves for the requests that need one.
fn initialize(facts: &Facts, version: &'static str, lines: &mut Vec<Line>) {
    lines.push((Key::Initialize(version), Call::Initialize { version }, Dialect::Opening));
    let Some(dialect) = session(facts, &Key::Initialize(version), version) else { return };
    if facts.legacy_opening() == Some(version) {
        let stream = Call::Plain { method: HttpMethod::Get, accept: "text/event-stream" };
        let calls =
            [(Key::Initialized, Call::Initialized), (Key::UnknownLegacy, Call::Unknown), (Key::GetStream, stream)];
        lines.extend(calls.map(|(key, call)| (key, call, dialect.clone())));
    }
    lines.extend(Some(dialect).filter(has_id).map(|dialect| (Key::EndSession(version), Call::EndSession, dialect)));
}

fn session(facts: &Facts, opened_by: &Key, asked: &str) -> Option<Dialect> {
    let seen = facts.seen(opened_by)?;
    // The version goes into a header, so it may not be free text.
    let version = seen.negotiated()?;
    let version = LEGACY.into_iter().find(|known| *known == version).unwrap_or(asked).to_owned();
    Some(Dialect::Legacy { version, session: seen.reply.session.clone() })
}

fn has_id(dialect: &Dialect) -> bool {
    matches!(dialect, Dialect::Legacy { session: Some(_), .. })
}

/// Of several places for one document, those after the first that has it are left alone.
fn documents(facts: &Facts) -> Vec<String> {
    let until_found = |urls: Vec<String>| {
        let found = urls.iter().position(|url| facts.first_document(vec![url.clone()]).is_some());
        urls.into_iter().take(found.map_or(usize::MAX, |at| at + 1))
    };
    let mut urls = Vec::new();
    if facts.refusal().is_some() {
        urls.extend(until_found(facts.metadata_urls()));
        urls.extend(facts.metadata_spellings().into_iter().flatten());
        urls.extend(until_found(facts.issuer_urls()));
    }
    urls.extend(OWNERSHIP_FILES.iter().filter_map(|path| facts.at_origin(path)));
    urls
}
