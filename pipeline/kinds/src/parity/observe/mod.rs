//! One attempt at a service: the conversation, its well-known documents, and the verdict on each dimension.

#[cfg(test)]
mod tests;

use std::collections::HashSet;

use census_model::{
    figures::Window,
    row::{Reason, Skip, State},
};
use census_protocol::{Conclusion, Document, Finding, Miss, ScriptContext, Visit, Wanted};

use url::Url;

use super::{
    Agreement, Comparison, Dimension, FetchState, ListedService, Quote, Surface, Unchecked,
    claims::Claims,
    compare::{self, Verdict},
};
use crate::{Job, cards, row::Assessment};

/// The first two decide whether a server that wants a credential is compared at all.
const WELL_KNOWN: [(Surface, &str); 4] = [
    (Surface::X402, "/.well-known/x402.json"),
    (Surface::AgentCard, "/.well-known/agent-card.json"),
    (Surface::McpJson, "/.well-known/mcp.json"),
    (Surface::ServerCard, "/.well-known/mcp/server-card.json"),
];

pub struct Seen {
    listed: ListedService,
    endpoint: Url,
    had_query: bool,
    pub(super) live: Finding,
    documents: Vec<(Surface, Document)>,
}

pub(super) async fn observe(context: ScriptContext<'_>, job: Job<'_>, listed: ListedService) -> Result<Seen, Skip> {
    let planned = job.planned;
    let endpoint: Url = planned.endpoint.parse().map_err(|_| Skip::NotObserved)?;
    let live =
        match context.converse(Visit::of(endpoint.clone(), planned.listed_as_sse, context.policy)).await.conclusion {
            Conclusion::Measured(finding) => *finding,
            Conclusion::Skipped(skip) => return Err(skip),
        };
    let mut seen = Seen { listed, endpoint, had_query: planned.had_query, live, documents: Vec::new() };
    for (surface, path) in WELL_KNOWN {
        let may_admit =
            seen.live.state() == State::AuthRequired && matches!(surface, Surface::X402 | Surface::AgentCard);
        if (may_admit || seen.is_in_population())
            && let Ok(url) = seen.endpoint.join(path)
        {
            seen.documents.push((surface, context.get(url, Wanted::Published).await));
        }
    }
    let health = seen.claims().health;
    if let Some(url) = health {
        seen.documents.push((Surface::Health, context.get(url, Wanted::Published).await));
    }
    Ok(seen)
}

/// Whether a document shows that there is a service behind the login.
fn advertises_a_service(surface: Surface, document: &Document) -> bool {
    match (surface, document.json()) {
        (Surface::X402, Ok(json)) => json.pick(["x402Version", "resources", "accepts"]).iter().any(Option::is_some),
        (Surface::AgentCard, Ok(json)) => cards::is_card(json),
        _ => false,
    }
}

/// One dimension, as a row states it. Outside the population it says nothing.
#[derive(Default)]
struct Judged {
    agreement: Option<Agreement>,
    why_uncheckable: Option<Unchecked>,
    quotes: Vec<Quote>,
}

/// One disagreement outweighs any agreement.
fn overall_state(judged: &[&Judged]) -> super::State {
    let any = |agreement| judged.iter().any(|judged| judged.agreement == Some(agreement));
    if any(Agreement::Inconsistent) {
        super::State::Inconsistent
    } else if any(Agreement::Consistent) {
        super::State::Consistent
    } else if any(Agreement::SingleSurface) {
        super::State::SingleSurface
    } else if any(Agreement::Uncheckable) {
        super::State::Uncheckable
    } else {
        super::State::NotInPopulation
    }
}

