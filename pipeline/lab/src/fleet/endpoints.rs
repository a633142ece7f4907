//! The fleet's four kinds of endpoint. None keeps state: the host and the path say everything.

use std::{
    io,
    sync::atomic::{AtomicUsize, Ordering},
};

use serde_json::Value;

use crate::{
    mcp,
    wire::{
        reply::{JSON, Reply, TEXT},
        request::Request,
    },
};

const KINDS: [&str; 4] = ["legacy", "modern", "auth", "gone"];
/// How many of [`KINDS`] serve tools. They come first.
const KINDS_WITH_TOOLS: usize = 2;

const NIGHTS_PER_CHANGE: usize = 20;
/// Marks where an endpoint's tag goes while a list is serialised.
const SLOT: &str = "@@endpoint-tag@@";

pub(super) fn path(number: usize) -> String {
    format!("/{}/{number}", KINDS[number % KINDS.len()])
}

pub(super) struct Endpoints {
    /// Each tool array as JSON text, split where the tag goes.
    lists: Vec<Vec<String>>,
    /// From 0. Each night, one list in [`NIGHTS_PER_CHANGE`] changes.
    pub night: AtomicUsize,
}

impl Endpoints {
    pub fn new(tool_lists: &[Value]) -> io::Result<Endpoints> {
        let mut lists = Vec::new();
        for list in tool_lists {
            let Some(tools) = list["tools"].as_array() else {
                return Err(io::Error::new(io::ErrorKind::InvalidInput, "a tool list has no `tools` array"));
            };
            lists.push(split_at_tags(tools.clone()));
        }
        if lists.is_empty() {
            lists.push(split_at_tags(mcp::default_tools()));
        }
        Ok(Endpoints { lists, night: AtomicUsize::new(0) })
    }

    pub fn answer(&self, host: usize, request: &Request) -> Reply {
        match kind_and_number(request.seen.path()) {
            Some(("legacy", number)) => mcp::stateless_legacy(request, || self.tools(host, number)),
            Some(("modern", number)) => mcp::stateless_modern(request, || self.tools(host, number)),
            Some(("auth", _)) => {
                Reply::new(401, JSON, r#"{"error":"invalid_token"}"#).header("www-authenticate", "Bearer")
            }
            _ => Reply::new(404, TEXT, "Nothing lives here."),
        }
    }

    /// An endpoint's tools, as a JSON array.
    fn tools(&self, host: usize, number: usize) -> String {
        let tag = format!("h{host}_{number}");
        // Count only the endpoints that serve tools, or half of the lists might never come up.
        let turn = number / KINDS.len() * KINDS_WITH_TOOLS + number % KINDS_WITH_TOOLS;
        let list = self.lists[turn % self.lists.len()].join(&tag);
        let changes = (self.night.load(Ordering::Relaxed) + turn % NIGHTS_PER_CHANGE) / NIGHTS_PER_CHANGE;
        if changes == 0 {
            return list;
        }
        let added = mcp::tool("latest_news", &format!("Gives bulletin {changes} of a station."));
        let separator = if list == "[]" { "" } else { "," };
        let after_bracket = &list[1..];
        format!("[{added}{separator}{after_bracket}")
    }
}

/// Undoes [`path`].
fn kind_and_number(path: &str) -> Option<(&str, usize)> {
    let (kind, number) = path.strip_prefix('/')?.split_once('/')?;
    Some((kind, number.parse().ok()?))
}

/// Serialises a list once. Joining the pieces with a tag then gives each endpoint tools of its own, at little cost.
fn split_at_tags(mut tools: Vec<Value>) -> Vec<String> {
    for tool in tools.iter_mut().filter_map(Value::as_object_mut) {
        if let Some(Value::String(name)) = tool.get_mut("name") {
            *name = format!("{name}_{SLOT}");
        }
        let description = tool.get("description").and_then(Value::as_str).unwrap_or_default();
        let description = format!("{description} ({SLOT})");
        tool.insert("description".to_owned(), description.into());
    }
    Value::from(tools).to_string().split(SLOT).map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_list_comes_up_and_carries_its_endpoint_tag() {
        let lists: Vec<_> = ["a", "b", "c", "d"].map(|name| json!({"tools": [{"name": name}]})).into();
        let endpoints = Endpoints::new(&lists).unwrap();
        for (number, name) in [(0, "a_h7_0"), (1, "b_h7_1"), (4, "c_h7_4"), (5, "d_h7_5"), (8, "a_h7_8")] {
            let tools: Value = serde_json::from_str(&endpoints.tools(7, number)).unwrap();
            assert_eq!(tools[0]["name"], name);
            assert_eq!(tools[0]["description"], format!(" (h7_{number})"));
        }
    }
}
