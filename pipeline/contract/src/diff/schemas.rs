//! Finds the changes to a tool's input and output schemas, by asking the solver for counterexamples.
//!
//! The two run in opposite directions. An input schema breaks when it allows less, since old calls are then refused.
//! An output schema breaks when it allows more, since old callers may then refuse a result.

use census_model::text::one_line;
use census_toolset::schema::Document;
use serde_json::Value;

use super::{Change, Class, Rule, Subject, Surface, fields::wording_change};
use crate::schema::{
    ConstraintKind, Counterexample, Domain, Undecided, counterexamples,
    generated::{drop_patterns_of_formats, drop_safe_integer_bounds},
    reading::{Describes, as_meant, closed, with_nulls},
    wording::Places,
};

pub(super) fn changes(old_tool: &Value, new_tool: &Value) -> Vec<Change> {
    let mut changes = Vec::new();
    for surface in [Surface::InputSchema, Surface::OutputSchema] {
        let old = &old_tool[surface.as_str()];
        let new = &new_tool[surface.as_str()];
        if old != new {
            changes.extend(schema_changes(surface, old, new));
        }
    }
    changes
}

/// For two schemas that are written differently. An absent one is null.
fn schema_changes(surface: Surface, old: &Value, new: &Value) -> Vec<Change> {
    let whole_schema = |rule, class| {
        let subject = Subject { before: &old.to_string(), after: &new.to_string() };
        vec![Change::new(surface, rule, class, "", subject)]
    };
    if surface == Surface::OutputSchema && old.is_null() {
        return whole_schema(Rule::OutputSchemaAdded, Class::Compatible);
    }
    if surface == Surface::OutputSchema && new.is_null() {
        return whole_schema(Rule::OutputSchemaRemoved, Class::Breaking);
    }
    let mut old = Document::new(old.clone());
    let mut new = Document::new(new.clone());
    let [before, after] = [&old, &new].map(|schema| schema.clone().without_annotations().text());
    let subject = Subject { before: &before, after: &after };
    let places = Places::of(&old, &new).ok();
    let reworded = match &places {
        Some(places) => wording_changes(surface, &mut old, &mut new, places),
        None => {
            vec![wording_change(surface, Rule::TextChanged, "", Subject { before: &old.text(), after: &new.text() })]
        }
    };
    drop_safe_integer_bounds(&mut old);
    drop_safe_integer_bounds(&mut new);
    let mut changes = constraint_changes(surface, &old.without_annotations(), &new.without_annotations(), subject);
    if surface == Surface::OutputSchema && !changes.is_empty() {
        for path in places.iter().flat_map(Places::lost_properties) {
            changes.retain(|change| change.path != path || change.class == Class::Breaking);
            if changes.iter().all(|change| change.path != path) {
                changes.push(Change::new(surface, Rule::ResultFieldRemoved, Class::Undecided, path, subject));
            }
        }
    }
    changes.extend(reworded);
    if changes.is_empty() { whole_schema(Rule::SchemaRespelled, Class::Cosmetic) } else { changes }
}

/// A pattern that only spells out a format counts as wording, and so is taken out of the schemas.
fn wording_changes(surface: Surface, old: &mut Document, new: &mut Document, places: &Places) -> Vec<Change> {
    let mut edits = places.edits();
    edits.extend(drop_patterns_of_formats(old, new, places));
    if surface == Surface::InputSchema {
        edits.extend(places.new_text());
    }
    let mut changes = Vec::new();
    for edit in edits {
        let rule = match edit.keyword.as_str() {
            "default" => Rule::DefaultChanged,
            "format" => Rule::FormatChanged,
            "pattern" => Rule::FormatSpelledOut,
            _ => Rule::TextChanged,
        };
        let subject = Subject { before: &edit.before, after: &edit.after };
        changes.push(wording_change(surface, rule, &format!("{}/{}", edit.path, edit.keyword), subject));
    }
    changes
}

