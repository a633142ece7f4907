//! The normal form of a tool, in which spelling that changes nothing does not count.

use census_model::{Digest, json::Json};
use serde_json::{Map, Value};

/// What a JSON value is to the schema around it. A property named `enum` is not the keyword `enum`.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Schema,
    /// An object whose keys are names and whose values are schemas.
    SchemasByName,
    /// A list whose order does not count.
    Set,
    Data,
}

const DEFAULT_HINTS: [(&str, &str); 5] = [
    (r#""readOnlyHint""#, "false"),
    (r#""destructiveHint""#, "true"),
    (r#""idempotentHint""#, "false"),
    (r#""openWorldHint""#, "true"),
    (r#""taskSupport""#, r#""forbidden""#),
];

/// Servers put cache hints and trace ids here, which change on every call.
const PASSING_FIELDS: [&str; 3] = ["_meta", "ttlMs", "cacheScope"];

fn says_something(quoted_hint: &str, value: Json<'_>) -> bool {
    !value.is_null()
        && (value.is_object() || value.is_array() || !DEFAULT_HINTS.contains(&(quoted_hint, &value.scalar())))
}

/// A tool that has the same hashes, and nothing that they pass over.
pub fn value(tool: Json<'_>) -> Value {
    let fields = tool.members().collect::<std::collections::BTreeMap<_, _>>().into_iter().filter_map(|(key, field)| {
        let value = match &*key {
            _ if field.is_null() || PASSING_FIELDS.contains(&&*key) => return None,
            "inputSchema" | "outputSchema" => to_value(field, Role::Schema),
            "annotations" | "execution" if field.is_object() => {
                let hints = field.sorted_members().into_iter().filter(|(hint, value)| says_something(hint, *value));
                let named = |(hint, value): (std::borrow::Cow<'_, str>, _)| {
                    Some((Json::parse(&hint).ok()?.as_str()?.into_owned(), to_value(value, Role::Data)))
                };
                Some(hints.filter_map(named).collect::<Map<_, _>>()).filter(|hints| !hints.is_empty())?.into()
            }
            _ => to_value(field, Role::Data),
        };
        Some((key.into_owned(), value))
    });
    fields.collect()
}

/// As a JavaScript client holds it, with every number a double.
pub fn data(value: Json<'_>) -> Value {
    to_value(value, Role::Data)
}

fn to_value(value: Json<'_>, role: Role) -> Value {
    if value.is_object() {
        let member = |(key, member): (std::borrow::Cow<'_, str>, _)| {
            let member = to_value(member, role_of_member(role, &key, member.is_array()));
            (key.into_owned(), member)
        };
        value.members().map(member).collect()
    } else if value.is_array() {
        let role_of_item = if role == Role::Schema { Role::Schema } else { Role::Data };
        let mut items: Vec<_> = value.items().map(|item| to_value(item, role_of_item)).collect();
        if role == Role::Set {
            items.sort_by_cached_key(Value::to_string);
        }
        items.into()
    } else {
        value.as_str().map_or_else(|| serde_json::from_str(&value.scalar()).unwrap_or_default(), Value::from)
    }
}

/// A tool's quoted name, and the hashes of its input schema, output schema, text and annotations.
pub fn surfaces(tool: Json<'_>) -> (String, [Digest; 4]) {
    let mut name = String::new();
    let [mut input, mut output, mut text, mut hints] = [const { String::new() }; 4];
    for (key, value) in tool.sorted_members().into_iter().filter(|(_, value)| !value.is_null()) {
        match &key[1..key.len() - 1] {
            "name" => name = value.scalar().into_owned(),
            "inputSchema" => write(value, Role::Schema, &mut input),
            "outputSchema" => write(value, Role::Schema, &mut output),
            "annotations" | "execution" if value.is_object() => {
                for (hint, value) in value.sorted_members() {
                    if says_something(&hint, value) {
                        write_line(&[&key, &hint], value, if hint == r#""title""# { &mut text } else { &mut hints });
                    }
                }
            }
            passing if PASSING_FIELDS.contains(&passing) => {}
            _ => write_line(&[&key], value, &mut text),
        }
    }
    (name, [input, output, text, hints].map(Digest::of))
}

fn write_line(path: &[&str], value: Json<'_>, out: &mut String) {
    out.extend(path.iter().flat_map(|key| [key, ":"]));
    write(value, Role::Data, out);
    out.push('\n');
}

fn write(value: Json<'_>, role: Role, out: &mut String) {
    if value.is_object() {
        out.push('{');
        for (index, (key, member)) in value.sorted_members().into_iter().enumerate() {
            out.extend([if index == 0 { "" } else { "," }, &key, ":"]);
            write(member, role_of_member(role, &key[1..key.len() - 1], member.is_array()), out);
        }
        out.push('}');
    } else if value.is_array() {
        let written = value.items().map(|item| {
            let mut text = String::new();
            write(item, if role == Role::Schema { Role::Schema } else { Role::Data }, &mut text);
            text
        });
        let mut items: Vec<_> = written.collect();
        if role == Role::Set {
            items.sort_unstable();
        }
        out.extend(["[", &items.join(","), "]"]);
    } else {
        out.push_str(&value.scalar());
    }
}

pub fn role_of_member(parent: Role, key: &str, is_array: bool) -> Role {
    match (parent, key) {
        (Role::SchemasByName, _) if is_array => Role::Set,
        (Role::SchemasByName, _) => Role::Schema,
        (Role::Schema, "required" | "enum" | "type") => Role::Set,
        (
            Role::Schema,
            "properties" | "patternProperties" | "$defs" | "definitions" | "dependentSchemas" | "dependentRequired"
            | "dependencies",
        ) => Role::SchemasByName,
        (
            Role::Schema,
            "items"
            | "prefixItems"
            | "additionalItems"
            | "unevaluatedItems"
            | "contains"
            | "additionalProperties"
            | "unevaluatedProperties"
            | "propertyNames"
            | "allOf"
            | "anyOf"
            | "oneOf"
            | "not"
            | "if"
            | "then"
            | "else"
            | "contentSchema",
        ) => Role::Schema,
        _ => Role::Data,
    }
}
