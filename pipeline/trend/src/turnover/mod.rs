//! What became of servers and URLs between two frames. It needs no probe, and says nothing of whether a URL answers.

mod mentions;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use census_model::{Method, endpoint::identify, vocabulary};
use mentions::{mentions_by_url, names};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    listings::{Listings, ServerPair, SourcePair},
    share::{Owner, Population, Shares},
};

vocabulary! {
    /// What became of a URL in the catalogues. None of these says whether it answers.
    Fate {
        Kept = "kept": "listed in both frames",
        Deprecated = "deprecated": "still listed, and now only as deprecated",
        Superseded = "superseded": "its server is now listed at another URL",
        Dropped = "dropped": "its server is still listed, with no URL in its place",
        Removed = "removed": "its server is gone, or marked deleted",
        Unseen = "unseen": "its server is not in the later read, which was partial",
        Successor = "successor": "the new URL of a server that left another",
        New = "new": "not listed before",
        FirstSeen = "first_seen": "its server is not in the earlier read, which was partial",
    }
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Turnover {
    /// The sources that both frames read.
    pub sources: Vec<SourceTurnover>,
    /// Those that only one read. Nothing of theirs is counted.
    pub sources_left_out: BTreeSet<String>,
    /// URLs by their fate. Beside any `unseen` or `first_seen`, the other counts are only floors.
    pub fates: BTreeMap<Fate, u64>,
    /// Of the earlier URLs, and for `successor` and `new` of the later ones. Absent where a read was partial for it.
    pub shares: BTreeMap<Fate, Shares>,
    /// Every URL that was not simply kept.
    pub urls: Vec<UrlFate>,
}

/// One source's servers, by name, with or without a URL.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SourceTurnover {
    /// Its name in each frame.
    pub source: [String; 2],
    /// The servers that each read found, less those marked deleted.
    pub servers: [u64; 2],
    /// Null if the earlier read was partial.
    pub added: Option<u64>,
    /// Gone, or marked deleted. Null if the later read was partial.
    pub removed: Option<u64>,
    /// This and the next two are of the servers in both reads.
    pub deprecated: u64,
    /// Left a URL, and took up another.
    pub moved: u64,
    pub new_version: u64,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct UrlFate {
    pub endpoint: String,
    pub operator: String,
    pub names: Vec<String>,
    pub fate: Fate,
    /// For a superseded URL, those that its servers took up.
    pub successors: Vec<String>,
}

impl SourceTurnover {
    fn of(pair: SourcePair<'_>) -> Self {
        let in_both: Vec<_> = pair.servers_in_both().collect();
        let count = |holds: fn(&ServerPair<'_>) -> bool| in_both.iter().filter(|server| holds(server)).count() as u64;
        let stayed = in_both.len() as u64;
        let servers_before = pair.before.all_listed().count() as u64;
        let servers_after = pair.after.all_listed().count() as u64;
        Self {
            source: [pair.before.name.clone(), pair.after.name.clone()],
            servers: [servers_before, servers_after],
            added: if pair.before.is_whole { Some(servers_after - stayed) } else { None },
            removed: if pair.after.is_whole { Some(servers_before - stayed) } else { None },
            deprecated: count(|server| server.was_deprecated()),
            moved: count(|server| server.has_moved()),
            new_version: count(|server| server.version_change().is_some()),
        }
    }
}

impl Turnover {
    pub fn between(before: &Listings, after: &Listings) -> Self {
        let pairs = before.pairs(after);
        let mut fates: BTreeMap<_, _> = Fate::ALL.iter().map(|fate| (*fate, 0)).collect();
        let mut urls = Vec::new();
        let mut earlier_urls = Vec::new();
        let mut later_urls = Vec::new();
        for (endpoint, mentions) in mentions_by_url(&pairs) {
            let fate = mentions.fate();
            *fates.entry(fate).or_default() += 1;
            let operator = operator_of_url(endpoint);
            if !mentions.before.is_empty() {
                earlier_urls.push((Owner { operator: operator.clone(), names: names(&mentions.before) }, fate));
            }
            if !mentions.after.is_empty() {
                later_urls.push((Owner { operator: operator.clone(), names: names(&mentions.after) }, fate));
            }
            if fate != Fate::Kept {
                let names = names(if mentions.before.is_empty() { &mentions.after } else { &mentions.before });
                let successors = if fate == Fate::Superseded { mentions.successors() } else { Vec::new() };
                urls.push(UrlFate { endpoint: endpoint.to_owned(), operator, names, fate, successors });
            }
        }

        // A partial read hides just the URLs that left or came, so a share of the rest would be wrong.
        let mut shares = BTreeMap::new();
        if fates[&Fate::Unseen] == 0 {
            let known = [Fate::Kept, Fate::Deprecated, Fate::Superseded, Fate::Dropped, Fate::Removed];
            shares.extend(shares_of(&earlier_urls, &known));
        }
        if fates[&Fate::FirstSeen] == 0 {
            shares.extend(shares_of(&later_urls, &[Fate::Successor, Fate::New]));
        }
        Self {
            sources: pairs.iter().copied().map(SourceTurnover::of).collect(),
            sources_left_out: unpaired_sources(before, after, &pairs),
            fates,
            shares,
            urls,
        }
    }

    pub(crate) fn superseded(&self) -> impl Iterator<Item = &UrlFate> {
        self.urls.iter().filter(|url| url.fate == Fate::Superseded)
    }
}

/// A URL with a template has no host, and is its own operator.
fn operator_of_url(endpoint: &str) -> String {
    match identify(endpoint).ok().and_then(|identity| identity.host) {
        Some(host) => Method::LATEST.suffix_list.operator_of(&host).to_owned(),
        None => endpoint.to_owned(),
    }
}

fn shares_of(urls: &[(Owner, Fate)], fates: &[Fate]) -> BTreeMap<Fate, Shares> {
    if urls.is_empty() {
        return BTreeMap::new();
    }
    Population::of(urls.iter().map(|(owner, fate)| (owner, *fate))).shares_of_each(fates)
}

fn unpaired_sources(before: &Listings, after: &Listings, pairs: &[SourcePair<'_>]) -> BTreeSet<String> {
    let earlier = before.sources.iter().filter(|source| pairs.iter().all(|pair| pair.before.name != source.name));
    let later = after.sources.iter().filter(|source| pairs.iter().all(|pair| pair.after.name != source.name));
    earlier.chain(later).map(|source| source.name.clone()).collect()
}
