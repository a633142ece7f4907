//! Checks the rule, class and path that each kind of change gets.

use census_model::json::Json;
use census_toolset::Tool;
use serde_json::{Value, json};

use super::{Change, Rule, diff};

fn tool(name: &str, fields: &Value) -> Tool {
    let mut tool = fields.clone();
    tool["name"] = name.into();
    Tool::read(Json::parse(&tool.to_string()).unwrap()).unwrap()
}

pub fn changes_of(old: &Value, new: &Value) -> Vec<Change> {
    diff(&[tool("t", old)], &[tool("t", new)])
}

fn argument(schema: &Value) -> Value {
    json!({"inputSchema": {"type": "object", "properties": {"a": schema}}})
}

fn listed(changes: &[Change]) -> String {
    changes
        .iter()
        .map(|change| format!("{} {} {}", change.class, change.rule, change.path))
        .collect::<Vec<_>>()
        .join("; ")
}

#[test]
fn each_narrowing_breaks_an_input_and_its_widening_breaks_an_output() {
    let tagged = |tags: &[&str]| {
        let branch =
            |tag: &&str| json!({"type": "object", "properties": {"k": {"const": tag}, *tag: {}}, "required": ["k"]});
        json!({"oneOf": tags.iter().map(branch).collect::<Vec<_>>()})
    };
    for (wide, narrow, narrowing, widening, path) in [
        (json!({"type": "number"}), json!({"type": "integer"}), "type-narrowed", "type-widened", ""),
        (
            json!({"type": "integer", "minimum": 1, "maximum": 3}),
            json!({"enum": [1, 3]}),
            "enum-narrowed",
            "enum-widened",
            "",
        ),
        (
            json!({"properties": {"b": {}}}),
            json!({"properties": {"b": {}}, "required": ["b"]}),
            "required-added",
            "required-removed",
            "/properties/b",
        ),
        (
            json!({"properties": {"b": {}}}),
            json!({"properties": {}, "additionalProperties": false}),
            "property-removed",
            "property-added",
            "/properties/b",
        ),
        (
            json!({"anyOf": [{"type": "string", "maxLength": 300}, {"type": "null"}]}),
            json!({"anyOf": [{"type": "string", "maxLength": 255}, {"type": "null"}]}),
            "bound-tightened",
            "bound-loosened",
            "",
        ),
        (
            json!({"pattern": "^[a-z]{2,9}$"}),
            json!({"pattern": "^[a-y]{2,9}$"}),
            "pattern-tightened",
            "pattern-loosened",
            "",
        ),
        (tagged(&["x", "y", "z"]), tagged(&["x", "z"]), "union-narrowed", "union-widened", ""),
        (
            json!({"items": {"type": "string"}}),
            json!({"items": {"type": "string"}, "uniqueItems": true}),
            "constraint-added",
            "constraint-removed",
            "",
        ),
    ] {
        let wide = argument(&wide);
        let narrow = argument(&narrow);
        let output = |tool: &Value| json!({"outputSchema": tool["inputSchema"]});
        assert_eq!(listed(&changes_of(&wide, &narrow)), format!("breaking {narrowing} /properties/a{path}"));
        assert_eq!(listed(&changes_of(&narrow, &wide)), format!("compatible {widening} /properties/a{path}"));
        assert_eq!(
            listed(&changes_of(&output(&narrow), &output(&wide))),
            format!("breaking {widening} /properties/a{path}")
        );
        let of_result = match narrowing {
            "property-removed" => "undecided result-field-removed".to_owned(),
            "union-narrowed" => {
                "undecided result-field-removed /properties/a/properties/y; compatible union-narrowed".to_owned()
            }
            _ => format!("compatible {narrowing}"),
        };
        assert_eq!(listed(&changes_of(&output(&wide), &output(&narrow))), format!("{of_result} /properties/a{path}"));
    }
}

