//! The cost of a tool list in tokens.

use std::collections::HashSet;

use census_model::json::Json;

/// The encoding and the library that count tokens.
pub const TOKENIZER: &str = "o200k_base, tiktoken-rs 0.12.1";

pub(crate) fn count<'a>(tools: impl Iterator<Item = Json<'a>>) -> Option<u32> {
    // With no special token allowed, their text counts as ordinary, and a failure is an error and not a panic.
    let tokens = tiktoken_rs::o200k_base_singleton().count(&as_shown_to_a_model(tools), &HashSet::new());
    tokens.ok()?.try_into().ok()
}

/// `JSON.stringify({tools})`, with each tool cut down to three members.
pub(crate) fn as_shown_to_a_model<'a>(tools: impl Iterator<Item = Json<'a>>) -> String {
    const SHOWN: [&str; 3] = ["name", "description", "inputSchema"];
    let mut text = String::from(r#"{"tools":["#);
    for (index, tool) in tools.enumerate() {
        let mut separator = if index == 0 { "{" } else { ",{" };
        for (key, value) in SHOWN.into_iter().zip(tool.pick(SHOWN)) {
            if let Some(value) = value {
                text.extend([separator, "\"", key, "\":"]);
                value.stringify(&mut text);
                separator = ",";
            }
        }
        text.push('}');
    }
    text + "]}"
}
