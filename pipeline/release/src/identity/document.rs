//! DID documents, for did:key and did:web: reading them, looking up a key, and adding or revoking one.

use std::path::Path;

use base64::{Engine as _, prelude::BASE64_URL_SAFE_NO_PAD};
use census_model::{
    Timestamp, canonical,
    files::{self, FileError},
    text::one_line,
};
use ed25519_dalek::VerifyingKey;
use serde_json::{Value, json};

/// The multicodec prefix of an Ed25519 public key.
const ED25519_PUB: [u8; 2] = [0xed, 0x01];
/// Decoding base58 takes quadratic time, and a real key has 47 characters.
const MAX_DID_KEY_CHARS: usize = 63;
/// Where a key that may sign can stand. The second has either its id or the whole method.
const METHOD_LISTS: [&str; 2] = ["verificationMethod", "assertionMethod"];
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Why some bytes are not a DID document.
#[derive(Debug, thiserror::Error)]
pub enum DocumentError {
    #[error("it is UTF-16, or no text at all; save it as UTF-8")]
    NotUtf8,
    #[error(transparent)]
    NotJson(#[from] serde_json::Error),
    #[error("it is not a DID document with an id and keys")]
    NotADocument,
}

/// Why there is no key to check a signature with.
#[derive(Debug, thiserror::Error)]
pub enum KeyLookupError {
    #[error("it is the document of {}, not of {}", one_line(did, 100), did_of(&one_line(key_id, 150)))]
    OtherDid { did: String, key_id: String },
    #[error("it does not have exactly one key {}", one_line(key_id, 150))]
    NotExactlyOne { key_id: String },
    #[error("{} is not in its assertionMethod", one_line(key_id, 150))]
    MayNotSign { key_id: String },
    #[error("{} is not an Ed25519 key, as a JWK or a Multikey", one_line(key_id, 150))]
    NotEd25519 { key_id: String },
    #[error("its key is not the one that its did:key spells out")]
    ContradictsDidKey,
    #[error("no document has the key {}; pass --did FILE, or --online", one_line(key_id, 150))]
    InNoDocument { key_id: String },
    #[error("its key is revoked")]
    Revoked,
}

/// A public key that may sign for its DID.
#[derive(Debug, Clone, PartialEq)]
pub struct Key {
    pub public: VerifyingKey,
    pub revoked: Option<Timestamp>,
}

/// Kept as it was read, so that rotating a key loses nothing that its owner added.
#[derive(Debug, Clone, PartialEq)]
pub struct DidDocument(Value);

/// The DID in a key id such as `did:web:example.org#key-1`.
pub(crate) fn did_of(key_id: &str) -> &str {
    key_id.split('#').next().unwrap_or(key_id)
}

/// The did:web of `domain[:port][/path]`.
pub fn did_web(domain: &str) -> String {
    format!("did:web:{}", domain.trim_end_matches('/').replace(':', "%3A").replace('/', ":"))
}

impl DidDocument {
    pub(super) fn empty(did: &str) -> Self {
        let context = ["https://www.w3.org/ns/did/v1", "https://w3id.org/security/suites/jws-2020/v1"];
        Self(json!({"@context": context, "id": did, "verificationMethod": [], "assertionMethod": []}))
    }

    /// The document of this key's did:key.
    pub(crate) fn of_key(public: &VerifyingKey) -> Self {
        let prefixed = [&ED25519_PUB[..], public.as_bytes()].concat();
        let name = format!("z{}", bs58::encode(prefixed).into_string());
        let mut document = Self::empty(&format!("did:key:{name}"));
        document.add_key(&name, public);
        document
    }

    /// The document that a did:key spells out by itself.
    pub(crate) fn of_did_key(did: &str) -> Option<Self> {
        Some(Self::of_key(&multibase_key(did.strip_prefix("did:key:")?)?))
    }

