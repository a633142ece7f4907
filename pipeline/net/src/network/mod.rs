//! What all requests share: the transport with its trust roots and resolver, the guard's exceptions, and the clock.

mod proxy;
mod sockets;
pub mod transport;

use std::{net::SocketAddr, path::PathBuf, time::Duration};

use census_model::{
    Digest, TOOL_VERSION,
    endpoint::host_of,
    evidence::{Lookup, Resolution},
    files::{self, FileError},
};
use ipnet::IpNet;
use proxy::Proxy;
use rustls::{
    ClientConfig, RootCertStore,
    pki_types::{CertificateDer, pem::PemObject as _},
};
use sockets::Sockets;
use transport::{Resolved, Transport};
use url::Url;

use crate::{Clock, Fault, resolve::Resolver};

#[derive(Debug, Clone, Default)]
pub struct NetworkSettings {
    /// Ranges that the guard passes although they are not public.
    pub allowed_networks: Vec<IpNet>,
    /// PEM files of roots to trust beside Mozilla's.
    pub ca_certs: Vec<PathBuf>,
    /// In place of the system's resolvers.
    pub dns_server: Option<SocketAddr>,
    /// How a server's operator can reach whoever is asking.
    pub contact: Option<String>,
    /// The whole user agent, in place of ours. A census never has one.
    pub client_name: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    #[error("--ca-cert {0}")]
    Roots(#[from] FileError),
    #[error("the contact goes into the user agent, so write it in plain ASCII with no brackets")]
    Contact,
    #[error("could not set up TLS: {0}")]
    Tls(rustls::Error),
    #[error("could not set up DNS: {0}")]
    Dns(hickory_resolver::net::NetError),
}

type HostFilter = Box<dyn Fn(&str) -> bool + Send + Sync>;

pub struct Network {
    pub(crate) transport: Box<dyn Transport>,
    allowed_networks: Vec<IpNet>,
    extra_roots: Vec<Digest>,
    user_agent: String,
    clock: Clock,
    is_spared: Option<HostFilter>,
    proxy: Option<Proxy>,
}

impl Network {
    /// For what is fetched or sent on the user's behalf: through their proxy, and under their system's roots too.
    pub fn new(settings: &NetworkSettings, lookup_timeout: Duration) -> Result<Self, SetupError> {
        let mut roots = mozilla_roots();
        roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        Self::with_sockets(settings, lookup_timeout, roots, Some(Proxy::from_environment()))
    }

    /// For the prober, whose verdicts must depend on the tool's version and not on the machine.
    pub fn for_census(settings: &NetworkSettings, lookup_timeout: Duration) -> Result<Self, SetupError> {
        Self::with_sockets(settings, lookup_timeout, mozilla_roots(), None)
    }

    fn with_sockets(
        settings: &NetworkSettings,
        lookup_timeout: Duration,
        mut roots: RootCertStore,
        proxy: Option<Proxy>,
    ) -> Result<Self, SetupError> {
        let mut extra_roots = Vec::new();
        for path in &settings.ca_certs {
            let pem = files::read(path, files::MAX_DOCUMENT_BYTES)?;
            let (added, _) = roots.add_parsable_certificates(CertificateDer::pem_slice_iter(&pem).flatten());
            if added == 0 {
                return Err(FileError::invalid(path, "it holds no certificate; give a PEM file").into());
            }
            extra_roots.push(Digest::of(pem));
        }
        let user_agent = match &settings.client_name {
            Some(name) => name.clone(),
            None => user_agent(settings.contact.as_deref())?,
        };
        let allowed_networks: Vec<_> = settings.allowed_networks.iter().map(IpNet::trunc).collect();
        let sockets = Sockets {
            tls: tls_config(roots).map_err(SetupError::Tls)?,
            resolver: Resolver::new(settings.dns_server, lookup_timeout).map_err(SetupError::Dns)?,
            user_agent: user_agent.clone(),
            allowed_networks: allowed_networks.clone(),
            may_use_proxy: proxy.is_some(),
        };
        Ok(Self { extra_roots, proxy, ..Self::with_transport(Box::new(sockets), allowed_networks, user_agent) })
    }

    pub fn with_transport(transport: Box<dyn Transport>, allowed_networks: Vec<IpNet>, user_agent: String) -> Self {
        let clock = Clock::start();
        Self { transport, allowed_networks, extra_roots: Vec::new(), user_agent, clock, is_spared: None, proxy: None }
    }

    /// These hosts get no address, so that no request reaches them, even through a redirect.
    pub fn sparing(self, is_spared: impl Fn(&str) -> bool + Send + Sync + 'static) -> Self {
        Self { is_spared: Some(Box::new(is_spared)), ..self }
    }

    /// The same as [`Self::lookup`], but a name that is left to a proxy is found with no address.
    pub async fn lookup_for(&self, url: &Url) -> Result<Lookup, Fault> {
        let host = host_of(url).unwrap_or_default();
        if self.spares(&host) || !self.proxy.as_ref().is_some_and(|proxy| proxy.takes(url)) {
            return self.lookup(&host).await;
        }
        tracing::debug!(host, "left to the proxy");
        Ok(Lookup { host, at: self.clock.now(), resolution: Resolution::Found, addresses: Vec::new() })
    }

    fn spares(&self, host: &str) -> bool {
        self.is_spared.as_ref().is_some_and(|is_spared| is_spared(host))
    }

    /// Resolves a host, or takes it as an address. Nothing is sent to the host.
    pub async fn lookup(&self, host: &str) -> Result<Lookup, Fault> {
        let at = self.clock.now();
        let Resolved { resolution, addresses } = if self.spares(host) {
            Resolved { resolution: Resolution::NoSuchName, addresses: Vec::new() }
        } else {
            self.transport.resolve(host).await?
        };
        tracing::debug!(host, %resolution, ms = self.clock.now().since(at).as_millis(), "lookup");
        Ok(Lookup { host: host.to_owned(), at, resolution, addresses })
    }

    /// Whether DNS answers at all: for a name that resolved before, or else for the root.
    pub async fn resolver_answers(&self, known_name: Option<&str>) -> bool {
        self.transport.resolver_answers(known_name).await
    }

    pub fn allowed_networks(&self) -> &[IpNet] {
        &self.allowed_networks
    }

    /// The hashes of the files of extra root certificates.
    pub fn extra_roots(&self) -> &[Digest] {
        &self.extra_roots
    }

    pub fn user_agent(&self) -> &str {
        &self.user_agent
    }

    pub fn clock(&self) -> Clock {
        self.clock
    }
}

fn mozilla_roots() -> RootCertStore {
    RootCertStore { roots: webpki_roots::TLS_SERVER_ROOTS.to_vec() }
}

fn tls_config(roots: RootCertStore) -> Result<ClientConfig, rustls::Error> {
    let mut config = ClientConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into())
        .with_safe_default_protocol_versions()?
        .with_root_certificates(roots)
        .with_no_client_auth();
    // The official SDKs speak only HTTP/1.1, and the census measures what they would find.
    config.alpn_protocols = vec![b"http/1.1".to_vec()];
    Ok(config)
}

/// Fails if the contact cannot stand in a header.
pub fn user_agent(contact: Option<&str>) -> Result<String, SetupError> {
    let Some(contact) = contact else { return Ok(format!("mcp-census/{TOOL_VERSION}")) };
    if !contact.bytes().all(|byte| matches!(byte, b' '..=b'~') && !b"()".contains(&byte)) {
        return Err(SetupError::Contact);
    }
    Ok(format!("mcp-census/{TOOL_VERSION} (+{contact})"))
}
