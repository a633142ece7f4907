//! A2A agents, whose cards are served, signed and broken in each way that the census tells apart.

use std::io;

use aws_lc_rs::signature::{Ed25519KeyPair, KeyPair as _};
use base64::{Engine as _, prelude::BASE64_URL_SAFE_NO_PAD};
use serde_json::{Value, json};

use super::sdk_cards;
use crate::wire::reply::{HTML, JSON, Reply};

/// Each is served at `NAME.agents.test`.
const NAMES: &[&str] = &[
    "unsigned",
    "old-path",
    "moved",
    "jwks",
    "did-web",
    "embedded",
    "altered",
    "alg-none",
    "key-missing",
    "key-on-intranet",
    "key-on-a-space",
    "garbled",
    "huge",
    "not-a-card",
    "page",
    "locked",
    "absent",
    "robots",
    "intranet",
    "no-such-name",
    "leaves-its-host",
];
const CARD: &str = "/.well-known/agent-card.json";

pub(super) struct Agents {
    port: u16,
    key: Ed25519KeyPair,
}

fn base64url(bytes: impl AsRef<[u8]>) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(bytes)
}

impl Agents {
    pub fn new(port: u16) -> io::Result<Agents> {
        Ok(Agents { port, key: Ed25519KeyPair::generate().map_err(io::Error::other)? })
    }

    fn origin(&self, name: &str) -> String {
        format!("https://{name}.agents.test:{}", self.port)
    }

    /// The rows of the agents' catalogue.
    pub fn rows(&self) -> Vec<Value> {
        let row = |name: &str, url: String| json!({"id": name, "protocolVersion": "1.0", "wellKnownURI": url});
        let mut rows = Vec::new();
        for &name in NAMES.iter().chain(&sdk_cards::NAMES) {
            rows.push(row(name, self.origin(name) + CARD));
        }
        rows.push(row("no-url", "ask us".to_owned()));
        rows.push(row("on-a-space", format!("https://lab-agent.hf.space{CARD}")));
        rows
    }

    fn jwk(&self) -> Value {
        json!({"kty": "OKP", "crv": "Ed25519", "kid": "one", "x": base64url(self.key.public_key())})
    }

    fn did(&self) -> String {
        format!("did:web:did-web.agents.test%3A{}", self.port)
    }

    fn did_document(&self) -> Value {
        let method = json!({"id": self.did() + "#one", "publicKeyJwk": self.jwk()});
        json!({"id": self.did(), "verificationMethod": [method], "assertionMethod": ["#one"]})
    }

    /// The JWS header of an agent's signature, which says where its key is. `None` if its card is not signed.
    fn signature_header(&self, name: &str) -> Option<Value> {
        let key_set_at = |origin: String| json!({"alg": "EdDSA", "kid": "one", "jku": origin + "/keys.json"});
        match name {
            "jwks" | "altered" | "key-missing" => Some(key_set_at(self.origin(name))),
            "key-on-intranet" => Some(key_set_at(self.origin("intranet"))),
            "key-on-a-space" => Some(key_set_at("https://lab-keys.hf.space".to_owned())),
            "did-web" => Some(json!({"alg": "EdDSA", "kid": self.did() + "#one"})),
            "embedded" => Some(json!({"alg": "EdDSA", "jwk": self.jwk()})),
            "alg-none" => Some(json!({"alg": "none"})),
            _ => None,
        }
    }

    fn sign(&self, card: &mut Value, header: &Value) {
        let protected = base64url(header.to_string());
        // With only ASCII and sorted keys, compact JSON is the canonical form.
        let payload = base64url(card.to_string());
        let signature = self.key.sign(format!("{protected}.{payload}").as_bytes());
        card["signatures"] = json!([{"protected": protected, "signature": base64url(signature)}]);
    }

    fn sdk_card(&self, name: &str) -> Value {
        let origin = self.origin(name);
        let mut card = sdk_cards::signed_part(name, &origin);
        self.sign(&mut card, &json!({"alg": "EdDSA", "kid": "one", "jku": format!("{origin}/keys.json")}));
        sdk_cards::add_unsigned_part(name, &origin, &mut card);
        card
    }

    fn card(&self, name: &str) -> Value {
        let interface = json!({"url": self.origin(name), "protocolBinding": "JSONRPC", "protocolVersion": "1.0"});
        let mut card = json!({"name": name, "capabilities": {}, "supportedInterfaces": [interface], "skills": []});
        let Some(header) = self.signature_header(name) else { return card };

        self.sign(&mut card, &header);
        // Added after signing: a verifier must leave out a member that has its default value.
        card["securityRequirements"] = json!([]);
        if name == "altered" {
            card["name"] = "someone else".into();
        }
        card
    }

    pub fn answer(&self, name: &str, path: &str) -> Reply {
        match (name, path) {
            ("locked", _) => Reply::empty(401),
            ("page", _) => Reply::new(200, HTML, "<html>Welcome</html>"),
            ("key-missing", "/keys.json") | ("absent", _) | ("old-path", CARD) => Reply::empty(404),
            (_, "/keys.json") => Reply::json(200, &json!({"keys": [self.jwk()]})),
            (_, "/.well-known/did.json") => Reply::json(200, &self.did_document()),
            ("moved", CARD) => Reply::redirect(302, format!("/card?token={}", crate::SECRET)),
            ("leaves-its-host", _) => Reply::redirect(302, format!("https://elsewhere.test:{}{CARD}", self.port)),
            ("garbled", CARD) => Reply::new(200, JSON, r#"{"name": "garbled", "skills": ["#),
            ("huge", CARD) => Reply::new(200, JSON, format!(r#"{{"url": "", "name": "{}"}}"#, "x".repeat(17 << 20))),
            ("not-a-card", CARD) => Reply::json(200, &json!({"status": "ok"})),
            (_, CARD) if sdk_cards::NAMES.contains(&name) => Reply::json(200, &self.sdk_card(name)),
            (_, CARD) | ("moved", "/card") | ("old-path", _) => Reply::json(200, &self.card(name)),
            _ => Reply::empty(404),
        }
    }
}
