//! One row of the registry, in any shape that it has had.
//!
//! Today a row wraps the server beside the registry's `_meta`. Older dumps have the bare server, with `version_detail`
//! and keys in snake case.

use census_model::{
    frame::{DeclaredHeader, Entry, Package, Remote},
    json::Json,
};

use crate::{
    row::{Recency, UnusableRow, Version, fill_defaults, remote, text},
    secret_values::holds_secret,
};

/// The key under `_meta` of what the registry itself says of a server.
const OFFICIAL: &str = "io.modelcontextprotocol.registry/official";

pub(super) fn read_row(row: Json<'_>) -> Result<Version, UnusableRow> {
    let [wrapped, meta] = row.pick(["server", "_meta"]);
    let server = wrapped.filter(|server| server.is_object()).unwrap_or(row);
    let [name, version, detail, status, repository, remotes, packages] =
        server.pick(["name", "version", "version_detail", "status", "repository", "remotes", "packages"]);
    let name = text(name).ok_or(UnusableRow("the row has no server name"))?;
    if !is_list_or_absent(remotes) || !is_list_or_absent(packages) {
        return Err(UnusableRow("its remotes or packages are not a list"));
    }
    let official = meta.and_then(|meta| meta.get(OFFICIAL)).or(detail);
    let entry = Entry {
        name,
        version: text(version.or(detail.and_then(|detail| detail.get("version")))),
        status: text(official.and_then(|official| official.get("status")).or(status)),
        repository: text(repository.and_then(|repository| repository.get("url"))),
        remotes: remotes.into_iter().flat_map(Json::items).map(|listed| read_remote(listed, |_| true)).collect(),
        packages: packages.into_iter().flat_map(Json::items).map(read_package).collect(),
        ..Entry::default()
    };
    Ok(Version { entry, recency: read_recency(official) })
}

/// The remotes of a row, with no secret variable filled in.
pub(super) fn remotes_without_secrets(row: Json<'_>) -> Vec<Remote> {
    let server = row.get("server").filter(|server| server.is_object()).unwrap_or(row);
    let remotes = server.get("remotes").into_iter().flat_map(Json::items);
    remotes.map(|listed| read_remote(listed, |variable| !holds_secret(variable))).collect()
}

fn is_list_or_absent(value: Option<Json<'_>>) -> bool {
    value.is_none_or(|value| value.is_array() || value.is_null())
}

/// The member with the first of these keys that the object has.
fn member<'a>(object: Json<'a>, spellings: &[&str]) -> Option<Json<'a>> {
    spellings.iter().find_map(|key| object.get(key))
}

fn is_true(object: Json<'_>, spellings: &[&str]) -> bool {
    member(object, spellings).and_then(Json::as_bool) == Some(true)
}

pub(super) fn read_recency(official: Option<Json<'_>>) -> Recency {
    let Some(official) = official else { return Recency { is_latest: false, published: None } };
    let published = text(member(official, &["publishedAt", "published_at", "release_date"]));
    Recency {
        is_latest: is_true(official, &["isLatest", "is_latest"]),
        published: published.and_then(|time| time.parse().ok()),
    }
}

/// The URL stays as listed, and the endpoint is what it names once the variables that `may_fill` have their defaults.
fn read_remote(listed: Json<'_>, may_fill: fn(Json<'_>) -> bool) -> Remote {
    let [url, variables, headers] = listed.pick(["url", "variables", "headers"]);
    let url = text(url).unwrap_or_default();
    let transport = text(member(listed, &["type", "transport_type"]));
    let headers = headers.into_iter().flat_map(Json::items).map(read_header).collect();
    let variables = variables.into_iter().flat_map(Json::members).filter(|(_, variable)| may_fill(*variable));
    let filled = remote(&fill_defaults(&url, variables), transport, headers);
    Remote { url, ..filled }
}

fn read_header(header: Json<'_>) -> DeclaredHeader {
    DeclaredHeader {
        name: text(header.get("name")).unwrap_or_default(),
        required: Some(is_true(header, &["isRequired", "is_required"])),
        secret: Some(is_true(header, &["isSecret", "is_secret"])),
    }
}

fn read_package(package: Json<'_>) -> Package {
    Package {
        registry_type: text(member(package, &["registryType", "registry_type", "registry_name"])),
        identifier: text(member(package, &["identifier", "name"])),
        version: text(package.get("version")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(row: &str) -> Version {
        read_row(Json::parse(row).unwrap()).unwrap()
    }

    #[test]
    fn every_shape_gives_the_same_entry() {
        let wrapped = read(
            r#"{"server":{"name":"a/b","version":"1","remotes":[{"type":"sse","url":"https://a.example/sse"}],
            "packages":[{"registryType":"npm","identifier":"p","transport":{"url":"http://localhost/mcp"}}]},
            "_meta":{"io.modelcontextprotocol.registry/official":{"status":"active","isLatest":true}}}"#,
        );
        let prototype = read(
            r#"{"name":"a/b","status":"active","version_detail":{"version":"1","is_latest":true},
            "remotes":[{"transport_type":"sse","url":"https://a.example/sse"}],"packages":[{"registry_name":"npm","name":"p"}]}"#,
        );
        assert_eq!(wrapped.entry, prototype.entry);
        assert_eq!(wrapped.recency, Recency { is_latest: true, published: None });
        assert_eq!(wrapped.entry.remotes.len(), 1, "a package's transport is no remote");
    }

    #[test]
    fn defaults_fill_a_template_and_placeholders_do_not() {
        let entry = read(
            r#"{"name":"a/b","remotes":[
            {"url":"https://{FQDN}:{PORT}/mcp","variables":{"FQDN":{"default":"localhost"},"PORT":{"default":"3030"}}},
            {"url":"https://{tenant}.example/mcp","variables":{"tenant":{"placeholder":"acme"}}}]}"#,
        )
        .entry;
        let endpoints: Vec<_> = entry.remotes.iter().map(|remote| remote.endpoint.as_deref().unwrap()).collect();
        assert_eq!(endpoints, ["https://localhost:3030/mcp", "https://{tenant}.example/mcp"]);
    }
}
