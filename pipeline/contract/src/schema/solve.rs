//! Looks for a value that satisfies some terms, or proves that there is none.
//!
//! It builds a value from the plain terms alone, and splits a union only when that value fails it.

use std::{
    cell::Cell,
    collections::{HashMap, HashSet},
    rc::Rc,
};

use serde_json::Value;

use super::term::{Id, Kinds, Term, Terms};

/// Nested calls. It keeps the search within a thread's stack.
const MAX_DEPTH: u32 = 250;
/// Strings and lists beyond this are not built.
pub(super) const MAX_SIZE: u64 = 2 << 20;

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Found {
    /// It is proved that there is no such value.
    Nothing,
    Value(Value),
    /// Undecided, perhaps with a value worth showing to the validator.
    Perhaps(Option<Value>),
}

impl Found {
    pub const UNKNOWN: Self = Self::Perhaps(None);

    /// The better of two ways to the same goal. The second is tried only if it is needed.
    pub fn or_else(self, other: impl FnOnce() -> Self) -> Self {
        if matches!(self, Self::Value(_)) {
            return self;
        }
        match (self, other()) {
            (first, Self::Nothing) | (first @ Self::Perhaps(Some(_)), Self::Perhaps(_)) => first,
            (_, second) => second,
        }
    }

    /// A value to build on, or else what to give up with.
    pub fn candidate(self) -> Result<Value, Self> {
        match self {
            Self::Value(value) | Self::Perhaps(Some(value)) => Ok(value),
            none => Err(none),
        }
    }

    /// For a search that did not try everything.
    pub fn unproved(self) -> Self {
        if self == Self::Nothing { Self::UNKNOWN } else { self }
    }
}

/// The plain terms that a value of one kind must satisfy.
pub(super) struct Demands {
    pub ids: Vec<Id>,
    /// Each with whether it must hold, as opposed to fail.
    pub terms: Vec<(Rc<Term>, bool)>,
}

impl Demands {
    /// The least and the most characters, items or members. Each term has only one bound.
    pub fn size(&self) -> (u64, u64) {
        self.terms.iter().fold((0, u64::MAX), |(least, most), (term, holds)| match (&**term, holds) {
            (Term::Size(_, low, high), true) => (least.max(*low), most.min(*high)),
            (Term::Size(_, 0, high), false) => (least.max(high + 1), most),
            (Term::Size(_, low, _), false) => (least, most.min(low - 1)),
            _ => (least, most),
        })
    }

    /// The values that it must not be.
    pub fn excluded(&self) -> impl Iterator<Item = &Value> {
        self.terms.iter().flat_map(|(term, holds)| match &**term {
            Term::Enum(values) if !holds => &values[..],
            _ => &[],
        })
    }
}

#[derive(Clone, Default)]
struct Branch {
    assumed: HashSet<Id>,
    plain: Vec<Id>,
    unions: Vec<Id>,
}

pub(super) struct Solver {
    pub terms: Terms,
    steps_left: Cell<u64>,
    depth: Cell<u32>,
    known: HashMap<Vec<Id>, Found>,
    open_goals: Vec<Vec<Id>>,
    /// The outermost open goal that the present one has taken to have no value.
    leaned_on: usize,
}

impl Solver {
    pub fn new(terms: Terms, steps: u64) -> Self {
        let (known, open_goals) = Default::default();
        Self { terms, steps_left: steps.into(), depth: 0.into(), known, open_goals, leaned_on: usize::MAX }
    }

    pub fn is_spent(&self) -> bool {
        self.steps_left.get() == 0
    }

    /// Whether the work may go on.
    pub fn spend(&self, steps: usize) -> bool {
        self.steps_left.update(|left| left.saturating_sub(steps as u64));
        !self.is_spent()
    }

    fn enter(&self) -> bool {
        let may = self.spend(1) && self.depth.get() < MAX_DEPTH;
        self.depth.update(|depth| depth + u32::from(may));
        may
    }

