//! Whether a client that is refused can find out how to sign in.

use census_model::{Method, json::Json, text::one_line};
use url::Url;

use crate::conformance::{
    Decided, Judgement, Level, Rule,
    discovery::bearer_parameter,
    facts::{Facts, Key, Seen},
};

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "auth-challenge",
        since: Method::V1,
        level: Level::Must,
        about: "a 401 has a WWW-Authenticate challenge",
        source: "RFC 9110, section 15.5.2",
        fix: "Send WWW-Authenticate: Bearer, with resource_metadata if you use OAuth.",
        judge: challenge,
    },
    Rule {
        id: "auth-discovery",
        since: Method::V1,
        level: Level::Should,
        about: "a server that wants a credential has protected-resource metadata",
        source: "MCP 2026-07-28, Authorization, Protocol Requirements",
        fix: "Serve RFC 9728 metadata, and name it in the challenge. Without it, users must paste a key by hand.",
        judge: discovery,
    },
    Rule {
        id: "auth-resource-metadata",
        since: Method::V1,
        level: Level::Must,
        about: "that metadata names this resource and an authorization server",
        source: "MCP 2026-07-28, Authorization, Authorization Server Discovery; RFC 9728, section 3.3",
        fix: "Serve a JSON object whose resource is the URL of the endpoint, and whose authorization_servers has an \
            issuer.",
        judge: resource_metadata,
    },
    Rule {
        id: "auth-metadata-inserted",
        since: Method::V1,
        level: Level::Convention,
        about: "the metadata is served with the well-known segment before the path",
        source: "RFC 9728, section 3.1, which callers follow before they are challenged",
        fix: "Serve it at /.well-known/oauth-protected-resource followed by the path of the endpoint.",
        judge: |facts| served_at(facts, 0),
    },
    Rule {
        id: "auth-metadata-appended",
        since: Method::V1,
        level: Level::Convention,
        about: "the metadata is also served with that segment after the path",
        source: super::DIRECTORIES,
        fix: "Serve it there too, or redirect to it.",
        judge: |facts| served_at(facts, 1),
    },
    Rule {
        id: "auth-scope",
        since: Method::V1,
        level: Level::Should,
        about: "the challenge names the scope to ask for",
        source: "MCP 2026-07-28, Authorization, Scope Selection Strategy",
        fix: "Add scope to the challenge.",
        judge: scope,
    },
    Rule {
        id: "auth-server-metadata",
        since: Method::V1,
        level: Level::Must,
        about: "the first authorization server has metadata with its own issuer and its endpoints",
        source: "MCP 2026-07-28, Authorization, Authorization Server Discovery; RFC 8414, section 3.3",
        fix: "Serve RFC 8414 or OpenID metadata over https, with an issuer that is the listed one to the letter.",
        judge: server_metadata,
    },
    Rule {
        id: "auth-pkce",
        since: Method::V1,
        level: Level::Must,
        about: "that authorization server offers PKCE with S256",
        source: "MCP 2026-07-28, Authorization, Security Considerations",
        fix: "List S256 in code_challenge_methods_supported. Clients must refuse to go on without it.",
        judge: pkce,
    },
];

fn refusal(facts: &Facts) -> Result<&Seen, Decided<'_>> {
    if facts.has_credentials {
        facts.answer(&Key::Anonymous)?;
    }
    facts.refusal().ok_or_else(|| Decided::not_applicable("it answered no 401"))
}

/// The document, or `Err` if some place where it could be was not read. `None` if it is nowhere.
fn found_among(facts: &Facts, urls: Vec<String>) -> Result<Option<&Seen>, Decided<'_>> {
    match facts.first_document(urls.clone()) {
        None => urls.into_iter().try_for_each(|url| facts.answer(&Key::Document(url)).map(drop)).map(|()| None),
        found => Ok(found),
    }
}

fn metadata(facts: &Facts) -> Result<&Seen, Decided<'_>> {
    refusal(facts)?;
    found_among(facts, facts.metadata_urls())?
        .ok_or_else(|| Decided::not_applicable("it has no protected-resource metadata"))
}

fn challenge(facts: &Facts) -> Judgement<'_> {
    let seen = refusal(facts)?;
    Ok(Decided::unless(seen.exchange.header("www-authenticate").is_none().then(|| "its 401 has none".to_owned()), seen))
}

fn discovery(facts: &Facts) -> Judgement<'_> {
    let refused = refusal(facts)?;
    Ok(match found_among(facts, facts.metadata_urls())? {
        Some(found) => Decided::unless(None, found),
        None => Decided::unless(
            Some("none is where a client looks".to_owned()),
            first_asked(facts, facts.metadata_urls(), refused),
        ),
    })
}

fn first_asked<'a>(facts: &'a Facts, urls: Vec<String>, otherwise: &'a Seen) -> &'a Seen {
    urls.into_iter().find_map(|url| facts.seen(&Key::Document(url))).unwrap_or(otherwise)
}

