//! Compares one listing with the URL that the user gave, and with what the live endpoints said.

use std::collections::BTreeSet;

use census_catalogue::{Catalogue, providers::Contents};
use census_model::{
    endpoint::{has_template, identify, is_within},
    frame::Remote,
    row::{Reason, Skip, State, Transport},
};

use super::{Listed, Live, Problem, is_same_endpoint, listing::lists_endpoint};

const NAMES_SHOWN: usize = 10;

/// A problem and its detail.
type Mismatch = (Problem, String);

pub(super) fn find(
    source: Catalogue,
    listed: &Listed,
    own_endpoint: Option<&str>,
    endpoints: &[Live],
) -> Vec<Mismatch> {
    // Every check, in the order of the report. One that passes is `None`.
    let mut checks = vec![own_endpoint.and_then(|own| url_differs(source, listed, own))];
    let mut responders = Vec::new();
    for remote in &listed.entry.remotes {
        if remote.endpoint.is_none() {
            checks.push(Some((Problem::UrlUnusable, format!("{:?} is not a URL that a client could ask", remote.url))));
            continue;
        }
        let Some(live) = endpoints.iter().find(|live| was_asked_as(remote, live)) else { continue };
        checks.extend([
            not_public(remote, live),
            redirects(live),
            transport_differs(remote, live),
            secret_unneeded(remote, live),
            failure(source, remote, live),
        ]);
        if live.responded() {
            responders.push(live);
        }
    }
    if let Some(own) = own_endpoint {
        responders.extend(endpoints.iter().filter(|live| live.responded() && is_same_endpoint(own, &live.endpoint)));
    }
    checks.push(version_differs(listed, &responders));
    checks.push(tools_differ(listed, &responders));
    checks.into_iter().flatten().collect()
}

/// One URL may be listed, and asked, once for each transport.
fn was_asked_as(remote: &Remote, live: &Live) -> bool {
    let is_sse = remote.transport.as_deref() == Some(Transport::Sse.as_str());
    remote.endpoint.as_ref() == Some(&live.endpoint) && live.started_with_sse == is_sse
}

/// If not, a failure says nothing about the listing: a template's default often stands in for the user's own host, and
/// a listed query is never sent.
fn was_asked_in_full(remote: &Remote, live: &Live) -> bool {
    !has_template(&remote.url) && (live.sent_query || !remote.had_query)
}

fn url_differs(source: Catalogue, listed: &Listed, own: &str) -> Option<Mismatch> {
    let endpoints: Vec<_> = listed.entry.remotes.iter().filter_map(|remote| remote.endpoint.as_deref()).collect();
    let may_lead_to_own = |endpoint: &&str| has_template(endpoint) || is_gateway(source, endpoint);
    // A hosted server's URL is derived from its name, and is not the owner's to list.
    if source.contents() == Contents::HostedServers || listed.names(own) || endpoints.iter().any(may_lead_to_own) {
        return None;
    }
    let instead = if endpoints.is_empty() { "no URL".to_owned() } else { short_list(&endpoints) };
    match listed.superseded.iter().rfind(|entry| lists_endpoint(entry, own)) {
        Some(older) => {
            let version = older.version.as_deref().unwrap_or_default();
            Some((Problem::NotLatest, format!("{own} is in version {version}, and the latest lists {instead}")))
        }
        None => Some((Problem::UrlDiffers, format!("it lists {instead}, and not {own}"))),
    }
}

fn is_gateway(source: Catalogue, endpoint: &str) -> bool {
    let host = identify(endpoint).ok().and_then(|identity| identity.host).unwrap_or_default();
    source.description().read_back.gateways.iter().any(|gateway| is_within(&host, gateway))
}

fn not_public(remote: &Remote, live: &Live) -> Option<Mismatch> {
    if live.not_measured != Some(Skip::NonPublicAddress) || !was_asked_in_full(remote, live) {
        return None;
    }
    Some((Problem::UrlUnusable, format!("{} is not at a public address, so it was not asked", live.endpoint)))
}

