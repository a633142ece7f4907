//! Reading a request, and the note that is kept of it.

use std::{io, time::Instant};

use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncReadExt};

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
    /// Every header in the order sent, with names in lower case.
    pub headers: Vec<(String, String)>,
}

impl Seen {
    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    pub(crate) fn path(&self) -> &str {
        self.target.split_once('?').map_or(&self.target, |(path, _)| path)
    }

    pub(crate) fn decoded_path(&self) -> String {
        percent_decode_str(self.path()).decode_utf8_lossy().into_owned()
    }

    /// Bodies are read by `Content-Length` only, so the body of such a request is still on the connection.
    pub(crate) fn is_chunked(&self) -> bool {
        self.header("transfer-encoding").is_some()
    }

    pub(crate) fn query(&self) -> Option<&str> {
        self.target.split_once('?').map(|(_, query)| query)
    }

    pub(crate) fn is_robots(&self) -> bool {
        self.path() == "/robots.txt"
    }

    /// Whether `what` is the HTTP method or the JSON-RPC method of this request.
    pub(crate) fn is(&self, what: &str) -> bool {
        self.method == what || self.rpc.as_deref() == Some(what)
    }
}

pub(crate) struct Request {
    pub seen: Seen,
    /// The JSON-RPC id; null for a notification or a body that is not JSON-RPC.
    pub id: Value,
    pub body: Vec<u8>,
}

#[derive(Default, Deserialize)]
struct Envelope {
    method: Option<String>,
    #[serde(default)]
    id: Value,
}

impl Request {
    pub fn new(method: String, target: String, headers: Vec<(String, String)>, body: Vec<u8>) -> Request {
        let Envelope { method: rpc, id } = serde_json::from_slice(&body).unwrap_or_default();
        let mut seen = Seen { at: Instant::now(), host: String::new(), method, target, rpc, headers };
        let authority = seen.header("host").unwrap_or_default();
        seen.host = authority.split_once(':').map_or(authority, |(host, _)| host).to_ascii_lowercase();
        Request { seen, id, body }
    }

    /// A request as a client would send it. `line` is the method and the target.
    #[cfg(test)]
    pub fn made_up(line: &str, headers: &[(&str, &str)], body: impl Into<Vec<u8>>) -> Request {
        let (method, target) = line.split_once(' ').unwrap();
        let body = body.into();
        let mut headers: Vec<_> = headers.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())).collect();
        headers.push(("content-length".to_owned(), body.len().to_string()));
        Request::new(method.to_owned(), target.to_owned(), headers, body)
    }

    /// The JSON-RPC `params`, parsed on demand because most answers do not depend on them.
    pub fn params(&self) -> Value {
        let message = serde_json::from_slice::<Value>(&self.body).ok();
        message.and_then(|mut message| message.get_mut("params").map(Value::take)).unwrap_or_default()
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

    fn take_from(buffer: &mut Vec<u8>) -> io::Result<Option<Request>> {
        let mut slots = [httparse::EMPTY_HEADER; 64];
        let mut head = httparse::Request::new(&mut slots);
        let httparse::Status::Complete(body_start) = head.parse(buffer).map_err(io::Error::other)? else {
            return Ok(None);
        };
        let length = match head.headers.iter().find(|header| header.name.eq_ignore_ascii_case("content-length")) {
            Some(header) => String::from_utf8_lossy(header.value).parse::<usize>().map_err(io::Error::other)?,
            None => 0,
        };
        let Some(body) = buffer[body_start..].get(..length) else { return Ok(None) };
        let headers = head
            .headers
            .iter()
            .map(|header| (header.name.to_ascii_lowercase(), String::from_utf8_lossy(header.value).into_owned()));
        let method = head.method.unwrap_or_default();
        let target = head.path.unwrap_or_default();
        let request = Request::new(method.to_owned(), target.to_owned(), headers.collect(), body.to_vec());
        buffer.drain(..body_start + length);
        Ok(Some(request))
    }
}
