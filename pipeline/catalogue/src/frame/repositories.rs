//! Gives each entry what any source says of its repository.

use std::collections::HashMap;

use census_model::frame::{Entry, RepositoryFigures, RepositoryState};

use crate::{Catalogue, Source, providers::Contents, repository};

/// A catalogue's own word comes before a table's, and tables come in the order of their names.
pub(super) fn join(sources: &mut [Source]) {
    let mut known = HashMap::new();
    for source in sources.iter_mut().filter(|source| lists_repositories(source)) {
        for entry in &mut source.entries {
            let key = key_of(entry);
            let Some(state) = &mut entry.repository_state else { continue };
            state.source.clone_from(&entry.source);
            if let Some(key) = key {
                known.insert(key, RepositoryState::clone(state));
            }
        }
    }
    for source in sources.iter_mut() {
        for (key, state) in source.repositories.drain() {
            known.entry(key).or_insert(RepositoryState { source: source.figures.name.clone(), ..state });
        }
    }
    if known.is_empty() {
        return;
    }
    for entry in sources.iter_mut().flat_map(|source| &mut source.entries) {
        if let Some(state) = key_of(entry).and_then(|key| known.get(&key)) {
            entry.repository_state = Some(Box::new(state.clone()));
        }
    }
}

fn lists_repositories(source: &Source) -> bool {
    Catalogue::of_format(source.figures.format).is_some_and(|catalogue| catalogue.contents() == Contents::Repositories)
}

fn key_of(entry: &Entry) -> Option<String> {
    repository::key(entry.repository.as_deref()?)
}

/// `None` if no source tells of any entry's repository.
pub(super) fn count(entries: &[Entry]) -> Option<RepositoryFigures> {
    let mut figures = RepositoryFigures::default();
    for entry in entries {
        figures.named += u64::from(entry.repository.is_some());
        let Some(state) = &entry.repository_state else { continue };
        figures.joined += 1;
        figures.absent += u64::from(state.exists == Some(false));
        figures.archived += u64::from(state.archived == Some(true));
    }
    if figures.joined == 0 { None } else { Some(figures) }
}
