//! What became of servers and URLs between two frames. It needs no probe.

use std::collections::{BTreeMap, BTreeSet};

use census_model::{
    endpoint::{identify, operator_of},
    vocabulary,
};
use serde::Serialize;

use crate::{
    listings::{Listings, Server, Source, Status},
    share::{Population, Shares, Whose},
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

/// One server's mention of a URL, with the other frame's read of the same source.
struct Mention<'a> {
    name: &'a str,
    server: &'a Server,
    other_read: &'a Source,
}

impl<'a> Mention<'a> {
    /// The URLs that the same server has only in the other frame.
    fn other_urls(&self) -> impl Iterator<Item = &'a String> + use<'a> {
        let server = self.server;
        self.other_read.listed(self.name).into_iter().flat_map(move |other| only_in(other, server))
    }
}

fn only_in<'a>(server: &'a Server, other: &'a Server) -> impl Iterator<Item = &'a String> {
    server.endpoints.iter().filter(|endpoint| other.endpoints.binary_search(endpoint).is_err())
}

/// The servers that both reads list.
pub(crate) fn in_both([before, after]: [&Source; 2]) -> impl Iterator<Item = (&String, [&Server; 2])> {
    before.all_listed().filter_map(|(name, was)| Some((name, [was, after.listed(name)?])))
}

/// The two versions, if both are stated and they differ.
pub(crate) fn new_version([was, now]: [&Server; 2]) -> Option<(&String, &String)> {
    was.version.as_ref().zip(now.version.as_ref()).filter(|(was, now)| was != now)
}

impl SourceTurnover {
    fn of(pair @ [before, after]: [&Source; 2]) -> Self {
        let count = |counts: &dyn Fn([&Server; 2]) -> bool| in_both(pair).filter(|(_, it)| counts(*it)).count() as u64;
        let servers = pair.map(|source| source.all_listed().count() as u64);
        let stayed = count(&|_| true);
        Self {
            source: pair.map(|source| source.name.clone()),
            servers,
            added: before.is_whole.then_some(servers[1] - stayed),
            removed: after.is_whole.then_some(servers[0] - stayed),
            deprecated: count(&|[was, now]| was.status == Status::Active && now.status == Status::Deprecated),
            moved: count(&|[was, now]| only_in(was, now).next().and(only_in(now, was).next()).is_some()),
            new_version: count(&|both| new_version(both).is_some()),
        }
    }
}

impl Turnover {
    pub fn between(before: &Listings, after: &Listings) -> Self {
        let pairs = before.pairs(after);
        let mut mentions: BTreeMap<&str, [Vec<Mention<'_>>; 2]> = BTreeMap::new();
        for (pair, side) in pairs.iter().flat_map(|pair| [(pair, 0), (pair, 1)]) {
            for (name, server) in pair[side].all_listed() {
                for endpoint in &server.endpoints {
                    let mention = Mention { name, server, other_read: pair[1 - side] };
                    mentions.entry(endpoint).or_default()[side].push(mention);
                }
            }
        }
        let (mut fates, mut urls) = (Fate::ALL.iter().map(|fate| (*fate, 0)).collect::<BTreeMap<_, _>>(), Vec::new());
        let mut sides: [Vec<(Whose, Fate)>; 2] = Default::default();
        for (endpoint, both @ [was, now]) in &mentions {
            let fate = fate(was, now);
            let host = identify(endpoint).ok().and_then(|identity| identity.host);
            let operator = host.as_deref().map_or(*endpoint, operator_of);
            *fates.entry(fate).or_default() += 1;
            for (side, mentions) in sides.iter_mut().zip(both).filter(|(_, mentions)| !mentions.is_empty()) {
                side.push((Whose { operator: operator.to_owned(), names: names(mentions) }, fate));
            }
            if fate != Fate::Kept {
                let successors: BTreeSet<_> =
                    was.iter().filter(|_| fate == Fate::Superseded).flat_map(Mention::other_urls).cloned().collect();
                urls.push(UrlFate {
                    endpoint: (*endpoint).to_owned(),
                    operator: operator.to_owned(),
                    names: names(if was.is_empty() { now } else { was }),
                    fate,
                    successors: successors.into_iter().collect(),
                });
            }
        }
        let unpaired = [before, after].into_iter().enumerate().flat_map(|(side, frame)| {
            let pairs = &pairs;
            frame.sources.iter().filter(move |source| pairs.iter().all(|pair| pair[side].name != source.name))
        });
        Self {
            sources: pairs.iter().copied().map(SourceTurnover::of).collect(),
            sources_left_out: unpaired.map(|source| source.name.clone()).collect(),
            shares: shares(&sides, &fates),
            fates,
            urls,
        }
    }

    pub fn superseded(&self) -> impl Iterator<Item = &UrlFate> {
        self.urls.iter().filter(|url| url.fate == Fate::Superseded)
    }
}

fn names(mentions: &[Mention<'_>]) -> Vec<String> {
    mentions.iter().map(|mention| mention.name).collect::<BTreeSet<_>>().into_iter().map(str::to_owned).collect()
}

fn fate(was: &[Mention<'_>], now: &[Mention<'_>]) -> Fate {
    let is_deprecated = |all: &[Mention<'_>]| all.iter().all(|mention| mention.server.status == Status::Deprecated);
    let is_unknown = |all: &[Mention<'_>]| all.iter().any(|mention| !mention.other_read.tells_of(mention.name));
    let has_moved = |all: &[Mention<'_>]| all.iter().any(|mention| mention.other_urls().next().is_some());
    match (was, now) {
        (_, []) if is_unknown(was) => Fate::Unseen,
        (_, []) if has_moved(was) => Fate::Superseded,
        (_, []) if was.iter().any(|mention| mention.other_read.listed(mention.name).is_some()) => Fate::Dropped,
        (_, []) => Fate::Removed,
        ([], _) if is_unknown(now) => Fate::FirstSeen,
        ([], _) if has_moved(now) => Fate::Successor,
        ([], _) => Fate::New,
        _ if is_deprecated(now) && !is_deprecated(was) => Fate::Deprecated,
        _ => Fate::Kept,
    }
}

/// A partial read hides just the URLs that left or came, so a share of the rest would be wrong.
fn shares(sides: &[Vec<(Whose, Fate)>; 2], fates: &BTreeMap<Fate, u64>) -> BTreeMap<Fate, Shares> {
    use Fate::*;
    let groups = [(Unseen, &[Kept, Deprecated, Superseded, Dropped, Removed][..]), (FirstSeen, &[Successor, New])];
    let mut shares = BTreeMap::new();
    for (side, (unknown, known)) in sides.iter().zip(groups) {
        if fates[&unknown] == 0 && !side.is_empty() {
            let population = Population::of(side.iter().map(|(whose, fate)| (whose, fate)));
            shares.extend(known.iter().map(|known| (*known, population.shares(|fate| *fate == known))));
        }
    }
    shares
}

#[cfg(test)]
mod tests;
