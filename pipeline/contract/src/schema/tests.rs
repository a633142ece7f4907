//! Checks the solver against a real validator, on generated schemas and their mutations.

use census_toolset::schema::Document;
use proptest::{
    prelude::*,
    sample::{Index, select},
    strategy::ValueTree as _,
    test_runner::TestRunner,
};
use serde_json::{Map, Value, json};

use crate::{
    diff::{Class, tests::changes_of},
    schema::reading,
};

const PAIRS: usize = 1500;
const SAMPLES: usize = 600;
const NAMES: [&str; 3] = ["a", "b", "xy"];

fn value() -> impl Strategy<Value = Value> + Clone {
    let scalars =
        json!([null, true, false, -1, 0, 1, 2, 3, 4, 6, 0.5, 2.5, "", "a", "b", "ab", "xy", "x1", "abc", "12"]);
    select(scalars.as_array().unwrap().clone()).prop_recursive(2, 6, 3, |inner| {
        let members = prop::collection::btree_map(select(&["a", "b", "xy", "x1"][..]), inner.clone(), 0..3);
        prop_oneof![
            prop::collection::vec(inner, 0..4).prop_map(Value::from),
            members.prop_map(|members| json!(members))
        ]
    })
}

/// One keyword of a schema, with a value for it.
fn keyword(part: BoxedStrategy<Value>) -> impl Strategy<Value = (String, Value)> + Clone {
    fn any_of(keywords: &[&str], value: impl Strategy<Value = Value> + 'static) -> BoxedStrategy<(String, Value)> {
        (select(keywords.iter().copied().map(String::from).collect::<Vec<_>>()), value).boxed()
    }
    let among = |choices: Value| select(choices.as_array().unwrap().clone());
    let types =
        json!(["string", "integer", "number", "object", "array", "boolean", ["string", "null"], ["integer", "array"]]);
    let parts = prop::collection::vec(part.clone(), 1..4).prop_map(Value::from);
    let by_name = |names| prop::collection::btree_map(select(names), part.clone(), 0..3).prop_map(|parts| json!(parts));
    // A keyword that is listed twice is chosen twice as often.
    let number_bounds = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"];
    let size_bounds = ["minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"];
    let with_subschema = [
        "items",
        "items",
        "additionalProperties",
        "not",
        "if",
        "then",
        "else",
        "contains",
        "propertyNames",
        "unevaluatedProperties",
    ];
    prop_oneof![
        4 => any_of(&["type"], among(types)),
        1 => any_of(&["enum"], prop::collection::vec(value(), 1..4).prop_map(Value::from)),
        2 => any_of(&number_bounds, among(json!([0, 1, 2, 2.5, 4]))),
        1 => any_of(&["multipleOf"], among(json!([2, 3, 0.5]))),
        2 => any_of(&size_bounds, among(json!([0, 1, 2]))),
        1 => any_of(&["pattern"], among(json!(["^a", "b$", "^[a-z]*$", "\\d", "^(?!ab).+", "^.{2}$"]))),
        1 => any_of(&["uniqueItems"], Just(json!(true))),
        2 => any_of(&["required"], among(json!([["a"], ["b"], ["a", "xy"]]))),
        1 => any_of(&["dependentRequired"], Just(json!({"a": ["b"]}))),
        4 => any_of(&["properties", "properties", "properties", "dependentSchemas"], by_name(&NAMES[..])),
        1 => any_of(&["patternProperties"], by_name(&["^x", "a|y"][..])),
        3 => any_of(&with_subschema, part.clone()),
        3 => any_of(&["anyOf", "anyOf", "oneOf", "allOf", "prefixItems"], parts),
    ]
}

fn schema() -> BoxedStrategy<Value> {
    let object = |part| prop::collection::vec(keyword(part), 0..4).prop_map(Value::from_iter);
    let leaves = json!([true, false, {"type": "string"}, {"type": "integer"}, {"items": {"$ref": "#/properties/a"}}]);
    object(select(leaves.as_array().unwrap().clone()).boxed()).prop_recursive(2, 8, 3, object).boxed()
}

