//! How packages are to be started, as a registry's row, a line of a list and npm's search declare it.

mod environment;
mod input;
mod registry;
mod runner;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use census_model::{
    KindData, Tagged,
    evidence::EntryPoint,
    frame::{Entry, Package},
    json::Json,
};
pub(crate) use input::is_name_of_secret;
pub use registry::of_registry_row;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::row::{UnusableRow, Version, flag, text};

const LONGEST_DESCRIPTION: usize = 500;
const MOST_ARGUMENTS: usize = 64;

/// What a row says of its packages, beyond the usual fields of an entry.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PackageDetails {
    pub description: Option<String>,
    /// One for each of the entry's packages.
    pub declared: Vec<Declared>,
}

impl Tagged for PackageDetails {
    const TAG: &str = "packages";
}

/// How a listing says that a package is started.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Declared {
    /// Those that have a fixed value, or are required and have a default.
    pub arguments: Vec<String>,
    /// Likewise, but for those that may be secret and those whose name is the sandbox's own.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub environment: BTreeMap<String, String>,
    /// The optional parts of a Python package that it names.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub extras: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub entry_point: Option<EntryPoint>,
    pub requires_secret: bool,
    /// It requires another argument or variable that the census does not give.
    pub requires_value: bool,
    pub has_other_transport: bool,
    /// It has `runtimeArguments` that were not followed, such as options for the installer.
    pub has_runtime_arguments: bool,
    /// It is on an index of its own, so one of that name on the user's could be anything.
    pub has_other_index: bool,
    /// Null, like the next, unless a registry's entry declares the package.
    pub secret_in_argument: Option<bool>,
    pub wildcard_scope: Option<bool>,
}

impl Declared {
    /// A list and a search give no more than a package and its arguments.
    pub fn is_from_registry(&self) -> bool {
        self.secret_in_argument.is_some()
    }
}

fn description(row: Json<'_>) -> Option<String> {
    text(row.get("description")).map(|text| text.chars().take(LONGEST_DESCRIPTION).collect())
}

/// A row of a list or of a search: `type`, `name`, and perhaps `version`, `arguments`, `requires_value`,
/// `description` and `repository`.
pub(crate) fn read_row(row: Json<'_>) -> Result<Version, UnusableRow> {
    let (Some(registry_type), Some(identifier)) = (text(row.get("type")), text(row.get("name"))) else {
        return Err(UnusableRow("write it as npm:NAME@VERSION or pypi:NAME==VERSION"));
    };
    let version = text(row.get("version"));
    let name = match &version {
        Some(version) => format!("{registry_type}:{identifier}@{version}"),
        None => format!("{registry_type}:{identifier}"),
    };
    let arguments = row.get("arguments").into_iter().flat_map(Json::items).filter_map(|argument| text(Some(argument)));
    let declared = Declared {
        arguments: arguments.take(MOST_ARGUMENTS).collect(),
        requires_value: flag(row, "requires_value") == Some(true),
        ..Declared::default()
    };
    let details = PackageDetails { description: description(row), declared: vec![declared] };
    let package =
        Package { registry_type: Some(registry_type), identifier: Some(identifier), version: version.clone() };
    let entry = Entry {
        name,
        version,
        repository: text(row.get("repository")),
        packages: vec![package],
        details: Some(KindData::new(&details)),
        ..Entry::default()
    };
    Ok(entry.into())
}
