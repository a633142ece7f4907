//! What a signature can ask of an answer.
//!
//! A phrase is looked for only in the kind of body that its maker sends, so that a server which quotes an upstream's
//! error is not taken for the one who wrote it.

use std::fmt;

use census_model::{evidence::Exchange, json::Json, method::FixedLimits};

use crate::stream::{BYTE_ORDER_MARK, Shape};

/// A sign of who wrote an answer. One phrase of a list is enough. Phrases are in lower case and match in any case.
#[derive(Debug)]
pub enum Mark {
    /// The status says it all.
    StatusAlone,
    /// The header is there.
    Header(&'static str),
    /// The header has exactly this value, in this case.
    HeaderIs(&'static str, &'static [&'static str]),
    HeaderHas(&'static str, &'static [&'static str]),
    /// In an HTML or XML body.
    Page(&'static [&'static str]),
    /// In a body of plain text.
    Text(&'static [&'static str]),
    /// At the start of a body of plain text, or of the message of a JSON error that is not JSON-RPC.
    Message(&'static [&'static str]),
    /// At the start of the message of a JSON-RPC error.
    RpcMessage(&'static [&'static str]),
    /// In this member of a JSON object.
    Member(&'static str, &'static [&'static str]),
    /// One of Cloudflare's own error codes, which it writes as text, as JSON or as a page.
    CloudflareCode(&'static [u16]),
    All(&'static [Mark]),
}

impl Mark {
    pub(super) fn is_on(&self, answer: &Answer<'_>) -> bool {
        match *self {
            Self::StatusAlone => true,
            Self::Header(name) => answer.exchange.header(name).is_some(),
            Self::HeaderIs(name, values) => answer.exchange.header(name).is_some_and(|value| values.contains(&value)),
            Self::HeaderHas(name, phrases) => answer.header_has(name, phrases),
            Self::Page(phrases) => matches!(&answer.body, Body::Page(page) if has_any(page, phrases)),
            Self::Text(phrases) => matches!(&answer.body, Body::Text(text) if has_any(text, phrases)),
            Self::Message(phrases) => answer.message().is_some_and(|message| starts_with_any(&message, phrases)),
            Self::RpcMessage(phrases) => {
                matches!(&answer.body, Body::RpcError(message) if starts_with_any(message, phrases))
            }
            Self::Member(name, phrases) => answer.member(name).is_some_and(|value| has_any(&value, phrases)),
            Self::CloudflareCode(codes) => codes.iter().any(|code| answer.has_cloudflare_code(*code)),
            Self::All(marks) => marks.iter().all(|mark| mark.is_on(answer)),
        }
    }

    pub(super) fn header_names(&self) -> Vec<&'static str> {
        match *self {
            Self::Header(name) | Self::HeaderIs(name, _) | Self::HeaderHas(name, _) => vec![name],
            Self::CloudflareCode(_) => vec!["server"],
            Self::All(marks) => marks.iter().flat_map(Self::header_names).collect(),
            _ => Vec::new(),
        }
    }
}

/// As the manual words it, in Markdown.
impl fmt::Display for Mark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::StatusAlone => f.write_str("the status alone"),
            Self::Header(name) => write!(f, "header `{name}`"),
            Self::HeaderIs(name, values) => write!(f, "header `{name}` is {}", alternatives(values)),
            Self::HeaderHas(name, phrases) => write!(f, "header `{name}` has {}", alternatives(phrases)),
            Self::Page(phrases) => write!(f, "page has {}", alternatives(phrases)),
            Self::Text(phrases) => write!(f, "text has {}", alternatives(phrases)),
            Self::Message(phrases) => write!(f, "message starts with {}", alternatives(phrases)),
            Self::RpcMessage(phrases) => write!(f, "JSON-RPC error starts with {}", alternatives(phrases)),
            Self::Member(name, phrases) => write!(f, "JSON member `{name}` has {}", alternatives(phrases)),
            Self::CloudflareCode(codes) => write!(f, "Cloudflare's error {}", alternatives(codes)),
            Self::All(marks) => {
                let parts: Vec<_> = marks.iter().map(ToString::to_string).collect();
                f.write_str(&parts.join(", and "))
            }
        }
    }
}

fn alternatives(values: &[impl fmt::Display]) -> String {
    let quoted: Vec<_> = values.iter().map(|value| format!("`{value}`")).collect();
    quoted.join(" or ")
}

/// An exchange, with its body read once for all marks.
pub(super) struct Answer<'a> {
    exchange: &'a Exchange,
    body: Body,
}

