//! The signature of one file: Ed25519 over the canonical bytes of a payload that names the file by hash.
//!
//! Records and the index of a series are signed this way. Other publishers use the same envelope with other payloads.

use census_model::{Digest, Timestamp, canonical, files::pretty_json, schema_tag};
use ed25519_dalek::{Signature, Signer as _, VerifyingKey};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::identity::Signer;

schema_tag!(EnvelopeSchema = "mcp-census.signed/1");
schema_tag!(PayloadSchema = "mcp-census.signed-artifact/1");

/// A `*.signed.json` file.
#[derive(Serialize, JsonSchema)]
pub struct Envelope {
    schema: EnvelopeSchema,
    payload: Payload,
    signature: SignatureBlock,
}

/// What is signed.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Payload {
    schema: PayloadSchema,
    artifact: Artifact,
    /// The full id of the key.
    signer: String,
    /// As the signer asserts it. Only a timestamp proof shows a time.
    signed_at: String,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Artifact {
    pub path: String,
    pub sha256: Digest,
}

// The published schema has it under this name.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename = "Seal")]
struct SignatureBlock {
    /// The full id of the key.
    did: String,
    alg: Algorithm,
    payload_sha256: Digest,
    /// 128 hex digits.
    sig_ed25519: String,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
enum Algorithm {
    Ed25519,
}

#[derive(Debug, thiserror::Error)]
pub enum EnvelopeError {
    #[error("it is not valid JSON: {0}")]
    NotJson(serde_json::Error),
    #[error("its signature is malformed: {0}")]
    MalformedSignature(serde_json::Error),
    #[error("its payload is malformed: {0}")]
    MalformedPayload(serde_json::Error),
    #[error("its payload does not have the hash that it states")]
    WrongPayloadHash,
    #[error("its payload is incomplete, or names another key than its signature does")]
    InconsistentPayload,
    #[error("its signature is not 128 hex digits")]
    SignatureNotHex,
}

/// The envelope for the file `name` with these bytes.
pub(crate) fn sign(name: &str, bytes: &[u8], signer: &Signer, at: Timestamp) -> Vec<u8> {
    let payload = Payload {
        schema: PayloadSchema::V1,
        artifact: Artifact { path: name.to_owned(), sha256: Digest::of(bytes) },
        signer: signer.key_id.clone(),
        signed_at: at.to_the_second(),
    };
    let signed_bytes = canonical::to_bytes(&payload).expect("a payload holds only strings");
    let signature = SignatureBlock {
        did: signer.key_id.clone(),
        alg: Algorithm::Ed25519,
        payload_sha256: Digest::of(&signed_bytes),
        sig_ed25519: hex::encode(signer.key.sign(&signed_bytes).to_bytes()),
    };
    pretty_json(&Envelope { schema: EnvelopeSchema::V1, payload, signature })
}

/// An envelope that has been read, ours or another publisher's, but not yet checked against a key.
#[derive(Debug)]
pub(crate) struct ParsedEnvelope {
    pub artifact: Artifact,
    pub key_id: String,
    /// It is in our own format, in which the payload names the key too.
    pub is_ours: bool,
    /// As the signer asserts it. `None` if the payload has no readable time.
    pub signed_at: Option<Timestamp>,
    signed_bytes: Vec<u8>,
    signature: Signature,
}

impl ParsedEnvelope {
    pub fn parse(bytes: &[u8]) -> Result<Self, EnvelopeError> {
        let envelope = canonical::parse(bytes).map_err(EnvelopeError::NotJson)?;
        let payload = &envelope["payload"];
        let block = SignatureBlock::deserialize(&envelope["signature"]).map_err(EnvelopeError::MalformedSignature)?;
        let artifact = Artifact::deserialize(&payload["artifact"]).map_err(EnvelopeError::MalformedPayload)?;
        let signed_bytes = canonical::to_bytes(payload).map_err(EnvelopeError::MalformedPayload)?;
        if Digest::of(&signed_bytes) != block.payload_sha256 {
            return Err(EnvelopeError::WrongPayloadHash);
        }
        let is_ours = PayloadSchema::deserialize(&payload["schema"]).is_ok();
        if is_ours && !Payload::deserialize(payload).is_ok_and(|payload| payload.signer == block.did) {
            return Err(EnvelopeError::InconsistentPayload);
        }
        let signature = hex::decode(&block.sig_ed25519).map_err(|_| EnvelopeError::SignatureNotHex)?;
        let signature = Signature::from_slice(&signature).map_err(|_| EnvelopeError::SignatureNotHex)?;
        let signed_at = payload["signed_at"].as_str().and_then(|time| time.parse().ok());
        Ok(Self { artifact, key_id: block.did, is_ours, signed_at, signed_bytes, signature })
    }

    pub fn is_signed_by(&self, key: &VerifyingKey) -> bool {
        key.verify_strict(&self.signed_bytes, &self.signature).is_ok()
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;
    use crate::identity::DidDocument;

    fn signer() -> Signer {
        let key = ed25519_dalek::SigningKey::from_bytes(&[7; 32]);
        let document = DidDocument::of_key(&key.verifying_key());
        let key_id = document.key_ids().next().unwrap();
        Signer { key, key_id, document }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 1500, rng_seed: RngSeed::Fixed(5), ..ProptestConfig::default() })]

        #[test]
        fn no_edit_makes_an_envelope_vouch_for_anything_else(
            position: prop::sample::Index,
            removed in 0..4_usize,
            inserted in "[ -~]{0,3}",
        ) {
            let signer = signer();
            let public_key = signer.key.verifying_key();
            let mut bytes = sign("record.json", b"{}", &signer, Timestamp::EPOCH);
            let original = ParsedEnvelope::parse(&bytes).unwrap();
            prop_assert!(original.is_signed_by(&public_key));

            let start = position.index(bytes.len() - removed);
            bytes.splice(start..start + removed, inserted.bytes());
            if let Ok(edited) = ParsedEnvelope::parse(&bytes) && edited.is_signed_by(&public_key) {
                prop_assert_eq!(edited.signed_bytes, original.signed_bytes);
                prop_assert_eq!(edited.key_id, original.key_id);
            }
        }
    }
}
