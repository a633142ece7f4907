//! The light load. This is the only place where the census can write `tools/call`, and it goes only to a sandbox.

use census_model::{
    json::Json,
    row::{Era, ListStatus},
};
use census_protocol::Finding;
use census_toolset::Tool;
use serde_json::json;

const IN_TURN: u32 = 5;
const AT_ONCE: u32 = 5;
pub(super) const REQUESTS: u32 = IN_TURN + AT_ONCE;
/// Past any id of the conversation.
const FIRST_ID: u32 = 1001;

/// The first tool that is marked read-only, and whose schema plainly takes no argument.
pub(super) fn callable(tools: &[Tool]) -> Option<&Tool> {
    tools.iter().find(|tool| is_read_only(tool) && takes_no_argument(tool))
}

fn is_read_only(tool: &Tool) -> bool {
    let hint = tool.json().get("annotations").and_then(|hints| hints.get("readOnlyHint"));
    hint.and_then(Json::as_bool) == Some(true)
}

fn takes_no_argument(tool: &Tool) -> bool {
    let Some(schema) = tool.json().get("inputSchema") else { return false };
    let asks_nothing = |keyword: &str, value: Json<'_>| match keyword {
        "required" => value.is_array() && value.items().next().is_none(),
        "allOf" | "anyOf" | "oneOf" | "not" | "if" | "$ref" | "minProperties" => false,
        _ => true,
    };
    schema.string("type").as_deref() == Some("object")
        && schema.members().all(|(keyword, value)| asks_nothing(&keyword, value))
}

/// Each batch is sent at once, after the one before has been answered. A request is its id and its line.
pub fn batches(finding: &Finding) -> Vec<Vec<(u32, String)>> {
    let Some(tools) = finding.whole_list() else { return Vec::new() };
    if finding.tools.as_ref().is_some_and(|list| list.status == ListStatus::NoTools) {
        return Vec::new();
    }
    let (method, mut params) = match callable(tools) {
        Some(tool) => ("tools/call", json!({"name": tool.name(), "arguments": {}})),
        None => ("tools/list", json!({})),
    };
    if finding.era == Some(Era::Modern) {
        params["_meta"] = json!({
            "io.modelcontextprotocol/protocolVersion": finding.version,
            "io.modelcontextprotocol/clientCapabilities": {},
        });
    }
    let request = |id| (id, json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).to_string());
    let mut batches: Vec<_> = (FIRST_ID..FIRST_ID + IN_TURN).map(|id| vec![request(id)]).collect();
    batches.push((FIRST_ID + IN_TURN..FIRST_ID + REQUESTS).map(request).collect());
    batches
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_read_only_tool_that_needs_nothing_is_called() {
        let is_called = |hint, schema| {
            let tool = json!({"name": "t", "annotations": {"readOnlyHint": hint}, "inputSchema": schema}).to_string();
            callable(&[Tool::read(Json::parse(&tool).unwrap()).unwrap()]).is_some()
        };
        assert!(is_called(json!(true), json!({"type": "object", "properties": {"a": {}}, "required": []})));
        assert!(
            [json!(false), json!("true"), json!(null)]
                .into_iter()
                .all(|hint| !is_called(hint, json!({"type": "object"})))
        );
        for schema in [
            json!({"$schema": "x"}),
            json!({"type": "object", "required": ["a"]}),
            json!({"type": "object", "anyOf": []}),
        ] {
            assert!(!is_called(json!(true), schema));
        }
    }
}
