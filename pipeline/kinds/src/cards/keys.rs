//! Finds the keys that a signature names in the document that it points to.

use base64::{Engine as _, prelude::BASE64_URL_SAFE_NO_PAD};
use census_model::{canonical, json::Json};
use serde_json::{Value, json};

/// Tried for a signature that names no key of its set.
const MOST_KEYS: usize = 16;
/// The multicodec prefix of an Ed25519 public key.
const ED25519: [u8; 2] = [0xed, 0x01];

pub(super) fn value_of(key: Json<'_>) -> Option<Value> {
    canonical::parse(key.text().as_bytes()).ok()
}

pub(super) fn in_key_set(set: Json<'_>, id: Option<&str>) -> Vec<Value> {
    let keys = set.get("keys").into_iter().flat_map(Json::items);
    let is_meant = |key: &Json<'_>| {
        (id.is_none() || key.string("kid").as_deref() == id) && key.string("use").is_none_or(|purpose| purpose == "sig")
    };
    keys.filter(is_meant).take(MOST_KEYS).filter_map(value_of).collect()
}

/// The document must be that DID's own, and must allow the key to assert or to authenticate.
pub(super) fn in_did_document(document: Json<'_>, id: &str) -> Vec<Value> {
    let did = id.split('#').next().unwrap_or_default();
    if document.string("id").as_deref() != Some(did) {
        return Vec::new();
    }
    let listed = |relation| document.get(relation).into_iter().flat_map(Json::items);
    // An id with no fragment means any key of the document.
    let is_meant = |entry: &Json<'_>| id == did || fragment_of(*entry, did).as_deref() == id.strip_prefix(did);
    let allowed = listed("assertionMethod").chain(listed("authentication"));
    let methods = allowed.filter(is_meant).take(MOST_KEYS).filter_map(|entry| resolve(entry, document, did));
    methods.filter_map(key_of).collect()
}

/// The id of a verification method or of a reference to one, without the DID that it may start with.
fn fragment_of(entry: Json<'_>, did: &str) -> Option<String> {
    let id = entry.as_str().or_else(|| entry.string("id"))?;
    Some(id.strip_prefix(did).unwrap_or(&id).to_owned())
}

/// A relation either holds a method, or refers to one under `verificationMethod`.
fn resolve<'a>(entry: Json<'a>, document: Json<'a>, did: &str) -> Option<Json<'a>> {
    if entry.is_object() {
        return Some(entry);
    }
    let wanted = fragment_of(entry, did)?;
    document.get("verificationMethod")?.items().find(|method| fragment_of(*method, did).as_ref() == Some(&wanted))
}

fn key_of(method: Json<'_>) -> Option<Value> {
    match method.get("publicKeyJwk") {
        Some(jwk) => value_of(jwk),
        None => from_multibase(method),
    }
}

fn from_multibase(method: Json<'_>) -> Option<Value> {
    let text = method.string("publicKeyMultibase").filter(|text| text.len() < 100)?;
    let bytes = bs58::decode(text.strip_prefix('z')?).into_vec().ok()?;
    Some(json!({"kty": "OKP", "crv": "Ed25519", "x": BASE64_URL_SAFE_NO_PAD.encode(bytes.strip_prefix(&ED25519)?)}))
}
