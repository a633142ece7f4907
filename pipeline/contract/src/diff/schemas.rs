//! Changes to a tool's input and output schemas.

use census_model::text::one_line;
use census_toolset::schema::Document;
use serde_json::Value;

use super::{Change, Class, Rule, Surface, fields::edit};
use crate::schema::{Facet, Gap, Readings as _, Values, gaps, wording};

pub(super) fn changes(old: &Value, new: &Value) -> Vec<Change> {
    let mut changes = Vec::new();
    for surface in [Surface::InputSchema, Surface::OutputSchema] {
        let was = &old[surface.as_str()];
        let now = &new[surface.as_str()];
        let whole = |rule, class| Change::new(surface, rule, class, "", [&was.to_string(), &now.to_string()]);
        match (surface, was.is_null(), now.is_null()) {
            _ if was == now => {}
            (Surface::OutputSchema, true, _) => changes.push(whole(Rule::OutputSchemaAdded, Class::Compatible)),
            (Surface::OutputSchema, _, true) => changes.push(whole(Rule::OutputSchemaRemoved, Class::Breaking)),
            _ => {
                let [was, now] = [was, now].map(|schema| Document::new(schema.clone()));
                let worded = reworded(surface, &was, &now);
                let found = [asserted(surface, &was.without_notes(), &now.without_notes()), worded].concat();
                changes.extend(found.is_empty().then(|| whole(Rule::SchemaRespelled, Class::Cosmetic)));
                changes.extend(found);
            }
        }
    }
    changes
}

fn reworded(surface: Surface, old: &Document, new: &Document) -> Vec<Change> {
    let Some(edits) = wording::edits(old, new) else {
        return vec![edit(surface, Rule::TextChanged, "", [&old.text(), &new.text()])];
    };
    let change = |wording::Edit { path, keyword, before, after }| {
        let rule = match keyword.as_str() {
            "default" => Rule::DefaultChanged,
            "format" => Rule::FormatChanged,
            _ => Rule::TextChanged,
        };
        edit(surface, rule, &format!("{path}/{keyword}"), [&before, &after])
    };
    edits.into_iter().map(change).collect()
}

fn asserted(surface: Surface, old: &Document, new: &Document) -> Vec<Change> {
    if old == new {
        return Vec::new();
    }
    let texts = [old.text(), new.text()];
    let change = |rule, class, path: &str| Change::new(surface, rule, class, path, [&texts[0], &texts[1]]);
    let closed_old = old.closed();
    let closed_new = new.closed();
    let is_input = surface == Surface::InputSchema;
    let values = if is_input { Values::Objects } else { Values::Any };
    let narrowed = (&closed_old, &closed_new, Rule::narrowing as fn(Facet) -> Rule, Rule::ConstraintAdded);
    let widened = (&closed_new, &closed_old, Rule::widening as fn(Facet) -> Rule, Rule::ConstraintRemoved);
    let (breaks, rule_of_break, harmless) = if is_input {
        (gaps(&closed_old, &closed_new, values), narrowed.2, vec![widened])
    } else {
        // Closing the branches of a `oneOf` can make a schema refuse its own results, which is no change.
        let is_nothing_new = gaps(&closed_new, &closed_old, values).is_ok_and(|gaps| gaps.is_empty());
        (
            if is_nothing_new { Ok(Vec::new()) } else { gaps(&closed_new, old, values) },
            widened.2,
            vec![narrowed, widened],
        )
    };
    let breaks =
        breaks.and_then(|breaks| if breaks.is_empty() { holds_as_meant(surface, old, new) } else { Ok(breaks) });
    let mut changes: Vec<_> = match breaks {
        Ok(breaks) => {
            let proved = |Gap { facet, path, witness }| Change {
                witness: Some(witness),
                ..change(rule_of_break(facet), Class::Breaking, &path)
            };
            breaks.into_iter().map(proved).collect()
        }
        Err(detail) => return vec![Change { detail, ..change(Rule::SchemaUndecided, Class::Undecided, "") }],
    };
    for (sender, receiver, rule_of, vague_rule) in harmless {
        match gaps(sender, receiver, values) {
            // A list of breaks may be cut short, so beside one only a place without any is called harmless.
            Ok(gaps) => {
                for Gap { facet, path, .. } in gaps {
                    if !changes.iter().any(|known| known.path == path) {
                        changes.push(change(rule_of(facet), Class::Compatible, &path));
                    }
                }
            }
            Err(_) if changes.is_empty() => {
                let detail = "it is proved safe, but not proved to mean the same".to_owned();
                changes.push(Change { detail, ..change(vague_rule, Class::Compatible, "") });
            }
            Err(_) => {}
        }
    }
    changes
}

/// A proof in the closed reading counts only if it also holds for the schemas as they were meant.
fn holds_as_meant(surface: Surface, old: &Document, new: &Document) -> Result<Vec<Gap>, String> {
    let meant_old = old.as_meant();
    let meant_new = new.as_meant();
    if meant_old == old.closed() && meant_new == new.closed() {
        return Ok(Vec::new());
    }
    let found = match surface {
        Surface::InputSchema => gaps(&meant_old, &meant_new, Values::Objects)?,
        _ if gaps(&meant_new, &meant_old, Values::Any)?.is_empty() => Vec::new(),
        _ => gaps(&meant_new, &old.with_nulls(), Values::Any)?,
    };
    match found.first() {
        None => Ok(found),
        Some(gap) => Err(format!("it probably breaks for {}", one_line(&gap.witness.to_string(), 160))),
    }
}
