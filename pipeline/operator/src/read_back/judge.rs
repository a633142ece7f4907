//! What is wrong with the listings that were read. What was not read or not measured gives no finding.

use std::collections::BTreeSet;

use census_catalogue::{Catalogue, repository::github_name};
use census_model::{
    endpoint::{has_template, identify, is_within},
    frame::Remote,
    row::{Reason, Skip, State, Transport},
};

use super::{Finding, Listed, Live, Presence, Problem, Reading, Subject, is_same_endpoint, listing::names};

/// Smithery lists a gateway of its own in front of each server.
const GATEWAYS: [&str; 2] = ["smithery.ai", "run.tools"];
const NAMES_SHOWN: usize = 10;

type Found = (Problem, String);

pub fn judge(subject: &Subject, readings: &[Reading], endpoints: &[Live]) -> Vec<Finding> {
    let own = subject.endpoint();
    let is_nowhere = readings.iter().all(|reading| matches!(reading.presence, Presence::Missing | Presence::NotAsked));
    let mut findings = Vec::new();
    for reading in readings {
        let mut add = |name: Option<&String>, (problem, detail): Found| {
            let source = reading.source;
            let name = name.cloned();
            let class = problem.class();
            let fix = problem.meaning();
            findings.push(Finding { problem, class, source, name, detail, fix });
        };
        // Few servers belong in every catalogue.
        if reading.presence == Presence::Missing && (reading.is_expected || is_nowhere) && reading.gone.is_empty() {
            add(None, (Problem::NotListed, format!("nothing was found by {}", reading.asked.join(", or by "))));
        }
        for name in &reading.gone {
            add(
                Some(name),
                (Problem::RepositoryGone, format!("{} names it, and it is absent or private", namers(readings, name))),
            );
        }
        for listed in &reading.listings {
            let is_meant = |(problem, _): &&Found| {
                *problem != Problem::Untagged || reading.source != Catalogue::Github || reading.is_expected
            };
            let mut found: Vec<_> = listed.problems.iter().filter(is_meant).cloned().collect();
            if !matches!(reading.source, Catalogue::Github | Catalogue::A2aRegistry) {
                found.extend(own.as_deref().and_then(|own| url_differs(reading.source, listed, own)));
                found.extend(against_live(reading.source, listed, own.as_deref(), endpoints));
            }
            found.into_iter().for_each(|found| add(Some(&listed.entry.name), found));
        }
    }
    findings
}

fn namers(readings: &[Reading], repository: &str) -> String {
    let is_named = |it: &Listed| it.entry.repository.as_deref().and_then(github_name).as_deref() == Some(repository);
    let naming = readings.iter().filter(|reading| reading.listings.iter().any(is_named));
    naming.map(|reading| reading.source.as_str()).collect::<Vec<_>>().join(" and ")
}

fn is_gateway(endpoint: &str) -> bool {
    let host = identify(endpoint).ok().and_then(|identity| identity.host).unwrap_or_default();
    GATEWAYS.iter().any(|gateway| is_within(&host, gateway))
}

fn url_differs(source: Catalogue, listed: &Listed, own: &str) -> Option<Found> {
    let endpoints: Vec<_> = listed.entry.remotes.iter().filter_map(|remote| remote.endpoint.as_deref()).collect();
    let may_be_own = |it: &&str| has_template(it) || (source == Catalogue::Smithery && is_gateway(it));
    // A Space's URL is derived from its name, and is not the owner's to list.
    if source == Catalogue::HfSpaces || listed.names(own) || endpoints.iter().any(may_be_own) {
        return None;
    }
    let instead = if endpoints.is_empty() { "no URL".to_owned() } else { some_of(endpoints) };
    Some(match listed.superseded.iter().rfind(|entry| names(entry, own)) {
        Some(entry) => {
            let version = entry.version.as_deref().unwrap_or_default();
            (Problem::NotLatest, format!("{own} is in version {version}, and the latest lists {instead}"))
        }
        None => (Problem::UrlDiffers, format!("it lists {instead}, and not {own}")),
    })
}

