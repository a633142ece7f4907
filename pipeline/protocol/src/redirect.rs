//! Where a redirect leads, and whether it is an invitation to sign in.

use census_model::{endpoint::MAX_URL_BYTES, evidence::Exchange, row::Reason};
use url::Url;

/// `None` if the answer is no redirect; otherwise where to go, or why not to.
pub(crate) fn target(from: &Url, exchange: &Exchange) -> Option<Result<Url, Reason>> {
    let status = exchange.status.filter(|status| (300..400).contains(status))?;
    let to = exchange.header("location").and_then(|location| resolve(from, location));
    if exchange.header("www-authenticate").is_some() || to.as_ref().is_some_and(|to| is_sign_in(from, to)) {
        return Some(Err(Reason::LoginRedirect));
    }
    let keeps_method = matches!(status, 301 | 302 | 307 | 308) || (status == 303 && exchange.request.body.is_none());
    Some(to.filter(|_| keeps_method).ok_or(Reason::BadRedirect))
}

/// A URL that a server named, without the parts that are never sent.
pub(crate) fn resolve(base: &Url, reference: &str) -> Option<Url> {
    let mut url = base.join(reference).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    url.set_fragment(None);
    url.set_username("").and(url.set_password(None)).ok()?;
    (url.as_str().len() <= MAX_URL_BYTES).then_some(url)
}

/// Only marks that the redirect adds count, so that `/auth/mcp` may still move to `/auth/mcp/`.
fn is_sign_in(from: &Url, to: &Url) -> bool {
    let last_segment = to.path().trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    let had = sign_in_marks(from);
    let asks_for_grant = to.query_pairs().any(|(key, _)| matches!(&*key, "response_type" | "SAMLRequest"));
    asks_for_grant
        || (!matches!(last_segment, "mcp" | "sse") && sign_in_marks(to).iter().any(|mark| !had.contains(mark)))
}

fn sign_in_marks(url: &Url) -> Vec<String> {
    const MARKS: [&str; 14] = [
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
    let words = url.host_str().into_iter().chain(url.path().split('/')).flat_map(|part| part.split('.'));
    let words = words.map(|word| word.to_ascii_lowercase().replace(['-', '_'], ""));
    words.filter(|word| MARKS.contains(&word.as_str())).collect()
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
