//! The cost of a tool list in tokens.

use census_model::{json::Json, method::Tokenizer};

use crate::{Tool, count_tokens};

/// The tokens that a client spends on showing the tools to a model; `None` if the tokenizer gives up.
pub fn token_cost(tools: &[Tool], tokenizer: Tokenizer) -> Option<u32> {
    count_tokens(&as_shown_to_a_model(tools.iter().map(Tool::json)), tokenizer)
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