    pub fn parse(bytes: &[u8]) -> Result<Self, DocumentError> {
        if bytes.contains(&0) {
            return Err(DocumentError::NotUtf8);
        }
        let value = canonical::parse(bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes))?;
        let has_keys = METHOD_LISTS.iter().any(|list| value[list].is_array());
        if !value["id"].is_string() || !has_keys {
            return Err(DocumentError::NotADocument);
        }
        Ok(Self(value))
    }

    pub fn read(path: &Path) -> Result<Self, FileError> {
        if path.to_string_lossy().starts_with("did:") && !path.exists() {
            return Err(FileError::invalid(path, "--did takes a file; give a name like this one with --signer"));
        }
        let bytes = files::read(path, files::MAX_DOCUMENT_BYTES)?;
        Self::parse(&bytes).map_err(|why| FileError::invalid(path, why))
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        files::pretty_json(&self.0)
    }

    pub fn did(&self) -> &str {
        self.0["id"].as_str().unwrap_or_default()
    }

    /// The items of a top-level list. A member that is absent or no list has none.
    fn list(&self, name: &str) -> &[Value] {
        self.0[name].as_array().map_or(&[], Vec::as_slice)
    }

    /// An id such as `#key-1` is relative to the document's DID.
    fn full_id(&self, id: &Value) -> Option<String> {
        let id = id.as_str()?;
        if id.starts_with('#') { Some(format!("{}{id}", self.did())) } else { Some(id.to_owned()) }
    }

    fn is_id(&self, id: &Value, key_id: &str) -> bool {
        self.full_id(id).as_deref() == Some(key_id)
    }

    fn methods(&self) -> impl Iterator<Item = &Value> {
        METHOD_LISTS.iter().flat_map(|list| self.list(list)).filter(|method| method.is_object())
    }

    pub(crate) fn key_ids(&self) -> impl Iterator<Item = String> {
        self.methods().filter_map(|method| self.full_id(&method["id"]))
    }

    /// The key with this full id, if the document lets it sign.
    pub(crate) fn key(&self, key_id: &str) -> Result<Key, KeyLookupError> {
        let key_id = key_id.to_owned();
        if did_of(&key_id) != self.did() {
            return Err(KeyLookupError::OtherDid { did: self.did().to_owned(), key_id });
        }
        let mut methods: Vec<_> = self.methods().filter(|method| self.is_id(&method["id"], &key_id)).collect();
        // Some writers put the same method in both lists.
        methods.dedup();
        let [method] = methods[..] else {
            return Err(KeyLookupError::NotExactlyOne { key_id });
        };
        if !self.list("assertionMethod").iter().any(|entry| entry == method || self.is_id(entry, &key_id)) {
            return Err(KeyLookupError::MayNotSign { key_id });
        }
        let Some(public) = public_key(method) else {
            return Err(KeyLookupError::NotEd25519 { key_id });
        };
        if self.did().starts_with("did:key:") && Self::of_key(&public).did() != self.did() {
            return Err(KeyLookupError::ContradictsDidKey);
        }
        Ok(Key { public, revoked: method.get("revoked").map(revocation_time) })
    }

    /// Adds a key that may sign, and returns its full id.
    pub(super) fn add_key(&mut self, fragment: &str, public: &VerifyingKey) -> String {
        let id = format!("{}#{fragment}", self.did());
        let method = json!({
            "id": id,
            "type": "JsonWebKey2020",
            "controller": self.did(),
            "publicKeyJwk": {"kty": "OKP", "crv": "Ed25519", "x": BASE64_URL_SAFE_NO_PAD.encode(public)},
        });
        self.append("verificationMethod", method);
        self.append("assertionMethod", id.as_str().into());
        id
    }

    fn append(&mut self, list: &str, item: Value) {
        match self.0[list].as_array_mut() {
            Some(items) => items.push(item),
            None => self.0[list] = json!([item]),
        }
    }

    pub(super) fn mark_revoked(&mut self, key_id: &str, at: Timestamp) {
        for list in METHOD_LISTS {
            if let Some(index) = self.list(list).iter().position(|method| self.is_id(&method["id"], key_id)) {
                self.0[list][index]["revoked"] = at.to_the_second().into();
            }
        }
    }
}

