//! Builds a string of some length that matches some patterns and not others.
//!
//! A few plain strings are tried first. If none will do, a breadth-first search runs the automata of all patterns side
//! by side, which gives the shortest such string or the proof that there is none.

use std::collections::{BTreeSet, HashSet, VecDeque};

use regex_automata::{
    hybrid::{LazyStateID, dfa::Cache},
    util::start,
};
use serde_json::Value;

use super::{
    pattern::{Automaton, CharClass},
    solution::{Constraints, MAX_SIZE, SizeRange, Solution},
    solve::Solver,
    term::Term,
};

/// The characters that a witness is made of where it has the choice, in order of preference.
const PREFERRED: &str = "abcdefghijklmnopqrstuvwxyz0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ-_.";

/// An automaton that a string must match, or must not.
#[derive(Clone, Copy)]
struct Requirement<'a> {
    automaton: &'a Automaton,
    must_match: bool,
}

impl Solver {
    pub fn build_string(&self, constraints: &Constraints<'_>) -> Solution {
        let size = constraints.size();
        if size.is_empty() {
            return Solution::Impossible;
        }
        if size.min > MAX_SIZE {
            return Solution::Unknown;
        }
        let excluded_count = constraints.excluded_values().count();
        match self.first_satisfying(plain_strings(size, excluded_count), constraints.ids) {
            found @ Solution::Found(_) => return found,
            // With no pattern, the automata could not find a better one.
            unconfirmed @ Solution::Unconfirmed(_) if !has_pattern(constraints) => return unconfirmed,
            _ => {}
        }

        let mut requirements = pattern_requirements(constraints);
        let excluded = excluded_strings(constraints);
        if let Some(automaton) = &excluded {
            requirements.push(Requirement { automaton, must_match: false });
        }
        let alphabet = alphabet(&requirements);
        self.budget.spend(alphabet.len() * requirements.len() * 10 + excluded_count * 100);

        // Engines differ on line ends and on characters beyond ASCII, so a witness avoids them if it can.
        let printable: Vec<char> = alphabet.iter().copied().take_while(|c| matches!(c, ' '..='~')).collect();
        let ordinary: Vec<char> = alphabet.iter().copied().filter(|c| is_ordinary(*c)).collect();
        for narrower in [printable, ordinary] {
            if let Some(found @ Solution::Found(_)) = self.search_strings(&requirements, &narrower, constraints) {
                return found;
            }
        }
        self.search_strings(&requirements, &alphabet, constraints).unwrap_or(Solution::Unknown)
    }

