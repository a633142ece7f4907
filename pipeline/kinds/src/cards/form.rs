//! The bytes that a card's signatures cover.

use base64::{Engine as _, prelude::BASE64_URL_SAFE_NO_PAD};
use census_model::{canonical, json::Json, sibling::card::SignedForm};
use serde_json::Value;

/// How a field of `a2a.proto` appears in the signed form.
#[derive(Clone, Copy, PartialEq)]
enum Presence {
    Required,
    /// Kept unless null: it is `optional`, a message or part of a `oneof`.
    Explicit,
    /// Left out at its default.
    Implicit,
}

/// The messages that a card can hold. A field may be followed by `:Message`, or by `:{Message}` for a map.
/// `!` marks it as required, and `?` as kept at its default.
const MESSAGES: [(&str, &str); 17] = [
    (
        "Card",
        "!name !description !supportedInterfaces:Interface ?provider:Provider !version ?documentationUrl \
         !capabilities:Capabilities securitySchemes:{Scheme} securityRequirements:Requirement !defaultInputModes \
         !defaultOutputModes !skills:Skill ?iconUrl",
    ),
    ("Interface", "!url !protocolBinding tenant !protocolVersion"),
    ("Provider", "!url !organization"),
    ("Capabilities", "?streaming ?pushNotifications extensions:Extension ?extendedAgentCard"),
    ("Extension", "uri description required ?params"),
    ("Skill", "!id !name !description !tags examples inputModes outputModes securityRequirements:Requirement"),
    ("Requirement", "schemes:{Strings}"),
    ("Strings", "list"),
    (
        "Scheme",
        "?apiKeySecurityScheme:ApiKey ?httpAuthSecurityScheme:Http ?oauth2SecurityScheme:OAuth \
         ?openIdConnectSecurityScheme:Plain ?mtlsSecurityScheme:Plain",
    ),
    ("ApiKey", "description !location !name"),
    ("Http", "description !scheme bearerFormat"),
    ("OAuth", "description !flows:Flows oauth2MetadataUrl"),
    ("Plain", "description !openIdConnectUrl"),
    (
        "Flows",
        "?authorizationCode:CodeFlow ?clientCredentials:Flow ?deviceCode:Flow ?implicit:OldFlow ?password:OldFlow",
    ),
    ("CodeFlow", "!authorizationUrl !tokenUrl refreshUrl !scopes pkceRequired"),
    ("Flow", "!deviceAuthorizationUrl !tokenUrl refreshUrl !scopes"),
    ("OldFlow", "authorizationUrl tokenUrl refreshUrl scopes"),
];

/// In base64url. `None` if the card has no RFC 8785 form.
pub(super) fn payload(card: Json<'_>, form: SignedForm) -> Option<String> {
    let mut body = canonical::parse(card.text().as_bytes()).ok()?;
    body.as_object_mut()?.remove("signatures");
    match form {
        SignedForm::AsServed => {}
        SignedForm::WithoutDefaults => drop_defaults(&mut body, "Card"),
        SignedForm::WithoutEmpty => drop_empty(&mut body),
    }
    as_doubles(&mut body);
    Some(BASE64_URL_SAFE_NO_PAD.encode(canonical::to_bytes(&body).ok()?))
}

/// A field's presence, and the message that it holds or nothing. `None` for a field that A2A does not have.
fn field_of(message: &str, name: &str) -> Option<(Presence, &'static str)> {
    let (_, fields) = MESSAGES.iter().find(|(known, _)| *known == message)?;
    fields.split_whitespace().find_map(|field| {
        let (marked, inner) = field.split_once(':').unwrap_or((field, ""));
        let presence = match marked.chars().next() {
            Some('!') => Presence::Required,
            Some('?') => Presence::Explicit,
            _ => Presence::Implicit,
        };
        (marked.trim_start_matches(['!', '?']) == name).then_some((presence, inner))
    })
}

fn drop_defaults(value: &mut Value, message: &str) {
    match (value, message.strip_prefix('{')) {
        (Value::Array(items), _) => items.iter_mut().for_each(|item| drop_defaults(item, message)),
        (Value::Object(map), Some(inner)) => {
            map.values_mut().for_each(|it| drop_defaults(it, inner.trim_end_matches('}')))
        }
        (Value::Object(members), None) => members.retain(|name, member| {
            let Some((presence, inner)) = field_of(message, name) else { return true };
            drop_defaults(member, inner);
            let is_default = is_empty(member) || *member == false || member.as_f64() == Some(0.0);
            presence == Presence::Required || !(member.is_null() || (presence == Presence::Implicit && is_default))
        }),
        _ => {}
    }
}

fn drop_empty(value: &mut Value) {
    let keeps = |part: &mut Value| {
        drop_empty(part);
        !is_empty(part)
    };
    match value {
        Value::Array(items) => items.retain_mut(keeps),
        Value::Object(members) => members.retain(|_, member| keeps(member)),
        _ => {}
    }
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(members) => members.is_empty(),
        other => other.is_null(),
    }
}

/// RFC 8785 knows no other number.
fn as_doubles(value: &mut Value) {
    match value {
        Value::Number(number) => *value = number.as_f64().into(),
        Value::Array(items) => items.iter_mut().for_each(as_doubles),
        Value::Object(members) => members.values_mut().for_each(as_doubles),
        _ => {}
    }
}