/// The changes in which values are valid: first those that break, and then the harmless ones.
fn constraint_changes(surface: Surface, old: &Document, new: &Document, subject: Subject<'_>) -> Vec<Change> {
    if old == new {
        return Vec::new();
    }
    let change = |rule, class, path: &str| Change::new(surface, rule, class, path, subject);
    let comparison = Comparison::new(surface, old, new);
    let breaks = match comparison.breaks() {
        Ok(breaks) => breaks,
        Err(undecided) => {
            return vec![Change {
                detail: undecided.to_string(),
                ..change(Rule::SchemaUndecided, Class::Undecided, "")
            }];
        }
    };
    let mut changes = Vec::new();
    for Counterexample { kind, path, witness } in breaks {
        let rule = comparison.breaking_direction().rule(kind);
        changes.push(Change { witness: Some(witness), ..change(rule, Class::Breaking, &path) });
    }
    for &direction in comparison.harmless_directions() {
        match comparison.differences(direction) {
            Ok(differences) => {
                for Counterexample { kind, path, .. } in differences {
                    // A list of breaks may be cut short, so only a place without any change is called harmless.
                    if !changes.iter().any(|known| known.path == path) {
                        changes.push(change(direction.rule(kind), Class::Compatible, &path));
                    }
                }
            }
            // With no change at all, the schema would pass for one that is only respelled.
            Err(_) if changes.is_empty() => {
                let detail = "it is proved safe, but not proved to mean the same".to_owned();
                changes.push(Change { detail, ..change(direction.rule(ConstraintKind::Other), Class::Compatible, "") });
            }
            Err(_) => {}
        }
    }
    changes
}

#[derive(Clone, Copy)]
enum Direction {
    /// The old schema allows a value that the new one refuses.
    Narrowed,
    /// The new schema allows a value that the old one refuses.
    Widened,
}

impl Direction {
    fn rule(self, kind: ConstraintKind) -> Rule {
        match self {
            Self::Narrowed => Rule::narrowing(kind),
            Self::Widened => Rule::widening(kind),
        }
    }
}

/// Two versions of one schema, as written and in the closed reading.
struct Comparison<'a> {
    is_input: bool,
    describes: Describes,
    old: &'a Document,
    new: &'a Document,
    closed_old: Document,
    closed_new: Document,
}

impl<'a> Comparison<'a> {
    fn new(surface: Surface, old: &'a Document, new: &'a Document) -> Self {
        let is_input = surface == Surface::InputSchema;
        let describes = if is_input { Describes::Arguments } else { Describes::Result };
        Self { is_input, describes, old, new, closed_old: closed(old, describes), closed_new: closed(new, describes) }
    }

    fn breaking_direction(&self) -> Direction {
        if self.is_input { Direction::Narrowed } else { Direction::Widened }
    }

    /// A wider result is harmless where the old schema was open to it.
    fn harmless_directions(&self) -> &'static [Direction] {
        if self.is_input { &[Direction::Widened] } else { &[Direction::Narrowed, Direction::Widened] }
    }

    /// In the closed reading.
    fn differences(&self, direction: Direction) -> Result<Vec<Counterexample>, Undecided> {
        let domain = if self.is_input { Domain::Objects } else { Domain::AnyValue };
        match direction {
            Direction::Narrowed => counterexamples(&self.closed_old, &self.closed_new, domain),
            Direction::Widened => counterexamples(&self.closed_new, &self.closed_old, domain),
        }
    }

    /// Empty only if the change is proved safe.
    fn breaks(&self) -> Result<Vec<Counterexample>, Undecided> {
        let breaks = if self.is_input { self.differences(Direction::Narrowed)? } else { self.output_breaks()? };
        if breaks.is_empty() {
            self.check_safe_as_meant()?;
        }
        Ok(breaks)
    }

    /// Old callers check a result against the old schema as it is written.
    fn output_breaks(&self) -> Result<Vec<Counterexample>, Undecided> {
        // Closing the branches of a `oneOf` can make a schema refuse its own results, which is no change.
        if self.differences(Direction::Widened).is_ok_and(|differences| differences.is_empty()) {
            return Ok(Vec::new());
        }
        counterexamples(&self.closed_new, self.old, Domain::AnyValue)
    }

    /// A proof in the closed reading counts only if it also holds for the schemas as they were meant.
    fn check_safe_as_meant(&self) -> Result<(), Undecided> {
        let old = as_meant(self.old, self.describes);
        let new = as_meant(self.new, self.describes);
        if old == self.closed_old && new == self.closed_new {
            return Ok(());
        }
        let breaks = if self.is_input {
            counterexamples(&old, &new, Domain::Objects)?
        } else if counterexamples(&new, &old, Domain::AnyValue)?.is_empty() {
            Vec::new()
        } else {
            counterexamples(&new, &with_nulls(self.old), Domain::AnyValue)?
        };
        match breaks.first() {
            Some(first) => Err(Undecided::BreaksAsMeant { witness: one_line(&first.witness.to_string(), 160) }),
            None => Ok(()),
        }
    }
}
