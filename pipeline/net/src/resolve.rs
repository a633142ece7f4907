//! DNS that tells "no such name" from "no answer", and addresses that we can route to from those we cannot.

use std::{
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket},
    time::Duration,
};

use census_model::evidence::Resolution;
use census_protocol::guard;
use hickory_resolver::{
    TokioResolver,
    config::{NameServerConfig, ResolverConfig},
    net::{NetError, runtime::TokioRuntimeProvider},
    proto::rr::{Name, RecordType},
};
use ipnet::IpNet;

use crate::Fault;

/// More addresses than this are not kept, and so not tried.
const MAX_ADDRESSES: usize = 64;

pub(crate) struct Resolver(TokioResolver);

impl Resolver {
    pub fn new(server: Option<SocketAddr>, patience: Duration) -> Result<Self, NetError> {
        let asking = |server: SocketAddr| {
            let mut config = NameServerConfig::udp_and_tcp(server.ip());
            config.connections.iter_mut().for_each(|connection| connection.port = server.port());
            TokioResolver::builder_with_config(
                ResolverConfig::from_name_servers(vec![config]),
                TokioRuntimeProvider::default(),
            )
        };
        // With no resolv.conf, the C library also asks this machine.
        let system = || TokioResolver::builder_tokio().unwrap_or_else(|_| asking((Ipv4Addr::LOCALHOST, 53).into()));
        let mut builder = server.map_or_else(system, asking);
        let options = builder.options_mut();
        // With no cache, each answer shows that the resolver works at that moment.
        (options.cache_size, options.num_concurrent_reqs) = (0, 1);
        (options.timeout, options.attempts) = (patience / 2, 1);
        builder.build().map(Self)
    }

    pub async fn resolve(&self, host: &str, allowed: &[IpNet]) -> Result<(Resolution, Vec<IpAddr>), Fault> {
        let mut addresses = match host.trim_matches(['[', ']']).parse() {
            Ok(address) => vec![address],
            Err(_) => match self.addresses(host).await? {
                Some(addresses) if addresses.is_empty() => return Ok((Resolution::NoSuchName, addresses)),
                Some(addresses) => addresses,
                None => return Ok((Resolution::NoAnswer, Vec::new())),
            },
        };
        addresses.sort_unstable();
        addresses.dedup();
        let is_forbidden = !addresses.iter().all(|address| guard::passes(*address, allowed));
        if !is_forbidden {
            addresses.truncate(MAX_ADDRESSES);
        }
        if is_forbidden || !routable(&addresses)?.is_empty() {
            return Ok((Resolution::Found, addresses));
        }
        let has_one_family = addresses.iter().all(|address| address.is_ipv4() == addresses[0].is_ipv4());
        if has_one_family && !matches!(addresses[0], IpAddr::V4(address) if address.is_loopback()) {
            return Ok((Resolution::NoRoute, addresses));
        }
        Err(Fault::no_route())
    }

    /// `None` if DNS gave no answer either way.
    async fn addresses(&self, host: &str) -> Result<Option<Vec<IpAddr>>, Fault> {
        let Ok(mut name) = Name::from_ascii(host) else { return Ok(Some(Vec::new())) };
        // Only a bare name is an intranet's to complete; a dead public name must not fall to a search domain.
        name.set_fqdn(host.contains('.'));
        let (v4, v6) = tokio::join!(self.0.lookup(name.clone(), RecordType::A), self.0.lookup(name, RecordType::AAAA));
        let is_absent = v4.as_ref().is_err_and(NetError::is_nx_domain);
        let has_failed = |lookup: &Result<_, NetError>| lookup.as_ref().is_err_and(|why| !why.is_no_records_found());
        let v4_failed = has_failed(&v4);
        let v6_failed = has_failed(&v6);
        let records = v4.iter().chain(&v6).flat_map(|lookup| lookup.answers());
        let addresses: Vec<_> = records.filter_map(|record| record.data.ip_addr()).collect();
        // Without its IPv4 addresses a host would pass for one that has only IPv6.
        if is_absent || !(v4_failed || (v6_failed && addresses.is_empty())) {
            return Ok(Some(addresses));
        }
        // The resolver hides why it could not ask, so see whether sockets can be had.
        let _pair = (open_socket(Ipv4Addr::UNSPECIFIED.into())?, open_socket(Ipv4Addr::UNSPECIFIED.into())?);
        Ok(None)
    }

    pub async fn answers(&self, known_name: Option<&str>) -> bool {
        match known_name {
            Some(name) => self.addresses(name).await.is_ok_and(|found| found.is_some_and(|found| !found.is_empty())),
            None => {
                self.0.lookup(Name::root(), RecordType::NS).await.map_or_else(|why| why.is_no_records_found(), |_| true)
            }
        }
    }
}

/// The addresses that this machine has a route to. Connecting a UDP socket looks it up and sends nothing.
pub(crate) fn routable(addresses: &[IpAddr]) -> Result<Vec<IpAddr>, Fault> {
    let mut routable = Vec::new();
    for address in addresses.iter().map(IpAddr::to_canonical) {
        let any = if address.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() };
        routable.extend(open_socket(any)?.and_then(|socket| socket.connect((address, 443)).ok()).map(|()| address));
    }
    Ok(routable)
}

/// `None` if the machine lacks the address family.
fn open_socket(any: IpAddr) -> Result<Option<UdpSocket>, Fault> {
    UdpSocket::bind((any, 0)).map(Some).or_else(|why| Fault::if_exhausted(&why).map_or(Ok(None), Err))
}
