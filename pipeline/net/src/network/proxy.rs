//! Which requests go through the proxy that the environment names.

use census_model::endpoint::is_within;
use census_protocol::guard;
use hyper_util::client::proxy::matcher::Matcher;
use url::{Host, Url};

/// `HTTPS_PROXY`, `HTTP_PROXY`, `ALL_PROXY` and `NO_PROXY`, as the HTTP library reads them.
pub(super) struct Proxy(Matcher);

impl Proxy {
    pub fn from_environment() -> Self {
        Self(Matcher::from_env())
    }

    /// An address that is not public is never left to the proxy, so the guard judges it as ever.
    pub fn takes(&self, url: &Url) -> bool {
        let may_be_public = match url.host() {
            Some(Host::Domain(name)) => !is_within(name.trim_end_matches('.'), "localhost"),
            Some(Host::Ipv4(address)) => guard::passes(address.into(), &[]),
            Some(Host::Ipv6(address)) => guard::passes(address.into(), &[]),
            None => false,
        };
        let origin = url.origin().ascii_serialization().parse();
        may_be_public && origin.is_ok_and(|origin| self.0.intercept(&origin).is_some())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_may_be_public_and_is_not_exempt_goes_through() {
        let proxy = Proxy(Matcher::builder().https("http://proxy.test:3128").no("inside.test").build());
        for (url, is_taken) in [
            ("https://outside.test/mcp", true),
            ("http://outside.test/mcp", false),
            ("https://mcp.inside.test/mcp", false),
            ("https://localhost:3000/", false),
            ("https://127.0.0.1/", false),
            ("https://169.254.169.254/", false),
            ("https://[fd00::1]/", false),
        ] {
            assert_eq!(proxy.takes(&url.parse().unwrap()), is_taken, "{url}");
        }
    }
}
