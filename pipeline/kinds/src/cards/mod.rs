//! The census of A2A agent cards: is the card served, and do its signatures verify?

mod form;
mod jws;
mod keys;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use census_model::{
    endpoint::public_url,
    json::Json,
    plan::Planned,
    row::{Reason, Skip, State},
    sibling::{
        Detail, ListedAgent,
        card::{Card, CardSource, KeySource, SigState, SignedForm, VerifyResult},
        token,
    },
};
use census_protocol::{Document, Miss, ScriptContext, Wanted};
use jws::Signature;
use url::Url;

use crate::sibling::{Found, Observed};

const MOST_SIGNATURES: usize = 5;
const WELL_KNOWN: [(CardSource, &str); 2] =
    [(CardSource::AgentCardJson, "/.well-known/agent-card.json"), (CardSource::AgentJson, "/.well-known/agent.json")];

pub(crate) struct Seen<'a> {
    listed: &'a ListedAgent,
    /// `None` if there was no URL to ask.
    asked: Option<Asked>,
    /// The documents with keys, by the URL that a signature names.
    keys: Vec<(Url, Document)>,
    /// A host stopped the prober while a card could still have been found.
    was_limited: bool,
}

struct Asked {
    source: CardSource,
    document: Document,
    state: State,
    reason: Option<Reason>,
}

pub(crate) async fn observe<'a>(
    context: ScriptContext<'_>,
    planned: &Planned,
    listed: &'a ListedAgent,
) -> Result<Seen<'a>, Skip> {
    let mut seen = Seen { listed, asked: None, keys: Vec::new(), was_limited: false };
    let Some(url) = planned.endpoint.parse::<Url>().ok().filter(Url::has_host) else { return Ok(seen) };
    let others = WELL_KNOWN.map(|(source, path)| Some((source, url.join(path).ok().filter(|other| *other != url)?)));
    for (source, url) in [(CardSource::Listed, url)].into_iter().chain(others.into_iter().flatten()) {
        let asked = Asked::of(source, context.get(url, Wanted::Published).await)?;
        seen.was_limited |= asked.reason == Some(Reason::RateLimited);
        let is_last = asked.state == State::CardServed || asked.speaks_for_its_host();
        // Many sites answer any path with a page, which says less than a 404 where the card was listed.
        let says_more = |known: &Asked| known.state == State::NotFound && asked.reason != Some(Reason::Html);
        if asked.state == State::CardServed || seen.asked.as_ref().is_none_or(says_more) {
            seen.asked = Some(asked);
        }
        if is_last {
            break;
        }
    }
    let urls: BTreeSet<_> = seen.signatures().iter().flatten().filter_map(Signature::key_url).collect();
    for url in urls {
        seen.keys.push((url.clone(), context.get(url, Wanted::Key).await));
    }
    Ok(seen)
}

impl Asked {
    fn of(source: CardSource, document: Document) -> Result<Self, Skip> {
        let (state, reason) = match document.json() {
            Ok(json) if is_card(json) => (State::CardServed, None),
            Ok(_) => (State::CardInvalid, Some(Reason::NotACard)),
            Err(Miss::Skipped(Skip::NonPublicAddress)) => (State::NonPublicAddress, None),
            Err(Miss::Skipped(Skip::HfSpace)) => (State::HfSpaceNotContacted, None),
            Err(Miss::Skipped(Skip::RobotsDisallow)) => (State::RobotsDisallowed, None),
            Err(Miss::Skipped(skip)) => return Err(skip),
            Err(Miss::NotHttps) => (State::InvalidUrl, None),
            Err(Miss::Failed(Reason::HttpError)) if matches!(document.status, Some(404 | 410)) => {
                (State::NotFound, Some(Reason::HttpError))
            }
            Err(Miss::Failed(reason)) => (state_for(reason), Some(reason)),
        };
        Ok(Self { source, document, state, reason })
    }

    /// Whether another path could fare no better.
    fn speaks_for_its_host(&self) -> bool {
        self.reason == Some(Reason::RateLimited)
            || (self.document.status.is_none() && self.state != State::RobotsDisallowed)
    }
}

fn state_for(reason: Reason) -> State {
    match (reason, reason.state()) {
        (Reason::HttpError | Reason::TooManyRedirects | Reason::BadRedirect, _) => State::Unreachable,
        (_, State::NotMcp) => State::CardInvalid,
        (_, state) => state,
    }
}

pub(crate) fn is_card(json: Json<'_>) -> bool {
    let parts = json.pick(["skills", "url", "supportedInterfaces", "additionalInterfaces", "capabilities"]);
    json.string("name").is_some() && parts.into_iter().flatten().any(|part| !part.is_null())
}

