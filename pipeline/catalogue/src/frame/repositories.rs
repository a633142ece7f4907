//! Gives each entry what any source says of its repository.

use std::collections::HashMap;

use census_model::frame::{Entry, RepositoryFigures, RepositoryState};

use crate::{Catalogue, Source, providers::Contents, repository};

/// GitHub's own word comes before a table's, and tables come in the order of their names.
pub(super) fn join(sources: &mut [Source]) {
    let mut known = HashMap::new();
    for source in sources.iter_mut().filter(|source| lists_repositories(source)) {
        for entry in &mut source.entries {
            let Some(state) = &mut entry.repository_state else { continue };
            state.source.clone_from(&entry.source);
            known.extend(entry.repository.as_deref().and_then(repository::key).map(|key| (key, (**state).clone())));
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
        if let Some(state) = entry.repository.as_deref().and_then(|url| known.get(&repository::key(url)?)) {
            entry.repository_state = Some(state.clone().into());
        }
    }
}

fn lists_repositories(source: &Source) -> bool {
    Catalogue::of_format(source.figures.format).map(Catalogue::contents) == Some(Contents::Repositories)
}

pub(super) fn count(entries: &[Entry]) -> Option<RepositoryFigures> {
    let joined = || entries.iter().filter_map(|entry| entry.repository_state.as_deref());
    joined().next().map(|_| RepositoryFigures {
        named: entries.iter().filter(|entry| entry.repository.is_some()).count() as u64,
        joined: joined().count() as u64,
        absent: joined().filter(|state| state.exists == Some(false)).count() as u64,
        archived: joined().filter(|state| state.archived == Some(true)).count() as u64,
    })
}
