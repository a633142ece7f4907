//! What an audit saw, and the questions that rules ask of it.
//!
//! A question that returns a `Result` fails with the decision of a rule that cannot go on, so a rule can use `?`.

use std::collections::BTreeMap;

use census_model::{
    Method,
    json::Json,
    row::{Era, Transport},
};
use census_toolset::Tool;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Answer, Decision, requests::AuditRequest};
use crate::{
    Finding,
    request::Call,
    versions::{LEGACY, MODERN},
};

/// Whether a server took one protocol version, when asked for that one alone.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct VersionAnswer {
    pub version: &'static str,
    /// Null if that could not be learned.
    pub accepted: Option<bool>,
}

/// What came of one request of the audit.
pub(super) enum RequestOutcome {
    Answered(Box<Answer>),
    NotAsked { why: &'static str },
}

/// The exchange that opened the conversation.
pub(super) struct Handshake<'a> {
    pub answer: &'a Answer,
    pub result: Json<'a>,
}

/// A list that was read whole, and is not empty.
pub(super) struct WholeList<'a> {
    pub tools: &'a [Tool],
    pub first_page: &'a Answer,
}

pub(super) struct Facts {
    pub method: &'static Method,
    pub finding: Finding,
    /// The exchanges of the visit, in order.
    pub conversation: Vec<Answer>,
    pub outcomes: BTreeMap<AuditRequest, RequestOutcome>,
    /// The driver adds the user's headers to every request that is not anonymous.
    pub has_credentials: bool,
    /// Only of a command: the end of what it wrote on its standard output beside its messages.
    pub stray_output: String,
}

impl Facts {
    pub fn new(method: &'static Method) -> Self {
        Self {
            method,
            finding: Finding::default(),
            conversation: Vec::new(),
            outcomes: BTreeMap::new(),
            has_credentials: false,
            stray_output: String::new(),
        }
    }

    pub fn has_responded(&self) -> bool {
        self.finding.reason.is_none()
    }

    pub fn uses_old_sse(&self) -> bool {
        self.finding.transport == Some(Transport::Sse)
    }

    pub fn is_modern(&self) -> bool {
        self.has_responded() && self.finding.era == Some(Era::Modern)
    }

