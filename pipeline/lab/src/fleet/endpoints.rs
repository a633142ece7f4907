//! The fleet's four kinds of endpoint. None keeps state: the host and the path say everything.

use std::{
    io,
    sync::atomic::{AtomicUsize, Ordering},
};

use serde_json::Value;

use crate::{
    SESSION_ID,
    mcp::{self, LEGACY, LEGACY_VERSIONS, MODERN, MODERN_MEMBERS},
    wire::{
        reply::{EVENT_STREAM, JSON, Reply, TEXT, event},
        request::Request,
    },
};

/// The two kinds that serve tools come first.
const KINDS: [&str; 4] = ["legacy", "modern", "auth", "gone"];

/// Marks where an endpoint's tag goes while a list is serialised.
const SLOT: &str = "@@endpoint-tag@@";

pub(super) fn path(number: usize) -> String {
    format!("/{}/{number}", KINDS[number % KINDS.len()])
}

pub(super) struct Endpoints {
    /// Each tool array as JSON text, split where the tag goes.
    lists: Vec<Vec<String>>,
    /// Of every 100 endpoints, how many serve another list than at first.
    pub changed: AtomicUsize,
}

impl Endpoints {
    pub fn new(tool_lists: &[Value]) -> io::Result<Endpoints> {
        if tool_lists.is_empty() {
            return Ok(Endpoints { lists: vec![split_at_tags(mcp::usual_tools())], changed: 0.into() });
        }
        let prepare = |list: &Value| match list["tools"].as_array() {
            Some(tools) => Ok(split_at_tags(tools.clone())),
            None => Err(io::Error::new(io::ErrorKind::InvalidInput, "a tool list has no `tools` array")),
        };
        Ok(Endpoints { lists: tool_lists.iter().map(prepare).collect::<io::Result<_>>()?, changed: 0.into() })
    }

    pub fn answer(&self, host: usize, request: &Request) -> Reply {
        let route = request.seen.path().strip_prefix('/').and_then(|path| path.split_once('/'));
        match route.and_then(|(kind, number)| Some((kind, number.parse().ok()?))) {
            Some(("legacy", number)) => mcp_over_http(request, || legacy(request, || self.tools(host, number))),
            Some(("modern", number)) => mcp_over_http(request, || modern(request, || self.tools(host, number))),
            Some(("auth", _)) => {
                Reply::new(401, JSON, r#"{"error":"invalid_token"}"#).header("www-authenticate", "Bearer")
            }
            _ => Reply::new(404, TEXT, "Nothing lives here."),
        }
    }

    fn tools(&self, host: usize, number: usize) -> String {
        // Count only the endpoints that serve tools, or half of the lists might never come up.
        let turn = number / KINDS.len() * 2 + number % 2;
        let list = |turn: usize| self.lists[turn % self.lists.len()].join(&format!("h{host}_{number}"));
        if turn % 50 >= self.changed.load(Ordering::Relaxed) {
            return list(turn);
        }
        // The next list may be the same one, so a tool is added too.
        let next = list(turn + 1);
        let added = mcp::tool("latest_news", "Gives what is new at a station.");
        format!("[{added}{}{}", if next == "[]" { "" } else { "," }, &next[1..])
    }
}

fn split_at_tags(mut tools: Vec<Value>) -> Vec<String> {
    for tool in tools.iter_mut().filter_map(Value::as_object_mut) {
        if let Some(Value::String(name)) = tool.get_mut("name") {
            name.extend(["_", SLOT]);
        }
        let description = tool.get("description").and_then(Value::as_str).unwrap_or_default();
        let description = format!("{description} ({SLOT})");
        tool.insert("description".to_owned(), description.into());
    }
    Value::from(tools).to_string().split(SLOT).map(str::to_owned).collect()
}

/// What both eras have in common; `answer` is left with the JSON-RPC requests.
pub(crate) fn mcp_over_http(request: &Request, answer: impl FnOnce() -> Reply) -> Reply {
    match request.seen.method.as_str() {
        "DELETE" => Reply::empty(200),
        "POST" if request.id.is_null() => Reply::empty(202),
        "POST" => mcp::refuse_media_types(request).unwrap_or_else(answer),
        _ => mcp::wrong_http_method(),
    }
}

fn legacy(request: &Request, tools: impl FnOnce() -> String) -> Reply {
    let reply = if request.seen.is("initialize") {
        let params = request.params();
        let version = LEGACY_VERSIONS.into_iter().find(|&version| params["protocolVersion"] == version);
        mcp::initialized(request, version.unwrap_or(LEGACY)).header("mcp-session-id", SESSION_ID)
    } else if request.seen.header("mcp-session-id") != Some(SESSION_ID) {
        mcp::no_session()
    } else if request.seen.is("tools/list") {
        mcp::result(request, &format!(r#"{{"tools":{}}}"#, tools()))
    } else {
        mcp::unknown_method(request, 200)
    };
    reply.reframed(EVENT_STREAM, event)
}

pub(crate) fn modern(request: &Request, tools: impl FnOnce() -> String) -> Reply {
    if request.seen.header("mcp-protocol-version") != Some(MODERN) {
        mcp::unsupported_version(request, &[MODERN])
    } else if request.seen.is("server/discover") {
        mcp::discovered(request)
    } else if request.seen.is("tools/list") {
        mcp::result(request, &format!(r#"{{{MODERN_MEMBERS},"tools":{}}}"#, tools()))
    } else {
        mcp::unknown_method(request, 404)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_list_comes_up_and_carries_its_endpoint_tag() {
        let lists: Vec<_> = ["a", "b", "c", "d"].map(|name| json!({"tools": [{"name": name}]})).into();
        let endpoints = Endpoints::new(&lists).unwrap();
        let names = [0, 1, 4, 5, 8].map(|number| {
            let tools: Value = serde_json::from_str(&endpoints.tools(7, number)).unwrap();
            assert_eq!(tools[0]["description"], format!(" (h7_{number})"));
            tools[0]["name"].clone()
        });
        assert_eq!(names, ["a_h7_0", "b_h7_1", "c_h7_4", "d_h7_5", "a_h7_8"]);
    }
}
