//! Finds the changes to a tool's text and hints: every field but its two schemas.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Change, Class, Rule, Subject, Surface, edit};

/// The normal form leaves out a hint at its default, and each default is the cautious one. So one of these that is
/// present in the new tool has moved toward running without approval.
const SAFETY_HINTS: [&str; 4] = ["readOnlyHint", "idempotentHint", "destructiveHint", "openWorldHint"];

pub(super) fn changes(old_tool: &Value, new_tool: &Value) -> Vec<Change> {
    let mut changes = Vec::new();
    for field in differing_keys(old_tool, new_tool) {
        let old = &old_tool[field];
        let new = &new_tool[field];
        match field {
            "inputSchema" | "outputSchema" => {}
            // Old hints that are not an object count as none, so hints that take their place are still reported.
            "annotations" | "execution" if new.is_object() || (new.is_null() && old.is_object()) => {
                for hint in differing_keys(old, new) {
                    changes.push(hint_change(field, hint, &old[hint], new));
                }
            }
            _ => {
                let subject = Subject { before: &text_of(old), after: &text_of(new) };
                changes.push(wording_change(Surface::Description, Rule::TextChanged, &format!("/{field}"), subject));
            }
        }
    }
    changes
}

/// In order. A member that is absent counts as null.
pub(super) fn differing_keys<'a>(old: &'a Value, new: &'a Value) -> BTreeSet<&'a str> {
    let keys = [old, new].into_iter().filter_map(Value::as_object).flat_map(|object| object.keys());
    keys.map(String::as_str).filter(|key| old[key] != new[key]).collect()
}

pub(super) fn text_of(value: &Value) -> String {
    if value.is_null() { String::new() } else { value.to_string() }
}

fn hint_change(field: &str, hint: &str, old: &Value, new_hints: &Value) -> Change {
    let new = &new_hints[hint];
    let path = format!("/{field}/{hint}");
    let subject = Subject { before: &text_of(old), after: &text_of(new) };
    if hint == "title" {
        return wording_change(Surface::Description, Rule::TextChanged, &path, subject);
    }
    let change = |rule, class| Change { class, ..wording_change(Surface::Annotations, rule, &path, subject) };
    if field == "annotations"
        && new_hints["readOnlyHint"] == true
        && matches!(hint, "destructiveHint" | "idempotentHint")
    {
        change(Rule::HintIdle, Class::Cosmetic)
    } else if field == "annotations" && SAFETY_HINTS.contains(&hint) && !new.is_null() {
        change(Rule::HintRelaxed, Class::ApprovalRisk)
    } else if field == "execution" && hint == "taskSupport" && new == "required" {
        change(Rule::TaskRequired, Class::Undecided)
    } else {
        change(Rule::HintChanged, Class::Wording)
    }
}

/// A change of wording, whose detail shows each edit.
pub(super) fn wording_change(surface: Surface, rule: Rule, path: &str, subject: Subject<'_>) -> Change {
    let Subject { before, after } = subject;
    let [old_text, new_text] =
        [before, after].map(|json| serde_json::from_str(json).unwrap_or_else(|_| json.to_owned()));
    Change {
        detail: if old_text == new_text { edit::marked(before, after) } else { edit::marked(&old_text, &new_text) },
        digits_only: rule == Rule::TextChanged && with_numbers_zeroed(before) == with_numbers_zeroed(after),
        ..Change::new(surface, rule, Class::Wording, path, subject)
    }
}

/// With one `0` in place of each run of digits.
fn with_numbers_zeroed(text: &str) -> String {
    let mut zeroed = String::new();
    for character in text.chars() {
        if !character.is_ascii_digit() {
            zeroed.push(character);
        } else if !zeroed.ends_with('0') {
            zeroed.push('0');
        }
    }
    zeroed
}
