//! The hosting platform that a host's name shows. A cohort's failures are broken down by it.

use census_model::endpoint::is_within;

/// They serve other people's MCP servers, which the suffix list does not say.
const GATEWAYS: [&str; 2] = ["smithery.ai", "fastmcp.app"];

/// The domain under which a platform hands out names. `None` for any other host, wherever it runs.
pub(crate) fn platform_of(host: &str) -> Option<&str> {
    if let Some(gateway) = GATEWAYS.into_iter().find(|gateway| is_within(host, gateway)) {
        return Some(gateway);
    }
    if !has_private_suffix(host) {
        return None;
    }
    // A platform has a suffix for each of its regions. They are taken together, by the name just below a public suffix.
    let mut domain = host;
    while let Some((_, parent)) = domain.split_once('.')
        && !is_public_suffix(parent)
    {
        domain = parent;
    }
    Some(domain)
}

/// A private entry of the suffix list is one that a company added for its customers, such as `workers.dev`.
fn has_private_suffix(name: &str) -> bool {
    psl::suffix(name.as_bytes()).is_some_and(|suffix| suffix.typ() == Some(psl::Type::Private))
}

fn is_public_suffix(name: &str) -> bool {
    !has_private_suffix(name) && psl::suffix_str(name) == Some(name)
}

#[cfg(test)]
mod tests {
    use super::*;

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
            assert_eq!(platform_of(host), platform, "{host}");
        }
    }
}
