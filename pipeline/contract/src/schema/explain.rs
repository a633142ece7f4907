//! Says where and why a term refuses a value, and gives the term without that one constraint.
//!
//! The cause names the rule of a change. The relaxed term lets the next search find a witness with another cause.

use std::collections::HashSet;

use serde_json::Value;

use super::{
    solve::Solver,
    term::{Term, TermId, Terms},
    types::TypeSet,
};

/// The sort of constraint that refused a value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ConstraintKind {
    Type,
    Enum,
    Required,
    /// A member of that name is not allowed at all.
    Property,
    Bound,
    Pattern,
    Union,
    Other,
}

pub(super) struct Cause {
    pub kind: ConstraintKind,
    /// A JSON Pointer into the schema, as if each `$ref` and union were written out in place.
    pub path: String,
}

pub(super) struct Explanation {
    /// `None` if it could only repeat a cause that was given before.
    pub cause: Option<Cause>,
    /// The term without the constraint that refused.
    pub relaxed: TermId,
}

impl Explanation {
    /// The term as a whole is the cause, so nothing of it is left.
    fn whole_term(kind: ConstraintKind, path: &str) -> Self {
        Self { cause: Some(Cause { kind, path: path.to_owned() }), relaxed: TermId::TRUE }
    }

    /// The same cause, with the term that is left of an enclosing one.
    fn with_relaxed(self, relaxed: TermId) -> Self {
        Self { cause: self.cause, relaxed }
    }
}

/// Escapes a name for use as one step of a JSON Pointer.
pub(super) fn pointer_step(name: &str) -> String {
    name.replace('~', "~0").replace('/', "~1")
}

fn property_path(path: &str, name: &str) -> String {
    format!("{path}/properties/{}", pointer_step(name))
}

#[derive(Default)]
pub(super) struct Explainer {
    /// Recursions that have been looked into. Deeper down they would only repeat their causes.
    entered: HashSet<TermId>,
}

impl Explainer {
    /// The term `id`, which lies at `path`, refuses the value.
    pub fn explain(&mut self, solver: &mut Solver, id: TermId, value: &Value, path: &str) -> Explanation {
        let whole_term = |kind| Explanation::whole_term(kind, path);
        let term = solver.terms.get(id);
        if id.is_negated() {
            return match &*term {
                Term::And(negated_branches) => self.explain_union(solver, negated_branches, value, path),
                _ => whole_term(ConstraintKind::Other),
            };
        }
        match &*term {
            Term::And(parts) => self.explain_conjunction(solver, parts, value, path),
            Term::Recursion(number) => {
                if !self.entered.insert(id) {
                    return Explanation { cause: None, relaxed: TermId::TRUE };
                }
                let definition = solver.terms.definition(*number);
                self.explain(solver, definition, value, path)
            }
            Term::Type(_) => whole_term(ConstraintKind::Type),
            Term::Enum(_) => whole_term(ConstraintKind::Enum),
            Term::Minimum { .. } | Term::Maximum { .. } | Term::MultipleOf(_) | Term::Size { .. } => {
                whole_term(ConstraintKind::Bound)
            }
            Term::Matches(_) => whole_term(ConstraintKind::Pattern),
            Term::UniqueItems | Term::Opaque(_) => whole_term(ConstraintKind::Other),
            Term::Required(name) => Explanation::whole_term(ConstraintKind::Required, &property_path(path, name)),
            Term::Property { name, schema } => {
                let inner = self.explain(solver, *schema, &value[name], &property_path(path, name));
                let relaxed = solver.terms.add(Term::Property { name: name.clone(), schema: inner.relaxed });
                inner.with_relaxed(relaxed)
            }
            &Term::Item { index, schema } => {
                let inner = self.explain(solver, schema, &value[index], &format!("{path}/prefixItems/{index}"));
                let relaxed = solver.terms.add(Term::Item { index, schema: inner.relaxed });
                inner.with_relaxed(relaxed)
            }
            &Term::Items { from, schema } => {
                let mut items = value.as_array().into_iter().flatten().skip(from);
                let refused = items.find(|item| solver.holds(schema, item) != Some(true)).unwrap_or(&Value::Null);
                let inner = self.explain(solver, schema, refused, &format!("{path}/items"));
                let relaxed = solver.terms.add(Term::Items { from, schema: inner.relaxed });
                inner.with_relaxed(relaxed)
            }
            &Term::Members { names, schema } => self.explain_members(solver, names, schema, value, path),
        }
    }

    fn explain_conjunction(&mut self, solver: &mut Solver, parts: &[TermId], value: &Value, path: &str) -> Explanation {
        let Some(index) = refusing_part(solver, parts, value) else {
            return Explanation::whole_term(ConstraintKind::Other, path);
        };
        let inner = self.explain(solver, parts[index], value, path);
        // Once the type is wrong, nothing else at this place is news.
        if inner.cause.as_ref().is_some_and(|cause| cause.kind == ConstraintKind::Type && cause.path == path) {
            return inner.with_relaxed(TermId::TRUE);
        }
        let mut parts = parts.to_vec();
        parts[index] = inner.relaxed;
        inner.with_relaxed(solver.terms.and(parts))
    }

