//! The census's conversation with the user's URL and with those that the listings name.

use std::time::Duration;

use census_catalogue::Catalogue;
use census_collect::Error;
use census_model::{
    Progress,
    endpoint::{has_template, is_within},
    evidence::Observation,
    row::{Skip, Transport},
};
use census_net::Network;
use census_protocol::Conclusion;

use super::Settings;
use crate::{
    direct::{Direct, Remote, network_for},
    read_back::{Live, Reading, Subject},
};

const MAX_ENDPOINTS: usize = 10;
const LOOKUP_PATIENCE: Duration = Duration::from_secs(10);

pub(super) async fn measure(
    subject: &Subject,
    readings: &[Reading],
    settings: &Settings,
    progress: &dyn Progress,
) -> Result<Vec<Live>, Error> {
    let own = subject.endpoint();
    let mut wanted = wanted(subject, readings);
    if wanted.len() > MAX_ENDPOINTS {
        progress.notice(&format!("the listings name {} endpoints; only {MAX_ENDPOINTS} are asked", wanted.len()));
        wanted.truncate(MAX_ENDPOINTS);
    }
    let is_asleep = sleepers(readings);
    let mut measured = Vec::new();
    for (endpoint, started_with_sse) in wanted {
        // Only what the user typed may be on localhost, or send a query.
        let (network, url) = match subject.url.as_ref().filter(|_| own.as_ref() == Some(&endpoint)) {
            Some(typed) => (network_for(typed, &settings.network)?, typed.as_str()),
            None => (Network::new(&settings.network, LOOKUP_PATIENCE)?, endpoint.as_str()),
        };
        let Ok(mut remote) = Remote::new(url, []) else { continue };
        remote.starts_with_sse = started_with_sse;
        let network = network.sparing(is_asleep.clone());
        let mut direct = Direct::new(&network, &remote, Duration::ZERO, settings.timeout);
        let conclusion = direct.converse().await.unwrap_or_else(|fault| {
            progress.notice(&format!("{endpoint} was not measured: {fault}"));
            Conclusion::Skipped(Skip::ProberFault)
        });
        let is_spared = |seen: &Observation| matches!(seen, Observation::Lookup(lookup) if is_asleep(&lookup.host));
        let conclusion =
            if direct.seen.iter().any(is_spared) { Conclusion::Skipped(Skip::HfSpace) } else { conclusion };
        let live = Live { endpoint, started_with_sse, sent_query: remote.url.query().is_some(), ..Live::default() };
        measured.push(live.concluded(conclusion, &direct.seen));
    }
    Ok(measured)
}

/// Each endpoint with whether it is listed as SSE, the user's own first.
fn wanted(subject: &Subject, readings: &[Reading]) -> Vec<(String, bool)> {
    // An A2A agent speaks no MCP.
    let listings = readings.iter().filter(|it| it.source != Catalogue::A2aRegistry).flat_map(|it| &it.listings);
    let mut wanted = Vec::new();
    for remote in listings.flat_map(|listed| &listed.entry.remotes) {
        let is_sse = remote.transport.as_deref() == Some(Transport::Sse.as_str());
        let listed = remote.endpoint.clone().filter(|it| !has_template(it)).map(|endpoint| (endpoint, is_sse));
        wanted.extend(listed.filter(|listed| !wanted.contains(listed)));
    }
    if let Some(own) = subject.endpoint() {
        if wanted.iter().all(|(endpoint, _)| *endpoint != own) {
            wanted.push((own.clone(), false));
        }
        wanted.sort_by_key(|(endpoint, _)| *endpoint != own);
    }
    wanted
}

/// A request wakes a Space at its owner's cost, so one is asked only if the Hub has just said that it runs.
fn sleepers(readings: &[Reading]) -> impl Fn(&str) -> bool + Clone + Send + Sync + 'static {
    let listings = readings.iter().flat_map(|reading| &reading.listings);
    let spaces: Vec<_> = listings.map(|it| (it.hosts.clone(), it.entry.status.as_deref() == Some("RUNNING"))).collect();
    move |host| match spaces.iter().find(|(hosts, _)| hosts.iter().any(|known| known == host)) {
        Some((_, is_running)) => !is_running,
        None => is_within(host, "hf.space"),
    }
}
