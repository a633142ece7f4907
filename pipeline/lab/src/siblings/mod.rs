//! Spaces, A2A agents and MCP services, with the catalogues that list them. Each is named after what it does.

mod agents;
mod sdk_cards;
mod services;
mod spaces;

use std::{
    io,
    net::{Ipv4Addr, SocketAddr},
    sync::{Arc, Mutex},
};

use serde_json::json;
use tokio::task::JoinSet;

use crate::{
    Holdings, Provider, Providers, Registry, mcp,
    wire::{
        dns::{self, Lookup},
        lock,
        reply::{Reply, TEXT},
        request::{Request, RequestLog, Seen},
        server::{self, Handler},
        tls::CertificateAuthority,
    },
};

/// Loopback, but not the one address that a census of the lab is allowed.
const FORBIDDEN: Lookup = Lookup::Found(&[Ipv4Addr::new(127, 0, 0, 2)]);

/// Runs until dropped.
pub struct Siblings {
    hosts: Arc<Hosts>,
    dns_server: SocketAddr,
    ca_pem: String,
    providers: Providers,
    registry: Registry,
    _tasks: JoinSet<()>,
}

impl Siblings {
    /// Starts them all behind one port of 127.0.0.1.
    pub async fn start() -> io::Result<Siblings> {
        let (listener, port) = server::listen()?;
        let authority = CertificateAuthority::new("mcp-census lab")?;
        let agents = agents::Agents::new(port)?;
        let holdings = Holdings { spaces: spaces::rows(), agents: agents.rows(), ..Holdings::default() };
        let hosts = Arc::new(Hosts { port, agents, log: RequestLog::default(), names_asked: Mutex::default() });

        let mut tasks = JoinSet::new();
        tasks.spawn(server::serve(listener, Some(authority.acceptor), hosts.clone()));
        let zone = hosts.clone();
        let dns_server = dns::start(&mut tasks, 0, move |name| zone.look_up(name)).await?;
        let providers = Providers::start(holdings).await?;
        let registry = Registry::start(services::rows(port)).await?;
        Ok(Siblings { hosts, dns_server, ca_pem: authority.pem, providers, registry, _tasks: tasks })
    }

    /// The URL of each service, by the name that a census gives it.
    pub fn services(&self) -> Vec<(&'static str, String)> {
        vec![
            (Provider::HfSpaces.name(), self.providers.url(Provider::HfSpaces)),
            (Provider::A2aRegistry.name(), self.providers.url(Provider::A2aRegistry)),
            ("mcp-registry", self.registry.url()),
            ("hf-apps", format!("https://spaces.test:{}", self.hosts.port)),
        ]
    }

    /// Where the names under `.test` resolve.
    pub fn dns_server(&self) -> SocketAddr {
        self.dns_server
    }

    /// The root of every host's certificate.
    pub fn ca_pem(&self) -> &str {
        &self.ca_pem
    }

    /// Every request to a Space, an agent or a service, oldest first.
    pub fn requests(&self) -> Vec<Seen> {
        self.hosts.log.requests()
    }

    /// Every name that was looked up. No connection can be made to a host that is not among them.
    pub fn names_asked(&self) -> Vec<String> {
        lock(&self.hosts.names_asked).clone()
    }
}

/// Every host, told apart by its name: `NAME.spaces.test`, `NAME.agents.test` or `NAME.services.test`.
struct Hosts {
    port: u16,
    agents: agents::Agents,
    log: RequestLog,
    names_asked: Mutex<Vec<String>>,
}

impl Hosts {
    fn look_up(&self, name: &str) -> Lookup {
        lock(&self.names_asked).push(name.to_owned());
        match name.split('.').next() {
            Some("intranet") => FORBIDDEN,
            Some("no-such-name") => Lookup::NoSuchName,
            _ => Lookup::LOOPBACK,
        }
    }
}

impl Handler for Hosts {
    fn answer(&self, request: &Request) -> Reply {
        self.log.record(&request.seen);
        let labels: Vec<_> = request.seen.host.split(['.', ':']).collect();
        match (&labels[..], request.seen.path()) {
            (["robots", ..], "/robots.txt") => Reply::redirect(302, "/rules"),
            (["robots", ..], "/rules") => Reply::new(200, TEXT, "User-agent: *\nDisallow: /\n"),
            (_, "/robots.txt") => Reply::empty(404),
            ([name, "spaces", ..], _) => spaces::answer(name, request, self.port),
            ([name, "agents", ..], path) => self.agents.answer(name, path),
            ([name, ..], _) => services::answer(name, request),
            _ => Reply::empty(404),
        }
    }
}

/// A server of the legacy era that issues no session and checks no header.
fn answer_mcp(request: &Request) -> Reply {
    match request.seen.rpc.as_deref() {
        Some("initialize") => mcp::initialized(request, mcp::LEGACY),
        Some("notifications/initialized") => Reply::empty(202),
        Some("tools/list") => mcp::result(request, &json!({"tools": mcp::default_tools()}).to_string()),
        Some(_) => mcp::no_session(),
        None => mcp::wrong_http_method(),
    }
}
