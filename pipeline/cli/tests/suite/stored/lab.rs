//! A fresh lab that stands in for the one that a frozen run was probing.
//!
//! A plan names its servers by port, and a lab takes any free one. So the test listens on the old ports itself, before
//! the binary sends anything, and passes each connection on to the fresh lab.

use std::{
    collections::BTreeMap,
    net::{Ipv4Addr, TcpListener},
};

use census_lab::{Index, Siblings};
use tokio::{net::TcpStream, task::JoinSet};
use url::Url;

use super::frozen::Frozen;
use crate::{
    harness::{Ran, serve, wait_until},
    packages::can_sandbox,
};

pub struct Lab {
    siblings: Siblings,
    index: Index,
}

impl Lab {
    pub fn start() -> Self {
        Self { siblings: serve(Siblings::start()), index: serve(Index::start()) }
    }

    /// False, with a note that the test harness does not hide, if the run needs a sandbox and this machine has none.
    pub fn can_probe(&self, frozen: &Frozen) -> bool {
        !frozen.ran_packages() || can_sandbox(&["npm", "uv", "python3"], &format!("probing {}", frozen.name))
    }

    /// Runs `probe` with this lab's name server, root certificate and package index.
    pub fn run(&self, frozen: &Frozen, probe: &str) -> Ran {
        frozen.scratch.write("ca.pem", self.siblings.ca_pem());
        let dns_server = self.siblings.dns_server();
        let mut command = frozen.scratch.command(&format!("{probe} --ca-cert ca.pem --dns-server {dns_server}"));
        if frozen.ran_packages() {
            command
                .arg("--run-packages")
                .env("PATH", std::env::var_os("PATH").unwrap())
                .env("HOME", frozen.scratch.path("home"))
                .env("npm_config_registry", format!("{}/npm/", self.index.url()))
                .env("npm_config_update_notifier", "false")
                .env("UV_DEFAULT_INDEX", format!("{}/pypi/", self.index.url()));
        }
        command.output().unwrap().into()
    }

    /// Serves the port of each service in the frozen `census.toml`, until the result is dropped.
    pub fn listen_on_old_ports(&self, frozen: &Frozen) -> JoinSet<()> {
        let config: toml::Table = toml::from_slice(&frozen.scratch.read("census.toml")).unwrap();
        // In order, so that two suites on one machine cannot each hold a port that the other waits for.
        let mut new_ports = BTreeMap::new();
        for (service, old_url) in config["services"].as_table().unwrap() {
            new_ports.insert(port_of(old_url.as_str().unwrap()), self.port_of_service(service));
        }
        let mut forwarders = JoinSet::new();
        for (old_port, new_port) in new_ports {
            let listener = listen_when_free(old_port);
            serve(async {
                let listener = tokio::net::TcpListener::from_std(listener)?;
                forwarders.spawn(forward(listener, new_port));
                Ok(())
            });
        }
        forwarders
    }

    /// The siblings' hosts all share the port of `hf-apps`. The index stands in for OSV and GitHub.
    fn port_of_service(&self, service: &str) -> u16 {
        match self.siblings.services().iter().find(|(name, _)| *name == service) {
            Some((_, url)) => port_of(url),
            None => port_of(self.index.url()),
        }
    }
}

fn port_of(url: &str) -> u16 {
    Url::parse(url).unwrap().port().unwrap()
}

/// Systems hand out free ports from a higher range, so only another run of this test is likely to hold this one.
fn listen_when_free(port: u16) -> TcpListener {
    println!("waiting for port {port} to be free");
    let mut listener = None;
    wait_until(|| {
        listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).ok();
        listener.is_some()
    });
    let listener = listener.unwrap();
    listener.set_nonblocking(true).unwrap();
    listener
}

async fn forward(listener: tokio::net::TcpListener, port: u16) {
    let mut connections = JoinSet::new();
    while let Ok((mut client, _)) = listener.accept().await {
        connections.spawn(async move {
            let mut server = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await?;
            tokio::io::copy_bidirectional(&mut client, &mut server).await
        });
    }
}
