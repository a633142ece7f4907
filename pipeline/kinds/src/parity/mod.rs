//! The census of contract parity: does a service say the same of itself everywhere?

mod claims;
mod compare;
mod scope;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use census_model::{
    plan::Planned,
    row::{Reason, Skip, State},
    sibling::{
        Detail, ListedService,
        parity::{Agreement, Dimension, FetchState, Parity, Surface, Unchecked},
    },
};
use census_protocol::{Conclusion, Document, Finding, Miss, ScriptContext, Visit, Wanted};
use census_toolset::Tool;
use claims::Claims;
use compare::Verdict;
use url::Url;

use crate::{
    cards,
    sibling::{Found, Observed},
};

/// The first two decide whether a server that wants a credential is compared at all.
const WELL_KNOWN: [(Surface, &str); 4] = [
    (Surface::X402, "/.well-known/x402.json"),
    (Surface::AgentCard, "/.well-known/agent-card.json"),
    (Surface::McpJson, "/.well-known/mcp.json"),
    (Surface::ServerCard, "/.well-known/mcp/server-card.json"),
];

pub(crate) struct Seen<'a> {
    listed: &'a ListedService,
    endpoint: Url,
    had_query: bool,
    live: Finding,
    documents: Vec<(Surface, Document)>,
}

pub(crate) async fn observe<'a>(
    context: ScriptContext<'_>,
    planned: &Planned,
    listed: &'a ListedService,
) -> Result<Seen<'a>, Skip> {
    let endpoint: Url = planned.endpoint.parse().map_err(|_| Skip::NotObserved)?;
    let live =
        match context.converse(Visit::of(endpoint.clone(), planned.listed_as_sse, context.policy)).await.conclusion {
            Conclusion::Measured(finding) => finding,
            Conclusion::Skipped(skip) => return Err(skip),
        };
    let mut seen = Seen { listed, endpoint, had_query: planned.had_query, live, documents: Vec::new() };
    for (surface, path) in WELL_KNOWN {
        let may_admit =
            seen.live.state() == State::AuthRequired && matches!(surface, Surface::X402 | Surface::AgentCard);
        if let Some(url) = seen.endpoint.join(path).ok().filter(|_| may_admit || seen.is_in_population()) {
            seen.documents.push((surface, context.get(url, Wanted::Published).await));
        }
    }
    let health = seen.claims().health;
    if let Some(url) = health {
        seen.documents.push((Surface::Health, context.get(url, Wanted::Published).await));
    }
    Ok(seen)
}

impl Seen<'_> {
    fn is_in_population(&self) -> bool {
        let advertises = || {
            self.live.reason == Some(Reason::PaymentRequired)
                || self.documents.iter().any(|(surface, document)| match (surface, document.json()) {
                    (Surface::X402, Ok(json)) => {
                        json.pick(["x402Version", "resources", "accepts"]).iter().any(Option::is_some)
                    }
                    (Surface::AgentCard, Ok(json)) => cards::is_card(json),
                    _ => false,
                })
        };
        self.listed.is_watched || self.live.state() == State::Responded || advertises()
    }

    fn fetch_state(&self, surface: Surface) -> FetchState {
        let Some((_, document)) = self.documents.iter().find(|(known, _)| *known == surface) else {
            return FetchState::NotFetched;
        };
        match document.content {
            Ok(_) => FetchState::Present,
            Err(Miss::Skipped(Skip::RobotsDisallow | Skip::OptedOut)) => FetchState::RobotsDisallowed,
            Err(Miss::Skipped(Skip::HostRateLimited) | Miss::Failed(Reason::RateLimited)) => FetchState::RateLimited,
            _ if matches!(document.status, Some(404 | 410)) => FetchState::Absent,
            _ if matches!(document.status, Some(300..400)) => FetchState::RedirectNotFollowed,
            _ if matches!(document.status, Some(400..)) => FetchState::Error,
            Err(Miss::Failed(Reason::Html | Reason::NotJson)) => FetchState::NotJson,
            Err(Miss::Failed(Reason::GarbledJson | Reason::Undecodable)) => FetchState::Garbled,
            Err(Miss::Failed(Reason::TooLarge)) => FetchState::TooLarge,
            Err(Miss::Failed(reason)) if reason.state() == State::Timeout => FetchState::Timeout,
            Err(_) => FetchState::Unreachable,
        }
    }

    fn claims(&self) -> Claims {
        let mut claims = Claims::of_registry(&self.listed.claims);
        // One document that answers at two places does not agree with itself.
        let mut read = HashSet::new();
        for (surface, document) in &self.documents {
            let is_new = matches!(surface, Surface::X402 | Surface::AgentCard)
                || document.content.as_ref().is_ok_and(|(text, _)| read.insert(text));
            if let Some(json) = document.json().ok().filter(|_| is_new) {
                claims.add_document(*surface, json, &self.endpoint, self.listed.is_alone);
            }
        }
        claims
    }

    /// Silence counts only from surfaces that were read.
    fn verdict(&self, dimension: Dimension, claims: &Claims) -> Verdict {
        let documents = [Surface::McpJson, Surface::ServerCard, Surface::Health];
        let mut relevant = documents.into_iter().chain((dimension == Dimension::Payment).then_some(Surface::X402));
        let is_live_unread = match dimension {
            Dimension::Version => self.live.state() != State::Responded,
            Dimension::Auth => compare::is_gated(&self.live, claims).is_none(),
            _ => false,
        };
        match compare::verdict(dimension, claims, &self.live) {
            Verdict::Single | Verdict::Uncheckable(Unchecked::NoClaim | Unchecked::NoPaymentSurface)
                if is_live_unread || relevant.any(|surface| self.fetch_state(surface).is_unread()) =>
            {
                Verdict::Uncheckable(Unchecked::SurfaceUnread)
            }
            Verdict::Inconsistent(sides)
                if self.had_query
                    && dimension != Dimension::Version
                    && sides.iter().any(|side| side.surface == Surface::Live) =>
            {
                Verdict::Uncheckable(Unchecked::QueryNotSent)
            }
            verdict => verdict,
        }
    }
}

