//! A throwaway certificate authority that issues a certificate for whichever name a client asks for.

use std::{
    fmt, io,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::{Duration, SystemTime},
};

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa, KeyPair,
    KeyUsagePurpose,
};
use rustls::{
    crypto::aws_lc_rs,
    pki_types::PrivateKeyDer,
    server::{ClientHello, ResolvesServerCert},
    sign::{CertifiedKey, SigningKey},
};
use tokio_rustls::TlsAcceptor;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

pub(crate) struct CertificateAuthority {
    /// The root certificate, for a client to trust.
    pub pem: String,
    pub acceptor: TlsAcceptor,
}

impl CertificateAuthority {
    pub fn new(common_name: &str) -> io::Result<CertificateAuthority> {
        let issuer = Issuer::new(common_name).map_err(io::Error::other)?;
        let pem = issuer.root.pem();
        let config = rustls::ServerConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()))
            .with_safe_default_protocol_versions()
            .map_err(io::Error::other)?
            .with_no_client_auth()
            .with_cert_resolver(Arc::new(issuer));
        Ok(CertificateAuthority { pem, acceptor: TlsAcceptor::from(Arc::new(config)) })
    }
}

/// Every leaf shares one P-256 key, so a new name costs one signature and nothing needs to be kept.
struct Issuer {
    root: CertifiedIssuer<'static, KeyPair>,
    leaf_key: KeyPair,
    leaf_signer: Arc<dyn SigningKey>,
    next_serial: AtomicU64,
}

impl Issuer {
    fn new(common_name: &str) -> Result<Issuer, Box<dyn std::error::Error + Send + Sync>> {
        let mut params = short_lived(Vec::new(), common_name)?;
        params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        params.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign];
        let root = CertifiedIssuer::self_signed(params, KeyPair::generate()?)?;
        let leaf_key = KeyPair::generate()?;
        let leaf_der = PrivateKeyDer::Pkcs8(leaf_key.serialize_der().into());
        let leaf_signer = aws_lc_rs::sign::any_ecdsa_type(&leaf_der)?;
        Ok(Issuer { root, leaf_key, leaf_signer, next_serial: AtomicU64::new(1) })
    }

    fn leaf(&self, name: &str) -> Result<CertifiedKey, rcgen::Error> {
        let mut params = short_lived(vec![name.to_owned()], "mcp-census lab server")?;
        params.serial_number = Some(self.next_serial.fetch_add(1, Ordering::Relaxed).into());
        params.is_ca = IsCa::ExplicitNoCa;
        params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        // OpenSSL's strict mode, Python's default, requires it.
        params.use_authority_key_identifier_extension = true;
        let certificate = params.signed_by(&self.leaf_key, &self.root)?;
        Ok(CertifiedKey::new(vec![certificate.der().clone()], self.leaf_signer.clone()))
    }
}

/// Apple's verifier refuses the thousands of years that rcgen grants by default.
fn short_lived(names: Vec<String>, common_name: &str) -> Result<CertificateParams, rcgen::Error> {
    let now = rcgen::date_time_ymd(1970, 1, 1) + SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    let mut params = CertificateParams::new(names)?;
    params.distinguished_name.push(DnType::CommonName, common_name);
    params.not_before = now - DAY;
    params.not_after = now + 30 * DAY;
    Ok(params)
}

impl ResolvesServerCert for Issuer {
    fn resolve(&self, hello: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        // A client that dials an address sends no name.
        let name = hello.server_name().unwrap_or("127.0.0.1");
        self.leaf(name).ok().map(Arc::new)
    }
}

impl fmt::Debug for Issuer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Issuer").finish_non_exhaustive()
    }
}
