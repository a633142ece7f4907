//! Which addresses may be contacted: global unicast ones, and ranges that the user allowed.
//!
//! The machines apply this to give a reason, and the HTTP client applies it again before it connects.

use std::{
    net::{IpAddr, Ipv4Addr, Ipv6Addr},
    sync::LazyLock,
};

use ipnet::IpNet;

/// From the IANA special-purpose registries.
const NOT_GLOBAL_RANGES: [&str; 18] = [
    "0.0.0.0/8",       // this network
    "10.0.0.0/8",      // private
    "100.64.0.0/10",   // carrier-grade NAT
    "127.0.0.0/8",     // loopback
    "169.254.0.0/16",  // link-local
    "172.16.0.0/12",   // private
    "192.0.0.0/24",    // IETF protocol assignments
    "192.0.2.0/24",    // documentation
    "192.88.99.0/24",  // 6to4 relays
    "192.168.0.0/16",  // private
    "198.18.0.0/15",   // benchmarking
    "198.51.100.0/24", // documentation
    "203.0.113.0/24",  // documentation
    "224.0.0.0/3",     // multicast and the reserved block
    "2001::/23",       // IETF protocol assignments
    "2001:db8::/32",   // documentation
    "2002::/16",       // 6to4
    "3fff::/20",       // documentation
];

static NOT_GLOBAL: LazyLock<[IpNet; 18]> =
    LazyLock::new(|| NOT_GLOBAL_RANGES.map(|range| range.parse().expect("the table holds only networks")));

/// Global in the registry, yet Azure answers there for the host of every virtual machine.
const AZURE_PLATFORM: Ipv4Addr = Ipv4Addr::new(168, 63, 129, 16);

/// Whether a connection to `address` may be made.
pub fn passes(address: IpAddr, allowed: &[IpNet]) -> bool {
    let address = address.to_canonical();
    is_global_unicast(address) || allowed.iter().any(|network| network.contains(&address))
}

fn is_global_unicast(address: IpAddr) -> bool {
    let is_listed = NOT_GLOBAL.iter().any(|network| network.contains(&address));
    match address {
        IpAddr::V4(v4) => !is_listed && v4 != AZURE_PLATFORM,
        IpAddr::V6(v6) => match behind_nat64(v6) {
            Some(v4) => is_global_unicast(v4.into()),
            // Only `2000::/3` is allocated for global unicast.
            None => !is_listed && v6.segments()[0] & 0xe000 == 0x2000,
        },
    }
}

/// On an IPv6-only network, DNS gives every IPv4 host an address in `64:ff9b::/96`.
fn behind_nat64(address: Ipv6Addr) -> Option<Ipv4Addr> {
    if address.segments()[..6] != [0x64, 0xff9b, 0, 0, 0, 0] {
        return None;
    }
    let [.., a, b, c, d] = address.octets();
    Some(Ipv4Addr::new(a, b, c, d))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_global_unicast_passes() {
        let private = [
            "0.0.0.0",
            "10.1.2.3",
            "100.100.100.200",
            "127.0.0.1",
            "169.254.169.254",
            "168.63.129.16",
            "172.31.0.1",
            "192.0.0.192",
            "192.168.1.1",
            "198.19.0.1",
            "224.0.0.1",
            "255.255.255.255",
            "::",
            "::1",
            "::7f00:1",
            "::ffff:127.0.0.1",
            "64:ff9b::a00:1",
            "64:ff9b:1::1",
            "100::1",
            "2001::1",
            "2001:db8::1",
            "2002:7f00:1::",
            "fc00::1",
            "fd00:ec2::254",
            "fe80::1",
            "fec0::1",
            "ff02::1",
        ];
        for address in private {
            assert!(!passes(address.parse().unwrap(), &[]), "{address}");
        }
        for address in ["1.1.1.1", "100.128.0.1", "172.32.0.1", "2606:4700::1", "64:ff9b::101:101", "::ffff:1.1.1.1"] {
            assert!(passes(address.parse().unwrap(), &[]), "{address}");
        }
    }

    #[test]
    fn an_allowed_range_passes_itself_and_no_more() {
        let allowed = ["127.1.0.0/16".parse().unwrap()];
        let passed =
            ["127.1.9.9", "::ffff:127.1.0.1", "127.2.0.1", "::1"].map(|a| passes(a.parse().unwrap(), &allowed));
        assert_eq!(passed, [true, true, false, false]);
    }
}