impl Seen {
    fn is_in_population(&self) -> bool {
        self.listed.is_watched
            || self.live.state() == State::Responded
            || self.live.reason == Some(Reason::PaymentRequired)
            || self.documents.iter().any(|(surface, document)| advertises_a_service(*surface, document))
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
            if is_new && let Ok(json) = document.json() {
                claims.add_document(*surface, json, &self.endpoint, self.listed.is_alone);
            }
        }
        claims
    }

    /// Silence counts only from surfaces that were read.
    fn verdict(&self, dimension: Dimension, claims: &Claims) -> Verdict {
        let mut relevant = vec![Surface::McpJson, Surface::ServerCard, Surface::Health];
        if dimension == Dimension::Payment {
            relevant.push(Surface::X402);
        }
        let is_live_unread = match dimension {
            Dimension::Version => self.live.state() != State::Responded,
            Dimension::Auth => compare::is_gated(&self.live, claims).is_none(),
            _ => false,
        };
        match compare::verdict(dimension, claims, &self.live) {
            Verdict::Single | Verdict::Uncheckable(Unchecked::NoClaim | Unchecked::NoPaymentSurface)
                if is_live_unread || relevant.iter().any(|surface| self.fetch_state(*surface).is_unread()) =>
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

    fn judge(&self, dimension: Dimension, claims: &Claims) -> Judged {
        let mut judged = Judged::default();
        if !self.is_in_population() {
            return judged;
        }
        judged.agreement = Some(match self.verdict(dimension, claims) {
            Verdict::Consistent => Agreement::Consistent,
            Verdict::Single => Agreement::SingleSurface,
            Verdict::Uncheckable(why) => {
                judged.why_uncheckable = Some(why);
                Agreement::Uncheckable
            }
            Verdict::Inconsistent(sides) => {
                judged.quotes = sides.map(|side| side.quote(dimension)).into();
                Agreement::Inconsistent
            }
        });
        judged
    }

    fn is_complete(&self, judged: &[&Judged]) -> bool {
        let fetched: Vec<_> = Surface::ALL.iter().map(|surface| self.fetch_state(*surface)).collect();
        let was_limited = self.live.reason == Some(Reason::RateLimited) || fetched.contains(&FetchState::RateLimited);
        let may_belong = !self.is_in_population() && fetched.iter().any(|state| state.is_unread());
        let lacks_a_surface = judged.iter().any(|judged| judged.why_uncheckable == Some(Unchecked::SurfaceUnread));
        !was_limited && !may_belong && !lacks_a_surface
    }

    pub(super) fn grade(&self, window: Window) -> Assessment<super::State, Reason, Comparison> {
        let claims = self.claims();
        let version = self.judge(Dimension::Version, &claims);
        let tools = self.judge(Dimension::Tools, &claims);
        let auth = self.judge(Dimension::Auth, &claims);
        let payment = self.judge(Dimension::Payment, &claims);
        let protocol = self.judge(Dimension::Protocol, &claims);
        let all = [&version, &tools, &auth, &payment, &protocol];
        let details = Comparison {
            live_state: self.live.state(),
            watched: self.listed.is_watched,
            mcp_json: self.fetch_state(Surface::McpJson),
            server_card: self.fetch_state(Surface::ServerCard),
            agent_card: self.fetch_state(Surface::AgentCard),
            x402: self.fetch_state(Surface::X402),
            health: self.fetch_state(Surface::Health),
            credited: claims.credited,
            version: version.agreement,
            version_reason: version.why_uncheckable,
            tools: tools.agreement,
            tools_reason: tools.why_uncheckable,
            auth: auth.agreement,
            auth_reason: auth.why_uncheckable,
            payment: payment.agreement,
            payment_reason: payment.why_uncheckable,
            protocol: protocol.agreement,
            protocol_reason: protocol.why_uncheckable,
            quotes: all.iter().flat_map(|judged| judged.quotes.clone()).collect(),
        };
        Assessment {
            state: overall_state(&all),
            reason: self.live.reason,
            complete: self.is_complete(&all),
            started: window.started,
            finished: window.finished,
            details,
        }
    }
}
