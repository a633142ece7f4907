//! Schemas as logical formulas over one JSON value.
//!
//! Terms are interned: equal ones share an id, so what two schemas have in common cancels without any search. There is
//! no term for "not" or "or". An id has a bit for negation, and a union is a negated conjunction of negations.

use std::{
    collections::{HashMap, HashSet},
    rc::Rc,
};

use serde_json::Value;

use super::{pattern::Pattern, types::TypeSet};

/// A term in [`Terms`], or its negation. The lowest bit is the negation, and the rest is the index.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct TermId(u32);

impl TermId {
    /// The empty conjunction.
    pub const TRUE: Self = Self(0);
    pub const FALSE: Self = Self(1);

    pub fn not(self) -> Self {
        Self(self.0 ^ 1)
    }

    pub fn is_negated(self) -> bool {
        self.0 & 1 == 1
    }

    pub fn negated_if(self, condition: bool) -> Self {
        if condition { self.not() } else { self }
    }

    fn from_index(index: usize) -> Self {
        Self((index as u32) << 1)
    }

    fn index(self) -> usize {
        (self.0 >> 1) as usize
    }
}

/// An `f64` that can be hashed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Real(u64);

impl Real {
    pub fn new(number: f64) -> Self {
        // Adding zero turns -0 into 0, so that both have the same bits.
        Self((number + 0.0).to_bits())
    }

    pub fn get(self) -> f64 {
        f64::from_bits(self.0)
    }
}

/// One statement about a value. A term about one type holds for every other type, as its keyword does.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Term {
    /// All parts hold. Negated, it is the union of their negations.
    And(Vec<TermId>),
    /// Stands for a schema that refers to itself. [`Terms::definition`] gives that schema.
    Recursion(u32),
    Type(TypeSet),
    Enum(Vec<Value>),
    Minimum {
        bound: Real,
        inclusive: bool,
    },
    Maximum {
        bound: Real,
        inclusive: bool,
    },
    MultipleOf(Real),
    /// The number of characters, items or members. Each term has only one of the two bounds.
    Size {
        of: TypeSet,
        min: u64,
        max: u64,
    },
    Matches(Rc<Pattern>),
    /// The item at this index, if there is one, satisfies the schema.
    Item {
        index: usize,
        schema: TermId,
    },
    /// Every item from this index on satisfies the schema.
    Items {
        from: usize,
        schema: TermId,
    },
    UniqueItems,
    Required(String),
    /// The member of this name, if there is one, satisfies the schema.
    Property {
        name: String,
        schema: TermId,
    },
    /// Every member whose name satisfies `names` has a value that satisfies the schema.
    Members {
        names: TermId,
        schema: TermId,
    },
    /// Something that is not understood. It still cancels against the same text in the other schema.
    Opaque(String),
}

impl Term {
    /// The types of value that it can refuse.
    pub fn applies_to(&self) -> TypeSet {
        match self {
            Self::And(_) | Self::Recursion(_) | Self::Type(_) | Self::Enum(_) | Self::Opaque(_) => TypeSet::ALL,
            Self::Minimum { .. } | Self::Maximum { .. } | Self::MultipleOf(_) => TypeSet::NUMBER,
            Self::Size { of, .. } => *of,
            Self::Matches(_) => TypeSet::STRING,
            Self::Item { .. } | Self::Items { .. } | Self::UniqueItems => TypeSet::ARRAY,
            Self::Required(_) | Self::Property { .. } | Self::Members { .. } => TypeSet::OBJECT,
        }
    }

    /// `TRUE` or `FALSE`, if the term's form alone shows which it is.
    fn as_constant(&self) -> Option<TermId> {
        match self {
            Self::Item { schema: TermId::TRUE, .. }
            | Self::Items { schema: TermId::TRUE, .. }
            | Self::Property { schema: TermId::TRUE, .. }
            | Self::Members { schema: TermId::TRUE, .. }
            | Self::Members { names: TermId::FALSE, .. }
            | Self::Size { min: 0, max: u64::MAX, .. } => Some(TermId::TRUE),
            Self::Enum(values) if values.is_empty() => Some(TermId::FALSE),
            _ => None,
        }
    }
}

