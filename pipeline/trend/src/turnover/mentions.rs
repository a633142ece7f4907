//! Decides the fate of each URL, from the servers that list it in the earlier frame and in the later one.

use std::collections::{BTreeMap, BTreeSet};

use super::Fate;
use crate::listings::{Server, Source, SourcePair, Status};

/// One server's listing of a URL in one frame.
pub(super) struct Mention<'a> {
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
pub(super) struct Mentions<'a> {
    pub before: Vec<Mention<'a>>,
    pub after: Vec<Mention<'a>>,
}

pub(super) fn mentions_by_url<'a>(pairs: &[SourcePair<'a>]) -> BTreeMap<&'a str, Mentions<'a>> {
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
    pub fn fate(&self) -> Fate {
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
    pub fn successors(&self) -> Vec<String> {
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
pub(super) fn names(mentions: &[Mention<'_>]) -> Vec<String> {
    let names: BTreeSet<_> = mentions.iter().map(|mention| mention.name).collect();
    names.into_iter().map(str::to_owned).collect()
}
