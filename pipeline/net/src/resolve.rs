//! DNS that tells "no such name" from "no answer", and addresses that we can route to from those we cannot.

use std::{
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket},
    time::Duration,
};

use census_model::evidence::Resolution;
use census_protocol::guard;
use hickory_resolver::{
    ResolverBuilder, TokioResolver,
    config::{NameServerConfig, ResolverConfig},
    lookup::Lookup,
    net::{NetError, runtime::TokioRuntimeProvider},
    proto::rr::{Name, RecordType},
};
use ipnet::IpNet;

use crate::{Fault, network::transport::Resolved};

/// More addresses than this are not kept, and so not tried.
const MAX_ADDRESSES: usize = 64;

pub(crate) struct Resolver(TokioResolver);

impl Resolver {
    pub fn new(server: Option<SocketAddr>, timeout: Duration) -> Result<Self, NetError> {
        let mut builder = match server {
            Some(server) => builder_for(server),
            // With no resolv.conf, the C library also asks this machine.
            None => TokioResolver::builder_tokio().unwrap_or_else(|_| builder_for((Ipv4Addr::LOCALHOST, 53).into())),
        };
        let options = builder.options_mut();
        // With no cache, each answer shows that the resolver works at that moment.
        options.cache_size = 0;
        options.num_concurrent_reqs = 1;
        // One query and one retry share the time.
        options.timeout = timeout / 2;
        options.attempts = 1;
        builder.build().map(Self)
    }

    pub async fn resolve(&self, host: &str, allowed: &[IpNet]) -> Result<Resolved, Fault> {
        let answer = match host.trim_matches(['[', ']']).parse() {
            Ok(literal) => Some(vec![literal]),
            Err(_) => self.addresses(host).await?,
        };
        let Some(mut addresses) = answer else {
            return Ok(Resolved { resolution: Resolution::NoAnswer, addresses: Vec::new() });
        };
        if addresses.is_empty() {
            return Ok(Resolved { resolution: Resolution::NoSuchName, addresses });
        }
        addresses.sort_unstable();
        addresses.dedup();
        // All are kept, so that the evidence shows the one that is forbidden.
        if !addresses.iter().all(|address| guard::passes(*address, allowed)) {
            return Ok(Resolved { resolution: Resolution::Found, addresses });
        }
        addresses.truncate(MAX_ADDRESSES);
        if !routable(&addresses)?.is_empty() {
            return Ok(Resolved { resolution: Resolution::Found, addresses });
        }
        // A machine may lack one address family. With no route for both, or to its own loopback, it has no network.
        let has_one_family = addresses.iter().all(|address| address.is_ipv4() == addresses[0].is_ipv4());
        let is_ipv4_loopback = addresses[0].is_ipv4() && addresses[0].is_loopback();
        if has_one_family && !is_ipv4_loopback {
            return Ok(Resolved { resolution: Resolution::NoRoute, addresses });
        }
        Err(Fault::no_route())
    }

    /// `None` if DNS gave no answer either way.
    async fn addresses(&self, host: &str) -> Result<Option<Vec<IpAddr>>, Fault> {
        let Ok(mut name) = Name::from_ascii(host) else { return Ok(Some(Vec::new())) };
        // Only a bare name is an intranet's to complete; a dead public name must not fall to a search domain.
        name.set_fqdn(host.contains('.'));
        let (v4, v6) = tokio::join!(self.0.lookup(name.clone(), RecordType::A), self.0.lookup(name, RecordType::AAAA));
        let records = v4.iter().chain(&v6).flat_map(Lookup::answers);
        let addresses: Vec<_> = records.filter_map(|record| record.data.ip_addr()).collect();
        let does_not_exist = v4.as_ref().is_err_and(NetError::is_nx_domain);
        // Without its IPv4 addresses a host would pass for one that has only IPv6.
        let is_incomplete = has_failed(&v4) || (has_failed(&v6) && addresses.is_empty());
        if does_not_exist || !is_incomplete {
            return Ok(Some(addresses));
        }
        // The resolver hides why it could not ask, so see whether its two sockets can be had.
        let _first = open_socket(Ipv4Addr::UNSPECIFIED.into())?;
        let _second = open_socket(Ipv4Addr::UNSPECIFIED.into())?;
        Ok(None)
    }

    pub async fn answers(&self, known_name: Option<&str>) -> bool {
        match known_name {
            Some(name) => matches!(self.addresses(name).await, Ok(Some(addresses)) if !addresses.is_empty()),
            None => !has_failed(&self.0.lookup(Name::root(), RecordType::NS).await),
        }
    }
}

fn builder_for(server: SocketAddr) -> ResolverBuilder<TokioRuntimeProvider> {
    let mut name_server = NameServerConfig::udp_and_tcp(server.ip());
    for connection in &mut name_server.connections {
        connection.port = server.port();
    }
    let config = ResolverConfig::from_name_servers(vec![name_server]);
    TokioResolver::builder_with_config(config, TokioRuntimeProvider::default())
}

/// "No records" is an answer.
fn has_failed(lookup: &Result<Lookup, NetError>) -> bool {
    lookup.as_ref().is_err_and(|why| !why.is_no_records_found())
}

/// The addresses that this machine has a route to. Connecting a UDP socket looks it up and sends nothing.
pub(crate) fn routable(addresses: &[IpAddr]) -> Result<Vec<IpAddr>, Fault> {
    let mut routable = Vec::new();
    for address in addresses.iter().map(IpAddr::to_canonical) {
        let local = if address.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() };
        if let Some(socket) = open_socket(local)?
            && socket.connect((address, 443)).is_ok()
        {
            routable.push(address);
        }
    }
    Ok(routable)
}

/// `None` if the machine lacks the address family.
fn open_socket(local: IpAddr) -> Result<Option<UdpSocket>, Fault> {
    match UdpSocket::bind((local, 0)) {
        Ok(socket) => Ok(Some(socket)),
        Err(error) => match Fault::if_exhausted(&error) {
            Some(fault) => Err(fault),
            None => Ok(None),
        },
    }
}
