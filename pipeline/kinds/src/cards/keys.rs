//! Finds the keys that a signature names in the document that it points to.

use base64::{Engine as _, prelude::BASE64_URL_SAFE_NO_PAD};
use census_model::{canonical, json::Json};
use serde_json::{Value, json};

/// Tried for a signature that names no key of its set.
const MOST_KEYS: usize = 16;
/// The multicodec prefix of an Ed25519 public key.
const ED25519: [u8; 2] = [0xed, 0x01];

fn value_of(key: Json<'_>) -> Option<Value> {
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
    let name_of = |entry: Json<'_>| {
        let name = entry.as_str().or_else(|| entry.string("id"))?;
        Some(name.strip_prefix(did).unwrap_or(&name).to_owned())
    };
    let listed = |key| document.get(key).into_iter().flat_map(Json::items);
    let allowed = listed("assertionMethod").chain(listed("authentication"));
    let meant = allowed.filter(|entry| id == did || name_of(*entry).as_deref() == id.strip_prefix(did)).take(MOST_KEYS);
    let methods = meant.filter_map(|entry| match entry.is_object() {
        true => Some(entry),
        false => {
            name_of(entry).and_then(|name| listed("verificationMethod").find(|it| name_of(*it).as_ref() == Some(&name)))
        }
    });
    methods.filter_map(|method| method.get("publicKeyJwk").map_or_else(|| from_multibase(method), value_of)).collect()
}

fn from_multibase(method: Json<'_>) -> Option<Value> {
    let text = method.string("publicKeyMultibase").filter(|text| text.len() < 100)?;
    let bytes = bs58::decode(text.strip_prefix('z')?).into_vec().ok()?;
    Some(json!({"kty": "OKP", "crv": "Ed25519", "x": BASE64_URL_SAFE_NO_PAD.encode(bytes.strip_prefix(&ED25519)?)}))
}
