//! What a conversation found: the facts of a row, and what the server said of itself.

use std::collections::BTreeSet;

use census_model::{
    evidence::{Exchange, Peer},
    json::Json,
    row::{Era, ListStatus, Quirk, Reason, State, Transport},
    text::one_line,
};
use census_toolset::Tool;

use super::{Inventory, ToolList};
use crate::authorization::{Challenge, Discovery};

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
    /// The result of the discovery or of `initialize`, as JSON text.
    pub handshake: Option<String>,
    /// Who gave the last answer while the conversation was being opened.
    pub responder: Responder,
    /// The last refusal.
    pub challenge: Option<Challenge>,
    /// Only an inventory has this and the next.
    pub inventory: Option<Inventory>,
    pub discovery: Option<Discovery>,
}

/// What the head of an answer says of the machine behind it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Responder {
    pub http_server: Option<String>,
    pub powered_by: Option<String>,
    pub peer: Option<Peer>,
}

impl Responder {
    pub(crate) fn of(exchange: &Exchange) -> Self {
        let header = |name| exchange.header(name).map(str::to_owned);
        Self { http_server: header("server"), powered_by: header("x-powered-by"), peer: exchange.peer.clone() }
    }
}

impl Finding {
    pub fn state(&self) -> State {
        self.reason.map_or(State::Responded, Reason::state)
    }

    /// The tools, if their list was read to its end.
    pub fn whole_list(&self) -> Option<&[Tool]> {
        let list = self.tools.as_ref()?;
        if list.status.is_whole() { list.tools.as_deref() } else { None }
    }

    /// Whether a credential is needed to open a conversation, or to list tools.
    pub fn needs_credential(&self) -> bool {
        self.state() == State::AuthRequired
            || self.tools.as_ref().is_some_and(|list| list.status == ListStatus::AuthRequired)
    }

    fn handshake(&self) -> Option<Json<'_>> {
        Json::parse(self.handshake.as_deref()?).ok()
    }

    /// A string in `serverInfo`. The legacy era has that in the result, and the modern era in its `_meta`.
    pub fn server_info(&self, member: &str) -> Option<String> {
        let result = self.handshake()?;
        let info = match result.get("serverInfo") {
            Some(info) => info,
            None => result.get("_meta")?.get("io.modelcontextprotocol/serverInfo")?,
        };
        Some(info.string(member)?.into_owned())
    }

    /// On one line, and short enough for a row.
    pub fn server_version(&self) -> Option<String> {
        Some(one_line(&self.server_info("version")?, 200))
    }

    pub fn instructions(&self) -> Option<String> {
        Some(self.handshake()?.string("instructions")?.into_owned())
    }

    /// The names of those that the server declares, sorted. `None` if it has no object of them.
    pub fn capabilities(&self) -> Option<Vec<String>> {
        let capabilities = self.handshake()?.get("capabilities").filter(|capabilities| capabilities.is_object())?;
        let mut names = BTreeSet::new();
        for (name, value) in capabilities.members() {
            // Of a repeated key, the last value counts.
            if value.is_null() || value.as_bool() == Some(false) {
                names.remove(&name);
            } else {
                names.insert(name);
            }
        }
        Some(names.into_iter().map(String::from).collect())
    }

    pub fn declares(&self, capability: &str) -> bool {
        self.capabilities().is_some_and(|names| names.iter().any(|name| name == capability))
    }
}
