//! Finds the tools that a new one may draw calls from, judged by shared words alone.

use std::collections::BTreeSet;

use census_toolset::Tool;

const MOST_NAMED: usize = 3;
const LEAST_SIMILARITY: f64 = 0.25;
const STOP_WORDS: [&str; 12] =
    ["the", "and", "for", "with", "from", "this", "that", "are", "you", "use", "its", "tool"];

type Words = BTreeSet<String>;

struct ToolWords<'a> {
    tool: &'a str,
    in_name: Words,
    in_description: Words,
}

impl<'a> ToolWords<'a> {
    fn of(tool: &'a Tool) -> Self {
        let description = tool.json().string("description").unwrap_or_default();
        Self { tool: tool.name(), in_name: words_of(tool.name()), in_description: words_of(&description) }
    }

    fn similarity(&self, other: &ToolWords<'_>) -> f64 {
        jaccard(&self.in_name, &other.in_name).max(jaccard(&self.in_description, &other.in_description))
    }
}

/// The words of each tool in a list.
pub(super) struct WordIndex<'a>(Vec<ToolWords<'a>>);

impl<'a> WordIndex<'a> {
    pub fn of(tools: &'a [Tool]) -> Self {
        let mut all: Vec<_> = tools.iter().map(ToolWords::of).collect();
        let shared = words_in_most_names(&all);
        for words in &mut all {
            words.in_name.retain(|word| !shared.contains(word));
        }
        Self(all)
    }

    /// The names of the tools that are most like this one, the likest first.
    pub fn most_similar(&self, tool: &Tool) -> Vec<String> {
        let own = ToolWords::of(tool);
        let scored = self.0.iter().map(|other| (own.similarity(other), other.tool));
        let mut similar: Vec<_> = scored.filter(|(score, _)| *score >= LEAST_SIMILARITY).collect();
        similar.sort_by(|(score_a, name_a), (score_b, name_b)| score_b.total_cmp(score_a).then(name_a.cmp(name_b)));
        similar.into_iter().take(MOST_NAMED).map(|(_, name)| name.to_owned()).collect()
    }
}

/// The words of the first name that over four in five names have. Such a word, like a prefix, tells no tools apart.
fn words_in_most_names(tools: &[ToolWords<'_>]) -> Words {
    if tools.len() < 5 {
        return Words::new();
    }
    let names_with = |word: &str| tools.iter().filter(|tool| tool.in_name.contains(word)).count();
    tools[0].in_name.iter().filter(|word| names_with(word) * 5 > tools.len() * 4).cloned().collect()
}

/// The share of all their words that both sets have.
fn jaccard(one: &Words, other: &Words) -> f64 {
    let shared = one.intersection(other).count();
    let all = one.len() + other.len() - shared;
    shared as f64 / all.max(1) as f64
}

/// In lower case and without a plural's `s`. `camelCase` is two words.
fn words_of(text: &str) -> Words {
    let mut spaced = String::new();
    let mut previous = ' ';
    for character in text.chars() {
        if previous.is_lowercase() && character.is_uppercase() {
            spaced.push(' ');
        }
        spaced.extend(character.to_lowercase());
        previous = character;
    }
    let words =
        spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| word.len() > 2 && !STOP_WORDS.contains(word));
    words.map(|word| word.strip_suffix('s').unwrap_or(word).to_owned()).collect()
}
