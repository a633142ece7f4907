//! Cards in the shapes that the Python SDK signs and serves. `scripts/checks/cards.py` asks the SDK itself.

use census_model::Method;
use serde_json::{Value, json};

use super::{
    Card, SigState, SignedForm,
    tests::{checked_under, ed25519},
};

fn row(method: &Method, served: &Value, signed: &Value) -> Card {
    let (jwk, sign) = ed25519();
    checked_under(method, served, signed, &json!({"alg": "EdDSA", "jwk": jwk}), sign, &[])
}

#[track_caller]
fn assert_verifies_but_for(served: &Value, signed: &Value, uncovered: &[&str]) {
    let old = row(Method::V1, served, signed);
    assert_eq!((old.sig_state, old.verified_forms, old.uncovered_fields), (Some(SigState::Failed), None, None));
    assert!(!old.verifies_as.contains(&SignedForm::PythonSdk));

    let new = row(Method::V2, served, signed);
    assert_eq!(new.sig_state, Some(SigState::Verified));
    assert_eq!(new.verified_forms.unwrap(), [SignedForm::PythonSdk]);
    assert_eq!(new.uncovered_fields.unwrap(), uncovered);
}

/// A card for both versions, as it is served and as it is signed.
fn for_both_versions() -> (Value, Value) {
    let flow = json!({"authorizationUrl": "a", "tokenUrl": "t", "pkceRequired": true});
    let signed = json!({
        "name": "a",
        "supportedInterfaces": [
            {"url": "new", "protocolBinding": "JSONRPC", "protocolVersion": "1.0"},
            {"url": "old", "protocolBinding": "JSONRPC", "protocolVersion": "0.3"},
            {"url": "rpc", "protocolBinding": "GRPC", "protocolVersion": "0.3.0"},
        ],
        "capabilities": {"extendedAgentCard": true},
        "securitySchemes": {"login": {"oauth2SecurityScheme": {"flows": {"authorizationCode": flow}}}},
        "securityRequirements": [{"schemes": {"login": {"list": ["read"]}}}],
        "skills": [{"id": "s", "securityRequirements": [{"schemes": {"login": {"list": ["write"]}}}]}],
    });
    let mut served = signed.clone();
    served["url"] = json!("old");
    served["preferredTransport"] = json!("JSONRPC");
    served["protocolVersion"] = json!("0.3");
    served["additionalInterfaces"] = json!([{"url": "rpc", "transport": "GRPC"}]);
    served["supportsAuthenticatedExtendedCard"] = json!(true);
    served["security"] = json!([{"login": ["read"]}]);
    served["skills"][0]["security"] = json!([{"login": ["write"]}]);
    served["securitySchemes"]["login"]["type"] = json!("oauth2");
    served["securitySchemes"]["login"]["flows"] =
        json!({"authorizationCode": {"authorizationUrl": "a", "tokenUrl": "t", "scopes": {}}});
    (served, signed)
}

#[test]
fn old_fields_that_repeat_the_signed_ones_are_named_as_uncovered() {
    let (served, signed) = for_both_versions();
    let uncovered = [
        "additionalInterfaces",
        "preferredTransport",
        "protocolVersion",
        "security",
        "securitySchemes.*.flows",
        "securitySchemes.*.type",
        "skills.security",
        "supportsAuthenticatedExtendedCard",
        "url",
    ];
    assert_verifies_but_for(&served, &signed, &uncovered);
}

#[test]
fn an_interface_with_no_version_is_served_as_one_of_the_old() {
    let interfaces = json!([{"url": "u", "protocolBinding": "JSONRPC"}]);
    let signed = json!({"name": "a", "supportedInterfaces": interfaces});
    let served = json!({
        "name": "a", "supportedInterfaces": interfaces, "skills": [],
        "url": "u", "preferredTransport": "JSONRPC", "protocolVersion": "0.3",
    });
    assert_verifies_but_for(&served, &signed, &["preferredTransport", "protocolVersion", "skills", "url"]);
}