/// Pointers to the schemas in a schema.
fn places(schema: &Value, at: String, found: &mut Vec<String>) {
    for (keyword, part) in schema.as_object().into_iter().flatten() {
        let mut visit = |part, step: &str| places(part, format!("{at}/{keyword}{step}"), found);
        match (keyword.as_str(), part) {
            ("properties", Value::Object(parts)) => {
                for (name, part) in parts {
                    visit(part, &format!("/{name}"));
                }
            }
            ("anyOf" | "oneOf" | "allOf", Value::Array(parts)) => {
                for (index, part) in parts.iter().enumerate() {
                    visit(part, &format!("/{index}"));
                }
            }
            ("items" | "not" | "if" | "additionalProperties" | "contains", part) => visit(part, ""),
            _ => {}
        }
    }
    if schema.is_object() {
        found.push(at);
    }
}

/// Sets a keyword at some place, or drops one.
fn mutated(mut schema: Value, place: Index, edit: Option<(String, Value)>) -> Value {
    let mut all = Vec::new();
    places(&schema, String::new(), &mut all);
    let target: &mut Map<_, _> = schema.pointer_mut(place.get::<String>(&all)).unwrap().as_object_mut().unwrap();
    match edit {
        Some((keyword, value)) => target.insert(keyword, value),
        None => target.keys().nth(place.index(target.len().max(1))).cloned().and_then(|key| target.remove(&key)),
    };
    schema
}

fn closed_validator(schema: &Value) -> jsonschema::Validator {
    jsonschema::validator_for(&reading::closed(&Document::new(schema.clone()), reading::Describes::Result).root)
        .unwrap()
}

#[test]
fn no_value_contradicts_a_safe_verdict_and_every_witness_holds() {
    let mut runner = TestRunner::deterministic();
    let values: Vec<_> = (0..SAMPLES).map(|_| json!({"a": value().new_tree(&mut runner).unwrap().current()})).collect();
    let pairs = (schema(), any::<Index>(), prop::option::weighted(0.6, keyword(schema())), any::<bool>());
    let mut safe = 0;
    let mut broken = 0;
    let mut undecided = 0;
    for _ in 0..PAIRS {
        let (old, place, edit, is_input) = pairs.new_tree(&mut runner).unwrap().current();
        let new = json!({"type": "object", "properties": {"a": mutated(old.clone(), place, edit)}});
        let old = json!({"type": "object", "properties": {"a": old}});
        let surface = if is_input { "inputSchema" } else { "outputSchema" };
        let changes = changes_of(&json!({surface: old}), &json!({surface: new}));
        let closed_old = closed_validator(&old);
        let closed_new = closed_validator(&new);
        let open_old = jsonschema::validator_for(&old).unwrap();
        let (sender, receiver) = if is_input { (&closed_old, &closed_new) } else { (&closed_new, &open_old) };
        let breaks = |value: &Value| sender.is_valid(value) && !receiver.is_valid(value);
        let pair = format!("{surface}\n{old}\n{new}\n{changes:?}");
        match changes.first().map(|worst| worst.class) {
            Some(Class::Undecided) => undecided += 1,
            Some(Class::Breaking) => {
                let mut proved = changes.iter().filter(|change| change.class == Class::Breaking);
                assert!(proved.all(|change| breaks(change.witness.as_ref().unwrap())), "{pair}");
                broken += 1;
            }
            verdict => {
                let claims_same = verdict < Some(Class::Compatible);
                for value in &values {
                    let is_new_break = breaks(value) && (is_input || !closed_old.is_valid(value));
                    let differs = claims_same && closed_old.is_valid(value) != closed_new.is_valid(value);
                    assert!(!is_new_break && !differs, "{value}\n{pair}");
                }
                safe += 1;
            }
        }
    }
    assert!(safe > PAIRS / 4 && broken > PAIRS / 8 && undecided < PAIRS / 50, "{safe} {broken} {undecided}");
}
