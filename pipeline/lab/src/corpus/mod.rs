//! The corpus: every specimen running on a port of its own, with a name server and a certificate authority.
//!
//! The specimens themselves are in [`crate::specimens`]. Most are a correct server from [`peers`] with one change.

pub(crate) mod call;
pub(crate) mod conduct;
pub(crate) mod peers;
mod sdk;
pub(crate) mod specimen;

use std::{
    collections::HashMap,
    io,
    net::{Ipv4Addr, SocketAddr},
    sync::Arc,
};

use tokio::{
    net::{TcpListener, TcpSocket},
    task::JoinSet,
};

use self::{
    call::SpecimenServer,
    specimen::{Listener, Specimen},
};
use crate::{
    specimens::specimens,
    wire::{
        dns::{self, Lookup},
        request::Seen,
        server,
        tls::CertificateAuthority,
    },
};

/// A loopback address that a client allowed only `127.0.0.1/32` must refuse. Nothing listens there.
pub(crate) const FORBIDDEN: Ipv4Addr = Ipv4Addr::new(127, 9, 0, 1);

/// How many requests a report of bad conduct names.
const REQUESTS_SHOWN: usize = 12;

/// Running specimens. Dropping the corpus stops them.
pub struct Corpus {
    servers: Vec<Running>,
    dns_server: SocketAddr,
    ca_pem: String,
    _tasks: JoinSet<()>,
}

/// One specimen of a [`Corpus`].
pub struct Running {
    /// What it does, and the row it should give.
    pub specimen: &'static Specimen,
    /// The URL as a catalogue would list it: `http(s)://mcp.<name>.test:PORT/path`.
    pub url: String,
    /// The same URL on 127.0.0.1, for clients that cannot use the lab's name server. `None` where the specimen
    /// depends on DNS.
    pub direct_url: Option<String>,
    server: Arc<SpecimenServer>,
}

/// A rule that a client broke, with the requests that it began with.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{violation} (of {request_count} requests, first: {first_requests})")]
pub struct Misconduct {
    violation: conduct::Violation,
    request_count: usize,
    first_requests: String,
}

impl Corpus {
    /// Starts every specimen.
    pub async fn start() -> io::Result<Corpus> {
        Corpus::start_only(|_| true).await
    }

    /// Starts the specimens that `keep` accepts.
    pub async fn start_only(keep: impl Fn(&Specimen) -> bool) -> io::Result<Corpus> {
        let authority = CertificateAuthority::new("mcp-census lab authority")?;
        let mut tasks = JoinSet::new();
        // The empty name is the root.
        let mut zone = HashMap::from([(String::new(), Lookup::LOOPBACK)]);
        for host in crate::changing::hosts() {
            zone.insert(host, Lookup::LOOPBACK);
        }
        let mut servers = Vec::new();
        for specimen in specimens().iter().filter(|specimen| keep(specimen)) {
            zone.insert(specimen.host(), specimen.lookup);
            if let Some(lookup) = specimen.second_lookup {
                zone.insert(specimen.second_host(), lookup);
            }
            servers.push(Running::start(specimen, &authority, &mut tasks).await?);
        }
        let look_up = move |name: &str| zone.get(name).copied().unwrap_or(Lookup::NoSuchName);
        let dns_server = dns::start(&mut tasks, 0, look_up).await?;
        Ok(Corpus { servers, dns_server, ca_pem: authority.pem, _tasks: tasks })
    }

    /// The running specimens, in the order of [`specimens`].
    pub fn servers(&self) -> &[Running] {
        &self.servers
    }

    /// The UDP name server that knows the specimens' hosts, and those of [`Changing`](crate::Changing).
    pub fn dns_server(&self) -> SocketAddr {
        self.dns_server
    }

    /// The certificate to trust for the `https` specimens.
    pub fn ca_pem(&self) -> &str {
        &self.ca_pem
    }
}

impl Running {
    async fn start(
        specimen: &'static Specimen,
        authority: &CertificateAuthority,
        tasks: &mut JoinSet<()>,
    ) -> io::Result<Running> {
        let (listener, mut port) = server::listen()?;
        let server = Arc::new(SpecimenServer::new(specimen, port));
        let tls = match specimen.listener {
            Listener::Tls | Listener::StalledTls => Some(authority.acceptor.clone()),
            Listener::UntrustedTls => Some(CertificateAuthority::new("an authority nobody knows")?.acceptor),
            Listener::Plain | Listener::Closed | Listener::RustSdk => None,
        };
        let scheme = if tls.is_some() { "https" } else { "http" };
        match specimen.listener {
            Listener::RustSdk => {
                tasks.spawn(sdk::serve(listener, specimen.host(), server.clone()));
            }
            Listener::Closed => port = reserve_closed_port(listener, tasks).await?,
            Listener::Plain | Listener::Tls | Listener::UntrustedTls | Listener::StalledTls => {
                tasks.spawn(server::serve(listener, tls, server.clone()));
            }
        }
        let url = specimen.url(scheme, &specimen.host(), port);
        let needs_dns = specimen.lookup != Lookup::LOOPBACK || specimen.second_lookup.is_some();
        let direct_url = if needs_dns { None } else { Some(specimen.url(scheme, "127.0.0.1", port)) };
        Ok(Running { specimen, url, direct_url, server })
    }

    /// Every request received so far, oldest first.
    pub fn requests(&self) -> Vec<Seen> {
        self.server.requests()
    }

    /// Whether one census run treated this server as the probe's rules demand; if not, what it did wrong.
    pub fn conduct(&self) -> Result<(), Misconduct> {
        let requests = self.requests();
        let Err(violation) = self.judge(&requests) else { return Ok(()) };
        let first: Vec<_> = requests.iter().take(REQUESTS_SHOWN).map(describe).collect();
        Err(Misconduct { violation, request_count: requests.len(), first_requests: first.join(", ") })
    }

    fn judge(&self, requests: &[Seen]) -> conduct::Conduct {
        conduct::follows_common_rules(requests)?;
        if !self.specimen.takes_cookies {
            conduct::sends_no_cookie(requests)?;
        }
        (self.specimen.conduct)(requests)
    }
}

/// `tools/list`, or `GET /robots.txt`.
fn describe(seen: &Seen) -> String {
    match &seen.rpc {
        Some(method) => method.clone(),
        None => format!("{} {}", seen.method, seen.path()),
    }
}

/// A port that refuses connections until `tasks` is dropped. It is the client end of an open connection, since a
/// port that is merely unused could be given to another server.
async fn reserve_closed_port(listener: TcpListener, tasks: &mut JoinSet<()>) -> io::Result<u16> {
    let socket = TcpSocket::new_v4()?;
    socket.bind((Ipv4Addr::LOCALHOST, 0).into())?;
    let client_end = socket.connect(listener.local_addr()?).await?;
    let port = client_end.local_addr()?.port();
    tasks.spawn(async move {
        let _held = (listener, client_end);
        std::future::pending().await
    });
    Ok(port)
}
