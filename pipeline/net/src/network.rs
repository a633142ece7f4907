//! What all requests share: trust roots, the resolver, the guard's exceptions and the user agent.

use std::{net::SocketAddr, path::PathBuf, time::Duration};

use census_model::{
    Digest, TOOL_VERSION,
    evidence::{Lookup, Resolution},
    files::{self, FileError},
};
use ipnet::IpNet;
use rustls::{
    ClientConfig, RootCertStore,
    pki_types::{CertificateDer, pem::PemObject as _},
};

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
}

#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    #[error("--ca-cert {0}")]
    Roots(#[from] FileError),
    #[error("the contact goes into the user agent, so write it in plain ASCII with no brackets")]
    Contact,
    #[error("could not set up {0}")]
    System(String),
}

type HostTest = Box<dyn Fn(&str) -> bool + Send + Sync>;

pub struct Network {
    pub(crate) tls: ClientConfig,
    resolver: Resolver,
    allowed_networks: Vec<IpNet>,
    extra_roots: Vec<Digest>,
    user_agent: String,
    clock: Clock,
    is_spared: Option<HostTest>,
}

impl Network {
    /// `patience` is how long a lookup may take.
    pub fn new(settings: &NetworkSettings, patience: Duration) -> Result<Self, SetupError> {
        // Mozilla's roots are built in so that a TLS verdict depends on the tool's version, not on the machine.
        let mut roots = RootCertStore { roots: webpki_roots::TLS_SERVER_ROOTS.to_vec() };
        let mut extra_roots = Vec::new();
        for path in &settings.ca_certs {
            let pem = files::read(path, files::MAX_DOCUMENT_BYTES)?;
            if roots.add_parsable_certificates(CertificateDer::pem_slice_iter(&pem).flatten()).0 == 0 {
                return Err(FileError::invalid(path, "it holds no certificate; give a PEM file").into());
            }
            extra_roots.push(Digest::of(pem));
        }
        let mut tls = ClientConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into())
            .with_safe_default_protocol_versions()
            .map_err(|why| SetupError::System(format!("TLS: {why}")))?
            .with_root_certificates(roots)
            .with_no_client_auth();
        // The official SDKs speak only HTTP/1.1, and the census measures what they would find.
        tls.alpn_protocols = vec![b"http/1.1".to_vec()];
        let user_agent = match &settings.contact {
            None => format!("mcp-census/{TOOL_VERSION}"),
            Some(contact) if contact.bytes().all(|byte| matches!(byte, b' '..=b'~') && !b"()".contains(&byte)) => {
                format!("mcp-census/{TOOL_VERSION} (+{contact})")
            }
            Some(_) => return Err(SetupError::Contact),
        };
        let resolver =
            Resolver::new(settings.dns_server, patience).map_err(|why| SetupError::System(format!("DNS: {why}")))?;
        let allowed_networks = settings.allowed_networks.iter().map(IpNet::trunc).collect();
        Ok(Self { tls, resolver, allowed_networks, extra_roots, user_agent, clock: Clock::start(), is_spared: None })
    }

    /// These hosts get no address, so that no request reaches them, even through a redirect.
    pub fn sparing(self, is_spared: impl Fn(&str) -> bool + Send + Sync + 'static) -> Self {
        Self { is_spared: Some(Box::new(is_spared)), ..self }
    }

    /// Resolves a host, or takes it as an address. Nothing is sent to the host.
    pub async fn lookup(&self, host: &str) -> Result<Lookup, Fault> {
        let at = self.clock.now();
        let (resolution, addresses) = match &self.is_spared {
            Some(is_spared) if is_spared(host) => (Resolution::NoSuchName, Vec::new()),
            _ => self.resolver.resolve(host, &self.allowed_networks).await?,
        };
        Ok(Lookup { host: host.to_owned(), at, resolution, addresses })
    }

    /// Whether DNS answers at all: for a name that resolved before, or else for the root.
    pub async fn resolver_answers(&self, known_name: Option<&str>) -> bool {
        self.resolver.answers(known_name).await
    }

    pub fn allowed_networks(&self) -> &[IpNet] {
        &self.allowed_networks
    }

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
