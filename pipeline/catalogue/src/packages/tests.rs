//! What a registry's listing comes to, under each method.

use std::collections::BTreeMap;

use census_model::{Method, evidence::EntryPoint, json::Json};
use serde_json::{Value, json};

use super::{Declared, registry::declared};

#[test]
fn only_fixed_values_become_arguments_and_the_rest_are_wants() {
    let package = r#"{"runtimeArguments": [{"type": "named", "name": "--from", "value": "other"}],
            "packageArguments": [{"type": "positional", "value": "serve"},
                {"type": "named", "name": "--transport", "default": "http"},
                {"type": "named", "name": "mode", "default": "ro", "isRequired": true},
                {"type": "named", "name": "--dir", "value": "{folder}", "isRequired": true},
                {"type": "named", "name": "--api-key", "value": "abc"}],
            "environmentVariables": [{"name": "MAX_TOKENS"}, {"name": "SCOPES", "default": "repo:*"}]}"#;
    let expected = Declared {
        arguments: ["serve", "--mode", "ro"].map(String::from).into(),
        requires_value: true,
        has_runtime_arguments: true,
        secret_in_argument: Some(true),
        wildcard_scope: Some(true),
        ..Declared::default()
    };
    assert_eq!(declared(Json::parse(package).unwrap(), Method::V1), expected);
}

fn under(method: &Method, package: &Value) -> Declared {
    declared(Json::parse(&package.to_string()).unwrap(), method)
}

