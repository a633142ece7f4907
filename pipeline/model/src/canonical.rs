//! Canonical JSON (RFC 8785), the form in which records are hashed and signed.
//!
//! A signature is only worth something if every reader sees the same value in the signed bytes. So this module also
//! refuses JSON that two languages would read or write differently.

use std::fmt;

use serde::{
    Deserialize, Deserializer, Serialize,
    de::{Error as _, MapAccess, SeqAccess, Visitor},
};
use serde_json::{Map, Number, Value};

use crate::json::MAX_SAFE_INTEGER;

/// The RFC 8785 bytes of `value`.
pub fn to_bytes(value: &impl Serialize) -> serde_json::Result<Vec<u8>> {
    serde_jcs::to_vec(value)
}

/// Parses JSON, refusing an object that has a key twice: readers disagree on which one counts.
pub fn parse(bytes: &[u8]) -> serde_json::Result<Value> {
    let Unambiguous(value) = serde_json::from_slice(bytes)?;
    Ok(value)
}

/// Something that languages write differently.
#[derive(Debug, thiserror::Error)]
pub enum NotPortable {
    #[error("{0} is not a whole number from 0 to 2^53")]
    Number(Number),
    #[error("the key {0:?} is a number or is not ASCII")]
    Key(String),
}

/// Checks that every language's sorted, compact JSON writer gives the canonical bytes of `value`.
pub fn check_portable(value: &Value) -> Result<(), NotPortable> {
    match value {
        Value::Number(number) => {
            let is_safe = number.as_u64().is_some_and(|integer| integer <= MAX_SAFE_INTEGER);
            if !is_safe {
                return Err(NotPortable::Number(number.clone()));
            }
        }
        Value::Array(items) => {
            for item in items {
                check_portable(item)?;
            }
        }
        Value::Object(members) => {
            for (key, member) in members {
                // JavaScript moves numeric keys to the front, and languages disagree on how to sort outside ASCII.
                if !key.is_ascii() || key.bytes().all(|byte| byte.is_ascii_digit()) {
                    return Err(NotPortable::Key(key.clone()));
                }
                check_portable(member)?;
            }
        }
        Value::Null | Value::Bool(_) | Value::String(_) => {}
    }
    Ok(())
}

/// A path like `/a/1/b`, the stated value there, and the derived one. A side that lacks the path has null.
type Difference = (String, Value, Value);

/// Where two values first differ, with what each side has there.
pub fn first_difference(stated: &Value, derived: &Value) -> Option<Difference> {
    match (stated, derived) {
        (Value::Object(stated), Value::Object(derived)) => {
            let mut keys = stated.keys().chain(derived.keys());
            keys.find_map(|key| difference_under(key, stated.get(key), derived.get(key)))
        }
        (Value::Array(stated), Value::Array(derived)) => {
            let length = stated.len().max(derived.len());
            (0..length).find_map(|index| difference_under(index, stated.get(index), derived.get(index)))
        }
        _ if stated == derived => None,
        _ => Some((String::new(), stated.clone(), derived.clone())),
    }
}

/// Compares what two containers hold at one key or index.
fn difference_under(step: impl fmt::Display, stated: Option<&Value>, derived: Option<&Value>) -> Option<Difference> {
    let (Some(stated), Some(derived)) = (stated, derived) else {
        return Some((format!("/{step}"), stated.cloned().unwrap_or_default(), derived.cloned().unwrap_or_default()));
    };
    let (path, stated, derived) = first_difference(stated, derived)?;
    Some((format!("/{step}{path}"), stated, derived))
}

/// A value in which no object had a key twice. `Value` itself silently keeps the last one.
struct Unambiguous(Value);

impl<'de> Deserialize<'de> for Unambiguous {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(UnambiguousVisitor).map(Self)
    }
}

struct UnambiguousVisitor;

impl<'de> Visitor<'de> for UnambiguousVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(Unambiguous(item)) = access.next_element()? {
            items.push(item);
        }
        Ok(Value::Array(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut members = Map::new();
        while let Some((key, Unambiguous(member))) = access.next_entry::<String, _>()? {
            if members.contains_key(&key) {
                return Err(A::Error::custom(format!("the key {key:?} comes twice")));
            }
            members.insert(key, member);
        }
        Ok(Value::Object(members))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_repeated_key_is_refused_at_any_depth() {
        assert!(parse(br#"{"a":[{"b":1,"\u0062":2}]}"#).unwrap_err().to_string().contains("comes twice"));
        assert_eq!(parse(br#"{"a":[{"b":1},{"b":null}]}"#).unwrap(), json!({"a": [{"b": 1}, {"b": null}]}));
    }

    #[test]
    fn only_portable_values_pass() {
        assert!(check_portable(&json!({"a": ["é", true, null, MAX_SAFE_INTEGER]})).is_ok());
        for value in [json!([0.5]), json!(1u64 << 53), json!({"12": 1}), json!({"a": {"é": 1}})] {
            assert!(check_portable(&value).is_err(), "{value}");
        }
    }

    #[test]
    fn a_difference_is_named_by_its_path() {
        let found = first_difference(&json!({"a": [1, {"b": 2}]}), &json!({"a": [1, {"b": 3}]}));
        assert_eq!(found, Some(("/a/1/b".to_owned(), json!(2), json!(3))));
        assert!(first_difference(&json!({}), &json!({"a": null})).is_some());
    }
}
