//! An npm and a PyPI index of made-up packages, with their files on another origin, and OSV and GitHub beside them.

mod archives;
mod listed;
mod signals;

use std::{
    io,
    sync::{Arc, Mutex},
};

use serde_json::{Value, json};
use tokio::task::JoinSet;

use crate::wire::{
    lock,
    reply::{BINARY, HTML, Reply},
    request::{Request, RequestLog, Seen, percent_decoded},
    server::{self, Handler},
};

/// A package of version 1.0.0.
#[derive(Clone, Debug, Default)]
pub struct MadePackage {
    /// `npm:NAME` or `pypi:NAME`.
    pub name: String,
    /// The text of its one command, with its `#!` line. Empty for a library.
    pub command: String,
    pub readme: String,
    /// More members of `package.json`. For PyPI, the names in `dependencies` count, `extras` maps each extra to its one
    /// dependency, `module` is the text of a module named like the package, and `sdist` withholds the wheel.
    pub manifest: Value,
}

/// Runs until dropped. It always has `ms` and `six`, and OSV holds a critical advisory against `unsafe-library`.
pub struct Index {
    api: Arc<IndexApi>,
    origin: String,
    _tasks: JoinSet<()>,
}

struct IndexApi {
    /// Newest first, so that a package hides an older one of its name.
    packages: Mutex<Vec<MadePackage>>,
    /// Where the archives are served.
    file_origin: String,
    log: RequestLog,
}

impl Index {
    /// Starts with no packages but those two.
    pub async fn start() -> io::Result<Index> {
        let (listener, port) = server::listen()?;
        let (file_listener, file_port) = server::listen()?;
        let canaries =
            ["npm:ms", "pypi:six"].map(|name| MadePackage { name: name.to_owned(), ..MadePackage::default() });
        let file_origin = server::origin(file_port);
        let api = Arc::new(IndexApi { packages: Mutex::new(canaries.into()), file_origin, log: RequestLog::default() });
        let mut tasks = JoinSet::new();
        tasks.spawn(server::serve(listener, None, api.clone()));
        tasks.spawn(server::serve(file_listener, None, api.clone()));
        Ok(Index { api, origin: server::origin(port), _tasks: tasks })
    }

    /// In place of any package of that name.
    pub fn publish(&self, package: MadePackage) {
        lock(&self.api.packages).insert(0, package);
    }

    /// The base of OSV and GitHub. npm's index is at `/npm/` under it, and PyPI's at `/pypi/`.
    pub fn url(&self) -> &str {
        &self.origin
    }

    /// Every request so far, oldest first.
    pub fn requests(&self) -> Vec<Seen> {
        self.api.log.requests()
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
        if let Some(members) = self.manifest.as_object() {
            for (key, value) in members {
                manifest[key] = value.clone();
            }
        }
        manifest
    }
}

impl IndexApi {
    fn package(&self, ecosystem: &str, name: &str) -> Option<MadePackage> {
        let name = format!("{ecosystem}:{}", percent_decoded(name));
        lock(&self.packages).iter().find(|package| package.name == name).cloned()
    }

    /// `None` is a 404.
    fn route(&self, request: &Request) -> Option<Reply> {
        let segments: Vec<_> = request.seen.path().trim_matches('/').split('/').collect();
        match segments[..] {
            ["npm", "-", "v1", "search"] => Some(self.npm_search()),
            ["npm", name] => self.npm_packument(name),
            ["pypi", name] => self.pypi_page(name),
            ["files", name, "package.tgz"] => {
                let tarball = archives::tarball(&self.package("npm", name)?).ok()?;
                Some(Reply::new(200, BINARY, tarball))
            }
            ["files", name, _] => {
                let wheel = archives::wheel(&self.package("pypi", name)?);
                Some(Reply::new(200, BINARY, wheel))
            }
            ["v1", "querybatch"] => signals::osv_batch(request),
            ["v1", "vulns", id] => signals::osv_advisory(id),
            ["graphql"] => signals::github_repository(request),
            _ => None,
        }
    }

    /// Every npm package that has a command, whatever the query.
    fn npm_search(&self) -> Reply {
        // An address is personal data, so a census must not keep it.
        let maintainers = json!([{"username": "lab", "email": crate::SECRET}]);
        let mut objects = Vec::new();
        for package in lock(&self.packages).iter() {
            if package.name.starts_with("npm:") && !package.command.is_empty() {
                let found = json!({"name": package.bare_name(), "version": "1.0.0", "maintainers": maintainers});
                objects.push(json!({"package": found}));
            }
        }
        Reply::json(200, &json!({"objects": objects}))
    }

    /// npm's document of a package's versions.
    fn npm_packument(&self, name: &str) -> Option<Reply> {
        let mut version = self.package("npm", name)?.package_json();
        version["dist"] = json!({"tarball": format!("{}/files/{name}/package.tgz", self.file_origin)});
        let packument = json!({
            "name": version["name"],
            "dist-tags": {"latest": "1.0.0"},
            "versions": {"1.0.0": version},
        });
        Some(Reply::json(200, &packument))
    }

    /// A project's page in the simple index of PEP 503.
    fn pypi_page(&self, name: &str) -> Option<Reply> {
        let package = self.package("pypi", name)?;
        let ending = if package.manifest["sdist"] == true { ".tar.gz" } else { "-py3-none-any.whl" };
        let file = format!("{}-1.0.0{ending}", name.replace('-', "_"));
        Some(Reply::new(200, HTML, format!("<a href=\"{}/files/{name}/{file}\">{file}</a>", self.file_origin)))
    }
}

impl Handler for IndexApi {
    fn answer(&self, request: &Request) -> Reply {
        self.log.record(&request.seen);
        let reply = self.route(request).unwrap_or_else(|| Reply::json(404, &json!({"error": "Not found"})));
        reply.for_method(&request.seen.method)
    }
}
