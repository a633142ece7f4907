//! Where a client looks for the documents that say how to get a credential.

use census_model::json::Json;
use url::{Position, Url};

use super::bearer_parameter;
use crate::redirect;

const RESOURCE_METADATA: &str = "/.well-known/oauth-protected-resource";
const OAUTH_METADATA: &str = "/.well-known/oauth-authorization-server";
const OPENID_METADATA: &str = "/.well-known/openid-configuration";

/// What a challenge has as its `resource_metadata`.
pub(crate) enum NamedMetadata {
    Absent,
    /// It is no http or https URL.
    NotUrl,
    At(String),
}

impl NamedMetadata {
    pub fn in_challenge(header: Option<&str>) -> Self {
        let Some(named) = bearer_parameter(header.unwrap_or_default(), "resource_metadata") else {
            return Self::Absent;
        };
        match http_url(&named) {
            Some(url) => Self::At(url.into()),
            None => Self::NotUrl,
        }
    }

    /// Where a client looks for the protected-resource metadata, in order.
    pub fn urls(self, endpoint: Option<&Url>) -> Vec<String> {
        match (self, endpoint) {
            (Self::At(url), _) => vec![url],
            (Self::Absent, Some(endpoint)) => {
                let at_origin = format!("{}{RESOURCE_METADATA}", &endpoint[..Position::BeforePath]);
                vec![inserted_metadata_url(endpoint), at_origin]
            }
            _ => Vec::new(),
        }
    }
}

/// Where RFC 9728 puts the protected-resource metadata.
pub(crate) fn inserted_metadata_url(endpoint: &Url) -> String {
    insert_before_path(endpoint, RESOURCE_METADATA)
}

/// Where some callers look for it.
pub(crate) fn appended_metadata_url(endpoint: &Url) -> String {
    append_to_path(endpoint, RESOURCE_METADATA)
}

/// The first authorization server that protected-resource metadata names.
pub(crate) fn first_issuer(metadata: Json<'_>) -> Option<String> {
    let first = metadata.get("authorization_servers")?.items().next()?;
    Some(first.as_str()?.into_owned())
}

/// Where a client looks for an authorization server's metadata, in order.
pub(crate) fn issuer_urls(issuer: &str) -> Vec<String> {
    let Some(issuer) = http_url(issuer) else { return Vec::new() };
    vec![
        insert_before_path(&issuer, OAUTH_METADATA),
        insert_before_path(&issuer, OPENID_METADATA),
        append_to_path(&issuer, OPENID_METADATA),
    ]
}

/// Whether many endpoints may lead to this document: it is an issuer's metadata, or that of a whole origin.
pub fn is_shared_document(url: &str) -> bool {
    url.contains(OAUTH_METADATA) || url.contains(OPENID_METADATA) || url.ends_with(RESOURCE_METADATA)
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
