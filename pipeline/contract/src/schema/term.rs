//! Schemas as formulas. Equal formulas share one id, so what two schemas have in common cancels at once.

use std::{
    collections::{HashMap, HashSet},
    rc::Rc,
};

use serde_json::Value;

use super::pattern::Pattern;

/// A term, or its negation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Id(u32);

impl Id {
    pub const TRUE: Self = Self(0);
    pub const FALSE: Self = Self(1);

    pub fn not(self) -> Self {
        Self(self.0 ^ 1)
    }

    pub fn is_negated(self) -> bool {
        self.0 & 1 == 1
    }

    pub fn negated_if(self, condition: bool) -> Self {
        Self(self.0 ^ u32::from(condition))
    }

    fn index(self) -> usize {
        (self.0 >> 1) as usize
    }
}

/// A set of kinds of value. Whole and other numbers are kinds of their own.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Kinds(pub u8);

impl Kinds {
    pub const STRING: Self = Self(1);
    pub const INTEGER: Self = Self(2);
    pub const FRACTION: Self = Self(4);
    pub const BOOLEAN: Self = Self(8);
    pub const OBJECT: Self = Self(16);
    pub const ARRAY: Self = Self(32);
    pub const NULL: Self = Self(64);
    pub const NUMBER: Self = Self(6);
    pub const ALL: Self = Self(127);

    pub fn of(value: &Value) -> Self {
        match value {
            Value::Null => Self::NULL,
            Value::Bool(_) => Self::BOOLEAN,
            Value::Number(number) if number.as_f64().is_some_and(|it| it.fract() == 0.0) => Self::INTEGER,
            Value::Number(_) => Self::FRACTION,
            Value::String(_) => Self::STRING,
            Value::Array(_) => Self::ARRAY,
            Value::Object(_) => Self::OBJECT,
        }
    }

    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

/// A double that can be a key.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Real(u64);

impl Real {
    pub fn new(number: f64) -> Self {
        Self((number + 0.0).to_bits())
    }

    pub fn get(self) -> f64 {
        f64::from_bits(self.0)
    }
}

/// A term about one kind of value holds for every other kind, as its keyword does.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Term {
    /// A negated one is a union.
    And(Vec<Id>),
    /// Stands for a schema that refers to itself.
    Recursion(u32),
    Type(Kinds),
    Enum(Vec<Value>),
    /// The bound, and whether it is itself allowed.
    Above(Real, bool),
    Below(Real, bool),
    MultipleOf(Real),
    /// The least and the most characters, items or members.
    Size(Kinds, u64, u64),
    Matches(Rc<Pattern>),
    Item(usize, Id),
    /// Every item from this index on.
    Items(usize, Id),
    Unique,
    Required(String),
    Property(String, Id),
    /// Every member whose name satisfies the first has a value that satisfies the second.
    Members(Id, Id),
    /// Not understood, but equal to itself.
    Opaque(String),
}

impl Term {
    /// The kinds that it can refuse.
    pub fn subject(&self) -> Kinds {
        match self {
            Self::And(_) | Self::Recursion(_) | Self::Type(_) | Self::Enum(_) | Self::Opaque(_) => Kinds::ALL,
            Self::Above(..) | Self::Below(..) | Self::MultipleOf(_) => Kinds::NUMBER,
            Self::Size(kinds, ..) => *kinds,
            Self::Matches(_) => Kinds::STRING,
            Self::Item(..) | Self::Items(..) | Self::Unique => Kinds::ARRAY,
            Self::Required(_) | Self::Property(..) | Self::Members(..) => Kinds::OBJECT,
        }
    }
}

pub(super) struct Terms {
    terms: Vec<Rc<Term>>,
    ids: HashMap<Rc<Term>, Id>,
    recursions: Vec<Id>,
    declared: HashSet<String>,
}

impl Default for Terms {
    fn default() -> Self {
        let truth = Rc::new(Term::And(Vec::new()));
        Self {
            terms: vec![truth.clone()],
            ids: [(truth, Id::TRUE)].into(),
            recursions: Vec::new(),
            declared: HashSet::new(),
        }
    }
}

impl Terms {
    /// Whether or not `id` is negated.
    pub fn get(&self, id: Id) -> Rc<Term> {
        self.terms[id.index()].clone()
    }

