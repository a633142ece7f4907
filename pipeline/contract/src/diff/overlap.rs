//! Finds the tools that a new one may draw calls from, judged by shared words alone.

use std::collections::{BTreeSet, HashMap};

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
}

/// For each word of one field, the tools that have it.
#[derive(Default)]
struct Postings {
    tools_with: HashMap<String, Vec<u32>>,
    /// How many words each tool has.
    sizes: Vec<u32>,
}

impl Postings {
    fn add(&mut self, words: Words) {
        let tool = self.sizes.len() as u32;
        self.sizes.push(words.len() as u32);
        for word in words {
            self.tools_with.entry(word).or_default().push(tool);
        }
    }

    /// For each tool, the share of all words of the two that both have.
    fn similarities(&self, words: &Words) -> impl Iterator<Item = f64> {
        let mut shared = vec![0_u32; self.sizes.len()];
        for tool in words.iter().filter_map(|word| self.tools_with.get(word)).flatten() {
            shared[*tool as usize] += 1;
        }
        let size = words.len() as u32;
        shared
            .into_iter()
            .zip(&self.sizes)
            .map(move |(shared, other)| f64::from(shared) / f64::from((size + other - shared).max(1)))
    }
}

/// The words of each tool in a list.
pub(super) struct WordIndex<'a> {
    tools: Vec<&'a str>,
    names: Postings,
    descriptions: Postings,
}

impl<'a> WordIndex<'a> {
    pub fn of(tools: &'a [Tool]) -> Self {
        let mut all: Vec<_> = tools.iter().map(ToolWords::of).collect();
        let shared = words_in_most_names(&all);
        // In this order, the first of two that are equally similar is the one to name.
        all.sort_by_key(|words| words.tool);
        let mut index = Self { tools: Vec::new(), names: Postings::default(), descriptions: Postings::default() };
        for words in all {
            index.tools.push(words.tool);
            index.names.add(&words.in_name - &shared);
            index.descriptions.add(words.in_description);
        }
        index
    }

    /// The names of the tools that are most like this one, the likest first.
    pub fn most_similar(&self, tool: &Tool) -> Vec<String> {
        let own = ToolWords::of(tool);
        let scores = self.names.similarities(&own.in_name).zip(self.descriptions.similarities(&own.in_description));
        let mut best: Vec<(f64, &str)> = Vec::new();
        for ((by_name, by_description), other) in scores.zip(&self.tools) {
            let score = by_name.max(by_description);
            if score >= LEAST_SIMILARITY && best.get(MOST_NAMED - 1).is_none_or(|(least, _)| score > *least) {
                best.insert(best.partition_point(|(better, _)| *better >= score), (score, other));
                best.truncate(MOST_NAMED);
            }
        }
        best.into_iter().map(|(_, name)| name.to_owned()).collect()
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
