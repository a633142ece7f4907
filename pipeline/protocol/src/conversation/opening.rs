//! Finding the era and the transport in which a server will talk.

use census_model::{
    json::Json,
    row::{Era, Quirk, Reason, State, Transport},
    text::one_line,
};

use super::{Conversation, Pages, Phase, Turn};
use crate::{
    Ask,
    ask::{Call, Dialect, LEGACY, MODERN},
    redirect,
    reply::{Content, Reply, RpcError},
};

/// How one transport failed.
#[derive(Debug, Clone, Copy)]
pub(super) struct Setback {
    reason: Reason,
    status: Option<u16>,
}

impl Setback {
    fn of(reply: &Reply) -> Self {
        Self { reason: reply.reason, status: reply.status }
    }

    /// No other request could fare better.
    fn is_final(self) -> bool {
        use Reason::*;
        matches!(
            self.reason,
            ConnectionRefused | HostUnreachable | Tls | ConnectTimeout | BotChallenge | TooManyRedirects
        )
    }
}

impl Conversation {
    pub(super) fn discover(&mut self) -> Ask {
        (self.post_url, self.dialect) = (None, Dialect::Modern);
        self.discoveries += 1;
        self.offer(MODERN);
        self.ask(Call::Discover)
    }

    fn initialize(&mut self) -> Turn {
        self.dialect = Dialect::Opening;
        self.offer(self.legacy_version);
        Turn::Send(self.ask(Call::Initialize { version: self.legacy_version }))
    }

    fn offer(&mut self, version: &'static str) {
        if self.finding.versions_offered.last() != Some(&version) {
            self.finding.versions_offered.push(version);
        }
    }

    pub(super) fn after_discover(&mut self, reply: Reply) -> Turn {
        if reply.result().and_then(|result| result.get("supportedVersions")).is_some_and(Json::is_array) {
            self.greeted(Era::Modern, Some(MODERN.to_owned()), reply);
            return Turn::Send(self.ask(Call::ListTools { cursor: None }));
        }
        self.may_pass |= reply.is_transient;
        let modern_codes = [RpcError::UNSUPPORTED_VERSION, RpcError::MISSING_CAPABILITY, RpcError::HEADER_MISMATCH];
        match &reply.content {
            Content::Error(error) if modern_codes.contains(&error.code) => self.after_modern_error(error, reply.status),
            _ if Setback::of(&reply).is_final() => self.fail(Setback::of(&reply)),
            _ => self.initialize(),
        }
    }

    fn after_modern_error(&mut self, error: &RpcError, status: Option<u16>) -> Turn {
        let is_listed = |version: &str| {
            error.code == RpcError::UNSUPPORTED_VERSION && error.supported.iter().any(|listed| listed == version)
        };
        if is_listed(MODERN) && self.discoveries == 1 {
            return Turn::Send(self.discover());
        }
        if let Some(version) = LEGACY.into_iter().find(|version| is_listed(version)) {
            self.legacy_version = version;
            return self.initialize();
        }
        self.finding.era = Some(Era::Modern);
        self.fail(Setback { reason: error.reason(), status })
    }