#[test]
fn dialects_and_spellings_that_mean_the_same_are_cosmetic() {
    let under = |draft: &str, a: Value| {
        json!({"inputSchema": {"$schema": format!("http://json-schema.org/{draft}/schema#"), "type": "object",
                               "properties": {"a": a}, "definitions": {"s": {"type": "string"}}}})
    };
    let tagged = |keyword: &str| {
        let branch = |n| json!({"type": "object", "properties": {"k": {"const": n}, "v": {}}, "required": ["k"]});
        json!({keyword: (0..80).map(branch).collect::<Vec<_>>()})
    };
    let email = r"^(?!\.)(?!.*\.\.)([A-Za-z0-9_'+\-\.]*)[A-Za-z0-9_+-]@([A-Za-z0-9][A-Za-z0-9\-]*\.)+[A-Za-z]{2,}$";
    for (old, new) in [
        (argument(&tagged("oneOf")), tagged("anyOf")),
        (
            argument(&json!({"prefixItems": [{}], "unevaluatedItems": false})),
            json!({"prefixItems": [{}], "items": false}),
        ),
        (under("draft-04", json!({"minimum": 0, "exclusiveMinimum": true})), json!({"exclusiveMinimum": 0})),
        (
            under("draft-07", json!({"items": [{"type": "string"}], "additionalItems": false})),
            json!({"prefixItems": [{"type": "string"}], "maxItems": 1}),
        ),
        (under("draft-07", json!({"$ref": "#/definitions/s", "maxLength": 1})), json!({"type": "string"})),
        (under("draft-06", json!({"dependencies": {"b": ["c"]}})), json!({"dependentRequired": {"b": ["c"]}})),
        (argument(&json!({"pattern": r"^\d+$"})), json!({"pattern": "^[0-9][0-9]*$"})),
        (argument(&json!({"type": "integer", "exclusiveMinimum": 0})), json!({"type": "integer", "minimum": 1})),
        (argument(&json!({"allOf": [{"pattern": email, "title": "E"}]})), json!({"pattern": email, "title": "E"})),
        (
            argument(&json!({"allOf": [{"properties": {"b": {}}}], "unevaluatedProperties": false})),
            json!({"properties": {"b": {}}}),
        ),
    ] {
        assert_eq!(listed(&changes_of(&old, &argument(&new))), "cosmetic schema-respelled ", "{old}");
    }
    let with = |required| {
        json!({
            "inputSchema": {"properties": {"to": {"type": "string", "pattern": email}, "b": {}}, "required": required}
        })
    };
    let changes = changes_of(&with(json!(["to"])), &with(json!(["to", "b"])));
    assert!(changes[0].witness.as_ref().unwrap()["to"].as_str().unwrap().contains('@'));
}

#[test]
fn every_break_in_a_schema_is_listed_and_a_recursive_one_once() {
    let tree = |label, more: Value| {
        json!({
            "inputSchema": {"properties": {"label": {"type": label}, "kids": {"items": {"$ref": "#"}}, "more": more}}
        })
    };
    let changes = changes_of(
        &tree("number", json!({"maximum": 9, "title": "1 of 2"})),
        &tree("integer", json!({"maximum": 5, "title": "1 of 30"})),
    );
    let mut found: Vec<_> = changes.chunks(1).map(listed).collect();
    found.sort();
    let expected = [
        "breaking bound-tightened /properties/more",
        "breaking type-narrowed /properties/label",
        "wording text-changed /properties/more/title",
    ];
    assert_eq!(found, expected);
    assert!(changes[2].digits_only);
}

#[test]
fn what_cannot_be_decided_is_undecided_and_costs_no_other_tool() {
    let bomb = |leaf: &str| {
        let level = |n| {
            (
                format!("d{n}"),
                json!({"anyOf": [{"$ref": format!("#/$defs/d{}", n + 1)}, {"$ref": format!("#/$defs/d{}", n + 1)}]}),
            )
        };
        let levels: Value = (0..60).map(level).chain([("d60".to_owned(), json!({"type": leaf}))]).collect();
        json!({"inputSchema": {"$ref": "#/$defs/d0", "$defs": levels}})
    };
    // Twelve pigeons never fit into eleven holes, and a search has to try every way to find that out.
    let has = |pigeon, hole| json!({"required": [format!("{pigeon}-{hole}")]});
    let housed = (0..12).map(|pigeon| json!({"anyOf": (0..11).map(|hole| has(pigeon, hole)).collect::<Vec<_>>()}));
    let alone = (0..11).map(|hole| json!({"oneOf": (0..12).map(|pigeon| has(pigeon, hole)).collect::<Vec<_>>()}));
    let pigeons = json!({"type": "object", "allOf": housed.chain(alone).collect::<Vec<_>>()});
    let string = argument(&json!({"type": "string"}));
    for (old, new, why) in [
        (argument(&json!({"type": "text"})), string.clone(), "not valid"),
        (json!({}), string.clone(), "not valid"),
        (argument(&json!({"$ref": "#/nowhere"})), string.clone(), "leads nowhere"),
        (string.clone(), argument(&json!({"anyOf": [{"$ref": "#/properties/a"}]})), "back to itself"),
        (string.clone(), argument(&json!({"$ref": "https://schemas.example/a"})), "remote $ref"),
        (argument(&json!({"pattern": r"^(a+)+\1$"})), argument(&json!({"pattern": r"^(a+)+\1$|^b"})), "neither"),
        (bomb("string"), bomb("number"), "200,000 parts"),
        (argument(&pigeons), string.clone(), "3,000,000 steps"),
    ] {
        let changes = diff(&[tool("odd", &old), tool("gone", &string)], &[tool("odd", &new)]);
        assert_eq!(listed(&changes), "breaking tool-removed ; undecided schema-undecided ", "{why}");
        assert!(changes[1].detail.contains(why), "{}", changes[1].detail);
    }
}

