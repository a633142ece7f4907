//! Changes to a tool's text and hints.

use std::collections::BTreeSet;

use census_model::text::one_line;
use serde_json::Value;

use super::{Change, Class, Rule, Surface};

/// The normal form leaves out a hint at its default, and each default is the cautious one.
const SAFETY_HINTS: [&str; 4] = ["readOnlyHint", "idempotentHint", "destructiveHint", "openWorldHint"];
const CONTEXT_CHARACTERS: usize = 24;

pub(super) fn changes(old: &Value, new: &Value) -> Vec<Change> {
    let mut changes = Vec::new();
    for (field, was, now) in differing(old, new) {
        match field {
            "inputSchema" | "outputSchema" => {}
            "annotations" | "execution" if [was, now].iter().all(|it| it.is_object() || it.is_null()) => {
                changes.extend(differing(was, now).map(|(hint, was, now)| hint_change(field, hint, was, now)));
            }
            // Hints that take the place of something unreadable are news all the same.
            "annotations" | "execution" if now.is_object() => {
                changes.extend(differing(&Value::Null, now).map(|(hint, was, now)| hint_change(field, hint, was, now)));
            }
            _ => changes.push(edit(
                Surface::Description,
                Rule::TextChanged,
                &format!("/{field}"),
                [&text(was), &text(now)],
            )),
        }
    }
    changes
}

fn differing<'a>(old: &'a Value, new: &'a Value) -> impl Iterator<Item = (&'a str, &'a Value, &'a Value)> {
    let keys: BTreeSet<_> = [old, new].into_iter().filter_map(Value::as_object).flat_map(|it| it.keys()).collect();
    keys.into_iter().map(|key| (key.as_str(), &old[key], &new[key])).filter(|(_, was, now)| was != now)
}

fn text(value: &Value) -> String {
    if value.is_null() { String::new() } else { value.to_string() }
}

fn hint_change(field: &str, hint: &str, was: &Value, now: &Value) -> Change {
    let (surface, rule, class) = match (field, hint) {
        (_, "title") => (Surface::Description, Rule::TextChanged, Class::Wording),
        ("annotations", _) if SAFETY_HINTS.contains(&hint) && !now.is_null() => {
            (Surface::Annotations, Rule::HintRelaxed, Class::ApprovalRisk)
        }
        ("execution", "taskSupport") if now == "required" => {
            (Surface::Annotations, Rule::TaskRequired, Class::Undecided)
        }
        _ => (Surface::Annotations, Rule::HintChanged, Class::Wording),
    };
    Change { class, ..edit(surface, rule, &format!("/{field}/{hint}"), [&text(was), &text(now)]) }
}

/// A change of wording, whose detail shows the part that differs. An empty side is absent.
pub(super) fn edit(surface: Surface, rule: Rule, path: &str, sides: [&str; 2]) -> Change {
    let [before, after] = sides.map(|side| side.chars().collect::<Vec<_>>());
    let skipped = before.iter().zip(&after).take_while(|(a, b)| a == b).count().saturating_sub(CONTEXT_CHARACTERS);
    let [shown_before, shown_after] = [&before, &after].map(|side| match side.len() {
        0 => "(none)".to_owned(),
        _ => format!("{}{}", if skipped > 0 { "…" } else { "" }, one_line(&String::from_iter(&side[skipped..]), 100)),
    });
    let [words_before, words_after] = sides.map(|side| {
        let mut words: Vec<_> = side.chars().map(|c| if c.is_ascii_digit() { '0' } else { c }).collect();
        words.dedup_by(|a, b| (*a, *b) == ('0', '0'));
        words
    });
    Change {
        detail: format!("{shown_before} became {shown_after}"),
        digits_only: rule == Rule::TextChanged && words_before == words_after,
        ..Change::new(surface, rule, Class::Wording, path, sides)
    }
}
