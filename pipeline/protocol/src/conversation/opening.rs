//! The first phase of a conversation: finding the era and the transport in which a server will talk.
//!
//! The order is `server/discover`, then `initialize`, then the old HTTP+SSE transport. An endpoint that is listed as
//! SSE starts with the last, and falls over to the first. Each transport gets one go, but a
//! refused `initialize` can lead back to discovery once.

use census_model::{
    json::Json,
    row::{Era, Quirk, Reason, State, Transport},
};

use super::{Action, Conversation, Pages, Phase};
use crate::{
    ProbeRequest,
    jsonrpc::RpcError,
    redirect,
    reply::{Content, Reply},
    request::{Call, Dialect},
    versions::{self, LEGACY, MODERN},
};

/// How one transport failed.
#[derive(Debug, Clone, Copy)]
pub(super) struct TransportFailure {
    pub reason: Reason,
    pub status: Option<u16>,
}

impl TransportFailure {
    fn of(reply: &Reply) -> Self {
        Self { reason: reply.reason, status: reply.status }
    }

    fn state(self) -> State {
        self.reason.state()
    }

    /// No other request could fare better.
    fn is_final(self) -> bool {
        matches!(
            self.reason,
            Reason::ConnectionRefused
                | Reason::HostUnreachable
                | Reason::Tls
                | Reason::ConnectTimeout
                | Reason::BotChallenge
                | Reason::HostingStopped
                | Reason::HostRefused
                | Reason::TooManyRedirects
        )
    }

    /// The server turned us away on purpose, and would again.
    fn is_refusal(self) -> bool {
        self.state() == State::AuthRequired || matches!(self.reason, Reason::BotChallenge | Reason::HostRefused)
    }
}

impl Conversation {
    pub(super) fn discovery(&mut self) -> ProbeRequest {
        self.post_url = None;
        self.dialect = Dialect::Modern;
        self.discoveries_sent += 1;
        self.note_offer(MODERN);
        self.request(Call::Discover)
    }

    fn initialize(&mut self) -> Action {
        self.dialect = Dialect::Opening;
        self.note_offer(self.legacy_version);
        self.send(Call::Initialize { version: self.legacy_version })
    }

    fn note_offer(&mut self, version: &'static str) {
        if self.finding.versions_offered.last() != Some(&version) {
            self.finding.versions_offered.push(version);
        }
    }

    pub(super) fn after_discover(&mut self, reply: Reply) -> Action {
        let listed = listed_versions(&reply);
        if let Some(listed) = &listed
            && (listed.iter().any(|version| version == MODERN) || !self.rules().initializes_after_legacy_discovery)
        {
            self.record_handshake(Era::Modern, Some(MODERN.to_owned()), reply);
            return self.send(Call::ListTools { cursor: None });
        }
        self.has_transient_failure |= reply.is_transient;
        if self.has_gone_back {
            // It has refused `initialize`, so nothing is left to try.
            let reason = if listed.is_some() { Reason::VersionRefused } else { reply.reason };
            return self.fail(TransportFailure { reason, status: reply.status });
        }
        if let Some(listed) = listed {
            if !listed.is_empty() && !listed.iter().any(|version| versions::is_spoken(version)) {
                self.discovery_failure =
                    Some(TransportFailure { reason: Reason::NoSharedVersion, status: reply.status });
            }
            return self.initialize();
        }
        if let Some(error) = reply.error()
            && error.is_modern()
        {
            return self.after_modern_error(error, reply.status);
        }
        let failure = TransportFailure::of(&reply);
        if failure.is_final() { self.fail(failure) } else { self.initialize() }
    }

    fn after_modern_error(&mut self, error: &RpcError, status: Option<u16>) -> Action {
        if error.offers(MODERN) && self.discoveries_sent == 1 {
            return Action::Send(self.discovery());
        }
        if let Some(version) = LEGACY.into_iter().find(|version| error.offers(version)) {
            self.legacy_version = version;
            return self.initialize();
        }
        let failure = TransportFailure { reason: error.reason(), status };
        if error.code == RpcError::HEADER_MISMATCH && self.rules().initializes_after_header_mismatch {
            self.discovery_failure = Some(failure);
            return self.initialize();
        }
        self.fail_as_modern(failure)
    }

    fn fail_as_modern(&mut self, failure: TransportFailure) -> Action {
        self.finding.era = Some(Era::Modern);
        self.fail(failure)
    }

    pub(super) fn after_initialize(&mut self, requested: &str, mut reply: Reply) -> Action {
        if let Some(negotiated) = reply.negotiated_version() {
            let version = self.enter_session(requested, negotiated, &reply);
            self.record_handshake(Era::Legacy, version, reply);
            return self.send(Call::Initialized);
        }
        self.has_transient_failure |= reply.is_transient;
        if self.rules().names_refused_versions
            && reply.reason.state() == State::McpError
            && let Some(reason) = reply.error().and_then(RpcError::version_refusal)
        {
            reply.reason = reason;
        }
        if self.uses_old_sse() {
            return self.after_initialize_failed_on_sse(&reply);
        }
        if reply.is_success() {
            // A session that came with the failure is still to be ended.
            self.dialect = Dialect::Legacy { version: requested.to_owned(), session: reply.session.clone() };
        }
        if let Some(failure) = self.discovery_failure {
            return self.fail_as_modern(failure);
        }
        // A server that was starting up may have let the first discovery time out.
        if self.rules().rediscovers_after_refused_initialize && reply.error().is_some_and(|error| error.lists(MODERN)) {
            self.has_gone_back = true;
            return Action::Send(self.discovery());
        }
        self.after_initialize_failed(&reply)
    }

