//! What a log can say of a request, and under which names.

use std::{borrow::Cow, collections::BTreeMap};

use census_catalogue::text::bare;
use census_model::json::Json;

census_model::vocabulary! {
    /// A fact about a request.
    Field {
        Time = "time": "when it came",
        Address = "address": "the client's address",
        UserAgent = "user_agent": "its User-Agent header",
        Method = "method": "the HTTP method",
        Path = "path": "the path or the whole URL",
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
    /// In order of preference. Most of the others are nginx's.
    const fn usual_names(self) -> &'static [&'static str] {
        match self {
            Self::Time => &["time", "timestamp", "ts", "time_iso8601", "time_local"],
            Self::Address => &["address", "client_ip", "ip", "remote_addr"],
            Self::UserAgent => &["user_agent", "ua", "http_user_agent"],
            Self::Method => &["http_method", "request_method", "method"],
            Self::Path => &["path", "request_uri", "uri", "url"],
            Self::Status => &["status", "status_code"],
            Self::Accept => &["accept", "http_accept"],
            Self::RpcMethod => &["rpc_method", "mcp_method", "http_mcp_method"],
            Self::Body => &["request_body", "body"],
            Self::Session => &["session", "session_id", "mcp_session_id", "http_mcp_session_id"],
            Self::ProtocolVersion => &["protocol_version", "mcp_protocol_version", "http_mcp_protocol_version"],
            Self::Own => &["own", "is_self"],
        }
    }
}

const FIELDS: usize = Field::ALL.len();

/// One line's values, by field. `None` if the line has no such column.
#[derive(Default)]
pub(super) struct Values<'a>([Option<Cow<'a, str>>; FIELDS]);

impl Values<'_> {
    pub fn has(&self, field: Field) -> bool {
        self.0[field as usize].is_some()
    }

    /// `None` also for the ways in which logs write that there was no value.
    pub fn get(&self, field: Field) -> Option<&str> {
        let is_blank =
            |value: &str| ["", "-", "null", "none", "n/a", "na", "\\n"].iter().any(|it| value.eq_ignore_ascii_case(it));
        self.0[field as usize].as_deref().map(bare).filter(|value| !is_blank(value))
    }
}

/// The names that the user gave, in place of the usual ones.
#[derive(Default)]
pub struct Columns(pub BTreeMap<Field, String>);

impl Columns {
    fn find<T>(&self, field: Field, mut named: impl FnMut(&str) -> Option<T>) -> Option<T> {
        match self.0.get(&field) {
            Some(name) => named(name),
            None => field.usual_names().iter().filter(|name| !self.is_taken(name)).find_map(|name| named(name)),
        }
    }

    /// After `--column rpc_method=method`, that column is not the HTTP method too.
    fn is_taken(&self, name: &str) -> bool {
        self.0.values().any(|taken| is_same(taken, name))
    }

    pub(super) fn of_object<'a>(&self, object: Json<'a>) -> Values<'a> {
        let members: Vec<_> = object.members().collect();
        Values(std::array::from_fn(|index| {
            let value = self.find(Field::ALL[index], |name| member(&members, name))?;
            // Some servers write each header as a list.
            let value = if value.is_array() { value.items().next() } else { Some(value) };
            Some(value.map_or(Cow::Borrowed(""), |value| value.as_str().unwrap_or(Cow::Borrowed(value.text()))))
        }))
    }

    /// `None` unless the cells are a header.
    pub(super) fn of_header(&self, cells: &[String]) -> Option<Places> {
        let place = |field| self.find(field, |name| cells.iter().position(|cell| is_same(cell, name)));
        (place(Field::Path).or(place(Field::RpcMethod)))
            .map(|_| Places(std::array::from_fn(|index| place(Field::ALL[index]))))
    }
}

/// Where each field is in a table's rows.
pub(super) struct Places([Option<usize>; FIELDS]);

impl Places {
    pub fn values<'a>(&self, cells: &'a [String]) -> Values<'a> {
        Values(self.0.map(|place| Some(Cow::Borrowed(cells.get(place?).map_or("", String::as_str)))))
    }
}

/// A key may itself hold dots, so each dot is tried as a step down.
fn member<'a>(members: &[(Cow<'a, str>, Json<'a>)], path: &str) -> Option<Json<'a>> {
    let named = |name| members.iter().rev().find(|(key, _)| is_same(key, name)).map(|(_, value)| *value);
    named(path).or_else(|| {
        let mut dots = path.match_indices('.');
        dots.find_map(|(at, _)| member(&named(&path[..at])?.members().collect::<Vec<_>>(), &path[at + 1..]))
    })
}

/// `User-Agent`, `userAgent` and `user_agent` are one name.
fn is_same(a: &str, b: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = char> {
        name.chars().filter(|c| c.is_alphanumeric() || *c == '.').map(|c| c.to_ascii_lowercase())
    }
    letters(a).eq(letters(b))
}
