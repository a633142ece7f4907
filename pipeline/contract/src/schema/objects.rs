//! Builds an object with as few members as will do.
//!
//! It starts from the members that are required by name. A negated `Members` says that *some* member must be a certain
//! way, so the search tries each known name for that member, and then makes up a new one.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value};

use super::{
    solution::{Constraints, SizeRange, Solution},
    solve::Solver,
    term::{Term, TermId},
    types::TypeSet,
};

/// Names of members, each with the goal for its value.
type Members = BTreeMap<String, Vec<TermId>>;

/// A set of names, and a schema for the values under them.
#[derive(Clone, Copy)]
struct MemberRule {
    names: TermId,
    schema: TermId,
}

/// What the constraints say of an object.
struct ObjectShape {
    /// Every name that some term mentions.
    mentioned: Members,
    required: BTreeSet<String>,
    forbidden: BTreeSet<String>,
    /// Each holds for every member whose name it covers.
    rules: Vec<MemberRule>,
    /// For each, there must be some member with such a name and such a value.
    needed: Vec<MemberRule>,
    size: SizeRange,
}

impl ObjectShape {
    fn of(constraints: &Constraints<'_>) -> Self {
        let mut shape = Self {
            mentioned: Members::new(),
            required: BTreeSet::new(),
            forbidden: BTreeSet::new(),
            rules: Vec::new(),
            needed: Vec::new(),
            size: constraints.size(),
        };
        for literal in &constraints.literals {
            match (&*literal.term, literal.must_hold) {
                (Term::Required(name), true) => {
                    shape.mention(name);
                    shape.required.insert(name.clone());
                }
                (Term::Required(name), false) => {
                    shape.mention(name);
                    shape.forbidden.insert(name.clone());
                }
                (Term::Property { name, schema }, true) => shape.mention(name).push(*schema),
                // To fail the term, the member has to be there.
                (Term::Property { name, schema }, false) => {
                    shape.mention(name).push(schema.not());
                    shape.required.insert(name.clone());
                }
                (&Term::Members { names, schema }, true) => shape.rules.push(MemberRule { names, schema }),
                (&Term::Members { names, schema }, false) => {
                    shape.needed.push(MemberRule { names, schema: schema.not() })
                }
                _ => {}
            }
        }
        shape
    }

    fn mention(&mut self, name: &str) -> &mut Vec<TermId> {
        self.mentioned.entry(name.to_owned()).or_default()
    }
}

impl Solver {
    pub fn build_object(&mut self, constraints: &Constraints<'_>) -> Solution {
        let shape = ObjectShape::of(constraints);
        let members: Members = shape.required.iter().map(|name| (name.clone(), self.goal_of(&shape, name))).collect();
        if shape.size.is_empty() || members.values().any(|goal| self.solve(goal).is_impossible()) {
            return Solution::Impossible;
        }
        // A member that fails alone is a proof, where its failing after others may only show a poor choice of name.
        if shape.needed.len() > 1 {
            for needed in &shape.needed {
                if self.add_member(&shape, &members, *needed, &mut |_, _| Solution::Unknown).is_impossible() {
                    return Solution::Impossible;
                }
            }
        }
        self.add_needed_members(&shape, &members, &shape.needed, constraints.ids)
    }

    /// The goal for the value under this name. A rule that may or may not cover it is left to the final check.
    fn goal_of(&self, shape: &ObjectShape, name: &str) -> Vec<TermId> {
        let mut goal = shape.mentioned.get(name).cloned().unwrap_or_default();
        for rule in &shape.rules {
            if self.holds_for_name(rule.names, name) == Some(true) {
                goal.push(rule.schema);
            }
        }
        if shape.forbidden.contains(name) {
            goal.push(TermId::FALSE);
        }
        goal
    }

    fn add_needed_members(
        &mut self,
        shape: &ObjectShape,
        members: &Members,
        needed: &[MemberRule],
        goal: &[TermId],
    ) -> Solution {
        if members.len() as u64 > shape.size.max {
            return Solution::Impossible;
        }
        let Some((first, others)) = needed.split_first() else { return self.fill_object(shape, members.clone(), goal) };
        self.add_member(shape, members, *first, &mut |solver, grown| {
            let solution = solver.nested(|solver| solver.add_needed_members(shape, &grown, others, goal));
            // Another made-up name might have suited the later members too.
            let has_made_up_name = grown.keys().any(|name| !shape.mentioned.contains_key(name));
            if has_made_up_name && !others.is_empty() { solution.without_proof() } else { solution }
        })
    }