#[test]
fn hints_text_and_new_tools_get_their_classes() {
    for (old, new, expected) in [
        (
            json!({}),
            json!({"annotations": {"openWorldHint": false}}),
            "approval_risk hint-relaxed /annotations/openWorldHint",
        ),
        (json!({"annotations": {"readOnlyHint": true}}), json!({}), "wording hint-changed /annotations/readOnlyHint"),
        (
            json!({}),
            json!({"execution": {"taskSupport": "required"}}),
            "undecided task-required /execution/taskSupport",
        ),
        (json!({}), json!({"execution": {"taskSupport": "forbidden"}, "_meta": {"trace": 1}}), ""),
        (json!({}), json!({"icons": []}), "wording text-changed /icons"),
        (argument(&json!({})), argument(&json!({"format": "uri"})), "wording format-changed /properties/a/format"),
    ] {
        assert_eq!(listed(&changes_of(&old, &new)), expected);
    }
    let old = ["searchFiles", "delete_user"].map(|name| tool(name, &json!({})));
    let added = diff(&old, &[&old[..], &[tool("search_file_contents", &json!({}))]].concat()).remove(0);
    assert_eq!(
        (added.rule, added.overlaps, added.tokens.is_some()),
        (Rule::ToolAdded, vec!["searchFiles".into()], true)
    );
}

#[test]
fn a_fingerprint_survives_other_edits_but_not_a_further_one_of_its_subject() {
    let fingerprint =
        |new: Value| changes_of(&argument(&json!({"enum": [1, 2, 3]})), &argument(&new)).remove(0).fingerprint;
    assert_eq!(fingerprint(json!({"enum": [1, 2]})), fingerprint(json!({"enum": [2, 1], "title": "A"})));
    assert_ne!(fingerprint(json!({"enum": [1, 2]})), fingerprint(json!({"enum": [1]})));
}

#[test]
fn a_break_that_the_closed_reading_hides_is_never_called_safe() {
    let part =
        |name: &str, kind: &str| json!({"type": "object", "properties": {name: {"type": kind}}, "required": [name]});
    let merged = |kind| {
        json!({
            "allOf": [{"$ref": "#/$defs/A"}, {"$ref": "#/$defs/B"}],
            "$defs": {"A": part("a", kind), "B": part("b", "string")}
        })
    };
    let undeclared = |kind| json!({"type": "object", "properties": {"a": {"type": kind}}, "required": ["other"]});
    let elsewhere = |properties| json!({"$ref": "#/components/A", "components": {"A": {"properties": properties}}});
    let nullable = |is| json!({"type": "object", "properties": {"a": {"type": "string", "nullable": is}}});
    let idle = |most| json!({"anyOf": [{"$ref": "#"}, true], "maxProperties": most});
    for (old, new) in [
        (merged("number"), merged("integer")),
        (undeclared("number"), undeclared("integer")),
        (elsewhere(json!({"a": {}, "b": {}})), elsewhere(json!({"a": {}}))),
        (nullable(true), nullable(false)),
        (idle(1), idle(2)),
    ] {
        let found = listed(&changes_of(&json!({"inputSchema": old}), &json!({"inputSchema": new})));
        assert!(found.contains("undecided schema-undecided"), "{old}: {found}");
    }
    let widened = changes_of(&json!({"inputSchema": merged("integer")}), &json!({"inputSchema": merged("number")}));
    assert!(widened.iter().all(|change| change.class <= super::Class::Compatible), "{}", listed(&widened));
}

#[test]
fn a_pattern_that_only_javascript_takes_is_no_fault() {
    let fault = |schema| tool("t", &argument(&schema)).schema_fault("inputSchema");
    assert_eq!(fault(json!({"pattern": "^[^]*$", "patternProperties": {"[\\w-.]": {}}})), None);
    assert!(fault(json!({"pattern": 1})).is_some() && fault(json!({"patternProperties": {"a": 1}})).is_some());
}
