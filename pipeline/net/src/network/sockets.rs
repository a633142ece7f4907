//! The real transport: DNS through hickory, and HTTP/1.1 through reqwest, pinned to the addresses that were checked.

use std::{
    net::{IpAddr, SocketAddr},
    pin::pin,
    sync::{Arc, Mutex, PoisonError},
};

use census_model::evidence::Ending;
use futures_util::future::BoxFuture;
use ipnet::IpNet;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use rustls::ClientConfig;
use tokio::time::{Instant, timeout_at};

use super::transport::{Connection, Link, Resolved, Transmission, Transport, Wire};
use crate::{
    Fault, Timing, failure,
    resolve::{Resolver, routable},
};

pub(super) struct Sockets {
    pub resolver: Resolver,
    pub tls: ClientConfig,
    pub user_agent: String,
    pub allowed_networks: Vec<IpNet>,
    pub may_use_proxy: bool,
}

impl Transport for Sockets {
    fn resolve<'a>(&'a self, host: &'a str) -> BoxFuture<'a, Result<Resolved, Fault>> {
        Box::pin(self.resolver.resolve(host, &self.allowed_networks))
    }

    fn resolver_answers<'a>(&'a self, known_name: Option<&'a str>) -> BoxFuture<'a, bool> {
        Box::pin(self.resolver.answers(known_name))
    }

    fn link(&self, addresses: &[IpAddr], timing: Timing) -> Result<Box<dyn Link>, Fault> {
        let routable_addresses = routable(addresses)?;
        let builder = if self.may_use_proxy && addresses.is_empty() {
            // By default, reqwest takes its proxy from the environment.
            reqwest::Client::builder()
        } else if routable_addresses.is_empty() {
            return Err(Fault::no_route());
        } else {
            reqwest::Client::builder().dns_resolver(PinnedAddresses(routable_addresses)).no_proxy()
        };

        // reqwest does not say whether a request opened a connection, so its connector is watched.
        let connection = SharedConnection(Arc::new(Mutex::new(Connection::Reused)));
        let before_connect = connection.clone();
        let after_connect = connection.clone();
        let watch_connector = tower::ServiceBuilder::new()
            .map_request(move |request| {
                before_connect.set(Connection::Connecting);
                request
            })
            .map_response(move |stream| {
                after_connect.set(Connection::ConnectedAt(Instant::now()));
                stream
            });
        let client = builder
            .tls_backend_preconfigured(self.tls.clone())
            .tls_info(true)
            .redirect(reqwest::redirect::Policy::none())
            .retry(reqwest::retry::never())
            .user_agent(&self.user_agent)
            .connect_timeout(timing.connect)
            .connector_layer(watch_connector)
            .pool_max_idle_per_host(1)
            .http1_allow_obsolete_multiline_headers_in_responses(true)
            .http1_ignore_invalid_headers_in_responses(true)
            .http1_max_headers(256)
            .build()
            .map_err(|why| Fault::Bug(why.to_string()))?;
        Ok(Box::new(SocketLink { client, addresses: addresses.to_vec(), connection }))
    }
}

/// Gives these addresses for any name, so that no second lookup can lead anywhere else.
struct PinnedAddresses(Vec<IpAddr>);

impl Resolve for PinnedAddresses {
    fn resolve(&self, _: Name) -> Resolving {
        let addresses: Addrs = Box::new(self.0.clone().into_iter().map(|address| SocketAddr::new(address, 0)));
        Box::pin(std::future::ready(Ok(addresses)))
    }
}

/// The connection of the request in progress, as the connector reports it.
#[derive(Clone)]
struct SharedConnection(Arc<Mutex<Connection>>);

impl SharedConnection {
    fn set(&self, connection: Connection) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = connection;
    }

    fn get(&self) -> Connection {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct SocketLink {
    client: reqwest::Client,
    addresses: Vec<IpAddr>,
    connection: SharedConnection,
}

impl SocketLink {
    fn build(&self, wire: &Wire<'_>) -> reqwest::RequestBuilder {
        let method = wire.method.as_str().parse().unwrap_or_default();
        let mut request = self.client.request(method, wire.url.clone());
        for (name, value) in wire.headers {
            // A session id was read as one character for each byte, and goes back the same way.
            let latin1: Vec<u8> = value.chars().map(|character| character as u8).collect();
            request = request.header(name, latin1);
        }
        if let Some(body) = &wire.body {
            request = request.body(body.clone());
        }
        request
    }

    async fn transmit(&self, wire: &Wire<'_>, timing: Timing) -> Result<Transmission, Fault> {
        let request = self.build(wire);
        self.connection.set(Connection::Reused);
        let started = Instant::now();
        let mut pending = pin!(request.send());
        let deadline = || self.connection.get().deadline(started, timing);
        let response = loop {
            match timeout_at(deadline(), &mut pending).await {
                Ok(Ok(response)) => break Ok(response),
                Ok(Err(error)) => break Err(failure::classify(&error, wire.url.scheme() == "https", &self.addresses)?),
                // Connecting has moved the deadline.
                Err(_) if deadline() > Instant::now() => {}
                Err(_) => break Err(Ending::ReadTimeout.into()),
            }
        };
        Ok(Transmission { started, connection: self.connection.get(), response })
    }
}

impl Link for SocketLink {
    fn send<'a>(&'a self, wire: &'a Wire<'a>, timing: Timing) -> BoxFuture<'a, Result<Transmission, Fault>> {
        Box::pin(self.transmit(wire, timing))
    }
}
