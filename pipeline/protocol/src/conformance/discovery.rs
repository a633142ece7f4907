//! Where the documents of authorization and ownership are, as clients look for them.
//!
//! The audit asks for these URLs and the rules look their answers up, so both take them from here.

use census_model::json::Json;
use url::{Position, Url};

use super::{Answer, Facts};
use crate::{redirect, request::Call};

const RESOURCE_METADATA: &str = "/.well-known/oauth-protected-resource";
const OAUTH_METADATA: &str = "/.well-known/oauth-authorization-server";
const OPENID_METADATA: &str = "/.well-known/openid-configuration";
pub(super) const REGISTRY_OWNERSHIP_FILE: &str = "/.well-known/mcp-registry-auth";
pub(super) const GLAMA_OWNERSHIP_FILE: &str = "/.well-known/glama.json";

/// What a challenge has as its `resource_metadata`.
pub(super) enum NamedMetadata {
    Absent,
    /// It is no http or https URL.
    NotUrl,
    At(String),
}

impl Facts {
    /// After any redirects.
    pub(super) fn endpoint(&self) -> Option<&Url> {
        // On the old transport, messages go to another URL.
        let is_at_endpoint = |answer: &&Answer| !self.uses_old_sse() || answer.request.call == Call::OpenStream;
        Some(self.conversation.iter().rfind(is_at_endpoint)?.request.url())
    }

    pub(super) fn url_at_origin(&self, path: &str) -> Option<String> {
        Some(format!("{}{path}", &self.endpoint()?[..Position::BeforePath]))
    }

    pub(super) fn named_metadata(&self) -> NamedMetadata {
        let challenge = self.refusal().and_then(|refusal| refusal.exchange.header("www-authenticate"));
        let Some(named) = bearer_parameter(challenge.unwrap_or_default(), "resource_metadata") else {
            return NamedMetadata::Absent;
        };
        match http_url(&named) {
            Some(url) => NamedMetadata::At(url.into()),
            None => NamedMetadata::NotUrl,
        }
    }

    /// Where RFC 9728 puts the protected-resource metadata.
    pub(super) fn inserted_metadata_url(&self) -> Option<String> {
        Some(insert_before_path(self.endpoint()?, RESOURCE_METADATA))
    }

    /// Where some callers look for it.
    pub(super) fn appended_metadata_url(&self) -> Option<String> {
        Some(append_to_path(self.endpoint()?, RESOURCE_METADATA))
    }

    /// Where a client looks for it, in order.
    pub(super) fn metadata_urls(&self) -> Vec<String> {
        match self.named_metadata() {
            NamedMetadata::At(url) => vec![url],
            NamedMetadata::NotUrl => Vec::new(),
            NamedMetadata::Absent => {
                [self.inserted_metadata_url(), self.url_at_origin(RESOURCE_METADATA)].into_iter().flatten().collect()
            }
        }
    }

    /// The first of `urls` that gave a JSON object.
    pub(super) fn first_document(&self, urls: &[String]) -> Option<&Answer> {
        urls.iter().filter_map(|url| self.document_answer(url)).find(|answer| answer.is_document())
    }

    /// The first authorization server that the protected-resource metadata names.
    pub(super) fn issuer(&self) -> Option<String> {
        self.first_document(&self.metadata_urls())?.read_document(first_authorization_server)?
    }

    /// Where a client looks for that server's metadata, in order.
    pub(super) fn issuer_urls(&self) -> Vec<String> {
        let Some(issuer) = self.issuer().as_deref().and_then(http_url) else { return Vec::new() };
        vec![
            insert_before_path(&issuer, OAUTH_METADATA),
            insert_before_path(&issuer, OPENID_METADATA),
            append_to_path(&issuer, OPENID_METADATA),
        ]
    }
}

fn first_authorization_server(metadata: Json<'_>) -> Option<String> {
    let first = metadata.get("authorization_servers")?.items().next()?;
    Some(first.as_str()?.into_owned())
}

fn http_url(text: &str) -> Option<Url> {
    redirect::resolve(&Url::parse(text).ok()?, "")
}

fn insert_before_path(url: &Url, segment: &str) -> String {
    format!("{}{segment}{}", &url[..Position::BeforePath], url.path().trim_end_matches('/'))
}

fn append_to_path(url: &Url, segment: &str) -> String {
    format!("{}{}{segment}", &url[..Position::BeforePath], url.path().trim_end_matches('/'))
}

/// A parameter of the `Bearer` challenge in a `WWW-Authenticate` header, which may hold several challenges.
pub(super) fn bearer_parameter(header: &str, wanted: &str) -> Option<String> {
    let mut rest = header;
    let mut is_in_bearer = false;
    loop {
        rest = rest.trim_start_matches([' ', '\t', ',']);
        let (name, after_name) = rest.split_at(rest.find([' ', '\t', ',', '=']).unwrap_or(rest.len()));
        match after_name.trim_start().strip_prefix('=') {
            Some(after_equals) => {
                let (value, after_value) = split_value(after_equals.trim_start());
                if is_in_bearer && name.eq_ignore_ascii_case(wanted) {
                    return Some(value);
                }
                rest = after_value;
            }
            None if name.is_empty() => return None,
            // A word with no value is the scheme of the next challenge.
            None => {
                is_in_bearer = name.eq_ignore_ascii_case("bearer");
                rest = after_name;
            }
        }
    }
}

/// The value at the start of `text`, quoted or not, and what follows it.
fn split_value(text: &str) -> (String, &str) {
    let Some(quoted) = text.strip_prefix('"') else {
        return match text.split_once(',') {
            Some((value, rest)) => (value.trim().to_owned(), rest),
            None => (text.to_owned(), ""),
        };
    };
    let mut value = String::new();
    let mut characters = quoted.chars();
    while let Some(character) = characters.next() {
        match character {
            '"' => break,
            '\\' => {
                if let Some(escaped) = characters.next() {
                    value.push(escaped);
                }
            }
            _ => value.push(character),
        }
    }
    (value, characters.as_str())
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
