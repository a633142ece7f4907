//! Whether a value satisfies a term. `None` means that it is not known.

use std::collections::HashSet;

use serde_json::Value;

use super::{
    numbers::is_multiple,
    solve::Solver,
    term::{Id, Kinds, Term},
};

/// Goes on past an unknown, since one plain refusal decides.
fn all(verdicts: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let mut so_far = Some(true);
    for verdict in verdicts {
        match verdict {
            Some(false) => return verdict,
            None => so_far = None,
            Some(true) => {}
        }
    }
    so_far
}

impl Solver {
    pub fn holds_all(&self, ids: &[Id], value: &Value) -> Option<bool> {
        all(ids.iter().map(|id| self.holds(*id, value)))
    }

    pub fn holds(&self, id: Id, value: &Value) -> Option<bool> {
        let term = self.terms.get(id);
        if !term.subject().has(Kinds::of(value)) {
            return Some(!id.is_negated());
        }
        self.deeper(|| self.term_holds(&term, value))?.map(|holds| holds != id.is_negated())
    }

    fn term_holds(&self, term: &Term, value: &Value) -> Option<bool> {
        let items = || value.as_array().into_iter().flatten();
        match term {
            Term::And(parts) => self.holds_all(parts, value),
            Term::Recursion(number) => self.holds(self.terms.meaning(*number), value),
            Term::Type(kinds) => Some(kinds.has(Kinds::of(value))),
            Term::Enum(values) => self.spend(values.len() / 16).then(|| values.contains(value)),
            Term::Above(bound, is_allowed) => {
                value.as_f64().map(|it| it > bound.get() || (*is_allowed && it == bound.get()))
            }
            Term::Below(bound, is_allowed) => {
                value.as_f64().map(|it| it < bound.get() || (*is_allowed && it == bound.get()))
            }
            Term::MultipleOf(step) => is_multiple(value.as_f64()?, step.get()),
            Term::Size(_, least, most) => {
                self.spend(size(value) / 256).then(|| (*least..=*most).contains(&(size(value) as u64)))
            }
            Term::Matches(pattern) => self.spend(50 + size(value)).then(|| pattern.is_match(value.as_str()?))?,
            Term::Item(index, item) => value.get(index).map_or(Some(true), |value| self.holds(*item, value)),
            Term::Items(from, item) => all(items().skip(*from).map(|value| self.holds(*item, value))),
            Term::Unique => self.spend(size(value)).then(|| items().collect::<HashSet<_>>().len() == size(value)),
            Term::Required(name) => Some(value.get(name).is_some()),
            Term::Property(name, part) => value.get(name).map_or(Some(true), |value| self.holds(*part, value)),
            Term::Members(names, part) => all(value.as_object()?.iter().map(|(name, value)| {
                let is_covered = self.holds(*names, &name.as_str().into());
                all([is_covered].into_iter().chain(std::iter::once_with(|| self.holds(part.not(), value))))
                    .map(|it| !it)
            })),
            Term::Opaque(_) => None,
        }
    }
}

fn size(value: &Value) -> usize {
    match value {
        Value::String(text) => text.chars().count(),
        Value::Array(items) => items.len(),
        Value::Object(members) => members.len(),
        _ => 0,
    }
}
