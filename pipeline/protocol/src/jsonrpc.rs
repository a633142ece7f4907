//! Finds the JSON-RPC answer to a request, or a request of the server's, in a piece of text, as leniently as the official clients do.

use census_model::{json::Json, row::Reason};

use crate::{refusal, versions};

/// More of `data.supported` than this is not kept.
const MAX_SUPPORTED_VERSIONS: usize = 64;

/// A request with a longer id is not answered, since the answer repeats it.
const MAX_ID_BYTES: usize = 1024;

/// A request that a server makes of the census.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct ServerRequest {
    /// JSON text, sent back exactly as it came.
    id: String,
    is_ping: bool,
}

impl ServerRequest {
    /// The request in `text`, a message or a batch.
    pub fn find(text: &str) -> Option<Self> {
        let json = Json::parse(text).ok()?;
        std::iter::once(json).chain(json.items()).find_map(Self::read)
    }

    fn read(json: Json<'_>) -> Option<Self> {
        let [id, method] = json.pick(["id", "method"]);
        let method = method?.as_str()?;
        let id = id.filter(|id| id.is_string() || id.as_number().is_some())?.text();
        if id.len() > MAX_ID_BYTES {
            return None;
        }
        Some(Self { id: id.to_owned(), is_ping: method == "ping" })
    }

    /// The census declares no capability, so it knows no method but `ping`.
    pub fn answer(&self) -> String {
        let id = &self.id;
        if self.is_ping {
            return format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{{}}}}"#);
        }
        let code = RpcError::METHOD_NOT_FOUND;
        format!(r#"{{"jsonrpc":"2.0","id":{id},"error":{{"code":{code},"message":"Method not found"}}}}"#)
    }
}

/// A JSON-RPC response.
pub(crate) struct Response<'a> {
    /// Ours, or `None` in an error about a request whose id the server could not tell.
    pub id: Option<Json<'a>>,
    /// It has `"jsonrpc": "2.0"`.
    pub is_versioned: bool,
    pub payload: Payload<'a>,
}

pub(crate) enum Payload<'a> {
    Result(Json<'a>),
    Error(Json<'a>),
}

/// Whether `text` is the answer to request `id`.
pub(crate) fn is_answer(text: &str, id: u32) -> bool {
    Response::find(text, id).is_some_and(|response| response.id.is_some())
}

impl<'a> Response<'a> {
    /// What `text`, a message or a batch, says about request `id`.
    pub fn find(text: &'a str, id: u32) -> Option<Self> {
        let json = Json::parse(text).ok()?;
        std::iter::once(json).chain(json.items()).find_map(|candidate| Self::read(candidate, id))
    }

    fn read(json: Json<'a>, our_id: u32) -> Option<Self> {
        let [version, id, result, error] = json.pick(["jsonrpc", "id", "result", "error"]);
        let is_versioned = version.and_then(Json::as_str).is_some_and(|version| version == "2.0");
        let id = id.filter(|id| is_id(*id, our_id));
        let error = error.filter(|error| !error.is_null());
        let is_ours = id.is_some();
        let payload = match (result, error) {
            (_, Some(error)) if is_versioned || (is_ours && error.is_object()) => Payload::Error(error),
            (Some(result), None) if is_ours && (is_versioned || !result.is_null()) => Payload::Result(result),
            _ => return None,
        };
        Some(Self { id, is_versioned, payload })
    }
}

/// Some servers echo a numeric id as a string.
fn is_id(id: Json<'_>, our_id: u32) -> bool {
    let number = id.as_number().or_else(|| id.as_str()?.parse().ok());
    number == Some(our_id.into())
}

/// A JSON-RPC error.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct RpcError {
    pub code: i64,
    /// The versions in `data.supported`.
    pub supported: Vec<String>,
    /// It carries the id of our request, and not null.
    pub has_our_id: bool,
    pub asks_for_credential: bool,
    /// Its text says that the protocol version is the trouble.
    blames_version: bool,
}

impl RpcError {
    pub const UNSUPPORTED_VERSION: i64 = -32022;
    pub const MISSING_CAPABILITY: i64 = -32021;
    pub const HEADER_MISMATCH: i64 = -32020;
    pub const METHOD_NOT_FOUND: i64 = -32601;
    const INTERNAL_ERROR: i64 = -32603;
    const PARSE_ERROR: i64 = -32700;

    pub fn read(error: Json<'_>, has_our_id: bool) -> Self {
        let [code, message, data] = error.pick(["code", "message", "data"]);
        let code = code.and_then(Json::as_number).unwrap_or(0.0) as i64;
        let supported = match data.and_then(|data| data.get("supported")) {
            Some(list) => {
                list.items().filter_map(Json::as_str).map(String::from).take(MAX_SUPPORTED_VERSIONS).collect()
            }
            None => Vec::new(),
        };
        // Some servers give a bare string as the error.
        let text = message.unwrap_or(error).as_str().unwrap_or_default();
        let asks_for_credential = match code {
            401 => true,
            // A parser's "invalid token" is no request for one.
            Self::PARSE_ERROR | Self::METHOD_NOT_FOUND => false,
            Self::INTERNAL_ERROR => refusal::mentions_credential(&text) && refusal::is_demand(&text),
            _ => refusal::mentions_credential(&text),
        };
        let detail = data.and_then(Json::as_str).unwrap_or_default();
        let blames_version = versions::is_refusal(&text) || versions::is_refusal(&detail);
        Self { code, supported, has_our_id, asks_for_credential, blames_version }
    }

    /// Whether only a server of the modern era gives this code.
    pub fn is_modern(&self) -> bool {
        matches!(self.code, Self::UNSUPPORTED_VERSION | Self::MISSING_CAPABILITY | Self::HEADER_MISMATCH)
    }

    /// Whether it refuses the version that was asked for, and names `version` as one that would do.
    pub fn offers(&self, version: &str) -> bool {
        self.code == Self::UNSUPPORTED_VERSION && self.lists(version)
    }

    /// Whether it names `version` as supported, whatever its code.
    pub fn lists(&self, version: &str) -> bool {
        self.supported.iter().any(|listed| listed == version)
    }

    /// The reason that it gives as an answer to `initialize`, if it refuses the requested version.
    pub fn version_refusal(&self) -> Option<Reason> {
        if self.supported.iter().any(|listed| versions::is_spoken(listed)) {
            return Some(Reason::VersionRefused);
        }
        if self.code != Self::UNSUPPORTED_VERSION && !self.blames_version {
            return None;
        }
        Some(if self.supported.is_empty() { Reason::VersionRefused } else { Reason::NoSharedVersion })
    }

    pub fn reason(&self) -> Reason {
        if self.asks_for_credential {
            return Reason::CredentialRequested;
        }
        match self.code {
            Self::UNSUPPORTED_VERSION => Reason::NoSharedVersion,
            Self::MISSING_CAPABILITY => Reason::MissingCapability,
            Self::HEADER_MISMATCH => Reason::HeaderMismatch,
            _ => Reason::RpcError,
        }
    }
}
