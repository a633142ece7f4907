//! Builds an object with as few members as will do.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value};

use super::{
    solve::{Demands, Found, Solver},
    term::{Id, Kinds, Term},
};

/// The members so far, each with what its value must satisfy.
type Members = BTreeMap<String, Vec<Id>>;
/// Names, and what their values must satisfy.
type Rule = (Id, Id);

#[derive(Default)]
struct Shape {
    /// For each name that some term mentions.
    named: Members,
    forbidden: BTreeSet<String>,
    /// Each holds for every member.
    rules: Vec<Rule>,
    size: (u64, u64),
}

impl Solver {
    pub fn object(&mut self, demands: &Demands) -> Found {
        let mut shape = Shape::default();
        let mut required = BTreeSet::new();
        let mut wishes = Vec::new();
        shape.size = demands.size();
        for (term, holds) in &demands.terms {
            match &**term {
                Term::Required(name) => {
                    shape.named.entry(name.clone()).or_default();
                    if *holds { &mut required } else { &mut shape.forbidden }.insert(name.clone());
                }
                Term::Property(name, part) => {
                    shape.named.entry(name.clone()).or_default().push(part.negated_if(!holds));
                    required.extend((!holds).then(|| name.clone()));
                }
                Term::Members(names, part) if *holds => shape.rules.push((*names, *part)),
                // Some member with such a name must have another value.
                Term::Members(names, part) => wishes.push((*names, part.not())),
                _ => {}
            }
        }
        let members: Members = required.into_iter().map(|name| (name.clone(), self.needs(&shape, &name))).collect();
        if shape.size.0 > shape.size.1 || members.values().any(|needs| self.solve(needs) == Found::Nothing) {
            return Found::Nothing;
        }
        // A wish that fails alone is a proof, where its failing after others may only show a poor choice of name.
        let mut fails_alone = |wish| self.grant(&shape, &members, wish, &mut |_, _| Found::UNKNOWN) == Found::Nothing;
        if wishes.len() > 1 && wishes.iter().copied().any(&mut fails_alone) {
            return Found::Nothing;
        }
        self.grant_all(&shape, &members, &wishes, demands)
    }

    /// What the value of a member with this name must satisfy. A rule that may not apply is left to the final check.
    fn needs(&self, shape: &Shape, name: &str) -> Vec<Id> {
        let applying = shape.rules.iter().filter(|(names, _)| self.holds(*names, &name.into()) == Some(true));
        let own = shape.named.get(name).into_iter().flatten().copied();
        own.chain(applying.map(|(_, part)| *part)).chain(shape.forbidden.contains(name).then_some(Id::FALSE)).collect()
    }

    fn grant_all(&mut self, shape: &Shape, members: &Members, wishes: &[Rule], demands: &Demands) -> Found {
        if members.len() as u64 > shape.size.1 {
            return Found::Nothing;
        }
        let Some((wish, others)) = wishes.split_first() else { return self.assemble(shape, members.clone(), demands) };
        self.grant(shape, members, *wish, &mut |solver, more| {
            let found = solver.search_deeper(|solver| solver.grant_all(shape, &more, others, demands));
            let has_made_up_name = more.keys().any(|name| !shape.named.contains_key(name));
            if has_made_up_name && !others.is_empty() { found.unproved() } else { found }
        })
    }

    /// Tries each way to have a member with such a name and value: a known name, or a new one.
    fn grant(
        &mut self,
        shape: &Shape,
        members: &Members,
        (names, value): Rule,
        then: &mut dyn FnMut(&mut Self, Members) -> Found,
    ) -> Found {
        let mut with = |solver: &mut Self, name: &str| {
            let mut needs = members.get(name).cloned().unwrap_or_else(|| solver.needs(shape, name));
            needs.push(value);
            if solver.solve(&needs) == Found::Nothing {
                return Found::Nothing;
            }
            solver.spend(members.len());
            then(solver, members.clone().into_iter().chain([(name.to_owned(), needs)]).collect())
        };
        let known: BTreeSet<_> = members.keys().chain(shape.named.keys()).map(String::as_str).collect();
        let mut found = Found::Nothing;
        for name in &known {
            if self.holds(names, &(*name).into()) != Some(false) {
                found = found.or_else(|| with(self, name));
            }
        }
        found.or_else(|| {
            let is_new = [self.terms.add(Term::Type(Kinds::STRING)), self.terms.one_of_these(known).not(), names];
            self.new_name(&shape.rules, is_new.to_vec(), vec![value], &mut with)
        })
    }

    /// Decides for each rule whether it covers the name.
    fn new_name(
        &mut self,
        rules: &[Rule],
        name: Vec<Id>,
        value: Vec<Id>,
        with: &mut dyn FnMut(&mut Self, &str) -> Found,
    ) -> Found {
        if self.solve(&value) == Found::Nothing {
            return Found::Nothing;
        }
        let (&(names, part), others) = match (self.solve(&name).candidate(), rules.split_first()) {
            (Err(Found::Nothing), _) => return Found::Nothing,
            (_, Some(next)) => next,
            (Ok(name), None) => return with(self, name.as_str().unwrap_or_default()),
            (Err(unknown), None) => return unknown,
        };
        [(names.not(), Id::TRUE), (names, part)].into_iter().fold(Found::Nothing, |found, (names, part)| {
            let [name, value] = [(&name, names), (&value, part)].map(|(so_far, more)| [so_far, &[more][..]].concat());
            found.or_else(|| self.search_deeper(|solver| solver.new_name(others, name, value, with)))
        })
    }

    fn assemble(&mut self, shape: &Shape, mut members: Members, demands: &Demands) -> Found {
        while (members.len() as u64) < shape.size.0 {
            let absent = self.terms.one_of_these(members.keys().cloned()).not();
            let mut grown = None;
            let failure = self.grant(shape, &members, (absent, Id::TRUE), &mut |_, more| {
                grown = Some(more);
                Found::Value(Value::Null)
            });
            match grown.filter(|_| !self.is_spent()) {
                Some(more) => members = more,
                None => return if failure == Found::Nothing { failure } else { Found::UNKNOWN },
            }
        }
        let values = members.into_iter().map(|(name, needs)| Ok((name, self.solve(&needs).candidate()?)));
        match values.collect::<Result<Map<_, _>, _>>() {
            Ok(object) if shape.size.1 == 0 => self.first_of([object.into()], &demands.ids),
            Ok(object) => self.first_of([object.into()], &demands.ids).unproved(),
            Err(none) => none,
        }
    }
}
