use census_model::{Digest, Method, json::Json};

use super::*;

fn tools(list: &str) -> Vec<Tool> {
    Json::parse(list).unwrap().items().filter_map(Tool::read).collect()
}

/// Which of input, output, text and annotations differ.
fn changed(old: &str, new: &str) -> [bool; 4] {
    let [a, b] = [old, new].map(|members| contract_hashes(&tools(&format!(r#"[{{"name":"t"{members}}}]"#))));
    let changed = [
        a.input_schemas_sha256 != b.input_schemas_sha256,
        a.output_schemas_sha256 != b.output_schemas_sha256,
        a.descriptions_sha256 != b.descriptions_sha256,
        a.annotations_sha256 != b.annotations_sha256,
    ];
    assert_eq!(a.contract_sha256 != b.contract_sha256, changed.contains(&true));
    changed
}

#[test]
fn names_sort_by_utf8_bytes_and_not_by_utf16() {
    let listed = tools(r#"[{"name":"🔍"},{"name":"～"},{"name":"a"},{"name":"B"},{"name":7},null]"#);
    assert_eq!(names_sha256(&listed), Digest::of("B\na\n～\n🔍"));
}

#[test]
fn a_model_is_shown_three_members_in_a_fixed_order() {
    let listed = tools(r#"[{"inputSchema":{"b":1.0,"1":2},"title":"T","name":"a"},{"name":"b","description":null}]"#);
    assert_eq!(
        tokens::as_shown_to_a_model(listed.iter().map(Tool::json)),
        r#"{"tools":[{"name":"a","inputSchema":{"1":2,"b":1}},{"name":"b","description":null}]}"#
    );
}

#[test]
fn special_tokens_are_ordinary_text_and_a_million_spaces_are_no_panic() {
    let cost = |description: &str| {
        token_cost(&tools(&format!(r#"[{{"name":"a","description":"{description}"}}]"#)), Method::V1.tokenizer)
    };
    assert!(cost("<|endoftext|>").unwrap() > cost("x").unwrap() + 2);
    assert_eq!(cost(&" ".repeat(1_100_000)), None);
}

#[test]
fn spelling_does_not_count() {
    for (old, new) in [
        (
            r#","inputSchema":{"required":["a","b"],"type":"object"}"#,
            r#","inputSchema":{"type":"object","required":["b","a"]}"#,
        ),
        (
            r#","inputSchema":{"properties":{"a":{"enum":[1,2]}}}"#,
            r#","inputSchema":{"properties":{"a":{"enum":[2,1.0]}}}"#,
        ),
        ("", r#","annotations":{"readOnlyHint":false,"destructiveHint":true},"execution":{"taskSupport":"forbidden"}"#),
        ("", r#","_meta":{"traceparent":"00-1"},"outputSchema":null"#),
    ] {
        assert_eq!(changed(old, new), [false; 4], "{new}");
    }
    let [ab, ba] = [r#"[{"name":"a"},{"name":"b"}]"#, r#"[{"name":"b"},{"name":"a"}]"#].map(tools);
    assert_eq!(contract_hashes(&ab), contract_hashes(&ba));
}

#[test]
fn each_change_shows_on_its_own_surface() {
    let default = |list| format!(r#","inputSchema":{{"default":{{"enum":{list}}}}}"#);
    assert_eq!(changed(&default("[1,2]"), &default("[2,1]")), [true, false, false, false]);
    assert_eq!(changed("", r#","outputSchema":{}"#), [false, true, false, false]);
    assert_eq!(changed("", r#","description":"d""#), [false, false, true, false]);
    assert_eq!(changed("", r#","annotations":{"title":"T"}"#), [false, false, true, false]);
    assert_eq!(changed("", r#","annotations":{"readOnlyHint":true}"#), [false, false, false, true]);
}
