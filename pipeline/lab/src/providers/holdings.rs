//! What the providers serve, and a small set of it that goes with a running corpus.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::{
    Corpus, Running, SECRET,
    projects::{OWNER, PROJECTS, PackageRegistry, Project, normal_pypi_name, repository_url},
};

const ABOUT: &str = "A made-up entry of the lab.";

/// What [`Providers`](crate::Providers) serve. Rows are not validated, so a test can plant malformed ones.
#[derive(Clone, Debug, Default)]
pub struct Holdings {
    /// Spaces, with every field that `expand` may ask for. One without `tags` passes every filter. Where one has
    /// `afterwards`, a read of it alone gives that row or that status, as if it had changed since it was listed.
    pub spaces: Vec<Value>,
    /// A2A agents, in the order served.
    pub agents: Vec<Value>,
    /// Docker's catalogue: a folder's name, and the text of its `server.yaml`.
    pub docker_servers: Vec<(String, String)>,
    /// Smithery's rows, with `deploymentUrl` and `connections`, which the list leaves out.
    pub smithery: Vec<Value>,
    /// GitHub's items. One without `topics` has every topic; one without `created_at` dates from 2025-01-01.
    pub repositories: Vec<Value>,
    /// Downloads by name, the same for every period.
    pub npm_downloads: BTreeMap<String, u64>,
    /// Downloads by normalised name, the same for every period.
    pub pypi_downloads: BTreeMap<String, u64>,
    /// Pulls by `namespace/repository`.
    pub docker_pulls: BTreeMap<String, u64>,
    /// The packages that exist: `npm` or `pypi`, and the name, normalised for PyPI.
    pub packages: BTreeSet<(String, String)>,
    /// Packages and repositories whose counts are kept back: by npm's firewall, or after a takedown at GitHub.
    pub blocked: BTreeSet<String>,
    /// A name and an endpoint for each server of the other registries and of Glama.
    pub listed_elsewhere: Vec<(String, String)>,
}

impl Holdings {
    /// A few rows for each catalogue, and figures for what [`registry_rows`](crate::registry_rows) names. Every MCP
    /// endpoint in them is one of the corpus.
    pub fn of(corpus: &Corpus) -> Holdings {
        let mut holdings = Holdings {
            spaces: vec![space(1, "docker", "RUNNING"), space(2, "docker", "SLEEPING"), space(3, "static", "RUNNING")],
            agents: (1..=3).map(agent).collect(),
            smithery: vec![smithery_row("local-only", 3, None)],
            repositories: vec![repository(0, "unlisted", 5)],
            ..Holdings::default()
        };
        for (index, project) in PROJECTS.iter().enumerate() {
            holdings.add_project(index + 1, project);
        }
        // The second server is in both catalogues, as well as in the registry.
        let servers: Vec<_> = corpus.servers().iter().filter(|server| !server.url.contains(SECRET)).collect();
        for server in servers.iter().take(2) {
            holdings.docker_servers.push(docker_remote(server));
            holdings.listed_elsewhere.push((server.specimen.name.to_owned(), server.url.clone()));
        }
        for (server, uses) in servers.iter().skip(1).zip([820, 64]) {
            holdings.smithery.push(smithery_row(server.specimen.name, uses, Some(&server.url)));
        }
        holdings
    }

    fn add_project(&mut self, number: usize, project: &Project) {
        if let Some(stars) = project.stars {
            self.repositories.push(repository(number, project.repository, stars));
        }
        let Some(uses) = project.uses else { return };
        let name = project.package.to_owned();
        match project.registry {
            PackageRegistry::Npm => {
                self.packages.insert(("npm".to_owned(), name.clone()));
                self.npm_downloads.insert(name, uses);
            }
            PackageRegistry::PyPi => {
                self.packages.insert(("pypi".to_owned(), normal_pypi_name(&name)));
                self.pypi_downloads.insert(normal_pypi_name(&name), uses);
            }
            PackageRegistry::Oci => {
                let rest = format!("image: {name}\nsource:\n  project: {}\n", project.repository_url());
                self.docker_servers.push(docker_server(project.repository, "server", &rest));
                self.docker_pulls.insert(name, uses);
            }
        }
    }
}

