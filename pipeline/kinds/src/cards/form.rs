//! The bytes that a card's signatures cover: the card without them, in one of the forms that signers use.

use base64::{Engine as _, prelude::BASE64_URL_SAFE_NO_PAD};
use census_model::{canonical, json::Json};
use serde_json::Value;

use super::{
    SignedForm, legacy,
    proto::{CARD, Holds, Message, Presence},
};

/// In base64url. `None` if the card has no RFC 8785 form.
pub(super) fn payload(card: Json<'_>, form: SignedForm) -> Option<String> {
    let mut body = body(card, form)?;
    as_doubles(&mut body);
    Some(BASE64_URL_SAFE_NO_PAD.encode(canonical::to_bytes(&body).ok()?))
}

/// What a form keeps of the card.
pub(super) fn body(card: Json<'_>, form: SignedForm) -> Option<Value> {
    let mut body = canonical::parse(card.text().as_bytes()).ok()?;
    body.as_object_mut()?.remove("signatures");
    match form {
        SignedForm::AsServed => {}
        SignedForm::WithoutDefaults => drop_defaults(&mut body, Holds::Message(CARD)),
        SignedForm::WithoutEmpty => drop_empty(&mut body),
        SignedForm::PythonSdk => {
            legacy::drop_repeats(&mut body);
            drop_defaults(&mut body, Holds::Message(CARD));
            drop_empty_fields(&mut body, Holds::Message(CARD));
        }
    }
    Some(body)
}

fn drop_defaults(value: &mut Value, holds: Holds) {
    match (value, holds) {
        (Value::Array(items), _) => {
            for item in items {
                drop_defaults(item, holds);
            }
        }
        (Value::Object(map), Holds::MapOf(message)) => {
            for member in map.values_mut() {
                drop_defaults(member, Holds::Message(message));
            }
        }
        (Value::Object(members), Holds::Message(message)) => {
            members.retain(|name, member| keeps_member(message, name, member));
        }
        _ => {}
    }
}

/// Drops the defaults inside a member, and says whether the member itself stays.
fn keeps_member(message: Message, name: &str, member: &mut Value) -> bool {
    // A field that A2A does not have is signed as it is.
    let Some(field) = message.iter().find(|field| field.name == name) else { return true };
    drop_defaults(member, field.holds);
    match field.presence {
        Presence::Required => true,
        Presence::Explicit => !member.is_null(),
        Presence::Implicit => !is_default(member),
    }
}

fn is_default(value: &Value) -> bool {
    is_empty(value) || *value == false || value.as_f64() == Some(0.0)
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

/// Like [`drop_empty`], but a field that A2A 1.0 does not have stays. The SDK serves none, so someone else has put it
/// there, and even an empty one can have a meaning: to a client of 0.3, `"security": []` asks for no credential.
fn drop_empty_fields(value: &mut Value, holds: Holds) {
    let keeps = |part: &mut Value, part_holds: Holds| {
        drop_empty_fields(part, part_holds);
        !is_empty(part)
    };
    match (value, holds) {
        (Value::Array(items), _) => items.retain_mut(|item| keeps(item, holds)),
        (Value::Object(map), Holds::MapOf(message)) => map.retain(|_, member| keeps(member, Holds::Message(message))),
        (Value::Object(members), Holds::Message(message)) => {
            members.retain(|name, member| match message.iter().find(|field| field.name == name) {
                Some(field) => keeps(member, field.holds),
                None => true,
            });
        }
        (plain, _) => drop_empty(plain),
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
