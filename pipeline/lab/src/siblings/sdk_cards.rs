//! Cards as the Python SDK of A2A signs and serves them. It signs no empty value, and then adds the fields of 0.3.

use serde_json::{Value, json};

pub(super) const NAMES: [&str; 4] = ["sdk-both-versions", "sdk-no-version", "sdk-no-scopes", "sdk-altered-url"];

/// What its signature covers.
pub(super) fn signed_part(name: &str, origin: &str) -> Value {
    let interface = |version: &str| json!({"url": origin, "protocolBinding": "JSONRPC", "protocolVersion": version});
    match name {
        "sdk-no-version" => {
            json!({"name": name, "supportedInterfaces": [{"url": origin, "protocolBinding": "JSONRPC"}]})
        }
        "sdk-no-scopes" => json!({
            "name": name,
            "supportedInterfaces": [interface("1.0")],
            "securitySchemes": {"bearer": {"httpAuthSecurityScheme": {"scheme": "bearer"}}},
        }),
        _ => json!({"name": name, "supportedInterfaces": [interface("1.0"), interface("0.3")]}),
    }
}

pub(super) fn add_unsigned_part(name: &str, origin: &str, card: &mut Value) {
    if name == "sdk-no-scopes" {
        card["securityRequirements"] = json!([{"schemes": {"bearer": {}}}]);
        return;
    }
    card["url"] = if name == "sdk-altered-url" { "https://elsewhere.test".into() } else { origin.into() };
    card["preferredTransport"] = "JSONRPC".into();
    card["protocolVersion"] = "0.3".into();
}
