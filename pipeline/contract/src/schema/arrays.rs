//! Builds an array that is as short as will do.
//!
//! Most constraints speak of a fixed index or of all items. A negated `Items` instead says that *some* item must be a
//! certain way, so the search tries each place for that item.

use serde_json::Value;

use super::{
    solution::{Constraints, MAX_SIZE, Solution},
    solve::Solver,
    term::{Term, TermId},
};

/// Some item at this index or a later one must satisfy the schema.
#[derive(Clone, Copy)]
struct NeededItem {
    from: usize,
    schema: TermId,
}

#[derive(Clone, Copy, PartialEq)]
enum Duplicates {
    Allowed,
    Forbidden,
    Required,
}

/// What the constraints say of an array.
struct ArrayShape {
    /// The goal for the item at each of the first indices.
    slots: Vec<Vec<TermId>>,
    /// The goal for every later item.
    rest: Vec<TermId>,
    min_length: u64,
    max_length: u64,
    duplicates: Duplicates,
}

impl ArrayShape {
    /// Past the indices that some term names, all are alike, so one more slot for each needed item is enough.
    fn of(constraints: &Constraints<'_>, needed_items: usize) -> Self {
        let size = constraints.size();
        let mut shape = Self {
            slots: vec![Vec::new(); tuple_length(constraints) + needed_items],
            rest: Vec::new(),
            min_length: size.min,
            max_length: size.max,
            duplicates: Duplicates::Allowed,
        };
        for literal in &constraints.literals {
            match (&*literal.term, literal.must_hold) {
                (Term::Item { index, schema }, true) => shape.slots[*index].push(*schema),
                // To fail the term, the item has to be there.
                (Term::Item { index, schema }, false) => {
                    shape.slots[*index].push(schema.not());
                    shape.min_length = shape.min_length.max(*index as u64 + 1);
                }
                (Term::Items { from, schema }, true) => {
                    for slot in &mut shape.slots[*from..] {
                        slot.push(*schema);
                    }
                    shape.rest.push(*schema);
                }
                (Term::UniqueItems, true) => shape.duplicates = Duplicates::Forbidden,
                (Term::UniqueItems, false) => {
                    shape.duplicates = Duplicates::Required;
                    shape.min_length = shape.min_length.max(2);
                }
                _ => {}
            }
        }
        shape
    }

    fn goal_at(&self, index: usize) -> &[TermId] {
        self.slots.get(index).unwrap_or(&self.rest)
    }
}

/// The first index from which the terms treat all items alike.
fn tuple_length(constraints: &Constraints<'_>) -> usize {
    let lengths = constraints.literals.iter().map(|literal| match *literal.term {
        Term::Item { index, .. } => index + 1,
        Term::Items { from, .. } => from,
        _ => 0,
    });
    lengths.max().unwrap_or(0)
}

fn needed_items(constraints: &Constraints<'_>) -> Vec<NeededItem> {
    let mut needed = Vec::new();
    for literal in &constraints.literals {
        if let Term::Items { from, schema } = *literal.term
            && !literal.must_hold
        {
            needed.push(NeededItem { from, schema: schema.not() });
        }
    }
    needed
}

impl Solver {
    pub fn build_array(&mut self, constraints: &Constraints<'_>) -> Solution {
        let needed = needed_items(constraints);
        let mut shape = ArrayShape::of(constraints, needed.len());
        let length = shape.min_length;
        self.place_items(&mut shape, length, &needed, constraints.ids)
    }

    /// Tries each slot for the first needed item, and goes on with the others. `length` is the least that holds the
    /// items placed so far.
    fn place_items(&mut self, shape: &mut ArrayShape, length: u64, needed: &[NeededItem], goal: &[TermId]) -> Solution {
        if length > shape.max_length {
            return Solution::Impossible;
        }
        let Some((item, others)) = needed.split_first() else {
            let shortest = self.fill_array(shape, length, goal);
            // Where particular arrays are ruled out, a longer one may do.
            if shortest == Solution::Unknown && length < shape.max_length {
                return self.fill_array(shape, length + 1, goal).without_proof();
            }
            return shortest;
        };
        let mut best = Solution::Impossible;
        for index in item.from..shape.slots.len() {
            if best.is_found() {
                break;
            }
            shape.slots[index].push(item.schema);
            if !self.solve(&shape.slots[index]).is_impossible() {
                let length = length.max(index as u64 + 1);
                best = best.or_else(|| self.nested(|solver| solver.place_items(shape, length, others, goal)));
            }
            shape.slots[index].pop();
        }
        best
    }

    /// Solves each item by itself, and checks the whole array against the goal.
    fn fill_array(&mut self, shape: &ArrayShape, length: u64, goal: &[TermId]) -> Solution {
        let distinct_goals = length.min(shape.slots.len() as u64 + 1) as usize;
        if (0..distinct_goals).any(|index| self.solve(shape.goal_at(index)).is_impossible()) {
            return Solution::Impossible;
        }
        if length > MAX_SIZE {
            return Solution::Unknown;
        }
        let length = length as usize;
        let mut items = Vec::new();
        while items.len() < length {
            let item_goal = self.goal_of_next_item(shape, &items, length);
            match self.solve(&item_goal) {
                Solution::Found(item) | Solution::Unconfirmed(item) => items.push(item),
                Solution::Impossible | Solution::Unknown => return Solution::Unknown,
            }
        }
        let solution = self.first_satisfying([Value::Array(items)], goal);
        // Only the empty array has no alternative.
        if shape.max_length == 0 { solution } else { solution.without_proof() }
    }

    fn goal_of_next_item(&mut self, shape: &ArrayShape, earlier: &[Value], length: usize) -> Vec<TermId> {
        let index = earlier.len();
        // The last two items get the same goal, and so the same value.
        if shape.duplicates == Duplicates::Required && index + 2 >= length {
            return [shape.goal_at(length - 2), shape.goal_at(length - 1)].concat();
        }
        let mut goal = shape.goal_at(index).to_vec();
        if shape.duplicates == Duplicates::Forbidden && self.budget.try_spend(2 * index).is_some() {
            goal.push(self.terms.enumeration(earlier.iter().cloned()).not());
        }
        goal
    }
}