    pub fn require_streamable_http(&self) -> Result<(), Decision<'_>> {
        if self.uses_old_sse() {
            return Err(Decision::not_applicable("it uses the old HTTP+SSE transport"));
        }
        Ok(())
    }

    pub fn require_modern(&self) -> Result<(), Decision<'_>> {
        self.handshake()?;
        if !self.is_modern() {
            return Err(Decision::not_applicable("it does not speak the modern era"));
        }
        Ok(())
    }

    pub fn require_legacy_session(&self) -> Result<(), Decision<'_>> {
        if self.legacy_session_version().is_none() {
            return Err(Decision::not_applicable("it opened no session of the legacy era"));
        }
        Ok(())
    }

    /// The answer, whatever it is.
    pub fn answer(&self, request: &AuditRequest) -> Option<&Answer> {
        match self.outcomes.get(request)? {
            RequestOutcome::Answered(answer) => Some(answer),
            RequestOutcome::NotAsked { .. } => None,
        }
    }

    pub fn document_answer(&self, url: &str) -> Option<&Answer> {
        self.answer(&AuditRequest::Document(url.to_owned()))
    }

    /// The answer, if it can decide a rule.
    pub fn usable_answer(&self, request: &AuditRequest) -> Result<&Answer, Decision<'_>> {
        match self.outcomes.get(request) {
            Some(RequestOutcome::Answered(answer)) => match answer.why_unusable(self.method) {
                Some(why) => Err(Decision::not_checked(why, Some(answer))),
                None => Ok(answer),
            },
            Some(RequestOutcome::NotAsked { why }) => {
                Err(Decision::not_checked(format!("it was not asked: {why}"), None))
            }
            None if self.has_responded() => Err(Decision::not_checked("the host stopped us before it was asked", None)),
            None => Err(Decision::not_checked("it needs a credential", None)),
        }
    }

    /// The same for a request to the endpoint, where neither a redirect nor a refusal for want of a credential decides.
    pub fn unrefused_answer(&self, request: &AuditRequest) -> Result<&Answer, Decision<'_>> {
        self.require_streamable_http()?;
        let answer = self.usable_answer(request)?;
        match answer.status() {
            401 | 403 => Err(Decision::not_checked("it needs a credential", Some(answer))),
            300..=399 => Err(Decision::not_checked("it redirects elsewhere", Some(answer))),
            _ => Ok(answer),
        }
    }

    pub fn handshake(&self) -> Result<Handshake<'_>, Decision<'_>> {
        let is_opening = |answer: &&Answer| {
            matches!(answer.request.call, Call::Discover | Call::Initialize { .. }) && answer.reply.result().is_some()
        };
        if self.has_responded()
            && let Some(answer) = self.conversation.iter().rfind(is_opening)
            && let Some(result) = answer.reply.result()
        {
            return Ok(Handshake { answer, result });
        }
        // The only other endpoints that are audited are those that ask for one.
        Err(Decision::not_checked("it needs a credential", None))
    }

    pub fn last_discovery(&self) -> Option<&Answer> {
        self.conversation.iter().rfind(|answer| answer.request.call == Call::Discover)
    }

    pub fn tool_pages(&self) -> impl DoubleEndedIterator<Item = &Answer> {
        self.conversation.iter().filter(|answer| matches!(answer.request.call, Call::ListTools { .. }))
    }

    pub fn tool_list(&self) -> Result<WholeList<'_>, Decision<'_>> {
        if let Some(tools) = self.finding.whole_list() {
            if tools.is_empty() {
                return Err(Decision::not_applicable("it has no tools"));
            }
            if let Some(first_page) = self.tool_pages().find(|page| page.reply.result().is_some()) {
                return Ok(WholeList { tools, first_page });
            }
        }
        if !self.declares_tools()? {
            return Err(Decision::not_applicable("it declares no tools"));
        }
        Err(Decision::not_checked("its tools could not be read whole", self.tool_pages().next_back()))
    }

    pub fn declares_tools(&self) -> Result<bool, Decision<'_>> {
        let capabilities = self.handshake()?.result.get("capabilities");
        Ok(capabilities.and_then(|capabilities| capabilities.get("tools")).is_some_and(Json::is_object))
    }

    /// The version of the audit's first `initialize` that opened a session.
    pub fn legacy_session_version(&self) -> Option<&'static str> {
        LEGACY.into_iter().find(|version| {
            let answer = self.answer(&AuditRequest::Initialize(version));
            answer.is_some_and(|answer| answer.reply.negotiated_version().is_some())
        })
    }

    /// `None` if that could not be learned.
    pub fn accepts_modern(&self) -> Option<bool> {
        let discovery = self.last_discovery()?;
        if self.has_responded() && self.decides_version(discovery) { Some(self.is_modern()) } else { None }
    }

    /// `None` if that could not be learned.
    pub fn accepts_legacy(&self, version: &'static str) -> Option<bool> {
        if self.finding.version.as_deref() == Some(version) {
            return Some(true);
        }
        let answer = self.answer(&AuditRequest::Initialize(version))?;
        if !self.decides_version(answer) {
            return None;
        }
        Some(answer.reply.negotiated_version().as_deref() == Some(version))
    }

    fn decides_version(&self, answer: &Answer) -> bool {
        answer.why_unusable(self.method).is_none() && !matches!(answer.status(), 401 | 403 | 500..)
    }

    /// Newest first.
    pub fn versions(&self) -> Vec<VersionAnswer> {
        let mut versions = vec![VersionAnswer { version: MODERN, accepted: self.accepts_modern() }];
        for version in LEGACY {
            versions.push(VersionAnswer { version, accepted: self.accepts_legacy(version) });
        }
        versions
    }

    /// The 401 that a caller with no credential gets.
    pub fn refusal(&self) -> Option<&Answer> {
        let is_unauthorized = |answer: &&Answer| answer.status() == 401;
        if self.has_credentials {
            self.answer(&AuditRequest::AnonymousInitialize).filter(is_unauthorized)
        } else {
            self.conversation.iter().rfind(is_unauthorized)
        }
    }
}
