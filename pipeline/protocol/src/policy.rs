//! Whom an invocation may contact. `guarded` applies this before any request to a URL, listed or redirected to.

use std::net::IpAddr;

use census_model::{
    Method,
    endpoint::{host_of, is_within},
    evidence::{Invocation, Lookup, Resolution},
    row::{Reason, Skip},
};
use ipnet::IpNet;
use url::Url;

use crate::{OptOuts, guard};

/// A request to a host under it can wake a Space, at its owner's cost.
const SPACES_DOMAIN: &str = "hf.space";

/// Why a request is not sent.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Blocked {
    /// We must not, or cannot, ask.
    Skip(Skip),
    /// DNS or the request for robots.txt failed, and that failure is the verdict.
    Failed(Reason),
    /// The platform answered the request for robots.txt, to say that nothing runs at this origin.
    HostingStopped { status: Option<u16> },
}

/// The rules that one invocation runs under: its method, and whom it may contact. Every machine is given one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct AccessPolicy {
    method: &'static Method,
    allowed_networks: Vec<IpNet>,
    opt_outs: OptOuts,
    may_wake_spaces: bool,
    /// A name that was left to a proxy is found with no address. A census uses no proxy.
    may_use_proxy: bool,
    /// Where Spaces are besides the usual domain, for a mirror or the lab.
    other_spaces_domain: Option<String>,
}

impl AccessPolicy {
    /// Public addresses only, and no opt-outs.
    pub fn new(method: &'static Method) -> Self {
        Self {
            method,
            allowed_networks: Vec::new(),
            opt_outs: OptOuts::default(),
            may_wake_spaces: false,
            may_use_proxy: false,
            other_spaces_domain: None,
        }
    }

    pub fn of(invocation: &Invocation, method: &'static Method) -> Self {
        Self {
            allowed_networks: invocation.allowed_networks.clone(),
            opt_outs: OptOuts::of(invocation),
            other_spaces_domain: invocation.service(Invocation::SPACE_APPS).and_then(|url| host_of(&url)),
            ..Self::new(method)
        }
    }

    /// For one server that the user named.
    pub fn direct(allowed_networks: &[IpNet], method: &'static Method) -> Self {
        Self {
            allowed_networks: allowed_networks.to_vec(),
            may_wake_spaces: true,
            may_use_proxy: true,
            ..Self::new(method)
        }
    }

    pub fn method(&self) -> &'static Method {
        self.method
    }

    /// Why this URL is not even looked up, if it is not.
    pub fn refuses(&self, url: &Url) -> Option<Skip> {
        let host = host_of(url).unwrap_or_default();
        if self.opt_outs.covers(url, &host) {
            return Some(Skip::OptedOut);
        }
        if self.is_space(&host) && !self.may_wake_spaces {
            return Some(Skip::HfSpace);
        }
        None
    }

    fn is_space(&self, host: &str) -> bool {
        is_within(host, SPACES_DOMAIN)
            || self.other_spaces_domain.as_ref().is_some_and(|domain| is_within(host, domain))
    }

    /// Whether the publisher has named all of these addresses, as opposed to their being public.
    pub(crate) fn allows_explicitly(&self, lookup: &Lookup) -> bool {
        let is_allowed = |address: &IpAddr| self.allowed_networks.iter().any(|range| range.contains(address));
        lookup.addresses.iter().all(is_allowed)
    }

    /// Whether a host with these addresses may be asked.
    pub fn admits(&self, lookup: &Lookup) -> bool {
        self.check_addresses(lookup).is_ok()
    }

    /// One forbidden address blocks the host: a name that mixes them is trying something.
    pub(crate) fn check_addresses(&self, lookup: &Lookup) -> Result<(), Blocked> {
        if !lookup.addresses.iter().all(|address| guard::passes(*address, &self.allowed_networks)) {
            return Err(Blocked::Skip(Skip::NonPublicAddress));
        }
        match lookup.resolution {
            Resolution::Found if self.may_use_proxy || !lookup.addresses.is_empty() => Ok(()),
            Resolution::Found | Resolution::NoSuchName => Err(Blocked::Failed(Reason::Dns)),
            Resolution::NoAnswer => Err(Blocked::Failed(Reason::DnsNoAnswer)),
            Resolution::NoRoute => Err(Blocked::Skip(Skip::NoAddressFamily)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn opt_outs_and_spaces_are_refused_before_any_lookup() {
        let mut policy = AccessPolicy::new(Method::V1);
        policy.opt_outs.add("quiet.example").unwrap();
        let refusal = |url: &str| policy.refuses(&url.parse().unwrap());
        assert_eq!(refusal("https://x.quiet.example./mcp"), Some(Skip::OptedOut));
        assert_eq!(refusal("https://ann-demo.HF.space./mcp"), Some(Skip::HfSpace));
        assert_eq!(refusal("https://nothf.space/"), None);
    }
}
