//! What became of servers and URLs between two frames. It needs no probe, and says nothing of whether a URL answers.

use std::collections::{BTreeMap, BTreeSet};

use census_model::{Method, endpoint::identify, vocabulary};
use serde::Serialize;

use crate::{
    listings::{Listings, Server, ServerPair, Source, SourcePair, Status},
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

#[derive(Debug, Serialize)]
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
#[derive(Debug, PartialEq, Eq, Serialize)]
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

#[derive(Debug, Serialize)]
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

/// One server's listing of a URL in one frame.
struct Mention<'a> {
    name: &'a str,
    server: &'a Server,
    /// The other frame's read of the same source.
    other_read: &'a Source,
}

impl<'a> Mention<'a> {
    fn is_deprecated(&self) -> bool {
        self.server.status == Status::Deprecated
    }

    /// The other read was partial, and did not reach this server.
    fn is_unaccounted_for(&self) -> bool {
        !self.other_read.accounts_for(self.name)
    }

    fn is_in_other_read(&self) -> bool {
        self.other_read.listed(self.name).is_some()
    }

    /// The URLs that the same server has only in the other frame.
    fn other_urls(&self) -> Vec<&'a String> {
        match self.other_read.listed(self.name) {
            Some(other) => other.endpoints_not_in(self.server).collect(),
            None => Vec::new(),
        }
    }

    fn has_other_urls(&self) -> bool {
        !self.other_urls().is_empty()
    }
}

/// All listings of one URL, in the earlier frame and in the later one.
#[derive(Default)]
struct Mentions<'a> {
    before: Vec<Mention<'a>>,
    after: Vec<Mention<'a>>,
}

fn mentions_by_url<'a>(pairs: &[SourcePair<'a>]) -> BTreeMap<&'a str, Mentions<'a>> {
    let mut by_url: BTreeMap<&str, Mentions<'_>> = BTreeMap::new();
    for pair in pairs {
        for (name, server) in pair.before.all_listed() {
            for endpoint in &server.endpoints {
                by_url.entry(endpoint).or_default().before.push(Mention { name, server, other_read: pair.after });
            }
        }
        for (name, server) in pair.after.all_listed() {
            for endpoint in &server.endpoints {
                by_url.entry(endpoint).or_default().after.push(Mention { name, server, other_read: pair.before });
            }
        }
    }
    by_url
}

impl Mentions<'_> {
    fn fate(&self) -> Fate {
        let all_deprecated = |mentions: &[Mention<'_>]| mentions.iter().all(Mention::is_deprecated);
        if self.after.is_empty() {
            why_it_left(&self.before)
        } else if self.before.is_empty() {
            why_it_came(&self.after)
        } else if all_deprecated(&self.after) && !all_deprecated(&self.before) {
            Fate::Deprecated
        } else {
            Fate::Kept
        }
    }

    /// The URLs that its servers took up, sorted.
    fn successors(&self) -> Vec<String> {
        let urls: BTreeSet<_> = self.before.iter().flat_map(Mention::other_urls).collect();
        urls.into_iter().cloned().collect()
    }
}

fn why_it_left(mentions: &[Mention<'_>]) -> Fate {
    if mentions.iter().any(Mention::is_unaccounted_for) {
        Fate::Unseen
    } else if mentions.iter().any(Mention::has_other_urls) {
        Fate::Superseded
    } else if mentions.iter().any(Mention::is_in_other_read) {
        Fate::Dropped
    } else {
        Fate::Removed
    }
}

fn why_it_came(mentions: &[Mention<'_>]) -> Fate {
    if mentions.iter().any(Mention::is_unaccounted_for) {
        Fate::FirstSeen
    } else if mentions.iter().any(Mention::has_other_urls) {
        Fate::Successor
    } else {
        Fate::New
    }
}

/// Sorted, and each once.
fn names(mentions: &[Mention<'_>]) -> Vec<String> {
    let names: BTreeSet<_> = mentions.iter().map(|mention| mention.name).collect();
    names.into_iter().map(str::to_owned).collect()
}

#[cfg(test)]
mod tests;