    pub(super) fn after_initialize(&mut self, requested: &str, reply: Reply) -> Turn {
        let stated = reply.result().and_then(|result| Some(result.string("protocolVersion")?.into_owned()));
        let session = reply.session.clone().filter(|_| self.post_url.is_none());
        if let Some(stated) = stated {
            // The version goes into rows and headers, so it may not be free text.
            let is_token = (1..=32).contains(&stated.len())
                && stated.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte));
            let version = is_token.then_some(stated);
            self.finding.quirks.extend((!is_token).then_some(Quirk::OddProtocolVersion));
            self.dialect = Dialect::Legacy { version: version.clone().unwrap_or(requested.to_owned()), session };
            self.greeted(Era::Legacy, version, reply);
            return Turn::Send(self.ask(Call::Initialized));
        }
        self.may_pass |= reply.is_transient;
        if self.post_url.is_some() {
            return self.after_failure_on_stream(&reply);
        }
        if reply.is_success() {
            self.dialect = Dialect::Legacy { version: requested.to_owned(), session };
        }
        let is_answered = match &reply.content {
            Content::Error(error) => error.is_addressed,
            content => *content != Content::Nothing,
        };
        let is_wrong_door = matches!(reply.status, Some(400 | 404 | 405 | 406)) && !is_answered;
        let here = Setback::of(&reply);
        match self.setback {
            None if is_wrong_door && !here.is_final() => {
                self.setback = Some(here);
                Turn::Send(self.ask(Call::OpenStream))
            }
            // The listing said SSE, so what happened there tells more than a POST that went nowhere.
            Some(on_sse) if is_wrong_door && on_sse.reason.state() != State::NotMcp => self.fail(on_sse),
            Some(on_sse) if on_sse.reason.state() == State::SseEndpointOnly && !is_answered && !is_refusal(here) => {
                self.fail(on_sse)
            }
            _ => self.fail(here),
        }
    }

    pub(super) fn after_stream_request(&mut self, mut reply: Reply) -> Turn {
        let Content::Endpoint(named) = &reply.content else {
            self.may_pass |= reply.is_transient;
            return self.leave_sse(Setback::of(&reply));
        };
        self.post_url = redirect::resolve(&self.url, named.trim()).filter(|url| url.origin() == self.url.origin());
        if self.post_url.is_none() {
            return self.leave_sse(Setback { reason: Reason::PostUrlRefused, status: reply.status });
        }
        self.finding.quirks.append(&mut reply.quirks);
        self.initialize()
    }

    fn after_failure_on_stream(&mut self, reply: &Reply) -> Turn {
        let here = Setback::of(reply);
        if is_refusal(here) || matches!(reply.content, Content::Error(_)) {
            self.finding.transport = Some(Transport::Sse);
            return self.fail(here);
        }
        let reason = match here.reason {
            Reason::RedirectRefused => Reason::PostUrlRefused,
            _ if reply.is_success() => Reason::NoAnswerOnStream,
            _ => Reason::PostRejected,
        };
        self.leave_sse(Setback { reason, ..here })
    }

    fn leave_sse(&mut self, here: Setback) -> Turn {
        match self.setback {
            None if here.is_final() => self.fail(here),
            None => {
                self.setback = Some(here);
                Turn::Send(self.discover())
            }
            Some(_) if is_refusal(here) || here.reason.state() == State::SseEndpointOnly => self.fail(here),
            Some(on_post) => self.fail(on_post),
        }
    }

    fn greeted(&mut self, era: Era, version: Option<String>, mut reply: Reply) {
        (self.phase, self.may_pass) = (Phase::Listing(Pages::default()), false);
        let finding = &mut self.finding;
        finding.transport = Some(if self.post_url.is_some() { Transport::Sse } else { Transport::StreamableHttp });
        (finding.era, finding.version) = (Some(era), version);
        finding.server_version = reply.result().and_then(|result| {
            let in_meta = || result.get("_meta")?.get("io.modelcontextprotocol/serverInfo");
            Some(one_line(&result.get("serverInfo").or_else(in_meta)?.string("version")?, 200))
        });
        (finding.http_status, finding.handshake_ms) = (reply.status, Some(reply.ms));
        finding.quirks.append(&mut reply.quirks);
    }

    pub(super) fn record_failure(&mut self, reply: &Reply) {
        let is_post_url = self.post_url.is_some() && reply.reason == Reason::RedirectRefused;
        self.record(Setback {
            reason: if is_post_url { Reason::PostUrlRefused } else { reply.reason },
            status: reply.status,
        });
    }

    fn record(&mut self, setback: Setback) {
        (self.finding.reason, self.finding.http_status) = (Some(setback.reason), setback.status);
        match setback.reason.state() {
            State::SseEndpointOnly => self.finding.transport = Some(Transport::Sse),
            State::McpError => _ = self.finding.transport.get_or_insert(Transport::StreamableHttp),
            _ => {}
        }
        self.may_pass &= !is_refusal(setback);
    }

    fn fail(&mut self, setback: Setback) -> Turn {
        self.record(setback);
        self.close()
    }
}

/// The server turned us away on purpose, and would again.
fn is_refusal(setback: Setback) -> bool {
    setback.reason.state() == State::AuthRequired || setback.reason == Reason::BotChallenge
}
