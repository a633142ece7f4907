//! What makes two listed URLs one endpoint.

mod placeholder;

pub use placeholder::with_placeholders_as_variables;
use url::Url;

/// Longer URLs are refused. The longest in the official registry has 903 characters.
pub const MAX_URL_BYTES: usize = 8192;

/// A listed URL, reduced to what identifies it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Identity {
    pub endpoint: String,
    /// `None` if the URL still has a template outside its query.
    pub host: Option<String>,
    pub had_query: bool,
}

/// Why a listed URL could not be probed. A frame stores these words, so they belong to the method.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum UnusableUrl {
    #[error("there is no URL")]
    Empty,
    #[error("the URL is longer than 8,192 bytes")]
    TooLong,
    #[error("the URL holds a control character")]
    ControlCharacter,
    #[error("it is not an http or https URL")]
    NotHttp,
    #[error("the URL holds white space")]
    WhiteSpace,
    #[error("the URL has no valid host and port")]
    NoHost,
}

/// Reduces a listed URL to its endpoint.
pub fn identify(listed: &str) -> Result<Identity, UnusableUrl> {
    let listed = listed.trim();
    if listed.is_empty() {
        return Err(UnusableUrl::Empty);
    }
    if listed.len() > MAX_URL_BYTES {
        return Err(UnusableUrl::TooLong);
    }
    if listed.contains(char::is_control) {
        return Err(UnusableUrl::ControlCharacter);
    }

    let parts = UrlParts::of(listed);
    let bare = [parts.scheme, parts.location].concat();
    let had_query = parts.query.is_some_and(|query| !query.is_empty());
    let is_http = ["http://", "https://"].iter().any(|scheme| parts.scheme.eq_ignore_ascii_case(scheme));
    // Such as `{baseUrl}/mcp`, and not a line of JSON.
    let starts_with_a_variable = bare.starts_with('{') && !bare.contains([' ', '"']);
    if has_template(&bare) && (is_http || starts_with_a_variable) {
        return Ok(Identity { endpoint: bare, host: None, had_query });
    }
    if !is_http {
        return Err(UnusableUrl::NotHttp);
    }
    if bare.contains(char::is_whitespace) {
        return Err(UnusableUrl::WhiteSpace);
    }

    let url = Url::parse(&bare).map_err(|_| UnusableUrl::NoHost)?;
    let host = host_of(&url).ok_or(UnusableUrl::NoHost)?;
    // The userinfo was cut off above, so the parser has cut this URL elsewhere than we did.
    if !url.username().is_empty() {
        return Err(UnusableUrl::NoHost);
    }
    let mut endpoint = String::from(url);
    // The parser adds a slash to an empty path, and the path is kept as listed.
    if !parts.location.contains(['/', '\\']) {
        endpoint.pop();
    }
    Ok(Identity { endpoint, host: Some(host), had_query })
}

/// Whether the text has a `{variable}`.
pub fn has_template(text: &str) -> bool {
    text.find('{').is_some_and(|open| text[open..].contains('}'))
}

/// The host as manners count it: whatever the port, and with no final dot.
pub fn host_of(url: &Url) -> Option<String> {
    let host = url.host_str()?.trim_end_matches('.');
    if host.is_empty() { None } else { Some(host.to_owned()) }
}

/// A URL as a row may state it: a query or a user name could be a secret.
pub fn public_url(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}

/// Whether `host` is `domain` or lies under it.
pub fn is_within(host: &str, domain: &str) -> bool {
    host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

/// Where a did:web keeps its document.
pub fn did_web_url(did: &str) -> Option<Url> {
    let name = did.strip_prefix("did:web:")?.replace(':', "/").replace("%3A", ":").replace("%3a", ":");
    let is_plain = !name.is_empty()
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_:/".contains(&byte))
        && !name.starts_with('/')
        && !name.contains("..")
        && !name.contains("//");
    if !is_plain {
        return None;
    }
    let folder = if name.contains('/') { "" } else { "/.well-known" };
    Url::parse(&format!("https://{name}{folder}/did.json")).ok()
}

/// A URL cut at its delimiters without being parsed, since templates and relative URLs do not parse.
pub struct UrlParts<'a> {
    /// With its `://`; empty for a relative URL.
    pub scheme: &'a str,
    pub userinfo: Option<&'a str>,
    /// Host, port and path.
    pub location: &'a str,
    pub query: Option<&'a str>,
    pub fragment: Option<&'a str>,
}

impl<'a> UrlParts<'a> {
    pub fn of(url: &'a str) -> Self {
        let cut = |text: &'a str, at| text.split_once(at).map_or((text, None), |(before, after)| (before, Some(after)));
        let (url, fragment) = cut(url, '#');
        let (url, query) = cut(url, '?');
        let Some(slashes) = url.find("//").filter(|at| url.find('/') == Some(*at)) else {
            return Self { scheme: "", userinfo: None, location: url, query, fragment };
        };
        let (scheme, rest) = url.split_at(slashes + 2);
        let authority = rest.split(['/', '\\']).next().unwrap_or(rest);
        let (userinfo, location) = match authority.rfind('@') {
            Some(at) => (Some(&rest[..at]), &rest[at + 1..]),
            None => (None, rest),
        };
        Self { scheme, userinfo, location, query, fragment }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn identity_drops_what_does_not_identify() {
        for (listed, endpoint, had_query) in [
            ("HTTPS://User:p@ss@A.Example:443/Mcp/?key=1#top", "https://a.example/Mcp/", true),
            ("https://a.example?token={T}", "https://a.example", true),
            ("https://a.example/?", "https://a.example/", false),
            ("http://a.example:8080/@owner/name/mcp", "http://a.example:8080/@owner/name/mcp", false),
            ("http://0x7f.1/mcp", "http://127.0.0.1/mcp", false),
            ("https://under_score.example/mcp", "https://under_score.example/mcp", false),
        ] {
            let identity = identify(listed).unwrap();
            assert_eq!((identity.endpoint.as_str(), identity.had_query), (endpoint, had_query));
            assert!(identity.host.is_some());
        }
    }

    #[test]
    fn a_template_outside_the_query_leaves_no_host() {
        for listed in ["https://{FQDN}:{PORT}/mcp", "https://a.example/{token}", "{baseUrl}/mcp"] {
            assert_eq!(identify(listed).unwrap().host, None);
        }
    }

    #[test]
    fn other_text_is_refused() {
        for listed in ["a.example/mcp", "ftp://a.example", "https://", "https://a b/", "https://a/\u{1b}", "{\"a\": 1}"]
        {
            assert!(identify(listed).is_err(), "{listed}");
        }
    }
}
