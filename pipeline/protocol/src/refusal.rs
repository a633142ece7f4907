//! Recognizes an answer that turns the census away for want of a credential.
//!
//! Every status and phrase that gives such a reason is here. `signatures` knows the answers that only look like one.

use census_model::{evidence::Exchange, json::Json, row::Reason};

use crate::stream::BYTE_ORDER_MARK;

/// In the text of an error. In lower case, with spaces for hyphens and underscores.
const CREDENTIAL_PHRASES: [&str; 22] = [
    "api key",
    "apikey",
    "unauthorized",
    "unauthorised",
    "authenticat",
    "authorization",
    "not authorized",
    "auth required",
    "credential",
    "bearer",
    "oauth",
    "access token",
    "auth token",
    "api token",
    "invalid token",
    "missing token",
    "token required",
    "token is required",
    "login required",
    "please log in",
    "please sign in",
    "sign in required",
];

const DEMAND_PHRASES: [&str; 4] = ["required", "missing", "unauthori", "please"];

/// The reason that a status gives, whatever error the body adds.
pub(crate) fn by_status(exchange: &Exchange) -> Option<Reason> {
    match exchange.status? {
        401 => Some(Reason::Unauthorized),
        402 => Some(Reason::PaymentRequired),
        403 => Some(Reason::Forbidden),
        407 => Some(Reason::ProxyAuthRequired),
        _ => None,
    }
}

/// Whether the text of an error speaks of a key, a token or a login.
pub(crate) fn mentions_credential(text: &str) -> bool {
    mentions(&text.replace(['_', '-'], " "), &CREDENTIAL_PHRASES)
}

/// Whether an error is about what we did not send, as opposed to a server's trouble with its own credentials.
pub(crate) fn is_demand(text: &str) -> bool {
    mentions(text, &DEMAND_PHRASES)
}

/// Whether a JSON body that is not JSON-RPC is an error that asks for a credential.
pub(crate) fn is_plain_error_about_credentials(exchange: &Exchange) -> bool {
    // A page for unknown paths may well explain where keys are to be had.
    if exchange.status == Some(404) {
        return false;
    }
    let text = exchange.received.body.text();
    let Ok(json) = Json::parse(text.trim_start_matches(BYTE_ORDER_MARK)) else { return false };
    let [error, description, message, detail] = json.pick(["error", "error_description", "message", "detail"]);
    let error = error.or_else(|| json.get("errors")?.items().next());
    let has_error = error.is_some_and(|error| !error.is_null() && error.as_bool() != Some(false));
    if !has_error && !matches!(exchange.status, Some(400..500)) {
        return false;
    }
    let members = [error, description, message, detail].into_iter().flatten();
    let mut texts = members.filter_map(|member| member.as_str().or_else(|| member.string("message")));
    texts.any(|text| mentions_credential(&text))
}

fn mentions(text: &str, phrases: &[&str]) -> bool {
    let text = text.to_ascii_lowercase();
    phrases.iter().any(|phrase| text.contains(phrase))
}
