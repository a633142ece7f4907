//! Fills in what is said of one server, with other people's text cut short and made safe.

use std::{cmp::Reverse, collections::BTreeSet};

use census_contract::diff::Change;
use census_kinds::{AnyKind, Outcome, Tone};
use census_model::{Digest, frame::Entry, record::ReleaseId, row::Skip, text::one_line};

use crate::api::{Cite, Drift, Fact, Server, Standing, Summary};

const MOST_ALIASES: usize = 20;
const MOST_CHANGES: usize = 50;
const MOST_VALUES: usize = 400;

/// `NOT_MCP` as `Not MCP`.
pub(crate) fn in_plain_words(word: &str) -> String {
    let words = word.split('_').map(|part| {
        let name = "MCP SSE URL HF SDK HTTP README Gradio Space".split(' ').find(|it| it.eq_ignore_ascii_case(part));
        name.map_or_else(|| part.to_lowercase(), String::from)
    });
    let mut text = words.collect::<Vec<_>>().join(" ");
    text.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
    text
}

impl Standing {
    pub(super) fn new(tone: Tone, word: &str) -> Self {
        Self { tone, word: word.to_owned(), label: in_plain_words(word) }
    }
}

impl Server {
    /// With nothing known of it yet. It goes by its endpoint if it has no other name.
    pub(super) fn new(kind: AnyKind, endpoint: &str, name: Option<&str>, cite: &Cite) -> Self {
        let summary = Summary {
            key: Digest::of(format!("{kind}\n{endpoint}")).to_string()[..20].to_owned(),
            name: one_line(name.unwrap_or(endpoint), 200),
            endpoint: one_line(endpoint, 1000),
            aliases: Vec::new(),
            standing: Standing::new(Tone::Unknown, "unscored"),
            state: None,
            score: None,
            n_tools: None,
            tool_tokens: None,
            self_described_hostile: false,
            has_page: false,
        };
        let (why, description, points, facts, tools, history, drift, conformance) = Default::default();
        Self {
            summary,
            kind,
            why,
            cite: cite.clone(),
            description,
            points,
            facts,
            tools,
            history,
            drift,
            conformance,
            has_opted_out: false,
        }
    }

    /// Lets a search find it by every entry that lists it.
    pub(super) fn add_aliases(&mut self, entries: &[&Entry]) {
        let packages = entries.iter().flat_map(|entry| &entry.packages);
        let packages =
            packages.filter_map(|it| Some(format!("{}:{}", it.registry_type.as_ref()?, it.identifier.as_ref()?)));
        let names: BTreeSet<_> =
            entries.iter().map(|it| it.name.clone()).chain(packages).map(|it| one_line(&it, 200)).collect();
        self.summary.aliases = names.into_iter().filter(|name| *name != self.summary.name).take(MOST_ALIASES).collect();
    }

    /// Takes the state of its row, and the reason for that in words.
    pub(super) fn explain(&mut self, outcome: &Outcome) {
        self.why = match (outcome.state(), outcome.reason()) {
            (Some(state), Some(reason)) if reason.meaning != state.meaning => {
                format!("{}: {}", state.meaning, reason.meaning)
            }
            (Some(state), _) => state.meaning.to_owned(),
            (None, skip) => format!("it was not attempted, because {}", skip.map_or("", |skip| skip.meaning)),
        };
        self.summary.state = outcome.state().map(|state| state.to_string());
        self.has_opted_out = outcome.skip() == Some(Skip::OptedOut);
    }

    pub(super) fn note<T: AsRef<str>>(&mut self, name: &str, values: impl IntoIterator<Item = T>) {
        let values: Vec<_> = values.into_iter().take(MOST_VALUES).map(|value| one_line(value.as_ref(), 400)).collect();
        self.facts.extend((!values.is_empty()).then(|| Fact { name: name.to_owned(), values }));
    }

    /// `changes` is `None` if only the hashes show that the tools changed.
    pub(super) fn add_drift(&mut self, release: &ReleaseId, changes: Option<&[Change]>) {
        let unexplained = || {
            let detail = "its tools changed; the evidence that would say how is not at hand".to_owned();
            Drift { release: release.clone(), tool: None, class: None, rule: None, detail, witness: None }
        };
        let mut worst_first: Vec<_> = changes.into_iter().flatten().collect();
        worst_first.sort_by_key(|change| Reverse(change.class));
        let explained = worst_first.into_iter().take(MOST_CHANGES).map(|change| Drift {
            release: release.clone(),
            tool: Some(one_line(&change.tool, 128)),
            class: Some(change.class.to_string()),
            rule: Some(change.rule.to_string()),
            detail: one_line(format!("{} {}", change.detail, change.path).trim(), 400),
            witness: change.witness.as_ref().map(|witness| one_line(&witness.to_string(), 1000)),
        });
        self.drift.extend(explained.chain(changes.is_none().then(unexplained)));
    }
}
