//! Registry rows that list a running corpus.

use serde_json::{Value, json};

use super::OFFICIAL_META;
use crate::{
    Corpus,
    projects::{PROJECTS, Project},
};

/// Two full pages of 100 and a part of a third.
const LATEST_ROWS: usize = 250;

/// How many specimens are given a project. The other projects go to package-only entries.
const HOSTED_PROJECTS: usize = 4;

/// Rows for [`Registry`](crate::Registry): `test.<name>/mcp` for each running specimen, and what else a real
/// registry holds. That is an older version of the first specimen's entry, a second entry with its URL, a
/// templated URL with no default, and package-only entries that bring the latest versions to 250. Eight
/// entries name a repository and a package, whose figures are in [`Holdings::of`](crate::Holdings::of).
pub fn registry_rows(corpus: &Corpus) -> Vec<Value> {
    let mut rows = Vec::new();
    let mut superseded = None;
    let mut projects = PROJECTS.iter();
    for (index, server) in corpus.servers().iter().enumerate() {
        let name = format!("test.{}/mcp", server.specimen.name);
        let remotes = one_remote(server.specimen.listed_as, &server.url);
        if index == 0 {
            rows.push(row("test.lab/mirror", Age::Latest, "remotes", &remotes));
            let retired = one_remote("streamable-http", "https://retired.lab.test/mcp");
            superseded = Some(row(&name, Age::Superseded, "remotes", &retired));
        }
        let project = if index < HOSTED_PROJECTS { projects.next() } else { None };
        rows.push(with_project(project, row(&name, Age::Latest, "remotes", &remotes)));
    }

    let mut templated = one_remote("streamable-http", "https://{tenant}.lab.test/mcp");
    templated[0]["variables"] = json!({"tenant": {"description": "The name of your account.", "isRequired": true}});
    rows.push(row("test.lab/templated", Age::Latest, "remotes", &templated));

    for number in 1..=LATEST_ROWS.saturating_sub(rows.len()) {
        // An image under .test, because a made-up name in a public registry could be claimed by anyone.
        let image = format!("images.lab.test/local-{number:03}:1.0.0");
        let packages = json!([{"registryType": "oci", "identifier": image, "transport": {"type": "stdio"}}]);
        let name = format!("test.lab/local-{number:03}");
        rows.push(with_project(projects.next(), row(&name, Age::Latest, "packages", &packages)));
    }
    if let Some(superseded) = superseded {
        rows.push(superseded);
    }
    rows
}

/// A value for `remotes`.
fn one_remote(transport: &str, url: &str) -> Value {
    json!([{"type": transport, "url": url}])
}

/// Names the project's repository and package in the row.
fn with_project(project: Option<&Project>, mut row: Value) -> Value {
    if let Some(project) = project {
        row["server"]["repository"] = json!({"url": project.repository_url(), "source": "github"});
        row["server"]["packages"] = json!([project.package()]);
    }
    row
}

#[derive(PartialEq)]
pub(crate) enum Age {
    Latest,
    Superseded,
}

/// A row in the current shape. `offered_as` is `remotes` or `packages`, and `offers` is that member's value.
pub(crate) fn row(name: &str, age: Age, offered_as: &str, offers: &Value) -> Value {
    let is_latest = age == Age::Latest;
    let version = if is_latest { "1.0.0" } else { "0.9.0" };
    let time = if is_latest { "2026-08-01T09:00:00Z" } else { "2026-03-01T09:00:00.25Z" };
    json!({
        "server": {"name": name, "description": "A made-up server of the lab.", "version": version, offered_as: offers},
        "_meta": {OFFICIAL_META: {
            "status": "active",
            "statusChangedAt": time,
            "publishedAt": time,
            "updatedAt": time,
            "isLatest": is_latest,
        }},
    })
}