fn space(number: usize, sdk: &str, stage: &str) -> Value {
    json!({
        "_id": format!("{number:024x}"),
        "id": format!("{OWNER}/Space_{number}"),
        "author": OWNER,
        "sdk": sdk,
        "subdomain": format!("{OWNER}-space-{number}"),
        "tags": [sdk, "mcp-server"],
        "private": false,
        "likes": 7 * number,
        "trendingScore": number % 2,
        "createdAt": format!("2026-01-{number:02}T09:00:00.000Z"),
        "lastModified": "2026-08-01T09:00:00.000Z",
        "runtime": {"stage": stage, "hardware": {"current": null, "requested": "cpu-basic"}},
    })
}

fn agent(number: usize) -> Value {
    let origin = format!("https://agent-{number}.lab.test");
    json!({
        "id": format!("00000000-0000-4000-8000-{number:012}"),
        "name": format!("Agent {number}"),
        "description": ABOUT,
        "author": OWNER,
        "version": "1.0.0",
        "protocolVersion": "0.3.0",
        "url": format!("{origin}/a2a"),
        "wellKnownURI": format!("{origin}/.well-known/agent-card.json"),
        "capabilities": {"streaming": false},
        "defaultInputModes": ["text/plain"],
        "defaultOutputModes": ["text/plain"],
        "skills": [{"id": "echo", "name": "Echo", "description": "Says it back.", "tags": []}],
        "provider": null,
        "repository": null,
        "conformance": null,
        "is_healthy": true,
        "uptime_percentage": 99.5,
        "created_at": "2026-08-01T09:00:00Z",
        "updated_at": "2026-08-01T09:00:00Z",
    })
}

fn repository(number: usize, name: &str, stars: u64) -> Value {
    let license = if stars > 0 { json!({"spdx_id": "MIT"}) } else { Value::Null };
    json!({
        "id": 1000 + number,
        "name": name,
        "full_name": format!("{OWNER}/{name}"),
        "owner": {"login": OWNER},
        "html_url": repository_url(name),
        "description": ABOUT,
        "homepage": null,
        "topics": ["mcp-server"],
        "stargazers_count": stars,
        "forks_count": stars / 10,
        "archived": false,
        "fork": false,
        "license": license,
        "created_at": format!("2025-{:02}-15T09:00:00Z", number + 1),
        "updated_at": "2026-08-01T09:00:00Z",
        "pushed_at": "2026-08-01T09:00:00Z",
    })
}

fn docker_remote(server: &Running) -> (String, String) {
    let rest = format!("remote:\n  transport_type: {}\n  url: {}\n", server.specimen.listed_as, server.url);
    docker_server(server.specimen.name, "remote", &rest)
}

/// A folder's name and its `server.yaml`, which ends in `rest`.
fn docker_server(name: &str, kind: &str, rest: &str) -> (String, String) {
    let about = format!("about:\n  title: {name}\n  description: {ABOUT}\n");
    (name.to_owned(), format!("name: {name}\ntype: {kind}\nmeta:\n  category: devops\n{about}{rest}"))
}

fn smithery_row(slug: &str, uses: u64, url: Option<&str>) -> Value {
    let connection = match url {
        Some(url) => json!({"type": "http", "deploymentUrl": url, "configSchema": {}}),
        None => json!({"type": "stdio", "runtime": "node", "configSchema": {}}),
    };
    json!({
        "id": format!("id-{slug}"),
        "qualifiedName": format!("{OWNER}/{slug}"),
        "namespace": OWNER,
        "slug": slug,
        "displayName": slug,
        "description": ABOUT,
        "iconUrl": null,
        "homepage": format!("https://lab.test/{slug}"),
        "verified": false,
        "useCount": uses,
        "remote": url.is_some(),
        "isDeployed": url.is_some(),
        "createdAt": "2026-08-01T09:00:00.000Z",
        "deploymentUrl": url,
        "connections": [connection],
    })
}
