//! The fields of A2A 0.3 that the Python SDK adds to a card when it serves it, which is after signing.
//!
//! No signature covers them, yet a client of 0.3 goes by them alone. So one is set aside only if it repeats what the
//! fields of 1.0 say. One that says anything else stays in the payload, and the signature fails.

use serde_json::{Map, Value, json};

/// Every name that [`drop_repeats`] can remove.
pub(super) const NAMES: [&str; 15] = [
    "url",
    "preferredTransport",
    "protocolVersion",
    "additionalInterfaces",
    "supportsAuthenticatedExtendedCard",
    "security",
    "type",
    "description",
    "in",
    "name",
    "scheme",
    "bearerFormat",
    "flows",
    "oauth2MetadataUrl",
    "openIdConnectUrl",
];

/// What the SDK states for an interface that has no version.
const ASSUMED_VERSION: &str = "0.3";

/// The flows that 0.3 has, each with the URLs that it requires.
const FLOWS: [(&str, &[&str]); 4] = [
    ("authorizationCode", &["authorizationUrl", "tokenUrl"]),
    ("clientCredentials", &["tokenUrl"]),
    ("implicit", &["authorizationUrl"]),
    ("password", &["tokenUrl"]),
];

pub(super) fn drop_repeats(card: &mut Value) {
    let Some(repeats) = of_card(card) else { return };
    drop_equal(card, &repeats);
    if let Some(Value::Array(skills)) = card.get_mut("skills") {
        for skill in skills {
            let repeats = json!({"security": security(skill)});
            drop_equal(skill, &repeats);
        }
    }
    if let Some(Value::Object(schemes)) = card.get_mut("securitySchemes") {
        for scheme in schemes.values_mut() {
            let repeats = of_scheme(scheme);
            drop_equal(scheme, &repeats);
        }
    }
}

/// Null in `repeats` stands for a field that the SDK would not add.
fn drop_equal(part: &mut Value, repeats: &Value) {
    if let Some(members) = part.as_object_mut() {
        members.retain(|name, member| member.is_null() || *member != repeats[name]);
    }
}

/// `None` if no interface is for 0.3, since the SDK then adds nothing.
fn of_card(card: &Value) -> Option<Value> {
    let mut interfaces = card["supportedInterfaces"].as_array()?.iter().filter(|interface| is_for_legacy(interface));
    let first = interfaces.next()?;
    let version = match text(first, "protocolVersion") {
        "" => ASSUMED_VERSION,
        stated => stated,
    };
    let mut repeats = json!({
        "url": text(first, "url"),
        "preferredTransport": text(first, "protocolBinding"),
        "protocolVersion": version,
        "security": security(card),
    });
    let others: Vec<_> = interfaces
        .map(|other| json!({"url": text(other, "url"), "transport": text(other, "protocolBinding")}))
        .collect();
    if !others.is_empty() {
        repeats["additionalInterfaces"] = others.into();
    }
    if card["capabilities"]["extendedAgentCard"] == true {
        repeats["supportsAuthenticatedExtendedCard"] = true.into();
    }
    Some(repeats)
}

/// It has no version, or one from 0.3 up to the pre-releases of 1.0.
fn is_for_legacy(interface: &Value) -> bool {
    let version = text(interface, "protocolVersion").trim_start_matches('v');
    let Some(after_major) = version.strip_prefix("0.") else {
        let is_pre_release =
            version.starts_with("1.0") && ["alpha", "beta", "rc"].iter().any(|tag| version.contains(tag));
        return version.is_empty() || is_pre_release;
    };
    let minor = after_major.split('.').next().unwrap_or_default();
    minor.parse::<u32>().is_ok_and(|minor| minor >= 3)
}

/// The requirements of a card or a skill, each as a map from a scheme to its scopes.
fn security(part: &Value) -> Option<Vec<Map<String, Value>>> {
    let mut requirements = Vec::new();
    for requirement in part["securityRequirements"].as_array()? {
        let mut scopes_by_scheme = Map::new();
        for (scheme, scopes) in requirement["schemes"].as_object().into_iter().flatten() {
            scopes_by_scheme.insert(scheme.clone(), scopes.get("list").cloned().unwrap_or(json!([])));
        }
        requirements.push(scopes_by_scheme);
    }
    Some(requirements)
}

/// 1.0 wraps a scheme in a member that is named for its type. 0.3 has the same fields beside a `type`.
fn of_scheme(scheme: &Value) -> Value {
    for (wrapper, inner) in scheme.as_object().into_iter().flatten() {
        let mut repeats = match wrapper.as_str() {
            "apiKeySecurityScheme" => json!({"type": "apiKey", "in": inner["location"], "name": text(inner, "name")}),
            "httpAuthSecurityScheme" => {
                json!({"type": "http", "scheme": text(inner, "scheme"), "bearerFormat": inner["bearerFormat"]})
            }
            "oauth2SecurityScheme" => {
                json!({"type": "oauth2", "flows": flows(&inner["flows"]), "oauth2MetadataUrl": inner["oauth2MetadataUrl"]})
            }
            "openIdConnectSecurityScheme" => {
                json!({"type": "openIdConnect", "openIdConnectUrl": text(inner, "openIdConnectUrl")})
            }
            "mtlsSecurityScheme" => json!({"type": "mutualTLS"}),
            _ => continue,
        };
        repeats["description"] = inner["description"].clone();
        return repeats;
    }
    Value::Null
}

fn flows(stated: &Value) -> Value {
    let mut repeats = json!({});
    for (name, urls) in FLOWS {
        let Some(flow) = stated.get(name) else { continue };
        let mut repeat = json!({"scopes": flow.get("scopes").cloned().unwrap_or(json!({}))});
        for url in urls {
            repeat[*url] = text(flow, url).into();
        }
        if let Some(url) = flow.get("refreshUrl") {
            repeat["refreshUrl"] = url.clone();
        }
        repeats[name] = repeat;
    }
    repeats
}

/// In protobuf, a string that is absent is empty.
fn text<'a>(part: &'a Value, name: &str) -> &'a str {
    part[name].as_str().unwrap_or_default()
}
