//! An npm and a PyPI index of made-up packages, with their files on another origin, and OSV and GitHub beside them.

mod archives;

use std::{
    io,
    sync::{Arc, Mutex},
};

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};
use tokio::task::JoinSet;

use crate::wire::{
    lock,
    reply::{BINARY, HTML, Reply},
    request::{Request, Seen},
    server::{self, Site},
};

/// A package of version 1.0.0.
#[derive(Clone, Debug, Default)]
pub struct MadePackage {
    /// `npm:NAME` or `pypi:NAME`.
    pub name: String,
    /// The text of its one command, with its `#!` line. Empty for a library.
    pub command: String,
    pub readme: String,
    /// More members of `package.json`. For PyPI, only the names in `dependencies` count, and `sdist` withholds the
    /// wheel.
    pub manifest: Value,
}

/// Runs until dropped. It always has `ms` and `six`, and OSV holds a critical advisory against `unsafe-library`.
pub struct Index {
    shelves: Arc<Shelves>,
    origin: String,
    _tasks: JoinSet<()>,
}

struct Shelves {
    packages: Mutex<Vec<MadePackage>>,
    file_origin: String,
    log: Mutex<Vec<Seen>>,
}

impl Index {
    /// Starts with no packages but those two.
    pub async fn start() -> io::Result<Index> {
        let (listener, port) = server::listen()?;
        let (file_listener, file_port) = server::listen()?;
        let canaries =
            ["npm:ms", "pypi:six"].map(|name| MadePackage { name: name.to_owned(), ..MadePackage::default() });
        let file_origin = format!("http://127.0.0.1:{file_port}");
        let shelves = Arc::new(Shelves { packages: Mutex::new(canaries.into()), file_origin, log: Mutex::default() });
        let mut tasks = JoinSet::new();
        tasks.spawn(server::serve(listener, None, shelves.clone()));
        tasks.spawn(server::serve(file_listener, None, shelves.clone()));
        Ok(Index { shelves, origin: format!("http://127.0.0.1:{port}"), _tasks: tasks })
    }

    /// In place of any package of that name.
    pub fn publish(&self, package: MadePackage) {
        lock(&self.shelves.packages).insert(0, package);
    }

    /// The base of OSV and GitHub. npm's index is at `/npm/` under it, and PyPI's at `/pypi/`.
    pub fn url(&self) -> &str {
        &self.origin
    }

    /// Every request so far, oldest first.
    pub fn requests(&self) -> Vec<Seen> {
        lock(&self.shelves.log).clone()
    }
}

impl MadePackage {
    fn bare_name(&self) -> &str {
        self.name.split_once(':').map_or(&self.name, |(_, name)| name)
    }

    fn package_json(&self) -> Value {
        let mut manifest = json!({"name": self.bare_name(), "version": "1.0.0"});
        if !self.command.is_empty() {
            manifest["bin"] = json!({"server": "server"});
        }
        self.manifest.as_object().into_iter().flatten().for_each(|(key, value)| manifest[key] = value.clone());
        manifest
    }
}

impl Shelves {
    fn package(&self, ecosystem: &str, name: &str) -> Option<MadePackage> {
        let name = format!("{ecosystem}:{}", percent_decode_str(name).decode_utf8_lossy());
        lock(&self.packages).iter().find(|package| package.name == name).cloned()
    }

    fn route(&self, request: &Request) -> Option<Reply> {
        let asked = || serde_json::from_slice::<Value>(&request.body).unwrap_or_default();
        Some(match request.seen.path().trim_matches('/').split('/').collect::<Vec<_>>()[..] {
            ["npm", "-", "v1", "search"] => {
                let all = lock(&self.packages)
                    .clone()
                    .into_iter()
                    .filter(|it| it.name.starts_with("npm:") && !it.command.is_empty());
                let maintainers = json!([{"username": "lab", "email": crate::SECRET}]);
                let row = |it: MadePackage| {
                    json!({
                        "package": {"name": it.bare_name(), "version": "1.0.0", "maintainers": maintainers}
                    })
                };
                Reply::json(200, &json!({"objects": all.map(row).collect::<Vec<_>>()}))
            }
            ["npm", name] => {
                let mut version = self.package("npm", name)?.package_json();
                version["dist"] = json!({"tarball": format!("{}/files/{name}/package.tgz", self.file_origin)});
                Reply::json(
                    200,
                    &json!({"name": version["name"], "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": version}}),
                )
            }
            ["pypi", name] => {
                let ending =
                    if self.package("pypi", name)?.manifest["sdist"] == true { ".tar.gz" } else { "-py3-none-any.whl" };
                let file = format!("{}-1.0.0{ending}", name.replace('-', "_"));
                Reply::new(200, HTML, format!("<a href=\"{}/files/{name}/{file}\">{file}</a>", self.file_origin))
            }
            ["files", name, "package.tgz"] => {
                Reply::new(200, BINARY, archives::tarball(&self.package("npm", name)?).ok()?)
            }
            ["files", name, _] => Reply::new(200, BINARY, archives::wheel(&self.package("pypi", name)?)),
            ["v1", "querybatch"] => {
                let result = |query: &Value| match query["package"]["name"] == "unsafe-library" {
                    true => json!({"vulns": [{"id": "GHSA-critical"}, {"id": "GHSA-low"}]}),
                    false => json!({}),
                };
                Reply::json(
                    200,
                    &json!({"results": asked()["queries"].as_array()?.iter().map(result).collect::<Vec<_>>()}),
                )
            }
            ["v1", "vulns", id] => {
                Reply::json(200, &json!({"database_specific": {"severity": id.get(5..)?.to_uppercase()}}))
            }
            ["graphql"] if request.seen.header("authorization").is_some() && asked()["variables"]["owner"] == "lab" => {
                let issue = |comments| {
                    json!({
                        "createdAt": "2026-01-01T00:00:00Z", "closed": false, "comments": {"totalCount": comments}
                    })
                };
                let branch = json!({"target": {"committedDate": "2026-08-01T09:00:00Z"}});
                let repository = json!({
                    "stargazerCount": 12, "defaultBranchRef": branch, "issues": {"nodes": [issue(0), issue(2)]}
                });
                Reply::json(200, &json!({"data": {"repository": repository}}))
            }
            _ => return None,
        })
    }
}

impl Site for Shelves {
    fn answer(&self, request: &Request) -> Reply {
        lock(&self.log).push(request.seen.clone());
        self.route(request)
            .unwrap_or_else(|| Reply::json(404, &json!({"error": "Not found"})))
            .suited_to(&request.seen.method)
    }
}
