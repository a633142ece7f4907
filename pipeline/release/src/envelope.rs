//! The signature of one file: Ed25519 over the canonical bytes of a payload that names it by hash.

use census_model::{Digest, Timestamp, canonical, files::pretty_json, schema_tag};
use ed25519_dalek::{Signature, Signer as _, VerifyingKey};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::identity::Signer;

schema_tag!(EnvelopeSchema = "mcp-census.signed/1");
schema_tag!(PayloadSchema = "mcp-census.signed-artifact/1");

/// A `*.signed.json` file.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Envelope {
    schema: EnvelopeSchema,
    payload: Payload,
    signature: Seal,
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

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
struct Seal {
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

/// The envelope for the file `name` with these bytes.
pub(crate) fn sign(name: &str, bytes: &[u8], signer: &Signer, at: Timestamp) -> Vec<u8> {
    let artifact = Artifact { path: name.to_owned(), sha256: Digest::of(bytes) };
    let payload =
        Payload { schema: PayloadSchema::V1, artifact, signer: signer.key_id.clone(), signed_at: at.to_the_second() };
    let signed = canonical::to_bytes(&payload).expect("a payload holds only strings");
    let signature = Seal {
        did: signer.key_id.clone(),
        alg: Algorithm::Ed25519,
        payload_sha256: Digest::of(&signed),
        sig_ed25519: hex::encode(signer.key.sign(&signed).to_bytes()),
    };
    pretty_json(&Envelope { schema: EnvelopeSchema::V1, payload, signature })
}

/// An envelope that has been read, ours or another publisher's, but not yet checked against a key.
#[derive(Debug)]
pub(crate) struct Opened {
    pub artifact: Artifact,
    pub key_id: String,
    /// It is in our own format, in which the payload names the key too.
    pub is_ours: bool,
    signed: Vec<u8>,
    signature: Signature,
}

impl Opened {
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let envelope = canonical::parse(bytes).map_err(|why| format!("it is not valid JSON: {why}"))?;
        let payload = &envelope["payload"];
        let seal =
            Seal::deserialize(&envelope["signature"]).map_err(|why| format!("its signature is malformed: {why}"))?;
        let artifact =
            Artifact::deserialize(&payload["artifact"]).map_err(|why| format!("its payload is malformed: {why}"))?;
        let signed = canonical::to_bytes(payload).map_err(|why| why.to_string())?;
        if Digest::of(&signed) != seal.payload_sha256 {
            return Err("its payload does not have the hash that it states".to_owned());
        }
        let is_ours = PayloadSchema::deserialize(&payload["schema"]).is_ok();
        if is_ours && !Payload::deserialize(payload).is_ok_and(|payload| payload.signer == seal.did) {
            return Err("its payload is incomplete, or names another key than its signature does".to_owned());
        }
        let signature = hex::decode(&seal.sig_ed25519).ok().and_then(|bytes| Signature::from_slice(&bytes).ok());
        Ok(Self {
            artifact,
            key_id: seal.did,
            is_ours,
            signed,
            signature: signature.ok_or("its signature is not 128 hex digits")?,
        })
    }

    pub fn is_signed_by(&self, key: &VerifyingKey) -> bool {
        key.verify_strict(&self.signed, &self.signature).is_ok()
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
        fn no_edit_makes_an_envelope_vouch_for_anything_else(at: prop::sample::Index, cut in 0..4_usize, put in "[ -~]{0,3}") {
            let signer = signer();
            let mut bytes = sign("record.json", b"{}", &signer, Timestamp::EPOCH);
            let whole = Opened::parse(&bytes).unwrap();
            prop_assert!(whole.is_signed_by(&signer.key.verifying_key()));
            let at = at.index(bytes.len() - cut);
            bytes.splice(at..at + cut, put.bytes());
            if let Some(edited) = Opened::parse(&bytes).ok().filter(|edited| edited.is_signed_by(&signer.key.verifying_key())) {
                prop_assert_eq!((edited.signed, edited.key_id), (whole.signed, whole.key_id));
            }
        }
    }
}