    /// Takes up the version and the session of a result of `initialize`. Gives the version, if a row may hold it.
    pub(super) fn enter_session(&mut self, requested: &str, negotiated: String, reply: &Reply) -> Option<String> {
        // On the old transport the session is in the URL.
        let session = if self.uses_old_sse() { None } else { reply.session.clone() };
        let version = if is_version_token(&negotiated) {
            Some(negotiated)
        } else {
            self.note(Quirk::OddProtocolVersion);
            None
        };
        self.dialect = Dialect::Legacy { version: version.as_deref().unwrap_or(requested).to_owned(), session };
        version
    }

    fn after_initialize_failed(&mut self, reply: &Reply) -> Action {
        let failure = TransportFailure::of(reply);
        let was_answered = reply.has_answer();
        let takes_no_posts = matches!(reply.status, Some(400 | 404 | 405 | 406)) && !was_answered;
        let Some(sse_failure) = self.first_failure else {
            if takes_no_posts && !failure.is_final() {
                self.first_failure = Some(failure);
                return self.send(Call::OpenStream);
            }
            return self.fail(failure);
        };
        // The listing said SSE, so what happened there tells more than a POST that went nowhere.
        let sse_says_more = (takes_no_posts && sse_failure.state() != State::NotMcp)
            || (sse_failure.state() == State::SseEndpointOnly && !was_answered && !failure.is_refusal());
        self.fail(if sse_says_more { sse_failure } else { failure })
    }

    pub(super) fn after_open_stream(&mut self, mut reply: Reply) -> Action {
        let Content::Endpoint(reference) = &reply.content else {
            self.has_transient_failure |= reply.is_transient;
            let is_bare_403 = reply.reason == Reason::Forbidden && !reply.names_credential;
            if let Some(post_failure) = self.first_failure
                && is_bare_403
                && self.rules().doubts_bare_forbidden_stream
            {
                return self.fail(post_failure);
            }
            return self.leave_sse(TransportFailure::of(&reply));
        };
        self.post_url = redirect::resolve(&self.url, reference.trim()).filter(|url| url.origin() == self.url.origin());
        if self.post_url.is_none() {
            return self.leave_sse(TransportFailure { reason: Reason::PostUrlRefused, status: reply.status });
        }
        self.finding.quirks.append(&mut reply.quirks);
        self.initialize()
    }

    fn after_initialize_failed_on_sse(&mut self, reply: &Reply) -> Action {
        let failure = TransportFailure::of(reply);
        if failure.is_refusal() || reply.error().is_some() {
            self.finding.transport = Some(Transport::Sse);
            return self.fail(failure);
        }
        let reason = if failure.reason == Reason::RedirectRefused {
            Reason::PostUrlRefused
        } else if reply.is_success() {
            Reason::NoAnswerOnStream
        } else {
            Reason::PostRejected
        };
        self.leave_sse(TransportFailure { reason, ..failure })
    }

    fn leave_sse(&mut self, failure: TransportFailure) -> Action {
        let Some(post_failure) = self.first_failure else {
            if failure.is_final() {
                return self.fail(failure);
            }
            self.first_failure = Some(failure);
            return Action::Send(self.discovery());
        };
        let sse_says_more = failure.is_refusal()
            || failure.reason == Reason::HostingStopped
            || failure.state() == State::SseEndpointOnly;
        self.fail(if sse_says_more { failure } else { post_failure })
    }

    fn record_handshake(&mut self, era: Era, version: Option<String>, mut reply: Reply) {
        self.phase = Phase::Listing(Pages::default());
        self.has_transient_failure = false;
        self.finding.transport = Some(if self.uses_old_sse() { Transport::Sse } else { Transport::StreamableHttp });
        self.finding.era = Some(era);
        self.finding.version = version;
        self.finding.handshake = reply.result().map(|result| result.text().to_owned());
        self.finding.http_status = reply.status;
        self.finding.handshake_ms = Some(reply.ms);
        self.finding.quirks.append(&mut reply.quirks);
    }

    pub(super) fn record_failure(&mut self, failure: TransportFailure) {
        self.finding.reason = Some(failure.reason);
        self.finding.http_status = failure.status;
        if failure.state() == State::SseEndpointOnly {
            self.finding.transport = Some(Transport::Sse);
        }
        if failure.state() == State::McpError && self.finding.transport.is_none() {
            self.finding.transport = Some(Transport::StreamableHttp);
        }
        if failure.is_refusal() {
            self.has_transient_failure = false;
        }
    }

    fn fail(&mut self, failure: TransportFailure) -> Action {
        self.record_failure(failure);
        self.close()
    }
}

/// The `supportedVersions` of a discovery result.
fn listed_versions(reply: &Reply) -> Option<Vec<String>> {
    let list = reply.result()?.get("supportedVersions").filter(|list| list.is_array())?;
    Some(list.items().filter_map(Json::as_str).map(String::from).collect())
}

/// The version goes into rows and headers, so it may not be free text.
fn is_version_token(version: &str) -> bool {
    (1..=32).contains(&version.len())
        && version.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte))
}
