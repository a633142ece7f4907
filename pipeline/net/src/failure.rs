//! Tells a failure that a server caused from one of our own.
//!
//! A [`Failure`] becomes evidence about the server. A [`Fault`] never does: its attempt is set aside and made again.

use std::{error::Error, io, net::IpAddr};

use census_model::evidence::Ending;
use rustix::io::Errno;

use crate::resolve::routable;

/// Something failed on our side. It says nothing about any server.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("this machine ran out of sockets or memory: {0}")]
    Exhausted(String),
    #[error("this machine's network is down: {0}")]
    Offline(String),
    #[error("the proxy gave no connection ({0}); check the URL, HTTPS_PROXY and NO_PROXY")]
    Proxy(String),
    #[error("the prober failed: {0}")]
    Bug(String),
}

impl Fault {
    pub(crate) fn no_route() -> Self {
        Self::Offline("there is no route".to_owned())
    }

    pub(crate) fn if_exhausted(error: &io::Error) -> Option<Self> {
        match Errno::from_io_error(error)? {
            Errno::MFILE | Errno::NFILE | Errno::NOBUFS | Errno::NOMEM => Some(Self::Exhausted(error.to_string())),
            _ => None,
        }
    }
}

/// A request that failed, through no fault that we can see on our side.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{}", ending.meaning())]
pub struct Failure {
    pub ending: Ending,
    pub detail: Option<String>,
}

impl From<Ending> for Failure {
    fn from(ending: Ending) -> Self {
        Self { ending, detail: None }
    }
}

/// The error and all that it wraps. An `io::Error` hides its inner error from `source`.
fn causes<'a>(error: &'a (dyn Error + 'static)) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    std::iter::successors(Some(error), |&error| match error.downcast_ref::<io::Error>().and_then(io::Error::get_ref) {
        Some(inner) => Some(inner),
        None => error.source(),
    })
}

fn io_causes(error: &reqwest::Error) -> impl Iterator<Item = &io::Error> {
    causes(error).filter_map(|cause| cause.downcast_ref())
}

/// Whether the peer closed the connection without TLS's `close_notify`.
pub(crate) fn is_abrupt_end(error: &reqwest::Error) -> bool {
    io_causes(error).any(|cause| cause.kind() == io::ErrorKind::UnexpectedEof)
}

/// A lost connection, with the innermost cause as its detail.
pub(crate) fn lost(error: &reqwest::Error) -> Failure {
    // The outermost message would hold the URL, secrets and all.
    let detail = causes(error).skip(1).last().map(|cause| cause.to_string().chars().take(200).collect());
    Failure { ending: Ending::ConnectionLost, detail }
}

/// Why a request got no response. With no `addresses`, it went to a proxy.
pub(crate) fn classify(error: &reqwest::Error, is_tls: bool, addresses: &[IpAddr]) -> Result<Failure, Fault> {
    let os_error = io_causes(error).find(|cause| cause.raw_os_error().is_some());
    if let Some(fault) = os_error.and_then(Fault::if_exhausted) {
        return Err(fault);
    }
    let is_tls_error = causes(error).any(|cause| cause.is::<rustls::Error>());
    if addresses.is_empty() && error.is_connect() && !is_tls_error {
        return Err(Fault::Proxy(lost(error).detail.unwrap_or_default()));
    }
    let ending = match os_error.and_then(Errno::from_io_error) {
        Some(errno @ (Errno::NETDOWN | Errno::ADDRNOTAVAIL | Errno::PERM | Errno::ACCESS)) => {
            return Err(Fault::Offline(errno.to_string()));
        }
        Some(Errno::NETUNREACH | Errno::HOSTUNREACH) if routable(addresses)?.is_empty() => {
            return Err(Fault::no_route());
        }
        Some(Errno::NETUNREACH | Errno::HOSTUNREACH) => Ending::HostUnreachable,
        Some(Errno::CONNREFUSED) => Ending::ConnectionRefused,
        _ if error.is_builder() => return Err(Fault::Bug("a request could not be built".to_owned())),
        _ if error.is_connect() && error.is_timeout() => Ending::ConnectTimeout,
        _ if (error.is_connect() && is_tls) || is_tls_error => Ending::Tls,
        _ if causes(error).filter_map(|cause| cause.downcast_ref()).any(hyper::Error::is_parse) => Ending::NotHttp,
        _ => Ending::ConnectionLost,
    };
    Ok(Failure { ending, ..lost(error) })
}
