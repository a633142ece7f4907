//! Whether a client that is refused can find out how to sign in.

use census_model::{Method, json::Json, text::one_line};
use url::Url;

use super::DIRECTORIES;
use crate::{
    authorization::{bearer_parameter, places::NamedMetadata},
    conformance::{Answer, Decision, Facts, Level, Rule, Test, TestResult, requests::AuditRequest},
};

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "auth-challenge",
        since: Method::V1,
        level: Level::Must,
        about: "a 401 has a WWW-Authenticate challenge",
        source: "RFC 9110, section 15.5.2",
        fix: "Send WWW-Authenticate: Bearer, with resource_metadata if you use OAuth.",
        test: Test::Function(challenge),
    },
    Rule {
        id: "auth-discovery",
        since: Method::V1,
        level: Level::Should,
        about: "a server that wants a credential has protected-resource metadata",
        source: "MCP 2026-07-28, Authorization, Protocol Requirements",
        fix: "Serve RFC 9728 metadata, and name it in the challenge. Without it, users must paste a key by hand.",
        test: Test::Function(discovery),
    },
    Rule {
        id: "auth-resource-metadata",
        since: Method::V1,
        level: Level::Must,
        about: "that metadata names this resource and an authorization server",
        source: "MCP 2026-07-28, Authorization, Authorization Server Discovery; RFC 9728, section 3.3",
        fix: "Serve a JSON object whose resource is the URL of the endpoint, and whose authorization_servers has an \
            issuer.",
        test: Test::Function(resource_metadata),
    },
    Rule {
        id: "auth-metadata-inserted",
        since: Method::V1,
        level: Level::Convention,
        about: "the metadata is served with the well-known segment before the path",
        source: "RFC 9728, section 3.1, which callers follow before they are challenged",
        fix: "Serve it at /.well-known/oauth-protected-resource followed by the path of the endpoint.",
        test: Test::Function(metadata_inserted),
    },
    Rule {
        id: "auth-metadata-appended",
        since: Method::V1,
        level: Level::Convention,
        about: "the metadata is also served with that segment after the path",
        source: DIRECTORIES,
        fix: "Serve it there too, or redirect to it.",
        test: Test::Function(metadata_appended),
    },
    Rule {
        id: "auth-scope",
        since: Method::V1,
        level: Level::Should,
        about: "the challenge names the scope to ask for",
        source: "MCP 2026-07-28, Authorization, Scope Selection Strategy",
        fix: "Add scope to the challenge.",
        test: Test::Function(scope),
    },
    Rule {
        id: "auth-server-metadata",
        since: Method::V1,
        level: Level::Must,
        about: "the first authorization server has metadata with its own issuer and its endpoints",
        source: "MCP 2026-07-28, Authorization, Authorization Server Discovery; RFC 8414, section 3.3",
        fix: "Serve RFC 8414 or OpenID metadata over https, with an issuer that is the listed one to the letter.",
        test: Test::Function(server_metadata),
    },
    Rule {
        id: "auth-pkce",
        since: Method::V1,
        level: Level::Must,
        about: "that authorization server offers PKCE with S256",
        source: "MCP 2026-07-28, Authorization, Security Considerations",
        fix: "List S256 in code_challenge_methods_supported. Clients must refuse to go on without it.",
        test: Test::Function(pkce),
    },
];

fn challenge(facts: &Facts) -> TestResult<'_> {
    let refusal = require_refusal(facts)?;
    if refusal.exchange.header("www-authenticate").is_none() {
        return Ok(Decision::fail(refusal, "its 401 has none"));
    }
    Ok(Decision::pass(refusal))
}

fn discovery(facts: &Facts) -> TestResult<'_> {
    let refusal = require_refusal(facts)?;
    let urls = facts.metadata_urls();
    match find_document(facts, &urls)? {
        Some(metadata) => Ok(Decision::pass(metadata)),
        None => Ok(Decision::fail(first_answer(facts, &urls).unwrap_or(refusal), "none is where a client looks")),
    }
}

