//! The public suffix list, which decides who operates a host.

use url::Host;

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
}
