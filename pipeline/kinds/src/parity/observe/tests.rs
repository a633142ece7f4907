use census_model::{Digest, json::Json, row::ListStatus};
use census_protocol::ToolList;
use census_toolset::Tool;
use serde_json::{Value, json};

use super::*;
use crate::parity::frame::RegistryClaim;

const ENDPOINT: &str = "https://a.example/one/mcp";

/// The verdict on a case, which may set `card`, `mcp_json`, `x402`, `header`, `live`, `refused` and `shared`.
fn judged(dimension: Dimension, case: &Value) -> String {
    let endpoint: Url = ENDPOINT.parse().unwrap();
    let tools = case.get("live").cloned().unwrap_or(json!(["a", "b"]));
    let tool = |name| Tool::read(Json::parse(&json!({"name": name}).to_string()).unwrap()).unwrap();
    let list = ToolList {
        status: ListStatus::Ok,
        pages: None,
        tools: Some(tools.as_array().unwrap().iter().map(tool).collect()),
    };
    let live = match case["refused"].as_str() {
        Some(reason) => Finding { reason: reason.parse().ok(), ..Finding::default() },
        None => Finding {
            tools: Some(list),
            version: Some("2025-06-18".into()),
            versions_offered: vec!["2026-07-28", "2025-11-25"],
            handshake: Some(r#"{"serverInfo":{"version":"V1.0"}}"#.into()),
            ..Finding::default()
        },
    };
    let claim = RegistryClaim {
        name: "n".into(),
        version: case["version"].as_str().map(String::from),
        requires_credential: case["header"].as_bool(),
    };
    let listed = ListedService { claims: vec![claim], is_alone: case["shared"] != true, is_watched: true };
    let surfaces = [("card", Surface::ServerCard), ("mcp_json", Surface::McpJson), ("x402", Surface::X402)];
    let documents = surfaces.into_iter().filter_map(|(key, surface)| {
        let content = match case.get(key)? {
            Value::String(reason) => Err(Miss::Failed(reason.parse().unwrap())),
            json => Ok((json.to_string(), Digest::of(""))),
        };
        Some((surface, Document { url: endpoint.clone(), status: None, asked: None, content }))
    });
    let seen = Seen {
        listed,
        endpoint: endpoint.clone(),
        had_query: case["query"] == true,
        live,
        documents: documents.collect(),
    };
    match seen.verdict(dimension, &seen.claims()) {
        Verdict::Consistent => "same".to_owned(),
        Verdict::Single => "single".to_owned(),
        Verdict::Uncheckable(why) => why.to_string(),
        Verdict::Inconsistent([one, other]) => {
            format!("{} {} / {} {}", one.surface, one.value, other.surface, other.value)
        }
    }
}

#[track_caller]
fn assert_cases(dimension: Dimension, cases: &Value) {
    for case in cases.as_array().unwrap() {
        assert_eq!(judged(dimension, &case[0]), case[1], "{}", case[0]);
    }
}

#[test]
fn versions_are_compared_without_case_or_a_leading_v() {
    assert_cases(
        Dimension::Version,
        &json!([
            [{"version": "1.0"}, "same"],
            [{"version": "1.1"}, "registry 1.1 / live V1.0"],
            [{"card": {"version": "7"}}, "single"],
            [{"card": {"serverInfo": {"version": "2"}}}, "live V1.0 / server_card 2"],
        ]),
    );
}

#[test]
fn a_public_list_a_credential_or_a_dispatcher_explains_a_larger_declaration() {
    assert_cases(
        Dimension::Tools,
        &json!([
            [{"card": {"tools": [{"name": "b"}, "a"], "toolCount": 2}}, "same"],
            [{"card": {"tools": ["a", "b", "z"]}}, "server_card 3: z, a, b / live 2: a, b"],
            [{"card": {"tools": ["a", "b", "z"], "publicTools": ["a", "b"]}}, "same"],
            [{"card": {"tools": ["a", "b", "z"]}, "header": true}, "SUBSET_UNDER_AUTH"],
            [{"card": {"tools": ["a"]}, "header": true}, "server_card 1: a / live 2: b, a"],
            [{"card": {"toolCount": 90}, "live": ["find", "run_tool"]}, "DECLARED_COUNT_SCOPE_UNSTATED"],
            [{"card": {"toolCount": 90}}, "server_card 90 / live 2"],
            [{"card": {"tools": ["dynamic"], "pricing": {"tools": ["z"]}}}, "single"],
            [{"card": {"tools": ["a"]}, "refused": "unauthorized"}, "LIVE_TOOL_LIST_UNAVAILABLE"],
            [{"card": {"tools": ["a"]}, "mcp_json": {"tools": ["b"]}, "refused": "unauthorized"}, "server_card 1: a / mcp_json 1: b"],
        ]),
    );
}

#[test]
fn a_document_counts_only_for_the_endpoint_that_it_speaks_of() {
    let servers = json!({
        "toolCount": 9, "servers": [{"url": "/two/mcp", "tools": ["z"]}, {"url": "/one/mcp/", "tools": ["a", "b"]}]
    });
    assert_cases(
        Dimension::Tools,
        &json!([
            [{"card": {"tools": ["z"]}, "shared": true}, "single"],
            [{"card": {"tools": ["z"], "transport": {"endpoint": "/two/mcp"}}}, "single"],
            [{"card": {"tools": ["a", "b"], "url": "https://home.example"}}, "same"],
            [{"card": {"tools": ["a", "b"], "endpoint": ENDPOINT}, "shared": true}, "same"],
            [{"mcp_json": servers, "shared": true}, "same"],
        [{"card": {"toolCount": 9, "endpoints": servers["servers"]}, "shared": true}, "same"],
        [{"card": {"server": {}, "mcp": {"endpoint": "/one/mcp"}, "toolCount": 9}}, "server_card 9 / live 2"],
        [{"card": {"toolCount": 9}, "query": true}, "QUERY_NOT_SENT"],
        ]),
    );
}

#[test]
fn the_rule_on_credentials_is_the_same_in_both_directions() {
    let flag = |required| json!({"authentication": {"required": required}});
    assert_cases(
        Dimension::Auth,
        &json!([
            [{"header": true, "card": flag(false)}, "DECLARED_SCOPES_DIFFER"],
            [{"header": false, "card": flag(true)}, "DECLARED_SCOPES_DIFFER"],
            [{"header": true, "card": flag(false), "refused": "unauthorized"}, "server_card false / live HTTP 401"],
            [{"header": false, "card": flag(true), "refused": "unauthorized"}, "registry false / live HTTP 401"],
            [{"card": flag(true), "mcp_json": flag(false)}, "server_card true / mcp_json false"],
            [{"card": flag(true)}, "DECLARED_REQUIRED_SCOPE_UNSTATED"],
            [{"card": flag(true), "refused": "unauthorized"}, "same"],
        [{"card": flag(false), "refused": "forbidden"}, "SURFACE_UNREAD"],
            [{"header": false, "card": flag(false), "refused": "payment_required"}, "same"],
        ]),
    );
}

#[test]
fn payment_and_protocol_are_held_against_what_was_served() {
    assert_cases(
        Dimension::Payment,
        &json!([
            [{}, "NO_PAYMENT_SURFACE"],
            [{"x402": {"resources": [{"tool": "a"}]}}, "same"],
            [{"x402": {"resources": ["mcp://tool/z"]}}, "x402 1: z / live 2: a, b"],
            [{"x402": {"resources": [{"tool": "z", "url": "/two/mcp"}]}, "shared": true}, "NO_PAYMENT_SURFACE"],
            [{"x402": {"resources": []}, "card": {"x402": true}}, "server_card offered / x402 no resource"],
        [{"x402": {"resources": []}, "card": {"payment": {"model": "free"}}}, "NO_PAYMENT_SURFACE"],
        [{"x402": {"resources": "/elsewhere"}, "card": {"x402": true}}, "single"],
        [{"x402": {"accepts": [{"scheme": "exact"}]}}, "single"],
        [{"mcp_json": {"x402": true}, "card": {"x402": true}}, "single"],
        ]),
    );
    let served = "live 2025-06-18, when asked for 2026-07-28, then 2025-11-25";
    assert_cases(
        Dimension::Protocol,
        &json!([
            [{"card": {"protocolVersions": ["2025-03-26", "2025-06-18"]}}, "same"],
            [{"card": {"protocolVersions": ["2025-03-26"]}}, format!("server_card 1: 2025-03-26 / {served}")],
            [{"card": {"protocolVersion": "2025-11-25"}}, format!("server_card 2025-11-25 / {served}")],
            [{"card": {"protocolVersion": "2024-11-05"}}, "DECLARED_VERSION_NOT_REQUESTED"],
            [{"card": {"protocolVersion": "1.0"}}, "single"],
        ]),
    );
}

#[test]
fn a_surface_that_could_not_be_read_is_never_silent() {
    for dimension in Dimension::ALL {
        for failure in ["read_timeout", "rate_limited", "garbled_json", "too_large"] {
            assert_eq!(judged(*dimension, &json!({"card": failure})), "SURFACE_UNREAD", "{dimension} {failure}");
        }
        assert_ne!(judged(*dimension, &json!({"card": "html"})), "SURFACE_UNREAD");
    }
    assert_eq!(judged(Dimension::Version, &json!({"version": "1", "refused": "read_timeout"})), "SURFACE_UNREAD");
}
