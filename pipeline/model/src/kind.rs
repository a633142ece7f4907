//! What the stored formats hold on behalf of a kind of census.
//!
//! The kinds themselves are in the `kinds` crate. Here a kind is only a name, and what it adds to a frame or a plan is
//! opaque, so that a new kind changes nothing in this crate.

use std::{borrow::Cow, collections::BTreeMap, fmt};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, value::RawValue};

/// Which population a census measures. Populations of different kinds are never added together.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Kind")]
pub struct KindName(Cow<'static, str>);

impl KindName {
    pub const fn new(name: &'static str) -> Self {
        Self(Cow::Borrowed(name))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for KindName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// A type that a kind stores in a frame or a plan, as `{"TAG": value}`.
pub trait Tagged: Serialize + DeserializeOwned + JsonSchema {
    const TAG: &str;
}

/// A [`Tagged`] value as it is stored.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct KindData(Box<RawValue>);

impl KindData {
    pub fn new<T: Tagged>(value: &T) -> Self {
        let tagged = BTreeMap::from([(T::TAG, value)]);
        Self(serde_json::value::to_raw_value(&tagged).expect("the formats have only string keys"))
    }

    /// `None` if it holds something other than a `T`.
    pub fn get<T: Tagged>(&self) -> Option<T> {
        let mut tagged: BTreeMap<&str, T> = serde_json::from_str(self.0.get()).ok()?;
        tagged.remove(T::TAG)
    }

    /// The schema of a `T` as it is stored.
    pub fn schema_of<T: Tagged>(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "type": "object",
            "properties": {(T::TAG): generator.subschema_for::<T>()},
            "required": [T::TAG],
            "additionalProperties": false,
        })
    }

    fn parsed(&self) -> Option<Value> {
        serde_json::from_str(self.0.get()).ok()
    }
}

/// Two spellings of one JSON value are equal.
impl PartialEq for KindData {
    fn eq(&self, other: &Self) -> bool {
        self.0.get() == other.0.get() || self.parsed().is_some_and(|own| Some(own) == other.parsed())
    }
}

impl Eq for KindData {}

impl JsonSchema for KindData {
    fn schema_name() -> Cow<'static, str> {
        "KindData".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "object"})
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
    struct Point {
        y: u8,
        x: u8,
    }

    impl Tagged for Point {
        const TAG: &str = "point";
    }

    fn stored(text: &str) -> KindData {
        serde_json::from_str(text).unwrap()
    }

    #[test]
    fn a_value_keeps_the_order_of_its_fields_and_equals_its_other_spellings() {
        let data = KindData::new(&Point { y: 1, x: 2 });
        assert_eq!(serde_json::to_string(&data).unwrap(), r#"{"point":{"y":1,"x":2}}"#);
        assert_eq!(data, stored(r#"{"point": {"x": 2, "y": 1}}"#));
        assert_ne!(data, stored(r#"{"point":{"y":1,"x":2,"z":3}}"#));
    }

    #[test]
    fn only_its_own_tag_gives_a_value() {
        assert_eq!(stored(r#"{"point":{"y":1,"x":2}}"#).get(), Some(Point { y: 1, x: 2 }));
        assert_eq!(stored(r#"{"line":{"y":1,"x":2}}"#).get::<Point>(), None);
    }
}
