//! Fills in what the site says of one server, of any kind. Other people's text is cut short and made safe here.

use std::{cmp::Reverse, collections::BTreeSet};

use census_catalogue::{Catalogue, providers::Terms};
use census_contract::diff::Change;
use census_kinds::{AnyKind, Outcome, Tone};
use census_model::{Digest, frame::Entry, record::ReleaseId, row::ListStatus, text::one_line};

use crate::{
    api::{Cite, Drift, Fact, Server, Standing, Summary, Uptime},
    words::in_plain_words,
};

const KEY_DIGITS: usize = 20;
const MAX_NAME_CHARS: usize = 200;
const MAX_ALIASES: usize = 20;
const MAX_CHANGES_IN_RELEASE: usize = 50;
const MAX_CHANGES: usize = 100;
const MAX_DETAIL_CHARS: usize = 2000;
const MAX_FACT_VALUES: usize = 400;

pub(super) struct DescribedServer {
    /// As the release has it. The one in the server's summary may be cut short.
    pub endpoint: String,
    pub server: Server,
}

pub(super) fn key(kind: AnyKind, endpoint: &str) -> String {
    Digest::of(format!("{kind}\n{endpoint}")).to_string()[..KEY_DIGITS].to_owned()
}

impl Standing {
    pub(super) fn new(tone: Tone, word: &str) -> Self {
        Self { tone, word: word.to_owned(), label: in_plain_words(word) }
    }

    pub(super) fn unscored() -> Self {
        Self::new(Tone::Unknown, "unscored")
    }

    pub(super) fn not_attempted() -> Self {
        Self::new(Tone::Unknown, "not_attempted")
    }
}

impl Server {
    /// With nothing known of it yet. It has the name of the first entry that lists it, or else goes by its endpoint.
    pub(super) fn new(kind: AnyKind, endpoint: &str, entries: &[&Entry], cite: &Cite) -> Self {
        let name = entries.first().map_or(endpoint, |entry| &entry.name);
        let summary = Summary {
            key: key(kind, endpoint),
            name: one_line(name, MAX_NAME_CHARS),
            endpoint: one_line(endpoint, 1000),
            aliases: Vec::new(),
            standing: Standing::unscored(),
            state: None,
            score: None,
            n_tools: None,
            tool_tokens: None,
            self_described_hostile: false,
            has_page: false,
        };
        Self {
            summary,
            kind,
            why: String::new(),
            cite: cite.clone(),
            description: None,
            points: Vec::new(),
            facts: Vec::new(),
            listing_urls: entries.iter().filter_map(|entry| listing_url(entry)).collect(),
            tools: None,
            history: Vec::new(),
            drift: Vec::new(),
            conformance: None,
            story: Vec::new(),
            tools_unread: None,
            uptime: Uptime::default(),
            badge: None,
            feed: None,
            rank: None,
            events: Vec::new(),
        }
    }

    pub(super) fn set_description(&mut self, description: Option<&str>) {
        self.description = description.map(|text| one_line(text, 500));
    }

    /// Lets a search find it by the name and the packages of every entry that lists it.
    pub(super) fn set_aliases(&mut self, entries: &[&Entry]) {
        let mut aliases = BTreeSet::new();
        for entry in entries {
            aliases.insert(one_line(&entry.name, MAX_NAME_CHARS));
            for package in &entry.packages {
                if let Some(registry) = &package.registry_type
                    && let Some(identifier) = &package.identifier
                {
                    aliases.insert(one_line(&format!("{registry}:{identifier}"), MAX_NAME_CHARS));
                }
            }
        }
        aliases.remove(&self.summary.name);
        self.summary.aliases = aliases.into_iter().take(MAX_ALIASES).collect();
    }

    /// Takes the state of its row, and the reason for that in words.
    pub(super) fn set_outcome(&mut self, outcome: &Outcome) {
        self.summary.state = outcome.state().map(|state| state.to_string());

        self.rank = Some(outcome.rank());
        self.why = outcome_in_words(outcome);
    }

    pub(super) fn set_list_status(&mut self, is_whole: bool, status: Option<ListStatus>) {
        self.tools_unread = status.filter(|_| !is_whole).map(|status| status.meaning().to_owned());
    }

    /// Adds a clause to `why`.
    pub(super) fn add_remark(&mut self, remark: &str) {
        if !self.why.is_empty() {
            self.why += "; ";
        }
        self.why += remark;
    }

    /// A fact with no value is left out.
    pub(super) fn add_fact<T: AsRef<str>>(&mut self, name: &str, values: impl IntoIterator<Item = T>) {
        let values = values.into_iter().take(MAX_FACT_VALUES);
        let values: Box<[_]> = values.map(|value| one_line(value.as_ref(), 400).into()).collect();
        if !values.is_empty() {
            self.facts.push(Fact { name: name.to_owned(), values });
        }
    }

    pub(super) fn add_drift(&mut self, release: &ReleaseId, changes: &[Change]) {
        let mut by_class: Vec<_> = changes.iter().collect();
        by_class.sort_by_key(|change| Reverse(change.class));
        let room = MAX_CHANGES.saturating_sub(self.drift.len());
        for change in by_class.into_iter().take(MAX_CHANGES_IN_RELEASE.min(room)) {
            self.drift.push(Drift {
                release: release.clone(),
                tool: Some(one_line(&change.tool, 128)),
                class: Some(change.class.to_string()),
                rule: Some(change.rule.to_string()),
                detail: one_line(&with_place(change), MAX_DETAIL_CHARS),
                witness: change.witness.as_ref().map(|witness| one_line(&witness.to_string(), 1000)),
            });
        }
    }

    /// For a change that only the hashes show.
    pub(super) fn add_unexplained_drift(&mut self, release: &ReleaseId) {
        if self.drift.len() >= MAX_CHANGES {
            return;
        }
        let detail = "its tools changed; the evidence that would say how is not at hand".to_owned();
        self.drift.push(Drift { release: release.clone(), tool: None, class: None, rule: None, detail, witness: None });
    }
}

fn with_place(change: &Change) -> String {
    match change.path.as_str() {
        "" | "/description" => change.detail.clone(),
        path => format!("{} (at {path})", change.detail),
    }
}

fn outcome_in_words(outcome: &Outcome) -> String {
    match (outcome.state(), outcome.reason()) {
        (Some(state), Some(reason)) if reason.meaning != state.meaning => {
            format!("{}: {}", state.meaning, reason.meaning)
        }
        (Some(state), _) => state.meaning.to_owned(),
        (None, skip) => format!("it was not attempted, because {}", skip.map_or("", |skip| skip.meaning)),
    }
}

/// It is always under the catalogue's own address.
fn listing_url(entry: &Entry) -> Option<String> {
    let Terms::Credit { listings, .. } = Catalogue::named(&entry.source)?.description().terms else { return None };
    Some(format!("{listings}{}", entry.name))
}