    pub fn add(&mut self, term: Term) -> Id {
        match term {
            Term::Item(_, Id::TRUE) | Term::Items(_, Id::TRUE) | Term::Property(_, Id::TRUE) => return Id::TRUE,
            Term::Members(Id::FALSE, _) | Term::Members(_, Id::TRUE) | Term::Size(_, 0, u64::MAX) => return Id::TRUE,
            Term::Enum(values) if values.is_empty() => return Id::FALSE,
            _ => {}
        }
        *self.ids.entry(Rc::new(term)).or_insert_with_key(|term| {
            self.terms.push(term.clone());
            Id((self.terms.len() as u32 - 1) << 1)
        })
    }

    pub fn and(&mut self, parts: impl IntoIterator<Item = Id>) -> Id {
        let mut parts: Vec<_> = parts.into_iter().filter(|part| *part != Id::TRUE).collect();
        parts.sort_unstable();
        parts.dedup();
        match parts[..] {
            [only] => only,
            [Id::FALSE, ..] => Id::FALSE,
            _ => self.add(Term::And(parts)),
        }
    }

    pub fn or(&mut self, branches: impl IntoIterator<Item = Id>) -> Id {
        self.and(branches.into_iter().map(Id::not)).not()
    }

    /// By halves, since saying it of each pair would grow with the square.
    pub fn at_most_one(&mut self, branches: &[Id]) -> Id {
        if branches.len() < 2 {
            return Id::TRUE;
        }
        let (left, right) = branches.split_at(branches.len() / 2);
        let [in_left, in_right] = [left, right].map(|half| self.or(half.iter().copied()));
        let parts = [self.at_most_one(left), self.at_most_one(right), self.and([in_left, in_right]).not()];
        self.and(parts)
    }

    /// The parts of a conjunction, at any depth.
    pub fn conjuncts(&self, id: Id) -> Vec<Id> {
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

    /// Whether the branches are objects that a required property tells apart, so that no value fits two.
    pub fn are_tagged_apart(&self, branches: &[Id]) -> bool {
        let plain = |id| self.conjuncts(id).into_iter().filter(|part| !part.is_negated()).map(|part| self.get(part));
        let tags = |branch: Id, name: &str| {
            let has = |wanted: Term| plain(branch).any(|term| *term == wanted);
            let parts = plain(branch).filter_map(|term| {
                if let Term::Property(own, part) = &*term { (own == name).then_some(*part) } else { None }
            });
            let values = parts
                .flat_map(plain)
                .find_map(|term| if let Term::Enum(values) = &*term { Some(values.clone()) } else { None });
            values.filter(|_| has(Term::Type(Kinds::OBJECT)) && has(Term::Required(name.to_owned())))
        };
        branches.first().into_iter().flat_map(|first| plain(*first)).any(|term| {
            let (Term::Required(name), mut seen) = (&*term, HashSet::new()) else { return false };
            branches
                .iter()
                .all(|branch| tags(*branch, name).is_some_and(|tags| tags.into_iter().all(|tag| seen.insert(tag))))
        })
    }

    pub fn one_of_these(&mut self, values: impl IntoIterator<Item = impl Into<Value>>) -> Id {
        let mut values: Vec<Value> = values.into_iter().map(Into::into).collect();
        values.sort_by_cached_key(Value::to_string);
        values.dedup();
        self.add(Term::Enum(values))
    }

    /// Whether some schema has a property of this name, as opposed to the search having made it up.
    pub fn declares(&self, name: &str) -> bool {
        self.declared.contains(name)
    }

    pub fn declare(&mut self, name: &str) {
        self.declared.insert(name.to_owned());
    }

    /// Its meaning comes later, from [`Self::define`].
    pub fn recursion(&mut self) -> Id {
        self.recursions.push(Id::TRUE);
        self.add(Term::Recursion(self.recursions.len() as u32 - 1))
    }

    pub fn define(&mut self, recursion: Id, meaning: Id) {
        if let Term::Recursion(number) = *self.get(recursion) {
            self.recursions[number as usize] = meaning;
        }
    }

    pub fn meaning(&self, recursion: u32) -> Id {
        self.recursions[recursion as usize]
    }
}