fn redirects(live: &Live) -> Option<Mismatch> {
    if !live.responded() || !live.redirects {
        return None;
    }
    Some((Problem::UrlRedirects, format!("{} answers only through a redirect", live.endpoint)))
}

fn transport_differs(remote: &Remote, live: &Live) -> Option<Mismatch> {
    let listed = remote.transport.as_deref()?;
    let spoken = live.transport?;
    if !live.responded() || listed == spoken.as_str() {
        return None;
    }
    Some((Problem::TransportDiffers, format!("{} is listed as {listed}, and speaks {spoken}", live.endpoint)))
}

fn secret_unneeded(remote: &Remote, live: &Live) -> Option<Mismatch> {
    // The user's query may have held the secret.
    if live.tools.is_none() || live.sent_query {
        return None;
    }
    let header = remote.headers.iter().find(|header| header.secret == Some(true) && header.required != Some(false))?;
    let detail =
        format!("{} is listed as needing the secret {}, and lists its tools without it", live.endpoint, header.name);
    Some((Problem::SecretUnneeded, detail))
}

/// For an endpoint that gave no MCP answer.
fn failure(source: Catalogue, remote: &Remote, live: &Live) -> Option<Mismatch> {
    let reason = live.reason?;
    // These tell how the census was treated, and not what the endpoint is.
    let is_about_us =
        matches!(reason, Reason::RateLimited | Reason::BotChallenge | Reason::RedirectRefused | Reason::DnsNoAnswer);
    if is_about_us || !was_asked_in_full(remote, live) {
        return None;
    }
    let url = &live.endpoint;
    if reason.state() != State::AuthRequired {
        return Some((Problem::UrlDead, format!("{url} is {}: {}", reason.state(), reason.meaning())));
    }
    // A payment is no secret.
    let must_declare = source.description().read_back.declares_secrets && reason != Reason::PaymentRequired;
    if !must_declare || !remote.headers.is_empty() || live.has_bearer_challenge {
        return None;
    }
    let detail = format!("{url} wants a credential ({}), and the listing declares none", reason.meaning());
    Some((Problem::SecretUndeclared, detail))
}

/// One endpoint that states the listed version is enough.
fn version_differs(listed: &Listed, responders: &[&Live]) -> Option<Mismatch> {
    let version = listed.entry.version.as_deref()?;
    let mut stated = responders.iter().filter_map(|live| live.version.as_deref());
    if stated.any(|running| comparable(running) == comparable(version)) {
        return None;
    }
    let (url, running) = responders.iter().find_map(|live| Some((&live.endpoint, live.version.as_deref()?)))?;
    Some((Problem::VersionDiffers, format!("it lists version {version}, and {url} says that it is {running}")))
}

/// A version without a leading `v` or build metadata.
fn comparable(version: &str) -> &str {
    version.trim_start_matches('v').split('+').next().unwrap_or_default()
}

fn tools_differ(listed: &Listed, responders: &[&Live]) -> Option<Mismatch> {
    let (url, served) = responders.iter().find_map(|live| Some((&live.endpoint, live.tools.as_ref()?)))?;
    let served: BTreeSet<&str> = served.iter().map(String::as_str).collect();
    let listed: BTreeSet<&str> = listed.tools.as_ref()?.iter().map(String::as_str).collect();
    if listed == served {
        return None;
    }
    let mut parts = Vec::new();
    for (side, names) in [("only listed", &listed - &served), ("only served", &served - &listed)] {
        let names = short_list(&Vec::from_iter(names));
        if !names.is_empty() {
            parts.push(format!("{side}: {names}"));
        }
    }
    Some((Problem::ToolsDiffer, format!("its tools are not those of {url}; {}", parts.join("; "))))
}

fn short_list(names: &[&str]) -> String {
    if names.len() <= NAMES_SHOWN {
        return names.join(", ");
    }
    format!("{} and {} more", names[..NAMES_SHOWN].join(", "), names.len() - NAMES_SHOWN)
}
