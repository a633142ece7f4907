//! Which tools a new one may draw calls from, judged by shared words alone.

use std::collections::BTreeSet;

use census_toolset::Tool;

const MOST_NAMED: usize = 3;
const LEAST_LIKENESS: f64 = 0.25;
const COMMON_WORDS: [&str; 12] =
    ["the", "and", "for", "with", "from", "this", "that", "are", "you", "use", "its", "tool"];

type Words = BTreeSet<String>;

pub(super) struct Vocabulary<'a>(Vec<(&'a str, [Words; 2])>);

impl<'a> Vocabulary<'a> {
    /// A word in nearly every name, such as a prefix, tells no tools apart.
    pub fn of(tools: &'a [Tool]) -> Self {
        let mut all: Vec<_> = tools.iter().map(|tool| (tool.name(), words_of(tool))).collect();
        let is_everywhere =
            |word: &&String| all.iter().filter(|(_, [name, _])| name.contains(*word)).count() * 5 > all.len() * 4;
        let first = all.first().filter(|_| all.len() > 4).into_iter().flat_map(|(_, [name, _])| name);
        let everywhere: Words = first.filter(is_everywhere).cloned().collect();
        all.iter_mut().for_each(|(_, [name, _])| name.retain(|word| !everywhere.contains(word)));
        Self(all)
    }

    pub fn nearest(&self, tool: &Tool) -> Vec<String> {
        let own = words_of(tool);
        let scored =
            self.0.iter().map(|(name, words)| (likeness(&own[0], &words[0]).max(likeness(&own[1], &words[1])), name));
        let mut near: Vec<_> = scored.filter(|(score, _)| *score >= LEAST_LIKENESS).collect();
        near.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
        near.into_iter().take(MOST_NAMED).map(|(_, name)| name.to_string()).collect()
    }
}

fn likeness(one: &Words, other: &Words) -> f64 {
    let shared = one.intersection(other).count();
    shared as f64 / (one.len() + other.len() - shared).max(1) as f64
}

/// Of its name, and of its description.
fn words_of(tool: &Tool) -> [Words; 2] {
    [tool.name(), &tool.json().string("description").unwrap_or_default()].map(|text| {
        let mut spaced = String::new();
        for (before, character) in std::iter::once(' ').chain(text.chars()).zip(text.chars()) {
            spaced.extend((before.is_lowercase() && character.is_uppercase()).then_some(' '));
            spaced.extend(character.to_lowercase());
        }
        let words =
            spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| word.len() > 2 && !COMMON_WORDS.contains(word));
        words.map(|word| word.strip_suffix('s').unwrap_or(word).to_owned()).collect()
    })
}
