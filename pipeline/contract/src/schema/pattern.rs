//! A `pattern`, as something to match strings with and as something to reason about.

use std::{
    cell::OnceCell,
    hash::{Hash, Hasher},
};

use census_toolset::schema::BACKTRACK_LIMIT;
use fancy_regex::{Regex, RegexBuilder};
use regex_automata::{hybrid::dfa::DFA, nfa::thompson};
use regex_syntax::hir::{Class, Hir, HirKind};

const MAX_AUTOMATON_BYTES: usize = 4 << 20;

/// Two patterns are equal if they are spelled the same.
#[derive(Debug)]
pub(super) struct Pattern {
    source: String,
    matcher: OnceCell<Option<Regex>>,
    automaton: OnceCell<Option<Automaton>>,
}

#[derive(Debug)]
pub(super) struct Automaton {
    pub dfa: DFA,
    /// Otherwise look-arounds were left out, and it matches more than the pattern does.
    pub is_exact: bool,
    /// It cannot tell apart two characters that are in just the same of these sets of ranges.
    pub classes: Vec<Vec<(char, char)>>,
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.source == other.source
    }
}

impl Eq for Pattern {}

impl Hash for Pattern {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.source.hash(hasher);
    }
}

impl Pattern {
    pub fn new(source: &str) -> Self {
        Self { source: source.to_owned(), matcher: OnceCell::new(), automaton: OnceCell::new() }
    }

    /// `None` if it is not valid, or backtracks past the limit.
    pub fn is_match(&self, text: &str) -> Option<bool> {
        let build = || {
            let translated = jsonschema_regex::to_rust_regex(&self.source).ok()?;
            RegexBuilder::new(&translated).backtrack_limit(BACKTRACK_LIMIT).build().ok()
        };
        self.matcher.get_or_init(build).as_ref()?.is_match(text).ok()
    }

    /// `None` for one with a back-reference, or one that is too large.
    pub fn automaton(&self) -> Option<&Automaton> {
        let build = || {
            let plain = without_look_arounds(&self.source);
            let translated = jsonschema_regex::to_rust_regex(&plain).ok()?;
            Automaton::new(&regex_syntax::parse(&translated).ok()?, plain == self.source)
        };
        self.automaton.get_or_init(build).as_ref()
    }
}

impl Automaton {
    fn new(hir: &Hir, is_exact: bool) -> Option<Self> {
        let limited = thompson::Config::new().nfa_size_limit(Some(MAX_AUTOMATON_BYTES));
        let nfa = thompson::Compiler::new().configure(limited).build_from_hir(hir).ok()?;
        // Clearing the cache would void the states that a search holds, so a full one must end the search.
        let config = DFA::config().cache_capacity(MAX_AUTOMATON_BYTES).minimum_cache_clear_count(Some(0));
        let dfa = DFA::builder().configure(config).build_from_nfa(nfa).ok()?;
        let mut classes =
            vec![vec![('0', '9'), ('A', 'Z'), ('_', '_'), ('a', 'z')], vec![('\n', '\n')], vec![('\r', '\r')]];
        collect_classes(hir, &mut classes);
        Some(Self { dfa, is_exact, classes })
    }

    /// Matches just these strings.
    pub fn of_strings<'a>(strings: impl Iterator<Item = &'a str>) -> Option<Self> {
        let choices: Vec<_> = strings.map(regex_syntax::escape).collect();
        Self::new(&regex_syntax::parse(&format!("^(?:{})$", choices.join("|"))).ok()?, true)
    }
}

fn collect_classes(hir: &Hir, classes: &mut Vec<Vec<(char, char)>>) {
    match hir.kind() {
        HirKind::Literal(bytes) => classes.extend(String::from_utf8_lossy(&bytes.0).chars().map(|c| vec![(c, c)])),
        HirKind::Class(Class::Unicode(class)) => classes.push(class.iter().map(|it| (it.start(), it.end())).collect()),
        HirKind::Class(Class::Bytes(class)) => {
            classes.push(class.iter().map(|it| (it.start().into(), it.end().into())).collect());
        }
        other => other.subs().iter().for_each(|part| collect_classes(part, classes)),
    }
}

fn without_look_arounds(source: &str) -> String {
    let mut kept = String::new();
    let mut characters = source.char_indices();
    let mut is_in_class = false;
    let mut skipped_depth = 0;
    while let Some((at, character)) = characters.next() {
        let was_skipping = skipped_depth > 0;
        let escaped = (character == '\\').then(|| characters.next()).flatten().map(|(_, escaped)| escaped);
        let opens_look_around = ["(?=", "(?!", "(?<=", "(?<!"].iter().any(|start| source[at..].starts_with(start));
        match character {
            '[' | ']' => is_in_class = character == '[',
            '(' if !is_in_class && (was_skipping || opens_look_around) => skipped_depth += 1,
            ')' if !is_in_class && was_skipping => skipped_depth -= 1,
            _ => {}
        }
        match (was_skipping, skipped_depth) {
            (false, 0) => kept.extend(std::iter::once(character).chain(escaped)),
            (true, 0) => kept.push_str("(?:)"),
            _ => {}
        }
    }
    kept
}
