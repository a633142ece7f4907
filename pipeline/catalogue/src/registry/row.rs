//! One row of the registry, in any shape that it has had.

use census_model::{
    endpoint::MAX_URL_BYTES,
    frame::{DeclaredHeader, Entry, Package, Remote},
    json::Json,
};

use crate::row::{Version, remote, text};

const OFFICIAL: &str = "io.modelcontextprotocol.registry/official";

pub(crate) fn read_row(row: Json<'_>) -> Result<Version, &'static str> {
    let [wrapped, meta] = row.pick(["server", "_meta"]);
    let server = wrapped.filter(|server| server.is_object()).unwrap_or(row);
    let [name, version, detail, status, repository, remotes, packages] =
        server.pick(["name", "version", "version_detail", "status", "repository", "remotes", "packages"]);
    let name = text(name).ok_or("the row has no server name")?;
    if [remotes, packages].into_iter().flatten().any(|list| !list.is_array() && !list.is_null()) {
        return Err("its remotes or packages are not a list");
    }
    let official = meta.and_then(|meta| meta.get(OFFICIAL)).or(detail);
    let is_latest = first(official, &["isLatest", "is_latest"]).and_then(Json::as_bool);
    let published = text(first(official, &["publishedAt", "published_at", "release_date"]));
    let entry = Entry {
        name,
        version: text(version.or(first(detail, &["version"]))),
        status: text(first(official, &["status"]).or(status)),
        repository: text(first(repository, &["url"])),
        remotes: remotes.into_iter().flat_map(Json::items).map(read_remote).collect(),
        packages: packages.into_iter().flat_map(Json::items).map(read_package).collect(),
        ..Entry::default()
    };
    Ok(Version { entry, recency: (is_latest == Some(true), published.and_then(|time| time.parse().ok())) })
}

fn first<'a>(object: Option<Json<'a>>, spellings: &[&str]) -> Option<Json<'a>> {
    spellings.iter().find_map(|key| object?.get(key))
}

fn read_remote(listed: Json<'_>) -> Remote {
    let [url, variables, headers] = listed.pick(["url", "variables", "headers"]);
    let url = text(url).unwrap_or_default();
    let mut filled = url.clone();
    for (name, variable) in variables.into_iter().flat_map(Json::members) {
        let value = text(first(Some(variable), &["value", "default"])).filter(|value| value.len() <= MAX_URL_BYTES);
        // Defaults that name each other could otherwise grow without bound.
        if let Some(value) = value.filter(|_| filled.len() <= MAX_URL_BYTES) {
            filled = filled.replace(&format!("{{{name}}}"), &value);
        }
    }
    let headers = headers.into_iter().flat_map(Json::items).map(|header| {
        let flag = |spellings| Some(first(Some(header), spellings).and_then(Json::as_bool).unwrap_or(false));
        DeclaredHeader {
            name: text(header.get("name")).unwrap_or_default(),
            required: flag(&["isRequired", "is_required"]),
            secret: flag(&["isSecret", "is_secret"]),
        }
    });
    Remote { url, ..remote(&filled, text(first(Some(listed), &["type", "transport_type"])), headers.collect()) }
}

fn read_package(package: Json<'_>) -> Package {
    let field = |spellings| text(first(Some(package), spellings));
    Package {
        registry_type: field(&["registryType", "registry_type", "registry_name"]),
        identifier: field(&["identifier", "name"]),
        version: field(&["version"]),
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
        assert_eq!((&wrapped.entry, wrapped.recency), (&prototype.entry, (true, None)));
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
