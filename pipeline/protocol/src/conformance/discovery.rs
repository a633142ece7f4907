//! Where the documents of authorization and ownership are, as clients look for them.

use census_model::json::Json;
use url::{Position, Url};

use super::facts::{Facts, Key, Seen};
use crate::{ask::Call, redirect};

const RESOURCE: &str = "/.well-known/oauth-protected-resource";
pub(super) const OWNERSHIP_FILES: [&str; 2] = ["/.well-known/mcp-registry-auth", "/.well-known/glama.json"];

/// A parameter of a `Bearer` challenge.
pub(super) fn bearer_parameter(header: &str, wanted: &str) -> Option<String> {
    let mut rest = header;
    let mut is_bearer = false;
    loop {
        rest = rest.trim_start_matches([' ', '\t', ',']);
        let (name, after) = rest.split_at(rest.find([' ', '\t', ',', '=']).unwrap_or(rest.len()));
        let Some(after) = after.trim_start().strip_prefix('=').map(str::trim_start) else {
            (rest, is_bearer) = (Some(after).filter(|_| !name.is_empty())?, name.eq_ignore_ascii_case("bearer"));
            continue;
        };
        let (value, after) = match after.strip_prefix('"') {
            Some(quoted) => unquoted(quoted),
            None => {
                after.split_once(',').map_or((after.to_owned(), ""), |(value, after)| (value.trim().to_owned(), after))
            }
        };
        if is_bearer && name.eq_ignore_ascii_case(wanted) {
            return Some(value);
        }
        rest = after;
    }
}

fn unquoted(text: &str) -> (String, &str) {
    let mut value = String::new();
    let mut characters = text.chars();
    while let Some(character) = characters.next().filter(|character| *character != '"') {
        value.extend(if character == '\\' { characters.next() } else { Some(character) });
    }
    (value, characters.as_str())
}

/// `suffix` between the origin and the path, and after the path.
fn spellings(url: &Url, suffix: &str) -> [String; 2] {
    let origin = &url[..Position::BeforePath];
    let path = url.path().trim_end_matches('/');
    [format!("{origin}{suffix}{path}"), format!("{origin}{path}{suffix}")]
}

impl Seen {
    /// Gives `read` the document, if the answer is a 200 with a JSON object.
    pub(super) fn document<T>(&self, read: impl FnOnce(Json<'_>) -> T) -> Option<T> {
        let text = self.exchange.received.body.text();
        Json::parse(text.trim_start_matches('\u{feff}'))
            .ok()
            .filter(|it| it.is_object() && self.status() == 200)
            .map(read)
    }
}

impl Facts {
    /// After any redirects.
    pub(super) fn endpoint(&self) -> Option<&Url> {
        let is_at_endpoint = |seen: &&Seen| !self.is_on_old_sse() || seen.ask.call == Call::OpenStream;
        self.conversation.iter().rfind(is_at_endpoint).map(|seen| &seen.ask.url)
    }

    pub(super) fn at_origin(&self, path: &str) -> Option<String> {
        Some(format!("{}{path}", &self.endpoint()?[..Position::BeforePath]))
    }

    /// `Err` holds a value that is no http or https URL.
    pub(super) fn named_metadata(&self) -> Option<Result<String, String>> {
        let named = bearer_parameter(self.refusal()?.exchange.header("www-authenticate")?, "resource_metadata")?;
        let url = Url::parse(&named).ok().and_then(|url| redirect::resolve(&url, ""));
        Some(url.map(String::from).ok_or(named))
    }

    /// Inserted, as RFC 9728 has it, and appended, as some callers do.
    pub(super) fn metadata_spellings(&self) -> Option<[String; 2]> {
        Some(spellings(self.endpoint()?, RESOURCE))
    }

    /// In the order in which a client tries them.
    pub(super) fn metadata_urls(&self) -> Vec<String> {
        if let Some(named) = self.named_metadata() {
            return named.into_iter().collect();
        }
        self.metadata_spellings().map(|[inserted, _]| inserted).into_iter().chain(self.at_origin(RESOURCE)).collect()
    }

    pub(super) fn first_document(&self, urls: Vec<String>) -> Option<&Seen> {
        urls.into_iter().filter_map(|url| self.seen(&Key::Document(url))).find(|seen| seen.document(|_| ()).is_some())
    }

    /// The first that the protected-resource metadata names.
    pub(super) fn issuer(&self) -> Option<String> {
        let first =
            |document: Json<'_>| Some(document.get("authorization_servers")?.items().next()?.as_str()?.into_owned());
        self.first_document(self.metadata_urls())?.document(first)?
    }

    /// In the order in which a client tries them.
    pub(super) fn issuer_urls(&self) -> Vec<String> {
        let issuer = self.issuer().and_then(|issuer| redirect::resolve(&Url::parse(&issuer).ok()?, ""));
        let Some(issuer) = issuer else { return Vec::new() };
        let [oauth, _] = spellings(&issuer, "/.well-known/oauth-authorization-server");
        let [inserted, appended] = spellings(&issuer, "/.well-known/openid-configuration");
        vec![oauth, inserted, appended]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_parameter_is_found_only_in_its_own_challenge() {
        let header = r#"Basic scope="no", bearer realm="a, \"scope=no\"", Scope = read, error="x""#;
        assert_eq!(bearer_parameter(header, "scope").as_deref(), Some("read"));
        for header in [r#"Bearer, Basic scope="no""#, "", "=", r#"Bearer realm=""#, "Negotiate YQ=="] {
            assert_eq!(bearer_parameter(header, "scope"), None, "{header}");
        }
    }
}
