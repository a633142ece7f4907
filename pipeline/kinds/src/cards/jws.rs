//! One signature of a card: a JWS whose payload is the card itself.

use aws_lc_rs::signature::{
    self as lc, EcdsaVerificationAlgorithm, RsaParameters, RsaPublicKeyComponents, UnparsedPublicKey,
};
use base64::{Engine as _, prelude::BASE64_URL_SAFE_NO_PAD};
use census_model::{
    canonical,
    endpoint::{MAX_URL_BYTES, did_web_url},
    json::Json,
    row::Skip,
};
use census_protocol::{Document, Miss};
use serde_json::Value;
use url::Url;

use super::{KeySource, VerifyResult, keys};

const RSA_BYTES: std::ops::RangeInclusive<usize> = 256..=1024;

pub(super) struct Signature {
    protected: String,
    /// The protected header, with the other one filling its gaps.
    header: Value,
    bytes: Vec<u8>,
}

#[derive(Clone, Copy)]
enum Algorithm {
    Ed25519,
    /// With its curve, and the length of a coordinate.
    Ecdsa(&'static EcdsaVerificationAlgorithm, &'static str, usize),
    Rsa(&'static RsaParameters),
}

pub(super) fn decoded(text: &str) -> Option<Vec<u8>> {
    BASE64_URL_SAFE_NO_PAD.decode(text.trim_end_matches('=')).ok()
}

impl Signature {
    pub fn read(entry: Json<'_>) -> Option<Self> {
        let protected = entry.string("protected")?.into_owned();
        let mut header = canonical::parse(&decoded(&protected)?).ok()?;
        let members = header.as_object_mut()?;
        if let Some(Value::Object(unprotected)) = entry.get("header").and_then(keys::value_of) {
            for (name, value) in unprotected {
                members.entry(name).or_insert(value);
            }
        }
        Some(Self { protected, header, bytes: decoded(&entry.string("signature")?)? })
    }

    pub fn algorithm_name(&self) -> Option<&str> {
        self.header["alg"].as_str()
    }

    fn algorithm(&self) -> Result<Algorithm, VerifyResult> {
        Ok(match self.algorithm_name().unwrap_or("none") {
            name if name.eq_ignore_ascii_case("none") => return Err(VerifyResult::AlgNone),
            "HS256" | "HS384" | "HS512" => return Err(VerifyResult::SharedSecret),
            _ if self.header.get("crit").is_some() => return Err(VerifyResult::Unsupported),
            "EdDSA" | "Ed25519" => Algorithm::Ed25519,
            "ES256" => Algorithm::Ecdsa(&lc::ECDSA_P256_SHA256_FIXED, "P-256", 32),
            "ES384" => Algorithm::Ecdsa(&lc::ECDSA_P384_SHA384_FIXED, "P-384", 48),
            "ES512" => Algorithm::Ecdsa(&lc::ECDSA_P521_SHA512_FIXED, "P-521", 66),
            "RS256" => Algorithm::Rsa(&lc::RSA_PKCS1_2048_8192_SHA256),
            "RS384" => Algorithm::Rsa(&lc::RSA_PKCS1_2048_8192_SHA384),
            "RS512" => Algorithm::Rsa(&lc::RSA_PKCS1_2048_8192_SHA512),
            "PS256" => Algorithm::Rsa(&lc::RSA_PSS_2048_8192_SHA256),
            "PS384" => Algorithm::Rsa(&lc::RSA_PSS_2048_8192_SHA384),
            "PS512" => Algorithm::Rsa(&lc::RSA_PSS_2048_8192_SHA512),
            _ => return Err(VerifyResult::Unsupported),
        })
    }

    fn key_id(&self) -> Option<&str> {
        self.header["kid"].as_str()
    }

    pub fn key_source(&self) -> Option<KeySource> {
        if self.header["jwk"].is_object() {
            Some(KeySource::Embedded)
        } else if self.header["jku"].is_string() {
            Some(KeySource::Jwks)
        } else if self.key_id()?.starts_with("did:web:") {
            Some(KeySource::DidWeb)
        } else {
            None
        }
    }