fn protocol_version(card: Json<'_>) -> Option<String> {
    let interfaces = card.get("supportedInterfaces").into_iter().flat_map(Json::items);
    [card].into_iter().chain(interfaces).find_map(|part| token(&part.string("protocolVersion")?))
}

/// A value that is no list counts as one signature, and a malformed one.
fn signature_entries(card: Json<'_>) -> impl Iterator<Item = Json<'_>> {
    let stated = card.get("signatures").filter(|stated| !stated.is_null());
    stated.into_iter().flat_map(Json::items).chain(stated.filter(|stated| !stated.is_array()))
}

impl Seen<'_> {
    fn card(&self) -> Option<Json<'_>> {
        self.asked.as_ref().filter(|asked| asked.state == State::CardServed)?.document.json().ok()
    }

    fn signatures(&self) -> Vec<Option<Signature>> {
        self.card().into_iter().flat_map(signature_entries).take(MOST_SIGNATURES).map(Signature::read).collect()
    }
}

/// Fills in all that a row says of a served card.
fn check(card: Json<'_>, keys: &[(Url, Document)]) -> Card {
    let version = protocol_version(card);
    let is_old = version.as_deref().is_some_and(|version| version.trim_start_matches('v').starts_with("0."));
    let own_form = if is_old { SignedForm::AsServed } else { SignedForm::WithoutDefaults };
    let count = signature_entries(card).count();
    let payload = (count > 0).then(|| form::payload(card, own_form)).flatten();
    let mut row = Card { card_protocol_version: version, ..Card::default() };
    let mut is_vouched_for = false;
    for signature in signature_entries(card).take(MOST_SIGNATURES).map(Signature::read) {
        let Some(signature) = signature else {
            row.verify_results.push(VerifyResult::Malformed);
            continue;
        };
        let result = signature.verify(payload.as_deref(), keys);
        if result == VerifyResult::Failed {
            let holds = |form: &SignedForm| {
                signature.verify(form::payload(card, *form).as_deref(), keys) == VerifyResult::Verified
            };
            row.verifies_as.extend(SignedForm::ALL.iter().copied().filter(holds));
        }
        is_vouched_for |= result == VerifyResult::Verified && signature.key_source() != Some(KeySource::Embedded);
        row.verify_results.push(result);
        row.key_source_kinds.extend(signature.key_source());
        row.algs.extend(signature.algorithm_name().and_then(token));
    }
    let state = match () {
        () if count == 0 => SigState::NoSignatures,
        () if row.verify_results.contains(&VerifyResult::Failed) => SigState::Failed,
        () if row.verify_results.contains(&VerifyResult::Verified) => SigState::Verified,
        () => SigState::Uncheckable,
    };
    Card {
        signed: Some(count > 0),
        n_signatures: count.try_into().ok(),
        sig_state: Some(state),
        integrity_only: (state == SigState::Verified).then_some(!is_vouched_for),
        signed_form: (count > 0).then_some(own_form),
        key_source_kinds: distinct(row.key_source_kinds),
        algs: distinct(row.algs),
        verifies_as: distinct(row.verifies_as),
        ..row
    }
}

fn distinct<T: Ord>(items: Vec<T>) -> Vec<T> {
    BTreeSet::from_iter(items).into_iter().collect()
}

impl Observed for Seen<'_> {
    fn grade(&self, planned: &Planned) -> Found {
        let (state, reason) = self.asked.as_ref().map_or((State::InvalidUrl, None), |it| (it.state, it.reason));
        let served = self.asked.as_ref().filter(|_| state == State::CardServed);
        let row = Card {
            order: planned.rank,
            id: self.listed.id.clone(),
            card_url: served.map(|asked| public_url(&asked.document.url)),
            card_source: served.map(|asked| asked.source),
            card_sha256: served.and_then(|asked| Some(asked.document.content.as_ref().ok()?.1)),
            http_status: self.asked.as_ref().and_then(|asked| asked.document.status),
            listed_protocol_version: self.listed.protocol_version.as_deref().and_then(token),
            ..self.card().map(|card| check(card, &self.keys)).unwrap_or_default()
        };
        let was_limited =
            |miss: Miss| matches!(miss, Miss::Skipped(Skip::HostRateLimited) | Miss::Failed(Reason::RateLimited));
        let mut documents = self.keys.iter().map(|(_, it)| it);
        let is_unasked =
            matches!(state, State::NonPublicAddress | State::HfSpaceNotContacted | State::RobotsDisallowed);
        let complete = !is_unasked
            && !self.was_limited
            && !documents.any(|it| it.content.as_ref().is_err_and(|miss| was_limited(*miss)));
        Found { state, reason, complete, detail: Detail::AgentCards(row) }
    }

    fn is_settled(&self) -> bool {
        self.card().is_some() && self.keys.iter().all(|(_, document)| document.content.is_ok())
    }
}
