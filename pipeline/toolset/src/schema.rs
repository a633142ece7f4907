//! A JSON Schema as a whole document: its dialect, its references and its validator.
//!
//! Rows use it to say whether a tool's schemas are valid, and the `contract` crate to compare them. Nothing is fetched.

use std::{collections::HashMap, fmt, ptr};

use census_model::text::one_line;
use jsonschema::{Draft, PatternOptions, Validator};
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};

use crate::normal::{Role, role_of_member};

/// How far a pattern may backtrack before its match is given up.
pub const BACKTRACK_LIMIT: usize = 20_000;

/// Keywords that assert nothing.
pub const ANNOTATION_KEYWORDS: [&str; 11] = [
    "description",
    "title",
    "default",
    "format",
    "examples",
    "$comment",
    "deprecated",
    "readOnly",
    "writeOnly",
    "contentEncoding",
    "contentMediaType",
];

/// Why a schema cannot be used. The texts in it have passed through `one_line`.
#[derive(Debug)]
pub enum SchemaError {
    DanglingRef(String),
    Invalid(String),
}

impl fmt::Display for SchemaError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::DanglingRef(reference) => write!(f, "the $ref {reference:?} leads nowhere"),
            Self::Invalid(cause) => write!(f, "a schema is not valid: {cause}"),
        }
    }
}

impl std::error::Error for SchemaError {}

/// From the oldest.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub enum Dialect {
    Draft4,
    Draft6,
    Draft7,
    Draft2019,
    Draft2020,
}

impl Dialect {
    /// From the value of `$schema`. MCP's default is 2020-12.
    fn named(uri: &str) -> Self {
        if uri.contains("draft-04") {
            Self::Draft4
        } else if uri.contains("draft-06") {
            Self::Draft6
        } else if uri.contains("draft-07") {
            Self::Draft7
        } else if uri.contains("2019-09") {
            Self::Draft2019
        } else {
            Self::Draft2020
        }
    }

    fn draft(self) -> Draft {
        match self {
            Self::Draft4 => Draft::Draft4,
            Self::Draft6 => Draft::Draft6,
            Self::Draft7 => Draft::Draft7,
            Self::Draft2019 => Draft::Draft201909,
            Self::Draft2020 => Draft::Draft202012,
        }
    }
}

/// Where a `$ref` leads.
pub enum Target<'a> {
    Local(&'a Value),
    Remote,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Document {
    pub root: Value,
    pub dialect: Dialect,
}

impl Document {
    pub fn new(root: Value) -> Self {
        let dialect = Dialect::named(root["$schema"].as_str().unwrap_or_default());
        Self { root, dialect }
    }

    /// With only what can decide whether a value is valid.
    pub fn without_annotations(mut self) -> Self {
        for_each_schema(&mut self.root, &mut |schema| {
            schema.retain(|keyword, _| !ANNOTATION_KEYWORDS.contains(&keyword.as_str()));
        });
        self
    }

    pub fn text(&self) -> String {
        self.root.to_string()
    }

    pub fn resolve(&self, reference: &str) -> Result<Target<'_>, SchemaError> {
        let (base, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let own_id = self.id_of(&self.root).unwrap_or_default();
        if !base.is_empty() && base != own_id.trim_end_matches('#') {
            let embedded = find_schema(&self.root, &mut |schema| self.id_of(schema) == Some(reference));
            return Ok(embedded.map_or(Target::Remote, Target::Local));
        }
        let fragment = percent_decode_str(fragment).decode_utf8_lossy();
        let target = if fragment.is_empty() || fragment.starts_with('/') {
            self.root.pointer(&fragment)
        } else {
            find_schema(&self.root, &mut |schema| self.has_anchor(schema, &fragment))
        };
        target.map(Target::Local).ok_or_else(|| SchemaError::DanglingRef(one_line(reference, 80)))
    }

    /// What the `$ref` of a schema leads to, if it has one that leads into this document.
    pub fn local_target(&self, schema: &Value) -> Option<&Value> {
        match self.resolve(schema["$ref"].as_str()?) {
            Ok(Target::Local(target)) => Some(target),
            Ok(Target::Remote) | Err(_) => None,
        }
    }

    fn id_of<'a>(&self, schema: &'a Value) -> Option<&'a str> {
        let keyword = if self.dialect == Dialect::Draft4 { "id" } else { "$id" };
        schema[keyword].as_str()
    }

    /// Older dialects write an anchor as an id that is only a fragment.
    fn has_anchor(&self, schema: &Value, name: &str) -> bool {
        schema["$anchor"] == name || self.id_of(schema).and_then(|id| id.strip_prefix('#')) == Some(name)
    }

    /// Inside an embedded schema with an `$id`, a fragment means something other than it does at the root.
    pub fn has_rebased_fragment(&self) -> bool {
        let has_own_base = |schema: &Value| {
            ["$id", "id"].iter().any(|key| schema[key].as_str().is_some_and(|id| !id.starts_with('#')))
        };
        let has_fragment_ref = |schema: &Value| schema["$ref"].as_str().is_some_and(|uri| uri.starts_with('#'));
        any_schema(&self.root, |schema| {
            !ptr::eq(schema, &self.root) && has_own_base(schema) && any_schema(schema, has_fragment_ref)
        })
    }

    pub fn has_remote_ref(&self) -> bool {
        any_schema(&self.root, |schema| self.is_remote(schema.get("$ref")))
    }

    fn is_remote(&self, reference: Option<&Value>) -> bool {
        reference.and_then(Value::as_str).is_some_and(|uri| matches!(self.resolve(uri), Ok(Target::Remote)))
    }

    /// Whether references and combinations can lead back to a schema without going deeper into the value. A validator
    /// would follow such a loop for ever.
    pub fn has_ref_loop(&self) -> bool {
        let mut visits = HashMap::new();
        any_schema(&self.root, |schema| self.reaches_loop(schema, &mut visits))
    }

    /// A depth-first search with a stack of its own, since a chain of references can be very long.
    fn reaches_loop(&self, start: &Value, visits: &mut HashMap<*const Value, Visit>) -> bool {
        let mut stack = vec![Step::Enter(start)];
        while let Some(step) = stack.pop() {
            match step {
                Step::Enter(schema) => match visits.get(&ptr::from_ref(schema)) {
                    Some(Visit::OnPath) => return true,
                    Some(Visit::Done) => {}
                    None => {
                        visits.insert(schema, Visit::OnPath);
                        stack.push(Step::Leave(schema));
                        stack.extend(self.applied_in_place(schema).map(Step::Enter));
                    }
                },
                Step::Leave(schema) => {
                    visits.insert(schema, Visit::Done);
                }
            }
        }
        false
    }

    /// The schemas that apply to the same value as `schema`.
    fn applied_in_place<'a>(&'a self, schema: &'a Value) -> impl Iterator<Item = &'a Value> {
        let listed = ["allOf", "anyOf", "oneOf"].into_iter().filter_map(|key| schema[key].as_array()).flatten();
        let by_name = ["dependentSchemas", "dependencies"].into_iter().filter_map(|key| schema[key].as_object());
        let single = ["not", "if", "then", "else"].into_iter().filter_map(|key| schema.get(key));
        listed.chain(by_name.flat_map(Map::values)).chain(single).chain(self.local_target(schema))
    }

    /// How it breaks its dialect, in the words that a row holds. `None` if it is valid.
    pub fn fault(mut self) -> Option<String> {
        for_each_schema(&mut self.root, &mut remove_patterns);
        self.validator().err().map(|error| error.to_string())
    }

    /// A remote schema is taken to allow any value.
    pub fn validator(&self) -> Result<Validator, SchemaError> {
        let mut local = self.root.clone();
        for_each_schema(&mut local, &mut |schema| {
            schema.remove("$schema");
            if self.is_remote(schema.get("$ref")) {
                schema.remove("$ref");
            }
        });
        jsonschema::options()
            .offline()
            .with_draft(self.dialect.draft())
            .should_validate_formats(false)
            .with_pattern_options(PatternOptions::fancy_regex().backtrack_limit(BACKTRACK_LIMIT))
            .build(&local)
            .map_err(|error| SchemaError::Invalid(one_line(&error.to_string(), 160)))
    }
}

