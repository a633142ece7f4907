//! Makes a request of a row's values, with nothing left in it that the report may not show.

use std::net::IpAddr;

use census_model::{Timestamp, json::Json, token::looks_like_token};
use jiff::{civil::DateTime, tz::TimeZone};

use super::{Field, Flaw, Key, address, columns::Values};

const MAX_TEXT_CHARACTERS: usize = 200;
const MAX_METHOD_BYTES: usize = 20;
const FIRST_MODERN_VERSION: &str = "2026-07-28";

pub(super) struct Request {
    pub time: Option<Timestamp>,
    /// Only for comparing with the operator's own ranges.
    pub ip: Option<IpAddr>,
    /// The keyed hash of the address.
    pub address: Option<u64>,
    pub agent: String,
    pub method: Option<String>,
    pub path: String,
    pub status: Option<u16>,
    pub rpc_method: Option<String>,
    /// The keyed hash of the session id.
    pub session: Option<u64>,
    pub states_modern_version: bool,
    pub stream_open: Option<StreamOpen>,
    pub is_marked_own: bool,
}

/// A GET that accepts an event stream.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct StreamOpen {
    pub ranks_json_higher: bool,
}

impl Request {
    pub fn read(values: &Values<'_>, key: &Key) -> Result<Self, Flaw> {
        let rpc_method = rpc_method(values);
        let target = values.get(Field::Path);
        if target.is_none() && rpc_method.is_none() {
            return Err(Flaw::NoRequest);
        }
        let method = values.get(Field::Method).map(parse_method).transpose()?;
        let status = values.get(Field::Status).map_or(Ok(None), parse_status)?;
        let is_marked_own = values.get(Field::Own).map_or(Ok(false), parse_own_mark)?;
        let stream_open = match method.as_deref() {
            Some("GET") => values.get(Field::Accept).and_then(stream_open),
            _ => None,
        };
        let written_address = values.get(Field::Address);
        let ip = written_address.and_then(address::parse);
        let canonical_address = ip.map(|ip| ip.to_string());
        let redact = |text: &str| redacted(text, canonical_address.as_deref());
        Ok(Self {
            time: values.get(Field::Time).and_then(parse_time),
            ip,
            address: canonical_address.as_deref().or(written_address).map(|address| key.hash(address)),
            agent: redact(values.get(Field::UserAgent).unwrap_or("(no user agent)")),
            method,
            path: redact(&without_tokens(target.map_or("", path_of))),
            status,
            rpc_method: rpc_method.as_deref().map(redact),
            session: values.get(Field::Session).map(|session| key.hash(session)),
            states_modern_version: values.get(Field::ProtocolVersion).is_some_and(is_modern_version),
            stream_open,
            is_marked_own,
        })
    }

    pub fn is_refused(&self) -> bool {
        self.status.is_some_and(|status| status >= 400)
    }
}

/// From its own column, or else from the body. Of a batch, the first.
fn rpc_method(values: &Values<'_>) -> Option<String> {
    if let Some(method) = values.get(Field::RpcMethod) {
        return Some(method.to_owned());
    }
    let body = Json::parse(values.get(Field::Body)?).ok()?;
    let message = body.items().next().unwrap_or(body);
    Some(message.string("method")?.into_owned())
}

fn parse_method(text: &str) -> Result<String, Flaw> {
    if text.len() > MAX_METHOD_BYTES || !text.bytes().all(|byte| byte.is_ascii_alphabetic()) {
        return Err(Flaw::BadMethod);
    }
    Ok(text.to_ascii_uppercase())
}

/// Takes `404`, `404 Not Found` and a spreadsheet's `404.0`. Proxies write 0 where the client left before any answer.
fn parse_status(text: &str) -> Result<Option<u16>, Flaw> {
    let number = text.split(' ').next().unwrap_or(text);
    match number.replace(',', ".").parse::<f64>() {
        Ok(0.0) => Ok(None),
        Ok(status @ 100.0..600.0) if status.fract() == 0.0 => Ok(Some(status as u16)),
        _ => Err(Flaw::BadStatus),
    }
}

/// A boolean as servers, databases and data frames write it. A wrong guess would move the request into or out of every
/// figure, so anything else makes the line unreadable.
fn parse_own_mark(text: &str) -> Result<bool, Flaw> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "t" | "yes" | "on" | "1" | "1.0" => Ok(true),
        "false" | "f" | "no" | "off" | "0" | "0.0" => Ok(false),
        _ => Err(Flaw::BadOwn),
    }
}