    /// Tries strings over the alphabet, the shortest first. `None` if the budget or an automaton's cache runs out.
    fn search_strings(
        &self,
        requirements: &[Requirement<'_>],
        alphabet: &[char],
        constraints: &Constraints<'_>,
    ) -> Option<Solution> {
        let size = constraints.size();
        let mut runs = Runs::new(requirements);
        let mut prefixes = Prefixes::default();
        let mut seen = HashSet::new();
        let mut queue = VecDeque::from([Node { states: runs.start()?, length: 0, prefix: None }]);
        let mut best = Solution::Impossible;
        while let Some(node) = queue.pop_front() {
            self.budget.try_spend(alphabet.len() * requirements.len() + 1)?;
            if node.length >= size.min && runs.may_end(&node.states)? {
                best = best.or_else(|| self.check_string(prefixes.text(node.prefix), constraints));
                if best.is_found() {
                    break;
                }
            }
            if node.length >= size.max {
                continue;
            }
            let length = node.length + 1;
            for &character in alphabet {
                let states = runs.step(&node.states, character)?;
                // Once the least length is reached, a longer way to the same states has nothing new to offer.
                // One that ends in a line feed is told apart, since it cannot be a witness.
                if !runs.is_hopeless(&states) && seen.insert((states.clone(), length.min(size.min), character == '\n'))
                {
                    queue.push_back(Node { states, length, prefix: Some(prefixes.extend(node.prefix, character)) });
                }
            }
        }
        Some(best)
    }

    /// The string stands for all that lead to the same states, so its failure is no proof.
    fn check_string(&self, text: String, constraints: &Constraints<'_>) -> Solution {
        // In some engines `$` also matches before a last line feed.
        if text.ends_with('\n') {
            return Solution::Unknown;
        }
        self.first_satisfying([Value::String(text)], constraints.ids).without_proof()
    }
}

/// One character repeated, and then a numbered string that the excluded values are unlikely to hold.
fn plain_strings(size: SizeRange, excluded_count: usize) -> impl Iterator<Item = Value> {
    let length = size.min.max(1).min(size.max) as usize;
    let repeated = ["a", "b", "x", "0", "A", "-"].into_iter().map(move |character| character.repeat(length));
    let numbered = format!("{:a>width$}", format!("a{excluded_count}"), width = length.min(1000));
    repeated.chain([numbered]).map(Value::String)
}

fn has_pattern(constraints: &Constraints<'_>) -> bool {
    constraints.literals.iter().any(|literal| matches!(*literal.term, Term::Matches(_)))
}

/// Leaving a pattern out only adds candidates, and each candidate is checked against all constraints.
fn pattern_requirements<'a>(constraints: &'a Constraints<'_>) -> Vec<Requirement<'a>> {
    let mut requirements = Vec::new();
    for literal in &constraints.literals {
        // An inexact automaton matches too much, so avoiding it would lose candidates.
        if let Term::Matches(pattern) = &*literal.term
            && let Some(automaton) = pattern.automaton()
            && (automaton.is_exact || literal.must_hold)
        {
            requirements.push(Requirement { automaton, must_match: literal.must_hold });
        }
    }
    requirements
}

fn excluded_strings(constraints: &Constraints<'_>) -> Option<Automaton> {
    let strings: Vec<_> = constraints.excluded_values().filter_map(Value::as_str).collect();
    if strings.is_empty() { None } else { Automaton::of_strings(&strings) }
}

fn is_ordinary(character: char) -> bool {
    character == '\n' || character == ' ' || !(character.is_control() || character.is_whitespace())
}

/// One character for each set of characters that the automata cannot tell apart, the printable ones first.
fn alphabet(requirements: &[Requirement<'_>]) -> Vec<char> {
    let classes: BTreeSet<&CharClass> =
        requirements.iter().flat_map(|requirement| &requirement.automaton.classes).collect();
    let boundaries: BTreeSet<char> = classes.iter().flat_map(|class| class.boundaries()).collect();
    let mut seen = HashSet::new();
    let mut alphabet = Vec::new();
    for character in PREFERRED.chars().chain(' '..='~').chain(['é', '\0']).chain(boundaries) {
        let membership: Vec<bool> = classes.iter().map(|class| class.contains(character)).collect();
        if seen.insert(membership) {
            alphabet.push(character);
        }
    }
    alphabet
}

/// A string in the search's queue.
struct Node {
    /// One for each automaton.
    states: Vec<State>,
    length: u64,
    /// Its index in [`Prefixes`], or `None` for the empty string.
    prefix: Option<usize>,
}

/// The strings of a search as a tree: each is the index of a shorter one, and a last character.
#[derive(Default)]
struct Prefixes(Vec<(Option<usize>, char)>);

impl Prefixes {
    fn extend(&mut self, prefix: Option<usize>, character: char) -> usize {
        self.0.push((prefix, character));
        self.0.len() - 1
    }

    fn text(&self, mut prefix: Option<usize>) -> String {
        let mut backwards = Vec::new();
        while let Some(index) = prefix {
            let (shorter, character) = self.0[index];
            backwards.push(character);
            prefix = shorter;
        }
        backwards.into_iter().rev().collect()
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum State {
    Running(LazyStateID),
    /// A pattern may match anywhere in a string, so nothing that follows can undo a match.
    Matched,
}

/// The automata of a search, run side by side. Each method gives `None` if a cache is full.
struct Runs<'a>(Vec<Run<'a>>);

struct Run<'a> {
    requirement: Requirement<'a>,
    cache: Cache,
}

impl<'a> Runs<'a> {
    fn new(requirements: &[Requirement<'a>]) -> Self {
        let run = |requirement: &Requirement<'a>| Run {
            requirement: *requirement,
            cache: requirement.automaton.dfa.create_cache(),
        };
        Self(requirements.iter().map(run).collect())
    }

    fn start(&mut self) -> Option<Vec<State>> {
        self.0.iter_mut().map(Run::start).collect()
    }

    fn step(&mut self, states: &[State], character: char) -> Option<Vec<State>> {
        self.0.iter_mut().zip(states).map(|(run, state)| run.step(*state, character)).collect()
    }

    /// Whether a string that ends here meets every requirement.
    fn may_end(&mut self, states: &[State]) -> Option<bool> {
        let mut meets_all = true;
        for (run, state) in self.0.iter_mut().zip(states) {
            meets_all &= run.matches_at_end(*state)? == run.requirement.must_match;
        }
        Some(meets_all)
    }

    /// Whether some requirement can no longer be met, whatever follows.
    fn is_hopeless(&self, states: &[State]) -> bool {
        self.0.iter().zip(states).any(|(run, state)| match state {
            State::Matched => !run.requirement.must_match,
            State::Running(id) => run.requirement.must_match && id.is_dead(),
        })
    }
}

impl Run<'_> {
    fn start(&mut self) -> Option<State> {
        let id = self.requirement.automaton.dfa.start_state(&mut self.cache, &start::Config::new()).ok()?;
        Some(State::Running(id))
    }

    fn step(&mut self, state: State, character: char) -> Option<State> {
        let State::Running(mut id) = state else { return Some(State::Matched) };
        for byte in character.encode_utf8(&mut [0; 4]).bytes() {
            id = self.requirement.automaton.dfa.next_state(&mut self.cache, id, byte).ok()?;
            if id.is_match() {
                return Some(State::Matched);
            }
        }
        Some(State::Running(id))
    }

    fn matches_at_end(&mut self, state: State) -> Option<bool> {
        let State::Running(id) = state else { return Some(true) };
        Some(self.requirement.automaton.dfa.next_eoi_state(&mut self.cache, id).ok()?.is_match())
    }
}