enum Visit {
    OnPath,
    Done,
}

enum Step<'a> {
    Enter(&'a Value),
    Leave(&'a Value),
}

/// JavaScript takes some patterns that our engine refuses, and that is not the server's fault. The schemas under
/// `patternProperties` stay, with numbers for their patterns.
fn remove_patterns(schema: &mut Map<String, Value>) {
    schema.retain(|keyword, value| keyword != "pattern" || !value.is_string());
    if let Some(Value::Object(by_pattern)) = schema.get_mut("patternProperties") {
        let numbered = by_pattern.values().enumerate().map(|(number, schema)| (number.to_string(), schema.clone()));
        *by_pattern = numbered.collect();
    }
}

/// Calls `change` on the schema and on each schema inside it, a parent before its children.
pub fn for_each_schema(schema: &mut Value, change: &mut impl FnMut(&mut Map<String, Value>)) {
    for_each_within(schema, Role::Schema, change);
}

fn for_each_within(value: &mut Value, role: Role, change: &mut impl FnMut(&mut Map<String, Value>)) {
    match (value, role) {
        (Value::Array(schemas), Role::Schema) => {
            for schema in schemas {
                for_each_within(schema, role, change);
            }
        }
        (Value::Object(members), Role::Schema | Role::SchemasByName) => {
            if role == Role::Schema {
                change(members);
            }
            for (key, member) in members {
                let member_role = role_of_member(role, key, member.is_array());
                for_each_within(member, member_role, change);
            }
        }
        _ => {}
    }
}

fn any_schema(schema: &Value, mut is_wanted: impl FnMut(&Value) -> bool) -> bool {
    find_schema(schema, &mut is_wanted).is_some()
}

/// The schema itself, or else the first wanted one inside it.
fn find_schema<'a>(schema: &'a Value, is_wanted: &mut impl FnMut(&Value) -> bool) -> Option<&'a Value> {
    find_within(schema, Role::Schema, is_wanted)
}

fn find_within<'a>(value: &'a Value, role: Role, is_wanted: &mut impl FnMut(&Value) -> bool) -> Option<&'a Value> {
    match (value, role) {
        (Value::Array(schemas), Role::Schema) => schemas.iter().find_map(|schema| find_within(schema, role, is_wanted)),
        (Value::Object(_), Role::Schema) if is_wanted(value) => Some(value),
        (Value::Object(members), Role::Schema | Role::SchemasByName) => members
            .iter()
            .find_map(|(key, member)| find_within(member, role_of_member(role, key, member.is_array()), is_wanted)),
        _ => None,
    }
}
