//! The normal form of a tool, in which spelling that changes nothing does not count.

use census_model::{Digest, json::Json};

/// What a JSON value is to the schema around it. A property named `enum` is not the keyword `enum`.
#[derive(Clone, Copy, PartialEq)]
enum Role {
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

/// A tool's quoted name, and the hashes of its input schema, output schema, text and annotations.
pub(crate) fn surfaces(tool: Json<'_>) -> (String, [Digest; 4]) {
    let mut name = String::new();
    let [mut input, mut output, mut text, mut hints] = [const { String::new() }; 4];
    for (key, value) in tool.sorted_members().into_iter().filter(|(_, value)| !value.is_null()) {
        match &key[1..key.len() - 1] {
            "name" => name = value.scalar().into_owned(),
            "inputSchema" => write(value, Role::Schema, &mut input),
            "outputSchema" => write(value, Role::Schema, &mut output),
            "annotations" | "execution" if value.is_object() => {
                let is_default = |hint: &str, value: Json| DEFAULT_HINTS.contains(&(hint, &value.scalar()));
                for (hint, value) in value.sorted_members() {
                    if !value.is_null() && (value.is_object() || value.is_array() || !is_default(&hint, value)) {
                        write_line(&[&key, &hint], value, if hint == r#""title""# { &mut text } else { &mut hints });
                    }
                }
            }
            // Servers put cache hints and trace ids here, which change on every call.
            "_meta" | "ttlMs" | "cacheScope" => {}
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
            write(member, role_of_member(role, &key[1..key.len() - 1], member), out);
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

fn role_of_member(parent: Role, key: &str, member: Json<'_>) -> Role {
    match (parent, key) {
        (Role::SchemasByName, _) if member.is_array() => Role::Set,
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
