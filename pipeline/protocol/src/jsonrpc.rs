//! Finds the JSON-RPC answer to a request in a piece of text, as leniently as the official clients do.

use census_model::{json::Json, row::Reason};

use crate::refusal;

/// More of `data.supported` than this is not kept.
const MAX_SUPPORTED_VERSIONS: usize = 64;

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
    asks_for_credential: bool,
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
        Self { code, supported, has_our_id, asks_for_credential }
    }

    /// Whether only a server of the modern era gives this code.
    pub fn is_modern(&self) -> bool {
        matches!(self.code, Self::UNSUPPORTED_VERSION | Self::MISSING_CAPABILITY | Self::HEADER_MISMATCH)
    }

    /// Whether it refuses the version that was asked for, and names `version` as one that would do.
    pub fn offers(&self, version: &str) -> bool {
        self.code == Self::UNSUPPORTED_VERSION && self.supported.iter().any(|listed| listed == version)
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
