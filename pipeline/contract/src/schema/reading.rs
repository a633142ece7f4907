//! Rewrites a schema to what its senders really send, before it is compared.
//!
//! As written, `{"properties": {"a": ...}}` allows any other member too, so adding an optional argument `b` would
//! "break" a caller who sent some other `b`. Nobody sends what is not declared, so schemas are compared as closed.

use std::collections::BTreeSet;

use census_toolset::schema::{Document, for_each_schema};
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};

type Schema = Map<String, Value>;

/// Beside any of these, `properties` may be only a part of what is declared.
const COMBINING: [&str; 4] = ["unevaluatedProperties", "$ref", "if", "dependentSchemas"];
const BRANCHING: [&str; 3] = ["allOf", "anyOf", "oneOf"];

/// What a schema describes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Describes {
    /// An object here that declares no properties takes none. Anywhere else it takes any.
    Arguments,
    Result,
}

/// The closed reading, in which an object has only the members that are declared. Witnesses are stated in it.
pub(crate) fn closed(document: &Document, describes: Describes) -> Document {
    let mut closed = document.clone();
    close(&mut closed.root);
    close_arguments(&mut closed.root, describes);
    closed
}

fn close_arguments(root: &mut Value, describes: Describes) {
    if let Value::Object(root) = root
        && takes_only_declared_arguments(root, describes)
    {
        root.entry("additionalProperties").or_insert(Value::Bool(false));
    }
}

fn takes_only_declared_arguments(root: &Schema, describes: Describes) -> bool {
    describes == Describes::Arguments && root.get("type").is_some_and(|name| name == "object") && !is_combined(root)
}

/// Generators write an empty `properties` or none, as they please.
fn declares_properties(schema: &Schema) -> bool {
    schema.get("properties").and_then(Value::as_object).is_some_and(|properties| !properties.is_empty())
}

fn branches(schema: &Schema) -> impl Iterator<Item = &Value> {
    BRANCHING.into_iter().filter_map(|keyword| schema.get(keyword)?.as_array()).flatten()
}

/// A branch that holds only `required` declares nothing.
fn is_combined(schema: &Schema) -> bool {
    let only_requires = |branch: &Value| branch.as_object().is_some_and(|branch| branch.keys().eq(["required"]));
    COMBINING.iter().any(|keyword| schema.contains_key(*keyword)) || !branches(schema).all(only_requires)
}

/// As written, with OpenAPI's `nullable` applied. Servers made from such a description apply it, and JSON Schema
/// ignores it.
pub(crate) fn with_nulls(document: &Document) -> Document {
    let mut copy = document.clone();
    for_each_schema(&mut copy.root, &mut apply_nullable);
    copy
}

/// The closed reading, mended where it misses what the author meant.
///
/// Closing a definition that is only one part of an object leaves no valid value, and so does closing an object that
/// requires a name it does not declare. A schema with no values is compatible with anything, which would hide a break.
pub(crate) fn as_meant(document: &Document, describes: Describes) -> Document {
    let mut meant = with_nulls(document);
    if let Value::Object(root) = &mut meant.root
        && takes_only_declared_arguments(root, describes)
    {
        declare_required_names(root);
    }
    let mut targets = BTreeSet::new();
    let mut partial_targets = BTreeSet::new();
    for_each_schema(&mut meant.root, &mut |schema| {
        if let Some(pointer) = ref_pointer(schema) {
            targets.insert(pointer);
        }
        collect_partial_targets(schema, false, &mut partial_targets);
        if declares_properties(schema) {
            declare_required_names(schema);
        }
    });
    follow_partial_targets(&meant.root, &mut partial_targets);

    let open = meant.root.clone();
    close(&mut meant.root);
    close_arguments(&mut meant.root, describes);
    // A target may lie outside `$defs`, where closing the root does not reach it.
    for pointer in &targets {
        if let Some(target) = meant.root.pointer_mut(pointer) {
            close(target);
        }
    }
    for pointer in &partial_targets {
        if let Some(target) = meant.root.pointer_mut(pointer)
            && let Some(open_target) = open.pointer(pointer)
        {
            reopen(target, open_target);
        }
    }
    meant
}

/// Adds `additionalProperties: false` to each schema that declares all members of its object. It takes a list too.
fn close(schema: &mut Value) {
    match schema {
        Value::Array(schemas) => close_all(schemas),
        Value::Object(schema) => close_object(schema),
        _ => {}
    }
}