fn public_key(method: &Value) -> Option<VerifyingKey> {
    match method.get("publicKeyJwk") {
        Some(jwk) => jwk_key(jwk),
        None => multibase_key(method["publicKeyMultibase"].as_str()?),
    }
}

/// A key as a did:key or a Multikey spells it.
fn multibase_key(text: &str) -> Option<VerifyingKey> {
    let encoded = text.strip_prefix('z')?;
    if encoded.len() > MAX_DID_KEY_CHARS {
        return None;
    }
    let decoded = bs58::decode(encoded).into_vec().ok()?;
    VerifyingKey::try_from(decoded.strip_prefix(&ED25519_PUB)?).ok()
}

fn jwk_key(jwk: &Value) -> Option<VerifyingKey> {
    if jwk["kty"] != "OKP" || jwk["crv"] != "Ed25519" {
        return None;
    }
    let bytes = BASE64_URL_SAFE_NO_PAD.decode(jwk["x"].as_str()?).ok()?;
    VerifyingKey::try_from(&bytes[..]).ok()
}

/// A revocation with no readable date covers every signature.
fn revocation_time(revoked: &Value) -> Timestamp {
    revoked.as_str().and_then(|time| time.parse().ok()).unwrap_or(Timestamp::EPOCH)
}

#[cfg(test)]
mod tests {
    use census_model::endpoint::did_web_url;

    use super::*;

    fn public_key(seed: u8) -> VerifyingKey {
        ed25519_dalek::SigningKey::from_bytes(&[seed; 32]).verifying_key()
    }

    #[test]
    fn did_key_matches_the_vector_of_its_specification() {
        let did = "did:key:z6MkiTBz1ymuepAQ4HEHYSF1H8quG5GLVVQR3djdX3mDooWp";
        let document = DidDocument::of_key(&public_key(0));
        assert_eq!(document.did(), did);
        assert_eq!(DidDocument::of_did_key(did), Some(document));
    }

    #[test]
    fn a_document_cannot_give_a_did_key_another_key() {
        let mut document = DidDocument::of_key(&public_key(0));
        let id = document.add_key("other", &public_key(1));
        assert!(matches!(document.key(&id), Err(KeyLookupError::ContradictsDidKey)));
    }

    #[test]
    fn did_web_names_its_url() {
        let url = |did| did_web_url(did).map(String::from);
        assert_eq!(url("did:web:a.example").unwrap(), "https://a.example/.well-known/did.json");
        assert_eq!(url("did:web:a.example%3A8443:x:y").unwrap(), "https://a.example:8443/x/y/did.json");
        for did in ["did:web:a.example@b.example", "did:web:a.example:..", "did:web:", "did:key:z6"] {
            assert_eq!(url(did), None, "{did}");
        }
    }

    #[test]
    fn a_key_signs_as_a_multikey_and_inside_assertion_method_but_nowhere_else() {
        let public = ed25519_dalek::SigningKey::from_bytes(&[7; 32]).verifying_key();
        let multibase = DidDocument::of_key(&public).did().replace("did:key:", "");
        let method = json!({"id": "#k", "type": "Multikey", "publicKeyMultibase": multibase});
        for (mut document, signs) in [
            (json!({"verificationMethod": [method], "assertionMethod": ["#k"]}), true),
            (json!({"assertionMethod": [method]}), true),
            (json!({"verificationMethod": [method], "assertionMethod": [method]}), true),
            (json!({"verificationMethod": [method]}), false),
            (json!({"authentication": [method], "assertionMethod": ["#k"]}), false),
        ] {
            document["id"] = "did:web:a.example".into();
            let mut document = DidDocument::parse(document.to_string().as_bytes()).unwrap();
            document.mark_revoked("did:web:a.example#k", Timestamp::EPOCH);
            let expected = Key { public, revoked: Some(Timestamp::EPOCH) };
            assert_eq!(document.key("did:web:a.example#k").ok() == Some(expected), signs, "{document:?}");
        }
    }
}
