//! Sets of JSON types, for the `type` keyword and for saying which values a term is about.

use serde_json::Value;

/// A set of JSON types, as bits. Whole numbers and fractions count as two types, so that no two types overlap.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct TypeSet(u8);

impl TypeSet {
    pub const NONE: Self = Self(0);
    pub const STRING: Self = Self(1);
    pub const INTEGER: Self = Self(1 << 1);
    pub const FRACTION: Self = Self(1 << 2);
    pub const BOOLEAN: Self = Self(1 << 3);
    pub const OBJECT: Self = Self(1 << 4);
    pub const ARRAY: Self = Self(1 << 5);
    pub const NULL: Self = Self(1 << 6);
    pub const NUMBER: Self = Self::INTEGER.union(Self::FRACTION);
    pub const ALL: Self = Self((1 << 7) - 1);

    /// The single types, in the order in which they are tried for a witness.
    pub const EACH: [Self; 7] =
        [Self::STRING, Self::INTEGER, Self::FRACTION, Self::BOOLEAN, Self::OBJECT, Self::ARRAY, Self::NULL];

    pub fn of(value: &Value) -> Self {
        match value {
            Value::Null => Self::NULL,
            Value::Bool(_) => Self::BOOLEAN,
            Value::Number(number) if number.as_f64().is_some_and(|number| number.fract() == 0.0) => Self::INTEGER,
            Value::Number(_) => Self::FRACTION,
            Value::String(_) => Self::STRING,
            Value::Array(_) => Self::ARRAY,
            Value::Object(_) => Self::OBJECT,
        }
    }

    /// What a name stands for in the `type` keyword.
    pub fn named(name: &str) -> Self {
        match name {
            "string" => Self::STRING,
            "integer" => Self::INTEGER,
            "number" => Self::NUMBER,
            "boolean" => Self::BOOLEAN,
            "object" => Self::OBJECT,
            "array" => Self::ARRAY,
            "null" => Self::NULL,
            _ => Self::NONE,
        }
    }

    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn intersection(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.intersection(other) != Self::NONE
    }
}
