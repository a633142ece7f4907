//! The cookies of one conversation. A load balancer needs them back, to route a request to the replica with its session.

use reqwest::Response;
use url::Origin;

use super::headers::latin1;

/// Later ones are dropped, but for a new value of one that is kept.
const MAX_COOKIES: usize = 16;

/// The cookies that one origin has set along with MCP results, each as `name=value`.
#[derive(Default)]
pub(super) struct CookieJar {
    origin: Option<Origin>,
    cookies: Vec<String>,
}

impl CookieJar {
    pub fn add(&mut self, origin: Origin, cookies: Vec<String>) {
        if self.origin.as_ref() != Some(&origin) {
            *self = Self { origin: Some(origin), cookies: Vec::new() };
        }
        for cookie in cookies {
            self.cookies.retain(|kept| name_of(kept) != name_of(&cookie));
            if self.cookies.len() < MAX_COOKIES {
                self.cookies.push(cookie);
            }
        }
    }

    /// The value of the `Cookie` header for a request to `origin`.
    pub fn header_for(&self, origin: &Origin) -> Option<String> {
        if self.origin.as_ref() != Some(origin) {
            return None;
        }
        Some(self.cookies.join("; "))
    }
}

/// The cookies that `response` sets. Their attributes do not matter for a few requests to one URL.
pub(super) fn set_by(response: &Response) -> Vec<String> {
    let mut cookies = Vec::new();
    for value in response.headers().get_all("set-cookie").iter().filter(|value| !value.is_empty()) {
        let text = latin1(value);
        let pair = text.split(';').next().unwrap_or_default();
        cookies.push(pair.trim_ascii().to_owned());
    }
    cookies
}

fn name_of(cookie: &str) -> &str {
    cookie.split('=').next().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use url::Url;

    use super::*;

    #[test]
    fn a_cookie_goes_only_to_its_origin_with_its_latest_value() {
        let origin = |url| Url::parse(url).unwrap().origin();
        let mut jar = CookieJar::default();
        jar.add(origin("https://a.test"), vec!["lb=1".into(), "app=x=y".into()]);
        jar.add(origin("https://a.test"), vec!["lb=2".into()]);
        assert_eq!(jar.header_for(&origin("https://a.test/mcp")).unwrap(), "app=x=y; lb=2");
        for other in ["http://a.test", "https://a.test:8443", "https://b.a.test"] {
            assert_eq!(jar.header_for(&origin(other)), None);
        }
    }
}
