//! Holds the census's conversation with the user's URL, and with those that the listings name.

use std::time::Duration;

use census_catalogue::providers::spaces;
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
const DNS_TIMEOUT: Duration = Duration::from_secs(10);

/// An endpoint that is listed with two transports is asked once for each.
#[derive(PartialEq)]
struct Target {
    endpoint: String,
    is_sse: bool,
}

pub(super) async fn measure(
    subject: &Subject,
    readings: &[Reading],
    settings: &Settings,
    progress: &dyn Progress,
) -> Result<Vec<Live>, Error> {
    let mut targets = targets(subject, readings);
    if targets.len() > MAX_ENDPOINTS {
        progress.notice(&format!("the listings name {} endpoints; only {MAX_ENDPOINTS} are asked", targets.len()));
        targets.truncate(MAX_ENDPOINTS);
    }
    let own = subject.endpoint();
    let sleepers = Sleepers::of(readings);
    let mut measured = Vec::new();
    for Target { endpoint, is_sse } in targets {
        // Only what the user typed may be on localhost, or send a query.
        let (network, url) = match &subject.url {
            Some(typed) if own.as_ref() == Some(&endpoint) => (network_for(typed, &settings.network)?, typed.as_str()),
            _ => (Network::new(&settings.network, DNS_TIMEOUT)?, endpoint.as_str()),
        };
        let Ok(mut remote) = Remote::new(url, []) else { continue };
        remote.starts_with_sse = is_sse;
        let spared = sleepers.clone();
        let network = network.sparing(move |host| spared.may_sleep(host));
        let mut direct = Direct::new(&network, &remote, Duration::ZERO, settings.timeout);
        let mut conclusion = direct.converse().await.unwrap_or_else(|fault| {
            progress.notice(&format!("{endpoint} was not measured: {fault}"));
            Conclusion::Skipped(Skip::ProberFault)
        });
        if sleepers.stopped(&direct.seen) {
            conclusion = Conclusion::Skipped(Skip::HfSpace);
        }
        let sent_query = remote.url.query().is_some();
        let live = Live { endpoint, started_with_sse: is_sse, sent_query, ..Live::default() };
        measured.push(live.concluded(conclusion, &direct.seen));
    }
    Ok(measured)
}

/// The user's own endpoint first.
fn targets(subject: &Subject, readings: &[Reading]) -> Vec<Target> {
    let with_endpoints = readings.iter().filter(|reading| reading.source.contents().has_mcp_endpoints());
    let mut targets = Vec::new();
    for remote in with_endpoints.flat_map(|reading| &reading.listings).flat_map(|listed| &listed.entry.remotes) {
        let Some(endpoint) = remote.endpoint.clone() else { continue };
        let target = Target { endpoint, is_sse: remote.transport.as_deref() == Some(Transport::Sse.as_str()) };
        if !has_template(&target.endpoint) && !targets.contains(&target) {
            targets.push(target);
        }
    }
    if let Some(own) = subject.endpoint() {
        if targets.iter().all(|target| target.endpoint != own) {
            targets.push(Target { endpoint: own.clone(), is_sse: false });
        }
        targets.sort_by_key(|target| target.endpoint != own);
    }
    targets
}

/// A request wakes a Space at its owner's cost, so one is asked only if the Hub has just said that it runs.
#[derive(Clone)]
struct Sleepers(Vec<KnownHost>);

#[derive(Clone)]
struct KnownHost {
    host: String,
    is_running: bool,
}

impl Sleepers {
    fn of(readings: &[Reading]) -> Self {
        let mut known = Vec::new();
        for listed in readings.iter().flat_map(|reading| &reading.listings) {
            let is_running = listed.entry.status.as_deref() == Some("RUNNING");
            known.extend(listed.hosts.iter().map(|host| KnownHost { host: host.clone(), is_running }));
        }
        Self(known)
    }

    fn may_sleep(&self, host: &str) -> bool {
        match self.0.iter().find(|known| known.host == host) {
            Some(known) => !known.is_running,
            None => is_within(host, spaces::DOMAIN),
        }
    }

    /// Whether a conversation came to such a host, if only by a redirect.
    fn stopped(&self, seen: &[Observation]) -> bool {
        seen.iter()
            .any(|observation| matches!(observation, Observation::Lookup(lookup) if self.may_sleep(&lookup.host)))
    }
}
