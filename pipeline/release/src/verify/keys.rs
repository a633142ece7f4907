//! Gathers every DID document that may hold the signer's keys. Steps 1, 2 and 7 look keys up here.

use std::path::Path;

use census_model::Timestamp;
use url::Url;

use super::{LookupError, Online, Options, signature::SignedFiles};
use crate::{
    chain::did_document_path,
    identity::{DidDocument, Key, KeyLookupError, did_of, did_web_url},
};

pub(super) struct KeySource {
    pub document: DidDocument,
    /// Where it came from, in words for the report.
    pub origin: String,
}

#[derive(Default)]
pub(super) struct Keys {
    /// From outside the release. Only these can show who signed.
    pub trusted: Vec<KeySource>,
    /// A did:key spelled out, and then the copies in the release, newest first.
    own: Vec<KeySource>,
    /// Why the did:web document could not be had online.
    pub fetch_failure: Option<String>,
}

impl Keys {
    pub fn gather(root: &Path, signed: &SignedFiles, options: &Options<'_>) -> Self {
        let mut keys = Self::default();
        if let Some(document) = options.trusted.clone() {
            keys.trusted.push(KeySource { document, origin: "the document given with --did".to_owned() });
        }
        if let Some(online) = options.online
            && let Some(url) = did_web_url(did_of(&signed.files[0].envelope.key_id))
        {
            match fetch_document(online, &url) {
                Ok(document) => keys.trusted.push(KeySource { document, origin: url.to_string() }),
                Err(why) => keys.fetch_failure = Some(format!("{url} could not be read: {why}")),
            }
        }
        for file in &signed.files {
            if let Some(document) = DidDocument::of_did_key(did_of(&file.envelope.key_id)) {
                keys.own.push(KeySource { document, origin: "the did:key itself".to_owned() });
            }
        }
        for version in signed.versions.iter().rev() {
            let name = did_document_path(*version);
            if let Ok(document) = DidDocument::read(&name.under(root)) {
                keys.own.push(KeySource { document, origin: format!("the release's own {name}") });
            }
        }
        keys
    }

    fn sources(&self) -> impl Iterator<Item = &KeySource> {
        self.trusted.iter().chain(&self.own)
    }

    /// The key from the most trusted source that has it, and the origin of that source.
    pub fn find(&self, key_id: &str) -> Result<(Key, &str), KeyLookupError> {
        for source in self.sources() {
            if let Ok(key) = source.document.key(key_id) {
                return Ok((key, &source.origin));
            }
        }
        Err(KeyLookupError::InNoDocument { key_id: key_id.to_owned() })
    }

    /// The earliest revocation that any source states.
    pub fn revoked(&self, key_id: &str) -> Option<Timestamp> {
        self.sources().filter_map(|source| source.document.key(key_id).ok()?.revoked).min()
    }
}

fn fetch_document(online: &dyn Online, url: &Url) -> Result<DidDocument, LookupError> {
    let bytes = online.get(url)?.ok_or("there is none")?;
    Ok(DidDocument::parse(&bytes)?)
}
