//! The corpus: every specimen running on a port of its own, with a name server and a certificate authority.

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

use tokio::{net::TcpSocket, task::JoinSet};

use self::{
    call::Stage,
    specimen::{Listener, Specimen},
};
use crate::{
    specimens::specimens,
    wire::{
        dns::{self, Lookup},
        request::Seen,
        server,
        tls::Authority,
    },
};

/// A loopback address that a client allowed only `127.0.0.1/32` must refuse. Nothing listens there.
pub(crate) const FORBIDDEN: Ipv4Addr = Ipv4Addr::new(127, 9, 0, 1);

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
    stage: Arc<Stage>,
}

impl Corpus {
    /// Starts every specimen.
    pub async fn start() -> io::Result<Corpus> {
        Corpus::start_only(|_| true).await
    }

    /// Starts the specimens that `keep` accepts.
    pub async fn start_only(keep: impl Fn(&Specimen) -> bool) -> io::Result<Corpus> {
        let chosen: Vec<_> = specimens().iter().filter(|specimen| keep(specimen)).collect();
        let authority = Authority::new("mcp-census lab authority")?;
        let mut tasks = JoinSet::new();
        let mut zone = HashMap::from([(String::new(), Lookup::LOOPBACK)]);
        zone.extend(crate::changing::hosts().map(|host| (host, Lookup::LOOPBACK)));
        let mut servers = Vec::new();
        for specimen in chosen {
            zone.insert(specimen.host(), specimen.lookup);
            zone.extend(specimen.second_lookup.map(|lookup| (specimen.second_host(), lookup)));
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
    async fn start(specimen: &'static Specimen, authority: &Authority, tasks: &mut JoinSet<()>) -> io::Result<Running> {
        let (listener, mut port) = server::listen()?;
        let stage = Arc::new(Stage::new(specimen, port));
        let tls = match specimen.listener {
            Listener::Tls | Listener::StalledTls => Some(authority.acceptor.clone()),
            Listener::UntrustedTls => Some(Authority::new("an authority nobody knows")?.acceptor),
            Listener::Plain | Listener::Closed | Listener::RustSdk => None,
        };
        let scheme = if tls.is_some() { "https" } else { "http" };
        match specimen.listener {
            Listener::RustSdk => {
                tasks.spawn(sdk::serve(listener, specimen.host(), stage.clone()));
            }
            Listener::Closed => {
                // The near end of an open connection refuses callers, and no other server can take its port.
                let socket = TcpSocket::new_v4()?;
                socket.bind((Ipv4Addr::LOCALHOST, 0).into())?;
                let near_end = socket.connect(listener.local_addr()?).await?;
                port = near_end.local_addr()?.port();
                tasks.spawn(async move {
                    let _held = (listener, near_end);
                    std::future::pending().await
                });
            }
            _ => {
                tasks.spawn(server::serve(listener, tls, stage.clone()));
            }
        }
        let url_on = |host: &str| specimen.url(scheme, host, port);
        let needs_dns = specimen.lookup != Lookup::LOOPBACK || specimen.second_lookup.is_some();
        Ok(Running {
            specimen,
            url: url_on(&specimen.host()),
            direct_url: (!needs_dns).then(|| url_on("127.0.0.1")),
            stage,
        })
    }

    /// Every request received so far, oldest first.
    pub fn requests(&self) -> Vec<Seen> {
        self.stage.requests()
    }

    /// Whether one census run treated this server as the probe's rules demand; if not, what it did wrong.
    pub fn conduct(&self) -> Result<(), String> {
        let requests = self.requests();
        conduct::manners(&requests).and_then(|()| (self.specimen.conduct)(&requests)).map_err(|fault| {
            let name = |seen: &Seen| seen.rpc.clone().unwrap_or_else(|| format!("{} {}", seen.method, seen.path()));
            let first: Vec<_> = requests.iter().take(12).map(name).collect();
            format!("{fault} (of {} requests, first: {})", requests.len(), first.join(", "))
        })
    }
}