impl Observed for Seen<'_> {
    fn grade(&self, _: &Planned) -> Found {
        let claims = self.claims();
        let is_compared = self.is_in_population();
        let mut quotes = Vec::new();
        let dimensions =
            [Dimension::Version, Dimension::Tools, Dimension::Auth, Dimension::Payment, Dimension::Protocol];
        let judged = dimensions.map(|dimension| match is_compared.then(|| self.verdict(dimension, &claims)) {
            None => (None, None),
            Some(Verdict::Consistent) => (Some(Agreement::Consistent), None),
            Some(Verdict::Single) => (Some(Agreement::SingleSurface), None),
            Some(Verdict::Uncheckable(why)) => (Some(Agreement::Uncheckable), Some(why)),
            Some(Verdict::Inconsistent(sides)) => {
                quotes.extend(sides.map(|side| side.quote(dimension)));
                (Some(Agreement::Inconsistent), None)
            }
        });
        let any = |agreement| judged.iter().any(|(found, _)| *found == Some(agreement));
        let state = match () {
            () if !is_compared => State::NotInPopulation,
            () if any(Agreement::Inconsistent) => State::Inconsistent,
            () if any(Agreement::Consistent) => State::Consistent,
            () if any(Agreement::SingleSurface) => State::SingleSurface,
            () => State::Uncheckable,
        };
        let was_limited = self.live.reason == Some(Reason::RateLimited)
            || Surface::ALL.iter().any(|surface| self.fetch_state(*surface) == FetchState::RateLimited);
        let may_belong = !is_compared && Surface::ALL.iter().any(|surface| self.fetch_state(*surface).is_unread());
        let complete =
            !was_limited && !may_belong && judged.iter().all(|(_, why)| *why != Some(Unchecked::SurfaceUnread));
        let [version, tools, auth, payment, protocol] = judged;
        let row = Parity {
            live_state: self.live.state(),
            watched: self.listed.is_watched,
            mcp_json: self.fetch_state(Surface::McpJson),
            server_card: self.fetch_state(Surface::ServerCard),
            agent_card: self.fetch_state(Surface::AgentCard),
            x402: self.fetch_state(Surface::X402),
            health: self.fetch_state(Surface::Health),
            credited: claims.credited,
            version: version.0,
            version_reason: version.1,
            tools: tools.0,
            tools_reason: tools.1,
            auth: auth.0,
            auth_reason: auth.1,
            payment: payment.0,
            payment_reason: payment.1,
            protocol: protocol.0,
            protocol_reason: protocol.1,
            quotes,
        };
        Found { state, reason: self.live.reason, complete, detail: Detail::Parity(row) }
    }

    fn whole_list(&self) -> Option<&[Tool]> {
        self.live.whole_list()
    }
}
