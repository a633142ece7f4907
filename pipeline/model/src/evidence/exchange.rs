//! One request and what came of it.

use std::{collections::BTreeMap, net::IpAddr, time::Duration};

use base64::{Engine as _, prelude::BASE64_STANDARD};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Digest, Timestamp, vocabulary};

/// Header names in lower case. Repeated headers are joined by a comma and a space.
pub type Headers = BTreeMap<String, String>;

/// No header, but a note among them: those that may come only once and came more often. The first value is kept.
pub const REPEATED_HEADERS: &str = ":repeated";

vocabulary! {
    /// An HTTP method.
    HttpMethod {
        Get = "GET": "GET",
        Post = "POST": "POST",
        Put = "PUT": "PUT",
        Delete = "DELETE": "DELETE",
        Head = "HEAD": "HEAD",
        Options = "OPTIONS": "OPTIONS",
    }
}

/// A request as sent, apart from the user agent and the accepted encodings, with secrets masked.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Request {
    pub method: HttpMethod,
    pub url: String,
    #[serde(default, skip_serializing_if = "Headers::is_empty")]
    pub headers: Headers,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub body: Option<String>,
}

vocabulary! {
    /// How reading an answer ended.
    Ending {
        Complete = "complete": "the body was read to its end",
        Enough = "enough": "the reader stopped, because the rest could not change the verdict",
        TooLarge = "too_large": "the body passed the size limit; only its start is kept",
        ConnectionRefused = "connection_refused": "nothing listens on the port",
        HostUnreachable = "host_unreachable": "the network reported that it cannot reach the address",
        Tls = "tls": "TLS failed",
        ConnectTimeout = "connect_timeout": "no connection in time",
        ReadTimeout = "read_timeout": "no whole answer in time",
        ConnectionLost = "connection_lost": "the connection ended before the answer did",
        NotHttp = "not_http": "bytes that are not HTTP",
        Undecodable = "undecodable": "the content encoding did not decode",
    }
}

impl Ending {
    /// Whether the network, ours or theirs, could be the cause.
    pub const fn is_network_failure(self) -> bool {
        !matches!(self, Self::Complete | Self::Enough | Self::TooLarge | Self::Undecodable)
    }

    /// Whether the body holds all that the reader wanted.
    pub const fn is_whole(self) -> bool {
        matches!(self, Self::Complete | Self::Enough)
    }
}

/// A decoded body: text where it is UTF-8 with no control characters but white space, and otherwise base64.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Body {
    Text(String),
    Binary { base64: String },
}

impl Body {
    fn binary(bytes: &[u8]) -> Self {
        Self::Binary { base64: BASE64_STANDARD.encode(bytes) }
    }

    pub fn bytes(&self) -> std::borrow::Cow<'_, [u8]> {
        match self {
            Self::Text(text) => text.as_bytes().into(),
            Self::Binary { base64 } => BASE64_STANDARD.decode(base64).unwrap_or_default().into(),
        }
    }

    /// The body as a browser decodes it, with U+FFFD for bytes that are not UTF-8.
    pub fn text(&self) -> std::borrow::Cow<'_, str> {
        match self {
            Self::Text(text) => text.into(),
            Self::Binary { .. } => String::from_utf8_lossy(&self.bytes()).into_owned().into(),
        }
    }

    pub fn is_utf8(&self) -> bool {
        matches!(self, Self::Text(_)) || str::from_utf8(&self.bytes()).is_ok()
    }

    /// The bytes that it takes in memory.
    pub fn size(&self) -> usize {
        let (Self::Text(stored) | Self::Binary { base64: stored }) = self;
        stored.len()
    }

    fn is_empty(&self) -> bool {
        self.size() == 0
    }
}

impl Default for Body {
    fn default() -> Self {
        Self::Text(String::new())
    }
}

impl From<Vec<u8>> for Body {
    fn from(bytes: Vec<u8>) -> Self {
        // JSON writes a control character in six bytes, which would let a body outgrow the limit on lines.
        // It does not stop at the first, so that the compiler can check many bytes at once.
        let has_controls = bytes.iter().fold(false, |seen, byte| seen | is_control(*byte));
        if has_controls {
            return Self::binary(&bytes);
        }
        match String::from_utf8(bytes) {
            Ok(text) => Self::Text(text),
            Err(not_text) => Self::binary(not_text.as_bytes()),
        }
    }
}

fn is_control(byte: u8) -> bool {
    byte < b' ' && !matches!(byte, b'\t' | b'\n' | b'\r')
}

/// What was read from a body, or from one stretch of an open event stream.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Received {
    pub started: Timestamp,
    /// From the start of the request to the end of reading, without the prober's own waiting.
    pub ms: u32,
    #[serde(default, skip_serializing_if = "Body::is_empty")]
    pub body: Body,
    pub ending: Ending,
    /// The body was gzip although no header said so.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unlabelled_gzip: bool,
    /// The client's own words for a failure. No verdict depends on them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
}

impl Received {
    pub fn finished(&self) -> Timestamp {
        self.started.plus(Duration::from_millis(self.ms.into()))
    }
}

/// Who answered.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Peer {
    pub address: IpAddr,
    /// The hash of the leaf certificate's DER bytes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub certificate_sha256: Option<Digest>,
}

/// One request and its answer, or its failure.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Exchange {
    pub request: Request,
    /// The request first went out on a reused connection, which closed with no answer.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub sent_twice: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub peer: Option<Peer>,
    /// Null if no status line came.
    pub status: Option<u16>,
    /// The headers that can matter to a verdict.
    #[serde(default, skip_serializing_if = "Headers::is_empty")]
    pub headers: Headers,
    pub received: Received,
}

impl Exchange {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(String::as_str)
    }

    /// Whether the content type, without its parameters and in any case, is `media_type`.
    pub fn has_content_type(&self, media_type: &str) -> bool {
        let stated = self.header("content-type").and_then(|value| value.split([';', ',']).next());
        stated.is_some_and(|stated| stated.trim().eq_ignore_ascii_case(media_type))
    }

    pub fn is_success(&self) -> bool {
        matches!(self.status, Some(200..300))
    }
}

vocabulary! {
    /// How looking up a host ended.
    Resolution {
        Found = "found": "it has addresses",
        NoRoute = "no_route": "it has addresses of one family only, for which the prober has no route",
        NoSuchName = "no_such_name": "DNS says that it does not exist, or has no address",
        NoAnswer = "no_answer": "DNS failed or was silent",
    }
}

/// What a host name resolved to. An address resolves to itself.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Lookup {
    pub host: String,
    pub at: Timestamp,
    pub resolution: Resolution,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub addresses: Vec<IpAddr>,
}
