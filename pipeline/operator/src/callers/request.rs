//! One request of a log, with nothing left in it that the report may not show.

use std::net::IpAddr;

use census_model::{Timestamp, json::Json};
use jiff::{civil::DateTime, tz::TimeZone};

use super::{Field, Flaw, Key, address, columns::Values};

const LONGEST_TEXT: usize = 200;
const FIRST_MODERN: &str = "2026-07-28";

pub(super) struct Request {
    pub time: Option<Timestamp>,
    pub ip: Option<IpAddr>,
    pub address: Option<u64>,
    pub agent: String,
    pub method: Option<String>,
    pub path: String,
    pub status: Option<u16>,
    pub rpc_method: Option<String>,
    pub session: Option<u64>,
    pub states_modern_version: bool,
    /// `Some` for a GET that accepts an event stream, to whether it ranks JSON higher.
    pub stream: Option<bool>,
    pub is_marked_own: bool,
}

impl Request {
    pub fn read(values: &Values<'_>, key: &Key) -> Result<Self, Flaw> {
        let in_body = || {
            let body = Json::parse(values.get(Field::Body)?).ok()?;
            Some(body.items().next().unwrap_or(body).string("method")?.into_owned())
        };
        let rpc_method = values.get(Field::RpcMethod).map(str::to_owned).or_else(in_body);
        let path = values.get(Field::Path);
        if path.is_none() && rpc_method.is_none() {
            return Err(Flaw::NoRequest);
        }
        let method = values.get(Field::Method).map(str::to_ascii_uppercase);
        let is_token = |method: &String| method.len() <= 20 && method.bytes().all(|it| it.is_ascii_alphabetic());
        if !method.iter().all(is_token) {
            return Err(Flaw::BadMethod);
        }
        let written = values.get(Field::Address);
        let ip = written.and_then(address::parse);
        let canonical = ip.map(|ip| ip.to_string());
        // Some clients name their own address, or a URL with a query, in what they send.
        let shown = |text: &str| {
            let text = canonical.iter().fold(without_queries(text), |text, ip| text.replace(ip, "ADDRESS"));
            text.chars().take(LONGEST_TEXT).collect::<String>()
        };
        Ok(Self {
            time: values.get(Field::Time).and_then(time),
            ip,
            address: canonical.as_deref().or(written).map(|address| key.hash(address)),
            agent: shown(values.get(Field::UserAgent).unwrap_or("(no user agent)")),
            path: shown(path.map_or("", path_of)),
            status: values.get(Field::Status).map_or(Ok(None), status)?,
            rpc_method: rpc_method.as_deref().map(shown),
            session: values.get(Field::Session).map(|session| key.hash(session)),
            states_modern_version: values
                .get(Field::ProtocolVersion)
                .is_some_and(|version| version.starts_with('2') && version >= FIRST_MODERN),
            stream: values.get(Field::Accept).filter(|_| method.as_deref() == Some("GET")).and_then(prefers_json),
            is_marked_own: values.get(Field::Own).is_some_and(|mark| !is_no(mark)),
            method,
        })
    }

    pub fn is_refused(&self) -> bool {
        self.status.is_some_and(|status| status >= 400)
    }
}

/// Any other mark means yes, since it may be a token of the operator's. Spreadsheets save `false` in their own language.
fn is_no(mark: &str) -> bool {
    const NO: &str = "0 0.0 0,0 false no f n off falsch faux falso onwaar falsk falskt usann epätosi fałsz nepravda \
                      hamis yanliş ложь";
    let mark = mark.to_lowercase();
    NO.split(' ').any(|no| no == mark)
}

/// Proxies write 0 where the client left before any answer.
fn status(text: &str) -> Result<Option<u16>, Flaw> {
    match text.split(' ').next().unwrap_or(text).replace(',', ".").parse::<f64>() {
        Ok(0.0) => Ok(None),
        Ok(status @ 100.0..600.0) if status.fract() == 0.0 => Ok(Some(status as u16)),
        _ => Err(Flaw::BadStatus),
    }
}

fn path_of(target: &str) -> &str {
    let target = target.split(['?', '#', ';']).next().unwrap_or_default();
    match target.split_once("://").filter(|_| !target.starts_with('/')) {
        Some((_, rest)) => rest.find('/').map_or("/", |at| &rest[at..]),
        None => target,
    }
}

fn without_queries(text: &str) -> String {
    let mut pieces = text.split('?');
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |kept, piece| kept + piece.find([' ', ')']).map_or("", |end| &piece[end..]))
}

/// `None` unless the header names event streams.
fn prefers_json(accept: &str) -> Option<bool> {
    let accept = accept.to_ascii_lowercase();
    let weight = |wanted: &str| {
        let range = accept.split(',').find(|range| range.split(';').next().map(str::trim) == Some(wanted))?;
        Some(range.split(';').find_map(|part| part.trim().strip_prefix("q=")?.parse::<f32>().ok()).unwrap_or(1.0))
    };
    let stream = weight("text/event-stream").filter(|weight| *weight > 0.0)?;
    Some(weight("application/json").is_some_and(|json| json > stream))
}

/// RFC 3339, the common log format, or a count since 1970. No form in which day and month could be swapped is read.
fn time(text: &str) -> Option<Timestamp> {
    if let Ok(count) = text.parse::<f64>() {
        // Seconds, then milli-, micro- and nanoseconds: only one of them falls in the years 2001 to 2286.
        let millis = [1e3, 1.0, 1e-3, 1e-6].map(|scale| count * scale).into_iter().find(|it| (1e12..1e13).contains(it));
        return Some(Timestamp::from_millis(millis?.round() as i64));
    }
    let text = text.trim_matches(['[', ']']).trim_end_matches(" UTC");
    let moment = text
        .parse::<jiff::Timestamp>()
        .or_else(|_| jiff::Timestamp::strptime("%d/%b/%Y:%H:%M:%S %z", text))
        .or_else(|_| TimeZone::UTC.to_timestamp(text.parse::<DateTime>()?));
    Some(Timestamp::from_millis(moment.ok()?.as_millisecond()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_read_in_every_form_that_is_not_ambiguous() {
        let forms = "2026-09-25T09:07:20+02:00|2026-09-25 07:07:20|[25/Sep/2026:07:07:20 +0000]|1790320040|\
                     1790320040000|1790320040000000000";
        for text in forms.split('|') {
            assert_eq!(time(text).map(Timestamp::to_the_second).as_deref(), Some("2026-09-25T07:07:20Z"), "{text}");
        }
        assert_eq!(["01/02/2026 10:00", "46290.3", "NaN"].map(time), [None; 3]);
    }

    #[test]
    fn false_is_no_mark_in_any_spreadsheet() {
        assert_eq!(["FALSE", "FALSCH", "ЛОЖЬ", "YANLIŞ", "0,0"].map(is_no), [true; 5]);
        assert_eq!(["TRUE", "WAHR", "1", "our-token"].map(is_no), [false; 4]);
    }

    #[test]
    fn accept_is_ranked_by_weight() {
        let headers =
            ["text/event-stream", "application/json, Text/Event-Stream; q=0.9", "text/event-stream;q=0", "*/*"];
        assert_eq!(headers.map(prefers_json), [Some(false), Some(true), None, None]);
    }
}
