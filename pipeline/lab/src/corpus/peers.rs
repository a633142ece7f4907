//! Correct servers of each era and transport, strict about what a client sends. Specimens are variations on them.

use serde_json::{Value, json};
use tokio::sync::mpsc::UnboundedSender;

use super::call::Call;
use crate::{
    SESSION_ID,
    mcp::{self, LEGACY, MODERN},
    wire::reply::{Delivery, EVENT_STREAM, Reply, event},
};

/// The default tools, on one page.
pub(crate) fn default_list(call: &Call<'_>) -> Reply {
    page(call, &json!({"tools": mcp::default_tools()}))
}

/// Answers `tools/list` with this result.
pub(crate) fn page(call: &Call<'_>, page: &Value) -> Reply {
    mcp::result(call, &page.to_string())
}

/// Streamable HTTP with the `initialize` handshake.
pub(crate) struct Legacy {
    pub version: &'static str,
    /// The session id that it issues and then demands, if any.
    pub session: Option<&'static str>,
}

impl Legacy {
    pub const DEFAULT: Legacy = Legacy { version: LEGACY, session: Some(SESSION_ID) };

    /// `list` answers `tools/list`, once the handshake is finished.
    pub fn answer(&self, call: &Call<'_>, list: impl FnOnce(&Call<'_>) -> Reply) -> Reply {
        let in_session = call.seen.header("mcp-session-id") == self.session;
        if call.is("DELETE") {
            return Reply::empty(if in_session { 200 } else { 404 });
        }
        if !call.is("POST") {
            return mcp::wrong_http_method();
        }
        if let Some(refusal) = mcp::refuse_media_types(call) {
            return refusal;
        }
        if call.is("initialize") {
            return self.initialize(call);
        }
        if call.is("server/discover") || !in_session {
            return mcp::no_session();
        }
        if call.seen.header("mcp-protocol-version") != Some(self.version) {
            return mcp::error(call, 400, mcp::SERVER_ERROR, "The version header is not the one agreed");
        }
        after_handshake(call, list)
    }

    fn initialize(&self, call: &Call<'_>) -> Reply {
        if call.seen.header("mcp-session-id").is_some() {
            return mcp::error(call, 400, mcp::INVALID_REQUEST, "A handshake cannot be part of a session");
        }
        let reply = handshake(call, self.version);
        match self.session {
            Some(session) => reply.header("mcp-session-id", session),
            None => reply,
        }
    }
}

fn handshake(call: &Call<'_>, version: &str) -> Reply {
    let params = call.params();
    let client = &params["clientInfo"];
    let is_well_formed = params["protocolVersion"].is_string()
        && params["capabilities"].is_object()
        && client["name"].is_string()
        && client["version"].is_string();
    if is_well_formed {
        mcp::initialized(call, version)
    } else {
        mcp::error(call, 200, mcp::INVALID_PARAMS, "The handshake needs protocolVersion, capabilities and clientInfo")
    }
}

fn after_handshake(call: &Call<'_>, list: impl FnOnce(&Call<'_>) -> Reply) -> Reply {
    if call.id.is_null() {
        Reply::empty(202)
    } else if !call.is("tools/list") {
        mcp::unknown_method(call, 200)
    } else if call.follows("notifications/initialized") {
        list(call)
    } else {
        mcp::error(call, 200, mcp::INVALID_REQUEST, "The handshake is not finished")
    }
}

pub(crate) fn legacy(call: &Call<'_>) -> Reply {
    Legacy::DEFAULT.answer(call, default_list)
}

/// The default legacy server, but with `list` answering `tools/list`.
pub(crate) fn legacy_with_list(call: &Call<'_>, list: impl FnOnce(&Call<'_>) -> Reply) -> Reply {
    Legacy::DEFAULT.answer(call, list)
}

/// The default legacy server, but with `reply` for the one `method`.
pub(crate) fn legacy_except(call: &Call<'_>, method: &str, reply: Reply) -> Reply {
    if call.is(method) { reply } else { legacy(call) }
}

/// Streamable HTTP of 2026-07-28: no handshake, and each request describes itself in headers and `_meta`.
pub(crate) fn modern(call: &Call<'_>) -> Reply {
    if !call.is("POST") {
        return Reply::empty(405).header("allow", "POST");
    }
    if let Some(refusal) = mcp::refuse_media_types(call) {
        return refusal;
    }
    let params = call.params();
    let meta = &params["_meta"];
    if meta["io.modelcontextprotocol/protocolVersion"] != MODERN {
        return mcp::unsupported_version(call, &[MODERN]);
    }
    let headers_agree = call.seen.header("mcp-protocol-version") == Some(MODERN)
        && call.seen.header("mcp-method") == call.seen.rpc.as_deref();
    if !headers_agree {
        return mcp::error(call, 400, mcp::HEADER_MISMATCH, "The headers and the body disagree");
    }
    if !meta["io.modelcontextprotocol/clientCapabilities"].is_object() {
        return mcp::error(call, 400, mcp::INVALID_PARAMS, "_meta lacks the client's capabilities");
    }
    match call.seen.rpc.as_deref() {
        Some("server/discover") => mcp::discovered(call),
        Some("tools/list") => mcp::modern_tool_list(call, Value::from(mcp::default_tools())),
        _ => mcp::unknown_method(call, 404),
    }
}

/// The HTTP+SSE transport of 2024-11-05, where answers come on the stream that a GET opened.
pub(crate) fn http_sse(call: &Call<'_>) -> Reply {
    if call.is("GET") {
        return endpoint_event(call, "");
    }
    if !call.is("POST") || !call.path().starts_with(INBOX) {
        return Reply::empty(405).header("allow", "GET");
    }
    let Some(stream) = addressed_stream(call) else { return Reply::empty(404) };
    let answer =
        if call.is("initialize") { handshake(call, "2024-11-05") } else { after_handshake(call, default_list) };
    // A notification has no answer to send.
    if !answer.body.is_empty() {
        let message = event(&String::from_utf8_lossy(&answer.body));
        if stream.send(message.into_bytes()).is_err() {
            return Reply::empty(404);
        }
    }
    Reply::empty(202)
}

/// The open stream that a POST names, if it also has the session's id.
fn addressed_stream(call: &Call<'_>) -> Option<UnboundedSender<Vec<u8>>> {
    if call.seen.query()? != format!("session={SESSION_ID}") {
        return None;
    }
    let number = call.path().strip_prefix(INBOX)?.parse().ok()?;
    call.stream(number)
}

/// Where the `endpoint` event tells clients to post; the stream's number follows.
pub(crate) const INBOX: &str = "/inbox/";

/// Opens a stream whose `endpoint` event names `origin`, or is relative if that is empty.
pub(crate) fn endpoint_event(call: &Call<'_>, origin: &str) -> Reply {
    if !call.seen.header_contains("accept", EVENT_STREAM) {
        return Reply::empty(406);
    }
    let (number, pieces) = call.open_stream();
    let first = format!("event: endpoint\ndata: {origin}{INBOX}{number}?session={SESSION_ID}\n\n");
    Reply::new(200, EVENT_STREAM, first).with_delivery(Delivery::Relay(pieces))
}
