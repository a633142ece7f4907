//! Many cheap hosts behind one port, for benchmarks and tests of the scheduler.

mod endpoints;
mod quota;

use std::{
    collections::HashMap,
    io,
    net::SocketAddr,
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use serde_json::Value;
use tokio::task::JoinSet;

pub use self::quota::Quota;
use self::{endpoints::Endpoints, quota::Meter};
use crate::wire::{
    dns::{self, Lookup},
    lock,
    reply::Reply,
    request::{Request, RequestLog, Seen},
    server::{self, Admission, Handler},
    tls::CertificateAuthority,
};

/// Hosts `h0.test`, `h1.test` and so on, each a registrable domain of its own. Endpoints are numbered across the
/// fleet and take turns at being `/legacy/N`, `/modern/N`, `/auth/N` (401) and `/gone/N` (404). Dropping the fleet
/// stops it.
pub struct Fleet {
    hosts: Arc<Hosts>,
    port: u16,
    dns_server: SocketAddr,
    ca_pem: String,
    _tasks: JoinSet<()>,
}

/// What a [`Fleet`] is made of.
#[derive(Clone, Debug, Default)]
pub struct FleetShape {
    /// One entry for each host.
    pub endpoints_per_host: Vec<usize>,
    /// The wait before every HTTP answer.
    pub latency: Duration,
    /// Whether to serve `https`.
    pub tls: bool,
    /// Objects of the form `{"tools": [...]}`, served in turn with the endpoint's host and number added to each
    /// name and description. If empty, a list of three tools is used.
    pub tool_lists: Vec<Value>,
    /// The name server's UDP port; 0 for any free one.
    pub dns_port: u16,
    /// Whether to keep every request for [`Fleet::requests`].
    pub keep_requests: bool,
}

/// The state of the network between a client and the fleet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Network {
    /// Everything works.
    Up,
    /// DNS and HTTP accept, but never answer.
    Silent,
    /// Connections are closed at once, and DNS is silent.
    Resetting,
    /// HTTP works, but DNS gives SERVFAIL for every name, the root included.
    ResolverFailing,
}

impl Fleet {
    /// Starts a fleet with its network up.
    pub async fn start(shape: FleetShape) -> io::Result<Fleet> {
        let authority = CertificateAuthority::new("mcp-census lab authority")?;
        let (listener, port) = server::listen()?;
        let hosts = Arc::new(Hosts {
            endpoints: Endpoints::new(&shape.tool_lists)?,
            request_counts: shape.endpoints_per_host.iter().map(|_| AtomicUsize::new(0)).collect(),
            network: Mutex::new(Network::Up),
            meters: Mutex::default(),
            log: RequestLog::default(),
            shape,
        });
        let mut tasks = JoinSet::new();
        let zone = hosts.clone();
        let dns_server = dns::start(&mut tasks, hosts.shape.dns_port, move |name| zone.look_up(name)).await?;
        let tls = if hosts.shape.tls { Some(authority.acceptor) } else { None };
        tasks.spawn(server::serve(listener, tls, hosts.clone()));
        Ok(Fleet { hosts, port, dns_server, ca_pem: authority.pem, _tasks: tasks })
    }

    /// The URL of every endpoint, host by host.
    pub fn urls(&self) -> Vec<String> {
        let shape = &self.hosts.shape;
        let scheme = if shape.tls { "https" } else { "http" };
        let mut urls = Vec::new();
        for (host, &endpoints) in shape.endpoints_per_host.iter().enumerate() {
            for _ in 0..endpoints {
                let path = endpoints::path(urls.len());
                urls.push(format!("{scheme}://h{host}.test:{}{path}", self.port));
            }
        }
        urls
    }

    /// The UDP name server that knows the fleet's hosts.
    pub fn dns_server(&self) -> SocketAddr {
        self.dns_server
    }

    /// The certificate to trust when the fleet serves `https`.
    pub fn ca_pem(&self) -> &str {
        &self.ca_pem
    }

    /// Every request received so far, oldest first; empty without [`FleetShape::keep_requests`].
    pub fn requests(&self) -> Vec<Seen> {
        self.hosts.log.requests()
    }

    /// The most requests that any one host has received, robots.txt included.
    pub fn busiest_host_requests(&self) -> usize {
        self.hosts.request_counts.iter().map(|count| count.load(Ordering::Relaxed)).max().unwrap_or(0)
    }

    /// How many requests all hosts have received.
    pub fn request_count(&self) -> usize {
        self.hosts.request_counts.iter().map(|count| count.load(Ordering::Relaxed)).sum()
    }

    /// Makes one list in twenty change, by a tool that is added or reworded. Each night it is the turn of others.
    pub fn next_night(&self) {
        self.hosts.endpoints.night.fetch_add(1, Ordering::Relaxed);
    }

    /// Gives the host of this number a fresh quota, or none.
    pub fn set_quota(&self, host: usize, quota: Option<Quota>) {
        let mut meters = lock(&self.hosts.meters);
        match quota {
            Some(quota) => meters.insert(host, Meter::new(quota)),
            None => meters.remove(&host),
        };
    }

    /// Changes what becomes of new connections, and of new requests on open ones.
    pub fn set_network(&self, state: Network) {
        *lock(&self.hosts.network) = state;
    }
}

struct Hosts {
    shape: FleetShape,
    endpoints: Endpoints,
    request_counts: Vec<AtomicUsize>,
    network: Mutex<Network>,
    /// By the number of the host.
    meters: Mutex<HashMap<usize, Meter>>,
    log: RequestLog,
}

impl Hosts {
    fn network(&self) -> Network {
        *lock(&self.network)
    }

    fn serve(&self, host: usize, request: &Request) -> Reply {
        if !request.seen.is_robots()
            && let Some(refusal) = lock(&self.meters).get_mut(&host).and_then(Meter::refusal)
        {
            return refusal;
        }
        self.endpoints.answer(host, request)
    }

    /// The 7 of `h7.test`, if the fleet has that host.
    fn host_number(&self, name: &str) -> Option<usize> {
        let number = name.strip_prefix('h')?.strip_suffix(".test")?.parse().ok()?;
        if number < self.request_counts.len() { Some(number) } else { None }
    }

    fn look_up(&self, name: &str) -> Lookup {
        match self.network() {
            Network::Silent | Network::Resetting => Lookup::Silence,
            Network::ResolverFailing => Lookup::ServerFailure,
            Network::Up if name.is_empty() || self.host_number(name).is_some() => Lookup::LOOPBACK,
            Network::Up => Lookup::NoSuchName,
        }
    }
}

impl Handler for Hosts {
    fn answer(&self, request: &Request) -> Reply {
        if self.shape.keep_requests {
            self.log.record(&request.seen);
        }
        let Some(host) = self.host_number(&request.seen.host) else { return Reply::empty(421) };
        self.request_counts[host].fetch_add(1, Ordering::Relaxed);
        // A connection that is already open loses the network too.
        match self.admission() {
            Admission::Serve => self.serve(host, request),
            Admission::Ignore => Reply::silence(),
            Admission::Close => Reply::hang_up(),
        }
    }

    fn admission(&self) -> Admission {
        match self.network() {
            Network::Up | Network::ResolverFailing => Admission::Serve,
            Network::Silent => Admission::Ignore,
            Network::Resetting => Admission::Close,
        }
    }

    fn latency(&self) -> Duration {
        self.shape.latency
    }
}
