//! The `packages` of a row of the MCP registry: what the census can start each with, and what only a user could give.

use census_model::{Method, endpoint::identify, json::Json};

use super::{Declared, MOST_ARGUMENTS, PackageDetails, description, environment::Environment, input::Input, runner};
use crate::row::text;

pub fn of_registry_row(row: Json<'_>, method: &Method) -> PackageDetails {
    let server = row.get("server").filter(|server| server.is_object()).unwrap_or(row);
    let packages = server.get("packages").into_iter().flat_map(Json::items);
    PackageDetails {
        description: description(server),
        declared: packages.map(|package| declared(package, method)).collect(),
    }
}

pub(super) fn declared(package: Json<'_>, method: &Method) -> Declared {
    let arguments = Input::all(package, ["packageArguments", "package_arguments"], method);
    let variables = Input::all(package, ["environmentVariables", "environment_variables"], method);
    let for_runner = Input::all(package, ["runtimeArguments", "runtime_arguments"], method);

    let environment = if method.starts_packages_as_listed {
        Environment::as_listed(&variables)
    } else {
        Environment::withheld(&variables)
    };
    let index = package.pick(["registryBaseUrl", "registry_base_url"]).into_iter().find_map(text);
    let transport = package.get("transport").and_then(|transport| transport.string("type"));
    let mut declared = Declared {
        arguments: arguments.iter().take(MOST_ARGUMENTS).filter_map(|argument| argument.words()).flatten().collect(),
        environment: environment.values,
        extras: Vec::new(),
        entry_point: None,
        requires_secret: environment.lacks_secret,
        requires_value: environment.lacks_value,
        has_other_transport: transport.is_some_and(|transport| transport != "stdio"),
        has_runtime_arguments: !for_runner.iter().all(|option| option.only_says_yes()),
        has_other_index: index.is_some_and(|url| !is_public_index(&url, method)),
        secret_in_argument: Some(arguments.iter().any(|argument| argument.is_secret())),
        wildcard_scope: Some(arguments.iter().chain(&variables).any(|input| input.is_wildcard_scope())),
    };
    for argument in arguments {
        if argument.is_needed() && argument.words().is_none() {
            note_withheld(argument, &mut declared);
        }
    }
    if method.starts_packages_as_listed {
        follow_runtime_arguments(package, &for_runner, &mut declared);
    }
    declared
}

/// Where they are not understood, the package is started without them, and a failure is not held against it.
fn follow_runtime_arguments(package: Json<'_>, for_runner: &[Input<'_>], declared: &mut Declared) {
    let Some(line) = runner::read(package, for_runner, &declared.arguments) else { return };
    declared.arguments = line.arguments;
    declared.extras = line.extras;
    declared.entry_point = line.entry_point;
    declared.has_runtime_arguments = false;
    for input in for_runner {
        if input.is_needed() && runner::words_of(*input).is_none() {
            note_withheld(*input, declared);
        }
        if input.is_secret() {
            declared.secret_in_argument = Some(true);
        }
    }
}

fn note_withheld(input: Input<'_>, declared: &mut Declared) {
    if input.is_secret() {
        declared.requires_secret = true;
    } else {
        declared.requires_value = true;
    }
}

fn is_public_index(url: &str, method: &Method) -> bool {
    let Some(host) = identify(url).ok().and_then(|identity| identity.host) else { return false };
    let operator = method.suffix_list.operator_of(&host);
    ["npmjs.", "pypi."].iter().any(|name| operator.starts_with(name))
}
