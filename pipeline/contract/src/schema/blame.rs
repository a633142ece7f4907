//! Says where and why a term refuses a value, and waives just that.

use std::collections::HashSet;

use serde_json::Value;

use super::{
    solve::Solver,
    term::{Id, Kinds, Term},
};

/// The sort of constraint that refused, from the one that says most about a change to the one that says least.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Facet {
    Type,
    Enum,
    Required,
    Property,
    Bound,
    Pattern,
    Union,
    Other,
}

/// With a path as a JSON Pointer into the schema, were each `$ref` and union written out in place.
type Cause = (Facet, String);

pub(super) fn property_path(path: &str, name: &str) -> String {
    format!("{path}/properties/{}", name.replace('~', "~0").replace('/', "~1"))
}

#[derive(Default)]
pub(super) struct Blamer {
    /// Recursions that have been looked into. Deeper down they would only repeat their causes.
    entered: HashSet<Id>,
}

impl Blamer {
    /// The cause, unless it repeats one, and the term without it.
    pub fn waive(&mut self, solver: &mut Solver, id: Id, value: &Value) -> (Option<Cause>, Id) {
        self.within(solver, id, value, "")
    }

    fn within(&mut self, solver: &mut Solver, id: Id, value: &Value, path: &str) -> (Option<Cause>, Id) {
        let here = |facet| (Some((facet, path.to_owned())), Id::TRUE);
        let term = solver.terms.get(id);
        match &*term {
            Term::And(parts) if id.is_negated() => self.union(solver, parts, value, path),
            _ if id.is_negated() => here(Facet::Other),
            Term::And(parts) => {
                let Some(index) = failing_part(solver, parts, value) else { return here(Facet::Other) };
                let (cause, waived) = self.within(solver, parts[index], value, path);
                // Once the type is wrong, nothing else at this place is news.
                if cause.as_ref().is_some_and(|(facet, at)| *facet == Facet::Type && at == path) {
                    return (cause, Id::TRUE);
                }
                (cause, solver.terms.and(replaced(parts, index, waived)))
            }
            Term::Recursion(_) if !self.entered.insert(id) => (None, Id::TRUE),
            Term::Recursion(number) => self.within(solver, solver.terms.meaning(*number), value, path),
            Term::Type(_) => here(Facet::Type),
            Term::Enum(_) => here(Facet::Enum),
            Term::Above(..) | Term::Below(..) | Term::MultipleOf(_) | Term::Size(..) => here(Facet::Bound),
            Term::Matches(_) => here(Facet::Pattern),
            Term::Unique | Term::Opaque(_) => here(Facet::Other),
            Term::Required(name) => (Some((Facet::Required, property_path(path, name))), Id::TRUE),
            Term::Property(name, part) => {
                self.inside(solver, *part, value.get(name), property_path(path, name), &|it| {
                    Term::Property(name.clone(), it)
                })
            }
            Term::Item(index, item) => {
                self.inside(solver, *item, value.get(index), format!("{path}/prefixItems/{index}"), &|it| {
                    Term::Item(*index, it)
                })
            }
            Term::Items(from, item) => {
                let mut items = value.as_array().into_iter().flatten().skip(*from);
                let failing = items.find(|value| solver.holds(*item, value) != Some(true));
                self.inside(solver, *item, failing, format!("{path}/items"), &|it| Term::Items(*from, it))
            }
            Term::Members(names, part) => {
                let fails = |(name, value): &(&String, &Value)| {
                    solver.holds(*names, &name.as_str().into()) != Some(false)
                        && solver.holds(*part, value) != Some(true)
                };
                let Some((name, member)) = value.as_object().into_iter().flatten().find(fails) else {
                    return here(Facet::Other);
                };
                if *part != Id::FALSE {
                    let path = format!("{path}/additionalProperties");
                    return self.inside(solver, *part, Some(member), path, &|it| Term::Members(*names, it));
                }
                if !solver.terms.declares(name) {
                    return (Some((Facet::Property, format!("{path}/additionalProperties"))), Id::TRUE);
                }
                let others = [*names, solver.terms.one_of_these([name.as_str()]).not()];
                let waived = Term::Members(solver.terms.and(others), Id::FALSE);
                (Some((Facet::Property, property_path(path, name))), solver.terms.add(waived))
            }
        }
    }