#[test]
fn a_requirement_with_no_scopes_is_not_covered_even_beside_one_that_is() {
    let bare = json!({"schemes": {"bearer": {}}});
    let scoped = json!({"schemes": {"login": {"list": ["read"]}}});
    let both = json!({"schemes": {"bearer": {}, "login": {"list": ["read"]}}});
    let card = |requirements: Value| json!({"name": "a", "securityRequirements": requirements});
    assert_verifies_but_for(&card(json!([bare])), &json!({"name": "a"}), &["securityRequirements"]);
    assert_verifies_but_for(&card(json!([scoped, {}])), &card(json!([scoped])), &["securityRequirements"]);
    assert_verifies_but_for(&card(json!([both])), &card(json!([scoped])), &["securityRequirements.schemes.*"]);
}

#[test]
fn a_path_ends_before_the_names_that_a_server_chose() {
    let card = |params: Value| json!({"name": "a", "capabilities": {"extensions": [{"params": params}]}});
    let served = card(json!({"limit": 0, "strict": false, "deny": {"url": []}, "note": null}));
    assert_verifies_but_for(&served, &card(json!({"limit": 0, "strict": false})), &["capabilities.extensions.params"]);
}

#[test]
fn the_form_of_the_specification_comes_first_and_names_its_defaults() {
    let signed = json!({"name": "a", "description": "", "skills": [{"id": "s"}]});
    let with_default = json!({"name": "a", "description": "", "skills": [{"id": "s", "examples": []}]});
    for (served, uncovered) in [(&signed, vec![]), (&with_default, vec!["skills.examples"])] {
        let row = row(Method::V2, served, &signed);
        assert_eq!(row.verified_forms.unwrap(), [SignedForm::WithoutDefaults]);
        assert_eq!(row.uncovered_fields.unwrap(), uncovered);
    }
}

/// The JSON pointer of each string and flag.
fn leaves(value: &Value, pointer: &str) -> Vec<String> {
    match value {
        Value::Array(items) => {
            items.iter().enumerate().flat_map(|(index, item)| leaves(item, &format!("{pointer}/{index}"))).collect()
        }
        Value::Object(members) => {
            members.iter().flat_map(|(name, member)| leaves(member, &format!("{pointer}/{name}"))).collect()
        }
        _ => vec![pointer.to_owned()],
    }
}

#[test]
fn a_change_to_any_value_fails_whether_it_was_signed_or_added() {
    let (served, signed) = for_both_versions();
    let pointers = leaves(&served, "");
    assert_eq!(pointers.len(), 28);
    for pointer in pointers {
        for other in [json!("other"), json!(""), json!(false), json!(null)] {
            let mut altered = served.clone();
            *altered.pointer_mut(&pointer).unwrap() = other;
            let row = row(Method::V2, &altered, &signed);
            assert_eq!((row.sig_state, row.verified_forms), (Some(SigState::Failed), Some(vec![])), "{altered}");
        }
    }
}

#[test]
fn a_field_that_the_sdk_would_not_have_added_fails() {
    let (served, signed) = for_both_versions();
    for (name, value) in [
        ("security", json!([])),
        ("security", json!([{"login": ["read"]}, {}])),
        ("url", json!("new")),
        ("iconUrl", json!("elsewhere")),
        ("unknown", json!("")),
    ] {
        let mut altered = served.clone();
        altered[name] = value;
        assert_eq!(row(Method::V2, &altered, &signed).sig_state, Some(SigState::Failed), "{altered}");
    }

    let interfaces = json!([{"url": "u", "protocolVersion": "1.0"}]);
    let signed = json!({"name": "a", "supportedInterfaces": interfaces});
    let served = json!({"name": "a", "supportedInterfaces": interfaces, "url": "u"});
    assert_eq!(row(Method::V2, &served, &signed).sig_state, Some(SigState::Failed));
}