fn close_all<'a>(schemas: impl IntoIterator<Item = &'a mut Value>) {
    for schema in schemas {
        close(schema);
    }
}

fn close_object(schema: &mut Schema) {
    let has_properties = declares_properties(schema);
    for (keyword, value) in schema.iter_mut() {
        match (keyword.as_str(), value) {
            ("items" | "prefixItems" | "additionalProperties", subschema) => close(subschema),
            // Beside `properties`, a branch declares only a part of the object.
            ("anyOf" | "oneOf", branches) if !has_properties => close(branches),
            ("properties" | "patternProperties" | "$defs" | "definitions", Value::Object(by_name)) => {
                close_all(by_name.values_mut());
            }
            _ => {}
        }
    }
    if has_properties && !is_combined(schema) {
        schema.entry("additionalProperties").or_insert(Value::Bool(false));
    }
}

/// Undoes the closing of one schema and of its branches. `open` is the same schema before it was closed.
fn reopen(closed: &mut Value, open: &Value) {
    let Value::Object(closed) = closed else { return };
    if open.get("additionalProperties").is_none() {
        closed.remove("additionalProperties");
    }
    for keyword in ["anyOf", "oneOf"] {
        if let Some(Value::Array(branches)) = closed.get_mut(keyword)
            && let Value::Array(open_branches) = &open[keyword]
        {
            for (branch, open_branch) in branches.iter_mut().zip(open_branches) {
                reopen(branch, open_branch);
            }
        }
    }
}

/// The fragment of a schema's local `$ref`.
fn ref_pointer(schema: &Schema) -> Option<String> {
    let fragment = schema.get("$ref")?.as_str()?.strip_prefix('#')?;
    Some(percent_decode_str(fragment).decode_utf8_lossy().into_owned())
}

/// Collects the targets of references that describe a value only together with other schemas. `is_partial` says that
/// `schema` itself is known to be such a one.
fn collect_partial_targets(schema: &Schema, is_partial: bool, targets: &mut BTreeSet<String>) {
    let listed = |keyword| schema.get(keyword).and_then(Value::as_array).into_iter().flatten();
    let describing =
        ["properties", "$ref", "anyOf", "oneOf"].into_iter().filter(|keyword| schema.contains_key(*keyword));
    let descriptions = describing.count() + listed("allOf").count();
    if is_partial || descriptions > 1 {
        if let Some(pointer) = ref_pointer(schema) {
            targets.insert(pointer);
        }
        for branch in ["allOf", "anyOf", "oneOf"].into_iter().flat_map(listed).filter_map(Value::as_object) {
            collect_partial_targets(branch, true, targets);
        }
    }
    for keyword in ["not", "if", "then", "else"] {
        if let Some(Value::Object(condition)) = schema.get(keyword) {
            collect_partial_targets(condition, true, targets);
        }
    }
}

/// What a partial target refers to is partial too.
fn follow_partial_targets(root: &Value, targets: &mut BTreeSet<String>) {
    let mut pending: Vec<_> = targets.iter().cloned().collect();
    while let Some(pointer) = pending.pop() {
        let Some(Value::Object(target)) = root.pointer(&pointer) else { continue };
        let mut further = BTreeSet::new();
        collect_partial_targets(target, true, &mut further);
        for pointer in further {
            if targets.insert(pointer.clone()) {
                pending.push(pointer);
            }
        }
    }
}

/// Adds each required name to `properties`, unless the schema itself says what other members may be.
fn declare_required_names(schema: &mut Schema) {
    if schema.contains_key("additionalProperties") || schema.contains_key("unevaluatedProperties") {
        return;
    }
    let lists = branches(schema).map(|branch| &branch["required"]).chain(schema.get("required"));
    let required: Vec<_> = lists.filter_map(Value::as_array).flatten().cloned().collect();
    if required.is_empty() {
        return;
    }
    let Value::Object(properties) = schema.entry("properties").or_insert(Value::Object(Map::new())) else { return };
    for name in required.iter().filter_map(Value::as_str) {
        properties.entry(name).or_insert(Value::Object(Map::new()));
    }
}

fn apply_nullable(schema: &mut Schema) {
    if schema.get("nullable") == Some(&Value::Bool(true))
        && let Some(name) = schema.get_mut("type")
        && name.is_string()
        && *name != "null"
    {
        *name = Value::Array(vec![name.take(), Value::from("null")]);
    }
}
