//! The checks that come before any request to a URL, listed or redirected to.

use std::collections::BTreeSet;

use census_model::{
    Method,
    endpoint::{host_of, identify, is_within},
    evidence::{Invocation, Lookup, Resolution},
    row::{Reason, Skip},
};
use ipnet::IpNet;
use url::{Host, Position, Url};

use crate::guard;

/// Domains and endpoints whose operators asked to be left alone.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct OptOuts(BTreeSet<String>);

impl OptOuts {
    /// Adds a domain (`example.com`, `*.example.com`) or a URL. A URL with no path stands for its host.
    pub fn add(&mut self, entry: &str) -> Result<(), &'static str> {
        let name = entry.trim_start_matches("*.").trim_matches('.');
        if let Ok(host) = Host::parse(name).or_else(|_| Host::parse(&format!("[{name}]"))) {
            let host = host.to_string();
            let is_plain = host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_[]:".contains(&byte));
            self.0.insert(Some(host).filter(|_| is_plain).ok_or("it is neither a domain nor a URL")?);
            return Ok(());
        }
        let with_scheme = if entry.contains("://") { entry.to_owned() } else { format!("https://{entry}") };
        // A wildcard or a second cell could be part of a URL, but would then match nothing. So they widen the entry.
        let with_scheme = with_scheme.replacen("://*.", "://", 1);
        let cells: Vec<_> = with_scheme.split([',', ';', '|']).map(str::trim).collect();
        for cell in cells.iter().filter(|_| cells.len() > 1) {
            if cell.contains("://") || (cell.contains('.') && !entry.contains('?')) {
                // A cell that is no address is a remark.
                let _ = self.add(cell);
            }
        }
        let identity = identify(&with_scheme).map_err(|_| "it is neither a domain nor a URL")?;
        let url = Url::parse(&identity.endpoint).ok().filter(|_| identity.host.is_some()).ok_or("it has a template")?;
        self.0.insert(if url.path() == "/" || url.path().contains('*') {
            host_of(&url).unwrap_or_default()
        } else {
            place(&url)
        });
        Ok(())
    }

    /// The entries as evidence states them: a domain, or a host, port and path.
    pub fn entries(&self) -> Vec<String> {
        self.0.iter().cloned().collect()
    }

    fn covers(&self, url: &Url, host: &str) -> bool {
        let mut domains = std::iter::successors(Some(host), |domain| Some(domain.split_once('.')?.1));
        !self.0.is_empty() && (domains.any(|domain| self.0.contains(domain)) || self.0.contains(&place(url)))
    }
}

/// An operator who names a URL means it under either scheme, and with or without a final slash.
fn place(url: &Url) -> String {
    let host = host_of(url).unwrap_or_default();
    format!("{host}{}", url[Position::AfterHost..Position::AfterPath].trim_end_matches('/'))
}

/// Why a host cannot be asked.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Barred {
    /// We must not, or cannot, ask.
    Skip(Skip),
    /// We tried, and the failure is the verdict.
    Failed(Reason),
}

/// The rules that one invocation runs under: its method, and whom it may contact. Every machine is given one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct AccessPolicy {
    method: &'static Method,
    allowed_networks: Vec<IpNet>,
    opt_outs: OptOuts,
    may_wake_spaces: bool,
    /// Where Spaces are besides the usual domain, for a mirror or the lab.
    spaces_domain: Option<String>,
}

impl AccessPolicy {
    /// Public addresses only, and no opt-outs.
    pub fn new(method: &'static Method) -> Self {
        Self {
            method,
            allowed_networks: Vec::new(),
            opt_outs: OptOuts::default(),
            may_wake_spaces: false,
            spaces_domain: None,
        }
    }

    pub fn of(invocation: &Invocation, method: &'static Method) -> Self {
        let opt_outs = OptOuts(invocation.exclusions.iter().cloned().collect());
        let spaces_domain = invocation.service(Invocation::SPACE_APPS).and_then(|url| host_of(&url));
        Self { allowed_networks: invocation.allowed_networks.clone(), opt_outs, spaces_domain, ..Self::new(method) }
    }

    /// For one server that the user named.
    pub fn direct(allowed_networks: &[IpNet], method: &'static Method) -> Self {
        Self { allowed_networks: allowed_networks.to_vec(), may_wake_spaces: true, ..Self::new(method) }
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
        let is_space = ["hf.space"].into_iter().chain(self.spaces_domain.as_deref()).any(|it| is_within(&host, it));
        (is_space && !self.may_wake_spaces).then_some(Skip::HfSpace)
    }

    /// Whether the publisher has named all of these addresses, as opposed to their being public.
    pub(crate) fn was_allowed(&self, lookup: &Lookup) -> bool {
        lookup.addresses.iter().all(|address| self.allowed_networks.iter().any(|range| range.contains(address)))
    }

    /// Whether a host with these addresses may be asked.
    pub fn admits(&self, lookup: &Lookup) -> bool {
        self.judge(lookup).is_ok()
    }

    /// One forbidden address bars the host: a name that mixes them is trying something.
    pub(crate) fn judge(&self, lookup: &Lookup) -> Result<(), Barred> {
        if !lookup.addresses.iter().all(|address| guard::passes(*address, &self.allowed_networks)) {
            return Err(Barred::Skip(Skip::NonPublicAddress));
        }
        match lookup.resolution {
            Resolution::Found if !lookup.addresses.is_empty() => Ok(()),
            Resolution::Found | Resolution::NoSuchName => Err(Barred::Failed(Reason::Dns)),
            Resolution::NoAnswer => Err(Barred::Failed(Reason::DnsNoAnswer)),
            Resolution::NoRoute => Err(Barred::Skip(Skip::NoAddressFamily)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wildcard_or_a_second_cell_does_not_void_an_opt_out() {
        let url = "https://x.a.example/mcp";
        for entry in [
            "a.example/*",
            "https://*.a.example",
            "https://b.example/x,a.example",
            &format!("{url},2026-09-01"),
            &format!("http://b.example/x;{url}"),
        ] {
            let mut policy = AccessPolicy::new(Method::V1);
            policy.opt_outs.add(entry).unwrap();
            assert_eq!(policy.refuses(&url.parse().unwrap()), Some(Skip::OptedOut), "{entry}");
        }
    }

    #[test]
    fn an_opt_out_covers_its_url_or_everything_under_its_domain() {
        let mut policy = AccessPolicy::new(Method::V1);
        for entry in ["*.Quiet.Example.", "https://a.example/mcp/?k=v", "b.example:8443/sse", "https://whole.example/"]
        {
            policy.opt_outs.add(entry).unwrap();
        }
        let refusal = |url: &str| policy.refuses(&url.parse().unwrap());
        let out = "http://quiet.example:81/x https://x.y.quiet.example./ http://a.example/mcp https://b.example:8443/sse/ \
                   https://whole.example/any";
        for url in out.split_whitespace() {
            assert_eq!(refusal(url), Some(Skip::OptedOut), "{url}");
        }
        for url in
            ["https://unquiet.example/", "https://a.example/mcp2", "https://b.example/sse", "https://nothf.space/"]
        {
            assert_eq!(refusal(url), None, "{url}");
        }
        assert_eq!(refusal("https://ann-demo.HF.space./mcp"), Some(Skip::HfSpace));
    }

    #[test]
    fn a_line_that_names_nothing_is_an_error() {
        for entry in ["two words", "a.example,b.example", "ftp://a.example/x", "https://{host}/mcp"] {
            assert!(OptOuts::default().add(entry).is_err(), "{entry}");
        }
    }
}
