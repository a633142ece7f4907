//! What the signatures of a served card come to.

use std::collections::BTreeSet;

use census_model::{Method, json::Json};
use census_protocol::Document;
use url::Url;

use super::{Card, KeySource, SigState, SignedForm, VerifyResult, coverage, form, jws::Signature};
use crate::row::token;

/// Each may cost a request for its key.
const MOST_SIGNATURES: usize = 5;
/// The forms that can explain a failure.
const PLAIN_FORMS: [SignedForm; 3] = [SignedForm::AsServed, SignedForm::WithoutDefaults, SignedForm::WithoutEmpty];

/// A row with the columns of `method`, and nothing in them.
pub(super) fn blank_row(method: &Method) -> Card {
    if !method.verifies_cards_in_sdk_forms {
        return Card::default();
    }
    Card { verified_forms: Some(Vec::new()), uncovered_fields: Some(Vec::new()), ..Card::default() }
}

/// Fills in all that a row says of a served card. `keys` has the documents that its signatures point to.
pub(super) fn check(card: Json<'_>, keys: &[(Url, Document)], method: &Method) -> Card {
    let count = signature_entries(card).count();
    let mut row = Card {
        card_protocol_version: protocol_version(card),
        signed: Some(count > 0),
        n_signatures: count.try_into().ok(),
        sig_state: Some(SigState::NoSignatures),
        ..blank_row(method)
    };
    if count > 0 {
        check_signatures(card, keys, method, &mut row);
    }
    row
}

fn check_signatures(card: Json<'_>, keys: &[(Url, Document)], method: &Method, row: &mut Card) {
    let own_form = form_for(row.card_protocol_version.as_deref());
    let payload = form::payload(card, own_form);
    let mut key_sources = BTreeSet::new();
    let mut algorithms = BTreeSet::new();
    let mut other_forms = BTreeSet::new();
    let mut verified_forms = BTreeSet::new();
    let mut verifies_under_outside_key = false;
    for signature in signatures(card) {
        let Some(signature) = signature else {
            row.verify_results.push(VerifyResult::Malformed);
            continue;
        };
        let mut tried_form = own_form;
        let mut result = signature.verify(payload.as_deref(), keys);
        if result == VerifyResult::Failed && method.verifies_cards_in_sdk_forms {
            tried_form = SignedForm::PythonSdk;
            result = signature.verify(form::payload(card, tried_form).as_deref(), keys);
        }
        match result {
            VerifyResult::Failed => other_forms.extend(forms_that_verify(&signature, card, keys)),
            VerifyResult::Verified => {
                verified_forms.insert(tried_form);
                verifies_under_outside_key |= signature.key_source() != Some(KeySource::Embedded);
            }
            _ => {}
        }
        row.verify_results.push(result);
        if let Some(source) = signature.key_source() {
            key_sources.insert(source);
        }
        if let Some(name) = signature.algorithm_name().and_then(token) {
            algorithms.insert(name);
        }
    }

    let state = sig_state(&row.verify_results);
    row.sig_state = Some(state);
    if state == SigState::Verified {
        row.integrity_only = Some(!verifies_under_outside_key);
        if method.verifies_cards_in_sdk_forms {
            state_coverage(card, verified_forms, row);
        }
    }
    row.signed_form = Some(own_form);
    row.key_source_kinds = key_sources.into_iter().collect();
    row.algs = algorithms.into_iter().collect();
    row.verifies_as = other_forms.into_iter().collect();
}

/// A field counts as covered only if every signature that verified covers it, since their keys may not be equally good.
fn state_coverage(card: Json<'_>, verified_forms: BTreeSet<SignedForm>, row: &mut Card) {
    let uncovered: BTreeSet<_> = verified_forms.iter().flat_map(|form| coverage::uncovered(card, *form)).collect();
    row.uncovered_fields = Some(uncovered.into_iter().collect());
    row.verified_forms = Some(verified_forms.into_iter().collect());
}

fn form_for(protocol_version: Option<&str>) -> SignedForm {
    match protocol_version {
        Some(version) if version.trim_start_matches('v').starts_with("0.") => SignedForm::AsServed,
        _ => SignedForm::WithoutDefaults,
    }
}

fn forms_that_verify(signature: &Signature, card: Json<'_>, keys: &[(Url, Document)]) -> Vec<SignedForm> {
    let verifies =
        |form: &SignedForm| signature.verify(form::payload(card, *form).as_deref(), keys) == VerifyResult::Verified;
    PLAIN_FORMS.into_iter().filter(verifies).collect()
}

/// One failed signature outweighs any that verify.
fn sig_state(results: &[VerifyResult]) -> SigState {
    if results.contains(&VerifyResult::Failed) {
        SigState::Failed
    } else if results.contains(&VerifyResult::Verified) {
        SigState::Verified
    } else {
        SigState::Uncheckable
    }
}

/// A2A 0.x states it at the top of the card, and 1.0 in each interface.
fn protocol_version(card: Json<'_>) -> Option<String> {
    let interfaces = card.get("supportedInterfaces").into_iter().flat_map(Json::items);
    [card].into_iter().chain(interfaces).find_map(|part| token(&part.string("protocolVersion")?))
}

/// The signatures that are checked. `None` stands for a malformed one.
pub(super) fn signatures(card: Json<'_>) -> impl Iterator<Item = Option<Signature>> {
    signature_entries(card).take(MOST_SIGNATURES).map(Signature::read)
}

/// A value that is no list counts as one signature, and a malformed one.
fn signature_entries(card: Json<'_>) -> impl Iterator<Item = Json<'_>> {
    let stated = card.get("signatures").filter(|stated| !stated.is_null());
    let lone_value = stated.filter(|stated| !stated.is_array());
    stated.into_iter().flat_map(Json::items).chain(lone_value)
}
