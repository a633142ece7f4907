//! Packages that serve only if they are started as their listing in the registry says.

use serde_json::{Value, json};

use super::{Index, MadePackage};

/// A package, and what its listing says of its start.
struct Specimen {
    name: &'static str,
    /// A shell condition. Unless it holds, the package exits in silence.
    serves_if: &'static str,
    listing: Value,
}

fn positional(words: &[&str]) -> Value {
    words.iter().map(|word| json!({"type": "positional", "value": word})).collect()
}

fn with_variable(variable: &Value) -> Value {
    let argument =
        json!({"type": "named", "name": "--zone", "value": "{z}-1", "isRequired": true, "variables": {"z": variable}});
    json!({"packageArguments": [argument]})
}

fn specimens() -> Vec<Specimen> {
    let specimen = |name, serves_if, listing| Specimen { name, serves_if, listing };
    let fixed = |name: &str, value: &str| json!({"name": name, "value": value});
    let line = |words: &[&str]| json!({"runtimeArguments": positional(words)});
    vec![
        specimen("npm:variable", r#"[ "$*" = "--zone eu-1" ]"#, with_variable(&json!({"default": "eu"}))),
        specimen("npm:secret-variable", "[ $# != 0 ]", with_variable(&json!({"default": "eu", "isSecret": true}))),
        specimen(
            "npm:environment",
            r#"[ "$MODE" = 'a b=$c' ] && [ -z "$ACCESS_KEY" ]"#,
            json!({"environmentVariables": [fixed("MODE", "a b=$c"), fixed("ACCESS_KEY", "example")]}),
        ),
        specimen(
            "npm:reserved-name",
            r#"[ -n "$LD_LIBRARY_PATH" ]"#,
            json!({"environmentVariables": [fixed("LD_LIBRARY_PATH", "/work/app")]}),
        ),
        specimen("npm:subcommand", r#"[ "$*" = mcp ]"#, line(&["-y", "subcommand@latest", "mcp"])),
        specimen("npm:broken-subcommand", "false", line(&["mcp"])),
        // The one command of each npm package here is called `server`.
        specimen("npm:command", "[ $# = 0 ]", line(&["--package", "command", "server"])),
        specimen("npm:runner-option", "[ $# != 0 ]", line(&["--ignore-scripts=false", "mcp"])),
        specimen("pypi:extra", "ls /work/app/lib/*/site-packages | grep -q ^six", line(&["--from", "extra[mcp]"])),
        specimen("pypi:module", r#"[ "$*" = from-module ]"#, line(&["-m", "module"])),
    ]
}

impl Index {
    /// Publishes them, and gives their rows of the registry. `server` is the shell with which each serves.
    pub fn publish_listed(&self, server: &str) -> Vec<Value> {
        let mut rows = Vec::new();
        for Specimen { name, serves_if, mut listing } in specimens() {
            let (registry_type, identifier) = name.split_once(':').unwrap_or_default();
            let module = format!("import os; os.execlp('{identifier}', '{identifier}', 'from-module')");
            self.publish(MadePackage {
                name: name.to_owned(),
                command: format!("#!/bin/sh\n{serves_if} || exit 1\n{server}"),
                readme: String::new(),
                manifest: json!({"extras": {"mcp": "six"}, "module": module}),
            });
            listing["registryType"] = registry_type.into();
            listing["identifier"] = identifier.into();
            listing["version"] = "1.0.0".into();
            rows.push(json!({"name": format!("lab/{identifier}"), "packages": [listing]}));
        }
        rows
    }
}