/// In lower case.
enum Body {
    Page(String),
    Text(String),
    /// JSON that is not JSON-RPC.
    Json(String),
    /// The message of a JSON-RPC error. Only a guard inside the server writes one.
    RpcError(String),
    Other,
}

impl<'a> Answer<'a> {
    pub fn of(exchange: &'a Exchange, limits: &FixedLimits) -> Self {
        let text = exchange.received.body.text();
        let content = text.trim_start_matches(BYTE_ORDER_MARK).trim_ascii_start();
        let body = match Shape::of(&exchange.received.body.bytes()) {
            Some(Shape::Markup) => Body::Page(content.to_ascii_lowercase()),
            // Refusals are short, and a tool list or a document can take megabytes.
            _ if content.len() > limits.sample_bytes => Body::Other,
            Some(Shape::Json) => Body::of_json(content.to_ascii_lowercase()),
            Some(Shape::Lines) if !exchange.has_content_type("text/event-stream") => {
                Body::Text(content.to_ascii_lowercase())
            }
            Some(Shape::Lines) | None => Body::Other,
        };
        Self { exchange, body }
    }

    fn header_has(&self, name: &str, phrases: &[&str]) -> bool {
        self.exchange.header(name).is_some_and(|value| has_any(&value.to_ascii_lowercase(), phrases))
    }

    fn json(&self) -> Option<Json<'_>> {
        match &self.body {
            Body::Json(text) => Json::parse(text).ok(),
            _ => None,
        }
    }

    /// A string's text, or any other value as it is written.
    fn member(&self, name: &str) -> Option<String> {
        let value = self.json()?.get(name)?;
        Some(value.as_str().map_or_else(|| value.text().to_owned(), String::from))
    }

    fn message(&self) -> Option<String> {
        if let Body::Text(text) = &self.body {
            return Some(text.clone());
        }
        let [message, error, detail] = self.json()?.pick(["message", "error", "detail"]);
        let mut members = [message, error, detail].into_iter().flatten();
        members.find_map(|member| member.as_str().or_else(|| member.string("message"))).map(String::from)
    }

    fn has_cloudflare_code(&self, code: u16) -> bool {
        if !self.header_has("server", &["cloudflare"]) {
            return false;
        }
        match &self.body {
            Body::Text(text) => text.trim_end() == format!("error code: {code}"),
            // An app behind Cloudflare may number its own errors alike.
            Body::Json(_) => {
                self.member("cloudflare_error").is_some() && self.member("error_code") == Some(code.to_string())
            }
            Body::Page(page) => {
                let leads = ["cf-error-code\">", "errorcode: ", "error code: ", ">error ", "<span>"];
                page.contains("cloudflare") && leads.iter().any(|lead| page.contains(&format!("{lead}{code}")))
            }
            Body::RpcError(_) | Body::Other => false,
        }
    }
}

impl Body {
    fn of_json(text: String) -> Self {
        let Ok(json) = Json::parse(&text) else { return Self::Other };
        if json.get("jsonrpc").is_none() {
            return Self::Json(text);
        }
        match json.get("error").and_then(|error| error.string("message")) {
            Some(message) => Self::RpcError(message.into_owned()),
            None => Self::Other,
        }
    }
}

fn has_any(text: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| text.contains(phrase))
}

fn starts_with_any(text: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| text.starts_with(phrase))
}