    /// Tries each way to have the needed member: under a known name, or under a new one. For each, `go_on` is given the
    /// members with that one among them, and its best result is returned.
    fn add_member(
        &mut self,
        shape: &ObjectShape,
        members: &Members,
        needed: MemberRule,
        go_on: &mut dyn FnMut(&mut Self, Members) -> Solution,
    ) -> Solution {
        let mut try_name = |solver: &mut Self, name: &str| {
            let mut goal = members.get(name).cloned().unwrap_or_else(|| solver.goal_of(shape, name));
            goal.push(needed.schema);
            if solver.solve(&goal).is_impossible() {
                return Solution::Impossible;
            }
            solver.budget.spend(members.len());
            let mut grown = members.clone();
            grown.insert(name.to_owned(), goal);
            go_on(solver, grown)
        };
        let known_names: BTreeSet<_> = members.keys().chain(shape.mentioned.keys()).map(String::as_str).collect();
        let mut best = Solution::Impossible;
        for name in &known_names {
            if self.holds_for_name(needed.names, name) != Some(false) {
                best = best.or_else(|| try_name(self, name));
            }
        }
        best.or_else(|| {
            let is_string = self.terms.add(Term::Type(TypeSet::STRING));
            let is_known = self.terms.enumeration(known_names);
            self.make_up_name(&shape.rules, &[is_string, is_known.not(), needed.names], &[needed.schema], &mut try_name)
        })
    }

    /// Decides for each rule whether it covers the new name, and gives `try_name` one name for each set of decisions.
    fn make_up_name(
        &mut self,
        rules: &[MemberRule],
        name_goal: &[TermId],
        value_goal: &[TermId],
        try_name: &mut dyn FnMut(&mut Self, &str) -> Solution,
    ) -> Solution {
        if self.solve(value_goal).is_impossible() {
            return Solution::Impossible;
        }
        let name = self.solve(name_goal);
        if name.is_impossible() {
            return Solution::Impossible;
        }
        let Some((rule, other_rules)) = rules.split_first() else {
            return match name.candidate() {
                Some(name) => try_name(self, name.as_str().unwrap_or_default()),
                None => Solution::Unknown,
            };
        };
        let outside_rule = MemberRule { names: rule.names.not(), schema: TermId::TRUE };
        let mut best = Solution::Impossible;
        for decision in [outside_rule, *rule] {
            let name_goal = [name_goal, &[decision.names]].concat();
            let value_goal = [value_goal, &[decision.schema]].concat();
            best = best
                .or_else(|| self.nested(|solver| solver.make_up_name(other_rules, &name_goal, &value_goal, try_name)));
        }
        best
    }

    /// Pads the members to the least size, solves each value by itself, and checks the whole object against the goal.
    fn fill_object(&mut self, shape: &ObjectShape, mut members: Members, goal: &[TermId]) -> Solution {
        while (members.len() as u64) < shape.size.min {
            let is_present = self.terms.enumeration(members.keys().cloned());
            let any_other = MemberRule { names: is_present.not(), schema: TermId::TRUE };
            let mut padded = None;
            let outcome = self.add_member(shape, &members, any_other, &mut |_, grown| {
                padded = Some(grown);
                // Any name will do, so this ends the search for one.
                Solution::Found(Value::Null)
            });
            match padded {
                Some(grown) if !self.budget.is_spent() => members = grown,
                _ if outcome.is_impossible() => return Solution::Impossible,
                _ => return Solution::Unknown,
            }
        }
        let mut object = Map::new();
        for (name, value_goal) in members {
            let value = match self.solve(&value_goal) {
                Solution::Found(value) | Solution::Unconfirmed(value) => value,
                failure => return failure,
            };
            object.insert(name, value);
        }
        let solution = self.first_satisfying([Value::Object(object)], goal);
        // Only the empty object has no alternative.
        if shape.size.max == 0 { solution } else { solution.without_proof() }
    }
}
