//! The census's conversation with one URL, with its query and the user's headers.

use std::{collections::HashMap, net::IpAddr, time::Duration};

use census_model::{
    endpoint::{host_of, is_within},
    evidence::{Exchange, Lookup, Observation},
    row::Skip,
};
use census_net::{Fault, HostClient, MemoryBudget, Network, NetworkSettings, Recorder, SetupError, Timing};
use census_protocol::{
    AccessPolicy, Ask, Conclusion, Input, Machine, Need, Robots, RobotsFetch, Step, Visit,
    conformance::{Audit, Audited},
};
use tokio::time::Instant;
use url::Url;

use super::{METHOD, Remote};

/// Loopback passes the guard only if the user named it, so that a public server cannot redirect there.
pub fn network_for(url: &Url, settings: &NetworkSettings) -> Result<Network, SetupError> {
    let host = host_of(url).unwrap_or_default();
    let mut settings = settings.clone();
    if is_within(&host, "localhost") || host.trim_matches(['[', ']']).parse().is_ok_and(|it: IpAddr| it.is_loopback()) {
        settings.allowed_networks.extend(["127.0.0.0/8", "::1/128"].into_iter().flat_map(str::parse::<ipnet::IpNet>));
    }
    Network::new(&settings, Duration::from_secs(10))
}

pub struct Direct<'a> {
    network: &'a Network,
    recorder: Recorder<'a>,
    /// With its query masked.
    url: Url,
    starts_with_sse: bool,
    hosts: HashMap<String, (Lookup, HostClient)>,
    /// All that was observed, with secrets masked.
    pub seen: Vec<Observation>,
}

impl<'a> Direct<'a> {
    pub fn new(network: &'a Network, remote: &Remote, interval: Duration, timeout: Duration) -> Self {
        let timing = Timing { interval, connect: timeout.min(Duration::from_secs(10)), read: timeout };
        let mut recorder =
            Recorder::new(network, METHOD, timing, MemoryBudget::new(2 * METHOD.limits.attempt_bytes).lease());
        let url = recorder.attach_credentials(remote.url.clone(), remote.headers.clone());
        Self {
            network,
            recorder,
            url,
            starts_with_sse: remote.starts_with_sse,
            hosts: HashMap::new(),
            seen: Vec::new(),
        }
    }

    pub async fn converse(&mut self) -> Result<Conclusion, Fault> {
        let policy = AccessPolicy::direct(self.network.allowed_networks(), METHOD);
        Ok(self.drive(Visit::of(self.url.clone(), self.starts_with_sse, &policy)).await?.conclusion)
    }

    /// The conversation, and then the requests of the conformance rules.
    pub async fn audit(&mut self, has_credentials: bool) -> Result<Audited, Fault> {
        let policy = AccessPolicy::direct(self.network.allowed_networks(), METHOD);
        let visit = Visit::of(self.url.clone(), self.starts_with_sse, &policy);
        self.drive(Audit::after(visit).with_credentials(has_credentials)).await
    }

    /// Why a census would leave the endpoint alone, where that is up to its operator or its host.
    pub async fn census_skip(&mut self) -> Result<Option<Skip>, Fault> {
        let policy = AccessPolicy::direct(self.network.allowed_networks(), METHOD);
        let mut url = self.url.clone();
        url.set_query(None);
        if policy.admits(&self.lookup(&url).await?) {
            let robots = self.drive(RobotsFetch::new(&url, &policy)).await?;
            return Ok(AccessPolicy::new(METHOD).refuses(&url).or(robots.bars(&url)));
        }
        Ok(None)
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
                Step::Need(Need::Send(ask)) => Observation::Exchange(self.send(&ask).await?.into()),
                Step::Need(Need::Try(_)) => return Ok(machine.abandon()),
                Step::Need(Need::Listen(awaited)) => Observation::Stream(self.recorder.listen(awaited).await),
            };
            step = match Input::of(&observation) {
                Some(input) => machine.advance(input),
                None => Step::Done(machine.abandon()),
            };
            self.seen.push(observation);
        }
    }

    async fn lookup(&mut self, url: &Url) -> Result<Lookup, Fault> {
        let host = host_of(url).unwrap_or_default();
        if let Some((known, _)) = self.hosts.get(&host) {
            return Ok(known.clone());
        }
        let lookup = self.network.lookup(&host).await?;
        self.hosts.insert(host, (lookup.clone(), HostClient::new(Instant::now())));
        Ok(lookup)
    }

    async fn send(&mut self, ask: &Ask) -> Result<Exchange, Fault> {
        let known = self.hosts.get_mut(&host_of(ask.url()).unwrap_or_default());
        let (lookup, line) = known.ok_or_else(|| Fault::Bug("a request came before its lookup".to_owned()))?;
        self.recorder.exchange(line, lookup, ask).await
    }
}
