//! The MCP conversation: which request follows which answer.
//!
//! `opening` finds the era and the transport, `tool_list` gathers the pages of tools, `inventory` may list prompts and
//! resources, and then any session is ended. In any phase, `awaiting` sees to an answer that comes late, and `session` to
//! a session that is lost.
//! It knows nothing of guards, retries or redirects, so HTTP (`visit`) and stdio (`piped`) share it.

mod awaiting;
mod finding;
mod inventory;
mod opening;
mod session;
mod tool_list;

use awaiting::Awaiting;
use census_model::{
    Method,
    method::ConversationRules,
    row::{ListStatus, Quirk, Reason, Skip},
};
pub use finding::{Finding, Responder};
pub(crate) use inventory::ItemKind;
pub use inventory::{Inventory, ItemList};
use opening::TransportFailure;
pub use tool_list::ToolList;
use tool_list::{AfterPage, Pages};
use url::{Origin, Url};

use crate::{
    Awaited, Conclusion, CookieUse, ProbeRequest,
    authorization::Challenge,
    reply::Reply,
    request::{Call, Dialect},
    versions::NEWEST_LEGACY,
};

/// What the conversation wants next.
pub(crate) enum Action {
    Send(ProbeRequest),
    /// Read on in the open stream.
    Listen(Awaited),
    Done(Box<Finding>),
    /// What comes next is not in the evidence.
    NotObserved,
}

#[derive(Debug)]
enum Phase {
    Opening,
    Listing(Pages),
    Inventory(inventory::Remaining),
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
    /// Set while an answer is still to come on a stream.
    awaiting: Option<Awaiting>,
    dialect: Dialect,
    last_id: u32,
    discoveries_sent: u8,
    /// `initialize` has sent the conversation back to discovery.
    has_gone_back: bool,
    /// Why discovery failed, where that stands if `initialize` fails too.
    discovery_failure: Option<TransportFailure>,
    sessions_replaced: u8,
    /// The origin whose cookie goes back to it.
    cookie_origin: Option<Origin>,
    pub takes_inventory: bool,
    /// The version that `initialize` requests.
    legacy_version: &'static str,
    /// How the transport that was tried first failed.
    first_failure: Option<TransportFailure>,
    /// Something that the finding rests on failed in a way that may pass.
    has_transient_failure: bool,
    finding: Box<Finding>,
}

impl Conversation {
    /// A new conversation, and its first request.
    pub fn open(url: Url, starts_with_sse: bool, method: &'static Method) -> (Self, ProbeRequest) {
        let mut conversation = Self {
            method,
            phase: Phase::Opening,
            url,
            post_url: None,
            awaiting: None,
            dialect: Dialect::Opening,
            last_id: 0,
            discoveries_sent: 0,
            has_gone_back: false,
            discovery_failure: None,
            sessions_replaced: 0,
            cookie_origin: None,
            takes_inventory: false,
            legacy_version: NEWEST_LEGACY,
            first_failure: None,
            has_transient_failure: false,
            finding: Box::default(),
        };
        let first = if starts_with_sse { conversation.request(Call::OpenStream) } else { conversation.discovery() };
        (conversation, first)
    }

    /// Takes the reply to `request`, whose URL is the one that answered. Later requests go there too.
    pub fn on_reply(&mut self, request: &ProbeRequest, reply: Reply) -> Action {
        if self.uses_old_sse() {
            self.post_url = Some(request.url.clone());
        } else {
            if request.url.origin() != self.url.origin() {
                // The redirect has taken the session out of it.
                self.dialect = request.dialect.clone();
            }
            self.url = request.url.clone();
        }
        self.note_head(&reply);
        if self.failed_without_its_cookie(request, &reply) {
            return Action::NotObserved;
        }
        if request.cookie_use() == CookieUse::Starts {
            self.cookie_origin = None;
        }
        if self.rules().returns_cookies && reply.sets_cookie && reply.is_served() {
            self.cookie_origin = Some(request.url.origin());
        }
        match request.call {
            // However the server took it, only its stream can say what follows.
            Call::Answer(_) => self.listen(),
            Call::Resume { .. } => self.after_resume(reply),
            _ => self.after_response(request, reply),
        }
    }