fn resource_metadata(facts: &Facts) -> TestResult<'_> {
    let refusal = require_refusal(facts)?;
    if find_document(facts, &facts.metadata_urls())?.is_none() {
        match facts.named_metadata() {
            NamedMetadata::Absent => {}
            NamedMetadata::NotUrl => return Ok(Decision::fail(refusal, "the challenge names no absolute URL")),
            NamedMetadata::At(url) => {
                let answer = facts.document_answer(&url).unwrap_or(refusal);
                let detail = format!("where the challenge leads is no JSON object: {}", answer.summary());
                return Ok(Decision::fail(answer, detail));
            }
        }
    }
    let metadata = require_metadata(facts)?;
    let Some(resource) = metadata.read_document(|document| document.string("resource").map(String::from)).flatten()
    else {
        return Ok(Decision::fail(metadata, "it has no resource"));
    };
    let listed_url = facts.conversation.first().map(|first| first.request.url());
    let is_covered = if facts.method.conforms_to_clients {
        listed_url.is_some_and(|url| covers(&resource, url) && !is_longer(&resource, url))
    } else {
        [listed_url, facts.endpoint()].into_iter().flatten().any(|url| covers(&resource, url))
    };
    if !is_covered {
        return Ok(Decision::fail(metadata, format!("its resource is {}", one_line(&resource, 200))));
    }
    if facts.issuer_urls().is_empty() {
        return Ok(Decision::fail(metadata, "it names no authorization server by an http or https URL"));
    }
    Ok(Decision::pass(metadata))
}

/// MCP lets a server's origin, or a path above the endpoint, stand for it.
fn covers(resource: &str, endpoint: &Url) -> bool {
    let Ok(resource) = Url::parse(resource) else { return false };
    let Some(rest) = endpoint.path().strip_prefix(resource.path().trim_end_matches('/')) else { return false };
    resource.origin() == endpoint.origin() && (rest.is_empty() || rest.starts_with('/'))
}

/// The TypeScript SDK will not sign in to `/mcp` for the resource `/mcp/`.
fn is_longer(resource: &str, endpoint: &Url) -> bool {
    Url::parse(resource).is_ok_and(|resource| resource.path().len() > endpoint.path().len())
}

fn metadata_inserted(facts: &Facts) -> TestResult<'_> {
    serves_metadata_at(facts, facts.inserted_metadata_url())
}

fn metadata_appended(facts: &Facts) -> TestResult<'_> {
    serves_metadata_at(facts, facts.appended_metadata_url())
}

fn serves_metadata_at(facts: &Facts, url: Option<String>) -> TestResult<'_> {
    require_metadata(facts)?;
    let answer = facts.usable_answer(&AuditRequest::Document(url.unwrap_or_default()))?;
    let is_metadata = answer.read_document(|document| document.get("resource").is_some()) == Some(true);
    Ok(Decision::pass_if(is_metadata, answer))
}

fn scope(facts: &Facts) -> TestResult<'_> {
    require_metadata(facts)?;
    let refusal = require_refusal(facts)?;
    let challenge = refusal.exchange.header("www-authenticate").unwrap_or_default();
    if bearer_parameter(challenge, "scope").is_none() {
        return Ok(Decision::fail(refusal, "its challenge has no scope"));
    }
    Ok(Decision::pass(refusal))
}

fn server_metadata(facts: &Facts) -> TestResult<'_> {
    let Some(answer) = issuer_metadata(facts)? else {
        let answer = first_answer(facts, &facts.issuer_urls()).unwrap_or(require_metadata(facts)?);
        return Ok(Decision::fail(answer, "no JSON object is where a client looks"));
    };
    let issuer = facts.issuer().unwrap_or_default();
    let needs_https = facts.endpoint().is_some_and(|url| url.scheme() == "https");
    let fault = answer.read_document(|document| server_metadata_fault(document, &issuer, needs_https)).flatten();
    Ok(Decision::of_fault(fault, answer))
}