fn against_live(source: Catalogue, listed: &Listed, own: Option<&str>, endpoints: &[Live]) -> Vec<Found> {
    let mut found = Vec::new();
    let mut answering = Vec::new();
    for remote in &listed.entry.remotes {
        let Some(endpoint) = &remote.endpoint else {
            found.push((Problem::UrlUnusable, format!("{:?} is not a URL that a client could ask", remote.url)));
            continue;
        };
        let is_sse = remote.transport.as_deref() == Some(Transport::Sse.as_str());
        if let Some(live) = endpoints.iter().find(|live| live.endpoint == *endpoint && live.started_with_sse == is_sse)
        {
            found.extend(of_remote(source, remote, live));
            answering.extend(Some(live).filter(|live| live.responded()));
        }
    }
    let is_own = |live: &&Live| live.responded() && own.is_some_and(|own| is_same_endpoint(own, &live.endpoint));
    answering.extend(endpoints.iter().filter(is_own));
    found.extend(version_differs(listed, &answering));
    found.extend(tools_differ(listed, &answering));
    found
}

fn of_remote(source: Catalogue, remote: &Remote, live: &Live) -> Vec<Found> {
    let url = &live.endpoint;
    let mut found = Vec::new();
    let mut note = |holds: bool, problem, detail: String| found.extend(holds.then_some((problem, detail)));
    // A template's default is often a stand-in for the user's own host.
    let is_as_listed = !has_template(&remote.url) && (live.sent_query || !remote.had_query);
    let is_inside = live.not_measured == Some(Skip::NonPublicAddress);
    note(
        is_inside && is_as_listed,
        Problem::UrlUnusable,
        format!("{url} is not at a public address, so it was not asked"),
    );
    note(live.redirects && live.responded(), Problem::UrlRedirects, format!("{url} answers only through a redirect"));
    if let (Some(listed), Some(spoken)) = (&remote.transport, live.transport.filter(|_| live.responded())) {
        note(
            listed != spoken.as_str(),
            Problem::TransportDiffers,
            format!("{url} is listed as {listed}, and speaks {spoken}"),
        );
    }
    let required = remote.headers.iter().find(|it| it.secret == Some(true) && it.required != Some(false));
    if let Some(header) = required.filter(|_| live.tools.is_some() && !live.sent_query) {
        let detail = format!("{url} is listed as needing the secret {}, and lists its tools without it", header.name);
        note(true, Problem::SecretUnneeded, detail);
    }
    match live.reason.filter(|_| is_as_listed) {
        // These tell how the census was treated, and not what the endpoint is.
        None | Some(Reason::RateLimited | Reason::BotChallenge | Reason::RedirectRefused | Reason::DnsNoAnswer) => {}
        Some(reason) if reason.state() == State::AuthRequired => {
            // Docker and Smithery sign users in themselves, and a payment is no secret.
            let is_ours_to_declare = source == Catalogue::McpRegistry && reason != Reason::PaymentRequired;
            let is_undeclared = is_ours_to_declare && remote.headers.is_empty() && !live.has_bearer_challenge;
            let detail = format!("{url} wants a credential ({}), and the listing declares none", reason.meaning());
            note(is_undeclared, Problem::SecretUndeclared, detail);
        }
        Some(reason) => note(true, Problem::UrlDead, format!("{url} is {}: {}", reason.state(), reason.meaning())),
    }
    found
}

fn version_differs(listed: &Listed, answering: &[&Live]) -> Option<Found> {
    let plain = |version: &str| version.trim_start_matches('v').split('+').next().unwrap_or_default().to_owned();
    let version = listed.entry.version.as_deref()?;
    let stated: Vec<_> = answering.iter().filter_map(|live| Some((&live.endpoint, live.version.as_deref()?))).collect();
    let (url, running) = stated.first().filter(|_| stated.iter().all(|(_, it)| plain(it) != plain(version)))?;
    Some((Problem::VersionDiffers, format!("it lists version {version}, and {url} says that it is {running}")))
}

fn tools_differ(listed: &Listed, answering: &[&Live]) -> Option<Found> {
    let (url, served) = answering.iter().find_map(|live| Some((&live.endpoint, live.tools.as_ref()?)))?;
    let [listed, served] =
        [listed.tools.as_ref()?, served].map(|it| it.iter().map(String::as_str).collect::<BTreeSet<_>>());
    let sides = [("only listed", listed.difference(&served)), ("only served", served.difference(&listed))];
    let sides = sides.into_iter().map(|(side, names)| (side, some_of(names.copied().collect())));
    let parts: Vec<_> =
        sides.filter(|(_, names)| !names.is_empty()).map(|(side, names)| format!("{side}: {names}")).collect();
    (listed != served)
        .then(|| (Problem::ToolsDiffer, format!("its tools are not those of {url}; {}", parts.join("; "))))
}

fn some_of(names: Vec<&str>) -> String {
    match names.split_at_checked(NAMES_SHOWN) {
        Some((first, rest)) if !rest.is_empty() => format!("{} and {} more", first.join(", "), rest.len()),
        _ => names.join(", "),
    }
}
