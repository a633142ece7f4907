//! The MCP conversation: which request follows which answer.

mod opening;
mod tool_list;

use std::collections::BTreeSet;

use census_model::{
    Method,
    row::{Era, ListStatus, Quirk, Reason, Skip, State, Transport},
};
use census_toolset::Tool;
use opening::Setback;
use tool_list::Pages;
pub use tool_list::ToolList;
use url::Url;

use crate::{
    Ask, Awaited, Conclusion,
    ask::{Call, Dialect},
    reply::{Content, Reply},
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
        self.tools.as_ref().filter(|list| list.status == ListStatus::Ok)?.tools.as_deref()
    }
}

pub(crate) enum Turn {
    Send(Ask),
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
    /// Where messages go while the old SSE transport is in use.
    post_url: Option<Url>,
    /// The answer to a POST whose message is still awaited on the stream.
    accepted: Option<Reply>,
    dialect: Dialect,
    last_id: u32,
    discoveries: u8,
    /// The version that `initialize` requests.
    legacy_version: &'static str,
    /// How the transport that was tried first failed.
    setback: Option<Setback>,
    /// Something that the finding rests on failed in a way that may pass.
    may_pass: bool,
    finding: Finding,
}

impl Conversation {
    pub fn open(url: Url, starts_with_sse: bool, method: &'static Method) -> (Self, Ask) {
        let mut conversation = Self {
            method,
            phase: Phase::Opening,
            url,
            post_url: None,
            accepted: None,
            dialect: Dialect::Opening,
            last_id: 0,
            discoveries: 0,
            legacy_version: crate::ask::LEGACY[0],
            setback: None,
            may_pass: false,
            finding: Finding::default(),
        };
        let first = if starts_with_sse { conversation.ask(Call::OpenStream) } else { conversation.discover() };
        (conversation, first)
    }

    /// Takes the answer to `asked`, whose URL is the one that answered.
    pub fn advance(&mut self, asked: &Ask, reply: Reply) -> Turn {
        let Some(post_url) = &mut self.post_url else {
            if asked.url.origin() != self.url.origin() {
                self.dialect = asked.dialect.clone();
            }
            self.url = asked.url.clone();
            return self.take(asked, reply);
        };
        *post_url = asked.url.clone();
        // Some servers answer the POST only once the stream has been read.
        let is_accepted = reply.is_success() || (reply.status.is_none() && reply.reason == Reason::ReadTimeout);
        if is_accepted && reply.content == Content::Nothing && matches!(asked.awaited(), Awaited::Answer(_)) {
            self.accepted = Some(reply);
            return Turn::Listen;
        }
        self.take(asked, reply)
    }

    /// Takes what the stream gave in answer to `asked`.
    pub fn hear(&mut self, asked: &Ask, mut reply: Reply) -> Turn {
        if let Some(accepted) = self.accepted.take() {
            (reply.status, reply.ms) = (accepted.status, accepted.ms.saturating_add(reply.ms));
        }
        self.take(asked, reply)
    }

    fn take(&mut self, asked: &Ask, reply: Reply) -> Turn {
        match (&asked.call, &mut self.phase) {
            (Call::Discover, _) => self.after_discover(reply),
            (Call::Initialize { version }, _) => self.after_initialize(version, reply),
            (Call::OpenStream, _) => self.after_stream_request(reply),
            (Call::Initialized, _) => {
                self.finding
                    .quirks
                    .extend((reply.status.is_some() && !reply.is_success()).then_some(Quirk::NotificationRefused));
                self.may_pass = reply.is_transient;
                Turn::Send(self.ask(Call::ListTools { cursor: None }))
            }
            (Call::ListTools { .. }, Phase::Listing(pages)) => {
                match pages.add(&reply, &mut self.finding.quirks, &self.method.limits) {
                    Ok(cursor) => Turn::Send(self.ask(Call::ListTools { cursor: Some(cursor) })),
                    Err(list) => {
                        self.may_pass = list.tools.is_none() && (self.may_pass || reply.is_transient);
                        self.finding.tools = Some(list);
                        self.close()
                    }
                }
            }
            _ => self.done(),
        }
    }

    /// Ends at once, with no further request: the host may not be asked any more.
    pub fn give_up(&mut self, reply: Reply) -> Turn {
        match self.phase {
            Phase::Opening => self.record_failure(&reply),
            Phase::Listing(_) => self.finding.tools = Some(ToolList::unread(tool_list::status_for(reply.reason))),
            Phase::Closing => {}
        }
        self.done()
    }

    /// What is known when the census itself cannot go on.
    pub fn cut_short(&self, skip: Skip) -> Conclusion {
        let status = match skip {
            Skip::HostRateLimited => ListStatus::RateLimited,
            Skip::NotObserved => ListStatus::NotObserved,
            _ => ListStatus::Unreachable,
        };
        match self.phase {
            Phase::Opening => Conclusion::Skipped(skip),
            Phase::Listing(_) => {
                Conclusion::Measured(Finding { tools: Some(ToolList::unread(status)), ..self.finding.clone() })
            }
            Phase::Closing => Conclusion::Measured(self.finding.clone()),
        }
    }

    pub fn may_pass(&self) -> bool {
        self.may_pass
    }

    /// Whether messages must stay with the origin that holds the stream.
    pub fn is_tied_to_origin(&self) -> bool {
        self.post_url.is_some()
    }

    pub fn note(&mut self, quirk: Quirk) {
        self.finding.quirks.insert(quirk);
    }

    fn ask(&mut self, call: Call) -> Ask {
        self.last_id += u32::from(matches!(call, Call::Discover | Call::Initialize { .. } | Call::ListTools { .. }));
        let url = self.post_url.as_ref().unwrap_or(&self.url).clone();
        Ask { url, call, id: self.last_id, dialect: self.dialect.clone() }
    }

    fn close(&mut self) -> Turn {
        self.phase = Phase::Closing;
        match self.dialect {
            Dialect::Legacy { session: Some(_), .. } => Turn::Send(self.ask(Call::EndSession)),
            _ => self.done(),
        }
    }

    fn done(&mut self) -> Turn {
        Turn::Done(std::mem::take(&mut self.finding))
    }
}
