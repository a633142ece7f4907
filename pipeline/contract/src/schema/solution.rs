//! What the builder of each type of value is given, and what every search gives back.

use std::rc::Rc;

use serde_json::Value;

use super::term::{Term, TermId};

/// Strings and arrays longer than this are not built.
pub(super) const MAX_SIZE: u64 = 2 << 20;

/// The result of looking for a value that satisfies some terms.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Solution {
    /// It is proved that there is no such value.
    Impossible,
    Found(Value),
    /// No term refuses this value, but some could not be evaluated. It is worth showing to the validator.
    Unconfirmed(Value),
    /// There is neither a value nor a proof.
    Unknown,
}

impl Solution {
    /// The better of two ways to the same goal. The second is tried only if the first found nothing certain.
    pub fn or_else(self, other: impl FnOnce() -> Self) -> Self {
        if self.is_found() {
            return self;
        }
        match (self, other()) {
            (first, Self::Impossible | Self::Unknown) if first != Self::Impossible => first,
            (first @ Self::Unconfirmed(_), Self::Unconfirmed(_)) => first,
            (_, second) => second,
        }
    }

    pub fn is_found(&self) -> bool {
        matches!(self, Self::Found(_))
    }

    pub fn is_impossible(&self) -> bool {
        matches!(self, Self::Impossible)
    }

    /// A value to build on, certain or not.
    pub fn candidate(&self) -> Option<&Value> {
        match self {
            Self::Found(value) | Self::Unconfirmed(value) => Some(value),
            Self::Impossible | Self::Unknown => None,
        }
    }

    /// For a search that did not try everything, whose failure therefore proves nothing.
    pub fn without_proof(self) -> Self {
        if self.is_impossible() { Self::Unknown } else { self }
    }
}

/// A term with no conjunction or union at its top, and whether a value must satisfy it or fail it.
#[derive(Clone)]
pub(super) struct Literal {
    pub term: Rc<Term>,
    pub must_hold: bool,
}

/// What a value of one type has to meet.
pub(super) struct Constraints<'a> {
    /// All literals of the goal, against which a finished candidate is checked.
    pub ids: &'a [TermId],
    /// Those that apply to this type, from which a candidate is built.
    pub literals: Vec<Literal>,
}

/// The least and the most characters, items or members.
#[derive(Clone, Copy)]
pub(super) struct SizeRange {
    pub min: u64,
    pub max: u64,
}

impl SizeRange {
    pub fn is_empty(self) -> bool {
        self.min > self.max
    }
}

impl Constraints<'_> {
    pub fn size(&self) -> SizeRange {
        let mut size = SizeRange { min: 0, max: u64::MAX };
        for literal in &self.literals {
            let Term::Size { min, max, .. } = *literal.term else { continue };
            if literal.must_hold {
                size.min = size.min.max(min);
                size.max = size.max.min(max);
            } else if min == 0 {
                // The term has only an upper bound, and the value must exceed it.
                size.min = size.min.max(max + 1);
            } else {
                size.max = size.max.min(min - 1);
            }
        }
        size
    }

    /// The values that it must not be.
    pub fn excluded_values(&self) -> impl Iterator<Item = &Value> {
        self.literals.iter().flat_map(|literal| match &*literal.term {
            Term::Enum(values) if !literal.must_hold => values.as_slice(),
            _ => &[],
        })
    }
}
