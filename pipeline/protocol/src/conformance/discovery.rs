//! Where the documents of authorization and ownership are, as clients look for them.
//!
//! The audit asks for these URLs and the rules look their answers up, so both take them from here.

use url::{Position, Url};

use super::{Answer, Facts};
use crate::{
    authorization::places::{self, NamedMetadata},
    request::Call,
};

pub(super) const REGISTRY_OWNERSHIP_FILE: &str = "/.well-known/mcp-registry-auth";
pub(super) const GLAMA_OWNERSHIP_FILE: &str = "/.well-known/glama.json";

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
        NamedMetadata::in_challenge(challenge)
    }

    /// Where RFC 9728 puts the protected-resource metadata.
    pub(super) fn inserted_metadata_url(&self) -> Option<String> {
        Some(places::inserted_metadata_url(self.endpoint()?))
    }

    /// Where some callers look for it.
    pub(super) fn appended_metadata_url(&self) -> Option<String> {
        Some(places::appended_metadata_url(self.endpoint()?))
    }

    /// Where a client looks for it, in order.
    pub(super) fn metadata_urls(&self) -> Vec<String> {
        self.named_metadata().urls(self.endpoint())
    }

    /// The first of `urls` that gave a JSON object.
    pub(super) fn first_document(&self, urls: &[String]) -> Option<&Answer> {
        urls.iter().filter_map(|url| self.document_answer(url)).find(|answer| answer.is_document())
    }

    /// The first authorization server that the protected-resource metadata names.
    pub(super) fn issuer(&self) -> Option<String> {
        self.first_document(&self.metadata_urls())?.read_document(places::first_issuer)?
    }

    /// Where a client looks for that server's metadata, in order.
    pub(super) fn issuer_urls(&self) -> Vec<String> {
        self.issuer().as_deref().map(places::issuer_urls).unwrap_or_default()
    }
}