    fn inside(
        &mut self,
        solver: &mut Solver,
        part: Id,
        value: Option<&Value>,
        path: String,
        wrap: &dyn Fn(Id) -> Term,
    ) -> (Option<Cause>, Id) {
        let (cause, waived) = self.within(solver, part, value.unwrap_or(&Value::Null), &path);
        (cause, solver.terms.add(wrap(waived)))
    }

    /// Goes into the one branch that was meant for such a value, if there is just one.
    fn union(&mut self, solver: &mut Solver, negated: &[Id], value: &Value, path: &str) -> (Option<Cause>, Id) {
        let branches: Vec<_> = negated.iter().map(|part| part.not()).collect();
        let mut fitting: Vec<_> =
            (0..branches.len()).filter(|at| fits(solver, branches[*at], value, is_type)).collect();
        if fitting.len() > 1 {
            fitting.retain(|at| fits(solver, branches[*at], value, is_tag));
        }
        let (Some(&index), None) = (fitting.first(), fitting.get(1)) else {
            let has_its_type = branches.iter().any(|branch| fits(solver, *branch, value, is_type));
            let facet = if has_its_type || branches.is_empty() { Facet::Union } else { Facet::Type };
            return (Some((if branches.is_empty() { Facet::Other } else { facet }, path.to_owned())), Id::TRUE);
        };
        let (cause, waived) = self.within(solver, branches[index], value, path);
        (cause, solver.terms.or(replaced(&branches, index, waived)))
    }
}

fn replaced(parts: &[Id], index: usize, new: Id) -> Vec<Id> {
    parts.iter().enumerate().map(|(at, part)| if at == index { new } else { *part }).collect()
}

/// A plain refusal comes before an unknown one, and a wrong type before all else.
fn failing_part(solver: &Solver, parts: &[Id], value: &Value) -> Option<usize> {
    let verdicts = parts.iter().enumerate().map(|(index, part)| (solver.holds(*part, value), index));
    let rank = |(verdict, index): &(Option<bool>, usize)| {
        (verdict.is_none(), !is_type(solver, &solver.terms.get(parts[*index])))
    };
    verdicts.filter(|(verdict, _)| *verdict != Some(true)).min_by_key(rank).map(|(_, index)| index)
}

fn is_type(_: &Solver, term: &Term) -> bool {
    matches!(term, Term::Type(_))
}

/// A constant, or a property that is one, by which a union's branches are told apart.
fn is_tag(solver: &Solver, term: &Term) -> bool {
    match term {
        Term::Enum(_) => true,
        Term::Property(_, part) => {
            conjuncts(solver, *part).iter().any(|it| matches!(*solver.terms.get(*it), Term::Enum(_)))
        }
        _ => false,
    }
}

fn conjuncts(solver: &Solver, id: Id) -> Vec<Id> {
    match &*solver.terms.get(id) {
        Term::Recursion(number) if !id.is_negated() => conjuncts(solver, solver.terms.meaning(*number)),
        _ => solver.terms.conjuncts(id),
    }
}

/// Whether the value passes those parts of a branch that `matters` picks.
fn fits(solver: &Solver, branch: Id, value: &Value, matters: fn(&Solver, &Term) -> bool) -> bool {
    let is_near_miss = |part: &Id| {
        matches!(*solver.terms.get(*part), Term::Type(kinds) if kinds.has(Kinds::NUMBER)) && value.is_number()
    };
    let parts = conjuncts(solver, branch).into_iter().filter(|part| matters(solver, &solver.terms.get(*part)));
    parts.filter(|part| !is_near_miss(part)).all(|part| solver.holds(part, value) != Some(false))
}
