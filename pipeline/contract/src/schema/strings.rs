//! Builds a string of some length that matches some patterns and not others.

use std::collections::{BTreeSet, HashSet, VecDeque};

use regex_automata::{
    hybrid::{LazyStateID, dfa::Cache},
    util::start,
};
use serde_json::Value;

use super::{
    pattern::Automaton,
    solve::{Demands, Found, MAX_SIZE, Solver},
    term::Term,
};

const PLAINEST: &str = "abcdefghijklmnopqrstuvwxyz0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ-_.";

impl Solver {
    pub fn string(&self, demands: &Demands) -> Found {
        let (least, most) = demands.size();
        if least > most || least > MAX_SIZE {
            return if least > most { Found::Nothing } else { Found::UNKNOWN };
        }
        let length = least.max(1).min(most) as usize;
        let simple = || "abx0A-".chars().map(|it| Value::from(it.to_string().repeat(length)));
        let numbered = format!("{:a>length$}", format!("a{}", demands.excluded().count()), length = length.min(1000));
        let quick = self.first_of(simple().chain([numbered.into()]), &demands.ids).unproved();
        if quick != Found::UNKNOWN && !matches!(quick, Found::Perhaps(_) if has_pattern(demands)) {
            return quick;
        }
        let mut excluded = demands.excluded().filter_map(Value::as_str).peekable();
        let excluded = excluded.peek().is_some().then(|| Automaton::of_strings(excluded)).flatten();
        // Leaving a demand out only adds candidates, and each candidate is checked against all.
        let automata = demands.terms.iter().filter_map(|(term, holds)| match &**term {
            Term::Matches(pattern) => Some((pattern.automaton().filter(|it| it.is_exact || *holds)?, *holds)),
            _ => None,
        });
        let automata: Vec<_> = automata.chain(excluded.iter().map(|it| (it, false))).collect();
        let alphabet = alphabet(&automata);
        self.spend(alphabet.len() * automata.len() * 10 + demands.excluded().count() * 100);
        // Engines differ on line ends and on characters beyond ASCII, so a witness avoids them if it can.
        let printable = alphabet.iter().take_while(|it| matches!(it, ' '..='~')).count();
        let search = |alphabet| self.walk(&automata, alphabet, demands).unwrap_or(Found::UNKNOWN);
        let mild: Vec<_> = alphabet
            .iter()
            .copied()
            .filter(|it| *it == '\n' || *it == ' ' || !(it.is_control() || it.is_whitespace()))
            .collect();
        let found =
            [&alphabet[..printable], &mild].into_iter().map(search).find(|found| matches!(found, Found::Value(_)));
        found.unwrap_or_else(|| search(&alphabet))
    }

    /// Goes through all automata at once, shortest strings first. `None` if one of them gives up.
    fn walk(&self, automata: &[(&Automaton, bool)], alphabet: &[char], demands: &Demands) -> Option<Found> {
        let (least, most) = demands.size();
        let mut runs: Vec<_> = automata.iter().map(|(it, holds)| Run(it, it.dfa.create_cache(), *holds)).collect();
        let first = runs.iter_mut().map(Run::start).collect::<Option<Vec<_>>>()?;
        // Each step is its predecessor and its last character.
        let mut steps = vec![(0, ' ')];
        let mut seen = HashSet::new();
        let mut queue = VecDeque::from([(first, 0, 0)]);
        let mut found = Found::Nothing;
        while let Some((states, length, step)) = queue.pop_front() {
            self.spend(alphabet.len() * runs.len() + 1).then_some(())?;
            let ends = runs.iter_mut().zip(&states).map(|(run, state)| run.is_content_to_end(*state));
            if length >= least && ends.collect::<Option<Vec<_>>>()?.into_iter().all(|content| content) {
                let backwards = std::iter::successors(Some(step), |step| Some(steps[*step].0)).take(length as usize);
                let text: String = backwards.map(|step| steps[step].1).collect::<Vec<_>>().into_iter().rev().collect();
                // In some engines `$` also matches before a last line feed.
                let candidate = (!text.ends_with('\n')).then(|| text.into());
                found = found.or_else(|| self.first_of(candidate, &demands.ids).unproved());
                if matches!(found, Found::Value(_)) {
                    break;
                }
            }
            for &character in alphabet.iter().filter(|_| length < most) {
                let next = runs.iter_mut().zip(&states).map(|(run, state)| run.step(*state, character));
                let next = next.collect::<Option<Vec<_>>>()?;
                let is_lost = runs.iter().zip(&next).any(|(run, state)| run.is_lost(*state));
                if !is_lost && seen.insert((next.clone(), least.min(length + 1), character == '\n')) {
                    steps.push((step, character));
                    queue.push_back((next, length + 1, steps.len() - 1));
                }
            }
        }
        Some(found)
    }
}

fn has_pattern(demands: &Demands) -> bool {
    demands.terms.iter().any(|(term, _)| matches!(**term, Term::Matches(_)))
}

/// An automaton, and whether it must match.
struct Run<'a>(&'a Automaton, Cache, bool);

/// `None` once it has matched, since a pattern may match anywhere.
type State = Option<LazyStateID>;

impl Run<'_> {
    fn start(&mut self) -> Option<State> {
        self.0.dfa.start_state(&mut self.1, &start::Config::new()).ok().map(Some)
    }

    fn step(&mut self, mut state: State, character: char) -> Option<State> {
        for byte in character.encode_utf8(&mut [0; 4]).bytes() {
            let Some(from) = state else { break };
            state = Some(self.0.dfa.next_state(&mut self.1, from, byte).ok()?).filter(|next| !next.is_match());
        }
        Some(state)
    }

    fn is_lost(&self, state: State) -> bool {
        state.map_or(!self.2, |state| self.2 && state.is_dead())
    }

    fn is_content_to_end(&mut self, state: State) -> Option<bool> {
        let Some(state) = state else { return Some(self.2) };
        Some(self.0.dfa.next_eoi_state(&mut self.1, state).ok()?.is_match() == self.2)
    }
}

/// One character for each set that the automata cannot tell apart, the printable ones first.
fn alphabet(automata: &[(&Automaton, bool)]) -> Vec<char> {
    let classes: BTreeSet<_> = automata.iter().flat_map(|(automaton, _)| &automaton.classes).collect();
    let after = |last: char| (last..=char::MAX).nth(1);
    let edges = classes.iter().copied().flatten().flat_map(|(first, last)| [Some(*first), after(*last)]).flatten();
    let characters = PLAINEST.chars().chain(' '..='~').chain(['é', '\0']).chain(edges.collect::<BTreeSet<_>>());
    let mut seen = HashSet::new();
    let has = |class: &[(char, char)], character| {
        class.get(class.partition_point(|(_, last)| *last < character)).is_some_and(|(first, _)| *first <= character)
    };
    characters.filter(|it| seen.insert(classes.iter().map(|class| has(class, *it)).collect::<Vec<_>>())).collect()
}
