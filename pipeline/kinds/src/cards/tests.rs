use aws_lc_rs::{
    rand::SystemRandom,
    rsa::KeySize,
    signature::{self as lc, EcdsaKeyPair, Ed25519KeyPair, KeyPair as _, RsaKeyPair},
};
use base64::{Engine as _, prelude::BASE64_URL_SAFE_NO_PAD};
use census_model::{Digest, json::Json};
use census_protocol::{Document, Miss};
use serde_json::{Value, json};
use url::Url;

use super::{check::check, *};

fn encoded(bytes: impl AsRef<[u8]>) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(bytes)
}

fn form_of(card: &str, form: SignedForm) -> Option<String> {
    form::payload(Json::parse(card).unwrap(), form).map(|text| String::from_utf8(jws::decoded(&text).unwrap()).unwrap())
}

/// Checks `card` with one signature over `body`, which must be canonical already.
fn checked(
    card: &Value,
    body: &Value,
    header: &Value,
    sign: impl Fn(&[u8]) -> Vec<u8>,
    keys: &[(Url, Document)],
) -> Card {
    checked_under(Method::V1, card, body, header, sign, keys)
}

pub(super) fn checked_under(
    method: &Method,
    card: &Value,
    body: &Value,
    header: &Value,
    sign: impl Fn(&[u8]) -> Vec<u8>,
    keys: &[(Url, Document)],
) -> Card {
    let mut card = card.clone();
    let protected = encoded(header.to_string());
    let signature = encoded(sign(format!("{protected}.{}", encoded(body.to_string())).as_bytes()));
    card["signatures"] = json!([{"protected": protected, "signature": signature}]);
    check(Json::parse(&card.to_string()).unwrap(), keys, method)
}

pub(super) fn ed25519() -> (Value, impl Fn(&[u8]) -> Vec<u8>) {
    let pair = Ed25519KeyPair::generate().unwrap();
    (json!({"kty": "OKP", "crv": "Ed25519", "x": encoded(pair.public_key())}), move |input: &[u8]| {
        pair.sign(input).as_ref().to_vec()
    })
}

#[test]
fn every_algorithm_verifies_and_fails_once_the_card_is_altered() {
    let card = json!({"name": "a", "url": "u"});
    let altered = json!({"name": "b", "url": "u"});
    let assert_checks = |alg: &str, jwk: &Value, sign: &dyn Fn(&[u8]) -> Vec<u8>| {
        let header = json!({"alg": alg, "jwk": jwk});
        let [good, bad] = [&card, &altered].map(|served| checked(served, &card, &header, sign, &[]));
        assert_eq!((good.sig_state, good.integrity_only), (Some(SigState::Verified), Some(true)), "{alg}");
        assert_eq!(bad.sig_state, Some(SigState::Failed), "{alg}");
    };
    let (jwk, sign) = ed25519();
    ["EdDSA", "Ed25519"].into_iter().for_each(|alg| assert_checks(alg, &jwk, &sign));
    for (alg, curve, signing) in [
        ("ES256", "P-256", &lc::ECDSA_P256_SHA256_FIXED_SIGNING),
        ("ES384", "P-384", &lc::ECDSA_P384_SHA384_FIXED_SIGNING),
        ("ES512", "P-521", &lc::ECDSA_P521_SHA512_FIXED_SIGNING),
    ] {
        let pair = EcdsaKeyPair::generate(signing).unwrap();
        let point = &pair.public_key().as_ref()[1..];
        let (x, y) = point.split_at(point.len() / 2);
        let jwk = json!({"kty": "EC", "crv": curve, "x": encoded(x), "y": encoded(y)});
        assert_checks(alg, &jwk, &|input| pair.sign(&SystemRandom::new(), input).unwrap().as_ref().to_vec());
    }
    let pair = RsaKeyPair::generate(KeySize::Rsa2048).unwrap();
    // The DER of such a key has nine bytes before its modulus.
    let jwk = json!({"kty": "RSA", "n": encoded(&pair.public_key().as_ref()[9..265]), "e": "AQAB"});
    let paddings = [
        ("RS256", &lc::RSA_PKCS1_SHA256),
        ("RS384", &lc::RSA_PKCS1_SHA384),
        ("RS512", &lc::RSA_PKCS1_SHA512),
        ("PS256", &lc::RSA_PSS_SHA256),
        ("PS384", &lc::RSA_PSS_SHA384),
        ("PS512", &lc::RSA_PSS_SHA512),
    ];
    for (alg, padding) in paddings {
        assert_checks(alg, &jwk, &|input| {
            let mut signature = vec![0; 256];
            pair.sign(padding, &SystemRandom::new(), input, &mut signature).unwrap();
            signature
        });
    }
}

