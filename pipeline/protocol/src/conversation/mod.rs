//! The MCP conversation: which request follows which answer.
//!
//! It has three phases. `opening` finds the era and the transport, `tool_list` gathers the pages of tools, and then any
//! session is ended. It knows nothing of guards, retries or redirects, so HTTP (`visit`) and stdio (`piped`) share it.

mod opening;
mod tool_list;

use std::collections::BTreeSet;

use census_model::{
    Method,
    row::{Era, ListStatus, Quirk, Reason, Skip, State, Transport},
};
use census_toolset::Tool;
use opening::TransportFailure;
pub use tool_list::ToolList;
use tool_list::{AfterPage, Pages};
use url::Url;

use crate::{
    Awaited, Conclusion, ProbeRequest,
    reply::{Content, Reply},
    request::{Call, Dialect},
    versions::NEWEST_LEGACY,
};

/// What a conversation found.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Finding {
    /// `None` if the server responded.
    pub reason: Option<Reason>,
    pub http_status: Option<u16>,
    pub transport: Option<Transport>,
    pub era: Option<Era>,
    pub versions_offered: Vec<&'static str>,
    pub version: Option<String>,
    pub handshake_ms: Option<u32>,
    pub tools: Option<ToolList>,
    pub quirks: BTreeSet<Quirk>,
    /// The version in `serverInfo`.
    pub server_version: Option<String>,
}

impl Finding {
    pub fn state(&self) -> State {
        self.reason.map_or(State::Responded, Reason::state)
    }

    /// The tools, if their list was read to its end.
    pub fn whole_list(&self) -> Option<&[Tool]> {
        let list = self.tools.as_ref()?;
        if list.status == ListStatus::Ok { list.tools.as_deref() } else { None }
    }
}

/// What the conversation wants next.
pub(crate) enum Action {
    Send(ProbeRequest),
    /// Wait for the answer to the last request on the open stream.
    Listen,
    Done(Finding),
}

#[derive(Debug)]
enum Phase {
    Opening,
    Listing(Pages),
    Closing,
}

#[derive(Debug)]
pub(crate) struct Conversation {
    method: &'static Method,
    phase: Phase,
    /// The endpoint, after any redirects.
    url: Url,
    /// Where messages go while the old HTTP+SSE transport is in use.
    post_url: Option<Url>,
    /// The reply to a POST whose answer is still awaited on the stream.
    accepted_post: Option<Reply>,
    dialect: Dialect,
    last_id: u32,
    discoveries_sent: u8,
    /// The version that `initialize` requests.
    legacy_version: &'static str,
    /// How the transport that was tried first failed.
    first_failure: Option<TransportFailure>,
    /// Something that the finding rests on failed in a way that may pass.
    has_transient_failure: bool,
    finding: Finding,
}

impl Conversation {
    /// A new conversation, and its first request.
    pub fn open(url: Url, starts_with_sse: bool, method: &'static Method) -> (Self, ProbeRequest) {
        let mut conversation = Self {
            method,
            phase: Phase::Opening,
            url,
            post_url: None,
            accepted_post: None,
            dialect: Dialect::Opening,
            last_id: 0,
            discoveries_sent: 0,
            legacy_version: NEWEST_LEGACY,
            first_failure: None,
            has_transient_failure: false,
            finding: Finding::default(),
        };
        let first = if starts_with_sse { conversation.request(Call::OpenStream) } else { conversation.discovery() };
        (conversation, first)
    }

    /// Takes the reply to `request`, whose URL is the one that answered. Later requests go there too.
    pub fn on_reply(&mut self, request: &ProbeRequest, reply: Reply) -> Action {
        if self.uses_old_sse() {
            self.post_url = Some(request.url.clone());
            if is_answer_still_to_come(request, &reply) {
                self.accepted_post = Some(reply);
                return Action::Listen;
            }
        } else {
            if request.url.origin() != self.url.origin() {
                // The redirect has taken the session out of it.
                self.dialect = request.dialect.clone();
            }
            self.url = request.url.clone();
        }
        self.dispatch(request, reply)
    }

    /// Takes what the open stream gave in answer to `request`.
    pub fn on_stream(&mut self, request: &ProbeRequest, mut reply: Reply) -> Action {
        if let Some(post) = self.accepted_post.take() {
            reply.status = post.status;
            reply.ms = post.ms.saturating_add(reply.ms);
        }
        self.dispatch(request, reply)
    }

