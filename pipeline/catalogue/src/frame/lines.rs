//! The pieces from which a kind of census makes the lines of its frame.

use std::collections::{BTreeMap, btree_map};

use census_model::{
    KindData, Method, Tagged,
    endpoint::identify,
    frame::{Entry, FramedEndpoint, Listing},
};

/// One line for each endpoint that the entries list, with every listing of it. Sorted by endpoint.
pub fn of_remotes(entries: &[Entry], method: &Method) -> Vec<FramedEndpoint> {
    let mut lines: BTreeMap<&str, FramedEndpoint> = BTreeMap::new();
    for entry in entries {
        for remote in &entry.remotes {
            let Some(endpoint) = &remote.endpoint else { continue };
            let line = lines.entry(endpoint).or_insert_with(|| unlisted(endpoint, method));
            line.had_query |= remote.had_query;
            line.listings.push(listing(entry, remote.transport.clone()));
        }
    }
    for line in lines.values_mut() {
        line.listings.sort();
        line.listings.dedup();
    }
    lines.into_values().collect()
}

fn unlisted(endpoint: &str, method: &Method) -> FramedEndpoint {
    let host = identify(endpoint).ok().and_then(|identity| identity.host);
    let operator = host.as_deref().map(|host| method.suffix_list.operator_of(host).to_owned());
    // Nearly every endpoint has one listing, and a frame may have hundreds of thousands.
    let listings = Vec::with_capacity(1);
    FramedEndpoint { endpoint: endpoint.to_owned(), host, operator, had_query: false, listings, subject: None }
}

/// A line for something of `entry` that is asked at `url`. `None` if that has no host.
pub fn at_url(entry: &Entry, url: &str, subject: &impl Tagged, method: &Method) -> Option<FramedEndpoint> {
    let identity = identify(url).ok()?;
    let host = identity.host?;
    Some(FramedEndpoint {
        had_query: identity.had_query,
        operator: Some(method.suffix_list.operator_of(&host).to_owned()),
        host: Some(host),
        ..without_host(entry, identity.endpoint, subject)
    })
}

/// A line for what has no host. It stands for one of its own, so that the scheduler and shards can tell it from others.
pub fn without_host(entry: &Entry, endpoint: String, subject: &impl Tagged) -> FramedEndpoint {
    FramedEndpoint {
        host: Some(endpoint.clone()),
        operator: Some(endpoint.clone()),
        endpoint,
        had_query: false,
        listings: vec![listing(entry, None)],
        subject: Some(KindData::new(subject)),
    }
}

/// Joins the lines of one endpoint, of which the first that is not deleted gives the subject. Sorted by endpoint.
pub fn merged(lines: impl Iterator<Item = FramedEndpoint>) -> Vec<FramedEndpoint> {
    let mut all = BTreeMap::new();
    for line in lines {
        match all.entry(line.endpoint.clone()) {
            btree_map::Entry::Vacant(slot) => {
                slot.insert(line);
            }
            btree_map::Entry::Occupied(slot) => merge(slot.into_mut(), line),
        }
    }
    all.into_values().collect()
}

fn merge(known: &mut FramedEndpoint, line: FramedEndpoint) {
    if known.is_deleted() {
        known.subject = line.subject;
    }
    known.had_query |= line.had_query;
    known.listings.extend(line.listings);
    known.listings.dedup();
}

fn listing(entry: &Entry, transport: Option<String>) -> Listing {
    Listing { source: entry.source.clone(), name: entry.name.clone(), transport, status: entry.status.clone() }
}