#[test]
fn defaults_go_from_a_new_card_and_stay_in_an_old_one() {
    let card = r#"{"name":"a","description":"","iconUrl":"","documentationUrl":null,"own":false,"provider":{},
        "securitySchemes":{"k":{"httpAuthSecurityScheme":{"scheme":"","bearerFormat":""}}},"securityRequirements":[],
        "capabilities":{"streaming":false,"extensions":[{"required":false,"params":{"n":0}}]},
        "skills":[{"tags":[],"examples":[]}],"signatures":[]}"#;
    assert_eq!(
        form_of(card, SignedForm::WithoutDefaults).unwrap(),
        concat!(
            r#"{"capabilities":{"extensions":[{"params":{"n":0}}],"streaming":false},"description":"","iconUrl":"","#,
            r#""name":"a","own":false,"provider":{},"securitySchemes":{"k":{"httpAuthSecurityScheme":{"scheme":""}}},"#,
            r#""skills":[{"tags":[]}]}"#
        )
    );
    let (jwk, sign) = ed25519();
    for (version, state, also) in [
        ("1.0", SigState::Verified, vec![]),
        ("0.3.0", SigState::Failed, vec![SignedForm::WithoutDefaults, SignedForm::WithoutEmpty]),
    ] {
        let body = json!({"name": "a", "protocolVersion": version, "skills": [{"id": "s"}]});
        let served = json!({"name": "a", "protocolVersion": version, "skills": [{"id": "s", "examples": []}]});
        let row = checked(&served, &body, &json!({"alg": "EdDSA", "jwk": jwk}), &sign, &[]);
        assert_eq!((row.sig_state, row.verifies_as), (Some(state), also));
    }
}

#[test]
fn numbers_are_written_as_javascript_writes_them() {
    let card = r#"{"n":[0.00001,1e-6,1e-7,9007199254740994.0,18446744073709551615,9007199254740993,1e21,-0.0,1.0]}"#;
    assert_eq!(
        form_of(card, SignedForm::AsServed).unwrap(),
        r#"{"n":[0.00001,0.000001,1e-7,9007199254740994,18446744073709552000,9007199254740992,1e+21,0,1]}"#
    );
    for card in [r#"{"a":1,"a":1}"#, r#"{"a":1e999}"#, r#"{"a":"\ud800"}"#] {
        assert_eq!(form_of(card, SignedForm::AsServed), None, "{card}");
    }
}

#[test]
fn a_signature_over_the_hex_digest_fails() {
    let (jwk, sign) = ed25519();
    let card = json!({"name": "a", "url": "u"});
    let over_digest = |input: &[u8]| sign(Digest::of(input).to_string().as_bytes());
    let row = checked(&card, &card, &json!({"alg": "EdDSA", "jwk": jwk}), over_digest, &[]);
    assert_eq!((row.sig_state, row.verifies_as), (Some(SigState::Failed), vec![]));
}

#[test]
fn what_cannot_be_checked_says_why() {
    let (jwk, sign) = ed25519();
    let card = json!({"name": "a", "url": "u"});
    let fetched = |url: &str, content: Result<Value, Miss>| {
        let url = url.parse::<Url>().unwrap();
        let content = content.map(|json| (json.to_string(), Digest::of("")));
        (url.clone(), Document { url, status: None, asked: None, content })
    };
    let did = |host: &str, id: &str, relation: &str| {
        let document = json!({"id": id, "verificationMethod": [{"id": "#k", "publicKeyJwk": jwk}], relation: ["#k"]});
        fetched(&format!("https://{host}/.well-known/did.json"), Ok(document))
    };
    let keys = [
        fetched("https://a.example/keys", Ok(json!({"keys": [jwk]}))),
        fetched("http://a.example/keys", Err(Miss::NotHttps)),
        did("a.example", "did:web:a.example", "assertionMethod"),
        did("b.example", "did:web:a.example", "assertionMethod"),
        did("c.example", "did:web:c.example", "keyAgreement"),
    ];
    for (header, expected) in [
        (json!({"alg": "EdDSA", "jku": "https://a.example/keys"}), "verified"),
        (json!({"alg": "EdDSA", "kid": "did:web:a.example#k"}), "verified"),
        (json!({"alg": "EdDSA", "kid": "did:web:b.example#k"}), "key_not_found"),
        (json!({"alg": "EdDSA", "kid": "did:web:c.example#k"}), "key_not_found"),
        (json!({"alg": "EdDSA", "jku": "https://a.example/keys", "kid": "other"}), "key_not_found"),
        (json!({"alg": "EdDSA", "jku": "http://a.example/keys"}), "key_not_https"),
        (json!({"alg": "EdDSA", "jku": "file:///etc/keys"}), "key_not_https"),
        (json!({"alg": "ES256", "jwk": jwk}), "key_unusable"),
        (json!({"alg": "EdDSA", "kid": "k"}), "no_key"),
        (json!({"alg": "nOnE", "jwk": jwk}), "alg_none"),
        (json!({"jwk": jwk}), "alg_none"),
        (json!({"alg": "HS256", "jwk": jwk}), "shared_secret"),
        (json!({"alg": "EdDSA", "jwk": jwk, "crit": ["b64"]}), "unsupported"),
        (json!([]), "malformed"),
    ] {
        assert_eq!(checked(&card, &card, &header, &sign, &keys).verify_results[0].as_str(), expected, "{header}");
    }
}
