//! The fields that a log can have, and how each is found in a JSON object or under a table's header.

use std::{borrow::Cow, collections::BTreeMap};

use census_catalogue::text::trim_value;
use census_model::json::Json;

census_model::vocabulary! {
    /// A fact about a request.
    Field {
        Time = "time": "when it came",
        Address = "address": "the client's address",
        UserAgent = "user_agent": "its User-Agent header",
        Method = "method": "the HTTP method",
        Path = "path": "the path or the whole URL",
        Request = "request": "the request line, from which a missing method and path are read",
        Status = "status": "the HTTP status of the answer",
        Accept = "accept": "its Accept header",
        RpcMethod = "rpc_method": "the JSON-RPC method",
        Body = "body": "the request's body, of which only the JSON-RPC method is read",
        Session = "session": "its Mcp-Session-Id header",
        ProtocolVersion = "protocol_version": "its MCP-Protocol-Version header",
        Own = "own": "whether the request was the operator's own",
    }
}

impl Field {
    /// In order of preference: plain names and nginx's variables, then Caddy's, then those of Cloudflare Logpush.
    const fn usual_names(self) -> &'static [&'static str] {
        match self {
            Self::Time => &["time", "timestamp", "ts", "time_iso8601", "time_local", "msec", "EdgeStartTimestamp"],
            Self::Address => &[
                "address",
                "client_ip",
                "ip",
                "remote_addr",
                "request.client_ip",
                "request.remote_ip",
                "request.remote_addr",
            ],
            Self::UserAgent => {
                &["user_agent", "ua", "http_user_agent", "request.headers.user-agent", "ClientRequestUserAgent"]
            }
            Self::Method => &["http_method", "request_method", "method", "request.method", "ClientRequestMethod"],
            Self::Path => {
                &["path", "request_uri", "uri", "url", "request.uri", "ClientRequestURI", "ClientRequestPath"]
            }
            Self::Request => &["request"],
            Self::Status => &["status", "status_code", "EdgeResponseStatus"],
            Self::Accept => &["accept", "http_accept", "request.headers.accept", "RequestHeaders.accept"],
            Self::RpcMethod => &[
                "rpc_method",
                "mcp_method",
                "http_mcp_method",
                "request.headers.mcp-method",
                "RequestHeaders.mcp-method",
            ],
            Self::Body => &["request_body", "body"],
            Self::Session => &[
                "session",
                "session_id",
                "mcp_session_id",
                "http_mcp_session_id",
                "request.headers.mcp-session-id",
                "RequestHeaders.mcp-session-id",
            ],
            Self::ProtocolVersion => &[
                "protocol_version",
                "mcp_protocol_version",
                "http_mcp_protocol_version",
                "request.headers.mcp-protocol-version",
                "RequestHeaders.mcp-protocol-version",
            ],
            Self::Own => &["own", "is_self"],
        }
    }
}

const FIELD_COUNT: usize = Field::ALL.len();
/// The ways in which logs write that there was no value. `\N` is a database's.
const BLANKS: [&str; 7] = ["", "-", "null", "none", "n/a", "na", "\\n"];

/// One row's values, by field. `None` if the row has no such column.
#[derive(Default)]
pub(super) struct Values<'a>([Option<Cow<'a, str>>; FIELD_COUNT]);

impl<'a> Values<'a> {
    pub fn set(&mut self, field: Field, value: impl Into<Cow<'a, str>>) {
        self.0[field as usize] = Some(value.into());
    }

    /// Takes a missing method and path from a request line such as `GET /mcp HTTP/1.1`.
    pub fn with_request_line(mut self) -> Self {
        let Some((method, rest)) = self.get(Field::Request).and_then(|line| line.split_once(' ')) else { return self };
        // Scanners send bytes that are no request, and servers log those too.
        if !method.bytes().all(|byte| byte.is_ascii_uppercase()) {
            return self;
        }
        let target = rest.split(' ').next().unwrap_or_default();
        for (field, value) in [(Field::Method, method.to_owned()), (Field::Path, target.to_owned())] {
            if self.get(field).is_none() {
                self.set(field, value);
            }
        }
        self
    }

