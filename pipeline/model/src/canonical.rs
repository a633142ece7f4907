//! Canonical JSON (RFC 8785), and a reader that leaves no room for two readings of one file.

use std::fmt;

use serde::{
    Deserialize, Deserializer, Serialize,
    de::{Error as _, MapAccess, SeqAccess, Visitor},
};
use serde_json::{Map, Value};

const LARGEST_EXACT_INTEGER: u64 = (1 << 53) - 1;

/// The RFC 8785 bytes of `value`.
pub fn to_bytes(value: &impl Serialize) -> serde_json::Result<Vec<u8>> {
    serde_jcs::to_vec(value)
}

/// Parses JSON, refusing an object that has a key twice: readers disagree on which one counts.
pub fn parse(bytes: &[u8]) -> serde_json::Result<Value> {
    serde_json::from_slice::<Unambiguous>(bytes).map(|parsed| parsed.0)
}

/// Checks that every language's sorted, compact JSON writer gives the canonical bytes of `value`.
pub fn check_portable(value: &Value) -> Result<(), String> {
    match value {
        Value::Number(number) if number.as_u64().is_none_or(|n| n > LARGEST_EXACT_INTEGER) => {
            Err(format!("{number} is not a whole number from 0 to 2^53"))
        }
        Value::Array(items) => items.iter().try_for_each(check_portable),
        Value::Object(members) => members.iter().try_for_each(|(key, member)| {
            if !key.is_ascii() || key.bytes().all(|byte| byte.is_ascii_digit()) {
                return Err(format!("the key {key:?} is a number or is not ASCII"));
            }
            check_portable(member)
        }),
        _ => Ok(()),
    }
}

/// Where two values first differ, as a path with what each side has there.
pub fn first_difference(stated: &Value, derived: &Value) -> Option<(String, Value, Value)> {
    let below = |step: String, a: Option<&Value>, b: Option<&Value>| match (a, b) {
        (Some(a), Some(b)) => first_difference(a, b).map(|(rest, a, b)| (format!("{step}{rest}"), a, b)),
        _ => Some((step, a.cloned().unwrap_or_default(), b.cloned().unwrap_or_default())),
    };
    match (stated, derived) {
        (Value::Object(a), Value::Object(b)) => {
            a.keys().chain(b.keys()).find_map(|key| below(format!("/{key}"), a.get(key), b.get(key)))
        }
        (Value::Array(a), Value::Array(b)) => {
            (0..a.len().max(b.len())).find_map(|index| below(format!("/{index}"), a.get(index), b.get(index)))
        }
        _ => (stated != derived).then(|| (String::new(), stated.clone(), derived.clone())),
    }
}

struct Unambiguous(Value);

impl<'de> Deserialize<'de> for Unambiguous {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnyValue).map(Self)
    }
}

struct AnyValue;

macro_rules! visit_scalars {
    ($($method:ident: $scalar:ty),+) => {
        $(fn $method<E>(self, scalar: $scalar) -> Result<Value, E> {
            Ok(scalar.into())
        })+
    };
}

impl<'de> Visitor<'de> for AnyValue {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    visit_scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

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
        assert!(check_portable(&json!({"a": ["é", true, null, LARGEST_EXACT_INTEGER]})).is_ok());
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
