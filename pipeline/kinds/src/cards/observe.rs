//! One attempt at an agent: its card, from the listed URL or a well-known one, and the keys that the card names.

use std::collections::BTreeSet;

use census_model::{
    endpoint::public_url,
    figures::Window,
    json::Json,
    row::{self, Reason, Skip},
};
use census_protocol::{Document, Miss, ScriptContext, Wanted};
use url::Url;

use super::{Card, CardReason, CardSource, ListedAgent, State, check};
use crate::{
    Job,
    row::{Assessment, KindReason, token},
};

const WELL_KNOWN: [(CardSource, &str); 2] =
    [(CardSource::AgentCardJson, "/.well-known/agent-card.json"), (CardSource::AgentJson, "/.well-known/agent.json")];

pub struct Seen {
    listed: ListedAgent,
    /// The answer that decides the state. `None` if there was no URL to ask.
    answer: Option<Answer>,
    /// The documents with keys, by the URL that a signature names.
    keys: Vec<(Url, Document)>,
    /// A host stopped the prober while a card could still have been found.
    was_rate_limited: bool,
}

/// What came from one of the places where a card may be.
struct Answer {
    source: CardSource,
    document: Document,
    state: State,
    reason: Option<super::Reason>,
}

pub(super) async fn observe(context: ScriptContext<'_>, job: Job<'_>, listed: ListedAgent) -> Result<Seen, Skip> {
    let mut seen = Seen { listed, answer: None, keys: Vec::new(), was_rate_limited: false };
    for (source, url) in places(&job.planned.endpoint) {
        let answer = Answer::of(source, context.get(url, Wanted::Published).await)?;
        seen.was_rate_limited |= answer.failed_for(Reason::RateLimited);
        let is_last = answer.state == State::CardServed || answer.speaks_for_its_host();
        if seen.answer.as_ref().is_none_or(|earlier| answer.says_more_than(earlier)) {
            seen.answer = Some(answer);
        }
        if is_last {
            break;
        }
    }
    for url in seen.key_urls() {
        let document = context.get(url.clone(), Wanted::Key).await;
        seen.keys.push((url, document));
    }
    Ok(seen)
}

/// The listed URL, and then the well-known ones on its origin.
fn places(endpoint: &str) -> Vec<(CardSource, Url)> {
    let Some(listed) = endpoint.parse::<Url>().ok().filter(Url::has_host) else { return Vec::new() };
    let mut places = vec![(CardSource::Listed, listed.clone())];
    for (source, path) in WELL_KNOWN {
        if let Ok(url) = listed.join(path)
            && url != listed
        {
            places.push((source, url));
        }
    }
    places
}

impl Answer {
    fn of(source: CardSource, document: Document) -> Result<Self, Skip> {
        let (state, reason) = match document.json() {
            Ok(json) if is_card(json) => (State::CardServed, None),
            Ok(_) => (State::CardInvalid, Some(KindReason::Own(CardReason::NotACard))),
            Err(Miss::Skipped(Skip::NonPublicAddress)) => (State::NonPublicAddress, None),
            Err(Miss::Skipped(Skip::HfSpace)) => (State::HfSpaceNotContacted, None),
            Err(Miss::Skipped(Skip::RobotsDisallow)) => (State::RobotsDisallowed, None),
            Err(Miss::Skipped(skip)) => return Err(skip),
            Err(Miss::NotHttps) => (State::InvalidUrl, None),
            Err(Miss::Failed(reason)) => (state_for(reason, document.status), Some(KindReason::Request(reason))),
        };
        Ok(Self { source, document, state, reason })
    }

    fn failed_for(&self, reason: Reason) -> bool {
        self.reason == Some(KindReason::Request(reason))
    }

    /// Many sites answer any path with a page, and a platform that routes by path has nothing at the well-known ones.
    /// Either says less than a 404 where the card was listed.
    fn says_more_than(&self, earlier: &Self) -> bool {
        let is_catch_all = self.failed_for(Reason::Html) || self.failed_for(Reason::HostingStopped);
        self.state == State::CardServed || (earlier.state == State::NotFound && !is_catch_all)
    }

    /// Whether another path could fare no better.
    fn speaks_for_its_host(&self) -> bool {
        let got_no_answer = self.document.status.is_none() && self.state != State::RobotsDisallowed;
        got_no_answer || self.failed_for(Reason::RateLimited)
    }
}

fn state_for(reason: Reason, status: Option<u16>) -> State {
    match reason {
        Reason::HttpError if matches!(status, Some(404 | 410)) => State::NotFound,
        Reason::HttpError | Reason::TooManyRedirects | Reason::BadRedirect => State::Unreachable,
        _ => match reason.state() {
            row::State::AuthRequired => State::AuthRequired,
            row::State::Unreachable => State::Unreachable,
            row::State::Timeout => State::Timeout,
            // Something came, and it is no card.
            _ => State::CardInvalid,
        },
    }
}

pub(crate) fn is_card(json: Json<'_>) -> bool {
    let parts = json.pick(["skills", "url", "supportedInterfaces", "additionalInterfaces", "capabilities"]);
    json.string("name").is_some() && parts.into_iter().flatten().any(|part| !part.is_null())
}

impl Seen {
    fn served(&self) -> Option<&Answer> {
        self.answer.as_ref().filter(|answer| answer.state == State::CardServed)
    }

    fn card(&self) -> Option<Json<'_>> {
        self.served()?.document.json().ok()
    }

    fn key_urls(&self) -> BTreeSet<Url> {
        let Some(card) = self.card() else { return BTreeSet::new() };
        check::signatures(card).filter_map(|signature| signature?.key_url()).collect()
    }

    pub(super) fn grade(&self, job: Job<'_>, window: Window) -> Assessment<State, super::Reason, Card> {
        let state = self.answer.as_ref().map_or(State::InvalidUrl, |answer| answer.state);
        let of_signatures = match self.card() {
            Some(card) => check::check(card, &self.keys, job.method()),
            None => check::blank_row(job.method()),
        };
        let served = self.served();
        let content = served.and_then(|answer| answer.document.content.as_ref().ok());
        let details = Card {
            order: job.planned.rank,
            id: self.listed.id.clone(),
            card_url: served.map(|answer| public_url(&answer.document.url)),
            card_source: served.map(|answer| answer.source),
            card_sha256: content.map(|(_, sha256)| *sha256),
            http_status: self.answer.as_ref().and_then(|answer| answer.document.status),
            listed_protocol_version: self.listed.protocol_version.as_deref().and_then(token),
            ..of_signatures
        };
        let was_not_asked =
            matches!(state, State::NonPublicAddress | State::HfSpaceNotContacted | State::RobotsDisallowed);
        let lacks_a_key = self.keys.iter().any(|(_, document)| was_rate_limited(document));
        Assessment {
            state,
            reason: self.answer.as_ref().and_then(|answer| answer.reason),
            complete: !was_not_asked && !self.was_rate_limited && !lacks_a_key,
            started: window.started,
            finished: window.finished,
            details,
        }
    }

    pub(super) fn is_settled(&self) -> bool {
        self.card().is_some() && self.keys.iter().all(|(_, document)| document.content.is_ok())
    }
}

fn was_rate_limited(document: &Document) -> bool {
    matches!(document.content, Err(Miss::Skipped(Skip::HostRateLimited) | Miss::Failed(Reason::RateLimited)))
}
