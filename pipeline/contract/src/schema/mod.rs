//! Decides whether one JSON Schema allows a value that another refuses.
//!
//! 1. [`compile`] turns both schemas into logical formulas over a JSON value, which [`term`] defines.
//! 2. [`solve`] looks for a value that satisfies the first and not the second. One search thus gives either such a
//!    value, called a witness, or the proof that there is none. [`strings`], [`numbers`], [`arrays`] and [`objects`]
//!    build the candidates, and [`eval`] checks them.
//! 3. A real validator has the last word on every witness.
//! 4. [`explain`] names the constraint that refused the witness and drops it, so the next search finds another.
//!
//! For example, `{"maximum": 9}` against `{"maximum": 5}` is the goal "at most 9, and not at most 5". The witness is 6,
//! and the cause is a bound.
//!
//! The search is deterministic, and witnesses are published. They depend on the order in which terms are made, since
//! ids are sorted, and on how steps are counted against the limit.
//!
//! Beside this, [`reading`] rewrites a schema to what its senders really send, and [`wording`] compares its text.

mod arrays;
mod budget;
mod compile;
mod eval;
mod explain;
pub(crate) mod generated;
mod numbers;
mod objects;
mod pattern;
pub(crate) mod reading;
mod solution;
mod solve;
mod strings;
mod term;
mod types;
pub(crate) mod wording;

use census_toolset::schema::{Document, SchemaError};
pub(crate) use explain::ConstraintKind;
use serde_json::Value;

use self::{
    explain::{Cause, Explainer},
    solution::Solution,
    solve::Solver,
    term::{Term, TermId, Terms},
    types::TypeSet,
};

/// Steps of search for one pair of schemas in one direction.
const MAX_STEPS: u64 = 3_000_000;
const MAX_COUNTEREXAMPLES: usize = 50;
/// A search may only repeat a cause that is known, so there can be more searches than counterexamples.
const MAX_SEARCHES: usize = 4 * MAX_COUNTEREXAMPLES;

/// Why two schemas could be neither proved compatible nor shown not to be.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Undecided {
    #[error(transparent)]
    Invalid(#[from] SchemaError),
    #[error("a schema is not valid: it is neither an object nor a boolean")]
    NotASchema,
    #[error("a $ref inside an embedded schema with its own $id is not supported")]
    RebasedRef,
    #[error("$dynamicRef and $recursiveRef are not supported")]
    DynamicRef,
    #[error("a $ref leads back to itself")]
    RefLoop,
    #[error("with each $ref written out, a schema has over 200,000 parts or 100 levels")]
    TooLarge,
    #[error("comparing the schemas takes more than the limit of 3,000,000 steps")]
    TooManySteps,
    #[error("the change involves a remote $ref, which is never fetched")]
    ChangeInRemoteRef,
    #[error("its schema has a remote $ref")]
    RemoteRef,
    #[error("it probably breaks for {witness}")]
    BreaksAsMeant { witness: String },
    #[error("the change could be neither proved safe nor shown to break")]
    NoProof,
}

/// A value that the first schema allows and the second refuses, and where and why it is refused.
pub(crate) struct Counterexample {
    pub kind: ConstraintKind,
    pub path: String,
    pub witness: Value,
}

/// The values among which a witness is sought.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Domain {
    /// A tool's arguments are always an object, whatever its schema says.
    Objects,
    AnyValue,
}

/// Fails if the schema would make a validator loop or explode.
pub(crate) fn check_bounded(document: &Document) -> Result<(), Undecided> {
    compile::compile(document, &mut Terms::default())?;
    Ok(())
}

/// One counterexample for each cause. Empty if `receiver` provably takes all that `sender` allows.
pub(crate) fn counterexamples(
    sender: &Document,
    receiver: &Document,
    domain: Domain,
) -> Result<Vec<Counterexample>, Undecided> {
    let mut terms = Terms::default();
    let mut sent = compile::compile(sender, &mut terms)?;
    let accepted = compile::compile(receiver, &mut terms)?;
    if domain == Domain::Objects {
        let object = terms.add(Term::Type(TypeSet::OBJECT));
        sent = terms.and([sent, object]);
    }
    let sender_validator = sender.validator()?;
    let receiver_validator = receiver.validator()?;
    let has_remote_ref = sender.has_remote_ref() || receiver.has_remote_ref();

    let mut solver = Solver::new(terms, MAX_STEPS);
    let mut explainer = Explainer::default();
    let mut findings = Findings::default();
    // The receiver without the constraints that have been explained so far.
    let mut relaxed = accepted;
    for _ in 0..MAX_SEARCHES {
        let witness = match solver.solve(&[sent, relaxed.not()]) {
            Solution::Impossible if findings.is_empty() => return Ok(Vec::new()),
            Solution::Found(value) | Solution::Unconfirmed(value) => value,
            Solution::Impossible | Solution::Unknown => break,
        };
        // The validator sees a remote schema as one that takes anything, so the witness must not depend on it.
        if has_remote_ref && !is_witness(&solver, sent, accepted, &witness) {
            break;
        }
        if !sender_validator.is_valid(&witness) || receiver_validator.is_valid(&witness) {
            break;
        }
        let explanation = explainer.explain(&mut solver, relaxed, &witness, "");
        findings.add(explanation.cause, witness);
        if explanation.relaxed == relaxed || findings.explained.len() == MAX_COUNTEREXAMPLES {
            break;
        }
        relaxed = explanation.relaxed;
    }

    if !findings.is_empty() {
        Ok(findings.finish())
    } else if solver.budget.is_spent() {
        Err(Undecided::TooManySteps)
    } else if has_remote_ref {
        Err(Undecided::ChangeInRemoteRef)
    } else {
        Err(Undecided::NoProof)
    }
}

fn is_witness(solver: &Solver, sent: TermId, accepted: TermId, value: &Value) -> bool {
    solver.holds_all(&[sent, accepted.not()], value) == Some(true)
}

/// The confirmed witnesses of one comparison.
#[derive(Default)]
struct Findings {
    explained: Vec<Counterexample>,
    /// The first witness that came with no cause.
    unexplained: Option<Value>,
}

impl Findings {
    fn is_empty(&self) -> bool {
        self.explained.is_empty() && self.unexplained.is_none()
    }

    fn add(&mut self, cause: Option<Cause>, witness: Value) {
        let Some(Cause { kind, path }) = cause else {
            self.unexplained.get_or_insert(witness);
            return;
        };
        if !self.explained.iter().any(|known| known.kind == kind && known.path == path) {
            self.explained.push(Counterexample { kind, path, witness });
        }
    }

    /// A witness with no cause is reported only if there is no better one.
    fn finish(self) -> Vec<Counterexample> {
        match self.unexplained {
            Some(witness) if self.explained.is_empty() => {
                vec![Counterexample { kind: ConstraintKind::Other, path: String::new(), witness }]
            }
            _ => self.explained,
        }
    }
}

#[cfg(test)]
mod tests;
