//! Which parts of a served card a signature says nothing about, because its form leaves them out.
//!
//! A path is made of the names that A2A defines. `*` stands for one that the server chose, so a row holds none of its text.

use std::collections::BTreeSet;

use census_model::json::Json;
use serde_json::Value;

use super::{
    SignedForm, form, legacy,
    proto::{CARD, Holds},
};

/// Paths such as `url`, `skills.security` and `securitySchemes.*.type`.
pub(super) fn uncovered(card: Json<'_>, signed_form: SignedForm) -> BTreeSet<String> {
    let mut paths = BTreeSet::new();
    if let (Some(served), Some(signed)) = (form::body(card, SignedForm::AsServed), form::body(card, signed_form)) {
        compare(&served, &signed, Holds::Message(CARD), &[], &mut paths);
    }
    paths
}

fn compare(served: &Value, signed: &Value, holds: Holds, path: &[&str], paths: &mut BTreeSet<String>) {
    match (served, signed, holds) {
        _ if served == signed => {}
        (Value::Array(items), Value::Array(signed_items), _) if items.len() == signed_items.len() => {
            for (item, signed_item) in items.iter().zip(signed_items) {
                compare(item, signed_item, holds, path, paths);
            }
        }
        (Value::Object(members), Value::Object(signed_members), Holds::Message(_) | Holds::MapOf(_)) => {
            for (name, member) in members {
                let (step, member_holds) = step_to(name, holds);
                let member_path = [path, &[step]].concat();
                match signed_members.get(name) {
                    Some(signed_member) => compare(member, signed_member, member_holds, &member_path, paths),
                    None => {
                        paths.insert(member_path.join("."));
                    }
                }
            }
        }
        // A list has lost an item, or something is gone from a value whose names are the server's own.
        _ => {
            paths.insert(path.join("."));
        }
    }
}

/// What a path calls a member of something that holds `parent`, and what that member holds.
fn step_to(name: &str, parent: Holds) -> (&'static str, Holds) {
    let fields = match parent {
        Holds::MapOf(message) => return ("*", Holds::Message(message)),
        Holds::Message(message) => message,
        Holds::PlainValue => &[],
    };
    if let Some(field) = fields.iter().find(|field| field.name == name) {
        return (field.name, field.holds);
    }
    let legacy_name = legacy::NAMES.into_iter().find(|known| *known == name);
    (legacy_name.unwrap_or("*"), Holds::PlainValue)
}
