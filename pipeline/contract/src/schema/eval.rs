//! Checks a value against a term, in three-valued logic.
//!
//! `None` means that it is not known: the term is opaque, validators disagree on it, or the budget is spent.

use std::collections::HashSet;

use serde_json::Value;

use super::{
    numbers::is_multiple,
    solve::Solver,
    term::{Term, TermId},
    types::TypeSet,
};

impl Solver {
    pub fn holds_all(&self, ids: &[TermId], value: &Value) -> Option<bool> {
        all(ids.iter().map(|id| self.holds(*id, value)))
    }

    pub fn holds(&self, id: TermId, value: &Value) -> Option<bool> {
        let term = self.terms.get(id);
        if !term.applies_to().overlaps(TypeSet::of(value)) {
            return Some(!id.is_negated());
        }
        self.budget.try_enter()?;
        let holds = self.term_holds(&term, value);
        self.budget.leave();
        Some(holds? != id.is_negated())
    }

    /// For a term about the names of members.
    pub fn holds_for_name(&self, id: TermId, name: &str) -> Option<bool> {
        self.holds(id, &Value::from(name))
    }

    /// The value is of a type to which the term applies. Checks that grow with the value take steps in proportion.
    fn term_holds(&self, term: &Term, value: &Value) -> Option<bool> {
        match term {
            Term::And(parts) => self.holds_all(parts, value),
            Term::Recursion(number) => self.holds(self.terms.definition(*number), value),
            Term::Type(types) => Some(types.overlaps(TypeSet::of(value))),
            Term::Enum(values) => {
                self.budget.try_spend(values.len() / 16)?;
                Some(values.contains(value))
            }
            Term::Minimum { bound, inclusive: true } => Some(value.as_f64()? >= bound.get()),
            Term::Minimum { bound, inclusive: false } => Some(value.as_f64()? > bound.get()),
            Term::Maximum { bound, inclusive: true } => Some(value.as_f64()? <= bound.get()),
            Term::Maximum { bound, inclusive: false } => Some(value.as_f64()? < bound.get()),
            Term::MultipleOf(step) => is_multiple(value.as_f64()?, step.get()),
            Term::Size { min, max, .. } => {
                let size = size(value);
                self.budget.try_spend(size / 256)?;
                Some((*min..=*max).contains(&(size as u64)))
            }
            Term::Matches(pattern) => {
                self.budget.try_spend(50 + size(value))?;
                pattern.is_match(value.as_str()?)
            }
            Term::Item { index, schema } => self.holds_if_present(*schema, value.get(index)),
            Term::Items { from, schema } => {
                all(value.as_array()?.iter().skip(*from).map(|item| self.holds(*schema, item)))
            }
            Term::UniqueItems => {
                let items = value.as_array()?;
                self.budget.try_spend(items.len())?;
                Some(items.iter().collect::<HashSet<_>>().len() == items.len())
            }
            Term::Required(name) => Some(value.get(name).is_some()),
            Term::Property { name, schema } => self.holds_if_present(*schema, value.get(name)),
            Term::Members { names, schema } => {
                all(value.as_object()?.iter().map(|(name, member)| self.member_holds(*names, *schema, name, member)))
            }
            Term::Opaque(_) => None,
        }
    }

    fn holds_if_present(&self, id: TermId, value: Option<&Value>) -> Option<bool> {
        match value {
            Some(value) => self.holds(id, value),
            None => Some(true),
        }
    }

    /// Either the name is not one of `names`, or the value satisfies the schema.
    fn member_holds(&self, names: TermId, schema: TermId, name: &str, value: &Value) -> Option<bool> {
        let is_covered = self.holds_for_name(names, name);
        if is_covered == Some(false) {
            return Some(true);
        }
        match self.holds(schema, value) {
            Some(false) if is_covered.is_none() => None,
            verdict => verdict,
        }
    }
}

/// The conjunction of verdicts. It goes on past an unknown one, since one plain refusal decides.
fn all(verdicts: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let mut so_far = Some(true);
    for verdict in verdicts {
        match verdict {
            Some(true) => {}
            Some(false) => return Some(false),
            None => so_far = None,
        }
    }
    so_far
}

fn size(value: &Value) -> usize {
    match value {
        Value::String(text) => text.chars().count(),
        Value::Array(items) => items.len(),
        Value::Object(members) => members.len(),
        _ => 0,
    }
}
