//! Whether clients can use a server's tools, beyond what its revision's schema says.

use std::collections::HashSet;

use census_model::{Method, json::Json, text::one_line};
use census_toolset::{
    Tool,
    clients::{Client, breaches},
    normal::{Role, role_of_member},
};

use super::tools::test_each_tool;
use crate::conformance::{Decision, Facts, Level, Rule, Test, TestResult};

const HEADER_ANNOTATION: &str = "x-mcp-header";

const fn of_client(id: &'static str, client: Client, about: &'static str) -> Rule {
    Rule {
        id,
        since: Method::V2,
        level: Level::Convention,
        about,
        source: "its profile in docs/clients.md",
        fix: "Write the schema without what is named. A client often drops all tools of a server for one.",
        test: Test::TakenBy(client),
    }
}

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "header-annotations",
        since: Method::V2,
        level: Level::Must,
        about: "each x-mcp-header is a header's name, used once, on a string, integer or boolean that only properties lead to",
        source: "MCP 2026-07-28, Streamable HTTP, Custom Headers from Tool Parameters",
        fix: "Mend or remove the annotation. Clients must drop a tool that has a bad one.",
        test: Test::Function(header_annotations),
    },
    of_client("client-claude", Client::Claude, "Claude's API takes every input schema"),
    of_client("client-vscode", Client::VsCode, "VS Code takes every input schema"),
    of_client("client-gemini", Client::Gemini, "Gemini's API takes every input schema"),
    of_client("client-openai", Client::OpenAi, "OpenAI's API takes every input schema"),
];

pub(in crate::conformance) fn is_taken_by(facts: &Facts, client: Client) -> TestResult<'_> {
    test_each_tool(facts, |tool| {
        let (limit, place) = breaches(tool, facts.method).into_iter().find(|(limit, _)| limit.client == client)?;
        Some(format!("{} refuses {}, at {place}", client.meaning(), limit.refuses))
    })
}

fn header_annotations(facts: &Facts) -> TestResult<'_> {
    facts.handshake()?;
    if !facts.is_modern() {
        return Err(Decision::not_applicable("it does not speak the modern era"));
    }
    test_each_tool(facts, |tool: &Tool| annotation_fault(tool.json().get("inputSchema")?, true, &mut HashSet::new()))
}

/// `is_reachable` says that only `properties` have led here. `names` has those so far, in lower case.
fn annotation_fault(schema: Json<'_>, is_reachable: bool, names: &mut HashSet<String>) -> Option<String> {
    if schema.is_array() {
        return schema.items().find_map(|item| annotation_fault(item, false, names));
    }
    if let Some(annotation) = schema.get(HEADER_ANNOTATION) {
        let name = annotation.as_str().unwrap_or_default();
        let is_token = !name.is_empty()
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte));
        let is_primitive = schema.string("type").is_some_and(|kind| matches!(&*kind, "string" | "integer" | "boolean"));
        let faults = [
            (!is_token, "is no header's name"),
            (!names.insert(name.to_lowercase()), "is used twice"),
            (!is_reachable, "is not on a plain property"),
            (!is_primitive, "is not on a string, an integer or a boolean"),
        ];
        if let Some((_, fault)) = faults.into_iter().find(|(is_found, _)| *is_found) {
            return Some(format!("{} {fault}", one_line(annotation.text(), 80)));
        }
    }
    schema.members().find_map(|(keyword, value)| match role_of_member(Role::Schema, &keyword, value.is_array()) {
        Role::Schema => annotation_fault(value, false, names),
        Role::SchemasByName => value
            .members()
            .find_map(|(_, member)| annotation_fault(member, is_reachable && keyword == "properties", names)),
        Role::Set | Role::Data => None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_annotation_must_be_a_new_token_on_a_plain_primitive_property() {
        let on = |kind: &str, name: &str| format!(r#"{{"type":"{kind}","x-mcp-header":"{name}"}}"#);
        let sound = on("string", "Region");
        for (properties, expected) in [
            (format!(r#""a":{sound},"b":{{"properties":{{"c":{}}}}}"#, on("integer", "Size")), None),
            (format!(r#""a":{}"#, on("string", "")), Some("no header's name")),
            (format!(r#""a":{sound},"b":{}"#, on("boolean", "REGION")), Some("used twice")),
            (format!(r#""a":{{"items":{sound}}}"#), Some("plain property")),
            (format!(r#""a":{}"#, on("number", "Size")), Some("or a boolean")),
        ] {
            let schema = format!(r#"{{"properties":{{{properties}}}}}"#);
            let fault = annotation_fault(Json::parse(&schema).unwrap(), true, &mut HashSet::new());
            assert_eq!(fault.is_some(), expected.is_some(), "{schema}");
            assert!(fault.unwrap_or_default().ends_with(expected.unwrap_or_default()), "{schema}");
        }
    }
}
