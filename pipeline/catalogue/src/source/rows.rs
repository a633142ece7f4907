//! Collects one source's rows into servers, repositories and rejects. A row that cannot be used costs no other.

use std::collections::{BTreeMap, HashMap};

use census_model::{
    endpoint::identify,
    evidence::Item,
    frame::{DeclaredHeader, Entry, Rejected, Remote, RepositoryState, SourceFigures, SourceFormat},
    json::Json,
};

use super::Source;
use crate::{
    FrameRules, Notes, registry, repository,
    row::{ReadRow, Version, leave_placeholders_unfilled, remote},
};

/// How much of a rejected row is published.
const REJECTED_CHARS: usize = 200;

#[derive(Default)]
pub(super) struct Rows {
    count: u64,
    /// The latest version of each, by name.
    servers: BTreeMap<String, Version>,
    /// Those of the versions in `servers`. `None` unless they are wanted.
    pub notes: Option<HashMap<String, Notes>>,
    repositories: HashMap<String, RepositoryState>,
    rejected: Vec<Rejected>,
}

impl Rows {
    /// Rows so far, used or not.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// Adds a catalogue's row, or a package's.
    pub fn add_row(&mut self, place: &str, text: &str, read_row: ReadRow, rules: FrameRules, format: SourceFormat) {
        self.count += 1;
        let Ok(row) = Json::parse(text) else { return self.reject(place, text, "it is not JSON") };
        let mut version = match read_row(row) {
            Ok(version) => version,
            Err(reason) => return self.reject(place, text, reason),
        };
        let is_settled = format == SourceFormat::Recheck;
        if rules.method.leaves_secrets_unfilled && !is_settled {
            registry::leave_secrets_unfilled(format, row, &mut version.entry);
            version.entry.remotes.iter_mut().for_each(leave_placeholders_unfilled);
        }
        if !is_settled && let Some(details) = rules.kind.details(format, row, rules.method) {
            version.entry.details = Some(details);
        }
        let name = &version.entry.name;
        // Of two that are equally recent, the later row stands.
        if self.servers.get(name).is_some_and(|known| version.recency < known.recency) {
            return;
        }
        if let Some(notes) = &mut self.notes {
            notes.insert(name.clone(), Notes::read(row));
        }
        self.servers.insert(name.clone(), version);
    }

    /// Adds a line of a table of repositories. The first line about a repository stands.
    pub fn add_repository(&mut self, item: &Item) {
        self.count += 1;
        let url = item.name.as_deref().unwrap_or_default();
        let cells = item.text.as_deref().unwrap_or_default();
        let Some(key) = repository::key(url) else { return self.reject(&item.place, url, "it names no repository") };
        let Ok(state) = serde_json::from_str(cells) else {
            return self.reject(&item.place, cells, "a cell is not of its column's kind");
        };
        self.repositories.entry(key).or_insert(state);
    }

    /// Adds a URL from a list, a table or a client's config. URLs with one name are one server.
    pub fn add_url(&mut self, item: &Item, rules: FrameRules) {
        self.count += 1;
        let Some(url) = &item.text else {
            // A configured server that runs locally has no URL, and still counts as a server.
            self.server(item.name.clone().unwrap_or_default());
            return;
        };
        let headers =
            item.headers.iter().map(|name| DeclaredHeader { name: name.clone(), required: None, secret: None });
        let mut remote = remote(url, item.transport.clone(), headers.collect());
        if rules.method.leaves_secrets_unfilled {
            leave_placeholders_unfilled(&mut remote);
        }
        let Some(endpoint) = &remote.endpoint else { return self.reject(&item.place, url, why_unusable(&remote)) };
        let remotes = &mut self.server(item.name.as_ref().unwrap_or(endpoint).clone()).remotes;
        // Nearly every server has one URL, and a first push would make room for four.
        if remotes.is_empty() {
            remotes.reserve_exact(1);
        }
        remotes.push(remote);
    }

    /// Counts an item that its reader could not use.
    pub fn add_unusable(&mut self, item: &Item, reason: &str) {
        self.count += 1;
        self.reject(&item.place, item.text.as_deref().unwrap_or_default(), reason);
    }

    pub fn rejected_mut(&mut self) -> &mut [Rejected] {
        &mut self.rejected
    }

    fn server(&mut self, name: String) -> &mut Entry {
        let empty = |name: &String| Version::from(Entry { name: name.clone(), ..Entry::default() });
        &mut self.servers.entry(name).or_insert_with_key(empty).entry
    }

    fn reject(&mut self, place: &str, text: &str, reason: impl ToString) {
        self.rejected.push(Rejected {
            source: String::new(),
            place: place.to_owned(),
            text: text.chars().take(REJECTED_CHARS).collect(),
            reason: reason.to_string(),
        });
    }

    /// `stated` has the source's name, and how its read went.
    pub fn into_source(mut self, stated: SourceFigures) -> Source {
        let versions = std::mem::take(&mut self.servers).into_values();
        let entries: Vec<_> = versions.map(|version| Entry { source: stated.name.clone(), ..version.entry }).collect();
        for entry in &entries {
            for unusable in entry.remotes.iter().filter(|remote| remote.endpoint.is_none()) {
                self.reject(&format!("a remote of {}", entry.name), &unusable.url, why_unusable(unusable));
            }
        }
        for rejected in &mut self.rejected {
            rejected.source.clone_from(&stated.name);
        }
        let stated = SourceFigures { rows: self.count, ..stated };
        Source {
            repositories: self.repositories,
            notes: self.notes.unwrap_or_default(),
            ..Source::counted(stated, entries, self.rejected)
        }
    }
}

fn why_unusable(remote: &Remote) -> String {
    match identify(&remote.url) {
        Err(why) => why.to_string(),
        Ok(_) => "its variables' defaults do not make a URL".to_owned(),
    }
}
