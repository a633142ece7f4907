//! How a server asks for a credential, and the two documents that say how a client would get one.
//!
//! Only those documents are asked for. Nothing is registered, and no token is requested.

mod header;
pub(crate) mod places;

use census_model::{json::Json, vocabulary};
pub use header::bearer_parameter;
use places::NamedMetadata;
pub use places::is_shared_document;
use url::Url;

use crate::{Miss, ScriptContext, Wanted};

/// An answer with the status 401 or 403.
#[derive(Debug, Clone, PartialEq)]
pub struct Challenge {
    /// After any redirects.
    pub endpoint: Url,
    pub status: u16,
    /// Its `WWW-Authenticate` header.
    pub header: Option<String>,
}

impl Challenge {
    /// That of the header's first challenge, such as `Bearer`.
    pub fn scheme(&self) -> Option<&str> {
        let first_word = self.header.as_deref()?.split([' ', '\t', ',']).find(|word| !word.is_empty())?;
        if first_word.contains('=') { None } else { Some(first_word) }
    }

    pub fn parameter(&self, name: &str) -> Option<String> {
        bearer_parameter(self.header.as_deref()?, name)
    }
}

vocabulary! {
    /// How far the search for the documents of authorization got.
    Reached {
        NotAsked = "not_asked": "no inventory was taken, the refusal was no 401, or the host's quota was spent",
        NotAllowed = "not_allowed": "the address guard, robots.txt, an opt-out or a limit kept a document from being asked for",
        NoResourceMetadata = "no_resource_metadata": "no protected-resource metadata could be read",
        NoIssuerMetadata = "no_issuer_metadata": "that names no authorization server whose own metadata could be read",
        IssuerMetadata = "issuer_metadata": "both documents were read",
    }
}

/// A JSON object that was read.
#[derive(Debug, Clone, PartialEq)]
pub struct Metadata {
    /// Where it was looked for, before any redirect.
    pub url: String,
    text: String,
}

impl Metadata {
    pub fn json(&self) -> Json<'_> {
        Json::parse(&self.text).expect("the text was JSON when it was read")
    }
}

/// What the search found.
#[derive(Debug, Clone, PartialEq)]
pub struct Discovery {
    pub reached: Reached,
    pub resource: Option<Metadata>,
    /// The first that `resource` names.
    pub issuer: Option<String>,
    pub issuer_metadata: Option<Metadata>,
}

/// Looks for the protected-resource metadata, and then for the metadata of its authorization server.
pub async fn discover(context: &ScriptContext<'_>, challenge: &Challenge) -> Discovery {
    let urls = NamedMetadata::in_challenge(challenge.header.as_deref()).urls(Some(&challenge.endpoint));
    let resource = match first_document(context, urls, Reached::NoResourceMetadata).await {
        Ok(resource) => resource,
        Err(reached) => return Discovery { reached, resource: None, issuer: None, issuer_metadata: None },
    };
    let issuer = places::first_issuer(resource.json());
    let urls = issuer.as_deref().map(places::issuer_urls).unwrap_or_default();
    let (reached, issuer_metadata) = match first_document(context, urls, Reached::NoIssuerMetadata).await {
        Ok(metadata) => (Reached::IssuerMetadata, Some(metadata)),
        Err(reached) => (reached, None),
    };
    Discovery { reached, resource: Some(resource), issuer, issuer_metadata }
}

async fn first_document(
    context: &ScriptContext<'_>,
    mut urls: Vec<String>,
    absent: Reached,
) -> Result<Metadata, Reached> {
    // With no path, two of the places are the same.
    urls.dedup();
    let mut reached = absent;
    for url in urls {
        let Ok(parsed) = url.parse() else { continue };
        let document = context.get(parsed, Wanted::WellKnown).await;
        match document.json() {
            Ok(json) if json.is_object() => return Ok(Metadata { url, text: json.text().to_owned() }),
            Err(Miss::Skipped(_)) => reached = Reached::NotAllowed,
            // The other places are on the same host, and would only fail as slowly.
            Err(_) if document.status.is_none() => break,
            _ => {}
        }
    }
    Err(reached)
}