/// The terms of both schemas of a comparison.
pub(super) struct Terms {
    terms: Vec<Rc<Term>>,
    ids: HashMap<Rc<Term>, TermId>,
    /// What each [`Term::Recursion`] stands for.
    definitions: Vec<TermId>,
    declared_properties: HashSet<String>,
}

impl Default for Terms {
    fn default() -> Self {
        let truth = Rc::new(Term::And(Vec::new()));
        Self {
            terms: vec![truth.clone()],
            ids: HashMap::from([(truth, TermId::TRUE)]),
            definitions: Vec::new(),
            declared_properties: HashSet::new(),
        }
    }
}

impl Terms {
    /// The term behind an id, without the id's negation.
    pub fn get(&self, id: TermId) -> Rc<Term> {
        self.terms[id.index()].clone()
    }

    pub fn add(&mut self, term: Term) -> TermId {
        if let Some(constant) = term.as_constant() {
            return constant;
        }
        *self.ids.entry(Rc::new(term)).or_insert_with_key(|term| {
            self.terms.push(term.clone());
            TermId::from_index(self.terms.len() - 1)
        })
    }

    pub fn and(&mut self, parts: impl IntoIterator<Item = TermId>) -> TermId {
        let parts = canonical(parts);
        match parts[..] {
            [only] => only,
            [TermId::FALSE, ..] => TermId::FALSE,
            _ => self.add(Term::And(parts)),
        }
    }

    pub fn or(&mut self, branches: impl IntoIterator<Item = TermId>) -> TermId {
        self.and(branches.into_iter().map(TermId::not)).not()
    }

    /// Built by halves, since saying it of each pair of branches would grow with the square.
    pub fn at_most_one(&mut self, branches: &[TermId]) -> TermId {
        if branches.len() < 2 {
            return TermId::TRUE;
        }
        let (left, right) = branches.split_at(branches.len() / 2);
        let some_left = self.or(left.iter().copied());
        let some_right = self.or(right.iter().copied());
        let at_most_one_left = self.at_most_one(left);
        let at_most_one_right = self.at_most_one(right);
        let in_both = self.and([some_left, some_right]);
        self.and([at_most_one_left, at_most_one_right, in_both.not()])
    }

    /// The value is one of these.
    pub fn enumeration(&mut self, values: impl IntoIterator<Item = impl Into<Value>>) -> TermId {
        let mut values: Vec<Value> = values.into_iter().map(Into::into).collect();
        values.sort_by_cached_key(Value::to_string);
        values.dedup();
        self.add(Term::Enum(values))
    }

    /// The parts of a conjunction, at any depth.
    pub fn conjuncts(&self, id: TermId) -> Vec<TermId> {
        let mut pending = vec![id];
        let mut parts = Vec::new();
        while let Some(id) = pending.pop() {
            match &*self.get(id) {
                Term::And(inner) if !id.is_negated() => pending.extend(inner),
                _ => parts.push(id),
            }
        }
        parts
    }

    /// Whether some schema has a property of this name, as opposed to the search having made it up.
    pub fn is_declared(&self, name: &str) -> bool {
        self.declared_properties.contains(name)
    }

    pub fn declare(&mut self, name: &str) {
        self.declared_properties.insert(name.to_owned());
    }

    /// A placeholder for a schema that is still being compiled. [`Self::define`] gives it its meaning.
    pub fn new_recursion(&mut self) -> TermId {
        let number = self.definitions.len() as u32;
        self.definitions.push(TermId::TRUE);
        self.add(Term::Recursion(number))
    }

    pub fn define(&mut self, recursion: TermId, definition: TermId) {
        if let Term::Recursion(number) = *self.get(recursion) {
            self.definitions[number as usize] = definition;
        }
    }

    pub fn definition(&self, recursion: u32) -> TermId {
        self.definitions[recursion as usize]
    }
}

/// The parts of a conjunction in the one spelling that makes equal conjunctions equal.
pub(super) fn canonical(parts: impl IntoIterator<Item = TermId>) -> Vec<TermId> {
    let mut parts: Vec<_> = parts.into_iter().filter(|part| *part != TermId::TRUE).collect();
    parts.sort_unstable();
    parts.dedup();
    parts
}
