//! A schema's `pattern`, in two forms: a regex that checks a string, and an automaton from which strings are built.

use std::{
    cell::OnceCell,
    hash::{Hash, Hasher},
};

use census_toolset::schema::BACKTRACK_LIMIT;
use fancy_regex::{Regex, RegexBuilder};
use regex_automata::{hybrid::dfa::DFA, nfa::thompson};
use regex_syntax::hir::{Class, Hir, HirKind};

const MAX_AUTOMATON_BYTES: usize = 4 << 20;
const LOOK_AROUND_STARTS: [&str; 4] = ["(?=", "(?!", "(?<=", "(?<!"];

/// Two patterns are equal if they are spelled the same. Most cancel unread, so each form is built on first use.
#[derive(Debug)]
pub(super) struct Pattern {
    source: String,
    regex: OnceCell<Option<Regex>>,
    automaton: OnceCell<Option<Automaton>>,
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
        Self { source: source.to_owned(), regex: OnceCell::new(), automaton: OnceCell::new() }
    }

    /// `None` if the pattern is not valid, or backtracks past the limit.
    pub fn is_match(&self, text: &str) -> Option<bool> {
        let regex = self.regex.get_or_init(|| self.build_regex()).as_ref()?;
        regex.is_match(text).ok()
    }

    /// `None` for a pattern with a back-reference, or one that is too large.
    pub fn automaton(&self) -> Option<&Automaton> {
        self.automaton.get_or_init(|| self.build_automaton()).as_ref()
    }

    fn build_regex(&self) -> Option<Regex> {
        let translated = jsonschema_regex::to_rust_regex(&self.source).ok()?;
        RegexBuilder::new(&translated).backtrack_limit(BACKTRACK_LIMIT).build().ok()
    }

    fn build_automaton(&self) -> Option<Automaton> {
        let simplified = without_look_arounds(&self.source);
        let is_exact = simplified == self.source;
        let translated = jsonschema_regex::to_rust_regex(&simplified).ok()?;
        Automaton::new(&regex_syntax::parse(&translated).ok()?, is_exact)
    }
}

#[derive(Debug)]
pub(super) struct Automaton {
    pub dfa: DFA,
    /// If false, look-arounds were left out, and it matches more than the pattern does.
    pub is_exact: bool,
    /// It cannot tell apart two characters that are in just the same of these classes.
    pub classes: Vec<CharClass>,
}

impl Automaton {
    fn new(hir: &Hir, is_exact: bool) -> Option<Self> {
        let nfa_config = thompson::Config::new().nfa_size_limit(Some(MAX_AUTOMATON_BYTES));
        let nfa = thompson::Compiler::new().configure(nfa_config).build_from_hir(hir).ok()?;
        // Clearing the cache would void the states that a search holds, so a full one must end the search.
        let dfa_config = DFA::config().cache_capacity(MAX_AUTOMATON_BYTES).minimum_cache_clear_count(Some(0));
        let dfa = DFA::builder().configure(dfa_config).build_from_nfa(nfa).ok()?;
        // `\b`, `^` and `$` tell these apart without naming them.
        let word = CharClass(vec![('0', '9'), ('A', 'Z'), ('_', '_'), ('a', 'z')]);
        let mut classes = vec![word, CharClass::single('\n'), CharClass::single('\r')];
        collect_classes(hir, &mut classes);
        Some(Self { dfa, is_exact, classes })
    }

    /// Matches just these strings.
    pub fn of_strings(strings: &[&str]) -> Option<Self> {
        let choices: Vec<_> = strings.iter().copied().map(regex_syntax::escape).collect();
        let hir = regex_syntax::parse(&format!("^(?:{})$", choices.join("|"))).ok()?;
        Self::new(&hir, true)
    }
}

/// A set of characters, as sorted ranges with both ends included.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct CharClass(Vec<(char, char)>);

impl CharClass {
    fn single(character: char) -> Self {
        Self(vec![(character, character)])
    }

    pub fn contains(&self, character: char) -> bool {
        let index = self.0.partition_point(|(_, last)| *last < character);
        self.0.get(index).is_some_and(|(first, _)| *first <= character)
    }

    /// The characters at which membership changes: the first of each range, and the one after its last.
    pub fn boundaries(&self) -> Vec<char> {
        let mut boundaries = Vec::new();
        for &(first, last) in &self.0 {
            boundaries.push(first);
            if let Some(after) = (last..=char::MAX).nth(1) {
                boundaries.push(after);
            }
        }
        boundaries
    }
}

fn collect_classes(hir: &Hir, classes: &mut Vec<CharClass>) {
    match hir.kind() {
        HirKind::Literal(bytes) => classes.extend(String::from_utf8_lossy(&bytes.0).chars().map(CharClass::single)),
        HirKind::Class(Class::Unicode(class)) => {
            classes.push(CharClass(class.iter().map(|range| (range.start(), range.end())).collect()));
        }
        HirKind::Class(Class::Bytes(class)) => {
            classes.push(CharClass(class.iter().map(|range| (range.start().into(), range.end().into())).collect()));
        }
        other => {
            for part in other.subs() {
                collect_classes(part, classes);
            }
        }
    }
}

/// Puts an empty group in place of each look-around, which an automaton cannot express.
fn without_look_arounds(source: &str) -> String {
    let mut kept = String::new();
    let mut characters = source.char_indices();
    let mut is_in_class = false;
    // The number of open groups, counted from the look-around that is being skipped.
    let mut skipped_depth = 0;
    while let Some((offset, character)) = characters.next() {
        let was_skipping = skipped_depth > 0;
        let opens_look_around = LOOK_AROUND_STARTS.iter().any(|start| source[offset..].starts_with(start));
        let mut end = offset + character.len_utf8();
        match character {
            '\\' => end += characters.next().map_or(0, |(_, escaped)| escaped.len_utf8()),
            '[' => is_in_class = true,
            ']' => is_in_class = false,
            '(' if !is_in_class && (was_skipping || opens_look_around) => skipped_depth += 1,
            ')' if !is_in_class && was_skipping => skipped_depth -= 1,
            _ => {}
        }
        if skipped_depth == 0 {
            kept.push_str(if was_skipping { "(?:)" } else { &source[offset..end] });
        }
    }
    kept
}
