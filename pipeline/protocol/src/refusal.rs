//! The ways in which a server says no: not you, not a robot, or not now.

use std::time::Duration;

use census_model::{Method, Timestamp, evidence::Exchange, json::Json, row::Reason};

use crate::stream::{BYTE_ORDER_MARK, Shape};

/// The reason that a status and its headers give, whatever error the body adds.
pub(crate) fn by_status(exchange: &Exchange) -> Option<Reason> {
    Some(match exchange.status? {
        _ if is_bot_challenge(exchange) => Reason::BotChallenge,
        401 => Reason::Unauthorized,
        402 => Reason::PaymentRequired,
        403 => Reason::Forbidden,
        407 => Reason::ProxyAuthRequired,
        _ => return None,
    })
}

pub(crate) fn is_bot_challenge(exchange: &Exchange) -> bool {
    const HEADERS: [&str; 3] = ["cf-mitigated", "x-amzn-waf-action", "x-vercel-mitigated"];
    const PAGE_MARKS: [&str; 6] = [
        "<title>just a moment",
        "_cf_chl_opt",
        "attention required! | cloudflare",
        "captcha-delivery.com",
        "_incapsula_resource",
        "vercel security checkpoint",
    ];
    let says_so = |name| exchange.header(name).is_some_and(|action| matches!(action, "challenge" | "captcha"));
    let is_page = || Shape::of(&exchange.received.body.bytes()) == Some(Shape::Markup);
    HEADERS.into_iter().any(says_so)
        || (matches!(exchange.status, Some(403 | 429 | 503))
            && is_page()
            && mentions(&exchange.received.body.text(), &PAGE_MARKS))
}

/// Whether the text of an error asks for a key, a token or a login.
pub(crate) fn asks_for_credential(text: &str) -> bool {
    const PHRASES: [&str; 22] = [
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
    mentions(&text.replace(['_', '-'], " "), &PHRASES)
}

/// Whether an error is about what we did not send, as opposed to a server's trouble with its own credentials.
pub(crate) fn is_a_demand(text: &str) -> bool {
    mentions(text, &["required", "missing", "unauthori", "please"])
}

/// Whether a JSON body that is not JSON-RPC is an error that asks for a credential.
pub(crate) fn is_plain_error_about_credentials(exchange: &Exchange) -> bool {
    let text = exchange.received.body.text();
    let Ok(json) = Json::parse(text.trim_start_matches(BYTE_ORDER_MARK)) else { return false };
    let mut members = json.pick(["error", "error_description", "message", "detail"]);
    members[0] = members[0].or_else(|| json.get("errors")?.items().next());
    let has_error = members[0].is_some_and(|error| !error.is_null() && error.as_bool() != Some(false));
    let mut texts =
        members.into_iter().flatten().filter_map(|member| member.as_str().or_else(|| member.string("message")));
    // A page for unknown paths may well explain where keys are to be had.
    (has_error || matches!(exchange.status, Some(400..500)))
        && exchange.status != Some(404)
        && texts.any(|text| asks_for_credential(&text))
}

fn mentions(text: &str, phrases: &[&str]) -> bool {
    let text = text.to_ascii_lowercase();
    phrases.iter().any(|phrase| text.contains(phrase))
}

/// The wait that a 429 or a 503 asks for, zero if it names none. `None` for any other answer.
pub fn retry_after(exchange: &Exchange) -> Option<Duration> {
    if !matches!(exchange.status, Some(429 | 503)) || is_bot_challenge(exchange) {
        return None;
    }
    let value = exchange.header("retry-after").unwrap_or_default().trim();
    if let Some(seconds) = value.parse::<f64>().ok().filter(|seconds| *seconds >= 0.0) {
        return Some(Duration::from_secs_f64(seconds.min(u32::MAX.into())));
    }
    // A date is measured against the server's own clock where it gives one.
    let now = exchange.header("date").and_then(http_date).unwrap_or(exchange.received.finished());
    Some(http_date(value).map_or(Duration::ZERO, |then| then.since(now)))
}

/// From a `RateLimit` header: the requests that are left, and the time until there are more.
pub fn quota(exchange: &Exchange) -> Option<(u64, Duration)> {
    let stated = exchange.header("ratelimit")?;
    let part = |name| stated.split(';').find_map(|part| part.trim().strip_prefix(name)?.parse::<u64>().ok());
    part("r=").zip(part("t=").map(Duration::from_secs))
}

fn http_date(text: &str) -> Option<Timestamp> {
    let moment = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text).ok()?;
    Some(Timestamp::from_millis(moment.as_millisecond()))
}

/// What manners say to do after an answer.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Manners {
    GoOn,
    /// Send the same request again. The driver's pacing supplies the wait.
    Retry,
    /// The host's turn is over.
    Stop,
}

/// Allows one retry for each request, and one 429 in all.
#[derive(Debug, Default)]
pub(crate) struct Patience {
    has_retried: bool,
    was_limited: bool,
}

impl Patience {
    /// The request got its answer, so the next one may be retried.
    pub fn settle(&mut self) {
        self.has_retried = false;
    }

    pub fn judge(&mut self, exchange: &Exchange, method: &Method) -> Manners {
        let has_retried = std::mem::take(&mut self.has_retried);
        let Some(wait) = retry_after(exchange) else { return Manners::GoOn };
        let is_limited = exchange.status == Some(429);
        if wait > method.limits.longest_wait || (is_limited && (self.was_limited || has_retried)) {
            return Manners::Stop;
        }
        self.was_limited |= is_limited;
        self.has_retried = !has_retried;
        if has_retried { Manners::GoOn } else { Manners::Retry }
    }
}
