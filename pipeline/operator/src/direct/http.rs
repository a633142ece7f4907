//! Drives the census's machines against one URL, with its query and the user's headers.
//!
//! It is the probe's driver without a scheduler or a journal.

use std::{
    collections::HashMap,
    net::{IpAddr, Ipv4Addr, Ipv6Addr},
    time::Duration,
};

use census_model::{
    endpoint::{host_of, is_within},
    evidence::{Exchange, Lookup, Observation},
    row::Skip,
};
use census_net::{Fault, HostClient, MemoryBudget, Network, NetworkSettings, Recorder, SetupError, Timing};
use census_protocol::{
    AccessPolicy, Conclusion, Finding, Input, Machine, Need, ProbeRequest, Robots, RobotsFetch, Step, Visit,
    conformance::{Audit, Audited},
};

use ipnet::IpNet;
use tokio::time::Instant;
use url::Url;

use super::{ListError, METHOD, Remote, with_whole_list};

/// For a lookup, and at most for a connection.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const LOOPBACK: [IpNet; 2] = [
    IpNet::new_assert(IpAddr::V4(Ipv4Addr::new(127, 0, 0, 0)), 8),
    IpNet::new_assert(IpAddr::V6(Ipv6Addr::LOCALHOST), 128),
];

/// Loopback passes the guard only if the user named it, so that a public server cannot redirect there.
pub fn network_for(url: &Url, settings: &NetworkSettings) -> Result<Network, SetupError> {
    let host = host_of(url).unwrap_or_default();
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    let mut settings = settings.clone();
    if is_within(&host, "localhost") || address.is_ok_and(|address| address.is_loopback()) {
        settings.allowed_networks.extend(LOOPBACK);
    }
    Network::new(&settings, CONNECT_TIMEOUT)
}

pub(super) async fn finding(
    remote: &Remote,
    settings: &NetworkSettings,
    timeout: Duration,
) -> Result<Finding, ListError> {
    let network = network_for(&remote.url, settings)?;
    let mut direct = Direct::new(&network, remote, Duration::ZERO, timeout).thorough(settings);
    with_whole_list(direct.converse().await?)
}

struct KnownHost {
    lookup: Lookup,
    client: HostClient,
}

pub struct Direct<'a> {
    network: &'a Network,
    recorder: Recorder<'a>,
    /// With its query masked.
    url: Url,
    starts_with_sse: bool,
    takes_inventory: bool,
    client_name: Option<String>,
    /// By scheme and host, since a proxy may take one scheme and not the other.
    hosts: HashMap<(String, String), KnownHost>,
    /// All that was observed, with secrets masked.
    pub seen: Vec<Observation>,
}

impl<'a> Direct<'a> {
    pub fn new(network: &'a Network, remote: &Remote, interval: Duration, timeout: Duration) -> Self {
        let timing = Timing { interval, connect: timeout.min(CONNECT_TIMEOUT), read: timeout };
        // One attempt has it all, so it never waits.
        let memory = MemoryBudget::new(2 * METHOD.limits.attempt_bytes);
        let mut recorder = Recorder::new(network, METHOD, timing, memory.lease());
        let url = recorder.attach_credentials(remote.url.clone(), remote.headers.clone());
        let starts_with_sse = remote.starts_with_sse;
        Self {
            network,
            recorder,
            url,
            starts_with_sse,
            takes_inventory: false,
            client_name: None,
            hosts: HashMap::new(),
            seen: Vec::new(),
        }
    }

    /// It lists prompts and resources too, and goes by any other name that the settings give it.
    pub(super) fn thorough(self, settings: &NetworkSettings) -> Self {
        Self { takes_inventory: true, client_name: settings.client_name.clone(), ..self }
    }

    fn policy(&self) -> AccessPolicy {
        AccessPolicy::direct(self.network.allowed_networks(), METHOD)
    }

    pub async fn converse(&mut self) -> Result<Conclusion, Fault> {
        let policy = self.policy();
        let verdict = self
            .drive(Visit::of(self.url.clone(), self.starts_with_sse, &policy).with_inventory(self.takes_inventory))
            .await?;
        Ok(verdict.conclusion)
    }

    /// The conversation, and then the requests of the conformance rules.
    pub(super) async fn audit(&mut self, has_credentials: bool) -> Result<Audited, Fault> {
        let policy = self.policy();
        let visit = Visit::of(self.url.clone(), self.starts_with_sse, &policy).with_inventory(self.takes_inventory);
        self.drive(Audit::after(visit).with_credentials(has_credentials)).await
    }

    /// Why a census would leave the endpoint alone, where that is up to its operator or its host.
    pub(super) async fn census_skip(&mut self) -> Result<Option<Skip>, Fault> {
        let policy = self.policy();
        let mut url = self.url.clone();
        url.set_query(None);
        if !policy.admits(&self.lookup(&url).await?) {
            return Ok(None);
        }
        let robots = self.drive(RobotsFetch::new(&url, &policy)).await?;
        let census_policy = AccessPolicy::new(METHOD);
        Ok(census_policy.refuses(&url).or(robots.skip_reason(&url)))
    }

    async fn drive<M: Machine>(&mut self, mut machine: M) -> Result<M::Outcome, Fault> {
        let mut step = machine.start();
        loop {
            let observation = match step {
                Step::Done(outcome) => return Ok(outcome),
                Step::Need(Need::Robots(_)) => {
                    step = machine.advance(Input::Robots(&Robots::NOT_ASKED));
                    continue;
                }
                Step::Need(Need::Lookup(url)) => Observation::Lookup(self.lookup(&url).await?),
                Step::Need(Need::Send(request)) => Observation::Exchange(self.send(&request).await?.into()),
                Step::Need(Need::Listen(awaited)) => Observation::Stream(self.recorder.listen(awaited).await),
                Step::Need(Need::Try(_)) => return Ok(machine.abandon()),
            };
            step = match Input::of(&observation) {
                Some(input) => machine.advance(input),
                None => Step::Done(machine.abandon()),
            };
            self.seen.push(observation);
        }
    }

    async fn lookup(&mut self, url: &Url) -> Result<Lookup, Fault> {
        let host = scheme_and_host(url);
        if let Some(known) = self.hosts.get(&host) {
            return Ok(known.lookup.clone());
        }
        let lookup = self.network.lookup_for(url).await?;
        self.hosts.insert(host, KnownHost { lookup: lookup.clone(), client: HostClient::new(Instant::now()) });
        Ok(lookup)
    }

    async fn send(&mut self, request: &ProbeRequest) -> Result<Exchange, Fault> {
        let Some(known) = self.hosts.get_mut(&scheme_and_host(request.url())) else {
            return Err(Fault::Bug("a request came before its lookup".to_owned()));
        };
        self.recorder.exchange(&mut known.client, &known.lookup, &request.as_client(self.client_name.as_deref())).await
    }
}

fn scheme_and_host(url: &Url) -> (String, String) {
    (url.scheme().to_owned(), host_of(url).unwrap_or_default())
}
