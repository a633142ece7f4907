//! What a schema says to people and models, as opposed to what it asserts, by the place that it describes.

use std::collections::{BTreeMap, BTreeSet};

use census_toolset::{
    normal::{Role, role_of_member},
    schema::{Document, NOTES, Target},
};
use serde_json::Value;

use super::blame::property_path;

const MAX_VISITS: usize = 50_000;
const MAX_DEPTH: usize = 200;
/// Keywords that assert or locate, and hold no schema.
const SILENT: &str = "$schema $id id $anchor $ref type enum const required minimum maximum \
    exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength pattern minItems maxItems uniqueItems \
    minContains maxContains minProperties maxProperties dependentRequired";

/// One keyword whose text differs at a place that both schemas have.
pub(crate) struct Edit {
    pub path: String,
    pub keyword: String,
    /// Each as JSON, and empty if it is absent.
    pub before: String,
    pub after: String,
}

/// A path, and the tags of the union branches on the way to it.
type Place = (String, String);
type Notes = BTreeMap<String, BTreeSet<String>>;

/// `None` if a schema is too large to go through.
pub(crate) fn edits(old: &Document, new: &Document) -> Option<Vec<Edit>> {
    let both = |reading| notes(old, reading).zip(notes(new, reading));
    let (old, new) = both(References::Followed).or_else(|| both(References::AsWritten))?;
    let mut edits = Vec::new();
    for ((path, _), was, now) in old.iter().filter_map(|(place, was)| Some((place, was, new.get(place)?))) {
        for keyword in was.keys().chain(now.keys()).collect::<BTreeSet<_>>() {
            let text = |notes: &Notes| notes.get(keyword).into_iter().flatten().cloned().collect::<Vec<_>>().join(", ");
            let before = text(was);
            let after = text(now);
            edits.extend((before != after).then(|| Edit {
                path: path.clone(),
                keyword: keyword.clone(),
                before,
                after,
            }));
        }
    }
    Some(edits)
}

/// Followed, text may move behind a `$ref` without changing. That is given up where it would take too long.
#[derive(Clone, Copy, PartialEq)]
enum References {
    Followed,
    AsWritten,
}

fn notes(document: &Document, references: References) -> Option<BTreeMap<Place, Notes>> {
    let mut reader = Reader { document, references, places: BTreeMap::new(), open: Vec::new(), visits: 0 };
    reader.visit(&document.root, "", "")?;
    Some(reader.places)
}

struct Reader<'a> {
    document: &'a Document,
    references: References,
    places: BTreeMap<Place, Notes>,
    open: Vec<&'a Value>,
    visits: usize,
}

impl<'a> Reader<'a> {
    fn visit(&mut self, schema: &'a Value, path: &str, tags: &str) -> Option<()> {
        self.visits += 1;
        (self.visits < MAX_VISITS && self.open.len() < MAX_DEPTH).then_some(())?;
        if self.open.iter().any(|open| std::ptr::eq(*open, schema)) {
            return Some(());
        }
        let place = (path.to_owned(), tags.to_owned());
        self.places.entry(place.clone()).or_default();
        self.open.push(schema);
        self.target(schema).map_or(Some(()), |target| self.visit(target, path, tags))?;
        for (keyword, part) in schema.as_object().into_iter().flatten() {
            let mut listed = part.as_array().into_iter().flatten().enumerate();
            match (keyword.as_str(), role_of_member(Role::Schema, keyword, part.is_array())) {
                ("$defs" | "definitions", _) if self.references == References::Followed => {}
                (silent, _) if SILENT.split_whitespace().any(|it| it == silent) => {}
                ("allOf", _) => listed.try_for_each(|(_, part)| self.visit(part, path, tags))?,
                ("anyOf" | "oneOf", _) => {
                    listed.try_for_each(|(_, branch)| {
                        self.visit(branch, path, &format!("{tags}{}", self.tags(branch)))
                    })?;
                }
                (_, Role::Schema) if part.is_array() => {
                    listed
                        .try_for_each(|(index, item)| self.visit(item, &format!("{path}/prefixItems/{index}"), tags))?;
                }
                (_, Role::Schema) => self.visit(part, &format!("{path}/{keyword}"), tags)?,
                (_, Role::SchemasByName) => {
                    for (name, part) in part.as_object().into_iter().flatten() {
                        let path = format!("{path}{}", property_path("", name).replacen("properties", keyword, 1));
                        self.visit(part, &path, tags)?;
                    }
                }
                _ if NOTES.contains(&keyword.as_str()) || !part.is_null() => {
                    self.places.get_mut(&place)?.entry(keyword.clone()).or_default().insert(part.to_string());
                }
                _ => {}
            }
        }
        self.open.pop().map(drop)
    }

    fn target(&self, schema: &Value) -> Option<&'a Value> {
        match self.document.resolve(schema.get("$ref").filter(|_| self.references == References::Followed)?.as_str()?) {
            Ok(Target::Here(target)) => Some(target),
            _ => None,
        }
    }

    /// The constant properties of a branch, so that its text is compared with that of the same branch.
    fn tags(&self, branch: &'a Value) -> String {
        let properties = self.target(branch).unwrap_or(branch)["properties"].as_object().into_iter().flatten();
        let constant = |part: &'a Value| match part["enum"].as_array().map(Vec::as_slice) {
            Some([only]) => Some(only),
            _ => part.get("const"),
        };
        properties.filter_map(|(name, part)| Some(format!("{name}={};", constant(part)?))).collect()
    }
}
