//! Packages as a registry's row, a line of a list and npm's search declare them.

use census_model::{
    endpoint::{identify, operator_of},
    frame::{Entry, Package},
    json::Json,
    sibling::{Declared, Particulars},
};

use crate::row::{UnusableRow, Version, text};

const LONGEST_DESCRIPTION: usize = 500;
const MOST_ARGUMENTS: usize = 64;
const LONGEST_ARGUMENT: usize = 4096;

fn description(row: Json<'_>) -> Option<String> {
    text(row.get("description")).map(|text| text.chars().take(LONGEST_DESCRIPTION).collect())
}

pub(crate) fn of_registry_row(row: Json<'_>) -> Particulars {
    let server = row.get("server").filter(|server| server.is_object()).unwrap_or(row);
    let declared = server.get("packages").into_iter().flat_map(Json::items).map(declared).collect();
    Particulars::Packages { description: description(server), declared }
}

/// An argument or a variable.
#[derive(Clone, Copy)]
struct Input<'a>(Json<'a>);

impl Input<'_> {
    fn is(self, spellings: [&str; 2]) -> bool {
        self.0.pick(spellings).into_iter().flatten().any(|flag| flag.as_bool() == Some(true))
    }

    fn name(self) -> String {
        self.0.pick(["name", "valueHint", "value_hint"]).into_iter().find_map(text).unwrap_or_default().to_lowercase()
    }

    fn is_required(self) -> bool {
        self.is(["isRequired", "is_required"])
    }

    fn is_secret(self) -> bool {
        let name = self.name().replace(['-', '_'], "");
        let variables = self.0.get("variables").into_iter().flat_map(Json::members);
        self.is(["isSecret", "is_secret"])
            || ["apikey", "token", "password", "secret"].iter().any(|word| name.ends_with(word))
            || variables.into_iter().any(|(_, variable)| Input(variable).is(["isSecret", "is_secret"]))
    }

    fn is_wildcard_scope(self) -> bool {
        let mut values = self.0.pick(["value", "default"]).into_iter().filter_map(text);
        self.name().contains("scope") && values.any(|value| value.contains('*'))
    }

    /// What it adds to a command line. `None` if only the user could say.
    fn words(self) -> Option<Vec<String>> {
        let value = text(self.0.get("value")).or_else(|| text(self.0.get("default")).filter(|_| self.is_required()));
        if value.is_none() && self.name().trim_start_matches('-') == "stdio" {
            return Some(vec![if self.0.get("name").is_some() { "--stdio" } else { "stdio" }.to_owned()]);
        }
        let is_usable = |word: &String| word.len() <= LONGEST_ARGUMENT && !word.contains(['\0', '{']);
        let value = value.filter(|_| !self.is_secret()).filter(is_usable)?;
        let name =
            text(self.0.get("name")).filter(|_| self.0.string("type").as_deref() == Some("named")).filter(is_usable);
        Some(
            name.map(|name| if name.starts_with('-') { name } else { format!("--{name}") })
                .into_iter()
                .chain([value])
                .collect(),
        )
    }
}

/// `runtimeArguments` are for npx or uvx, where they would be options of the installer, so they are never used.
fn declared(package: Json<'_>) -> Declared {
    let inputs = |spellings| package.pick(spellings).into_iter().flatten().flat_map(Json::items).map(Input).collect();
    let arguments: Vec<_> = inputs(["packageArguments", "package_arguments"]);
    let variables: Vec<_> = inputs(["environmentVariables", "environment_variables"]);
    let withheld =
        || arguments.iter().filter(|it| it.words().is_none()).chain(&variables).filter(|it| it.is_required());
    let for_installer: Vec<_> = inputs(["runtimeArguments", "runtime_arguments"]);
    let is_harmless = |it: &Input<'_>| {
        it.0.pick(["name", "value"]).into_iter().filter_map(text).any(|it| it == "-y" || it == "--yes")
    };
    let index = package.pick(["registryBaseUrl", "registry_base_url"]).into_iter().find_map(text);
    let is_public = |url: &str| {
        identify(url)
            .ok()
            .and_then(|it| it.host)
            .is_some_and(|host| ["npmjs.", "pypi."].iter().any(|name| operator_of(&host).starts_with(name)))
    };
    Declared {
        has_runtime_arguments: !for_installer.iter().all(is_harmless),
        has_other_index: index.is_some_and(|url| !is_public(&url)),
        arguments: arguments.iter().take(MOST_ARGUMENTS).filter_map(|argument| argument.words()).flatten().collect(),
        requires_secret: withheld().any(|input| input.is_secret()),
        requires_value: withheld().any(|input| !input.is_secret()),
        has_other_transport: package.get("transport").and_then(|it| it.string("type")).is_some_and(|it| it != "stdio"),
        secret_in_argument: Some(arguments.iter().any(|argument| argument.is_secret())),
        wildcard_scope: Some(arguments.iter().chain(&variables).any(|input| input.is_wildcard_scope())),
    }
}

/// A row of a list or of a search: `type`, `name`, and perhaps `version`, `arguments`, `description` and `repository`.
pub(crate) fn read_row(row: Json<'_>) -> Result<Version, UnusableRow> {
    let [registry_type, identifier, version, repository] =
        row.pick(["type", "name", "version", "repository"]).map(text);
    let (kind, name) = registry_type
        .as_ref()
        .zip(identifier.as_ref())
        .ok_or(UnusableRow("write it as npm:NAME@VERSION or pypi:NAME==VERSION"))?;
    let name = format!("{kind}:{name}{}", version.as_ref().map(|version| format!("@{version}")).unwrap_or_default());
    let arguments = row.get("arguments").into_iter().flat_map(Json::items).filter_map(|it| text(Some(it)));
    let declared = vec![Declared { arguments: arguments.take(MOST_ARGUMENTS).collect(), ..Declared::default() }];
    let particulars = Some(Particulars::Packages { description: description(row), declared }.into());
    let packages = vec![Package { registry_type, identifier, version: version.clone() }];
    Ok(Entry { name, version, repository, packages, particulars, ..Entry::default() }.into())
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
        assert_eq!(declared(Json::parse(package).unwrap()), expected);
    }
}
