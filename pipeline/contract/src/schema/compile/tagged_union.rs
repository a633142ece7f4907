//! Recognises a `oneOf` whose branches a tag tells apart. No value fits two of them, so it means the same as `anyOf`,
//! and the costly "at most one" can be left out.

use std::{collections::HashSet, rc::Rc};

use serde_json::Value;

use crate::schema::{
    term::{Term, TermId, Terms},
    types::TypeSet,
};

/// Whether all branches are objects that require one property, and no two allow the same value for it.
pub(super) fn is_tagged_union(terms: &Terms, branches: &[TermId]) -> bool {
    let Some(first) = branches.first() else { return false };
    asserted_terms(terms, *first).iter().any(|term| match &**term {
        Term::Required(name) => is_tagged_by(terms, branches, name),
        _ => false,
    })
}

fn is_tagged_by(terms: &Terms, branches: &[TermId], name: &str) -> bool {
    let mut seen = HashSet::new();
    for branch in branches {
        let Some(tags) = tag_values(terms, *branch, name) else { return false };
        for tag in tags {
            if !seen.insert(tag) {
                return false;
            }
        }
    }
    true
}

/// The values that a branch allows for the property. `None` unless it is an object that requires one of a list.
fn tag_values(terms: &Terms, branch: TermId, tag: &str) -> Option<Vec<Value>> {
    let asserted = asserted_terms(terms, branch);
    let is_object = asserted.iter().any(|term| **term == Term::Type(TypeSet::OBJECT));
    let requires_tag = asserted.iter().any(|term| matches!(&**term, Term::Required(name) if name == tag));
    if !is_object || !requires_tag {
        return None;
    }
    asserted.iter().find_map(|term| match &**term {
        Term::Property { name, schema } if name == tag => enum_values(terms, *schema),
        _ => None,
    })
}

fn enum_values(terms: &Terms, schema: TermId) -> Option<Vec<Value>> {
    asserted_terms(terms, schema).iter().find_map(|term| match &**term {
        Term::Enum(values) => Some(values.clone()),
        _ => None,
    })
}

/// The parts of a conjunction that are not negated.
fn asserted_terms(terms: &Terms, id: TermId) -> Vec<Rc<Term>> {
    terms.conjuncts(id).into_iter().filter(|part| !part.is_negated()).map(|part| terms.get(part)).collect()
}
