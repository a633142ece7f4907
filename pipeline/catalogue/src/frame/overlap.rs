//! Counts what each pair of sources shares.

use std::{borrow::Cow, collections::BTreeMap};

use census_model::frame::{Entry, Overlap, SourceFormat};

use crate::{Catalogue, Source, reach::subject::package_key, repository, smithery};

type Names = for<'a> fn(&'a Entry) -> Vec<Cow<'a, str>>;
type Count = fn(&mut Overlap) -> &mut u64;

/// What two sources can share, and where each is counted.
const MEASURES: [(Names, Count); 4] = [
    (endpoints, |overlap| &mut overlap.endpoints),
    (repositories, |overlap| &mut overlap.repositories),
    (packages, |overlap| &mut overlap.packages),
    (smithery_names, |overlap| &mut overlap.smithery_names),
];

/// `None` unless several sources list servers.
pub(super) fn between(sources: &[Source]) -> Option<Vec<Overlap>> {
    let listing: Vec<_> =
        sources.iter().filter(|source| source.figures.format != SourceFormat::RepositoryTable).collect();
    if listing.len() < 2 {
        return None;
    }
    let mut pairs: BTreeMap<[usize; 2], Overlap> = BTreeMap::new();
    for (names_of, count) in MEASURES {
        let mut mentions = Vec::new();
        for (index, source) in listing.iter().enumerate() {
            mentions.extend(source.entries.iter().flat_map(names_of).map(|name| (name, index)));
        }
        mentions.sort_unstable();
        mentions.dedup();
        for sharing in mentions.chunk_by(|a, b| a.0 == b.0) {
            for (at, (_, first)) in sharing.iter().enumerate() {
                for (_, second) in &sharing[at + 1..] {
                    *count(pairs.entry([*first, *second]).or_default()) += 1;
                }
            }
        }
    }
    let names = |pair: [usize; 2]| pair.map(|index| listing[index].figures.name.clone());
    Some(pairs.into_iter().map(|(pair, counts)| Overlap { sources: names(pair), ..counts }).collect())
}

fn endpoints(entry: &Entry) -> Vec<Cow<'_, str>> {
    entry.remotes.iter().filter_map(|remote| remote.endpoint.as_deref()).map(Into::into).collect()
}

fn repositories(entry: &Entry) -> Vec<Cow<'_, str>> {
    entry.repository.as_deref().and_then(repository::key).into_iter().map(Into::into).collect()
}

fn packages(entry: &Entry) -> Vec<Cow<'_, str>> {
    entry.packages.iter().filter_map(package_key).map(Into::into).collect()
}

fn smithery_names(entry: &Entry) -> Vec<Cow<'_, str>> {
    let mut names = Vec::new();
    if entry.source == Catalogue::Smithery.as_str() {
        names.push(smithery::plain_name(&entry.name).into());
    }
    let hosted = entry.remotes.iter().filter_map(|remote| smithery::name_in(remote.endpoint.as_deref()?));
    names.extend(hosted.map(Cow::from));
    names
}
