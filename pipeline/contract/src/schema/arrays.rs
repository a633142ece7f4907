//! Builds an array.

use serde_json::Value;

use super::{
    solve::{Demands, Found, MAX_SIZE, Solver},
    term::{Id, Term},
};

#[derive(Default)]
struct Shape {
    /// What the item at each of the first indices must satisfy.
    slots: Vec<Vec<Id>>,
    /// What every later item must satisfy.
    rest: Vec<Id>,
    most: u64,
    is_unique: Option<bool>,
}

impl Shape {
    fn at(&self, index: usize) -> &[Id] {
        self.slots.get(index).unwrap_or(&self.rest)
    }
}

impl Solver {
    pub fn array(&mut self, demands: &Demands) -> Found {
        let (mut least, most) = demands.size();
        let indices = demands.terms.iter().map(|(term, _)| match **term {
            Term::Item(index, _) => index + 1,
            Term::Items(from, _) => from,
            _ => 0,
        });
        // Some item from an index on must be a certain way. Past the tuple, one slot for each such wish is enough.
        let wishes = demands.terms.iter().filter_map(|(term, holds)| match **term {
            Term::Items(from, item) if !holds => Some((from, item.not())),
            _ => None,
        });
        let wishes: Vec<_> = wishes.collect();
        let slots = vec![Vec::new(); indices.max().unwrap_or(0) + wishes.len()];
        let mut shape = Shape { slots, most, ..Shape::default() };
        for (term, holds) in &demands.terms {
            match **term {
                Term::Item(index, item) => {
                    shape.slots[index].push(item.negated_if(!holds));
                    least = least.max(if *holds { 0 } else { index as u64 + 1 });
                }
                Term::Items(from, item) if *holds => {
                    shape.slots[from..].iter_mut().chain([&mut shape.rest]).for_each(|slot| slot.push(item));
                }
                Term::Unique => (shape.is_unique, least) = (Some(*holds), least.max(if *holds { 0 } else { 2 })),
                _ => {}
            }
        }
        self.place(&mut shape, least, &wishes, demands)
    }

    fn place(&mut self, shape: &mut Shape, least: u64, wishes: &[(usize, Id)], demands: &Demands) -> Found {
        if least > shape.most {
            return Found::Nothing;
        }
        let Some((&(from, wish), others)) = wishes.split_first() else {
            let exact = self.fill(shape, least, demands);
            // Where particular arrays are ruled out, a longer one may do.
            let may_grow = exact == Found::UNKNOWN && least < shape.most;
            return if may_grow { self.fill(shape, least + 1, demands).unproved() } else { exact };
        };
        (from..shape.slots.len()).fold(Found::Nothing, |found, index| {
            found.or_else(|| {
                shape.slots[index].push(wish);
                let found = match self.solve(&shape.slots[index]) {
                    Found::Nothing => Found::Nothing,
                    _ => self.search_deeper(|solver| solver.place(shape, least.max(index as u64 + 1), others, demands)),
                };
                shape.slots[index].pop();
                found
            })
        })
    }

    fn fill(&mut self, shape: &Shape, length: u64, demands: &Demands) -> Found {
        let needed = 0..length.min(shape.slots.len() as u64 + 1) as usize;
        if needed.into_iter().any(|index| self.solve(shape.at(index)) == Found::Nothing) {
            return Found::Nothing;
        }
        if length > MAX_SIZE {
            return Found::UNKNOWN;
        }
        let mut items: Vec<Value> = Vec::new();
        for index in 0..length as usize {
            let mut goal = shape.at(index).to_vec();
            match shape.is_unique {
                Some(true) if self.spend(2 * index) => goal.push(self.terms.one_of_these(items.iter().cloned()).not()),
                Some(false) if index + 2 >= length as usize => {
                    goal = [shape.at(length as usize - 2), shape.at(length as usize - 1)].concat();
                }
                _ => {}
            }
            match self.solve(&goal).candidate() {
                Ok(item) => items.push(item),
                Err(_) => return Found::UNKNOWN,
            }
        }
        let found = self.first_of([items.into()], &demands.ids);
        if shape.most == 0 { found } else { found.unproved() }
    }
}