    pub fn has_column(&self, field: Field) -> bool {
        self.0[field as usize].is_some()
    }

    /// `None` if the column is absent or the value is blank.
    pub fn get(&self, field: Field) -> Option<&str> {
        let value = trim_value(self.0[field as usize].as_deref()?);
        if BLANKS.iter().any(|blank| value.eq_ignore_ascii_case(blank)) { None } else { Some(value) }
    }
}

/// The names that the user gave, in place of the usual ones.
#[derive(Default)]
pub struct Columns(pub BTreeMap<Field, String>);

impl Columns {
    /// What `look_up` finds under the first of the field's names.
    fn find<T>(&self, field: Field, look_up: impl Fn(&str) -> Option<T>) -> Option<T> {
        match self.0.get(&field) {
            Some(name) => look_up(name),
            None => field.usual_names().iter().filter(|name| !self.is_taken(name)).find_map(|name| look_up(name)),
        }
    }

    /// After `--column rpc_method=method`, that column is not the HTTP method too.
    fn is_taken(&self, name: &str) -> bool {
        self.0.values().any(|taken| is_same_name(taken, name))
    }

    pub(super) fn values_in<'a>(&self, object: Json<'a>) -> Values<'a> {
        let members: Vec<_> = object.members().collect();
        let mut values = Values::default();
        for &field in Field::ALL {
            values.0[field as usize] = self.find(field, |name| member_at(&members, name)).map(text_of);
        }
        values.with_request_line()
    }

    /// `None` unless the cells are a header, with a column for the path, the request line or for the JSON-RPC method.
    pub(super) fn positions_in(&self, cells: &[String]) -> Option<Positions> {
        let position = |field| self.find(field, |name| cells.iter().position(|cell| is_same_name(cell, name)));
        if [Field::Path, Field::Request, Field::RpcMethod].into_iter().all(|field| position(field).is_none()) {
            return None;
        }
        Some(Positions(std::array::from_fn(|index| position(Field::ALL[index]))))
    }
}

/// The column of each field in a table's rows.
pub(super) struct Positions([Option<usize>; FIELD_COUNT]);

impl Positions {
    pub fn values<'a>(&self, cells: &'a [String]) -> Values<'a> {
        let cell = |column: usize| Cow::Borrowed(cells.get(column).map_or("", String::as_str));
        Values(self.0.map(|position| position.map(cell))).with_request_line()
    }
}

/// A string's text, or any other value's JSON. Some servers write each header as a list, whose first item counts.
fn text_of(value: Json<'_>) -> Cow<'_, str> {
    let first = if value.is_array() { value.items().next() } else { Some(value) };
    match first {
        Some(value) => value.as_str().unwrap_or(Cow::Borrowed(value.text())),
        None => Cow::Borrowed(""),
    }
}

/// The member at a dotted path. A key may itself hold dots, so each dot is tried as a step down.
fn member_at<'a>(members: &[(Cow<'a, str>, Json<'a>)], path: &str) -> Option<Json<'a>> {
    let last_named = |name| members.iter().rev().find(|(key, _)| is_same_name(key, name)).map(|(_, value)| *value);
    if let Some(value) = last_named(path) {
        return Some(value);
    }
    path.match_indices('.').find_map(|(dot, _)| {
        let nested: Vec<_> = last_named(&path[..dot])?.members().collect();
        member_at(&nested, &path[dot + 1..])
    })
}

/// `User-Agent`, `userAgent` and `user_agent` are one name.
fn is_same_name(a: &str, b: &str) -> bool {
    significant_characters(a).eq(significant_characters(b))
}

fn significant_characters(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(|c| c.is_alphanumeric() || *c == '.').map(|c| c.to_ascii_lowercase())
}
