//! Where a redirect leads, and whether it may be followed. The checks on its target are in `guarded`.

use census_model::{
    Method,
    endpoint::{MAX_URL_BYTES, host_of},
    evidence::Exchange,
    row::Reason,
};
use url::Url;

/// Words of a host or a path that mark a sign-in page, without their hyphens and underscores.
const SIGN_IN_MARKS: [&str; 14] = [
    "login",
    "logon",
    "signin",
    "signon",
    "sso",
    "ssoapi",
    "saml",
    "auth",
    "authenticate",
    "authorize",
    "oauth",
    "oauth2",
    "accounts",
    "cloudflareaccess",
];

/// Which redirects one request follows.
#[derive(Debug, Clone, Copy)]
pub(crate) struct RedirectPolicy {
    pub limit: u8,
    pub scope: RedirectScope,
}

/// How far a redirect may lead.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum RedirectScope {
    Anywhere,
    SameHost,
    SameOrigin,
}

impl RedirectPolicy {
    pub const NEVER: Self = Self::anywhere(0);

    pub const fn anywhere(limit: u8) -> Self {
        Self { limit, scope: RedirectScope::Anywhere }
    }

    /// Where `redirect` leads, or why it is not followed. The order of the tests decides the reason in a row.
    pub fn target(self, from: &Url, redirect: &Exchange, already_followed: u8, method: &Method) -> Result<Url, Reason> {
        let target = location(from, redirect)?;
        if method.conversation.refuses_downgrades && from.scheme() == "https" && target.scheme() != "https" {
            return Err(Reason::RedirectRefused);
        }
        if self.scope == RedirectScope::SameHost && host_of(&target) != host_of(from) {
            return Err(Reason::RedirectRefused);
        }
        if already_followed >= self.limit {
            return Err(Reason::TooManyRedirects);
        }
        if self.scope == RedirectScope::SameOrigin && target.origin() != from.origin() {
            return Err(Reason::RedirectRefused);
        }
        Ok(target)
    }
}

pub(crate) fn is_redirect(exchange: &Exchange) -> bool {
    matches!(exchange.status, Some(300..400))
}

/// The URL to which the same request could be sent again.
fn location(from: &Url, redirect: &Exchange) -> Result<Url, Reason> {
    if redirect.header("www-authenticate").is_some() {
        return Err(Reason::LoginRedirect);
    }
    let Some(target) = redirect.header("location").and_then(|location| resolve(from, location)) else {
        return Err(Reason::BadRedirect);
    };
    if is_sign_in(from, &target) {
        return Err(Reason::LoginRedirect);
    }
    match redirect.status {
        Some(301 | 302 | 307 | 308) => Ok(target),
        // A 303 turns the request into a GET, which would lose a message.
        Some(303) if redirect.request.body.is_none() => Ok(target),
        _ => Err(Reason::BadRedirect),
    }
}

/// An http or https URL that a server named, without the parts that are never sent.
pub(crate) fn resolve(base: &Url, reference: &str) -> Option<Url> {
    let mut url = base.join(reference).ok()?;
    if !matches!(url.scheme(), "http" | "https") {
        return None;
    }
    url.set_fragment(None);
    url.set_username("").ok()?;
    url.set_password(None).ok()?;
    if url.as_str().len() > MAX_URL_BYTES {
        return None;
    }
    Some(url)
}

fn is_sign_in(from: &Url, to: &Url) -> bool {
    if to.query_pairs().any(|(key, _)| matches!(&*key, "response_type" | "SAMLRequest")) {
        return true;
    }
    let last_segment = to.path().trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    if matches!(last_segment, "mcp" | "sse") {
        return false;
    }
    // Only marks that the redirect adds count, so that `/auth/api` may still move to `/auth/api/`.
    let old_marks = sign_in_marks(from);
    sign_in_marks(to).iter().any(|mark| !old_marks.contains(mark))
}

fn sign_in_marks(url: &Url) -> Vec<String> {
    let labels = url.host_str().unwrap_or_default().split('.');
    let segments = url.path().split(['/', '.']);
    let words = labels.chain(segments).map(|word| word.to_ascii_lowercase().replace(['-', '_'], ""));
    words.filter(|word| SIGN_IN_MARKS.contains(&word.as_str())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sign_in_page_is_told_from_a_move() {
        let signs_in = |from: &str, to| {
            let from = Url::parse("https://a.example").unwrap().join(from).unwrap();
            is_sign_in(&from, &resolve(&from, to).unwrap())
        };
        for to in ["/login?next=x", "/users/sign_in", "/Login.php", "//sso.b.example/", "/x?response_type=code"] {
            assert!(signs_in("/mcp", to), "{to}");
        }
        for (from, to) in
            [("/auth/api", "/auth/api/"), ("/mcp", "/oauth/mcp"), ("/mcp", "/authors"), ("/", "/v2?next=login")]
        {
            assert!(!signs_in(from, to), "{to}");
        }
    }
}
