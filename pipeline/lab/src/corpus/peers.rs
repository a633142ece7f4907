//! Correct servers of each era and transport, strict about what a client sends. Specimens are variations on them.

use serde_json::{Value, json};

use super::call::Call;
use crate::{
    SESSION_ID,
    mcp::{self, LEGACY, MODERN, MODERN_MEMBERS},
    wire::reply::{Delivery, EVENT_STREAM, Reply, event},
};

pub(crate) fn usual_list(call: &Call<'_>) -> Reply {
    page(call, &json!({"tools": mcp::usual_tools()}))
}

pub(crate) fn page(call: &Call<'_>, page: &Value) -> Reply {
    mcp::result(call, &page.to_string())
}

/// Streamable HTTP with the `initialize` handshake.
pub(crate) struct Legacy {
    pub version: &'static str,
    pub session: Option<&'static str>,
}

impl Legacy {
    pub const USUAL: Legacy = Legacy { version: LEGACY, session: Some(SESSION_ID) };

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
            return mcp::error(call, 400, -32000, "The version header is not the one agreed");
        }
        after_handshake(call, list)
    }

    fn initialize(&self, call: &Call<'_>) -> Reply {
        if call.seen.header("mcp-session-id").is_some() {
            return mcp::error(call, 400, -32600, "A handshake cannot be part of a session");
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
    let has_strings =
        [&params["protocolVersion"], &client["name"], &client["version"]].into_iter().all(Value::is_string);
    if has_strings && params["capabilities"].is_object() {
        mcp::initialized(call, version)
    } else {
        mcp::error(call, 200, -32602, "The handshake needs protocolVersion, capabilities and clientInfo")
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
        mcp::error(call, 200, -32600, "The handshake is not finished")
    }
}

pub(crate) fn legacy(call: &Call<'_>) -> Reply {
    Legacy::USUAL.answer(call, usual_list)
}

/// The usual legacy server, but with `list` answering `tools/list`.
pub(crate) fn listing(call: &Call<'_>, list: impl FnOnce(&Call<'_>) -> Reply) -> Reply {
    Legacy::USUAL.answer(call, list)
}

/// The usual legacy server, but with `reply` for the one `method`.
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
    let version = params["_meta"]["io.modelcontextprotocol/protocolVersion"].as_str();
    if version != Some(MODERN) {
        mcp::unsupported_version(call, &[MODERN])
    } else if call.seen.header("mcp-protocol-version") != version
        || call.seen.header("mcp-method") != call.seen.rpc.as_deref()
    {
        mcp::error(call, 400, -32020, "The headers and the body disagree")
    } else if !params["_meta"]["io.modelcontextprotocol/clientCapabilities"].is_object() {
        mcp::error(call, 400, -32602, "_meta lacks the client's capabilities")
    } else if call.is("server/discover") {
        mcp::discovered(call)
    } else if call.is("tools/list") {
        mcp::result(call, &format!(r#"{{{MODERN_MEMBERS},"tools":{}}}"#, Value::from(mcp::usual_tools())))
    } else {
        mcp::unknown_method(call, 404)
    }
}

/// The HTTP+SSE transport of 2024-11-05, where answers come on the stream that a GET opened.
pub(crate) fn http_sse(call: &Call<'_>) -> Reply {
    if call.is("GET") {
        return endpoint_event(call, "");
    }
    let Some(number) = call.path().strip_prefix(INBOX).filter(|_| call.is("POST")) else {
        return Reply::empty(405).header("allow", "GET");
    };
    let in_session = call.seen.query() == Some(&format!("session={SESSION_ID}"));
    let Some(stream) = number.parse().ok().and_then(|number| call.stream(number)).filter(|_| in_session) else {
        return Reply::empty(404);
    };
    let answer = if call.is("initialize") { handshake(call, "2024-11-05") } else { after_handshake(call, usual_list) };
    let sent = answer.body.is_empty() || stream.send(event(&String::from_utf8_lossy(&answer.body)).into()).is_ok();
    Reply::empty(if sent { 202 } else { 404 })
}

/// Where the `endpoint` event tells clients to post; the stream's number follows.
pub(crate) const INBOX: &str = "/inbox/";

/// Opens a stream whose `endpoint` event names `origin`, or is relative if that is empty.
pub(crate) fn endpoint_event(call: &Call<'_>, origin: &str) -> Reply {
    if !call.seen.header("accept").is_some_and(|accept| accept.contains(EVENT_STREAM)) {
        return Reply::empty(406);
    }
    let (number, pieces) = call.open_stream();
    let first = format!("event: endpoint\ndata: {origin}{INBOX}{number}?session={SESSION_ID}\n\n");
    Reply::new(200, EVENT_STREAM, first).delivered(Delivery::Relay(pieces))
}
