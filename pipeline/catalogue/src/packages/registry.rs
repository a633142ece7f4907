//! The `packages` of a row of the MCP registry: which arguments the census can give, and what only a user could.
//!
//! The registry has spelled its fields both in camel case and in snake case, so most are looked up under both.

use census_model::{Method, endpoint::identify, json::Json};

use super::{Declared, MOST_ARGUMENTS, PackageDetails, description};
use crate::row::text;

const LONGEST_ARGUMENT: usize = 4096;
const IS_SECRET: [&str; 2] = ["isSecret", "is_secret"];

pub fn of_registry_row(row: Json<'_>, method: &Method) -> PackageDetails {
    let server = row.get("server").filter(|server| server.is_object()).unwrap_or(row);
    let packages = server.get("packages").into_iter().flat_map(Json::items);
    PackageDetails {
        description: description(server),
        declared: packages.map(|package| declared(package, method)).collect(),
    }
}

/// `runtimeArguments` are for npx or uvx, where they would be options of the installer, so they are never used.
fn declared(package: Json<'_>, method: &Method) -> Declared {
    let arguments = inputs(package, ["packageArguments", "package_arguments"]);
    let variables = inputs(package, ["environmentVariables", "environment_variables"]);
    let for_installer = inputs(package, ["runtimeArguments", "runtime_arguments"]);

    let not_given = arguments.iter().filter(|argument| argument.words().is_none()).chain(&variables);
    let withheld: Vec<_> = not_given.filter(|input| input.is_required()).collect();
    let index = package.pick(["registryBaseUrl", "registry_base_url"]).into_iter().find_map(text);
    let transport = package.get("transport").and_then(|transport| transport.string("type"));
    Declared {
        arguments: arguments.iter().take(MOST_ARGUMENTS).filter_map(|argument| argument.words()).flatten().collect(),
        requires_secret: withheld.iter().any(|input| input.is_secret()),
        requires_value: withheld.iter().any(|input| !input.is_secret()),
        has_other_transport: transport.is_some_and(|transport| transport != "stdio"),
        has_runtime_arguments: !for_installer.iter().all(|option| option.only_says_yes()),
        has_other_index: index.is_some_and(|url| !is_public_index(&url, method)),
        secret_in_argument: Some(arguments.iter().any(|argument| argument.is_secret())),
        wildcard_scope: Some(arguments.iter().chain(&variables).any(|input| input.is_wildcard_scope())),
    }
}

fn inputs<'a>(package: Json<'a>, spellings: [&str; 2]) -> Vec<Input<'a>> {
    package.pick(spellings).into_iter().flatten().flat_map(Json::items).map(Input).collect()
}

fn is_public_index(url: &str, method: &Method) -> bool {
    let Some(host) = identify(url).ok().and_then(|identity| identity.host) else { return false };
    let operator = method.suffix_list.operator_of(&host);
    ["npmjs.", "pypi."].iter().any(|name| operator.starts_with(name))
}

/// An argument or a variable.
#[derive(Clone, Copy)]
struct Input<'a>(Json<'a>);

impl Input<'_> {
    fn has_flag(self, spellings: [&str; 2]) -> bool {
        self.0.pick(spellings).into_iter().flatten().any(|flag| flag.as_bool() == Some(true))
    }

    /// In lower case. A positional argument has only a hint.
    fn name(self) -> String {
        self.0.pick(["name", "valueHint", "value_hint"]).into_iter().find_map(text).unwrap_or_default().to_lowercase()
    }

    fn is_required(self) -> bool {
        self.has_flag(["isRequired", "is_required"])
    }

    fn is_secret(self) -> bool {
        let name = self.name().replace(['-', '_'], "");
        let mut variables = self.0.get("variables").into_iter().flat_map(Json::members);
        self.has_flag(IS_SECRET)
            || ["apikey", "token", "password", "secret"].iter().any(|word| name.ends_with(word))
            || variables.any(|(_, variable)| Input(variable).has_flag(IS_SECRET))
    }

    fn is_wildcard_scope(self) -> bool {
        let mut values = self.0.pick(["value", "default"]).into_iter().filter_map(text);
        self.name().contains("scope") && values.any(|value| value.contains('*'))
    }

    /// An installer's option that changes nothing but its prompt.
    fn only_says_yes(self) -> bool {
        self.0.pick(["name", "value"]).into_iter().filter_map(text).any(|word| word == "-y" || word == "--yes")
    }

    /// Its fixed value, or its default if it must be given.
    fn value(self) -> Option<String> {
        match text(self.0.get("value")) {
            None if self.is_required() => text(self.0.get("default")),
            fixed => fixed,
        }
    }

    /// What it adds to a command line. `None` if only the user could say.
    fn words(self) -> Option<Vec<String>> {
        let Some(value) = self.value() else { return self.choice_of_stdio() };
        if self.is_secret() || !is_usable(&value) {
            return None;
        }
        let is_named = self.0.string("type").as_deref() == Some("named");
        Some(match text(self.0.get("name")) {
            Some(name) if is_named && is_usable(&name) && name.starts_with('-') => vec![name, value],
            Some(name) if is_named && is_usable(&name) => vec![format!("--{name}"), value],
            _ => vec![value],
        })
    }

    /// A switch or a subcommand called `stdio` needs no value.
    fn choice_of_stdio(self) -> Option<Vec<String>> {
        if self.name().trim_start_matches('-') != "stdio" {
            return None;
        }
        let word = if self.0.get("name").is_some() { "--stdio" } else { "stdio" };
        Some(vec![word.to_owned()])
    }
}

/// A `{` starts a variable that nobody has filled in.
fn is_usable(word: &str) -> bool {
    word.len() <= LONGEST_ARGUMENT && !word.contains(['\0', '{'])
}

#[cfg(test)]
mod tests {
    use super::*;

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
}