/// Versions are dates, so they sort as text. A word such as `draft` would sort after all of them.
fn is_modern_version(version: &str) -> bool {
    version.starts_with('2') && version >= FIRST_MODERN_VERSION
}

/// The path of a request target or of a whole URL, without parameters or a query.
fn path_of(target: &str) -> &str {
    let target = target.split(['?', '#', ';']).next().unwrap_or_default();
    if target.starts_with('/') {
        return target;
    }
    match target.split_once("://") {
        Some((_, rest)) => rest.find('/').map_or("/", |start| &rest[start..]),
        None => target,
    }
}

/// Some servers take a segment of the path as the credential.
fn without_tokens(path: &str) -> String {
    let segments = path.split('/').map(|segment| if looks_like_token(segment) { "TOKEN" } else { segment });
    segments.collect::<Vec<_>>().join("/")
}

/// Some clients name their own address, or a URL with a query, in what they send.
fn redacted(text: &str, address: Option<&str>) -> String {
    let mut text = without_queries(text);
    if let Some(address) = address {
        text = text.replace(address, "ADDRESS");
    }
    text.chars().take(MAX_TEXT_CHARACTERS).collect()
}

/// In free text, a query runs from its `?` to the next space or closing bracket.
fn without_queries(text: &str) -> String {
    let mut pieces = text.split('?');
    let mut kept = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        if let Some(query_end) = piece.find([' ', ')']) {
            kept.push_str(&piece[query_end..]);
        }
    }
    kept
}

/// `None` unless the `Accept` header takes event streams by name.
fn stream_open(accept: &str) -> Option<StreamOpen> {
    let accept = accept.to_ascii_lowercase();
    let stream = weight_of("text/event-stream", &accept).filter(|weight| *weight > 0.0)?;
    let ranks_json_higher = weight_of("application/json", &accept).is_some_and(|json| json > stream);
    Some(StreamOpen { ranks_json_higher })
}

/// The `q` of a media type in an `Accept` header. `None` if the header does not name the type.
fn weight_of(media_type: &str, accept: &str) -> Option<f32> {
    let range = accept.split(',').find(|range| range.split(';').next().map(str::trim) == Some(media_type))?;
    let weight = range.split(';').find_map(|parameter| parameter.trim().strip_prefix("q=")?.parse().ok());
    Some(weight.unwrap_or(1.0))
}

/// RFC 3339, the common log format, or a count since 1970. No form in which day and month could be swapped is read.
fn parse_time(text: &str) -> Option<Timestamp> {
    if let Ok(count) = text.parse::<f64>() {
        return since_1970(count);
    }
    let text = text.trim_matches(['[', ']']).trim_end_matches(" UTC");
    let moment = text
        .parse::<jiff::Timestamp>()
        .or_else(|_| jiff::Timestamp::strptime("%d/%b/%Y:%H:%M:%S %z", text))
        .or_else(|_| TimeZone::UTC.to_timestamp(text.parse::<DateTime>()?));
    Some(Timestamp::from_millis(moment.ok()?.as_millisecond()))
}

/// Seconds, or milli-, micro- or nanoseconds: only one of these readings falls in the years 2001 to 2286.
fn since_1970(count: f64) -> Option<Timestamp> {
    let readings = [count * 1e3, count, count * 1e-3, count * 1e-6];
    let millis = readings.into_iter().find(|millis| (1e12..1e13).contains(millis))?;
    Some(Timestamp::from_millis(millis.round() as i64))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_read_in_every_form_that_is_not_ambiguous() {
        let forms = [
            "2026-09-25T09:07:20+02:00",
            "2026-09-25 07:07:20",
            "[25/Sep/2026:07:07:20 +0000]",
            "1790320040",
            "1790320040000",
            "1790320040000000000",
        ];
        for text in forms {
            assert_eq!(parse_time(text).unwrap().to_the_second(), "2026-09-25T07:07:20Z", "{text}");
        }
        assert_eq!(["01/02/2026 10:00", "46290.3", "NaN"].map(parse_time), [None; 3]);
    }

    #[test]
    fn accept_is_ranked_by_weight() {
        assert_eq!(stream_open("text/event-stream"), Some(StreamOpen { ranks_json_higher: false }));
        let ranked = stream_open("application/json, Text/Event-Stream; q=0.9");
        assert_eq!(ranked, Some(StreamOpen { ranks_json_higher: true }));
        assert_eq!(stream_open("text/event-stream;q=0"), None);
        assert_eq!(stream_open("*/*"), None);
    }
}
