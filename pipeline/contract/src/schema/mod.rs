//! Decides whether one JSON Schema allows a value that another refuses.
//!
//! Both become [`term`]s. The [`solve`]r looks for a value that satisfies one and not the other, so one search gives
//! either a witness or the proof that there is none. A real validator has the last word on every witness.

mod arrays;
mod blame;
mod compile;
mod eval;
mod numbers;
mod objects;
mod pattern;
mod reading;
mod solve;
mod strings;
mod term;
pub(crate) mod wording;

pub(crate) use blame::Facet;
use census_toolset::schema::Document;
pub(crate) use reading::Readings;
use serde_json::Value;

use self::{
    blame::Blamer,
    solve::{Found, Solver},
    term::{Kinds, Term, Terms},
};

/// Steps of search for one pair of schemas in one direction.
const MAX_STEPS: u64 = 3_000_000;
const MAX_GAPS: usize = 50;

/// A value that the first schema allows and the second refuses, and where and why it is refused.
pub(crate) struct Gap {
    pub facet: Facet,
    pub path: String,
    pub witness: Value,
}

/// Which values matter.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Values {
    Objects,
    Any,
}

/// Fails if the schema would make a validator loop or explode.
pub(crate) fn check_bounded(document: &Document) -> Result<(), String> {
    compile::compile(document, &mut Terms::default()).map(drop)
}

/// Empty if `receiver` provably takes all that `sender` allows. An error says why that could not be decided.
pub(crate) fn gaps(sender: &Document, receiver: &Document, values: Values) -> Result<Vec<Gap>, String> {
    let mut terms = Terms::default();
    let mut sent = compile::compile(sender, &mut terms)?;
    let mut taken = compile::compile(receiver, &mut terms)?;
    if values == Values::Objects {
        let object = terms.add(Term::Type(Kinds::OBJECT));
        sent = terms.and([sent, object]);
    }
    let validators = (sender.validator()?, receiver.validator()?);
    let whole = [sent, taken.not()];
    let is_local = !sender.has_remote_ref() && !receiver.has_remote_ref();
    let mut solver = Solver::new(terms, MAX_STEPS);
    let mut blamer = Blamer::default();
    let mut gaps = Vec::<Gap>::new();
    let mut unexplained = None;
    for _ in 0..4 * MAX_GAPS {
        let witness = match solver.solve(&[sent, taken.not()]) {
            Found::Nothing if gaps.is_empty() && unexplained.is_none() => return Ok(gaps),
            Found::Value(value) | Found::Perhaps(Some(value)) => value,
            Found::Nothing | Found::Perhaps(None) => break,
        };
        // The validator sees a remote schema as one that takes anything, so the witness must not depend on it.
        let is_confirmed = (is_local || solver.holds_all(&whole, &witness) == Some(true))
            && validators.0.is_valid(&witness)
            && !validators.1.is_valid(&witness);
        if !is_confirmed {
            break;
        }
        // Waiving what refused this witness lets the next search find another gap.
        let (cause, waived) = blamer.waive(&mut solver, taken, &witness);
        match cause {
            None => _ = unexplained.get_or_insert(witness),
            Some((facet, path)) if gaps.iter().any(|gap| gap.facet == facet && gap.path == path) => {}
            Some((facet, path)) => gaps.push(Gap { facet, path, witness }),
        }
        if std::mem::replace(&mut taken, waived) == waived || gaps.len() == MAX_GAPS {
            break;
        }
    }
    gaps.extend(unexplained.filter(|_| gaps.is_empty()).map(|witness| Gap {
        facet: Facet::Other,
        path: String::new(),
        witness,
    }));
    match (gaps.is_empty(), solver.is_spent()) {
        (false, _) => Ok(gaps),
        (true, true) => Err("comparing the schemas takes more than the limit of 3,000,000 steps".to_owned()),
        (true, false) if !is_local => Err("the change involves a remote $ref, which is never fetched".to_owned()),
        (true, false) => Err("the change could be neither proved safe nor shown to break".to_owned()),
    }
}

#[cfg(test)]
mod tests;
