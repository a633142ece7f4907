//! Compares what two schemas say to people and models, as opposed to what they assert.
//!
//! Text is compared by the place in the value that it describes, so moving a description behind a `$ref` or into an
//! `allOf` is no change.

use std::{
    collections::{BTreeMap, BTreeSet},
    ptr,
};

use census_toolset::{
    normal::{Role, role_of_member},
    schema::{ANNOTATION_KEYWORDS, Document},
};
use serde_json::Value;

use super::explain::pointer_step;

const MAX_VISITS: usize = 50_000;
const MAX_DEPTH: usize = 200;
/// Keywords that assert or locate, and hold no schema. Any keyword that is not known counts as text.
const KEYWORDS_WITHOUT_TEXT: [&str; 24] = [
    "$schema",
    "$id",
    "id",
    "$anchor",
    "$ref",
    "type",
    "enum",
    "const",
    "required",
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
    "uniqueItems",
    "minContains",
    "maxContains",
    "minProperties",
    "maxProperties",
    "dependentRequired",
];

/// One keyword whose text differs at one place.
pub(crate) struct Edit {
    pub path: String,
    pub keyword: String,
    /// As JSON, and empty if the keyword is absent.
    pub before: String,
    pub after: String,
}

/// A schema is too large to go through.
pub(crate) struct TooLarge;

/// Where in a value some text applies.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    path: String,
    /// The tags of the union branches on the way there.
    tags: String,
}

impl Place {
    fn below(&self, steps: &str) -> Self {
        Self { path: format!("{}/{steps}", self.path), tags: self.tags.clone() }
    }
}

/// By keyword, as JSON. Several schemas may describe one place.
type Texts = BTreeMap<String, BTreeSet<String>>;

#[derive(Clone, Copy, PartialEq)]
enum References {
    Followed,
    /// For a schema in which following them would take too long.
    AsWritten,
}

/// A pattern is no text, but is noted so that it can be seen beside its format.
const PATTERN: &str = "pattern";

/// The places of two versions of a schema, with what each says there.
pub(crate) struct Places {
    old: BTreeMap<Place, Texts>,
    new: BTreeMap<Place, Texts>,
}

impl Places {
    pub fn of(old: &Document, new: &Document) -> Result<Self, TooLarge> {
        let with =
            |references| Ok(Self { old: texts_by_place(old, references)?, new: texts_by_place(new, references)? });
        with(References::Followed).or_else(|TooLarge| with(References::AsWritten))
    }

    /// At the places that both have.
    pub fn edits(&self) -> Vec<Edit> {
        let mut edits = Vec::new();
        for (place, old_texts) in &self.old {
            let Some(new_texts) = self.new.get(place) else { continue };
            let keywords: BTreeSet<_> =
                old_texts.keys().chain(new_texts.keys()).filter(|keyword| *keyword != PATTERN).collect();
            edits
                .extend(keywords.into_iter().filter_map(|keyword| Edit::between(place, keyword, old_texts, new_texts)));
        }
        edits
    }

    /// The text of the places that are new, such as that of a new argument.
    pub fn new_text(&self) -> Vec<Edit> {
        // A union's branches may have gained tags, and still say what they did.
        let known: BTreeSet<_> = self
            .old
            .iter()
            .flat_map(|(place, texts)| texts.values().flatten().map(|text| (&place.path, text)))
            .collect();
        let mut edits = Vec::new();
        for (place, texts) in self.new.iter().filter(|(place, _)| !self.old.contains_key(place)) {
            for (keyword, values) in
                texts.iter().filter(|(keyword, _)| ![PATTERN, "format"].contains(&keyword.as_str()))
            {
                if values.iter().any(|text| !known.contains(&(&place.path, text))) {
                    edits.extend(Edit::between(place, keyword, &Texts::new(), texts));
                }
            }
        }
        edits
    }

    /// The paths of the properties that the new schema no longer declares, but for those inside another such.
    pub fn lost_properties(&self) -> BTreeSet<&str> {
        let kept: BTreeSet<_> = self.new.keys().map(|place| place.path.as_str()).collect();
        let is_lost = |path: &&str| {
            let parent = path.rsplit_once('/').and_then(|(start, _)| start.strip_suffix("/properties"));
            !kept.contains(path) && parent.is_some_and(|parent| kept.contains(parent))
        };
        self.old.keys().map(|place| place.path.as_str()).filter(is_lost).collect()
    }

    /// Each pattern that has appeared beside an unchanged format, with that format. It leaves out one that has appeared
    /// anywhere else too, where it is a real constraint.
    pub fn patterns_of_formats(&self) -> Vec<(String, Edit)> {
        let mut spelled_out = Vec::new();
        let mut others = BTreeSet::new();
        for (place, new_texts) in &self.new {
            let Some(old_texts) = self.old.get(place) else { continue };
            let Some(edit) = Edit::between(place, PATTERN, old_texts, new_texts) else { continue };
            let format = joined(new_texts, "format");
            if edit.before.is_empty() && !format.is_empty() && format == joined(old_texts, "format") {
                spelled_out.push((format, edit));
            } else {
                others.extend([edit.before, edit.after]);
            }
        }
        spelled_out.retain(|(_, edit)| !others.contains(&edit.after));
        spelled_out
    }
}