    /// `None` if there is nothing to fetch, or no use in fetching it.
    pub fn key_url(&self) -> Option<Url> {
        self.algorithm().ok()?;
        let mut url = match self.key_source()? {
            KeySource::Embedded => return None,
            KeySource::Jwks => self.header["jku"].as_str()?.parse().ok()?,
            KeySource::DidWeb => did_web_url(self.key_id()?.split('#').next()?)?,
        };
        url.set_fragment(None);
        let is_plain = matches!(url.scheme(), "http" | "https") && !url.authority().contains('@');
        if !is_plain || url.as_str().len() > MAX_URL_BYTES {
            return None;
        }
        Some(url)
    }

    fn keys(&self, fetched: &[(Url, Document)]) -> Result<Vec<Value>, VerifyResult> {
        let source = self.key_source().ok_or(VerifyResult::NoKey)?;
        if source == KeySource::Embedded {
            return Ok(vec![self.header["jwk"].clone()]);
        }
        let url = self.key_url().ok_or(VerifyResult::KeyNotHttps)?;
        let (_, document) = fetched.iter().find(|(named, _)| *named == url).ok_or(VerifyResult::KeyUnavailable)?;
        let json = document.json().map_err(|miss| match miss {
            Miss::NotHttps => VerifyResult::KeyNotHttps,
            Miss::Skipped(Skip::NonPublicAddress | Skip::OptedOut | Skip::HfSpace | Skip::RobotsDisallow) => {
                VerifyResult::KeyRefused
            }
            _ => VerifyResult::KeyUnavailable,
        })?;
        let found = match source {
            KeySource::DidWeb => keys::in_did_document(json, self.key_id().unwrap_or_default()),
            _ => keys::in_key_set(json, self.key_id()),
        };
        if found.is_empty() {
            return Err(VerifyResult::KeyNotFound);
        }
        Ok(found)
    }

    /// `payload` is in base64url.
    pub fn verify(&self, payload: Option<&str>, fetched: &[(Url, Document)]) -> VerifyResult {
        match self.holds(payload, fetched) {
            Ok(true) => VerifyResult::Verified,
            Ok(false) => VerifyResult::Failed,
            Err(why_unchecked) => why_unchecked,
        }
    }

    /// Whether it verifies under any of the keys that it points to.
    fn holds(&self, payload: Option<&str>, fetched: &[(Url, Document)]) -> Result<bool, VerifyResult> {
        let algorithm = self.algorithm()?;
        let keys = self.keys(fetched)?;
        let payload = payload.ok_or(VerifyResult::NoCanonicalForm)?;
        let input = format!("{}.{payload}", self.protected);
        let results = keys.iter().filter_map(|key| algorithm.holds(key, input.as_bytes(), &self.bytes));
        results.max().ok_or(VerifyResult::KeyUnusable)
    }
}

impl Algorithm {
    /// `None` if the key is not one for this algorithm.
    fn holds(self, key: &Value, input: &[u8], signature: &[u8]) -> Option<bool> {
        let part = |name: &str, length| decoded(key[name].as_str()?).filter(|bytes| bytes.len() == length);

        let verified = match self {
            Self::Ed25519 if key["crv"] == "Ed25519" => {
                UnparsedPublicKey::new(&lc::ED25519, part("x", 32)?).verify(input, signature)
            }
            Self::Ecdsa(algorithm, curve, length) if key["crv"] == curve => {
                // The uncompressed form of SEC 1.
                let point = [vec![4], part("x", length)?, part("y", length)?].concat();
                UnparsedPublicKey::new(algorithm, point).parse().ok()?.verify_sig(input, signature)
            }
            Self::Rsa(parameters) if key["kty"] == "RSA" => {
                let n = without_leading_zeros(&key["n"])?;
                let e = without_leading_zeros(&key["e"])?;
                if !RSA_BYTES.contains(&n.len()) {
                    return None;
                }
                RsaPublicKeyComponents { n, e }.verify(parameters, input, signature)
            }
            _ => return None,
        };
        Some(verified.is_ok())
    }
}

/// Some encoders write a number with a zero byte in front, which the library refuses.
fn without_leading_zeros(number: &Value) -> Option<Vec<u8>> {
    let bytes = decoded(number.as_str()?)?;
    Some(bytes.into_iter().skip_while(|byte| *byte == 0).collect())
}