    pub fn deeper<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        self.enter().then(work).inspect(|_| self.depth.update(|depth| depth - 1))
    }

    pub fn search_deeper(&mut self, work: impl FnOnce(&mut Self) -> Found) -> Found {
        let found = self.enter().then(|| work(self));
        found.inspect(|_| self.depth.update(|depth| depth - 1)).unwrap_or(Found::UNKNOWN)
    }

    pub fn solve(&mut self, goal: &[Id]) -> Found {
        let mut goal: Vec<_> = goal.iter().copied().filter(|id| *id != Id::TRUE).collect();
        goal.sort_unstable();
        goal.dedup();
        if let Some(known) = self.known.get(&goal) {
            return if self.spend(weight(known)) { known.clone() } else { Found::UNKNOWN };
        }
        // Values are finite, so the smallest one for a goal holds no other for the same goal.
        if let Some(level) = self.open_goals.iter().position(|open| *open == goal) {
            self.leaned_on = self.leaned_on.min(level);
            return Found::Nothing;
        }
        let level = self.open_goals.len();
        let outer = std::mem::replace(&mut self.leaned_on, usize::MAX);
        self.open_goals.push(goal.clone());
        let found = self.search_deeper(|solver| solver.search(Branch::default(), goal.clone()));
        self.open_goals.pop();
        if self.leaned_on >= level || matches!(found, Found::Value(_)) {
            self.known.insert(goal, found.clone());
            self.leaned_on = usize::MAX;
        }
        self.leaned_on = self.leaned_on.min(outer);
        found
    }

    fn search(&mut self, mut branch: Branch, mut pending: Vec<Id>) -> Found {
        while let Some(id) = pending.pop() {
            if branch.assumed.contains(&id.not()) {
                return Found::Nothing;
            }
            match &*self.terms.get(id) {
                _ if !branch.assumed.insert(id) => {}
                Term::And(_) if id.is_negated() => branch.unions.push(id),
                Term::And(parts) => pending.extend(parts),
                Term::Recursion(number) => pending.push(self.terms.meaning(*number).negated_if(id.is_negated())),
                _ => branch.plain.push(id),
            }
        }
        let is_lost = |union: &Id| self.ways(*union, &branch).is_empty();
        if !self.spend(branch.assumed.len()) || branch.unions.iter().any(is_lost) {
            return if self.is_spent() { Found::UNKNOWN } else { Found::Nothing };
        }
        if let Some(found) = self.among_listed_values(&branch) {
            return found;
        }
        let found = self.build(&branch.plain);
        let unmet = branch.unions.iter().enumerate().filter(|(_, union)| match &found {
            Found::Nothing => false,
            Found::Value(value) | Found::Perhaps(Some(value)) => self.holds(**union, value) != Some(true),
            Found::Perhaps(None) => true,
        });
        let Some((index, ways)) = unmet.map(|(at, union)| (at, self.ways(*union, &branch))).min_by_key(|it| it.1.len())
        else {
            return found;
        };
        branch.unions.remove(index);
        ways.into_iter().fold(Found::Nothing, |found, way| {
            found.or_else(|| self.search_deeper(|solver| solver.search(branch.clone(), vec![way])))
        })
    }

    /// The branches of a union that are not yet ruled out, or the one that is already assumed.
    fn ways(&self, union: Id, branch: &Branch) -> Vec<Id> {
        let Term::And(parts) = &*self.terms.get(union) else { return Vec::new() };
        self.spend(parts.len());
        let open = parts.iter().filter(|part| !branch.assumed.contains(part)).map(|part| part.not());
        open.clone().find(|way| branch.assumed.contains(way)).map_or_else(|| open.collect(), |assumed| vec![assumed])
    }

    /// With an `enum`, trying each of its values settles the matter, unless something is not understood.
    fn among_listed_values(&self, branch: &Branch) -> Option<Found> {
        let mut terms = branch.plain.iter().filter(|id| !id.is_negated()).map(|id| self.terms.get(*id));
        let Term::Enum(values) = &*terms.find(|term| matches!(**term, Term::Enum(_)))? else { return None };
        let found = self.first_of(values.iter().cloned(), &[&branch.plain[..], &branch.unions].concat());
        (!matches!(found, Found::Perhaps(_)) || branch.unions.is_empty()).then_some(found)
    }

    /// `Nothing` if each of the candidates plainly fails.
    pub fn first_of(&self, candidates: impl IntoIterator<Item = Value>, ids: &[Id]) -> Found {
        let mut found = Found::Nothing;
        for candidate in candidates {
            match self.holds_all(ids, &candidate) {
                Some(true) => return Found::Value(candidate),
                None if self.is_spent() => return Found::UNKNOWN,
                None => found = found.or_else(|| Found::Perhaps(Some(candidate))),
                Some(false) => {}
            }
        }
        found
    }

    fn build(&mut self, plain: &[Id]) -> Found {
        let terms: Vec<_> = plain.iter().map(|id| (self.terms.get(*id), !id.is_negated())).collect();
        let kinds = terms.iter().fold(Kinds::ALL.0, |kinds, (term, holds)| match (&**term, holds) {
            (Term::Type(named), true) => kinds & named.0,
            (Term::Type(named), false) => kinds & !named.0,
            (term, false) => kinds & term.subject().0,
            _ => kinds,
        });
        (0..7).map(|bit| Kinds(1 << bit)).filter(|kind| kind.has(Kinds(kinds))).fold(Found::Nothing, |found, kind| {
            let terms = terms.iter().filter(|(term, _)| term.subject().has(kind)).cloned().collect();
            let demands = Demands { ids: plain.to_vec(), terms };
            found.or_else(|| match kind {
                Kinds::STRING => self.string(&demands),
                Kinds::INTEGER | Kinds::FRACTION => self.number(kind, &demands),
                Kinds::BOOLEAN => self.first_of([true.into(), false.into()], plain),
                Kinds::OBJECT => self.object(&demands),
                Kinds::ARRAY => self.array(&demands),
                _ => self.first_of([Value::Null], plain),
            })
        })
    }
}

/// Copying a large value is work too.
fn weight(found: &Found) -> usize {
    fn of(value: &Value) -> usize {
        1 + match value {
            Value::String(text) => text.len() / 16,
            Value::Array(items) => items.iter().map(of).sum(),
            Value::Object(members) => members.values().map(of).sum(),
            _ => 0,
        }
    }
    if let Found::Value(value) | Found::Perhaps(Some(value)) = found { of(value) } else { 1 }
}
