//! Step 2: the key is the publisher's, by a source outside the release, and it was not revoked.

use census_model::{Timestamp, text::one_line};

use super::{Check, Options, ProofReport, keys::Keys, signature::SignedFile};
use crate::{
    envelope::ParsedEnvelope,
    identity::{KeyLookupError, did_of},
};

#[derive(Debug, thiserror::Error)]
enum Problem {
    #[error(
        "the signer is {}, not {expected}{}",
        one_line(signer, 100),
        if expected.starts_with("did:") { "" } else { "; --signer takes a whole did:…, and --did a file" }
    )]
    OtherSigner { signer: String, expected: String },
    #[error("{origin} does not vouch for it: {why}")]
    KeyNotListed { origin: String, why: KeyLookupError },
    #[error("{origin} does not vouch for it: it has another key under that id")]
    OtherKey { origin: String },
    #[error(
        "its key was revoked at {}, and no Bitcoin-attested proof shows that it was signed before",
        .0.to_the_second()
    )]
    Revoked(Timestamp),
}

pub(super) fn check(files: &[SignedFile], keys: &Keys, proofs: &[ProofReport], options: &Options<'_>) -> Check {
    let mut problems = Vec::new();
    for file in files {
        let envelope_proofs = proofs.iter().filter(|proof| proof.of == file.envelope_name);
        let existed_by = envelope_proofs.filter_map(|proof| proof.standing.existed_by).min();
        for problem in problems_of(&file.envelope, existed_by, keys, options) {
            problems.push(format!("{}: {problem}", file.envelope_name));
        }
    }
    conclude(keys, options).unless(problems)
}

/// `existed_by` is the earliest time by which Bitcoin shows the envelope to have existed.
fn problems_of(
    envelope: &ParsedEnvelope,
    existed_by: Option<Timestamp>,
    keys: &Keys,
    options: &Options<'_>,
) -> Vec<Problem> {
    let key_id = &envelope.key_id;
    let mut problems = Vec::new();
    if let Some(expected) = &options.signer
        && expected != key_id
        && expected != did_of(key_id)
    {
        problems.push(Problem::OtherSigner { signer: did_of(key_id).to_owned(), expected: expected.clone() });
    }
    for source in &keys.trusted {
        let origin = source.origin.clone();
        match source.document.key(key_id) {
            Ok(key) if envelope.is_signed_by(&key.public) => {}
            Ok(_) => problems.push(Problem::OtherKey { origin }),
            Err(why) => problems.push(Problem::KeyNotListed { origin, why }),
        }
    }
    if let Some(revoked) = keys.revoked(key_id)
        && !predates(existed_by, revoked)
    {
        problems.push(Problem::Revoked(revoked));
    }
    problems
}

/// A thief can put any date in a signature, so only Bitcoin can show that one is older than the theft.
fn predates(existed_by: Option<Timestamp>, revoked: Timestamp) -> bool {
    existed_by.is_some_and(|existed_by| existed_by < revoked)
}

/// How the step ends if there is no problem.
fn conclude(keys: &Keys, options: &Options<'_>) -> Check {
    if !keys.trusted.is_empty() {
        let origins: Vec<_> = keys.trusted.iter().map(|source| source.origin.as_str()).collect();
        return Check::passed(format!("the key is in {}", origins.join(" and in ")));
    }
    if options.signer.as_ref().is_some_and(|did| did.starts_with("did:key:")) {
        return Check::passed("the key is the did:key given with --signer");
    }
    if let Some(why) = &keys.fetch_failure {
        return Check::not_checked(why);
    }
    if options.signer.is_some() {
        Check::not_checked("the name matches, but anyone can put a did:web's name on a key; add --online or --did")
    } else {
        Check::not_checked("a key inside the release proves nothing; pass --did, --signer or, for a did:web, --online")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_revoked_key_passes_only_with_an_older_attested_signature() {
        let revoked = Timestamp::from_millis(5);
        assert!(predates(Some(Timestamp::from_millis(4)), revoked));
        assert!(!predates(Some(Timestamp::from_millis(5)), revoked));
        assert!(!predates(Some(Timestamp::from_millis(6)), revoked));
        assert!(!predates(None, revoked));
    }
}
