//! Looks for a value that satisfies a goal, which is a list of terms, or proves that there is none.
//!
//! The search flattens the goal into literals and unions, and builds a value from the literals alone. Only if that
//! value fails a union does it split into that union's branches, so most unions cost no search at all.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::{
    budget::Budget,
    solution::{Constraints, Literal, Solution},
    term::{Term, TermId, Terms, canonical},
    types::TypeSet,
};

/// A value of [`Solver::outermost_cycle`] that lies above every level.
const NO_CYCLE: usize = usize::MAX;

pub(super) struct Solver {
    pub terms: Terms,
    pub budget: Budget,
    solved: HashMap<Vec<TermId>, Solution>,
    /// The goals that are being solved, from the outermost.
    open_goals: Vec<Vec<TermId>>,
    /// The lowest level of `open_goals` that the present search has met again and taken to be impossible.
    outermost_cycle: usize,
}

/// What one path of the search has taken to be true.
#[derive(Clone, Default)]
struct Assumptions {
    all: HashSet<TermId>,
    literals: Vec<TermId>,
    /// The unions for which no branch has been chosen yet.
    unions: Vec<TermId>,
}

impl Assumptions {
    /// Adds the terms and all that they imply. False if that contradicts what is assumed.
    fn assume(&mut self, mut pending: Vec<TermId>, terms: &Terms) -> bool {
        while let Some(id) = pending.pop() {
            if self.all.contains(&id.not()) {
                return false;
            }
            if !self.all.insert(id) {
                continue;
            }
            match &*terms.get(id) {
                Term::And(_) if id.is_negated() => self.unions.push(id),
                Term::And(parts) => pending.extend(parts),
                Term::Recursion(number) => pending.push(terms.definition(*number).negated_if(id.is_negated())),
                _ => self.literals.push(id),
            }
        }
        true
    }
}

/// A union at which the search divides.
struct Split {
    /// Its place in [`Assumptions::unions`].
    index: usize,
    branches: Vec<TermId>,
}

impl Solver {
    pub fn new(terms: Terms, steps: u64) -> Self {
        Self {
            terms,
            budget: Budget::new(steps),
            solved: HashMap::new(),
            open_goals: Vec::new(),
            outermost_cycle: NO_CYCLE,
        }
    }

    pub fn solve(&mut self, goal: &[TermId]) -> Solution {
        let goal = canonical(goal.iter().copied());
        if let Some(solution) = self.solved.get(&goal) {
            self.budget.spend(solution.candidate().map_or(1, copy_cost));
            return if self.budget.is_spent() { Solution::Unknown } else { solution.clone() };
        }
        // Values are finite, so the smallest one for a goal holds no other for the same goal.
        if let Some(level) = self.open_goals.iter().position(|open| *open == goal) {
            self.outermost_cycle = self.outermost_cycle.min(level);
            return Solution::Impossible;
        }
        let level = self.open_goals.len();
        let outer_cycle = self.outermost_cycle;
        self.outermost_cycle = NO_CYCLE;
        self.open_goals.push(goal.clone());
        let solution = self.nested(|solver| solver.search(Assumptions::default(), goal.clone()));
        self.open_goals.pop();
        // A failure that rests on an outer goal being impossible holds only inside that goal, so it is not remembered.
        if self.outermost_cycle >= level || solution.is_found() {
            self.solved.insert(goal, solution.clone());
            self.outermost_cycle = NO_CYCLE;
        }
        self.outermost_cycle = self.outermost_cycle.min(outer_cycle);
        solution
    }

    /// Runs a recursive part of the search, if the budget allows it.
    pub fn nested(&mut self, search: impl FnOnce(&mut Self) -> Solution) -> Solution {
        if self.budget.try_enter().is_none() {
            return Solution::Unknown;
        }
        let solution = search(self);
        self.budget.leave();
        solution
    }

    fn search(&mut self, mut assumed: Assumptions, new_terms: Vec<TermId>) -> Solution {
        if !assumed.assume(new_terms, &self.terms) {
            return Solution::Impossible;
        }
        if self.budget.try_spend(assumed.all.len()).is_none() {
            return Solution::Unknown;
        }
        if assumed.unions.iter().any(|union| self.open_branches(*union, &assumed).is_empty()) {
            return if self.budget.is_spent() { Solution::Unknown } else { Solution::Impossible };
        }
        if let Some(solution) = self.try_enum_values(&assumed) {
            return solution;
        }
        let built = self.build(&assumed.literals);
        let Some(split) = self.narrowest_unmet_union(&assumed, &built) else { return built };
        assumed.unions.remove(split.index);
        let mut best = Solution::Impossible;
        for branch in split.branches {
            best = best.or_else(|| self.nested(|solver| solver.search(assumed.clone(), vec![branch])));
        }
        best
    }

