//! What a catalogue's row says beyond its entry. It is the author's own text, so it stays out of the frame, and only
//! the table of listings and the site have it.

use census_model::{Timestamp, json::Json};

use crate::{row::text, secret_values::holds_secret};

const PUBLISHED_KEYS: [&str; 5] = ["publishedAt", "published_at", "release_date", "createdAt", "created_at"];
const UPDATED_KEYS: [&str; 3] = ["updatedAt", "updated_at", "lastModified"];
const PACKAGE_INPUTS: [&str; 6] = [
    "environmentVariables",
    "environment_variables",
    "packageArguments",
    "package_arguments",
    "runtimeArguments",
    "runtime_arguments",
];

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Notes {
    pub description: Option<String>,
    pub published_at: Option<Timestamp>,
    pub updated_at: Option<Timestamp>,
    /// For each remote of a registry's row, whether a header or a variable is a secret.
    pub remote_secrets: Vec<bool>,
    /// Whether any package takes a secret. `None` if the row has no list of packages.
    pub package_secret: Option<bool>,
}

impl Notes {
    /// Catalogues agree closely on these keys. A registry has its times under `_meta`, and the rest under `server`.
    pub(crate) fn read(row: Json<'_>) -> Self {
        let [wrapped, meta] = row.pick(["server", "_meta"]);
        let server = wrapped.filter(|server| server.is_object()).unwrap_or(row);
        let [description, detail, remotes, packages] =
            server.pick(["description", "version_detail", "remotes", "packages"]);

        let of_registry = meta.into_iter().flat_map(Json::members).map(|(_, own)| own);
        let dated: Vec<_> = of_registry.chain(detail).chain([server]).collect();
        Self {
            description: text(description),
            published_at: dated.iter().find_map(|object| first_time(object.pick(PUBLISHED_KEYS))),
            updated_at: dated.iter().find_map(|object| first_time(object.pick(UPDATED_KEYS))),
            remote_secrets: remotes.into_iter().flat_map(Json::items).map(remote_takes_secret).collect(),
            package_secret: packages.filter(|list| list.is_array()).map(|list| list.items().any(package_takes_secret)),
        }
    }
}

fn first_time<const N: usize>(values: [Option<Json<'_>>; N]) -> Option<Timestamp> {
    values.into_iter().find_map(|value| text(value)?.parse().ok())
}

fn remote_takes_secret(remote: Json<'_>) -> bool {
    has_secret_variable(remote) || remote.get("headers").into_iter().flat_map(Json::items).any(is_secret_input)
}

fn package_takes_secret(package: Json<'_>) -> bool {
    package.pick(PACKAGE_INPUTS).into_iter().flatten().flat_map(Json::items).any(is_secret_input)
}

fn is_secret_input(input: Json<'_>) -> bool {
    holds_secret(input) || has_secret_variable(input)
}

fn has_secret_variable(object: Json<'_>) -> bool {
    object.get("variables").into_iter().flat_map(Json::members).any(|(_, variable)| holds_secret(variable))
}