#[test]
fn variables_get_their_defaults_unless_they_may_be_secret() {
    let with = |value: &str, variables: Value| json!({"packageArguments": [{"value": value, "isRequired": true, "variables": variables}]});
    let regional = with("{zone}.{tier}", json!({"zone": {"default": "eu"}, "tier": {"value": "a", "default": "b"}}));
    let filled = under(Method::V2, &regional);
    assert_eq!((filled.arguments, filled.requires_value), (vec!["eu.a".to_owned()], false));
    let unfilled = under(Method::V1, &regional);
    assert_eq!((unfilled.arguments, unfilled.requires_value), (vec![], true));
    assert_eq!(under(Method::V2, &with(r#"{"a": {}}"#, json!({}))).arguments, [r#"{"a": {}}"#]);

    for (value, variables, is_secret) in [
        ("{x}", json!({"x": {"default": "d", "isSecret": true}}), true),
        ("{access_key}", json!({"access_key": {"default": "d"}}), true),
        ("{db}", json!({"db": {"default": "db://me:d@host"}}), true),
        ("{x}{y}", json!({"x": {"default": "d"}, "y": {"placeholder": "d"}}), false),
        ("{x}", json!({"x": {"default": "{x}{x}"}}), false),
        ("${HOME}/data", json!({}), false),
        ("<your folder>", json!({}), false),
    ] {
        let found = under(Method::V2, &with(value, variables));
        let expected = (vec![], is_secret, !is_secret);
        assert_eq!((found.arguments, found.requires_secret, found.requires_value), expected, "{value}");
    }
}

#[test]
fn the_environment_has_what_is_fixed_and_no_secret() {
    let package = json!({"environmentVariables": [
        {"name": "AUTH_MODE", "value": "none"},
        {"name": "TRANSPORT", "default": "stdio", "isRequired": true},
        {"name": "ZONE", "value": "{zone}-1", "variables": {"zone": {"default": "eu"}}},
        {"name": "OPTIONAL", "default": "the package knows it"},
        {"name": "MARKED", "value": "s", "isSecret": true},
        {"name": "ACCESS_KEY", "value": "s"},
        {"name": "DATABASE", "value": "db://me:s@host"},
        {"name": "USER_NAME", "value": "<name>"},
    ]});
    let new = under(Method::V2, &package);
    let expected = [("AUTH_MODE", "none"), ("TRANSPORT", "stdio"), ("ZONE", "eu-1")];
    assert_eq!(new.environment, BTreeMap::from(expected.map(|(name, value)| (name.to_owned(), value.to_owned()))));
    assert!(new.requires_value && new.requires_secret, "any client would have set the last four");

    let old = under(Method::V1, &package);
    assert!(old.requires_value && !old.requires_secret);
    assert!(!serde_json::to_string(&old).unwrap().contains("environment"));
}

#[test]
fn a_failure_is_excused_only_by_what_was_fixed_or_required_and_not_given() {
    for (input, is_excused) in [
        (json!({"name": "ZONE", "value": "eu", "isRequired": true}), false),
        (json!({"name": "ZONE"}), false),
        (json!({"name": "ZONE", "isRequired": true}), true),
        (json!({"name": "ZONE", "value": "{zone}"}), true),
    ] {
        for list in ["packageArguments", "environmentVariables"] {
            assert_eq!(under(Method::V2, &json!({list: [input]})).requires_value, is_excused, "{list}: {input}");
        }
    }
}

#[test]
fn a_name_that_is_the_sandboxs_own_is_not_set_and_excuses_a_failure() {
    for name in ["PATH", "LD_PRELOAD", "NODE_OPTIONS", "npm_config_prefix", "UV_INDEX", "https_proxy", "A=B", "-i", ""]
    {
        let found = under(Method::V2, &json!({"environmentVariables": [{"name": name, "value": "x"}]}));
        assert!(found.environment.is_empty() && found.requires_value, "{name}");
    }
}

/// A package called `my-pkg` with these positional `runtimeArguments`, and the package argument `last`.
fn with_line(registry_type: &str, runner: &str, line: &str) -> Value {
    let words: Vec<_> = line.split(' ').map(|word| json!({"type": "positional", "value": word})).collect();
    json!({
        "registryType": registry_type, "identifier": "my-pkg", "runtimeHint": runner,
        "runtimeArguments": words, "packageArguments": [{"value": "last"}],
    })
}

/// Such as `[extra] <command> argument`.
fn start_of(declared: &Declared) -> String {
    let mut words: Vec<_> = declared.extras.iter().map(|extra| format!("[{extra}]")).collect();
    match &declared.entry_point {
        Some(EntryPoint::Command(word)) => words.push(format!("<{word}>")),
        Some(EntryPoint::Module(module)) => words.push(format!("<-m {module}>")),
        None => {}
    }
    [words, declared.arguments.clone()].concat().join(" ")
}

#[test]
fn runtime_arguments_are_read_as_the_line_that_a_user_would_type() {
    for (registry_type, runner, line, expected) in [
        ("npm", "npx", "mcp", "<mcp> last"),
        ("npm", "", "mcp --quiet", "<mcp> --quiet last"),
        ("npm", "npx", "-y my-pkg@latest", "last"),
        ("npm", "npx", "-y my-pkg --stdio", "--stdio last"),
        ("npm", "npx", "--yes my-pkg@1.2.3 my-pkg-server", "<my-pkg-server> last"),
        ("npm", "npx", "--package=my-pkg -- server", "<server> last"),
        ("pypi", "uvx", "My_Pkg mcp", "<mcp> last"),
        ("pypi", "uvx", "my-pkg[cli,mcp]==1.0", "[cli] [mcp] last"),
        ("pypi", "uvx", "--from my-pkg[mcp]", "[mcp] <last>"),
        ("pypi", "python", "-m my_pkg.server -v", "<-m my_pkg.server> -v last"),
    ] {
        let package = with_line(registry_type, runner, line);
        let new = under(Method::V2, &package);
        assert_eq!((start_of(&new).as_str(), new.has_runtime_arguments), (expected, false), "{line}");
        let old = under(Method::V1, &package);
        assert_eq!((start_of(&old).as_str(), old.has_runtime_arguments), ("last", true), "{line}");
    }
}

#[test]
fn a_line_that_is_not_understood_is_not_used() {
    for (registry_type, runner, line) in [
        ("npm", "npx", "--experimental-vm-modules"),
        ("npm", "npx", "--ignore-scripts=false mcp"),
        ("npm", "npx", "-p other mcp"),
        ("npm", "npx", "@other/pkg"),
        ("npm", "npx", "my-pkg@npm:other"),
        ("npm", "npx", "my-pkg[extra]"),
        ("npm", "npx", "-m module"),
        ("npm", "node", "start"),
        ("npm", "", "run -i --rm image"),
        ("pypi", "uvx", "--with other my-pkg"),
        ("pypi", "uvx", "--from my-pkg-two server"),
        ("pypi", "uvx", "--from my-pkg@git+file:///x server"),
        ("pypi", "uvx", "--from my-pkg[a;b]"),
        ("pypi", "uvx", "--from"),
        ("pypi", "python", "server.py"),
        ("pypi", "python", "-m ../x"),
    ] {
        let found = under(Method::V2, &with_line(registry_type, runner, line));
        assert_eq!((start_of(&found).as_str(), found.has_runtime_arguments), ("last", true), "{line}");
    }
}

#[test]
fn an_option_with_no_value_is_a_switch_only_if_it_asks_for_nothing() {
    let mut package = json!({"registryType": "pypi", "identifier": "my-pkg", "runtimeArguments": [
        {"type": "positional", "value": "serve"},
        {"type": "named", "name": "--mcp"},
        {"type": "named", "name": "--folder", "description": "Where the files are"},
    ]});
    let found = under(Method::V2, &package);
    assert_eq!((start_of(&found).as_str(), found.requires_value), ("<serve> --mcp", false));
    package["runtimeArguments"][2]["isRequired"] = json!(true);
    assert!(under(Method::V2, &package).requires_value);
}
