//! DID documents, for did:key and did:web.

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
pub fn did_of(key_id: &str) -> &str {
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

    pub(crate) fn of_key(public: &VerifyingKey) -> Self {
        let name = format!("z{}", bs58::encode([&ED25519_PUB[..], public.as_bytes()].concat()).into_string());
        let mut document = Self::empty(&format!("did:key:{name}"));
        document.add_key(&name, public);
        document
    }

    /// The document that a did:key spells out by itself.
    pub(crate) fn of_did_key(did: &str) -> Option<Self> {
        let decoded = bs58::decode(did.strip_prefix("did:key:z").filter(|name| name.len() < 64)?).into_vec().ok()?;
        Some(Self::of_key(&VerifyingKey::try_from(decoded.strip_prefix(&ED25519_PUB)?).ok()?))
    }

    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        if bytes.contains(&0) {
            return Err("it is UTF-16, or no text at all; save it as UTF-8".to_owned());
        }
        let value = canonical::parse(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes))
            .map_err(|why| why.to_string())?;
        let is_document = value["id"].is_string() && value["verificationMethod"].is_array();
        is_document.then_some(Self(value)).ok_or_else(|| "it is not a DID document with an id and keys".to_owned())
    }

    pub fn read(path: &Path) -> Result<Self, FileError> {
        if path.to_string_lossy().starts_with("did:") && !path.exists() {
            return Err(FileError::invalid(path, "--did takes a file; give a name like this one with --signer"));
        }
        Self::parse(&files::read(path, files::MAX_DOCUMENT_BYTES)?).map_err(|why| FileError::invalid(path, why))
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        files::pretty_json(&self.0)
    }

    pub fn did(&self) -> &str {
        self.0["id"].as_str().unwrap_or_default()
    }

    fn full_id(&self, id: &Value) -> Option<String> {
        id.as_str().map(|id| if id.starts_with('#') { format!("{}{id}", self.did()) } else { id.to_owned() })
    }

    fn methods(&self) -> impl Iterator<Item = (String, &Value)> {
        let methods = self.0["verificationMethod"].as_array().into_iter().flatten();
        methods.filter_map(|method| Some((self.full_id(&method["id"])?, method)))
    }

    pub(crate) fn key_ids(&self) -> impl Iterator<Item = String> {
        self.methods().map(|(id, _)| id)
    }

    /// The key with this full id, if the document lets it sign.
    pub(crate) fn key(&self, key_id: &str) -> Result<Key, String> {
        let shown = one_line(key_id, 150);
        if did_of(key_id) != self.did() {
            return Err(format!("it is the document of {}, not of {}", one_line(self.did(), 100), did_of(&shown)));
        }
        let [(_, method)] = self.methods().filter(|(id, _)| id == key_id).collect::<Vec<_>>()[..] else {
            return Err(format!("it does not have exactly one key {shown}"));
        };
        let mut asserting = self.0["assertionMethod"].as_array().into_iter().flatten();
        if !asserting.any(|id| self.full_id(id).is_some_and(|id| id == key_id)) {
            return Err(format!("{shown} is not in its assertionMethod"));
        }
        let jwk = &method["publicKeyJwk"];
        let bytes = jwk["x"]
            .as_str()
            .filter(|_| jwk["kty"] == "OKP" && jwk["crv"] == "Ed25519")
            .and_then(|x| BASE64_URL_SAFE_NO_PAD.decode(x).ok());
        let public = bytes
            .and_then(|bytes| VerifyingKey::try_from(&bytes[..]).ok())
            .ok_or(format!("{shown} is not an Ed25519 JWK"))?;
        if self.did().starts_with("did:key:") && Self::of_key(&public).did() != self.did() {
            return Err("its key is not the one that its did:key spells out".to_owned());
        }
        // A revocation with no readable date covers every signature.
        let revoked =
            method.get("revoked").map(|at| at.as_str().and_then(|at| at.parse().ok()).unwrap_or(Timestamp::EPOCH));
        Ok(Key { public, revoked })
    }

    /// Adds a key that may sign, and returns its full id.
    pub(super) fn add_key(&mut self, fragment: &str, public: &VerifyingKey) -> String {
        let id = format!("{}#{fragment}", self.did());
        let x = BASE64_URL_SAFE_NO_PAD.encode(public);
        let method = json!({"id": id, "type": "JsonWebKey2020", "controller": self.did(),
                            "publicKeyJwk": {"kty": "OKP", "crv": "Ed25519", "x": x}});
        for (list, item) in [("verificationMethod", method), ("assertionMethod", id.as_str().into())] {
            match self.0[list].as_array_mut() {
                Some(items) => items.push(item),
                None => self.0[list] = json!([item]),
            }
        }
        id
    }

    pub(super) fn mark_revoked(&mut self, key_id: &str, at: Timestamp) {
        let methods = self.0["verificationMethod"].as_array().into_iter().flatten();
        if let Some(index) =
            methods.map(|method| self.full_id(&method["id"])).position(|id| id.as_deref() == Some(key_id))
        {
            self.0["verificationMethod"][index]["revoked"] = at.to_the_second().into();
        }
    }
}

#[cfg(test)]
mod tests {
    use census_model::endpoint::did_web_url;

    use super::*;

    #[test]
    fn did_key_matches_the_vector_of_its_specification() {
        let zero_seed = ed25519_dalek::SigningKey::from_bytes(&[0; 32]).verifying_key();
        let did = "did:key:z6MkiTBz1ymuepAQ4HEHYSF1H8quG5GLVVQR3djdX3mDooWp";
        assert_eq!(DidDocument::of_key(&zero_seed).did(), did);
        assert_eq!(DidDocument::of_did_key(did), Some(DidDocument::of_key(&zero_seed)));
    }

    #[test]
    fn a_document_cannot_give_a_did_key_another_key() {
        let [real, other] = [0, 1].map(|seed| ed25519_dalek::SigningKey::from_bytes(&[seed; 32]).verifying_key());
        let mut document = DidDocument::of_key(&real);
        let id = document.add_key("other", &other);
        assert!(document.key(&id).unwrap_err().contains("spells out"));
    }

    #[test]
    fn did_web_names_its_url() {
        let url = |did| did_web_url(did).map(String::from);
        assert_eq!(url("did:web:a.example").unwrap(), "https://a.example/.well-known/did.json");
        assert_eq!(url("did:web:a.example%3A8443:x:y").unwrap(), "https://a.example:8443/x/y/did.json");
        assert_eq!(
            ["did:web:a.example@b.example", "did:web:a.example:..", "did:web:", "did:key:z6"].map(url),
            [None, None, None, None]
        );
    }
}