    /// Goes into the one branch that was meant for such a value, if there is just one.
    fn explain_union(&mut self, solver: &mut Solver, negated: &[TermId], value: &Value, path: &str) -> Explanation {
        // A union of no branches is the schema `false`.
        if negated.is_empty() {
            return Explanation::whole_term(ConstraintKind::Other, path);
        }
        let mut branches: Vec<_> = negated.iter().map(|part| part.not()).collect();
        let mut meant: Vec<_> =
            (0..branches.len()).filter(|&index| has_type_of(solver, branches[index], value)).collect();
        if meant.len() > 1 {
            meant.retain(|&index| has_tags_of(solver, branches[index], value));
        }
        let [index] = meant[..] else {
            let is_type_allowed = branches.iter().any(|branch| has_type_of(solver, *branch, value));
            let kind = if is_type_allowed { ConstraintKind::Union } else { ConstraintKind::Type };
            return Explanation::whole_term(kind, path);
        };
        let inner = self.explain(solver, branches[index], value, path);
        branches[index] = inner.relaxed;
        inner.with_relaxed(solver.terms.or(branches))
    }

    fn explain_members(
        &mut self,
        solver: &mut Solver,
        names: TermId,
        schema: TermId,
        value: &Value,
        path: &str,
    ) -> Explanation {
        let refused = value.as_object().into_iter().flatten().find(|(name, member)| {
            solver.holds_for_name(names, name) != Some(false) && solver.holds(schema, member) != Some(true)
        });
        let Some((name, member)) = refused else { return Explanation::whole_term(ConstraintKind::Other, path) };
        let additional_path = format!("{path}/additionalProperties");
        if schema != TermId::FALSE {
            let inner = self.explain(solver, schema, member, &additional_path);
            let relaxed = solver.terms.add(Term::Members { names, schema: inner.relaxed });
            return inner.with_relaxed(relaxed);
        }
        // A name that the search made up stands for any name.
        if !solver.terms.is_declared(name) {
            return Explanation::whole_term(ConstraintKind::Property, &additional_path);
        }
        // Only this name is let in, so that each removed property is reported.
        let is_this_name = solver.terms.enumeration([name.as_str()]);
        let other_names = solver.terms.and([names, is_this_name.not()]);
        Explanation {
            cause: Some(Cause { kind: ConstraintKind::Property, path: property_path(path, name) }),
            relaxed: solver.terms.add(Term::Members { names: other_names, schema: TermId::FALSE }),
        }
    }
}

/// The index of the part to blame. A plain refusal comes before an unknown one, and then a wrong type before all else.
fn refusing_part(solver: &Solver, parts: &[TermId], value: &Value) -> Option<usize> {
    let ranked = parts.iter().enumerate().filter_map(|(index, part)| {
        let is_type = matches!(*solver.terms.get(*part), Term::Type(_));
        let rank = match (solver.holds(*part, value), is_type) {
            (Some(true), _) => return None,
            (Some(false), true) => 0,
            (Some(false), false) => 1,
            (None, true) => 2,
            (None, false) => 3,
        };
        Some((rank, index))
    });
    ranked.min().map(|(_, index)| index)
}

/// Whether the value has a type that the branch allows. A branch for integers was meant for a fraction too.
fn has_type_of(solver: &Solver, branch: TermId, value: &Value) -> bool {
    conjuncts(&solver.terms, branch).into_iter().all(|part| match *solver.terms.get(part) {
        Term::Type(types) if types.overlaps(TypeSet::NUMBER) && value.is_number() => true,
        Term::Type(_) => solver.holds(part, value) != Some(false),
        _ => true,
    })
}

/// Whether the value has the constants by which the branch is told from the others.
fn has_tags_of(solver: &Solver, branch: TermId, value: &Value) -> bool {
    let mut tags = conjuncts(&solver.terms, branch).into_iter().filter(|part| is_tag(&solver.terms, *part));
    tags.all(|tag| solver.holds(tag, value) != Some(false))
}

/// An enum, or a property that is one.
fn is_tag(terms: &Terms, id: TermId) -> bool {
    let is_enum = |id: TermId| matches!(*terms.get(id), Term::Enum(_));
    match *terms.get(id) {
        Term::Property { schema, .. } => conjuncts(terms, schema).into_iter().any(is_enum),
        _ => is_enum(id),
    }
}

/// [`Terms::conjuncts`], looking through a recursion at the top.
fn conjuncts(terms: &Terms, id: TermId) -> Vec<TermId> {
    match *terms.get(id) {
        Term::Recursion(number) if !id.is_negated() => conjuncts(terms, terms.definition(number)),
        _ => terms.conjuncts(id),
    }
}