fn resource_metadata(facts: &Facts) -> Judgement<'_> {
    let refused = refusal(facts)?;
    let seen = match (found_among(facts, facts.metadata_urls())?, facts.named_metadata()) {
        (None, Some(Err(_))) => {
            return Ok(Decided::unless(Some("the challenge names no absolute URL".to_owned()), refused));
        }
        (None, Some(Ok(url))) => {
            let seen = first_asked(facts, vec![url], refused);
            return Ok(Decided::unless(
                Some(format!("where the challenge leads is no JSON object: {}", seen.summary())),
                seen,
            ));
        }
        _ => metadata(facts)?,
    };
    let resource = seen.document(|it| it.string("resource").map(String::from)).flatten();
    let asked = facts.conversation.first().map(|first| &first.ask.url).into_iter().chain(facts.endpoint());
    let fault = match &resource {
        None => Some("it has no resource".to_owned()),
        Some(resource) if !asked.into_iter().any(|url| covers(resource, url)) => {
            Some(format!("its resource is {}", one_line(resource, 200)))
        }
        Some(_) => facts
            .issuer_urls()
            .is_empty()
            .then(|| "it names no authorization server by an http or https URL".to_owned()),
    };
    Ok(Decided::unless(fault, seen))
}

/// MCP lets a server's origin, or a path above the endpoint, stand for it.
fn covers(resource: &str, endpoint: &Url) -> bool {
    Url::parse(resource).is_ok_and(|resource| {
        let rest = endpoint.path().strip_prefix(resource.path().trim_end_matches('/'));
        resource.origin() == endpoint.origin() && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    })
}

fn served_at(facts: &Facts, spelling: usize) -> Judgement<'_> {
    metadata(facts)?;
    let url = facts.metadata_spellings().unwrap_or_default()[spelling].clone();
    let seen = facts.answer(&Key::Document(url))?;
    let is_metadata = seen.document(|it| it.get("resource").is_some()) == Some(true);
    Ok(Decided::unless((!is_metadata).then(|| seen.summary()), seen))
}

fn scope(facts: &Facts) -> Judgement<'_> {
    metadata(facts)?;
    let seen = refusal(facts)?;
    let scope = seen.exchange.header("www-authenticate").and_then(|header| bearer_parameter(header, "scope"));
    Ok(Decided::unless(scope.is_none().then(|| "its challenge has no scope".to_owned()), seen))
}

fn issuer_metadata(facts: &Facts) -> Result<Option<&Seen>, Decided<'_>> {
    metadata(facts)?;
    facts.issuer_urls().first().ok_or_else(|| Decided::not_applicable("it names no authorization server"))?;
    found_among(facts, facts.issuer_urls())
}

fn server_metadata(facts: &Facts) -> Judgement<'_> {
    let Some(seen) = issuer_metadata(facts)? else {
        let seen = first_asked(facts, facts.issuer_urls(), metadata(facts)?);
        return Ok(Decided::unless(Some("no JSON object is where a client looks".to_owned()), seen));
    };
    let issuer = facts.issuer().unwrap_or_default();
    let needs_tls = facts.endpoint().is_some_and(|url| url.scheme() == "https");
    let fault = |document: Json<'_>| {
        let stated = document.string("issuer").unwrap_or_default();
        if stated != issuer {
            return Some(format!("its issuer is {:?}, and not {:?}", one_line(&stated, 200), one_line(&issuer, 200)));
        }
        let for_browsers = has_code_grant(document).then_some("authorization_endpoint");
        ["issuer", "token_endpoint"].into_iter().chain(for_browsers).find_map(|field| {
            match document.string(field).and_then(|url| Url::parse(&url).ok()) {
                None => Some(format!("it has no URL in {field}")),
                Some(url) => (needs_tls && url.scheme() != "https").then(|| format!("its {field} is not https")),
            }
        })
    };
    Ok(Decided::unless(seen.document(fault).flatten(), seen))
}

fn pkce(facts: &Facts) -> Judgement<'_> {
    let seen = issuer_metadata(facts)?
        .ok_or_else(|| Decided::not_checked("the authorization server has no metadata", None))?;
    if seen.document(has_code_grant) == Some(false) {
        return Err(Decided::not_applicable("it has no authorization code grant"));
    }
    let offers = |document: Json<'_>| {
        let methods = document.get("code_challenge_methods_supported").into_iter().flat_map(Json::items);
        methods.filter_map(Json::as_str).any(|method| method == "S256")
    };
    Ok(Decided::unless((seen.document(offers) != Some(true)).then(|| "it does not list S256".to_owned()), seen))
}

/// RFC 8414 makes that grant the default.
fn has_code_grant(document: Json<'_>) -> bool {
    let grants = document.get("grant_types_supported").filter(|grants| grants.is_array());
    grants.is_none_or(|grants| grants.items().filter_map(Json::as_str).any(|grant| grant == "authorization_code"))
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
}
