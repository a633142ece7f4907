//! Step 2: the key is the publisher's, by a source outside the release, and it was not revoked.

use std::path::Path;

use census_model::{Timestamp, record::RecordVersion, text::one_line};

use super::{Check, Options, ProofReport, signature::Signed};
use crate::{
    chain::document_path,
    identity::{DidDocument, Key, did_of, did_web_url},
};

/// Every document that may hold the signer's keys, each with where it came from.
pub(super) struct Keys {
    /// From outside the release.
    outside: Vec<(DidDocument, String)>,
    /// A did:key spelled out, or the copies in the release, newest first.
    inside: Vec<(DidDocument, String)>,
    /// Why the did:web document could not be had online.
    unfetched: Option<String>,
}

impl Keys {
    pub fn gather(root: &Path, signed: &[Signed], versions: &[RecordVersion], options: &Options<'_>) -> Self {
        let did = signed.first().map_or("", |first| did_of(&first.envelope.key_id));
        let mut keys = Self { outside: Vec::new(), inside: Vec::new(), unfetched: None };
        keys.outside
            .extend(options.trusted.clone().map(|document| (document, "the document given with --did".to_owned())));
        if let Some((online, url)) = options.online.zip(did_web_url(did)) {
            match online.get(&url).and_then(|bytes| DidDocument::parse(&bytes.ok_or("there is none")?)) {
                Ok(document) => keys.outside.push((document, url.to_string())),
                Err(why) => keys.unfetched = Some(format!("{url} could not be read: {why}")),
            }
        }
        let spelled_out = signed.iter().filter_map(|one| DidDocument::of_did_key(did_of(&one.envelope.key_id)));
        keys.inside.extend(spelled_out.map(|document| (document, "the did:key itself".to_owned())));
        let copies = versions.iter().rev().map(|version| document_path(*version));
        keys.inside.extend(copies.filter_map(|name| {
            Some((DidDocument::read(&name.under(root)).ok()?, format!("the release's own {name}")))
        }));
        keys
    }

    /// The key from the most trusted source that has it.
    pub fn best(&self, key_id: &str) -> Result<(Key, &str), String> {
        let mut documents = self.outside.iter().chain(&self.inside);
        let found = documents.find_map(|(document, source)| Some((document.key(key_id).ok()?, source.as_str())));
        found.ok_or_else(|| format!("no document has the key {}; pass --did FILE, or --online", one_line(key_id, 150)))
    }

    /// The earliest revocation that any source states.
    pub fn revoked(&self, key_id: &str) -> Option<Timestamp> {
        self.outside.iter().chain(&self.inside).filter_map(|(document, _)| document.key(key_id).ok()?.revoked).min()
    }
}

pub(super) fn check(signed: &[Signed], keys: &Keys, proofs: &[ProofReport], options: &Options<'_>) -> Check {
    let mut problems = Vec::new();
    for Signed { envelope, envelope_name, .. } in signed {
        let key_id = &envelope.key_id;
        if let Some(expected) =
            options.signer.as_ref().filter(|expected| *expected != key_id && *expected != did_of(key_id))
        {
            let hint =
                if expected.starts_with("did:") { "" } else { "; --signer takes a whole did:…, and --did a file" };
            problems.push(format!(
                "{envelope_name}: the signer is {}, not {expected}{hint}",
                one_line(did_of(key_id), 100)
            ));
        }
        for (document, source) in &keys.outside {
            let fault = document.key(key_id).and_then(|key| {
                envelope.is_signed_by(&key.public).then_some(()).ok_or("it has another key under that id".to_owned())
            });
            problems.extend(fault.err().map(|why| format!("{envelope_name}: {source} does not vouch for it: {why}")));
        }
        let existed_by = proofs
            .iter()
            .filter(|proof| proof.of == *envelope_name)
            .filter_map(|proof| proof.standing.existed_by)
            .min();
        problems.extend(
            outlives_revocation(keys.revoked(key_id), existed_by).err().map(|why| format!("{envelope_name}: {why}")),
        );
    }
    let sources: Vec<_> = keys.outside.iter().map(|(_, source)| source.as_str()).collect();
    let check = match &options.signer {
        _ if !sources.is_empty() => Check::passed(format!("the key is in {}", sources.join(" and in "))),
        Some(did) if did.starts_with("did:key:") => Check::passed("the key is the did:key given with --signer"),
        _ if keys.unfetched.is_some() => Check::not_checked(keys.unfetched.clone().unwrap_or_default()),
        Some(_) => {
            Check::not_checked("the name matches, but anyone can put a did:web's name on a key; add --online or --did")
        }
        None => Check::not_checked(
            "a key inside the release proves nothing; pass --did, --signer or, for a did:web, --online",
        ),
    };
    check.unless(problems)
}

/// A thief can put any date in a signature, so only Bitcoin can show that one is older than the theft.
fn outlives_revocation(revoked: Option<Timestamp>, existed_by: Option<Timestamp>) -> Result<(), String> {
    match revoked.filter(|revoked| existed_by.is_none_or(|existed_by| existed_by >= *revoked)) {
        Some(at) => Err(format!(
            "its key was revoked at {}, and no Bitcoin-attested proof shows that it was signed before",
            at.to_the_second()
        )),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_revoked_key_passes_only_with_an_older_attested_signature() {
        let passes = |revoked: Option<i64>, attested: Option<i64>| {
            outlives_revocation(revoked.map(Timestamp::from_millis), attested.map(Timestamp::from_millis)).is_ok()
        };
        assert!(passes(None, None) && passes(Some(5), Some(4)));
        assert!(!passes(Some(5), None) && !passes(Some(5), Some(5)) && !passes(Some(5), Some(6)));
    }
}
