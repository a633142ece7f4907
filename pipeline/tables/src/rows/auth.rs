//! The table `auth`: how each endpoint that wants a credential says to get one.

use census_model::{columns, json::Json};
use census_protocol::{
    Finding,
    authorization::{Challenge, Metadata, Reached},
};

use super::texts;

columns! {
    pub struct AuthRow {
        /// As in `results`, where its `auth` is `yes`.
        pub endpoint: String,
        /// The first scheme in its `WWW-Authenticate` header, such as `Bearer`.
        pub scheme: Option<String>,
        pub discovery: Reached,
        /// Where its protected-resource metadata was found, or else the place that its challenge names.
        pub resource_metadata_url: Option<String>,
        /// The first authorization server that this metadata names.
        pub issuer: Option<String>,
        /// Whether that server offers dynamic client registration. Null unless its metadata was read.
        pub dcr: Option<bool>,
        /// Whether it takes a client ID metadata document, in the same way.
        pub cimd: Option<bool>,
        /// Those of the resource's metadata, or else of the challenge, or else of the authorization server.
        pub scopes: Option<Vec<String>>,
        /// The PKCE methods that the authorization server states. Empty if it states none, which means no PKCE.
        pub pkce_methods: Option<Vec<String>>,
        /// The grant types that it states.
        pub grant_types: Option<Vec<String>>,
    }
}

impl AuthRow {
    pub fn of(endpoint: &str, finding: &Finding) -> Self {
        let challenge = finding.challenge.as_ref();
        let parameter = |name| challenge?.parameter(name);
        let discovery = finding.discovery.as_ref();
        let resource = discovery.and_then(|discovery| discovery.resource.as_ref());
        let issuer = discovery.and_then(|discovery| discovery.issuer_metadata.as_ref()).map(Metadata::json);
        let scopes_in = |metadata: Option<Json<'_>>| texts(metadata?.get("scopes_supported"));
        let challenged_scopes = || Some(parameter("scope")?.split_whitespace().map(str::to_owned).collect());
        Self {
            endpoint: endpoint.to_owned(),
            scheme: challenge.and_then(Challenge::scheme).map(in_usual_case),
            discovery: discovery.map_or(Reached::NotAsked, |discovery| discovery.reached),
            resource_metadata_url: resource.map(|found| found.url.clone()).or_else(|| parameter("resource_metadata")),
            issuer: discovery.and_then(|discovery| discovery.issuer.clone()),
            dcr: issuer.map(|issuer| issuer.string("registration_endpoint").is_some_and(|url| !url.is_empty())),
            cimd: issuer.map(|issuer| {
                issuer.get("client_id_metadata_document_supported").and_then(Json::as_bool) == Some(true)
            }),
            scopes: scopes_in(resource.map(Metadata::json)).or_else(challenged_scopes).or_else(|| scopes_in(issuer)),
            pkce_methods: issuer
                .map(|issuer| texts(issuer.get("code_challenge_methods_supported")).unwrap_or_default()),
            grant_types: issuer.and_then(|issuer| texts(issuer.get("grant_types_supported"))),
        }
    }
}

/// Case does not count in a scheme, and would split one group of a query into several.
fn in_usual_case(scheme: &str) -> String {
    let usual = ["Bearer", "Basic", "Digest", "DPoP"].into_iter().find(|usual| usual.eq_ignore_ascii_case(scheme));
    usual.unwrap_or(scheme).to_owned()
}
