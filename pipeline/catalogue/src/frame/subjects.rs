//! The lines of a sibling kind's frame: one for each thing that it measures, with what the probe must know of it.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet, HashMap},
};

use census_model::{
    Kind,
    endpoint::{identify, operator_of},
    frame::{Entry, FramedEndpoint, Listing, Remote, SourceFigures, SourceFormat},
    sibling::{ListedAgent, ListedService, ListedSpace, Particulars, RegistryClaim, Subject, space::Tier},
};
use url::Url;

use crate::Catalogue;

/// Sorted by endpoint.
pub(super) fn join(kind: Kind, entries: &[Entry], sources: &[SourceFigures]) -> Vec<FramedEndpoint> {
    match kind {
        Kind::Remote => super::join(entries),
        Kind::Spaces => merged(spaces(entries, sources)),
        Kind::AgentCards => merged(entries.iter().flat_map(agents)),
        Kind::Parity => services(entries, sources),
        Kind::Packages => merged(super::packages::lines(entries, sources)),
    }
}

fn line(entry: &Entry, url: &str, subject: Subject) -> Option<FramedEndpoint> {
    let identity = identify(url).ok()?;
    let host = identity.host?;
    Some(FramedEndpoint {
        had_query: identity.had_query,
        operator: Some(operator_of(&host).to_owned()),
        host: Some(host),
        ..placeless(entry, identity.endpoint, subject)
    })
}

/// For what has no host. It stands for one of its own, so that the scheduler and shards can tell it from others.
pub(super) fn placeless(entry: &Entry, endpoint: String, subject: Subject) -> FramedEndpoint {
    let source = entry.source.clone();
    let name = entry.name.clone();
    let status = entry.status.clone();
    FramedEndpoint {
        host: Some(endpoint.clone()),
        operator: Some(endpoint.clone()),
        endpoint,
        had_query: false,
        listings: vec![Listing { source, name, transport: None, status }],
        subject: Some(subject.into()),
    }
}

/// Of several listings of one thing, the first that is not deleted gives the subject.
fn merged(lines: impl Iterator<Item = FramedEndpoint>) -> Vec<FramedEndpoint> {
    let mut all = BTreeMap::<_, FramedEndpoint>::new();
    for line in lines {
        let Some(known) = all.get_mut(&line.endpoint) else {
            all.insert(line.endpoint.clone(), line);
            continue;
        };
        if known.is_deleted() {
            known.subject = line.subject;
        }
        known.had_query |= line.had_query;
        known.listings.extend(line.listings);
        known.listings.dedup();
    }
    all.into_values().collect()
}

/// A Space goes by its entry on the Hub, which is all that may be asked until that shows it running.
fn spaces(entries: &[Entry], sources: &[SourceFigures]) -> impl Iterator<Item = FramedEndpoint> {
    let hub =
        sources.iter().find(|source| source.format == Catalogue::HfSpaces.format()).and_then(|it| it.url.as_ref());
    let with_particulars = entries.iter().filter_map(|entry| match entry.particulars.as_deref()? {
        Particulars::Space { sdk, likes } => Some((Reverse(*likes), &entry.name, sdk, entry)),
        _ => None,
    });
    let mut ranked: Vec<_> = with_particulars.collect();
    ranked.sort_by_key(|(likes, id, ..)| (*likes, *id));
    let first_fifth = ranked.len().div_ceil(5);
    ranked.into_iter().enumerate().filter_map(move |(index, (Reverse(likes), id, sdk, entry))| {
        let mut url = Url::parse(hub?).ok()?;
        url.path_segments_mut().ok()?.pop_if_empty().extend(["api", "spaces"]).extend(id.split('/'));
        let tier = if index < first_fifth { Tier::Top20 } else { Tier::Beyond };
        let listed = ListedSpace { id: id.clone(), sdk: sdk.clone(), stage: entry.status.clone(), likes, tier };
        line(entry, url.as_str(), Subject::Space(listed))
    })
}

/// An agent goes by the URL of its card. In a user's list, each URL is that of a card.
fn agents(entry: &Entry) -> Vec<FramedEndpoint> {
    let subject = |protocol_version| Subject::Agent(ListedAgent { id: entry.name.clone(), protocol_version });
    let Some(Particulars::Agent { card_url, protocol_version }) = entry.particulars.as_deref() else {
        return entry.remotes.iter().filter_map(|remote| line(entry, &remote.url, subject(None))).collect();
    };
    let on_origin =
        |remote: &Remote| Url::parse(remote.endpoint.as_ref()?).ok()?.join("/.well-known/agent-card.json").ok();
    let mut urls = card_url.iter().cloned().chain(entry.remotes.iter().filter_map(on_origin).map(String::from));
    let subject = subject(protocol_version.clone());
    let found = urls.find_map(|url| line(entry, &url, subject.clone()));
    vec![found.unwrap_or_else(|| placeless(entry, format!("agent:{}", entry.name), subject))]
}

/// The remote frame, with what each endpoint's registry entries claim.
fn services(entries: &[Entry], sources: &[SourceFigures]) -> Vec<FramedEndpoint> {
    use SourceFormat::*;
    let formats: HashMap<_, _> = sources.iter().map(|source| (source.name.as_str(), source.format)).collect();
    let format_of = |source: &str| formats.get(source).copied();
    let mut claims = HashMap::<_, Vec<_>>::new();
    for entry in entries.iter().filter(|entry| !entry.is_deleted()) {
        for remote in entry
            .remotes
            .iter()
            .filter(|_| format_of(&entry.source).and_then(Catalogue::of_format) == Some(Catalogue::McpRegistry))
        {
            claims.entry(remote.endpoint.clone().unwrap_or_default()).or_default().push(claim(entry, remote));
        }
    }
    let mut frame = super::join(entries);
    let origin_of = |framed: &FramedEndpoint| Url::parse(&framed.endpoint).ok().map(|url| url.origin());
    let mut on_origin = HashMap::<_, Vec<BTreeSet<_>>>::new();
    for framed in &frame {
        on_origin
            .entry(origin_of(framed))
            .or_default()
            .push(framed.listings.iter().map(|it| it.name.clone()).collect());
    }
    // One server may have several endpoints, and then one name lists them all.
    let has_one_server =
        |names: &Vec<BTreeSet<String>>| names[0].iter().any(|it| names.iter().all(|all| all.contains(it)));
    let alone: HashMap<_, _> = on_origin.iter().map(|(origin, names)| (origin, has_one_server(names))).collect();
    for framed in &mut frame {
        let is_own_list =
            |listing: &Listing| matches!(format_of(&listing.source), Some(UrlList | Table | ClientConfig));
        let listed = ListedService {
            claims: claims.remove(&framed.endpoint).unwrap_or_default(),
            is_alone: alone.get(&origin_of(framed)) == Some(&true),
            is_watched: framed.listings.iter().any(is_own_list),
        };
        framed.subject = Some(Subject::Service(listed).into());
    }
    frame
}

fn claim(entry: &Entry, remote: &Remote) -> RegistryClaim {
    let for_credential = remote.headers.iter().filter(|header| {
        let name = header.name.to_ascii_lowercase();
        header.secret == Some(true) || ["authorization", "key", "token"].iter().any(|word| name.ends_with(word))
    });
    let requires_credential = for_credential.filter_map(|header| header.required).max();
    RegistryClaim { name: entry.name.clone(), version: entry.version.clone(), requires_credential }
}