impl Edit {
    fn between(place: &Place, keyword: &str, old: &Texts, new: &Texts) -> Option<Self> {
        let (before, after) = (joined(old, keyword), joined(new, keyword));
        (before != after).then(|| Self { path: place.path.clone(), keyword: keyword.to_owned(), before, after })
    }
}

fn joined(texts: &Texts, keyword: &str) -> String {
    let values: Vec<&str> = texts.get(keyword).into_iter().flatten().map(String::as_str).collect();
    values.join(", ")
}

fn texts_by_place(document: &Document, references: References) -> Result<BTreeMap<Place, Texts>, TooLarge> {
    let mut collector = Collector { document, references, places: BTreeMap::new(), ancestors: Vec::new(), visits: 0 };
    collector.visit(&document.root, &Place::default())?;
    Ok(collector.places)
}

struct Collector<'a> {
    document: &'a Document,
    references: References,
    places: BTreeMap<Place, Texts>,
    /// The schemas that are being visited. A reference back to one of them is not followed.
    ancestors: Vec<&'a Value>,
    visits: usize,
}

impl<'a> Collector<'a> {
    fn visit(&mut self, schema: &'a Value, place: &Place) -> Result<(), TooLarge> {
        self.visits += 1;
        if self.visits >= MAX_VISITS || self.ancestors.len() >= MAX_DEPTH {
            return Err(TooLarge);
        }
        if self.ancestors.iter().any(|ancestor| ptr::eq(*ancestor, schema)) {
            return Ok(());
        }
        // A place with no text is noted too, so that text which appears there is an edit.
        self.places.entry(place.clone()).or_default();
        self.ancestors.push(schema);
        if let Some(target) = self.followed_ref(schema) {
            self.visit(target, place)?;
        }
        for (keyword, value) in schema.as_object().into_iter().flatten() {
            self.visit_keyword(keyword, value, place)?;
        }
        self.ancestors.pop();
        Ok(())
    }

    fn visit_keyword(&mut self, keyword: &str, value: &'a Value, place: &Place) -> Result<(), TooLarge> {
        // A definition is visited where it is referred to.
        let is_reached_by_ref = matches!(keyword, "$defs" | "definitions") && self.references == References::Followed;
        if is_reached_by_ref || KEYWORDS_WITHOUT_TEXT.contains(&keyword) {
            return Ok(());
        }
        let listed = value.as_array().into_iter().flatten();
        match (keyword, role_of_member(Role::Schema, keyword, value.is_array())) {
            ("allOf", _) => {
                for part in listed {
                    self.visit(part, place)?;
                }
            }
            ("anyOf" | "oneOf", _) => {
                for branch in listed {
                    let tags = format!("{}{}", place.tags, self.tags_of(branch));
                    self.visit(branch, &Place { path: place.path.clone(), tags })?;
                }
            }
            // A tuple has the same place in every dialect.
            (_, Role::Schema) if value.is_array() => {
                for (index, item) in listed.enumerate() {
                    self.visit(item, &place.below(&format!("prefixItems/{index}")))?;
                }
            }
            (_, Role::Schema) => self.visit(value, &place.below(keyword))?,
            (_, Role::SchemasByName) => {
                for (name, subschema) in value.as_object().into_iter().flatten() {
                    self.visit(subschema, &place.below(&format!("{keyword}/{}", pointer_step(name))))?;
                }
            }
            // `default: null` says something, and an unknown keyword that is null does not.
            _ if ANNOTATION_KEYWORDS.contains(&keyword) || !value.is_null() => {
                let texts = self.places.entry(place.clone()).or_default();
                texts.entry(keyword.to_owned()).or_default().insert(value.to_string());
            }
            _ => {}
        }
        Ok(())
    }

    fn followed_ref(&self, schema: &Value) -> Option<&'a Value> {
        if self.references == References::AsWritten {
            return None;
        }
        self.document.local_target(schema)
    }

    /// The constant properties of a branch, so that its text is compared with that of the same branch.
    fn tags_of(&self, branch: &'a Value) -> String {
        let branch = self.followed_ref(branch).unwrap_or(branch);
        let properties = branch["properties"].as_object().into_iter().flatten();
        properties.filter_map(|(name, schema)| Some(format!("{name}={};", constant_of(schema)?))).collect()
    }
}

/// The only value that a schema allows, if it names one.
fn constant_of(schema: &Value) -> Option<&Value> {
    match schema["enum"].as_array().map(Vec::as_slice) {
        Some([only]) => Some(only),
        _ => schema.get("const"),
    }
}
