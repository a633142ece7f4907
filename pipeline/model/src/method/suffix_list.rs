//! The public suffix list, which decides who operates a host.

use url::Host;

use crate::endpoint::is_within;

/// One edition of the list. A newer list is a new variant, with a source of its own beside the old ones.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SuffixList {
    Psl2_1_281,
}

impl SuffixList {
    /// As a record states it.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Psl2_1_281 => "psl 2.1.281",
        }
    }

    /// The registrable domain. An address, a bare name or a public suffix is its own operator.
    pub fn operator_of(self, host: &str) -> &str {
        if !matches!(Host::parse(host), Ok(Host::Domain(_))) {
            return host;
        }
        let domain = match self {
            Self::Psl2_1_281 => psl::domain_str(host),
        };
        domain.unwrap_or(host)
    }

    /// The domain under which a hosting platform hands out names. `None` for any other host, wherever it runs.
    pub fn platform_of(self, host: &str) -> Option<&str> {
        if let Some(gateway) = self.gateways().iter().find(|gateway| is_within(host, gateway)) {
            return Some(gateway);
        }
        if !self.has_private_suffix(host) {
            return None;
        }
        // A platform has a suffix for each of its regions. They are taken together, by the name below a public suffix.
        let mut domain = host;
        while let Some((_, parent)) = domain.split_once('.')
            && !self.is_public_suffix(parent)
        {
            domain = parent;
        }
        Some(domain)
    }

    /// They serve other people's MCP servers, which the list does not say.
    const fn gateways(self) -> &'static [&'static str] {
        match self {
            Self::Psl2_1_281 => &["smithery.ai", "fastmcp.app"],
        }
    }

    fn suffix_of(self, name: &str) -> Option<psl::Suffix<'_>> {
        match self {
            Self::Psl2_1_281 => psl::suffix(name.as_bytes()),
        }
    }

    /// A private entry of the list is one that a company added for its customers, such as `workers.dev`.
    fn has_private_suffix(self, name: &str) -> bool {
        self.suffix_of(name).is_some_and(|suffix| suffix.typ() == Some(psl::Type::Private))
    }

    fn is_public_suffix(self, name: &str) -> bool {
        !self.has_private_suffix(name)
            && self.suffix_of(name).is_some_and(|suffix| suffix.as_bytes() == name.as_bytes())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn operators_follow_the_suffix_list_with_its_private_section() {
        let hosts = ["mcp.a.co.uk", "x.team.workers.dev", "127.0.0.1", "[::1]", "localhost", "workers.dev"];
        assert_eq!(
            hosts.map(|host| SuffixList::Psl2_1_281.operator_of(host)),
            ["a.co.uk", "team.workers.dev", "127.0.0.1", "[::1]", "localhost", "workers.dev"]
        );
    }

    #[test]
    fn a_platform_is_the_domain_behind_a_private_suffix() {
        for (host, platform) in [
            ("x.team.workers.dev", Some("workers.dev")),
            ("x.up.railway.app", Some("railway.app")),
            ("x.us-central1.run.app", Some("run.app")),
            ("server.smithery.ai", Some("smithery.ai")),
            ("mcp.a.co.uk", None),
            ("127.0.0.1", None),
        ] {
            assert_eq!(SuffixList::Psl2_1_281.platform_of(host), platform, "{host}");
        }
    }
}
