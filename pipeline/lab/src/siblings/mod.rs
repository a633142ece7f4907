//! Spaces, A2A agents and MCP services, with the catalogues that list them. Each is named after what it does.

mod agents;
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
        request::{Request, Seen},
        server::{self, Site},
        tls::Authority,
    },
};

/// Loopback, but not the one address that a census of the lab is allowed.
const FORBIDDEN: Lookup = Lookup::Found(&[Ipv4Addr::new(127, 0, 0, 2)]);

/// Runs until dropped.
pub struct Siblings {
    hosts: Arc<Hosts>,
    names_asked: Arc<Mutex<Vec<String>>>,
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
        let authority = Authority::new("mcp-census lab")?;
        let hosts = Arc::new(Hosts { port, agents: agents::Agents::new(port)?, log: Mutex::default() });
        let mut tasks = JoinSet::new();
        let names_asked = Arc::<Mutex<Vec<_>>>::default();
        tasks.spawn(server::serve(listener, Some(authority.acceptor), hosts.clone()));
        let asked = names_asked.clone();
        let zone = move |name: &str| {
            lock(&asked).push(name.to_owned());
            match name.split('.').next() {
                Some("intranet") => FORBIDDEN,
                Some("no-such-name") => Lookup::NoSuchName,
                _ => Lookup::LOOPBACK,
            }
        };
        let holdings = Holdings { spaces: spaces::rows(), agents: hosts.agents.rows(), ..Holdings::default() };
        Ok(Siblings {
            dns_server: dns::start(&mut tasks, 0, zone).await?,
            providers: Providers::start(holdings).await?,
            registry: Registry::start(services::rows(port)).await?,
            hosts,
            names_asked,
            ca_pem: authority.pem,
            _tasks: tasks,
        })
    }

    /// The URL of each service, by the name that a census gives it.
    pub fn services(&self) -> Vec<(&'static str, String)> {
        let catalogues = [Provider::HfSpaces, Provider::A2aRegistry].map(|it| (it.name(), self.providers.url(it)));
        let others =
            [("mcp-registry", self.registry.url()), ("hf-apps", format!("https://spaces.test:{}", self.hosts.port))];
        catalogues.into_iter().chain(others).collect()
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
        lock(&self.hosts.log).clone()
    }

    /// Every name that was looked up. No connection can be made to a host that is not among them.
    pub fn names_asked(&self) -> Vec<String> {
        lock(&self.names_asked).clone()
    }
}

struct Hosts {
    port: u16,
    agents: agents::Agents,
    log: Mutex<Vec<Seen>>,
}

impl Site for Hosts {
    fn answer(&self, request: &Request) -> Reply {
        lock(&self.log).push(request.seen.clone());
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

/// A stateless server of the legacy era.
fn converse(request: &Request) -> Reply {
    match request.seen.rpc.as_deref() {
        Some("initialize") => mcp::initialized(request, mcp::LEGACY),
        Some("notifications/initialized") => Reply::empty(202),
        Some("tools/list") => mcp::result(request, &json!({"tools": mcp::usual_tools()}).to_string()),
        Some(_) => mcp::no_session(),
        None => mcp::wrong_http_method(),
    }
}