    /// Of the unions that the built value does not plainly satisfy, the first with the fewest branches left.
    fn narrowest_unmet_union(&self, assumed: &Assumptions, built: &Solution) -> Option<Split> {
        // If the literals alone are impossible, no choice of branch can help.
        if built.is_impossible() {
            return None;
        }
        let mut narrowest: Option<Split> = None;
        for (index, union) in assumed.unions.iter().enumerate() {
            if built.candidate().is_some_and(|value| self.holds(*union, value) == Some(true)) {
                continue;
            }
            let branches = self.open_branches(*union, assumed);
            if narrowest.as_ref().is_none_or(|known| branches.len() < known.branches.len()) {
                narrowest = Some(Split { index, branches });
            }
        }
        narrowest
    }

    /// The branches of a union that are not yet ruled out, or the one that is already assumed.
    fn open_branches(&self, union: TermId, assumed: &Assumptions) -> Vec<TermId> {
        let Term::And(negated_branches) = &*self.terms.get(union) else { return Vec::new() };
        self.budget.spend(negated_branches.len());
        let mut open = Vec::new();
        for negated in negated_branches {
            if assumed.all.contains(negated) {
                continue;
            }
            let branch = negated.not();
            if assumed.all.contains(&branch) {
                return vec![branch];
            }
            open.push(branch);
        }
        open
    }

    /// With an `enum`, trying each of its values settles the matter. `None` if there is none, or if the result is
    /// undecided and splitting a union might still decide it.
    fn try_enum_values(&self, assumed: &Assumptions) -> Option<Solution> {
        let mut asserted = assumed.literals.iter().filter(|id| !id.is_negated()).map(|id| self.terms.get(*id));
        let first_enum = asserted.find(|term| matches!(**term, Term::Enum(_)))?;
        let Term::Enum(values) = &*first_enum else { return None };
        let goal = [assumed.literals.as_slice(), &assumed.unions].concat();
        let solution = self.first_satisfying(values.iter().cloned(), &goal);
        let is_decided = solution.is_found() || solution.is_impossible();
        if is_decided || assumed.unions.is_empty() { Some(solution) } else { None }
    }

    /// `Impossible` if each candidate plainly fails, which is a proof only if there can be no other candidates.
    pub fn first_satisfying(&self, candidates: impl IntoIterator<Item = Value>, goal: &[TermId]) -> Solution {
        let mut best = Solution::Impossible;
        for candidate in candidates {
            match self.holds_all(goal, &candidate) {
                Some(true) => return Solution::Found(candidate),
                Some(false) => {}
                None if self.budget.is_spent() => return Solution::Unknown,
                None => best = best.or_else(|| Solution::Unconfirmed(candidate)),
            }
        }
        best
    }

    /// Builds a value for literals alone, trying each type that they allow.
    fn build(&mut self, ids: &[TermId]) -> Solution {
        let literals: Vec<_> =
            ids.iter().map(|id| Literal { term: self.terms.get(*id), must_hold: !id.is_negated() }).collect();
        let possible = possible_types(&literals);
        let mut best = Solution::Impossible;
        for json_type in TypeSet::EACH {
            if possible.overlaps(json_type) {
                let applying = literals.iter().filter(|literal| literal.term.applies_to().overlaps(json_type));
                let constraints = Constraints { ids, literals: applying.cloned().collect() };
                best = best.or_else(|| self.build_of_type(json_type, &constraints));
            }
        }
        best
    }

    fn build_of_type(&mut self, json_type: TypeSet, constraints: &Constraints<'_>) -> Solution {
        match json_type {
            TypeSet::STRING => self.build_string(constraints),
            TypeSet::INTEGER | TypeSet::FRACTION => self.build_number(json_type, constraints),
            TypeSet::BOOLEAN => self.first_satisfying([Value::Bool(true), Value::Bool(false)], constraints.ids),
            TypeSet::OBJECT => self.build_object(constraints),
            TypeSet::ARRAY => self.build_array(constraints),
            _ => self.first_satisfying([Value::Null], constraints.ids),
        }
    }
}

fn possible_types(literals: &[Literal]) -> TypeSet {
    let mut possible = TypeSet::ALL;
    for literal in literals {
        possible = match (&*literal.term, literal.must_hold) {
            (Term::Type(types), true) => possible.intersection(*types),
            (Term::Type(types), false) => possible.without(*types),
            (_, true) => possible,
            // Only a value of the type that a term is about can fail it.
            (term, false) => possible.intersection(term.applies_to()),
        };
    }
    possible
}

/// In steps. Copying a large value is work too.
fn copy_cost(value: &Value) -> usize {
    let contents = match value {
        Value::String(text) => text.len() / 16,
        Value::Array(items) => items.iter().map(copy_cost).sum(),
        Value::Object(members) => members.values().map(copy_cost).sum(),
        _ => 0,
    };
    1 + contents
}