    fn note_head(&mut self, reply: &Reply) {
        if let (Phase::Opening, Some(responder)) = (&self.phase, &reply.responder) {
            self.finding.responder = responder.clone();
        }
        if let (Phase::Opening | Phase::Listing(_), Some(status @ (401 | 403))) = (&self.phase, reply.status) {
            let header = reply.www_authenticate.clone();
            self.finding.challenge = Some(Challenge { endpoint: self.url.clone(), status, header });
        }
    }

    fn dispatch(&mut self, request: &ProbeRequest, reply: Reply) -> Action {
        match request.call {
            Call::Discover => self.after_discover(reply),
            Call::Initialize { version } if self.sessions_replaced > 0 => self.after_new_session(version, &reply),
            Call::Initialize { version } => self.after_initialize(version, reply),
            Call::OpenStream => self.after_open_stream(reply),
            Call::Initialized => self.after_initialized(&reply),
            Call::ListTools { .. } => self.after_tool_page(&reply),
            Call::ListItems { list, .. } => self.after_item_page(list, &reply),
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
        if self.may_replace_session(reply) {
            return self.replace_session();
        }
        let may_have_none = self.rules().recognizes_servers_without_tools && !self.finding.declares("tools");
        let Phase::Listing(pages) = &mut self.phase else { return Action::Done(self.take_finding()) };
        if may_have_none && pages.is_first() && reply.is_unknown_method() {
            self.has_transient_failure = false;
            self.finding.tools = Some(ToolList { tools: Some(Vec::new()), ..ToolList::unread(ListStatus::NoTools) });
            return self.after_tool_list();
        }
        match pages.add(reply, &mut self.finding.quirks, &self.method.limits) {
            AfterPage::Next { cursor } => self.send(Call::ListTools { cursor: Some(cursor) }),
            AfterPage::Done(list) => {
                self.has_transient_failure = list.tools.is_none() && (self.has_transient_failure || reply.is_transient);
                self.finding.tools = Some(list);
                self.after_tool_list()
            }
        }
    }

    /// Ends at once, with no further request: the host may not be asked any more.
    pub fn give_up(&mut self, reason: Reason, status: Option<u16>) -> Box<Finding> {
        match self.phase {
            Phase::Opening => {
                let is_about_post_url = self.uses_old_sse() && reason == Reason::RedirectRefused;
                let reason = if is_about_post_url { Reason::PostUrlRefused } else { reason };
                self.record_failure(TransportFailure { reason, status });
            }
            Phase::Listing(_) => self.finding.tools = Some(ToolList::failed_with(reason)),
            Phase::Inventory(_) | Phase::Closing => {}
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
                let mut finding = self.finding.clone();
                finding.tools = Some(ToolList::unread(status));
                Conclusion::Measured(finding)
            }
            Phase::Inventory(_) | Phase::Closing => Conclusion::Measured(self.finding.clone()),
        }
    }

    /// While it is, nothing can change the row any more.
    pub fn is_taking_inventory(&self) -> bool {
        matches!(self.phase, Phase::Inventory(_))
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

    fn rules(&self) -> &'static ConversationRules {
        &self.method.conversation
    }

    fn request(&mut self, call: Call) -> ProbeRequest {
        if matches!(call, Call::Discover | Call::Initialize { .. } | Call::ListTools { .. } | Call::ListItems { .. }) {
            self.last_id += 1;
        }
        let url = self.post_url.as_ref().unwrap_or(&self.url).clone();
        // A modern server makes no requests, and on the old transport they come on the one stream.
        let stops_at_requests =
            self.rules().server_requests > 0 && self.dialect != Dialect::Modern && !self.uses_old_sse();
        ProbeRequest { url, call, id: self.last_id, dialect: self.dialect.clone(), stops_at_requests, client: None }
    }

    fn send(&mut self, call: Call) -> Action {
        Action::Send(self.request(call))
    }

    fn close(&mut self) -> Action {
        self.phase = Phase::Closing;
        if self.dialect.has_session() { self.send(Call::EndSession) } else { Action::Done(self.take_finding()) }
    }

    fn take_finding(&mut self) -> Box<Finding> {
        std::mem::take(&mut self.finding)
    }
}
