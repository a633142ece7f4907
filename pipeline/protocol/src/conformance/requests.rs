//! The requests of an audit, each chosen from the answers so far. None changes anything on the server.
//!
//! To add one, give it a variant of [`AuditRequest`] with an id of its own, and list it for the methods that have it.
//! The ids of the others then stay as they are, so older evidence still matches.

use census_model::evidence::HttpMethod;
use url::Url;

use super::{
    Facts,
    discovery::{GLAMA_OWNERSHIP_FILE, REGISTRY_OWNERSHIP_FILE},
};
use crate::{
    ProbeRequest,
    request::{Call, Dialect},
    versions::{LEGACY, NEWEST_LEGACY, UNKNOWN_VERSION},
};

/// Above any id of the conversation. The running ids stay below 200, so fixed ones may start there.
const FIRST_RUNNING_ID: u32 = 100;

pub(crate) const PING_ID: u32 = 200;

/// The name of one request. Rules look its answer up by this.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum AuditRequest {
    /// Without the user's headers, to see how a stranger is refused.
    AnonymousInitialize,
    EndAnonymousSession,
    Initialize(&'static str),
    /// Of the session that the `initialize` for this version opened.
    EndSession(&'static str),
    Initialized,
    Ping,
    UnknownMethodLegacy,
    UnknownMethodModern,
    DiscoverUnknownVersion,
    DiscoverMismatched,
    GetStream,
    GetJson,
    /// It accepts both, and ranks JSON above a stream.
    GetRanked,
    Head,
    Options,
    /// The well-known document at this URL.
    Document(String),
}

impl AuditRequest {
    fn call(&self) -> Call {
        let plain = |method, accept| Call::Plain { method, accept };
        match self {
            Self::AnonymousInitialize => Call::AnonymousInitialize,
            Self::EndAnonymousSession | Self::EndSession(_) => Call::EndSession,
            Self::Initialize(version) => Call::Initialize { version },
            Self::Initialized => Call::Initialized,
            Self::Ping => Call::Ping,
            Self::UnknownMethodLegacy | Self::UnknownMethodModern => Call::UnknownMethod,
            Self::DiscoverUnknownVersion => Call::DiscoverUnknownVersion,
            Self::DiscoverMismatched => Call::DiscoverMismatched,
            Self::GetStream => plain(HttpMethod::Get, "text/event-stream"),
            Self::GetJson => plain(HttpMethod::Get, "application/json"),
            Self::GetRanked => plain(HttpMethod::Get, "application/json, text/event-stream;q=0.9"),
            Self::Head => plain(HttpMethod::Head, "application/json"),
            Self::Options => plain(HttpMethod::Options, "*/*"),
            Self::Document(_) => Call::WellKnown,
        }
    }

    /// Its JSON-RPC id, if it sends one.
    fn id(&self, facts: &Facts) -> Option<u32> {
        match self {
            Self::AnonymousInitialize
            | Self::Initialize(_)
            | Self::UnknownMethodLegacy
            | Self::UnknownMethodModern
            | Self::DiscoverUnknownVersion
            | Self::DiscoverMismatched => {
                let earlier = facts.outcomes.keys().filter(|request| request.advances_running_id()).count();
                Some(FIRST_RUNNING_ID + earlier as u32)
            }
            Self::Ping => Some(PING_ID),
            Self::EndAnonymousSession
            | Self::EndSession(_)
            | Self::Initialized
            | Self::GetStream
            | Self::GetJson
            | Self::GetRanked
            | Self::Head
            | Self::Options
            | Self::Document(_) => None,
        }
    }

    /// The messages of the first method take a running id, which depends on how many of these the server's answers
    /// called for. Evidence holds those ids, so this list is closed: nothing may join it or leave it.
    fn advances_running_id(&self) -> bool {
        match self {
            Self::Initialize(version) | Self::EndSession(version) => {
                LEGACY.contains(version) || *version == UNKNOWN_VERSION
            }
            Self::AnonymousInitialize
            | Self::EndAnonymousSession
            | Self::Initialized
            | Self::UnknownMethodLegacy
            | Self::GetStream
            | Self::UnknownMethodModern
            | Self::DiscoverUnknownVersion => true,
            _ => false,
        }
    }
}

/// The first request that is called for and has not been dealt with.
pub(super) fn next(facts: &Facts) -> Option<(AuditRequest, ProbeRequest)> {
    for (name, dialect) in requests_to_endpoint(facts) {
        if !facts.outcomes.contains_key(&name) {
            let url = facts.endpoint()?.clone();
            let id = name.id(facts).unwrap_or_default();
            let request = ProbeRequest { id, dialect, ..ProbeRequest::plain(url, name.call()) };
            return Some((name, request));
        }
    }
    for text in document_urls(facts) {
        let Ok(url) = Url::parse(&text) else { continue };
        let name = AuditRequest::Document(text);
        if !facts.outcomes.contains_key(&name) {
            let request = ProbeRequest::plain(url, name.call());
            return Some((name, request));
        }
    }
    None
}

/// In order. A name that stands twice is sent once, in its first dialect.
fn requests_to_endpoint(facts: &Facts) -> Vec<(AuditRequest, Dialect)> {
    let mut requests = Vec::new();
    if facts.has_credentials {
        requests.push((AuditRequest::AnonymousInitialize, Dialect::Opening));
        if let Some(dialect) = dialect_after(facts, &AuditRequest::AnonymousInitialize, NEWEST_LEGACY)
            && dialect.has_session()
        {
            requests.push((AuditRequest::EndAnonymousSession, dialect));
        }
    }
    if facts.uses_old_sse() {
        return requests;
    }
    if facts.has_responded() {
        for version in LEGACY.into_iter().chain([UNKNOWN_VERSION]) {
            requests.extend(legacy_session(facts, version));
        }
    }
    if facts.is_modern() {
        requests.push((AuditRequest::UnknownMethodModern, Dialect::Modern));
        requests.push((AuditRequest::DiscoverUnknownVersion, Dialect::Modern));
        requests.push((AuditRequest::DiscoverMismatched, Dialect::Modern));
    }
    requests.push((AuditRequest::GetStream, Dialect::Opening));
    requests.push((AuditRequest::GetJson, Dialect::Opening));
    requests.push((AuditRequest::GetRanked, Dialect::Opening));
    requests.push((AuditRequest::Head, Dialect::Opening));
    requests.push((AuditRequest::Options, Dialect::Opening));
    requests
}

/// Each session is ended. The first also serves for the requests that need one.
fn legacy_session(facts: &Facts, version: &'static str) -> Vec<(AuditRequest, Dialect)> {
    let mut requests = vec![(AuditRequest::Initialize(version), Dialect::Opening)];
    let Some(dialect) = dialect_after(facts, &AuditRequest::Initialize(version), version) else { return requests };
    if facts.legacy_session_version() == Some(version) {
        requests.push((AuditRequest::Initialized, dialect.clone()));
        if facts.method.conforms_to_clients {
            requests.push((AuditRequest::Ping, dialect.clone()));
        }
        requests.push((AuditRequest::UnknownMethodLegacy, dialect.clone()));
        requests.push((AuditRequest::GetStream, dialect.clone()));
    }
    if dialect.has_session() {
        requests.push((AuditRequest::EndSession(version), dialect));
    }
    requests
}

/// `None` unless `initialize` has succeeded.
fn dialect_after(facts: &Facts, initialize: &AuditRequest, requested: &str) -> Option<Dialect> {
    let reply = &facts.answer(initialize)?.reply;
    let negotiated = reply.negotiated_version()?;
    // The version goes into a header, so it may not be free text.
    let version = if LEGACY.contains(&negotiated.as_str()) { negotiated } else { requested.to_owned() };
    Some(Dialect::Legacy { version, session: reply.session.clone() })
}

fn document_urls(facts: &Facts) -> Vec<String> {
    let mut urls = Vec::new();
    if facts.refusal().is_some() {
        urls.extend(until_found(facts, facts.metadata_urls()));
        urls.extend([facts.inserted_metadata_url(), facts.appended_metadata_url()].into_iter().flatten());
        urls.extend(until_found(facts, facts.issuer_urls()));
    }
    urls.extend(
        [REGISTRY_OWNERSHIP_FILE, GLAMA_OWNERSHIP_FILE].into_iter().filter_map(|path| facts.url_at_origin(path)),
    );
    urls
}

/// Of several places for one document, those after the first that has it are left alone.
fn until_found(facts: &Facts, mut urls: Vec<String>) -> Vec<String> {
    let has_document = |url: &String| facts.document_answer(url).is_some_and(|answer| answer.is_document());
    if let Some(index) = urls.iter().position(has_document) {
        urls.truncate(index + 1);
    }
    urls
}
