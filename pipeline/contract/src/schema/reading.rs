//! What a sender who sends only what is declared can send.

use std::collections::BTreeSet;

use census_toolset::{
    normal::Role,
    schema::{Document, each_schema},
};
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};

/// Beside any of these, `properties` may be only a part of what is declared.
const COMBINING: [&str; 7] = ["unevaluatedProperties", "allOf", "anyOf", "oneOf", "$ref", "if", "dependentSchemas"];

/// The ways in which a schema can be read.
pub(crate) trait Readings {
    /// The closed reading, in which witnesses are stated.
    fn closed(&self) -> Self;

    /// As written, with `nullable` applied.
    fn with_nulls(&self) -> Self;

    /// The closed reading, mended where it misses what the author meant. Closing a definition that is only a part of
    /// an object, or an object that requires a name it does not declare, leaves no value, and so proves anything.
    fn as_meant(&self) -> Self;
}

impl Readings for Document {
    fn closed(&self) -> Self {
        let mut closed = self.clone();
        close(&mut closed.root);
        closed
    }

    fn with_nulls(&self) -> Self {
        let mut copy = self.clone();
        each_schema(&mut copy.root, Role::Schema, &mut admit_null);
        copy
    }

    fn as_meant(&self) -> Self {
        let mut meant = self.with_nulls();
        let mut targets = BTreeSet::new();
        let mut parts = BTreeSet::new();
        each_schema(&mut meant.root, Role::Schema, &mut |schema| {
            targets.extend(pointer_of(schema));
            note_parts(schema, false, &mut parts);
            declare_required(schema);
        });
        let mut pending: Vec<_> = parts.iter().cloned().collect();
        while let Some(pointer) = pending.pop() {
            let mut inner = BTreeSet::new();
            meant.root.pointer(&pointer).and_then(Value::as_object).inspect(|it| note_parts(it, true, &mut inner));
            pending.extend(inner.into_iter().filter(|it| parts.insert(it.clone())));
        }
        let as_written = meant.root.clone();
        close(&mut meant.root);
        targets.iter().for_each(|pointer| meant.root.pointer_mut(pointer).into_iter().for_each(close));
        for pointer in &parts {
            meant.root.pointer_mut(pointer).zip(as_written.pointer(pointer)).into_iter().for_each(reopen);
        }
        meant
    }
}

fn close(schema: &mut Value) {
    if let Value::Array(list) = schema {
        return list.iter_mut().for_each(close);
    }
    let Value::Object(schema) = schema else { return };
    let declares = schema.contains_key("properties");
    for (key, part) in schema.iter_mut() {
        match (key.as_str(), part) {
            ("items" | "prefixItems" | "additionalProperties", part) => close(part),
            ("anyOf" | "oneOf", branches) if !declares => close(branches),
            ("properties" | "patternProperties" | "$defs" | "definitions", Value::Object(parts)) => {
                parts.values_mut().for_each(close);
            }
            _ => {}
        }
    }
    if declares && !COMBINING.iter().any(|key| schema.contains_key(*key)) {
        schema.entry("additionalProperties").or_insert(false.into());
    }
}

fn reopen((closed, written): (&mut Value, &Value)) {
    let Value::Object(closed) = closed else { return };
    if written.get("additionalProperties").is_none() {
        closed.remove("additionalProperties");
    }
    for key in ["anyOf", "oneOf"] {
        let branches = closed.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten();
        branches.zip(written[key].as_array().into_iter().flatten()).for_each(reopen);
    }
}

fn pointer_of(schema: &Map<String, Value>) -> Option<String> {
    let fragment = schema.get("$ref")?.as_str()?.strip_prefix('#')?;
    Some(percent_decode_str(fragment).decode_utf8_lossy().into_owned())
}

/// Notes the targets of references that describe a value only together with other schemas.
fn note_parts(schema: &Map<String, Value>, is_part: bool, parts: &mut BTreeSet<String>) {
    let listed = |key| schema.get(key).and_then(Value::as_array).into_iter().flatten();
    let beside = ["properties", "$ref", "anyOf", "oneOf"].iter().filter(|key| schema.contains_key(**key)).count();
    let is_shared = is_part || beside + listed("allOf").count() > 1;
    parts.extend(pointer_of(schema).filter(|_| is_shared));
    let branches = ["allOf", "anyOf", "oneOf"].into_iter().flat_map(listed).filter(|_| is_shared);
    let conditions = ["not", "if", "then", "else"].into_iter().filter_map(|key| schema.get(key));
    branches.chain(conditions).filter_map(Value::as_object).for_each(|part| note_parts(part, true, parts));
}

fn declare_required(schema: &mut Map<String, Value>) {
    let required = schema.get("required").and_then(Value::as_array).cloned().unwrap_or_default();
    let says_itself = ["additionalProperties", "unevaluatedProperties"].iter().any(|key| schema.contains_key(*key));
    if let Some(Value::Object(declared)) = schema.get_mut("properties").filter(|_| !says_itself) {
        required
            .iter()
            .filter_map(Value::as_str)
            .for_each(|name| _ = declared.entry(name).or_insert(Map::new().into()));
    }
}

/// OpenAPI's keyword, which servers made from such a description apply and JSON Schema ignores.
fn admit_null(schema: &mut Map<String, Value>) {
    if schema.get("nullable") == Some(&Value::Bool(true))
        && let Some(named) = schema.get_mut("type").filter(|named| named.is_string() && *named != "null")
    {
        *named = vec![named.take(), "null".into()].into();
    }
}
