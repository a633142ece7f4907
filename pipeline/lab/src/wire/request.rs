//! Reads requests from a socket, and keeps a log of them for tests to look at.

use std::{io, sync::Mutex, time::Instant};

use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncReadExt};
use url::form_urlencoded;

use super::lock;

/// One request that a lab server received.
#[derive(Clone, Debug)]
pub struct Seen {
    /// When the whole request had arrived.
    pub at: Instant,
    /// The `Host` header in lower case, without its port.
    pub host: String,
    /// The HTTP method.
    pub method: String,
    /// The path and query.
    pub target: String,
    /// The JSON-RPC method, if the body names one.
    pub rpc: Option<String>,
    /// The body, if it is a JSON-RPC response: a client's answer to a request of the server's.
    pub answer: Option<Value>,
    /// Every header in the order sent, with names in lower case.
    pub headers: Vec<(String, String)>,
}

impl Seen {
    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        let (_, value) = self.headers.iter().find(|(key, _)| key == name)?;
        Some(value)
    }

    pub(crate) fn header_contains(&self, name: &str, text: &str) -> bool {
        self.header(name).is_some_and(|value| value.contains(text))
    }

    pub(crate) fn bearer_token(&self) -> Option<&str> {
        self.header("authorization")?.strip_prefix("Bearer ")
    }

    pub(crate) fn path(&self) -> &str {
        self.target.split_once('?').map_or(&self.target, |(path, _)| path)
    }

    pub(crate) fn decoded_path(&self) -> String {
        percent_decoded(self.path())
    }

    /// The parts of the path, still encoded.
    pub(crate) fn segments(&self) -> Vec<&str> {
        self.path().split('/').skip(1).collect()
    }

    /// Bodies are read by `Content-Length` only, so the body of such a request is still on the connection.
    pub(crate) fn is_chunked(&self) -> bool {
        self.header("transfer-encoding").is_some()
    }

    pub(crate) fn query(&self) -> Option<&str> {
        self.target.split_once('?').map(|(_, query)| query)
    }

    /// The decoded names and values of the query.
    pub(crate) fn query_pairs(&self) -> form_urlencoded::Parse<'_> {
        form_urlencoded::parse(self.query().unwrap_or_default().as_bytes())
    }

    pub(crate) fn is_robots(&self) -> bool {
        self.path() == "/robots.txt"
    }

    /// Whether `what` is the HTTP method or the JSON-RPC method of this request.
    pub(crate) fn is(&self, what: &str) -> bool {
        self.method == what || self.rpc.as_deref() == Some(what)
    }
}

pub(crate) fn percent_decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// The requests that a server has received, oldest first.
#[derive(Default)]
pub(crate) struct RequestLog(Mutex<Vec<Seen>>);

impl RequestLog {
    pub fn record(&self, seen: &Seen) {
        lock(&self.0).push(seen.clone());
    }

    pub fn requests(&self) -> Vec<Seen> {
        lock(&self.0).clone()
    }
}

/// A request with its body, which a log does not keep.
pub(crate) struct Request {
    pub seen: Seen,
    /// The JSON-RPC id; null for a notification or a body that is not JSON-RPC.
    pub id: Value,
    pub body: Vec<u8>,
}

/// The members of a JSON-RPC message that every handler needs.
#[derive(Default, Deserialize)]
struct Envelope {
    method: Option<String>,
    #[serde(default)]
    id: Value,
}

impl Request {
    pub fn new(method: String, target: String, headers: Vec<(String, String)>, body: Vec<u8>) -> Request {
        let Envelope { method: rpc, id } = serde_json::from_slice(&body).unwrap_or_default();
        let answer = if rpc.is_none() && !id.is_null() { serde_json::from_slice(&body).ok() } else { None };
        let mut seen = Seen { at: Instant::now(), host: String::new(), method, target, rpc, answer, headers };
        let authority = seen.header("host").unwrap_or_default();
        seen.host = authority.split_once(':').map_or(authority, |(host, _)| host).to_ascii_lowercase();
        Request { seen, id, body }
    }

    /// A request as a client would send it. `line` is the method and the target.
    #[cfg(test)]
    pub fn for_test(line: &str, headers: &[(&str, &str)], body: impl Into<Vec<u8>>) -> Request {
        let (method, target) = line.split_once(' ').unwrap();
        let body = body.into();
        let mut headers: Vec<_> = headers.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())).collect();
        headers.push(("content-length".to_owned(), body.len().to_string()));
        Request::new(method.to_owned(), target.to_owned(), headers, body)
    }

    /// The body; null if it is not JSON.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    /// The JSON-RPC `params`, parsed on demand because most answers do not depend on them.
    pub fn params(&self) -> Value {
        match self.json().get_mut("params") {
            Some(params) => params.take(),
            None => Value::Null,
        }
    }

    /// Reads the next request. `buffer` carries bytes over from one request to the next.
    pub async fn read(
        stream: &mut (impl AsyncRead + Unpin),
        buffer: &mut Vec<u8>,
        max_bytes: usize,
    ) -> io::Result<Request> {
        loop {
            if let Some(request) = Request::take_from(buffer)? {
                return Ok(request);
            }
            if buffer.len() > max_bytes {
                return Err(io::Error::other("the request is too large"));
            }
            buffer.reserve(1024);
            if stream.read_buf(buffer).await? == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
    }

    /// Removes the first request from `buffer`, if all of it has arrived.
    fn take_from(buffer: &mut Vec<u8>) -> io::Result<Option<Request>> {
        let mut slots = [httparse::EMPTY_HEADER; 64];
        let mut head = httparse::Request::new(&mut slots);
        let httparse::Status::Complete(body_start) = head.parse(buffer).map_err(io::Error::other)? else {
            return Ok(None);
        };
        let mut headers = Vec::new();
        for header in head.headers.iter() {
            headers.push((header.name.to_ascii_lowercase(), String::from_utf8_lossy(header.value).into_owned()));
        }
        let length: usize = match headers.iter().find(|(name, _)| name == "content-length") {
            Some((_, value)) => value.parse().map_err(io::Error::other)?,
            None => 0,
        };
        let Some(body) = buffer[body_start..].get(..length) else { return Ok(None) };
        let method = head.method.unwrap_or_default();
        let target = head.path.unwrap_or_default();
        let request = Request::new(method.to_owned(), target.to_owned(), headers, body.to_vec());
        buffer.drain(..body_start + length);
        Ok(Some(request))
    }
}
