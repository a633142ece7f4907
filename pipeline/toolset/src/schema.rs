//! A schema as a whole: its dialect, its references, its closed reading and its validator.

use std::{cell::RefCell, collections::HashMap};

use census_model::text::one_line;
use jsonschema::{Draft, PatternOptions, Validator};
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};

use crate::normal::{Role, role_of_member};

/// How far a pattern may backtrack before its match is given up.
pub const BACKTRACK_LIMIT: usize = 20_000;

/// Keywords that assert nothing.
pub const NOTES: [&str; 11] = [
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

#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub enum Dialect {
    Draft4,
    Draft6,
    Draft7,
    Draft2019,
    Draft2020,
}

/// Where a `$ref` leads.
pub enum Target<'a> {
    Here(&'a Value),
    Remote,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Document {
    pub root: Value,
    pub dialect: Dialect,
}

impl Document {
    /// MCP's default dialect is 2020-12.
    pub fn new(root: Value) -> Self {
        let named = root.get("$schema").and_then(Value::as_str).unwrap_or_default();
        let known = [
            ("draft-04", Dialect::Draft4),
            ("draft-06", Dialect::Draft6),
            ("draft-07", Dialect::Draft7),
            ("2019-09", Dialect::Draft2019),
        ];
        let dialect = known.into_iter().find(|(name, _)| named.contains(name)).map_or(Dialect::Draft2020, |it| it.1);
        Self { root, dialect }
    }

    /// With only what can decide whether a value is valid.
    pub fn without_notes(mut self) -> Self {
        each_schema(&mut self.root, Role::Schema, &mut |schema| schema.retain(|key, _| !NOTES.contains(&key.as_str())));
        self
    }

    pub fn text(&self) -> String {
        self.root.to_string()
    }

    pub fn resolve(&self, reference: &str) -> Result<Target<'_>, String> {
        let id_key = if self.dialect == Dialect::Draft4 { "id" } else { "$id" };
        let id_of = |schema: &'_ Value| schema.get(id_key).and_then(Value::as_str).map(str::to_owned);
        let own_id = id_of(&self.root).unwrap_or_default();
        let (base, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let dangling = || format!("the $ref {:?} leads nowhere", one_line(reference, 80));
        if !base.is_empty() && base != own_id.trim_end_matches('#') {
            let embedded = find(&self.root, Role::Schema, &|schema| id_of(schema).as_deref() == Some(reference));
            return Ok(embedded.map_or(Target::Remote, Target::Here));
        }
        let fragment = percent_decode_str(fragment).decode_utf8_lossy();
        let is_anchor = |schema: &Value| {
            schema.get("$anchor").is_some_and(|anchor| *anchor == *fragment)
                || id_of(schema).is_some_and(|id| id.strip_prefix('#') == Some(&fragment))
        };
        let target = match fragment.chars().next() {
            None | Some('/') => self.root.pointer(&fragment),
            Some(_) => find(&self.root, Role::Schema, &is_anchor),
        };
        target.map(Target::Here).ok_or_else(dangling)
    }

    /// Inside an embedded schema with an `$id`, a fragment means something other than it does at the root.
    pub fn has_rebased_fragment(&self) -> bool {
        let is_fragment = |schema: &Value| schema["$ref"].as_str().is_some_and(|it| it.starts_with('#'));
        let rebases = |schema: &Value| {
            !std::ptr::eq(schema, &self.root)
                && ["$id", "id"].iter().any(|key| schema[key].as_str().is_some_and(|id| !id.starts_with('#')))
                && find(schema, Role::Schema, &is_fragment).is_some()
        };
        find(&self.root, Role::Schema, &rebases).is_some()
    }

    fn is_remote(&self, reference: Option<&Value>) -> bool {
        reference.and_then(Value::as_str).is_some_and(|it| matches!(self.resolve(it), Ok(Target::Remote)))
    }

    pub fn has_remote_ref(&self) -> bool {
        find(&self.root, Role::Schema, &|schema| self.is_remote(schema.get("$ref"))).is_some()
    }

    /// Whether following references and combinations can come back to a schema without entering the value.
    pub fn has_idle_loop(&self) -> bool {
        // True while a schema is on the path that is being followed.
        let is_open = RefCell::new(HashMap::<*const Value, bool>::new());
        let loops_from = |start: &Value| {
            let mut is_open = is_open.borrow_mut();
            let mut pending = vec![(start, true)];
            while let Some((schema, is_entering)) = pending.pop() {
                match is_open.get(&std::ptr::from_ref(schema)) {
                    _ if !is_entering => _ = is_open.insert(schema, false),
                    Some(true) => return true,
                    Some(false) => {}
                    None => {
                        is_open.insert(schema, true);
                        pending.push((schema, false));
                        pending.extend(self.in_place(schema).map(|next| (next, true)));
                    }
                }
            }
            false
        };
        find(&self.root, Role::Schema, &loops_from).is_some()
    }

    /// The schemas that apply to the same value as `schema`.
    fn in_place<'a>(&'a self, schema: &'a Value) -> impl Iterator<Item = &'a Value> {
        let target = match schema["$ref"].as_str().map(|reference| self.resolve(reference)) {
            Some(Ok(Target::Here(target))) => Some(target),
            _ => None,
        };
        let listed = ["allOf", "anyOf", "oneOf"].into_iter().filter_map(|key| schema[key].as_array()).flatten();
        let named = ["dependentSchemas", "dependencies"].into_iter().filter_map(|key| schema[key].as_object());
        let single = ["not", "if", "then", "else"].into_iter().filter_map(|key| schema.get(key));
        listed.chain(named.flat_map(Map::values)).chain(single).chain(target)
    }

    /// How it breaks its dialect. Patterns are not compiled, since JavaScript takes some that our engine refuses.
    pub fn fault(mut self) -> Option<String> {
        each_schema(&mut self.root, Role::Schema, &mut |schema| {
            schema.retain(|key, value| key != "pattern" || !value.is_string());
            if let Some(Value::Object(by_pattern)) = schema.get_mut("patternProperties") {
                *by_pattern = by_pattern.values().zip(0..).map(|(it, n)| (format!("{n}"), it.clone())).collect();
            }
        });
        self.validator().err()
    }

    /// It fetches nothing: a remote schema takes any value.
    pub fn validator(&self) -> Result<Validator, String> {
        let mut local = self.root.clone();
        each_schema(&mut local, Role::Schema, &mut |schema| {
            schema.remove("$schema");
            if self.is_remote(schema.get("$ref")) {
                schema.remove("$ref");
            }
        });
        let draft = match self.dialect {
            Dialect::Draft4 => Draft::Draft4,
            Dialect::Draft6 => Draft::Draft6,
            Dialect::Draft7 => Draft::Draft7,
            Dialect::Draft2019 => Draft::Draft201909,
            Dialect::Draft2020 => Draft::Draft202012,
        };
        let options = jsonschema::options().offline().with_draft(draft).should_validate_formats(false);
        let options = options.with_pattern_options(PatternOptions::fancy_regex().backtrack_limit(BACKTRACK_LIMIT));
        options.build(&local).map_err(|why| format!("a schema is not valid: {}", one_line(&why.to_string(), 160)))
    }
}

pub fn each_schema(value: &mut Value, role: Role, change: &mut impl FnMut(&mut Map<String, Value>)) {
    match (value, role) {
        (Value::Array(items), Role::Schema) => items.iter_mut().for_each(|item| each_schema(item, role, change)),
        (Value::Object(members), Role::Schema | Role::SchemasByName) => {
            if role == Role::Schema {
                change(members);
            }
            members.iter_mut().for_each(|(key, it)| each_schema(it, role_of_member(role, key, it.is_array()), change));
        }
        _ => {}
    }
}

fn find<'a>(value: &'a Value, role: Role, is_wanted: &impl Fn(&Value) -> bool) -> Option<&'a Value> {
    match (value, role) {
        (Value::Array(items), Role::Schema) => items.iter().find_map(|item| find(item, role, is_wanted)),
        (Value::Object(_), Role::Schema) if is_wanted(value) => Some(value),
        (Value::Object(members), Role::Schema | Role::SchemasByName) => {
            members.iter().find_map(|(key, it)| find(it, role_of_member(role, key, it.is_array()), is_wanted))
        }
        _ => None,
    }
}
