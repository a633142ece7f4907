//! Keeping a session of the legacy era: behind a load balancer, and past a restart of the server.

use census_model::row::{Quirk, State};

use super::{Action, Conversation, Pages, Phase, ToolList};
use crate::{
    ProbeRequest,
    reply::Reply,
    request::{Call, Dialect},
};

impl Conversation {
    /// Whether `reply` says that the session is gone, and the method allows another.
    pub(super) fn may_replace_session(&self, reply: &Reply) -> bool {
        let Phase::Listing(pages) = &self.phase else { return false };
        // Servers also give a 404 for a method or a cursor that they do not know.
        let is_lost = reply.status == Some(404) && reply.result().is_none() && !reply.is_unknown_method();
        is_lost
            && self.dialect.has_session()
            && !pages.follows_empty_cursor()
            && self.sessions_replaced < self.rules().new_sessions
    }

    /// The list starts over, since a cursor may belong to the session that gave it.
    pub(super) fn replace_session(&mut self) -> Action {
        self.sessions_replaced += 1;
        self.phase = Phase::Listing(Pages::default());
        // If the notification was refused, that was for the lost session too.
        self.finding.quirks.remove(&Quirk::NotificationRefused);
        self.dialect = Dialect::Opening;
        self.send(Call::Initialize { version: self.legacy_version })
    }

    /// The server has responded already, so a failure here costs only the tool list.
    pub(super) fn after_new_session(&mut self, requested: &str, reply: &Reply) -> Action {
        if let Some(negotiated) = reply.negotiated_version() {
            self.enter_session(requested, negotiated, reply);
            return self.send(Call::Initialized);
        }
        self.has_transient_failure = reply.is_transient;
        self.finding.tools = Some(ToolList::failed_with(reply.reason));
        self.close()
    }

    /// Whether `request` failed within a session, and went without the cookie that the session was given. That is so
    /// only in the evidence of a method that returned none, and what the server says with its cookie is not known.
    pub(super) fn failed_without_its_cookie(&self, request: &ProbeRequest, reply: &Reply) -> bool {
        let is_in_session = request.dialect.has_session() || self.uses_old_sse();
        let is_owed = self.cookie_origin.as_ref().is_some_and(|origin| *origin == request.url.origin());
        let has_failed = matches!(reply.status, Some(400..)) || reply.error().is_some();
        let has_own_cause = reply.is_unknown_method() || reply.reason.state() == State::AuthRequired;
        let is_asked = matches!(request.call, Call::Initialize { .. } | Call::ListTools { .. });
        is_asked && is_in_session && is_owed && !reply.request_had_cookie && has_failed && !has_own_cause
    }
}
