//! The normal form of a tool, in which spelling that changes nothing does not count.
//!
//! It comes in two shapes that must agree: [`value`] is the JSON that snapshots hold and `diff` compares, and
//! [`surfaces`] gives the hashes that rows hold. Rows are published, so the text that is hashed is fixed.

use std::collections::BTreeMap;

use census_model::{Digest, json::Json};
use serde_json::{Map, Value};

/// What a JSON value is to the schema around it. A property named `enum` is not the keyword `enum`.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// A schema, or a list of schemas.
    Schema,
    /// An object whose keys are names and whose values are schemas.
    SchemasByName,
    /// A list whose order does not count.
    Set,
    Data,
}

impl Role {
    /// The role of the items of a list that has this role.
    fn of_items(self) -> Self {
        if self == Self::Schema { Self::Schema } else { Self::Data }
    }
}

/// The role of a member of an object that has the role `parent`.
pub fn role_of_member(parent: Role, key: &str, is_array: bool) -> Role {
    match parent {
        Role::Schema => role_of_keyword(key),
        // Such as the names under `dependentRequired`.
        Role::SchemasByName if is_array => Role::Set,
        Role::SchemasByName => Role::Schema,
        Role::Set | Role::Data => Role::Data,
    }
}

fn role_of_keyword(keyword: &str) -> Role {
    match keyword {
        "required" | "enum" | "type" => Role::Set,
        "properties" | "patternProperties" | "$defs" | "definitions" | "dependentSchemas" | "dependentRequired"
        | "dependencies" => Role::SchemasByName,
        "items" | "prefixItems" | "additionalItems" | "unevaluatedItems" | "contains" => Role::Schema,
        "additionalProperties" | "unevaluatedProperties" | "propertyNames" | "contentSchema" => Role::Schema,
        "allOf" | "anyOf" | "oneOf" | "not" | "if" | "then" | "else" => Role::Schema,
        _ => Role::Data,
    }
}

/// Each hint and its default, both as JSON.
const DEFAULT_HINTS: [(&str, &str); 5] = [
    (r#""readOnlyHint""#, "false"),
    (r#""destructiveHint""#, "true"),
    (r#""idempotentHint""#, "false"),
    (r#""openWorldHint""#, "true"),
    (r#""taskSupport""#, r#""forbidden""#),
];

/// Servers put cache hints and trace ids here, which change on every call.
const VOLATILE_FIELDS: [&str; 3] = ["_meta", "ttlMs", "cacheScope"];

/// Whether a hint says no more than its absence would.
fn is_default_hint(quoted_name: &str, value: Json<'_>) -> bool {
    if value.is_object() || value.is_array() {
        return false;
    }
    value.is_null() || DEFAULT_HINTS.contains(&(quoted_name, &value.scalar()))
}

/// A tool that has the same hashes, and nothing that they leave out.
pub fn value(tool: Json<'_>) -> Value {
    // Of a repeated key, the last value counts.
    let fields: BTreeMap<_, _> = tool.members().collect();
    let mut normal = Map::new();
    for (key, field) in fields {
        if let Some(value) = normal_field(&key, field) {
            normal.insert(key.into_owned(), value);
        }
    }
    Value::Object(normal)
}

/// `None` for a field that is left out.
fn normal_field(key: &str, field: Json<'_>) -> Option<Value> {
    if field.is_null() || VOLATILE_FIELDS.contains(&key) {
        return None;
    }
    match key {
        "inputSchema" | "outputSchema" => Some(to_value(field, Role::Schema)),
        "annotations" | "execution" if field.is_object() => normal_hints(field),
        _ => Some(data(field)),
    }
}

/// `None` if all are at their defaults.
fn normal_hints(hints: Json<'_>) -> Option<Value> {
    let mut normal = Map::new();
    for (quoted_name, value) in hints.sorted_members() {
        if !is_default_hint(&quoted_name, value)
            && let Some(name) = Json::parse(&quoted_name).ok().and_then(Json::as_str)
        {
            normal.insert(name.into_owned(), data(value));
        }
    }
    if normal.is_empty() { None } else { Some(Value::Object(normal)) }
}

/// A value as a JavaScript client holds it, with every number a double.
pub fn data(value: Json<'_>) -> Value {
    to_value(value, Role::Data)
}

fn to_value(value: Json<'_>, role: Role) -> Value {
    if value.is_object() {
        let mut members = Map::new();
        for (key, member) in value.members() {
            let member_role = role_of_member(role, &key, member.is_array());
            members.insert(key.into_owned(), to_value(member, member_role));
        }
        Value::Object(members)
    } else if value.is_array() {
        let mut items: Vec<_> = value.items().map(|item| to_value(item, role.of_items())).collect();
        if role == Role::Set {
            items.sort_by_cached_key(Value::to_string);
        }
        Value::Array(items)
    } else if let Some(text) = value.as_str() {
        Value::from(text)
    } else {
        serde_json::from_str(&value.scalar()).unwrap_or_default()
    }
}

/// A tool's quoted name, and the hashes of its input schema, output schema, text and hints.
pub fn surfaces(tool: Json<'_>) -> (String, [Digest; 4]) {
    let mut name = String::new();
    let mut input = String::new();
    let mut output = String::new();
    let mut text = String::new();
    let mut hints = String::new();
    for (quoted_key, value) in tool.sorted_members() {
        let key = unquoted(&quoted_key);
        if value.is_null() || VOLATILE_FIELDS.contains(&key) {
            continue;
        }
        match key {
            "name" => name = value.scalar().into_owned(),
            "inputSchema" => write(value, Role::Schema, &mut input),
            "outputSchema" => write(value, Role::Schema, &mut output),
            "annotations" | "execution" if value.is_object() => {
                for (quoted_hint, hint) in value.sorted_members() {
                    if !is_default_hint(&quoted_hint, hint) {
                        // A title is text for people, wherever it stands.
                        let surface = if unquoted(&quoted_hint) == "title" { &mut text } else { &mut hints };
                        write_line(&[&quoted_key, &quoted_hint], hint, surface);
                    }
                }
            }
            _ => write_line(&[&quoted_key], value, &mut text),
        }
    }
    (name, [input, output, text, hints].map(Digest::of))
}

/// Escapes stay, which is enough for comparing with a keyword.
pub(crate) fn unquoted(quoted_key: &str) -> &str {
    &quoted_key[1..quoted_key.len() - 1]
}

/// Writes `"key":"key":value` and a line feed.
fn write_line(quoted_keys: &[&str], value: Json<'_>, out: &mut String) {
    for key in quoted_keys {
        out.push_str(key);
        out.push(':');
    }
    write(value, Role::Data, out);
    out.push('\n');
}

/// Writes compact JSON with sorted keys and sorted sets.
fn write(value: Json<'_>, role: Role, out: &mut String) {
    if value.is_object() {
        out.push('{');
        for (index, (quoted_key, member)) in value.sorted_members().into_iter().enumerate() {
            if index > 0 {
                out.push(',');
            }
            out.push_str(&quoted_key);
            out.push(':');
            write(member, role_of_member(role, unquoted(&quoted_key), member.is_array()), out);
        }
        out.push('}');
    } else if value.is_array() {
        let mut items = Vec::new();
        for item in value.items() {
            let mut written = String::new();
            write(item, role.of_items(), &mut written);
            items.push(written);
        }
        if role == Role::Set {
            items.sort_unstable();
        }
        out.push('[');
        out.push_str(&items.join(","));
        out.push(']');
    } else {
        out.push_str(&value.scalar());
    }
}