    fn dispatch(&mut self, request: &ProbeRequest, reply: Reply) -> Action {
        match request.call {
            Call::Discover => self.after_discover(reply),
            Call::Initialize { version } => self.after_initialize(version, reply),
            Call::OpenStream => self.after_open_stream(reply),
            Call::Initialized => self.after_initialized(&reply),
            Call::ListTools { .. } => self.after_tool_page(&reply),
            _ => Action::Done(self.take_finding()),
        }
    }

    fn after_initialized(&mut self, reply: &Reply) -> Action {
        if reply.status.is_some() && !reply.is_success() {
            self.note(Quirk::NotificationRefused);
        }
        self.has_transient_failure = reply.is_transient;
        self.send(Call::ListTools { cursor: None })
    }

    fn after_tool_page(&mut self, reply: &Reply) -> Action {
        let Phase::Listing(pages) = &mut self.phase else { return Action::Done(self.take_finding()) };
        match pages.add(reply, &mut self.finding.quirks, &self.method.limits) {
            AfterPage::Next { cursor } => self.send(Call::ListTools { cursor: Some(cursor) }),
            AfterPage::Done(list) => {
                self.has_transient_failure = list.tools.is_none() && (self.has_transient_failure || reply.is_transient);
                self.finding.tools = Some(list);
                self.close()
            }
        }
    }

    /// Ends at once, with no further request: the host may not be asked any more.
    pub fn give_up(&mut self, reason: Reason, status: Option<u16>) -> Finding {
        match self.phase {
            Phase::Opening => {
                let is_about_post_url = self.uses_old_sse() && reason == Reason::RedirectRefused;
                let reason = if is_about_post_url { Reason::PostUrlRefused } else { reason };
                self.record_failure(TransportFailure { reason, status });
            }
            Phase::Listing(_) => self.finding.tools = Some(ToolList::failed_with(reason)),
            Phase::Closing => {}
        }
        self.take_finding()
    }

    /// What is known when the census itself cannot go on.
    pub fn cut_short(&self, skip: Skip) -> Conclusion {
        match self.phase {
            Phase::Opening => Conclusion::Skipped(skip),
            Phase::Listing(_) => {
                let status = match skip {
                    Skip::HostRateLimited => ListStatus::RateLimited,
                    Skip::NotObserved => ListStatus::NotObserved,
                    _ => ListStatus::Unreachable,
                };
                Conclusion::Measured(Finding { tools: Some(ToolList::unread(status)), ..self.finding.clone() })
            }
            Phase::Closing => Conclusion::Measured(self.finding.clone()),
        }
    }

    pub fn has_transient_failure(&self) -> bool {
        self.has_transient_failure
    }

    /// Whether messages are posted to the URL of an `endpoint` event, and answered on its stream.
    pub fn uses_old_sse(&self) -> bool {
        self.post_url.is_some()
    }

    pub fn note(&mut self, quirk: Quirk) {
        self.finding.quirks.insert(quirk);
    }

    fn request(&mut self, call: Call) -> ProbeRequest {
        if matches!(call, Call::Discover | Call::Initialize { .. } | Call::ListTools { .. }) {
            self.last_id += 1;
        }
        let url = self.post_url.as_ref().unwrap_or(&self.url).clone();
        ProbeRequest { url, call, id: self.last_id, dialect: self.dialect.clone() }
    }

    fn send(&mut self, call: Call) -> Action {
        Action::Send(self.request(call))
    }

    fn close(&mut self) -> Action {
        self.phase = Phase::Closing;
        if self.dialect.has_session() { self.send(Call::EndSession) } else { Action::Done(self.take_finding()) }
    }

    fn take_finding(&mut self) -> Finding {
        std::mem::take(&mut self.finding)
    }
}

/// On the old transport, a POST is only acknowledged, and its answer comes on the stream.
fn is_answer_still_to_come(request: &ProbeRequest, reply: &Reply) -> bool {
    // Some servers answer the POST only once the stream has been read.
    let is_silent = reply.status.is_none() && reply.reason == Reason::ReadTimeout;
    (reply.is_success() || is_silent)
        && reply.content == Content::Nothing
        && matches!(request.awaited(), Awaited::Answer(_))
}