fn server_metadata_fault(document: Json<'_>, issuer: &str, needs_https: bool) -> Option<String> {
    let stated = document.string("issuer").unwrap_or_default();
    if stated != issuer {
        return Some(format!("its issuer is {:?}, and not {:?}", one_line(&stated, 200), one_line(issuer, 200)));
    }
    let mut url_fields = vec!["issuer", "token_endpoint"];
    if has_code_grant(document) {
        url_fields.push("authorization_endpoint");
    }
    for field in url_fields {
        let Ok(url) = Url::parse(&document.string(field).unwrap_or_default()) else {
            return Some(format!("it has no URL in {field}"));
        };
        if needs_https && url.scheme() != "https" {
            return Some(format!("its {field} is not https"));
        }
    }
    None
}

fn pkce(facts: &Facts) -> TestResult<'_> {
    let Some(answer) = issuer_metadata(facts)? else {
        return Err(Decision::not_checked("the authorization server has no metadata", None));
    };
    if answer.read_document(has_code_grant) == Some(false) {
        return Err(Decision::not_applicable("it has no authorization code grant"));
    }
    if answer.read_document(offers_s256) != Some(true) {
        return Ok(Decision::fail(answer, "it does not list S256"));
    }
    Ok(Decision::pass(answer))
}

fn offers_s256(document: Json<'_>) -> bool {
    document.get("code_challenge_methods_supported").is_some_and(|methods| lists(methods, "S256"))
}

/// RFC 8414 makes that grant the default.
fn has_code_grant(document: Json<'_>) -> bool {
    match document.get("grant_types_supported") {
        Some(grants) if grants.is_array() => lists(grants, "authorization_code"),
        _ => true,
    }
}

fn lists(array: Json<'_>, wanted: &str) -> bool {
    array.items().filter_map(Json::as_str).any(|item| item == wanted)
}

/// The 401 that a caller with no credential gets.
fn require_refusal(facts: &Facts) -> Result<&Answer, Decision<'_>> {
    if facts.has_credentials {
        facts.usable_answer(&AuditRequest::AnonymousInitialize)?;
    }
    facts.refusal().ok_or_else(|| Decision::not_applicable("it answered no 401"))
}

/// The protected-resource metadata.
fn require_metadata(facts: &Facts) -> Result<&Answer, Decision<'_>> {
    require_refusal(facts)?;
    let metadata = find_document(facts, &facts.metadata_urls())?;
    metadata.ok_or_else(|| Decision::not_applicable("it has no protected-resource metadata"))
}

/// The authorization server's metadata, or `None` if it has none.
fn issuer_metadata(facts: &Facts) -> Result<Option<&Answer>, Decision<'_>> {
    require_metadata(facts)?;
    let urls = facts.issuer_urls();
    if urls.is_empty() {
        return Err(Decision::not_applicable("it names no authorization server"));
    }
    find_document(facts, &urls)
}

/// `None` only if every one of `urls` could be read, and none has a document.
fn find_document<'a>(facts: &'a Facts, urls: &[String]) -> Result<Option<&'a Answer>, Decision<'a>> {
    if let Some(found) = facts.first_document(urls) {
        return Ok(Some(found));
    }
    for url in urls {
        facts.usable_answer(&AuditRequest::Document(url.clone()))?;
    }
    Ok(None)
}

fn first_answer<'a>(facts: &'a Facts, urls: &[String]) -> Option<&'a Answer> {
    urls.iter().find_map(|url| facts.document_answer(url))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_issuer_that_lists_other_grants_is_spared_the_rules_for_browsers() {
        let documents = [
            "{}",
            r#"{"grant_types_supported": ["authorization_code"]}"#,
            r#"{"grant_types_supported": ["client_credentials"]}"#,
        ];
        assert_eq!(documents.map(|text| has_code_grant(Json::parse(text).unwrap())), [true, true, false]);
    }

    #[test]
    fn a_resource_with_a_final_slash_is_longer_than_its_endpoint() {
        let endpoint = Url::parse("https://a.example/mcp").unwrap();
        let resources = ["https://a.example", "https://a.example/mcp", "https://a.example/mcp/"];
        assert_eq!(resources.map(|resource| is_longer(resource, &endpoint)), [false, false, true]);
    }
}
