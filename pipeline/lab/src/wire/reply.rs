//! What a server does about a request, as data. `server` plays it onto the socket.

use std::time::Duration;

use axum::http::StatusCode;
use serde_json::Value;
use tokio::sync::mpsc::UnboundedReceiver;

pub(crate) const JSON: &str = "application/json";
pub(crate) const EVENT_STREAM: &str = "text/event-stream";
pub(crate) const HTML: &str = "text/html; charset=utf-8";
pub(crate) const TEXT: &str = "text/plain";
pub(crate) const BINARY: &str = "application/octet-stream";

pub(crate) struct Reply {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: Vec<u8>,
    pub delivery: Delivery,
}

/// How a reply reaches the client, or fails to.
pub(crate) enum Delivery {
    /// In one write with a `Content-Length`; the connection stays open.
    Whole,
    /// The same, but the connection then closes with no `Connection: close` to warn of it.
    WholeThenClose,
    /// The length of the body but not the body, as HEAD asks.
    HeadOnly,
    /// The connection closes halfway through the promised length.
    Cut,
    /// One chunk for each byte of the body.
    ByteByByte,
    /// The body as a first chunk, with nothing after it.
    LeftOpen,
    /// The body as a first chunk, then `filler` after every `pause`.
    Endless { filler: Vec<u8>, pause: Duration },
    /// The body as a first chunk, then whatever comes through the channel.
    Relay(UnboundedReceiver<Vec<u8>>),
    /// The body with no HTTP around it; the connection then closes.
    Raw,
    /// Nothing, until the client gives up.
    Never,
}

impl Reply {
    pub fn empty(status: u16) -> Reply {
        Reply { status, headers: Vec::new(), body: Vec::new(), delivery: Delivery::Whole }
    }

    pub fn new(status: u16, content_type: &str, body: impl Into<Vec<u8>>) -> Reply {
        Reply { body: body.into(), ..Reply::empty(status) }.header("content-type", content_type)
    }

    pub fn json(status: u16, body: &Value) -> Reply {
        Reply::new(status, JSON, body.to_string())
    }

    pub fn redirect(status: u16, location: impl Into<String>) -> Reply {
        Reply::empty(status).header("location", location)
    }

    /// Bytes that are not HTTP.
    pub fn raw(bytes: &[u8]) -> Reply {
        Reply { body: bytes.to_vec(), ..Reply::empty(0) }.with_delivery(Delivery::Raw)
    }

    /// Closes the connection with no answer.
    pub fn hang_up() -> Reply {
        Reply::raw(b"")
    }

    /// Keeps the connection open with no answer.
    pub fn silence() -> Reply {
        Reply::empty(0).with_delivery(Delivery::Never)
    }

    /// Sets a header, replacing any earlier value.
    pub fn header(mut self, name: &'static str, value: impl Into<String>) -> Reply {
        self.headers.retain(|(key, _)| *key != name);
        self.headers.push((name, value.into()));
        self
    }

    pub fn with_delivery(self, delivery: Delivery) -> Reply {
        Reply { delivery, ..self }
    }

    /// Ends the connection after this reply, and says so.
    pub fn closing(self) -> Reply {
        self.header("connection", "close").with_delivery(Delivery::WholeThenClose)
    }

    /// Leaves the body out if `method` is HEAD.
    pub fn for_method(self, method: &str) -> Reply {
        if method == "HEAD" { self.with_delivery(Delivery::HeadOnly) } else { self }
    }

    /// Applies `change` to a 200 with a body. Refusals and acknowledgements pass unchanged.
    pub fn map_success(self, change: impl FnOnce(Reply) -> Reply) -> Reply {
        if self.status == 200 && !self.body.is_empty() { change(self) } else { self }
    }

    /// Rewrites the text of a 200 with a body, and sends it under `content_type`.
    pub fn reframe(self, content_type: &str, frame: impl FnOnce(&str) -> String) -> Reply {
        self.map_success(|reply| {
            let body = frame(&String::from_utf8_lossy(&reply.body)).into_bytes();
            Reply { body, ..reply }.header("content-type", content_type)
        })
    }

    /// The status line and headers, with room for the body to follow in the same write. `framing` is the header
    /// that says where the body ends.
    pub fn head(&self, framing: &str) -> Vec<u8> {
        let phrase = reason_phrase(self.status).unwrap_or("Unknown");
        let mut head = String::with_capacity(256 + self.body.len());
        head.push_str(&format!("HTTP/1.1 {} {phrase}\r\n", self.status));
        for (name, value) in &self.headers {
            head.push_str(name);
            head.push_str(": ");
            head.push_str(value);
            head.push_str("\r\n");
        }
        head.push_str(framing);
        head.push_str("\r\n\r\n");
        head.into_bytes()
    }
}

/// `Not Found` for 404.
pub(crate) fn reason_phrase(status: u16) -> Option<&'static str> {
    StatusCode::from_u16(status).ok()?.canonical_reason()
}

/// One JSON-RPC message as a server-sent event.
pub(crate) fn event(message: &str) -> String {
    format!("event: message\ndata: {message}\n\n")
}
